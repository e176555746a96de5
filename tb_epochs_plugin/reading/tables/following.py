"""Follow the tables of a logdir from one refresh to the next."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tb_epochs_plugin.reading.limits import MAX_SETTINGS_BYTES, MAX_TABLE_BYTES
from tb_epochs_plugin.reading.listing import Folder, Found, below, notice, unreadable
from tb_epochs_plugin.reading.snapshot import STATE_FILE, EventFile
from tb_epochs_plugin.reading.tables import search, trainer_state
from tb_epochs_plugin.reading.tables.cells import LIGHTNING_FILE, Cells, Header, header_of
from tb_epochs_plugin.reading.tables.csv_logs import sheets_of
from tb_epochs_plugin.reading.tables.doubles import Events
from tb_epochs_plugin.reading.tables.sheets import Sheet
from tb_epochs_plugin.reading.tables.training_args import settings_in

_ARGUMENTS_FILE = "training_args.bin"
_ONE_GO = 2.0  # seconds; files that were all written within this may be a copy
_SOME_TIME = 1e9  # stands in for a file's time where its store tells none


@dataclass
class _Log:
    """What one CSV file holds, or the states under one output directory."""

    made_of: object = None  # the run and the versions that `files` were made of
    files: list[EventFile] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    cells: Cells | None = None
    first_seen: tuple[float, float] | None = None  # the file's time then, and its epoch


class Tables:
    """Reads what is new in each table. It is for one thread at a time."""

    def __init__(self) -> None:
        self.files: list[EventFile] = []
        self.notices: list[str] = []
        self._headers: dict[Found, Header | None] = {}
        self._logs: dict[str, _Log] = {}

    def refresh(
        self, folders: Sequence[Folder], events: Events, begun: Mapping[str, float | None]
    ) -> None:
        """Bring `files` up to date. `begun` has the time of each directory's hyperparameters."""
        known, self._logs, self.files, self.notices = self._logs, {}, [], []
        for run, file, is_alone in self._csv_logs(folders):
            if not (is_alone and events.are_in(file.run)):
                log = self._logs[file.path] = known.get(file.path, _Log())
                if log.made_of != (run, file):
                    self._read_csv(log, run, file, begun.get(file.run))
        for run, own in search.states(folders).items():
            if not events.are_in(run, at_any_depth=True):
                log = self._logs[f"{run}/{STATE_FILE}"] = known.get(f"{run}/{STATE_FILE}", _Log())
                states = {state: one for one in own if (state := one.find(STATE_FILE))}
                if log.made_of != list(states):
                    _read_states(log, run, states)
        for log in self._logs.values():
            last = log.files[-1].table if log.files else None
            if not (last and events.hold(log.files, last.written)):
                self.files += log.files
                self.notices += log.notices

    def _csv_logs(self, folders: Sequence[Folder]) -> Iterator[tuple[str, Found, bool]]:
        """Yield each log with its run: its directory if it is alone there, or else its own name."""
        known, self._headers = self._headers, {}

        def is_log(file: Found) -> bool:
            try:
                if file not in self._headers:
                    self._headers[file] = known[file] if file in known else header_of(file)
            except OSError as error:
                self.notices.append(notice(file.run, file.name, unreadable(error)))
            return self._headers.get(file) is not None

        for logs in search.csv_logs(folders, is_log):
            for file in logs:
                is_alone = len(logs) == 1 or file.name in (LIGHTNING_FILE, "results.csv")
                yield file.run if is_alone else below(file.run, file.name[:-4]), file, is_alone

    def _read_csv(self, log: _Log, run: str, file: Found, begun: float | None) -> None:
        header = self._headers[file]
        assert header is not None
        try:
            _check_size(file, MAX_TABLE_BYTES)
            if not (log.cells and log.cells.is_continued_by(file)):
                log.cells = Cells(header)
            log.cells.read(file)
            sheets = sheets_of(log.cells, by_lightning=_is_lightnings(file, header, log.cells))
        except OSError as error:  # what was read stays, and the next refresh tries again
            log.notices = [notice(file.run, file.name, unreadable(error))]
            return
        except ValueError as error:
            sheets, problems = [], [f"was skipped: {error}"]
        else:
            problems = list(log.cells.problems())
        if sheets and (written := file.modified):
            first, last = sheets[-1].epochs
            if not log.first_seen or last < log.first_seen[1]:
                log.first_seen = written, last
            since, then = log.first_seen
            wait = _wait(written - begun, last - first) if begun else None
            wait = wait or (_wait(written - since, last - then) if last >= then + 1 else None)
            sheets[-1] = _timed(sheets[-1], written, wait)
        log.made_of, log.files = (run, file), _event_files(run, file, sheets)
        log.notices = [notice(file.run, file.name, problem) for problem in problems]


def _check_size(file: Found, limit: int) -> None:
    if file.version.size > limit:
        raise ValueError(f"it is over {limit >> 20} MiB")


def _is_lightnings(file: Found, header: Header, cells: Cells) -> bool:
    """A plain loop may use the same names, but puts the epoch first and fills its cells."""
    if file.name != LIGHTNING_FILE or "step" not in header.names:
        return False
    has_gaps = any(len(column.rows) < cells.row_count for column in cells.columns.values())
    is_version = re.search(r"(^|/)version_[0-9]+$", file.run) is not None
    is_sorted = header.names == sorted(header.names)
    return is_version or header.names[0] != "epoch" or (has_gaps and is_sorted)


def _wait(seconds: float, epochs: float) -> float | None:
    """Return the time of an epoch, unless all was written in one go."""
    return seconds / max(epochs, 1) if seconds >= _ONE_GO else None


def _timed(sheet: Sheet, written: float, wait: float | None) -> Sheet:
    return replace(sheet, table=replace(sheet.table, written=written, wait=wait))


def _event_files(run: str, file: Found, sheets: Sequence[Sheet]) -> list[EventFile]:
    """The last sheet ends when the file was written, and each other before the next begins."""
    end, files = file.modified or _SOME_TIME, []
    for number, sheet in reversed(list(enumerate(sheets))):
        files.append(sheet.event_file(run, file.name + f"#{number:04}" * (number > 0), end))
        end = (files[-1].opened or end) - 1e-3
    return files[::-1]


def _read_states(log: _Log, run: str, states: Mapping[Found, Folder]) -> None:
    """Each state holds the whole history, so most checkpoints need not be read.

    The largest is the furthest. The newest is another only where the directory was used again.
    """
    by_time = sorted(states, key=lambda file: file.modified or 0)
    by_size = sorted(states, key=lambda file: (file.version.size, len(file.run), file.run))
    log.made_of, log.notices = list(states), []
    sheets: dict[Found, Sheet] = {}
    for file in dict.fromkeys([*by_size[-1:], *by_time[-1:], *reversed(by_size)]):
        if sheets and file not in (by_size[-1], by_time[-1]):
            break
        sheet = _state(file, states[file], log)
        if sheet and not any(trainer_state.is_start_of(sheet, one) for one in sheets.values()):
            kept = {
                f: one for f, one in sheets.items() if not trainer_state.is_start_of(one, sheet)
            }
            sheets = kept | {file: sheet}
    in_order = [sheets[file] for file in by_time if file in sheets]
    if in_order and (written := by_time[-1].modified):
        before = by_time[-2].modified if len(by_time) > 1 else None
        in_order[-1] = _timed(in_order[-1], written, before and _wait(written - before, 1))
    log.files = _event_files(run, by_time[-1], in_order) if in_order else []


def _state(file: Found, folder: Folder, log: _Log) -> Sheet | None:
    arguments: dict[str, object] = {}
    for one in filter(None, (folder.find(_ARGUMENTS_FILE), file)):
        try:
            _check_size(one, MAX_TABLE_BYTES if one is file else MAX_SETTINGS_BYTES)
            content = one.read(0, one.version.size)
            if one is file:
                return trainer_state.sheet_of(content, arguments)
            arguments = settings_in(content)
        except OSError as error:
            log.made_of = None  # the next refresh tries again
            log.notices.append(notice(one.run, one.name, unreadable(error)))
        except ValueError as error:
            log.notices.append(notice(one.run, one.name, f"was skipped: {error}"))
    return None
