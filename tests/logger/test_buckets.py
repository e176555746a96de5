"""Logging to a bucket: through an S3 server on loopback, and through mounts that act like one."""

import errno
import re
import threading
from pathlib import Path
from unittest.mock import Mock

import fsspec
import pytest
from fsspec.implementations.local import LocalFileSystem

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger.files import location, uploads
from tests.logger.stored import shown
from tests.logger.test_safety import python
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


def test_a_bucket_that_does_not_exist_fails_at_once_and_is_not_made(client):  # noqa: F811
    with pytest.raises(FileNotFoundError):
        EpochLogger("s3://missing/exp")
    assert "missing" not in [one["Name"] for one in client.list_buckets()["Buckets"]]


def test_a_last_evaluation_reaches_a_bucket_without_close(url, client):  # noqa: F811
    source = """
import fsspec
fsspec.config.conf["s3"] = {"endpoint_url": sys.argv[2]}
log = EpochLogger(sys.argv[1])
log.step({"loss": 1.0})
log.end_epoch()
log.eval({"loss": 2.0}, split="test")
"""
    with python(source, url, client.meta.endpoint_url) as process:
        assert process.wait() == 0
    assert shown(url, "test", "loss")["value"] == [2.0]


class Server(LocalFileSystem):
    """A store with real directories, as behind `sftp://`."""

    protocol, cachable = "server", False

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(re.sub("^server://[^/]*", "", path))


@pytest.fixture
def server(tmp_path):
    fsspec.register_implementation("server", Server, clobber=True)
    return f"server://ada:hunter2@host{tmp_path}/logs/exp"


def test_a_store_with_real_directories_gets_them_made(server, caplog):
    states = train(server, 3)
    train(server, 4, resume=states[1])
    check(server, 4)
    assert caplog.messages == []


@pytest.mark.parametrize("method", ["pipe_file", "ls", "__init__"])
@pytest.mark.parametrize(
    "refusal", [OSError("Forbidden: b/logs"), RuntimeError("Forbidden")], ids=["gcsfs", "another"]
)
def test_a_store_that_refuses_fails_at_once(method, refusal, server, monkeypatch):
    monkeypatch.setattr(Server, method, Mock(side_effect=refusal))
    with pytest.raises(OSError, match=r"cannot write a log in server://\*+@host.*Forbidden"):
        EpochLogger(server)


def test_an_outage_at_the_start_stops_nothing(server, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(Server, "pipe_file", Mock(side_effect=ConnectionError))
        log = EpochLogger(server)
    with log:
        log.step({"loss": 1.0})
    assert shown(server, "train", "loss", "batch")["value"] == [1.0]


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
