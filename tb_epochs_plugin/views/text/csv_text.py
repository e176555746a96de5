"""Blocks of rows as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, repeat

import numpy as np

from tb_epochs_plugin.conventions.labels import Array

# Rows by column. A text stands for itself in every row, and `value` is always an array.
Block = Mapping[str, Array | str]
_AS_LOGGED = ("value", "wall_time")  # NaN is a value here, and elsewhere means unknown
_WHOLE = ("step", "samples", "tokens", "members")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
_ROWS_AT_ONCE = 256  # under a millisecond's work, so that a server can answer others in between


def to_csv(names: Sequence[str], blocks: Iterable[Block]) -> Iterator[str]:
    """Yield the CSV piece by piece, so that it is never held whole. An absent column is empty."""
    yield ",".join(map(_text_cell, names)) + "\r\n"
    for block in blocks:
        cells = [_cells(name, block.get(name, "")) for name in names]
        rows = map(",".join, zip(*cells, strict=False))
        while piece := "\r\n".join(islice(rows, _ROWS_AT_ONCE)):
            yield piece + "\r\n"


def _cells(name: str, column: Array | str) -> Iterable[str]:
    if isinstance(column, str):
        is_number = name.startswith("hparams.") and _NUMBER.fullmatch(column)
        return repeat(column if is_number else _text_cell(column))
    if column.dtype == object:
        return map(_text_cell, column.tolist())
    if name not in _AS_LOGGED and (unknown := np.isnan(column)).any():
        known = iter(_cells(name, column[~unknown]))
        return ("" if skip else next(known) for skip in unknown.tolist())
    if name in _WHOLE:
        return map(str, map(int, column.tolist()))
    # The shortest digits that give the stored value back, also for a float32.
    return map(str, column if column.dtype == np.float32 else column.tolist())


@lru_cache(maxsize=1024)
def _text_cell(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([inert(text), ""])  # alone in its row, "" would get quotes
    return line.getvalue().removesuffix(",\r\n")


def inert(text: str) -> str:
    """Return `text` such that no spreadsheet takes it for a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
