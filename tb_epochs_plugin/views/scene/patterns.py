"""Users' patterns. RE2 runs in time linear in the text and in the pattern's program."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import re2

_LONGEST = 200  # characters
_LARGEST_PROGRAM = 4000  # a repetition such as `(.?){1000}` makes a large one of a short pattern


def compiled(text: str) -> Any:
    """Return the pattern, which ignores letter case. The ValueError says why there is none."""
    if len(text) > _LONGEST:
        raise ValueError(f"A pattern has at most {_LONGEST} characters.")
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    try:
        pattern = re2.compile(encodable(text), options)
    except re2.error as error:
        raise ValueError("This is not a valid pattern.") from error
    if pattern.programsize > _LARGEST_PROGRAM:
        raise ValueError("This pattern repeats too much.")
    return pattern


def encodable(text: str) -> str:
    """RE2 reads UTF-8, which a directory's name need not be."""
    return text.encode(errors="replace").decode()


@dataclass(frozen=True)
class Search:
    """Finds the names that contain a text, or match it as a pattern."""

    text: str
    pattern: Any
    problem: str

    @staticmethod
    def of(text: str) -> Search:
        text = text.strip()
        try:
            return Search(text.casefold(), compiled(text), "")
        except ValueError as error:
            return Search(text.casefold(), None, f"{error} It is matched as plain text.")

    def finds(self, *names: str) -> bool:
        return any(
            self.text in name.casefold() or (self.pattern and self.pattern.search(encodable(name)))
            for name in names
        )
