from tb_epochs_plugin import best, load
from tests.logs import Log


def write(logdir, run, *tags):
    log = Log(logdir)
    for epoch in (1, 2):
        for number, tag in enumerate(tags):
            log.add(tag, epoch / 4 + number / 8, epoch, run)
        log.add("epoch", epoch, epoch, run)


def test_acc_shares_a_chart_and_a_ranking_with_anothers_accuracy(tmp_path):
    write(tmp_path, "loop", "val_acc")
    write(tmp_path, "both", "val_acc", "val_accuracy")
    assert set(load(tmp_path / "loop")["metric"]) == {"acc", "epoch"}
    table = load(tmp_path)
    shown = set(zip(table["training"], table["tag"], table["metric"], strict=True))
    assert {("loop", "val_acc", "accuracy"), ("both", "val_acc", "acc")} <= shown


def test_either_spelling_ranks_both(tmp_path):
    write(tmp_path, "loop", "val_acc")
    (tmp_path / "keras").mkdir()
    (tmp_path / "keras/log.csv").write_text("epoch,loss,val_accuracy\n0,2,0.25\n1,1,0.75\n")
    for metric in ("acc", "accuracy"):
        ranking = best(tmp_path, metric=metric)
        assert ranking["training"].tolist() == ["keras", "loop"]
        assert ranking["value"].tolist() == [0.75, 0.5]
