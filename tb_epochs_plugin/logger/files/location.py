"""Where a log is kept: on a disk, on a mounted bucket, or at a URL that fsspec knows."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec

from tb_epochs_plugin.hparams.secrets import hide

MOUNTS = Path("/proc/self/mounts")
# Mountpoint for S3, blobfuse and the drivers of Kubernetes give their type as plain `fuse`.
_BUCKET_MOUNT = re.compile(r"gcsfuse|fuse(\.(gcsfuse|s3fs|rclone|goofys|geesefs|blobfuse2?))?")


@dataclass(frozen=True)
class Location:
    """A training's directory."""

    name: str  # for messages
    files: Any  # its fsspec file system
    root: str
    local: Path | None  # None for a URL
    is_bucket: bool  # it cannot append to a file, or only by uploading all of it again

    @staticmethod
    def at(logdir: str | os.PathLike[str]) -> Location:
        if "://" in (url := os.fspath(logdir)):
            name = hide("", url)  # it may hold a login
            try:
                files, root = fsspec.core.url_to_fs(url)
            except (ImportError, ValueError):  # no such driver
                raise
            except Exception as error:  # some drivers log in at once
                raise _unusable(name, error) from error
            return Location(name, files, root.rstrip("/"), None, is_bucket=True)
        path = Path(logdir).expanduser().absolute()
        return Location(str(path), fsspec.filesystem("file"), path.as_posix(), path, _mounted(path))

    def event_files(self, runs: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        """Yield the run and the path of each event file in the runs that match, sorted."""
        self.files.invalidate_cache()
        for directory in self._list(self.root):
            run = directory.rstrip("/").rpartition("/")[2]
            if runs.fullmatch(run) and "tfevents" not in run:
                for path in self._list(directory):
                    if "tfevents" in path.rpartition("/")[2] and path != directory:
                        yield run, path

    def create(self, run: str, name: str, data: bytes) -> None:
        """Write a new file in one go. It makes the run's directory, but not a removed log's."""
        if self.local is None:
            self._upload(f"{self.root}/{run}".rstrip("/"), name, data)
            return
        path = self.local / run / name
        if run:
            path.parent.mkdir(exist_ok=True)
        try:
            path.write_bytes(data)
        except OSError:
            with suppress(OSError):
                path.unlink()
            raise

    def unusable(self, cause: Exception) -> OSError:
        """Return the error that says why no log can be made here."""
        return _unusable(self.name, cause)

    def _upload(self, directory: str, name: str, data: bytes) -> None:
        try:
            self.files.pipe_file(f"{directory}/{name}", data)
        except Exception:
            # Some stores have real directories. On the others, `makedirs` would make a bucket.
            bucket = self.root.partition("/")[0]
            if self.files.exists(directory) or (bucket and not self.files.exists(bucket)):
                raise
            self.files.makedirs(directory, exist_ok=True)
            self.files.pipe_file(f"{directory}/{name}", data)

    def _list(self, directory: str) -> list[str]:
        try:
            return sorted(self.files.ls(directory, detail=False))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except Exception as error:  # each of fsspec's drivers has exceptions of its own
            if self.local is None:
                raise self.unusable(error) from error
            return []  # a disk that cannot be written to is reported then


def _unusable(name: str, cause: Exception) -> OSError:
    kind = next((k for k in (FileNotFoundError, PermissionError) if isinstance(cause, k)), OSError)
    return kind(f"cannot write a log in {name} ({str(cause) or type(cause).__name__})")


def _mounted(path: Path) -> bool:
    """Tell whether `path` lies on a mounted bucket. Only Linux says so."""
    kinds = {}
    with suppress(OSError):
        for line in os.fsdecode(MOUNTS.read_bytes()).splitlines():
            _, point, kind, *_ = line.split(" ")
            kinds[Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point))] = kind
    real = Path(os.path.realpath(path))
    kind = next((kinds[above] for above in (real, *real.parents) if above in kinds), "")
    return bool(_BUCKET_MOUNT.fullmatch(kind))
