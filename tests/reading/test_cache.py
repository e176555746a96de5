"""The cache saves time and never changes a number. FUZZ_SEEDS lengthens the seeded test."""

import errno
import mmap
import os
import random
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.compat.proto import types_pb2 as types
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb

from tb_epochs_plugin.cli import main
from tb_epochs_plugin.reading import disk, space
from tb_epochs_plugin.reading.cache import entries, recall
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.records import RECORD_TAG
from tests.reading import arbitrary
from tests.reading.writing import (
    append,
    event,
    framed,
    load,
    loss_steps,
    losses,
    plain,
    tensor_value,
    write,
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The cache's directory. It takes files of any size, and the clock says that all are old."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(recall, "MIN_LOCAL_BYTES", 0)
    monkeypatch.setattr(disk, "time", SimpleNamespace(time_ns=lambda: 2**62))
    return tmp_path / "cache" / "tb-epochs"


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def opened(monkeypatch):
    """The event files that were opened for reading."""
    paths, real = [], open

    def noting(path, *how):
        if "tfevents" in path:
            paths.append(Path(path))
        return real(path, *how)

    monkeypatch.setattr(disk, "open", noting, raising=False)
    return paths


def fresh(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TB_EPOCHS_CACHE_MB", "0")
        return plain(load(root))


def is_mapped(array):
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
    return isinstance(array, mmap.mmap)


def other_records(rng):
    """Return some of what a file holds besides scalars."""
    text = {"dtype": types.DT_STRING, "string_val": [rng.randbytes(rng.randint(0, 9))]}
    session = hparams_pb({"lr": rng.random(), "name": "None", "seed": 1}).value[0].metadata
    args = {**text, "string_val": [rng.choice([b"prose", b'{"net": {"sizes": [1, 2.5]}}'])]}
    values = [
        tensor_value(RECORD_TAG, "epochs", **text),
        tensor_value("args/text_summary", "text", **args),
        tensor_value("loss", "another plugin", **text),
        Summary.Value(tag="_hparams_/session_start_info", metadata=session),
        Summary.Value(tag="w", histo={"max": 2, "bucket": [1, 2], "bucket_limit": [1, 2]}),
        Summary.Value(tag="w", histo={"bucket": [1]}),
    ]
    start = Event(step=rng.randint(0, 9), session_log={"status": SessionLog.START})
    return rng.sample([start, *(event(3, value) for value in values)], 2)


class World:
    """Does to logs and to the cache whatever may happen between two loads."""

    def __init__(self, rng, logs, cache):
        self.rng, self.cache, self.clock = rng, cache, 10**9
        self.files = [write(logs / name, self.records()) for name in "ab"]
        self.follower = Reader({"": str(logs)})  # a TensorBoard that runs all the while

    def act(self):
        on_file = [self.grow, self.grow, self.cut, self.rewrite, self.replace, self.edit_and_grow]
        on_entry = [self.flip, self.tear, self.swap, Path.unlink]
        kept = sorted(self.cache.glob("*.npy"))
        if kept and self.rng.random() < 0.3:
            self.rng.choice(on_entry)(self.rng.choice(kept))
        else:
            self.rng.choice(on_file)(self.rng.choice(self.files))
        if self.rng.random() < 0.4:
            self.follower.refresh()

    def records(self):
        events = [one for one, _ in arbitrary.events(self.rng, self.rng.randint(1, 15))]
        return b"".join(losses([self.rng.randint(1, 99)])) + framed(
            *events, *other_records(self.rng)
        )

    def store(self, path, content):
        path.write_bytes(content)
        self.clock += 1  # the file system's own may not tick between two acts
        os.utime(path, (self.clock, self.clock))

    def grow(self, path):
        self.store(path, path.read_bytes() + self.records())

    def cut(self, path):
        """Leave a half-written record, which a load may see before its writer finishes it."""
        whole = path.read_bytes()
        self.store(path, whole[: self.rng.randint(0, len(whole))])
        assert plain(load(path.parent)) == fresh(path.parent)
        self.store(path, whole)

    def rewrite(self, path):
        self.store(path, self.records())

    def replace(self, path):
        self.store(path.with_name("copy"), path.read_bytes() + self.records())
        path.with_name("copy").replace(path)

    def edit_and_grow(self, path):
        """Change the first value and none after it, which only reading the start can tell."""
        [first] = losses([self.rng.randint(1, 99)])
        more = self.rng.choice((b"", self.records() * 2))
        self.store(path, first + path.read_bytes()[len(first) :] + more)

    def damage(self, entry, content):
        entry.unlink()  # writing in place would also change it for those who have mapped it
        entry.write_bytes(content)

    def flip(self, entry):
        content = bytearray(entry.read_bytes() or b"?")
        at = self.rng.randrange(self.rng.choice((128, len(content)))) % len(content)
        content[at] ^= 1 << self.rng.randrange(8)
        self.damage(entry, content)

    def tear(self, entry):
        content = entry.read_bytes()
        cut = self.rng.randint(0, len(content))
        self.damage(entry, content[:cut].ljust(self.rng.choice((0, len(content))), b"\0"))

    def swap(self, entry):
        self.damage(entry, self.rng.choice(sorted(self.cache.glob("*.npy"))).read_bytes())

    def trouble(self, patch):
        """Make the cache full or read-only, or us another release, for one load."""
        code = self.rng.choice((errno.ENOSPC, errno.EROFS))

        def fail(*args, **kwargs):
            raise OSError(code, os.strerror(code))

        match self.rng.randrange(8):
            case 0:
                patch.setattr(np.lib.format, "write_array_header_1_0", fail)
            case 1:
                for name in ("mkstemp", "TemporaryFile"):
                    patch.setattr(tempfile, name, fail)
                patch.setattr(os, "utime", fail)
            case 2:
                patch.setattr(recall, "_reading_code", lambda: "another release")


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ_SEEDS", "20"))))
def test_whatever_happens_a_load_gives_what_one_without_the_cache_gives(
    seed, logs, cache, monkeypatch
):
    rng = random.Random(seed)
    monkeypatch.setattr(entries, "MAPPED_FROM_BYTES", rng.choice((0, 1 << 30)))
    monkeypatch.setattr(space, "ANONYMOUS_BYTES", rng.choice((0, 1 << 30)))
    monkeypatch.setattr(space, "_SEGMENT_BYTES", 1 << 16)
    world = World(rng, logs, cache)
    for _ in range(25):
        world.act()
        with monkeypatch.context() as patch:
            world.trouble(patch)
            found = plain(load(logs))
        assert found == fresh(logs)
    assert list(cache.glob("*.npy"))
    assert not list(cache.glob("*.npy.*"))


def test_an_unchanged_file_is_not_opened_again(logs, opened):
    write(logs, *losses(range(100)))
    first = plain(load(logs))
    opened.clear()
    assert (plain(load(logs)), opened) == (first, [])


def test_of_a_grown_file_only_the_new_records_are_decoded(logs, monkeypatch):
    path = write(logs, *losses(range(100)))
    load(logs)
    append(path, *losses([100]))
    decoded, real = [], Event.MergeFromString
    monkeypatch.setattr("tb_epochs_plugin.reading.matrices.MIN_ROWS", 2**62)
    monkeypatch.setattr(Event, "MergeFromString", lambda *a: decoded.append(1) or real(*a))
    assert (loss_steps(load(logs).files[0]), decoded) == (list(range(101)), [1])


def test_a_file_that_was_just_written_is_compared_byte_by_byte(logs, opened, monkeypatch):
    """It could change again within the same tick of the clock."""
    path = write(logs, *losses(range(100)))
    monkeypatch.setattr(disk.time, "time_ns", lambda: path.stat().st_ctime_ns + 1000)
    load(logs)
    opened.clear()
    load(logs)
    assert set(opened) == {path}


def test_another_release_reads_the_file_itself(logs, opened, monkeypatch):
    path = write(logs, *losses(range(100)))
    load(logs)
    opened.clear()
    monkeypatch.setattr(recall, "_reading_code", lambda: "another release")
    load(logs)
    assert set(opened) == {path}


def test_processes_may_fill_and_empty_the_cache_at_once(logs, cache):
    write(logs, *losses(range(30_000)))
    script = f"""
from tb_epochs_plugin.reading.cache.directory import CacheDirectory, location
from tests.reading.writing import load, loss_steps
for turn in range(20):
    if turn % 3 == 1:
        CacheDirectory(location(), 0).clear()
    assert loss_steps(load({str(logs)!r}).files[0]) == list(range(30_000))
"""
    root = Path(__file__).parents[2]
    processes = [subprocess.Popen([sys.executable, "-c", script], cwd=root) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [path.suffix for path in cache.iterdir()] == [".npy"]


def test_a_large_entry_is_written_in_the_background_and_mapped(logs, monkeypatch):
    monkeypatch.setattr(recall, "IN_BACKGROUND_FROM_BYTES", 0)
    monkeypatch.setattr(entries, "MAPPED_FROM_BYTES", 0)
    write(logs, *losses(range(100)))
    before = set(threading.enumerate())
    reader = Reader({"": str(logs)})
    reader.refresh()
    [writer] = set(threading.enumerate()) - before
    del reader
    writer.join()

    [file] = load(logs).files

    assert (loss_steps(file), is_mapped(file.scalars["loss"].value)) == (list(range(100)), True)


@pytest.mark.parametrize("chunk_bytes", [1000, None])
def test_past_a_size_columns_lie_in_files(logs, cache, monkeypatch, set_chunk_bytes, chunk_bytes):
    monkeypatch.setattr(space, "ANONYMOUS_BYTES", 1000)
    monkeypatch.setattr(space, "_SEGMENT_BYTES", 1 << 16)
    if chunk_bytes:
        set_chunk_bytes(chunk_bytes)
    write(logs, *losses(range(500)))
    [file] = load(logs).files
    assert (loss_steps(file), is_mapped(file.scalars["loss"].step)) == (list(range(500)), True)
    assert len(list(cache.iterdir())) == 1


def test_an_entry_with_a_pickle_is_not_run(logs, cache, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    write(logs, *losses([1]))
    load(logs)
    [entry] = cache.iterdir()
    np.save(entry, np.array([Touch()]), allow_pickle=True)
    assert (loss_steps(load(logs).files[0]), (tmp_path / "ran").exists()) == ([1], False)


def test_the_cache_is_private(logs, cache):
    cache.mkdir(parents=True, mode=0o755)
    write(logs, *losses([1]))
    load(logs)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.iterdir())] == [
        0o700,
        0o600,
    ]


def test_another_users_directory_is_not_used(logs, cache, monkeypatch):
    write(logs, *losses([1]))
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    load(logs)
    assert not list(cache.iterdir())


def test_the_entries_used_least_recently_make_room(logs, cache, opened, monkeypatch):
    monkeypatch.setenv("TB_EPOCHS_CACHE_MB", "1")
    records = losses(range(15_000))  # 360 kB of columns
    paths = {name: write(logs / name, *records) for name in "abc"}
    for name in "abac":
        load(logs / name)
        for entry in cache.iterdir():  # a second passes
            os.utime(entry, (entry.stat().st_mtime - 1,) * 2)
    opened.clear()

    for name in "acb":
        load(logs / name)

    assert set(opened) == {paths["b"]}
    assert sum(entry.stat().st_size for entry in cache.iterdir()) <= 10**6


def test_a_nearly_full_disk_is_left_to_the_training(logs, cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    write(logs, *losses([1]))
    assert (loss_steps(load(logs).files[0]), list(cache.iterdir())) == ([1], [])


def test_small_and_damaged_files_are_not_kept(logs, cache, monkeypatch):
    monkeypatch.setattr(recall, "MIN_LOCAL_BYTES", 1000)
    write(logs / "small", *losses(range(5)))
    write(logs / "damaged", *losses(range(50)), bytes(50), *losses([50]))
    load(logs)
    assert not cache.exists()


@pytest.mark.parametrize("through_link", [False, True])
def test_the_cache_never_lies_in_a_logdir(tmp_path, logs, cache, through_link):
    write(logs, *losses([1]))
    cache.parent.mkdir()
    (logs / "link").symlink_to(cache.parent if through_link else logs / "nowhere")
    assert load(logs if through_link else tmp_path).files
    assert not cache.exists()


@pytest.mark.parametrize(("limit", "notices"), [(" 0 ", 0), ("5GB", 1), ("-1", 1)])
def test_a_limit_of_0_turns_it_off_and_so_does_a_wrong_one(
    logs, cache, monkeypatch, limit, notices
):
    monkeypatch.setenv("TB_EPOCHS_CACHE_MB", limit)
    write(logs, *losses([1]))
    said = [notice for notice in load(logs).notices if "TB_EPOCHS_CACHE_MB must be" in notice]
    assert (len(said), cache.exists()) == (notices, False)


def test_the_command_tells_of_the_cache_and_empties_it(logs, cache, capsys):
    write(logs, *losses(range(10_000)))
    load(logs)
    (cache / "notes.txt").touch()
    assert main(["cache"]) == 0
    assert capsys.readouterr().out == f"{cache} holds 0.2 MB of at most 5,000 MB.\n"
    assert main(["cache", "--clear"]) == 0
    assert [path.name for path in cache.iterdir()] == ["notes.txt"]
