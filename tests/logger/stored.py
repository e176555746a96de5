"""Reads logs back: event by event with TensorBoard's own loader, or as `load()` shows them."""

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

import tb_epochs_plugin
from tb_epochs_plugin import records


def events(run):
    """Return the events of a run's files, in the order in which stock TensorBoard reads them."""
    files = sorted(run.glob("*tfevents*"))
    return [event for path in files for event in LegacyEventFileLoader(str(path)).Load()]


def values(run, tag):
    """Return (step, Summary.Value) for each value under `tag`."""
    return [(e.step, v) for e in events(run) for v in e.summary.value if v.tag == tag]


def scalars(run, tag):
    return [(step, value.simple_value) for step, value in values(run, tag)]


def counts(run, tag=records.SAMPLES_TAG):
    return [(step, value.tensor.int64_val[0]) for step, value in values(run, tag)]


def tags(run):
    return {value.tag for event in events(run) for value in event.summary.value}


def mapping(run, kind):
    found = [records.decode(v.tensor.string_val[0]) for _, v in values(run, records.RECORD_TAG)]
    return [record for record in found if isinstance(record, kind)]


def epoch_ends(run):
    return [(end.epoch, end.step, end.samples) for end in mapping(run, records.EpochEnd)]


def shown(logdir, split, metric, per="epoch"):
    """Return the columns of one stream as `load()` gives them, as lists."""
    table = tb_epochs_plugin.load(logdir, per=per)
    rows = (np.asarray(table["split"]) == split) & (np.asarray(table["metric"]) == metric)
    return {name: np.asarray(column)[rows].tolist() for name, column in table.items()}
