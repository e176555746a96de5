"""An Epochs tab for TensorBoard, and its companion logger."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tb_epochs_plugin.api.best import best
    from tb_epochs_plugin.api.load import load
    from tb_epochs_plugin.api.plot import plot
    from tb_epochs_plugin.api.status import status
    from tb_epochs_plugin.logger import EpochLogger, mark_epoch

__all__ = ["EpochLogger", "best", "load", "mark_epoch", "plot", "status"]

# TensorBoard imports this package at every start, so the names load on first use.
_HOMES = {
    "EpochLogger": "logger",
    "best": "api.best",
    "load": "api.load",
    "mark_epoch": "logger",
    "plot": "api.plot",
    "status": "api.status",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
