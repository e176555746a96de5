import gc
import io
import math
import threading
import time
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import PIL.Image
import pytest
import torch

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger import (
    Every,
    Histogram,
    Image,
    Last,
    PerSample,
    Text,
    Weighted,
)
from tb_epochs_plugin.logger.calls import backlog, batch
from tb_epochs_plugin.logger.numbers.arrays import Pending, capture
from tb_epochs_plugin.logger.numbers.sketch import MAX_BUCKETS, Sketch
from tests.logger.stored import counts, epoch_ends, scalars, tags, values


@pytest.mark.parametrize(
    "make",
    [
        int,
        np.float16,
        np.int64,
        np.array,
        lambda x: np.array([[x]]),
        torch.tensor,
        lambda x: torch.tensor([x], dtype=torch.bfloat16),
        lambda x: torch.tensor(x / 2, requires_grad=True) * 2,
        jnp.array,
        lambda x: jnp.array(x, jnp.bfloat16),
    ],
)
def test_any_framework_s_number_is_logged(tmp_path, make):
    with EpochLogger(tmp_path) as log:
        log.step({"a": make(3), "b": Last(make(3)), "c": Weighted(make(1), make(3))}, np.int32(2))
        log.step({"c": Weighted(make(5), make(1))}, torch.tensor(2))
        log.end_epoch()
    found = [scalars(tmp_path / "train", f"epoch/{name}") for name in "abc"]
    assert found == [[(2, 3)], [(2, 3)], [(2, 2)]]


def test_a_tensor_s_graph_is_not_kept_alive(tmp_path):
    activations = torch.ones(3, requires_grad=True)
    alive = weakref.ref(activations)
    with EpochLogger(tmp_path) as log:
        log.step({"loss": (activations * activations).sum()})
        del activations
        gc.collect()
        assert alive() is None


def test_later_changes_to_a_value_do_not_reach_the_log(tmp_path):
    array, tensor, donated = np.array([1.0, 2.0]), torch.tensor([1.0, 2.0]), jnp.array([1.0, 2.0])
    with EpochLogger(tmp_path) as log:
        log.step({"numpy": array, "torch": tensor.double(), "jax": donated})
        array += 1
        tensor += 1
        donated.delete()
    for name in ("numpy", "torch", "jax"):
        assert scalars(tmp_path / "train", f"batch/{name}[1]") == [(1, 2.0)]


def test_a_tensor_on_another_device_is_not_read_at_the_call():
    # Reading a tensor on the meta device fails.
    assert isinstance(capture(torch.empty((), device="meta")), Pending)


def test_a_step_returns_while_its_device_is_still_busy(tmp_path, monkeypatch):
    finished = threading.Event()

    def read():
        assert finished.wait(60)
        return np.array(7.0)

    monkeypatch.setattr(batch, "capture", lambda _: Pending((), read))
    with EpochLogger(tmp_path) as log:
        for _ in range(3):
            log.step({"loss": object()})
        finished.set()
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 7), (2, 7), (3, 7)]


def test_a_value_that_its_device_fails_to_give_is_nan_with_one_warning(tmp_path, caplog):
    with EpochLogger(tmp_path) as log:
        for _ in range(2):
            log.step({"broken": torch.empty((), device="meta"), "loss": jnp.array(1.0)})
    assert [math.isnan(v) for _, v in scalars(tmp_path / "train", "batch/broken")] == [True] * 2
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 1), (2, 1)]
    assert ["'broken'" in message for message in caplog.messages] == [True]


def test_nested_dicts_become_groups_and_vectors_get_indices(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step({"kernel": {"scale": [1, 2], "noise": {"level": 3}}, "v": [jnp.array(4), 5]})
    expected = {"kernel/scale[0]": 1, "kernel/scale[1]": 2, "kernel/noise/level": 3}
    for name, value in {**expected, "v[0]": 4, "v[1]": 5}.items():
        assert scalars(tmp_path / "train", f"batch/{name}") == [(1, value)]


def test_nan_and_inf_are_kept(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step({"a": math.nan, "b": math.inf, "c": -1e300})
        log.step({"a": 1.0, "b": 1.0, "c": 1.0})
        log.end_epoch()
    for prefix in ("batch", "epoch"):
        found = [scalars(tmp_path / "train", f"{prefix}/{name}")[0][1] for name in "abc"]
        np.testing.assert_equal(found, [math.nan, math.inf, -math.inf])


def test_masked_values_are_left_out(tmp_path):
    half = np.ma.array([9.0, 2.0], mask=[True, False])
    with EpochLogger(tmp_path) as log:
        log.step({"a": np.ma.masked, "b": Weighted(9.0, np.ma.masked), "c": Last(np.ma.masked)})
        log.step({"v": half, "w": [np.ma.masked, 2], "p": PerSample(half), "h": Histogram(half)})
        log.step({"a": 2.0, "b": Weighted(2.0, 1)})
        log.end_epoch()
    train = tmp_path / "train"
    for name in ("a", "b", "v[1]", "w[1]", "p"):
        assert scalars(train, f"epoch/{name}") == [(3, 2)]
    assert scalars(train, "batch/a") == [(3, 2)]
    assert not tags(train) & {"batch/c", "batch/v[0]", "batch/w[0]"}
    assert [value.histo.sum for _, value in values(train, "batch/h/histogram")] == [2]


def test_tensors_on_apples_gpu_are_read_by_the_callers_thread_many_at_once(tmp_path):
    threads, reads = set(), []

    class OnMps(torch.Tensor):
        is_cpu, is_mps = False, True

        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            threads.add(threading.current_thread())
            reads.append(function.__name__ in ("cpu", "item"))
            return super().__torch_function__(function, types, args, kwargs)

    with EpochLogger(tmp_path) as log:
        for step in range(1, 201):
            loss = torch.tensor(step / 2).as_subclass(OnMps)
            log.step({"loss": loss, "v": [loss, 1], "w": Weighted(loss, loss.long())})
            if step == 100:
                time.sleep(1.5 * backlog.PERIOD)  # the logger's thread comes by
    assert threads == {threading.current_thread()}
    assert 1 <= sum(reads) < 40
    for name in ("loss", "v[0]", "w"):
        assert scalars(tmp_path / "train", f"batch/{name}") == [(n, n / 2) for n in range(1, 201)]


def test_counts_are_exact_past_32_bits(tmp_path):
    with EpochLogger(tmp_path) as log:
        for _ in range(3):
            log.step(samples=np.int32(2**31 - 1))
        log.end_epoch()
    assert counts(tmp_path / "train")[-1] == (3, 3 * (2**31 - 1))
    assert epoch_ends(tmp_path / "train") == [(1, 3, 3 * (2**31 - 1))]


def test_per_sample_values_give_their_mean_and_a_histogram_per_epoch(tmp_path):
    with EpochLogger(tmp_path) as log:
        for epoch in range(2):
            log.step({"iou": PerSample(torch.tensor([1.0, 2.0, 3.0]) + epoch)})
            log.step({"iou": PerSample(jnp.array([10.0]) + epoch)})
            log.end_epoch()
    assert scalars(tmp_path / "train", "batch/iou")[:2] == [(1, 2), (2, 10)]
    assert scalars(tmp_path / "train", "epoch/iou") == [(2, 4), (4, 5)]
    found = values(tmp_path / "train", "epoch/iou/histogram")
    summaries = [(step, v.histo.min, v.histo.max, v.histo.num, v.histo.sum) for step, v in found]
    assert summaries == [(2, 1, 10, 4, 16), (4, 2, 11, 4, 20)]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(0, 1, n),
        lambda rng, n: rng.normal(1, 1e-3, n),
        lambda rng, n: rng.standard_cauchy(n),
        lambda rng, n: -rng.integers(0, 3, n).astype(float),
    ],
)
def test_a_sketch_is_bounded_and_counts_each_value_in_its_bucket(draw):
    data = draw(np.random.default_rng(0), 50_000).astype(np.float32).astype(float)
    sketch = Sketch()
    for part in np.split(data, 20):
        sketch.add(np.append(part, [math.nan, math.inf]))
    limits, found = sketch.buckets()
    assert len(sketch.keys) <= MAX_BUCKETS
    assert np.cumsum(found).tolist() == np.searchsorted(np.sort(data), limits, "right").tolist()
    assert len(set(data)) <= 3 or max(found) < 0.03 * len(data)


def test_histograms_are_written_at_their_step_whatever_the_interval(tmp_path):
    with EpochLogger(tmp_path, every=100) as log:
        log.step({"w": Histogram(torch.ones(2, 3)), "empty": Histogram([math.nan])})
        log.step()
        log.end_epoch({"w": Histogram(np.arange(4))})
    train = tmp_path / "train"
    assert [(s, v.histo.num) for s, v in values(train, "batch/w/histogram")] == [(1, 6)]
    assert [(s, v.histo.num) for s, v in values(train, "epoch/w/histogram")] == [(2, 4)]
    assert "batch/empty/histogram" not in tags(train)


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        (np.array([[0.0, 1.0, 0.2]]), [[0, 255, 51]]),
        (torch.tensor([[[0], [1]]], dtype=torch.uint8), [[0, 1]]),
        ([[[1, 2, 3]]], [[[1, 2, 3]]]),
        (torch.arange(6).reshape(3, 1, 2), [[[0, 2, 4], [1, 3, 5]]]),
        (torch.arange(4).reshape(1, 2, 2), [[0, 1], [2, 3]]),
        (np.arange(9).reshape(3, 1, 3), [[[0, 1, 2]], [[3, 4, 5]], [[6, 7, 8]]]),
    ],
)
def test_an_image_is_stored_as_png(tmp_path, pixels, expected):
    with EpochLogger(tmp_path) as log:
        log.eval({"sample": Image(pixels)})
    ((_, value),) = values(tmp_path / "dev", "epoch/sample/image")
    decoded = PIL.Image.open(io.BytesIO(value.image.encoded_image_string))
    assert np.asarray(decoded).tolist() == expected


@pytest.mark.parametrize(
    "value",
    [
        "0.5",
        None,
        1j,
        10**400,
        [],
        [[1], [2, 3]],
        np.ones((2, 2)),
        np.ones(5000),
        torch.tensor(1j),
        Weighted(1.0, -1),
        Weighted(1.0, [1, 2]),
        Last("x"),
        PerSample(["x"]),
        Image(np.ones((2, 8, 8))),
        Text(5),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_value_fails_at_the_call_names_the_metric_and_logs_nothing(tmp_path, value):
    with EpochLogger(tmp_path) as log:
        with pytest.raises((TypeError, ValueError), match="'group/wrong'"):
            log.step({"loss": 9.0, "group": {"wrong": value}}, samples=4)
        log.step({"loss": 1.0}, samples=2)
        log.end_epoch()
    assert scalars(tmp_path / "train", "epoch/loss") == [(1, 1.0)]
    assert epoch_ends(tmp_path / "train") == [(1, 1, 2)]


def test_a_traced_value_is_refused(tmp_path):
    with EpochLogger(tmp_path) as log, pytest.raises(TypeError, match=r"'loss'.*traced"):
        jax.jit(lambda x: log.step({"loss": x}))(1.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: log.step(0.5), "dict"),
        (lambda log: log.step({1: 0.5}), "name"),
        (lambda log: log.step({"a/b": 1.0, "a": {"b": 2.0}}), "'a/b' is given twice"),
        (lambda log: log.step(samples=2.5), "samples"),
        (lambda log: log.step(samples=-1), "samples"),
        (lambda log: log.step(updates=0), "updates"),
        (lambda log: [log.step(samples=1), log.step()], "every train batch"),
        (lambda log: [log.step(), log.step(samples=1)], "every train batch"),
        (lambda log: log.step(tokens=0.5), "tokens"),
        (lambda log: [log.step(tokens=1), log.step()], "tokens must be given with every"),
        (lambda log: log.eval({}, split="train"), "devtrain"),
        (lambda log: log.eval({}, split=""), "split"),
        (lambda log: [log.close(), log.step()], "closed"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(tmp_path, call, message):
    with EpochLogger(tmp_path) as log, pytest.raises((TypeError, ValueError), match=message):
        call(log)


@pytest.mark.parametrize(
    "arguments",
    [
        {"epochs": -1},
        {"dataset_size": 0},
        {"steps_per_epoch": 1.5},
        {"sub_epochs": 0},
        {"every": 0},
        {"hparams": [0.1]},
        {"resume": 3},
        {"resume": {"model": 1}},
        {"resume": {"epoch": -1, "step": 1}},
        {"resume": {"version": 1}},
    ],
)
def test_a_wrong_setting_is_named_and_creates_nothing(tmp_path, arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        EpochLogger(tmp_path / "log", **arguments)
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize("fields", [{}, {"steps": 1, "seconds": 1}, {"growth": 1}, {"samples": 0}])
def test_an_interval_needs_one_sensible_field(fields):
    with pytest.raises(ValueError, match=r"exactly one|must be"):
        Every(**fields)
