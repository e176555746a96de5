"""Which trainings have which metrics. Trainings with the same metrics are listed together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.views.values.epoch_values import MetricKey, logged_streams
from tb_epochs_plugin.views.values.metrics import Metric


@dataclass(frozen=True)
class Holding:
    trainings: list[str]
    metrics: list[int]  # indices into the list of all metrics


def holdings(trainings: Trainings, metrics: Sequence[Metric]) -> list[Holding]:
    alike: dict[frozenset[MetricKey], list[str]] = defaultdict(list)
    for name, training in trainings.by_name.items():
        alike[frozenset(logged_streams(training))].append(name)
    index = {(metric.name.casefold(), metric.histogram): at for at, metric in enumerate(metrics)}
    return [
        Holding(names, sorted(index[key] for key in keys if key in index))
        for keys, names in alike.items()
    ]
