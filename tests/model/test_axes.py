"""Elapsed time, tokens, counters, and samples from a batch size among the settings."""

import pytest
from tensorboard.compat.proto.event_pb2 import Event

from tests.browser.logs import scalars, write_events
from tests.logs import Log, at, only, stream, trainings
from tests.sweeps import write_training

START, HOUR = 1.7e9 + 0.5, 3600


def opened(time=START):
    return Event(wall_time=time, file_version="brain.Event:2")


def batches(steps, start=START):
    """A step a second."""
    return [scalars(step, {"loss": 1 / step}, start + step) for step in steps]


def places(training, axis, split="val", per="epoch"):
    own = stream(training, split, per)
    return at(own, axis), own.estimated(axis).tolist()


@pytest.mark.parametrize("has_start", [True, False])
def test_five_epochs_of_an_hour_end_after_one_to_five_hours(has_start, tmp_path):
    values = ({"train/loss": 1, "val/loss": 2, "epoch": epoch} for epoch in range(5))
    events = [scalars(n, one, START + HOUR * (n + 1)) for n, one in enumerate(values)]
    write_events(tmp_path, [opened()] * has_start + events)
    hours = [HOUR * epoch for epoch in range(1, 6)]
    assert places(only(tmp_path), "time") == (hours, [not has_start] * 5)


@pytest.mark.parametrize("has_start", [True, False])
def test_logging_rarely_does_not_look_faster(has_start, tmp_path):
    for every in (1, 100):
        events = [opened()] * has_start + batches(range(every, 301, every))
        write_events(tmp_path / f"every-{every}", events)
    ends = [one.position(one.span[1], "time") for one in trainings(tmp_path).values()]
    assert ends == [300, 300]


def test_an_epochs_last_batch_does_not_take_the_time_of_its_evaluation(tmp_path):
    write_training(tmp_path, [3, 2, 1])
    training = only(tmp_path)
    assert at(stream(training, per="batch"), "time")[18:21] == [19, 20, 26]
    assert places(training, "time") == ([25, 50, 75], [False] * 3)


@pytest.mark.parametrize("index", [0, 1, 50, 100])
def test_one_wall_time_of_zero_does_not_make_it_last_for_decades(index, tmp_path):
    events = [opened(), *batches(range(1, 101))]
    events[index].wall_time = 0
    write_events(tmp_path, events)
    assert at(stream(only(tmp_path), per="batch"), "time") == pytest.approx(range(1, 101))


def test_a_pause_before_a_resume_does_not_count(tmp_path):
    write_events(tmp_path, [opened(), *batches(range(1, 51))])
    later = START + 24 * HOUR
    write_events(tmp_path, [opened(later + 50), *batches(range(51, 101), later)], 2 * 10**9)
    assert at(stream(only(tmp_path), per="batch"), "time") == list(range(1, 101))


@pytest.mark.parametrize(
    ("settings", "per_step", "estimated"),
    [
        ({"devices": None}, 32, True),
        ({"accumulate_grad_batches": None, "devices": 2}, 64, True),
        ({"devices": 2, "num_nodes": 2, "accumulate_grad_batches": 3}, 384, True),
        ({"val_batch_size": 500}, 32, True),
    ],
)
def test_a_batch_size_among_the_settings_gives_samples(settings, per_step, estimated, tmp_path):
    write_training(tmp_path, [2, 1], **settings)
    assert places(only(tmp_path), "samples") == ([20 * per_step, 40 * per_step], [estimated] * 2)


def test_a_given_batch_size_counts_before_the_settings(tmp_path):
    write_training(tmp_path, [2, 1])
    assert places(only(tmp_path, batch_size=10), "samples")[0] == [200, 400]


def counted(logdir, **counters):
    log = Log(logdir)
    for step in range(1, 31):
        log.add("train/loss", 1 / step, step)
        for tag, count in counters.items():
            log.add(tag, count(step), step)
        if step % 10 == 0:
            log.add("val/loss", 1, step)
    return only(logdir)


@pytest.mark.parametrize("tag", ["tokens_seen", "train/num_input_tokens_seen", "total_tokens"])
def test_logged_tokens_are_an_axis(tag, tmp_path):
    training = counted(tmp_path, **{tag: lambda step: 512 * step, "tokens_per_second": abs})
    assert training.timeline.more_axes == ["tokens"]
    (held_out,) = (one for one in training.streams if one.held_out)
    assert at(held_out, "tokens") == [5120, 10240, 15360]


def test_any_scalar_that_only_rises_is_an_axis_and_only_counters_are_offered(tmp_path):
    rising = {"flops": lambda step: 1e6 * step, "accuracy": abs, "lr": lambda step: step / 100}
    training = counted(tmp_path, **rising, queue=lambda step: step % 7)
    assert training.timeline.more_axes == ["flops"]
    ends = [training.position(training.span[1], axis) for axis in ("flops", "accuracy", "queue")]
    assert ends == [3e7, 30, None]
