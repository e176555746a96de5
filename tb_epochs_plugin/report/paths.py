"""A report holds no absolute path."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

_START = r"(?:(?!https?:)[a-z][a-z0-9+]*://|[A-Za-z]:[\\/]|\\\\|/)"
_WHOLE_PATH = re.compile(rf"{_START}[^\s,][^,]*")  # may hold spaces
_PATH_IN_TEXT = re.compile(
    rf"""(?<=['"`]){_START}[^'"`]+(?=['"`])|(?:^|(?<=[\s=:,(\[]))(?!//){_START}[^\s'"`,;)\]]+"""
)


class ShortPaths:
    """Cuts each absolute path to its last part. Paths that differ stay different."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names  # such as the tag `/loss`, which is no path
        self._short: dict[str, str] = {}
        self._ends: dict[str, int] = {}

    def of(self, content: Any) -> Any:
        """Return `content`, which is as JSON has it, with all its texts changed."""
        if isinstance(content, dict):
            return {key: self.of(value) for key, value in content.items()}
        if isinstance(content, list):
            return [self.of(value) for value in content]
        if not isinstance(content, str) or content in self._names:
            return content
        if whole := _WHOLE_PATH.fullmatch(content):
            return self._cut(whole)
        return _PATH_IN_TEXT.sub(self._cut, content)

    def _cut(self, match: re.Match[str]) -> str:
        path = match[0]
        if path not in self._short and path not in self._names:
            end = re.split(r"[\\/@]", path.rstrip("\\/"))[-1]
            count = self._ends[end] = self._ends.get(end, 0) + 1
            self._short[path] = f"…/{end}" if count == 1 else f"…/{end} ({count})"
        return self._short.get(path, path)
