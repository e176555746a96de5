"""Which splits are one, and their order. A stream itself keeps the name that its log gives."""

from __future__ import annotations

from collections.abc import Iterable

from tb_epochs_plugin.conventions.vocabulary import TRAIN


def split_key(split: str) -> str:
    """Return what splits are compared by.

    One loader is `val-1` in Lightning's own log and `val_1` in our callback's.
    """
    return split.replace("-", "_")


def split_order(splits: Iterable[str]) -> list[str]:
    """Return each split once: `train`, then those that models are chosen by, then the others."""
    spelling = {split_key(split): split for split in sorted(set(splits), reverse=True)}
    keys = sorted(
        spelling,
        key=lambda s: (s != TRAIN, "train" in s, not s.startswith(("val", "dev", "eval")), s),
    )
    return [spelling[key] for key in keys]
