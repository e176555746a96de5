"""A draft: the points of one training, before it has a name and the user's numbers."""

from __future__ import annotations

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

from tb_epochs_plugin.conventions.logger import LoggerFile
from tb_epochs_plugin.hparams.sources import Hyperparameters
from tb_epochs_plugin.model.axes.derived import with_further_axes
from tb_epochs_plugin.model.axes.hyperparameters import Sources
from tb_epochs_plugin.model.build import Request
from tb_epochs_plugin.model.logged.beside import merged
from tb_epochs_plugin.model.logged.streams import from_logger
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.restarts.histories import History
from tb_epochs_plugin.model.sharing import Shared
from tb_epochs_plugin.model.timeline import UNKNOWN
from tb_epochs_plugin.model.training import Layout, Part, Training
from tb_epochs_plugin.reading.snapshot import EventFile
from tb_epochs_plugin.settings.given import Settings

VIEWS = 4  # with other settings, that may be open at the same time


class Setup(NamedTuple):
    """What a training has besides its points."""

    part: Part
    settings: Settings
    sources: Sources  # of its hyperparameters
    siblings: Layout | None = None

    def finish(self, built: Training, files: Collection[EventFile]) -> Training:
        """Return what was `built` from `files` with all this, and with its further axes."""
        name, directory, number = self.part
        told = {"name": name, "directory": directory, "number": number, "given": self.settings.all}
        return with_further_axes(built, files, Hyperparameters(*self.sources), told)


@dataclass(eq=False)
class Draft:
    """It stays the same object until its points change, and so does its training."""

    content: History | list[LoggerFile]
    files: Collection[EventFile]  # of its directory
    family: str = ""  # of tags, where its directory's trainings each have their own
    beside: Sequence[Draft] = ()  # what other writers logged alongside
    has_data: bool = field(init=False)

    def __post_init__(self) -> None:
        self.has_data = not isinstance(self.content, History) or self.content.has_data

    @cached_property
    def began(self) -> float:
        """The wall time of its first point."""
        if isinstance(self.content, History):
            tracks = [chain.first for chain in self.content.chains.values()]
        else:
            tracks = [track for file in self.content for track in file.tracks]
        return min((track.points.wall_time.item(0) for track in tracks), default=0.0)

    @property
    def identity(self) -> str | None:
        """What our logger calls the training, also after a resume from its `state_dict`."""
        return None if isinstance(self.content, History) else self.content[0].start.training

    @remembered(VIEWS)
    def training(self, setup: Setup, *, shared: Shared) -> Training:
        return setup.finish(self.build(setup, shared), self.files)

    def build(self, setup: Setup, shared: Shared) -> Training:
        """Return its points on their timeline."""
        try:
            if isinstance(self.content, History):
                request = Request(self.content, setup.settings, self.family, setup.siblings)
                return shared.build(request)
            others = (draft.build(setup, shared) for draft in self.beside)
            return reduce(merged, others, from_logger(self.content, setup.settings))
        except Exception as error:  # a fault of ours must not hide the other trainings
            return Training(UNKNOWN, (), (0, 0), notices=(fault(setup.part.name, error),))


def fault(name: str, error: Exception) -> str:
    """Log an error of ours, and return the notice for it."""
    logging.getLogger(__name__).exception("Epochs: cannot show %r", name)
    return f"It cannot be shown because of a fault in tb-epochs-plugin: {error!r}"
