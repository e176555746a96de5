"""Samples and tokens, as far as other writers' logs tell them."""

import pytest

from tests.logs import Log, at, only, stream
from tests.sweeps import write_training


@pytest.mark.parametrize(
    ("settings", "samples"),
    [
        ({"auto_find_batch_size": "true"}, None),
        ({"deepspeed": "{train_micro_batch_size_per_gpu: auto}"}, None),
        ({"deepspeed": "{gradient_accumulation_steps: auto}"}, None),
        ({"auto_find_batch_size": "false", "devices": "auto"}, [640, 1280]),
    ],
)
def test_a_batch_size_that_the_trainer_chooses_is_unknown(settings, samples, tmp_path):
    write_training(tmp_path, [2, 1], **settings)
    assert at(stream(only(tmp_path), "val"), "samples") == samples


@pytest.mark.parametrize(("checkpoint", "estimated"), [(30, False), (35, True)])
def test_tokens_that_are_counted_anew_after_a_resume_go_on(checkpoint, estimated, tmp_path):
    log = Log(tmp_path)
    for steps, since in (((10, 20, 30), 0), ((40, 50, 60), checkpoint)):
        for step in steps:
            log.add("train/loss", 1 / step, step)
            log.add("tokens_seen", 100 * (step - since), step)
        log = log.next_process()
    loss = stream(only(tmp_path), per="batch")
    assert at(loss, "tokens") == pytest.approx(range(1000, 6001, 1000), abs=500 * estimated)
    assert loss.estimated("tokens").tolist() == [False] * 3 + [estimated] * 3
