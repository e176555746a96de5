"""A Reader follows a logdir that changes."""

import os
import random
import shutil
import tracemalloc
from pathlib import Path

import pytest

from tb_epochs_plugin.reading import disk
from tb_epochs_plugin.reading.logdir import Reader
from tests.reading import arbitrary
from tests.reading.writing import (
    NAME,
    append,
    framed,
    image,
    load,
    loss_steps,
    losses,
    plain,
    write,
)


def test_a_refresh_with_nothing_new_opens_no_file(tmp_path, monkeypatch):
    write(tmp_path / "a", *losses([1]), losses([2])[0][:20])
    write(tmp_path / "b", b"foreign" * 9)
    write(tmp_path, b"{}", name="epochs.json")
    reader = Reader({"": str(tmp_path)})
    first = reader.refresh()
    monkeypatch.setattr(disk, "open", None, raising=False)
    assert reader.refresh() is first is reader.snapshot()


def test_growth_leaves_earlier_snapshots_and_other_files_as_they_are(tmp_path):
    path = write(tmp_path / "a", *losses(range(100)))
    write(tmp_path / "b", *losses([1]))
    reader = Reader({"": str(tmp_path)})
    snapshots = [reader.refresh()]
    for step in range(100, 130):
        append(path, *losses([step]))
        snapshots.append(reader.refresh())

    for count, snapshot in enumerate(snapshots, 100):
        assert loss_steps(snapshot.files[0]) == list(range(count))
        assert snapshot.files[1] is snapshots[0].files[1]
        assert not snapshot.files[0].scalars["loss"].value.flags.writeable


def test_progress_counts_the_new_bytes_and_sees_partial_results(tmp_path, set_chunk_bytes):
    set_chunk_bytes(1000)
    path = write(tmp_path, *losses(range(200)))
    size, reader, seen = path.stat().st_size, Reader({"": str(tmp_path)}), []

    reader.refresh(lambda done, total: seen.append((done, total, reader.snapshot())))

    counts = [len(loss_steps(snapshot.files[0])) for _, _, snapshot in seen]
    assert counts == sorted(set(counts))
    assert (len(counts) >= size // 1000, counts[-1], seen[-1][:2]) == (True, 200, (size, size))
    [new], calls = losses([200]), []
    append(path, new)
    reader.refresh(lambda *call: calls.append(call))
    assert calls == [(len(new), len(new))]


def test_a_replaced_file_stays_whole_while_it_is_read_again(tmp_path, set_chunk_bytes):
    set_chunk_bytes(1000)
    path = write(tmp_path, *losses(range(200)))
    reader, counts = Reader({"": str(tmp_path)}), set()
    reader.refresh()
    write(tmp_path, *losses(range(300)), name="next").replace(path)

    reader.refresh(lambda *_: counts.add(len(loss_steps(reader.snapshot().files[0]))))

    assert counts == {200, 300}


def test_a_refresh_that_progress_interrupts_is_finished_by_the_next(tmp_path, set_chunk_bytes):
    set_chunk_bytes(1000)
    write(tmp_path, *losses(range(200)))
    reader = Reader({"": str(tmp_path)})
    with pytest.raises(ZeroDivisionError):
        reader.refresh(lambda done, _: done / 0)
    assert loss_steps(reader.refresh().files[0]) == list(range(200))


@pytest.mark.parametrize("change", [Path.unlink, lambda path: os.truncate(path, 1500)])
def test_a_change_in_the_middle_of_a_refresh_is_caught_up_with(tmp_path, set_chunk_bytes, change):
    set_chunk_bytes(1000)
    path = write(tmp_path, *losses(range(200)))
    reader = Reader({"": str(tmp_path)})
    assert reader.refresh(lambda *_: path.exists() and change(path)).notices == ()
    assert plain(reader.refresh()) == plain(load(tmp_path))


def test_a_logdir_may_appear_late(tmp_path):
    reader = Reader({"": str(tmp_path / "late")})
    assert reader.refresh().missing == (str(tmp_path / "late"),)
    write(tmp_path / "late", *losses([1]))
    assert (reader.refresh().missing, loss_steps(reader.refresh().files[0])) == ((), [1])


def test_files_of_hyperparameters_are_followed_by_their_paths(tmp_path):
    for path in ("hparams.yaml", "a/.hydra/config.yaml", "a/config.yaml"):
        write((tmp_path / path).parent, b"lr: 1", name=Path(path).name)
    write(tmp_path, bytes(2 << 20), name="params.json")
    reader = Reader({"": str(tmp_path)})
    reader.refresh()
    write(tmp_path, b"lr: 0.5", name="hparams.yaml")

    snapshot = reader.refresh()

    assert snapshot.side_files == {"hparams.yaml": b"lr: 0.5", "a/.hydra/config.yaml": b"lr: 1"}
    assert snapshot.notices == ("params.json was skipped: it is over 1 MiB.",)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_git_lfs_pointer_is_named_until_the_log_is_fetched(tmp_path, newline):
    lines = (b"version https://git-lfs.github.com/spec/v1", b"oid sha256:" + b"a" * 64, b"size 9")
    write(tmp_path, *(line + newline for line in lines))
    reader = Reader({"": str(tmp_path)})
    [notice] = reader.refresh().notices
    assert notice.startswith(f"{NAME} was skipped: it is a Git LFS pointer. `git lfs pull`")

    write(tmp_path, *losses(range(9)))

    assert (loss_steps(reader.refresh().files[0]), reader.refresh().notices) == ([*range(9)], ())


def test_images_are_not_kept_and_a_file_is_not_held_whole(tmp_path):
    picture = image(1, random.Random(0).randbytes(1 << 19))
    write(tmp_path, *[picture] * 100, *losses([1]))
    tracemalloc.start()
    try:
        reader = Reader({"": str(tmp_path)})
        reader.refresh()
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert loss_steps(reader.snapshot().files[0]) == [1]
    assert kept < 2 << 20
    assert peak < 20 << 20


class Cluster:
    """Does to a logdir what writers, rsync and people do."""

    def __init__(self, rng, root, check):
        self.rng, self.root, self.check, self.clock = rng, root, check, 10**9
        self.unwritten = {}  # the rest of each half-written record

    def act(self):
        files = sorted(self.root.rglob("events*"))
        changes = [self.grow] * 5 + [self.rsync, self.rewrite, self.shrink, self.wipe]
        changes += [Path.unlink, self.rename, self.give]
        if not files or self.rng.random() < 0.15:
            path = self.root / self.rng.choice((".", "a", "a/b")) / (NAME + self.rng.choice("12"))
            path.parent.mkdir(parents=True, exist_ok=True)
            self.grow(path)
        elif self.rng.random() < 0.02:
            shutil.rmtree(self.root)
        else:
            self.rng.choice(changes)(self.rng.choice(files))

    def records(self):
        return framed(*(one for one, _ in arbitrary.events(self.rng, self.rng.randint(1, 25))))

    def store(self, path, content):
        path.write_bytes(content)
        self.clock += 1  # the file system's own may not tick between two acts
        os.utime(path, (self.clock, self.clock))

    def grow(self, path):
        data = self.unwritten.pop(path, b"") + self.records()
        cut = len(data) - self.rng.choice((0, 0, 1, 20))
        self.store(path, (path.read_bytes() if path.exists() else b"") + data[:cut])
        self.unwritten[path] = data[cut:]

    def rsync(self, path):
        copy = path.with_name(f".{path.name}.aB3dE9")
        if copy.exists():
            copy.replace(path)
        else:
            self.store(copy, path.read_bytes() + self.unwritten.pop(path, b"") + self.records())

    def rewrite(self, path):
        self.store(path, self.records())

    def shrink(self, path):
        self.store(path, path.read_bytes()[: self.rng.randint(0, path.stat().st_size)])

    def wipe(self, path):
        """Zero some bytes between two refreshes. Growth in the same interval would hide it."""
        self.check()
        data = path.read_bytes()
        at = self.rng.randint(0, len(data))
        self.store(path, data[:at] + bytes(len(data[at : at + 40])) + data[at + 40 :])
        self.check()

    def rename(self, path):
        if path.parent != self.root:
            self.clock += 1
            path.parent.rename(self.root / f"moved-{self.clock}")

    def give(self, path):
        self.store(path.with_name("epochs.json"), self.rng.randbytes(4))


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ_SEEDS", "20"))))
def test_any_sequence_of_changes_ends_like_a_fresh_load(seed, tmp_path):
    rng, root = random.Random(seed), tmp_path / "logs"
    reader = Reader({"": str(root)})

    def check():
        assert plain(reader.refresh()) == plain(load(root))

    cluster = Cluster(rng, root, check)
    for _ in range(40):
        cluster.act()
        if rng.random() < 0.6:
            check()
    check()
