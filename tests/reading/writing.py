"""Write event files, and compare what is read from them."""

import struct

import google_crc32c
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary

from tb_epochs_plugin.hparams.sources import Hyperparameters
from tb_epochs_plugin.reading.logdir import Reader

NAME = "events.out.tfevents.1.host"


def checksum(content):
    crc = google_crc32c.value(content)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def header(length):
    packed = struct.pack("<Q", length)
    return packed + checksum(packed)


def record(payload):
    return header(len(payload)) + payload + checksum(payload)


def event(step, *values, wall_time=None):
    wall_time = 1000.5 + step if wall_time is None else wall_time
    return Event(step=step, wall_time=wall_time, summary=Summary(value=values))


def framed(*events):
    return b"".join(record(one.SerializeToString()) for one in events)


def tensor_value(tag, plugin=None, **tensor):
    metadata = {"plugin_data": {"plugin_name": plugin}} if plugin else None
    return Summary.Value(tag=tag, tensor=tensor, metadata=metadata)


def losses(steps, tag="loss"):
    """Return a record for each step, whose value is a quarter of the step."""
    return [framed(event(step, Summary.Value(tag=tag, simple_value=step / 4))) for step in steps]


def image(step, content):
    return framed(event(step, Summary.Value(tag="image", image={"encoded_image_string": content})))


def write(directory, *parts, name=NAME):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_bytes(b"".join(parts))
    return directory / name


def append(path, *parts):
    with path.open("ab") as file:
        file.writelines(parts)


def load(root):
    return Reader({"": str(root)}).refresh()


def loss_steps(file):
    """Return the steps of a file made of `losses`, once their values are checked."""
    points = file.scalars["loss"]
    assert points.value.tolist() == (points.step / 4).tolist()
    assert points.wall_time.tolist() == (points.step + 1000.5).tolist()
    return points.step.tolist()


def plain_points(points):
    """Return Points as something that `==` compares, with NaN equal to NaN."""
    columns = (points.step, points.wall_time, points.order, points.value)
    return [(column.dtype.name, repr(column.tolist())) for column in columns]


def plain(snapshot):
    files = [
        (
            file.run,
            file.name,
            [(tag, plain_points(points)) for tag, points in file.scalars.items()],
            [(tag, plain_points(points)) for tag, points in file.histograms.items()],
            repr(file.payloads),
            (file.opened, dict(Hyperparameters((file,)))),
        )
        for file in snapshot.files
    ]
    beside = {side[0]: dict(Hyperparameters((), (side,))) for side in snapshot.side_files.items()}
    settings = dict(snapshot.given_files), beside
    return files, settings, snapshot.notices, snapshot.missing
