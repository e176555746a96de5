"""Small studies whose every value is given, as a plain loop logs them."""

import json

import pandas as pd
from tensorboard.compat.proto.event_pb2 import Event

from tb_epochs_plugin import best
from tests.browser.logs import scalars, write_events
from tests.test_cli import run

STEPS = 4  # in an epoch


def write(directory, closing=None, settings=None, first=1, train=None, **lines):
    """Each of `lines`, such as `val_acc`, has a value for each epoch, or None for no value."""
    events = [Event(wall_time=1e9, file_version="brain.Event:2")]
    for epoch, values in enumerate(zip(*lines.values(), strict=True)):
        for step in range(STEPS * epoch + 1, STEPS * (epoch + 1) + 1):
            loss = 1 / step if train is None else train[epoch]
            events.append(scalars(step, {"train/loss": loss, "epoch": first + epoch}, 1e9 + step))
        logged = zip(lines, values, strict=True)
        own = {name.replace("_", "/", 1): value for name, value in logged if value is not None}
        events.append(scalars(step, own, 1e9 + step + 0.5))
    if closing:
        events.append(scalars(step + 1, closing, 1e9 + step + 9))
    write_events(directory, events)
    if settings:
        (directory / "params.json").write_text(json.dumps(settings))


def table(logdir, **flags):
    return pd.DataFrame(best(logdir, **flags)).set_index("training")


def said(capsys, logdir, *flags):
    """Return what `tb-epochs best` prints and warns of, wherever its lines break."""
    _, out, err = run(capsys, "best", logdir, *flags)
    return " ".join(f"{out} {err}".split())
