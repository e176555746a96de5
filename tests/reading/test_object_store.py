"""Object stores, against an S3 server on loopback."""

import os
import sys
import uuid
from collections import Counter

import fsspec
import pytest
from botocore.session import Session
from moto.server import ThreadedMotoServer

from tb_epochs_plugin.reading.limits import MAX_DEPTH
from tb_epochs_plugin.reading.logdir import Reader
from tests.reading.writing import NAME, load, loss_steps, losses, plain, write


@pytest.fixture(scope="module")
def client():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    settings = {
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "region_name": "us-east-1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", "127.0.0.1")
        options = {"key": "dummy", "secret": "dummy", "client_kwargs": settings}
        patch.setitem(fsspec.config.conf, "s3", options)
        yield Session().create_client(
            "s3", aws_access_key_id="dummy", aws_secret_access_key="dummy", **settings
        )
    server.stop()


@pytest.fixture
def bucket(client):
    name = uuid.uuid4().hex
    client.create_bucket(Bucket=name)
    return name


@pytest.fixture
def put(client, bucket):
    """Write an object past fsspec, whose caches then know nothing of it."""
    return lambda key, *parts: client.put_object(Bucket=bucket, Key=key, Body=b"".join(parts))


@pytest.fixture
def fetched(client, monkeypatch):
    """The size of each reply with a file's content."""
    sizes, store = [], fsspec.filesystem("s3")
    cat_file = store.cat_file

    def counting(*args, **kwargs):
        content = cat_file(*args, **kwargs)
        sizes.append(len(content))
        return content

    monkeypatch.setattr(store, "cat_file", counting)
    return sizes


@pytest.mark.parametrize("root", ["logs", "logs/", ""])
def test_a_store_reads_like_a_directory(tmp_path, bucket, put, root):
    files = {
        NAME: b"".join(losses(range(50))),
        f"a b/実験/{NAME}": b"".join([*losses([1]), bytes(30), *losses([2])]),
        f"a b/.{NAME}.aB3dE9": b"".join(losses([1])),
        f"{'d/' * MAX_DEPTH}{NAME}": b"".join(losses([1])),
        "a b/epochs.json": b"{}",
        "empty.tfevents": b"",
        "notes.txt": b"hello",
    }
    for key, content in files.items():
        put(f"logs/{key}" if root else key, content)
        write((tmp_path / key).parent, content, name=(tmp_path / key).name)
    if root:
        put(f"logs-old/{NAME}", *losses([1]))

    assert plain(load(f"s3://{bucket}/{root}")) == plain(load(tmp_path))


def test_only_new_bytes_are_fetched(bucket, put, fetched):
    old, new = losses(range(1000)), losses(range(1000, 1010))
    put(f"logs/{NAME}", *old)
    reader = Reader({"": f"s3://{bucket}/logs"})
    first = reader.refresh()
    fetched.clear()
    assert (reader.refresh(), fetched) == (first, [])

    put(f"logs/{NAME}", *old, *new)

    assert loss_steps(reader.refresh().files[0]) == list(range(1010))
    assert 0 <= sum(fetched) - len(b"".join(new)) <= len(old[-1])


def test_objects_may_come_late_change_and_go(client, bucket, put):
    url = f"s3://{bucket}/logs"
    reader = Reader({"": url})
    assert reader.refresh().missing == (url,)
    for steps in ([1, 2], [3, 4], [5, 6, 7], [8]):
        put(f"logs/a/{NAME}", *losses(steps))
        assert [loss_steps(file) for file in reader.refresh().files] == [steps]
    put(f"logs/b/{NAME}", *losses([1]))
    client.delete_object(Bucket=bucket, Key=f"logs/a/{NAME}")
    assert ([file.run for file in reader.refresh().files], reader.refresh().missing) == (["b"], ())


def test_a_bucket_that_does_not_exist_is_missing(client):
    assert load("s3://no-such-bucket/logs").missing == ("s3://no-such-bucket/logs",)


@pytest.mark.parametrize("method", ["find", "cat_file"])
def test_an_outage_is_named_and_what_was_read_stays(bucket, put, monkeypatch, method):
    put(f"logs/{NAME}", *losses([1]))
    reader = Reader({"": f"s3://{bucket}/logs"})
    first = reader.refresh()
    put(f"logs/{NAME}", *losses([1, 2]))

    def fail(*args, **kwargs):
        raise RuntimeError("the store is down")

    with monkeypatch.context() as patch:
        patch.setattr(fsspec.filesystem("s3"), method, fail)
        during = reader.refresh()

    assert during.files == first.files
    assert during.notices[0].endswith("cannot be read: the store is down.")
    assert (loss_steps(reader.refresh().files[0]), reader.refresh().notices) == ([1, 2], ())


@pytest.mark.parametrize("steps", [10, 120_000], ids=["small", "large"])
@pytest.mark.parametrize("halves", [1, 99])
def test_half_an_object_never_passes_for_all_of_it(bucket, put, monkeypatch, steps, halves):
    put(f"logs/{NAME}", *losses(range(10)) * (steps // 10))
    put("logs/hparams.yaml", b"lr: 0.123456")
    url, store, served = f"s3://{bucket}/logs", fsspec.filesystem("s3"), Counter()
    cat_file = store.cat_file

    def halving(path, **where):
        content = cat_file(path, **where)
        served[path] += 1
        return content[: len(content) // 2] if served[path] <= halves else content

    reader = Reader({"": url})
    with monkeypatch.context() as patch:
        patch.setattr(store, "cat_file", halving)
        first = reader.refresh()
    assert ["only a part" in notice for notice in first.notices] == [True] * 2 * (halves > 1)
    for snapshot in (load(url), reader.refresh(), load(url)):
        assert (len(loss_steps(snapshot.files[0])), snapshot.notices) == (steps, ())
        assert b"0.123456" in snapshot.side_files["hparams.yaml"]


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    [notice] = load("gs://bucket/logs").notices
    assert notice.startswith("gs://bucket/logs cannot be read")
    assert "install gcsfs" in notice.lower()


def test_an_unknown_protocol_is_named_without_the_login():
    notice = "nope://***@x cannot be read: Protocol not known: nope."
    assert load("nope://ada:hunter2@x").notices == (notice,)


def test_a_second_load_fetches_only_what_is_new(bucket, put, fetched):
    url, old, new = f"s3://{bucket}/logs", losses(range(1000)), losses(range(1000, 1010))
    put("logs/hparams.yaml", b"lr: 1")
    for run in "ab":
        put(f"logs/{run}/{NAME}", *old)
    first = plain(load(url))
    fetched.clear()
    assert (plain(load(url)), fetched) == (first, [])

    put(f"logs/a/{NAME}", *old, *new)

    assert [len(loss_steps(file)) for file in load(url).files] == [1010, 1000]
    assert 0 <= sum(fetched) - len(b"".join(new)) <= len(old[-1])


def test_a_second_load_sees_objects_that_were_rewritten(bucket, put):
    url = f"s3://{bucket}/logs"
    for steps in ([1, 2], [3, 2], [5, 6, 7], [5]):
        put(f"logs/{NAME}", *losses(steps))
        put("logs/hparams.yaml", bytes(steps))
        snapshot = load(url)
        assert loss_steps(snapshot.files[0]) == list(snapshot.side_files["hparams.yaml"]) == steps


def test_a_first_load_fetches_each_object_once(bucket, put, fetched):
    """Those that are not decoded with the others too: a larger one, and one that is cut."""
    steps = {"cut": range(5), "larger": range(10_000), "small": range(3)}
    contents = {run: b"".join(losses(some)) for run, some in steps.items()}
    contents["cut"] += losses([5])[0][:-1]
    for run, content in contents.items():
        put(f"logs/{run}/{NAME}", content)

    files = load(f"s3://{bucket}/logs").files

    assert [loss_steps(file) for file in files] == list(map(list, steps.values()))
    assert sorted(fetched) == sorted(map(len, contents.values()))
