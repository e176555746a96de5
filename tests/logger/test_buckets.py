"""Logging to a bucket: through an S3 server on loopback, and through mounts that act like one."""

import errno
import threading
from pathlib import Path

import pytest

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger.files import location, uploads
from tests.logger.stored import shown
from tests.reading.test_object_store import bucket, client  # noqa: F401 (fixtures)


def train(logdir, epochs, resume=None):
    """Epochs of three steps, each with its number as its loss. Return the state after each."""
    states = []
    with EpochLogger(logdir, resume=resume, hparams={"lr": 0.5}) as log:
        for epoch in range(log.epoch, epochs):
            for step in range(3 * epoch + 1, 3 * epoch + 4):
                log.step({"loss": step}, samples=2)
            log.eval({"loss": -epoch})
            log.end_epoch()
            states.append(log.state_dict())
    return states


def check(logdir, epochs):
    assert shown(logdir, "train", "loss", "batch")["value"] == list(range(1, 3 * epochs + 1))
    dev = shown(logdir, "dev", "loss")
    assert (dev["epoch"], set(dev["training"])) == (list(range(1, epochs + 1)), {"."})


@pytest.fixture
def url(bucket):  # noqa: F811
    return f"s3://{bucket}/exp"


def test_a_training_at_a_url_is_read_back_across_a_resume(url, caplog):
    states = train(url, 3)
    train(url, 4, resume=states[1])
    check(url, 4)
    assert not [record for record in caplog.records if record.name == "tb_epochs_plugin"]


def test_a_second_training_at_a_url_stands_beside_the_first(url):
    train(url, 1)
    train(url, 2)
    assert shown(url.removesuffix("/exp"), "dev", "loss")["training"] == ["exp", "exp#2", "exp#2"]


@pytest.mark.usefixtures("client")
def test_a_bucket_that_does_not_exist_fails_at_once():
    with pytest.raises(FileNotFoundError):
        EpochLogger("s3://missing/exp")


def test_an_outage_warns_once_and_loses_nothing(url, monkeypatch, caplog):
    def refuse(*_):
        raise ConnectionError("no route")

    with EpochLogger(url) as log:
        with monkeypatch.context() as outage:
            outage.setattr(location.Location, "create", refuse)
            for step in (1, 2):
                log.step({"loss": step})
                log.state_dict()
        log.step({"loss": 3})
    assert shown(url, "train", "loss", "batch")["value"] == [1, 2, 3]
    assert sum("Cannot write" in message for message in caplog.messages) == 1


def test_steps_and_epochs_do_not_wait_for_an_upload(url, monkeypatch):
    released, create, waits = threading.Event(), location.Location.create, []

    def slow(*arguments):
        waits.append(released.wait(60))
        create(*arguments)

    with EpochLogger(url) as log:
        monkeypatch.setattr(location.Location, "create", slow)
        for epoch in range(3):
            log.step({"loss": epoch})
            log.end_epoch()
        released.set()
    assert all(waits)
    assert shown(url, "train", "loss")["value"] == [0, 1, 2]


class Mount:
    """A directory in which opening an old file for writing is refused, or uploads all of it."""

    def __init__(self, root, monkeypatch, *, kind, refuses):
        self.logdir, self.uploaded = root / "my bucket" / "exp", 0
        point = str(self.logdir.parent).replace(" ", r"\040")
        (root / "mounts").write_text(f"/dev/sda / ext4 rw 0 0\nbucket {point} {kind} rw 0 0\n")
        monkeypatch.setattr(location, "MOUNTS", root / "mounts")
        plain_open = Path.open

        def bucket_open(path, mode="r", *arguments, **named):
            if path.is_relative_to(self.logdir) and set(mode) & set("wa+") and path.exists():
                if refuses:
                    raise PermissionError(errno.EPERM, "Operation not permitted")
                self.uploaded += path.stat().st_size
            return plain_open(path, mode, *arguments, **named)

        monkeypatch.setattr(Path, "open", bucket_open)


@pytest.mark.parametrize(
    ("kind", "refuses"),
    [("fuse", True), ("fuse.gcsfuse", False), ("unheard-of", True)],
    ids=["Mountpoint", "gcsfuse", "another that cannot append"],
)
def test_on_a_mounted_bucket_no_byte_is_written_twice(kind, refuses, tmp_path, monkeypatch, caplog):
    mount = Mount(tmp_path, monkeypatch, kind=kind, refuses=refuses)
    states = train(mount.logdir, 3)
    train(mount.logdir, 4, resume=states[1])
    check(mount.logdir, 4)
    assert (mount.uploaded, caplog.messages) == (0, [])


def test_short_epochs_do_not_make_a_file_each(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "monotonic", lambda: 0.0)
    mount = Mount(tmp_path, monkeypatch, kind="fuse", refuses=True)
    with EpochLogger(mount.logdir) as log:
        for epoch in range(200):
            log.step({"loss": epoch})
            log.end_epoch()
    assert len(list((mount.logdir / "train").iterdir())) <= uploads.FREE_EPOCHS + 2
    assert shown(mount.logdir, "train", "loss")["value"] == list(range(200))
