"""Secrets that have their name inside a text: a command line, JSON, or a printed object."""

from __future__ import annotations

import re

from tb_epochs_plugin.hparams.secrets.looks import HIDDEN
from tb_epochs_plugin.hparams.secrets.names import Verdict, is_secret, verdict_on

_QUOTE = r"""(?:\\{0,7}['"])?"""  # which is escaped in JSON inside JSON
_NAME = re.compile(
    rf"(?<![\w.-])(?P<dashes>-*)(?P<name>[A-Za-z_][\w.-]*){_QUOTE}(?:"
    rf"(?P<assigns>[ \t]*[=:](?!//)[ \t]*|,?\s+{_QUOTE}value{_QUOTE}[=:]\s*)"
    r"|(?P<comma>,\s*)|\s+)"
)
_QUOTED = re.compile(r"""(?s)b?(?P<quote>\\{0,7}['"])(?P<value>.*?)(?:(?<!\\)(?P=quote)|$)""")
# A value without quotes may hold spaces and punctuation. It ends where something else begins.
_END = re.compile(r"""\s(?:-|[\w.-]+[=:])|,\s|\n|\\{0,7}['")\]}]{1,40}(?:[,\s]|$)|$""")
_BRACKET = re.compile(r"""[(\[{]|[)\]}]|'[^']*'|"[^"]*\"""")
_SCHEME = re.compile(r"(?i)(basic|bearer|token) ")  # of an HTTP login
_OPENING = re.compile(r"[\w.]*[(\[{]")


def hide_named(text: str) -> str:
    """Return `text` without the values in `HF_TOKEN=…`, `--hf_token …` and `'api_key': …`."""
    parts, done, at = [], 0, 0
    while found := _NAME.search(text, at):
        at = found.end()
        if _names_a_value(found):
            start, end = _value_at(text, at)
            if is_secret(found["name"], text[start:end]):
                parts += [text[done:start], HIDDEN]
                done = at = end
    return "".join([*parts, text[done:]])


def _names_a_value(found: re.Match[str]) -> bool:
    """Tell whether a name that may be a secret's is followed by its value."""
    verdict = verdict_on(found["name"])
    if verdict is Verdict.ORDINARY:
        return False
    if found["assigns"]:
        return True
    if found["dashes"]:  # unless it is a switch
        return not found.string[found.end() : found.end() + 3].lstrip("'\"").startswith("--")
    before = found.string[max(0, found.start() - 2) : found.start()].rstrip("'\"")
    is_pair = bool(found["comma"]) and before.endswith(("(", "["))
    return is_pair and verdict is Verdict.SECRET


def _value_at(text: str, at: int) -> tuple[int, int]:
    """Return the start and the end of the value that stands at `at`, without its quotes."""
    if quoted := _QUOTED.match(text, at):
        return quoted.span("value")
    scheme = _SCHEME.match(text, at)
    rest = _closing(text, at) if _OPENING.match(text, at) else scheme.end() if scheme else at
    end = _END.search(text, rest)
    return at, end.start() if end else len(text)


def _closing(text: str, at: int) -> int:
    """Return where the first bracket from `at` on has closed."""
    depth = 0
    for bracket in _BRACKET.finditer(text, at):
        depth += (bracket[0] in "([{") - (bracket[0] in ")]}")
        if not depth:
            return bracket.end()
    return len(text)
