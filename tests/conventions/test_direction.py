import pytest

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.metrics import metrics_of
from tests.logs import Log

RISING, FALLING, ONE_POINT = [1, 2, 3], [3, 2, 1], [1]


def is_lower(name, values, directory):
    log = Log(directory)
    for step, value in enumerate(values):
        log.add(f"val/{name}", value, step)
    (metric,) = metrics_of(read(str(directory), Given()))
    return metric.lower_is_better


@pytest.mark.parametrize(
    "name",
    [
        "loss",
        "WER",
        "runtime",
        "dice_loss",
        "top1_error",
        "crps_score",
        "negative_log_likelihood",
        "davies_bouldin_score",
    ],
)
def test_a_plain_cost_is_better_lower_even_if_it_rises(name, tmp_path):
    assert is_lower(name, RISING, tmp_path)


@pytest.mark.parametrize(
    "name", ["acc", "mAP", "loss/accuracy", "f1_negative", "ctc_acc", "mean_rewards"]
)
def test_a_plain_score_is_better_higher_even_if_it_falls(name, tmp_path):
    assert not is_lower(name, FALLING, tmp_path)


@pytest.mark.parametrize(
    ("name", "usually_lower"),
    [
        ("foo", True),
        ("elbo", False),
        ("score", False),
        ("true_negative_rate", False),
        ("neg_mean_squared_error", False),
    ],
)
def test_the_trend_decides_where_a_name_can_mean_either(name, usually_lower, tmp_path):
    assert is_lower(name, FALLING, tmp_path / "falling")
    assert not is_lower(name, RISING, tmp_path / "rising")
    assert is_lower(name, ONE_POINT, tmp_path / "flat") == usually_lower
