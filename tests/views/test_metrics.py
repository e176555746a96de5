from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.metrics import Folded, metrics_of
from tests.logs import CORPUS, Log


def metrics(logdir):
    return {metric.name: metric for metric in metrics_of(read(str(logdir), Given()))}


def test_repeated_and_constant_charts_are_folded():
    found = metrics(CORPUS / "returnn-tf")
    assert {name: metric.folded for name, metric in found.items()} == {
        "loss_output": None,
        "error_output": None,
        "objective/loss": None,
        "objective/objective": Folded("repeats", "objective/loss"),
        "objective/constraints": Folded("constant"),
    }
    assert next(iter(found)) == "loss_output"


def test_losses_and_scores_come_first_and_statistics_are_collapsed(tmp_path):
    log = Log(tmp_path)
    for step in (100, 200):
        for index, tag in enumerate(["grad_std/a", "lr", "val/acc", "hp_metric", "val/loss"]):
            log.add(tag, -1 if tag == "hp_metric" else step + index, step)
    assert [(m.name, m.group, m.collapsed, bool(m.folded)) for m in metrics(tmp_path).values()] == [
        ("loss", "", False, False),
        ("acc", "", False, False),
        ("lr", "Other", False, False),
        ("grad_std/a", "grad_std", True, False),
        ("hp_metric", "Other", False, True),
    ]


def test_letter_case_does_not_split_a_chart(tmp_path):
    Log(tmp_path).add("val/WER", 1, 100, "a")
    Log(tmp_path).add("val/wer", 1, 100, "b")
    assert list(metrics(tmp_path)) == ["wer"]
