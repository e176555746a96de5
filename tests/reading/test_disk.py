"""Local directories as they really are."""

import json
import os
import sys
from pathlib import Path

import pytest

from tb_epochs_plugin.reading import disk
from tb_epochs_plugin.reading.limits import MAX_DEPTH, MAX_SETTINGS_BYTES, MAX_VISITS
from tb_epochs_plugin.reading.logdir import Reader
from tests.reading.writing import NAME, load, loss_steps, losses, write

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file systems")


def runs(snapshot):
    return [file.run for file in snapshot.files]


def test_runs_are_named_as_tensorboard_names_them(tmp_path):
    names = [".", "a", "a/b c", "тест/実験 [1]*"]
    for name in names:
        write(tmp_path / name, *losses([1]))
    write(tmp_path, *losses([1]), name="notes.txt")

    assert runs(load(tmp_path)) == runs(load(f"file://{tmp_path}/")) == names
    spec = Reader({"y": str(tmp_path / "a"), "x": str(tmp_path / "a")}).refresh()
    assert runs(spec) == ["x", "x/b c", "y", "y/b c"]


@linux_only
def test_names_that_are_not_utf8_become_valid_text(tmp_path):
    write(tmp_path / os.fsdecode(b"caf\xe9"), *losses([1]))
    write(tmp_path, b"foreign" * 9, name=os.fsdecode(b"tfevents\xff"))
    snapshot = load(tmp_path)
    assert runs(snapshot) == ["caf\\xe9"]
    assert b"tfevents\\\\xff" in json.dumps(snapshot.notices, ensure_ascii=False).encode()


def test_an_empty_file_is_a_writer_that_has_not_flushed(tmp_path):
    write(tmp_path)
    snapshot = load(tmp_path)
    assert (snapshot.files, snapshot.notices, snapshot.missing) == ((), (), ())


def test_a_root_that_is_a_file_is_named(tmp_path):
    path = write(tmp_path, *losses([1]))
    [notice] = load(path).notices
    assert notice.startswith(f"{path} cannot be read")


def test_an_unreadable_file_is_named_and_tried_again(tmp_path, monkeypatch):
    locked = write(tmp_path / "a", *losses([1]))
    write(tmp_path / "b", *losses([1]))
    reader, really_open = Reader({"": str(tmp_path)}), open

    def refuse(path, *how):  # permission bits would not stop the root user
        if Path(path) == locked:
            raise PermissionError(13, "Permission denied")
        return really_open(path, *how)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "open", refuse, raising=False)
        snapshot = reader.refresh()
        assert reader.refresh() is snapshot
    assert runs(snapshot) == ["b"]
    assert snapshot.notices == (f"a/{NAME} cannot be read: Permission denied.",)
    assert (runs(reader.refresh()), reader.refresh().notices) == (["a", "b"], ())


@linux_only
@pytest.mark.parametrize("name", [NAME, "epochs.json"])
def test_a_fifo_is_named_and_never_opened(tmp_path, name):
    os.mkfifo(tmp_path / name)
    assert load(tmp_path).notices == (f"{name} was skipped: it is no regular file.",)


@linux_only
def test_links_are_followed_and_loops_are_named(tmp_path):
    root = tmp_path / "logs"
    write(root / "a", *losses([1]))
    write(tmp_path / "elsewhere", *losses([2]))
    (root / "latest").symlink_to("a")
    (root / "far").symlink_to("../elsewhere")
    (root / "elsewhere").mkdir()
    (root / "elsewhere" / "up").symlink_to("..")
    (root / "dangling.tfevents").symlink_to("nothing")
    (root / "self").symlink_to("self")

    snapshot = load(root)

    assert runs(snapshot) == ["a", "far", "latest"]
    assert [text.split()[0] for text in snapshot.notices] == [
        "dangling.tfevents",
        "elsewhere/up",
        "self",
    ]


@linux_only
def test_links_that_multiply_the_paths_are_cut_short(tmp_path):
    write(tmp_path / "30", *losses([1]))
    for level in range(30):
        (tmp_path / str(level)).mkdir()
        for link in "ab":
            (tmp_path / str(level) / link).symlink_to(f"../{level + 1}")
    snapshot = load(tmp_path / "0")
    assert len(snapshot.files) == MAX_VISITS
    assert f"more than {MAX_VISITS} names" in snapshot.notices[0]


def test_directories_past_the_depth_limit_are_named(tmp_path):
    deepest = "/".join("d" * MAX_DEPTH)
    write(tmp_path / deepest, *losses([1]))
    write(tmp_path / deepest / "e", *losses([1]))
    snapshot = load(tmp_path)
    assert runs(snapshot) == [deepest]
    assert snapshot.notices[0].startswith(f"{deepest}/e was skipped")


@pytest.mark.parametrize("copy", [f".{NAME}.Xy12zA", f"{NAME}.1f2e.partial", f".~tmp~/{NAME}"])
def test_a_copy_under_way_does_not_double_the_points(tmp_path, copy):
    write(tmp_path, *losses([1]))
    write((tmp_path / copy).parent, *losses([1, 2]), name=Path(copy).name)
    snapshot = load(tmp_path)
    assert [loss_steps(file) for file in snapshot.files] == [[1]]
    assert snapshot.notices == (f"{copy} was skipped: a temporary copy.",)


def test_given_files_are_read_up_to_a_size(tmp_path):
    write(tmp_path, b"{}", name="epochs.json")
    write(tmp_path / "a", b"[1]", name="epochs.json")
    write(tmp_path / "b", bytes(MAX_SETTINGS_BYTES + 1), name="epochs.json")
    snapshot = load(tmp_path)
    assert snapshot.given_files == {".": b"{}", "a": b"[1]"}
    assert snapshot.notices == ("b/epochs.json was skipped: it is over 1 MiB.",)
