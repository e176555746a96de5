"""A CSV file's cells as columns of numbers, read as the file grows."""

from __future__ import annotations

import codecs
import csv
import json
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

from tb_epochs_plugin.reading.event_file import Bookmark
from tb_epochs_plugin.reading.limits import MAX_HEADER_BYTES
from tb_epochs_plugin.reading.listing import Found

LIGHTNING_FILE = "metrics.csv"
_FIRST_LOOK = 4096  # bytes
_LINES_SEARCHED = 8  # for the header: a title or blank rows may stand above it
_CHUNK_BYTES = 4 << 20
_TAIL_BYTES = 1024  # compared, to tell a file that grew from one that was written anew
_DELIMITERS = ",;\t|"
_LINE_END = re.compile(r"\r\n?|\n")
_NO_VALUE = frozenset(["", "na", "n/a", "#n/a", "none", "null", "-"])
_FORMATTED_NUMBER = re.compile(r"[-+\N{MINUS SIGN}(]?[0-9][-+0-9eE.,'/\s]*[%)]?|tensor\(.*")
_SPLIT_COLUMNS = ("phase", "split", "mode", "stage", "set", "subset")


@dataclass(frozen=True)
class Header:
    names: list[str]  # with `epoch` and `step` in lower case
    delimiter: str
    line: int  # counted from 1
    encoding: str


@dataclass
class Column:
    """The cells that hold a number."""

    rows: array[int] = field(default_factory=lambda: array("I"))
    values: array[float] = field(default_factory=lambda: array("d"))


def header_of(file: Found) -> Header | None:
    """Return the header of a training's log, or None for any other file. May raise OSError."""
    start = file.read(0, _FIRST_LOOK)
    if b"\n" not in start and len(start) == _FIRST_LOOK:
        start = file.read(0, MAX_HEADER_BYTES)
    encoding = json.detect_encoding(start)
    *lines, _ = _LINE_END.split(start.decode(encoding, "replace"), _LINES_SEARCHED)
    for number, line in enumerate(lines, 1):
        if "epoch" in line.lower() or file.name == LIGHTNING_FILE:
            delimiter = max(_DELIMITERS, key=line.count)
            names = _names(_cells(line, delimiter))
            first = next(filter(None, names), None)  # pandas puts an unnamed index before it
            has_loss = any("loss" in name.lower() for name in names)
            if (first == "epoch" and has_loss) or (file.name == LIGHTNING_FILE and "step" in names):
                return Header(names, delimiter, number, encoding)
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    """A row is one line, so that a stray quote spoils no other row."""
    if '"' not in line:
        return line.split(delimiter)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip("\N{BYTE ORDER MARK}").strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [name.lower() if name.lower() in ("epoch", "step") else name for name in names]


class Cells:
    """The rows of one file, for as long as it only grows. A last row without a line end waits."""

    def __init__(self, header: Header) -> None:
        self.columns: dict[str, Column] = {}  # by name, or by `<split>/<name>` in a long table
        self.row_count = 0
        self.text_columns: dict[str, str] = {}  # where each has its first text, by its name
        self._header, self._bookmark = header, Bookmark()
        self._decoder = codecs.getincrementaldecoder(header.encoding)("replace")
        self._unended, self._line = "", 0
        self._faults: dict[str, tuple[int, str]] = {}  # how many of each kind, and the first
        self._name_columns(header.names)

    def is_continued_by(self, file: Found) -> bool:
        """Tell whether `file` is what has been read, with more at its end. May raise OSError."""
        return file.version.size > self._bookmark.offset and self._bookmark.fits(file)

    def read(self, file: Found) -> None:
        """Read on to the end of `file`. May raise OSError."""
        while data := file.read(at := self._bookmark.offset, self._next_chunk(file)):
            self._bookmark = Bookmark(at + len(data), (self._bookmark.tail + data)[-_TAIL_BYTES:])
            *lines, self._unended = _LINE_END.split(self._unended + self._decoder.decode(data))
            for line in lines:
                self._line += 1
                if self._line > self._header.line:
                    self._add(_cells(line, self._header.delimiter))

    def problems(self) -> Iterator[str]:
        """Yield what was skipped and why, each as the end of a sentence about the file."""
        for kind, (count, first) in self._faults.items():
            yield f"has {kind}: skipped {count:,}, the first {first}"
        for name in sorted(self.text_columns.keys() & self.columns.keys()):
            yield f"has text before the numbers of {name[:40]}: skipped {self.text_columns[name]}"
        waiting = _cells(self._unended, self._header.delimiter)
        if len(waiting) >= len(self._names) and waiting[-1].strip():
            yield "has no line end after its last row, which may be half-written and so waits"

    def _next_chunk(self, file: Found) -> int:
        return min(max(file.version.size - self._bookmark.offset, 0), _CHUNK_BYTES)

    def _name_columns(self, names: list[str]) -> None:
        """A name that is repeated gets a number, and the column that names the split none."""
        splits = (at for at, name in enumerate(names) if name.lower() in _SPLIT_COLUMNS)
        self._split_at, self._names, seen = next(splits, None), [], dict[str, int]()
        for name in names:
            seen[name] = seen.get(name, 0) + 1
            self._names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        if self._split_at is not None:
            self._names[self._split_at] = ""
        self._key = "step" if "epoch" not in names else "epoch"

    def _add(self, cells: list[str]) -> None:
        width = len(self._names)
        if not "".join(cells).strip():
            return
        if self._key in map(str.lower, map(str.strip, cells[:2])):  # a resumed job's own header
            self._name_columns(_names(cells))
            return
        if len(cells) < width or "".join(cells[width:]).strip():
            self._fault("rows that do not fit its header", f"{len(cells)} cells for {width} names")
            return
        split = "" if self._split_at is None else cells[self._split_at].strip()
        for name, cell in zip(self._names, cells, strict=False):
            if name and cell and (value := self._number(name, cell)) is not None:
                tag = f"{split}/{name}" if split and name not in ("epoch", "step") else name
                column = self.columns.get(tag) or self.columns.setdefault(tag, Column())
                column.rows.append(self.row_count)
                column.values.append(value)
        self.row_count += 1

    def _number(self, name: str, cell: str) -> float | None:
        try:  # where commas do not part the cells, they are decimal ones
            return float(cell if self._header.delimiter == "," else cell.replace(",", "."))
        except ValueError:
            text = cell.strip()
        if text.lower() not in _NO_VALUE:
            is_for_numbers = name in self.columns or name == "epoch" or "loss" in name.lower()
            if is_for_numbers or _FORMATTED_NUMBER.fullmatch(text[:100]):
                self._fault("cells that are no plain numbers", f"{text[:40]!r} as {name[:40]}")
            elif name not in self.text_columns:
                self.text_columns[name] = f"{text[:40]!r} in line {self._line:,}"
        return None

    def _fault(self, kind: str, what: str) -> None:
        count, first = self._faults.get(kind, (0, f"in line {self._line:,} ({what})"))
        self._faults[kind] = count + 1, first
