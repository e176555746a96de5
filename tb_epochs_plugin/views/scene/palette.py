"""The colours of trainings and the line styles of splits."""

from __future__ import annotations

from collections.abc import Sequence

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.views.values.splits import split_key

Dashes = tuple[float, ...]  # in pixels of the tab

# Matthew Petroff's ten colours for colour-blind readers (arXiv:2107.02270), set for each theme.
_LIGHT = "3f90da f59e00 bd1f01 832db6 8a9b99 a96b59 e76300 4fbfc4 a89a55 565a66"
_DARK = "5aa5ea ffb733 f0503a b673e6 879896 c48875 ff8124 92dadd c9bd82 eceef5"
# After ten trainings the hues return, darker and then lighter: mixed with a grey, by a share.
_SHADES = ((0, 0), (0, 0.28), (255, 0.35))
# Each has a long stroke: dots alone are for abandoned points.
_DASHES = ((6, 3), (9, 3, 1.5, 3), (14, 4), (9, 3, 1.5, 3, 1.5, 3), (12, 3, 5, 3))

HUES = (0, 3, 7, 2, 1, 9, 5, 4, 6, 8)  # their slots; first those that are least like the others


def _shaded(hues: str) -> list[str]:
    return [
        "#" + bytes(round(c * (1 - share) + grey * share) for c in bytes.fromhex(hue)).hex()
        for grey, share in _SHADES
        for hue in hues.split()
    ]


COLOURS = list(zip(_shaded(_LIGHT), _shaded(_DARK), strict=True))  # by slot


def dashes_of(splits: Sequence[str]) -> dict[str, Dashes]:
    """Return the line style of each of a logdir's splits, by its `split_key`. Train is solid."""
    held_out = (split_key(split) for split in splits if split != TRAIN)
    return {TRAIN: ()} | {key: _DASHES[at % len(_DASHES)] for at, key in enumerate(held_out)}
