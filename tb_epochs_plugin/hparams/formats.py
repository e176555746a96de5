"""Records, JSON and YAML to flat settings, such as `{"optimizer.lr": "0.01"}`.

Every value is text, a number has one spelling whichever format it came in, and secrets are hidden.
A file that cannot be used raises a ValueError that says why.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tb_epochs_plugin.hparams.python_objects import PythonObject
from tb_epochs_plugin.hparams.secrets import hide, without_secrets
from tb_epochs_plugin.hparams.yaml_tree import DEEPEST, parse_yaml

MOST_SETTINGS = 2000
LONGEST_TEXT = 300  # characters of a key or a value
_SEARCHED_TEXT = 5000  # a value is cut to this before its secrets are hidden
_JSON = re.compile(r'\s*\{\s*"')
# A number in quotes. The version `3.10`, the id `007` and the commit `12e4567` are none.
_NUMBER = re.compile(
    r"[-+]?((0|[1-9][0-9]{0,8})?\.([0-9]{0,19}[1-9]|0)"
    r"|([0-9]|[0-9]*\.[0-9]+|[0-9]+\.?(?=[eE][-+]))[eE][-+]?[0-9]{1,2})"
)


def from_record(content: bytes) -> dict[str, str]:
    """Return the settings in a `session_start_info` of TensorBoard's hparams plugin."""
    try:
        values = HParamsPluginData.FromString(content).session_start_info.hparams
    except DecodeError as error:
        raise ValueError("it is damaged") from error
    found = {}
    for key in sorted(values):
        kind = values[key].WhichOneof("kind")
        plain = kind in ("number_value", "string_value", "bool_value")
        value = getattr(values[key], kind) if plain else None
        found[key] = None if value == "None" else value  # as Lightning writes it
    return _flat(found)


def from_json(content: bytes | str) -> dict[str, str]:
    try:
        return _flat(json.loads(content))
    except RecursionError as error:
        raise ValueError(f"it is nested more than {DEEPEST} deep") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from error


def from_args(text: str) -> dict[str, str]:
    """Return the settings in the text `args`. People also log it as prose, or as a table."""
    return from_json(text) if _JSON.match(text) else {}


def from_yaml(content: bytes) -> dict[str, str]:
    tree = parse_yaml(content)
    return _flat(tree.content if isinstance(tree, PythonObject) else tree)


def parser_of(path: str) -> Callable[[bytes], dict[str, str]]:
    """Return what reads a side file."""
    return from_json if path.endswith(".json") else from_yaml


def key_of(name: str) -> str:
    """Return a key as we spell it: Lightning's `optimizer/lr` is Hydra's `optimizer.lr`."""
    return name.replace("/", ".")


def _flat(tree: Any) -> dict[str, str]:
    if not isinstance(tree, dict | None):
        raise ValueError("it holds no names with values")
    found: dict[str, str] = {}
    for count, (key, value) in enumerate(_leaves(tree or {}, "", 0)):
        if count >= MOST_SETTINGS:
            raise ValueError(f"it holds more than {MOST_SETTINGS:,} settings")
        found[key[:_SEARCHED_TEXT]] = _text(key, value, LONGEST_TEXT)
    return {_cut(key_of(key)): _cut(text) for key, text in without_secrets(found)}


def _leaves(tree: dict[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > DEEPEST:
        raise ValueError(f"it is nested more than {DEEPEST} deep")
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1)
        else:
            yield f"{prefix}{key}", value


def _cut(text: str) -> str:
    if not text.isascii():  # JSON can spell half a character, which nothing can print
        text = text.encode(errors="replace").decode()
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…"


def _text(name: str, value: Any, room: int) -> str:
    """Return `value` as text. Lists and objects stop soon after `room` characters."""
    if isinstance(value, str):
        is_number = len(value) < 40 and _NUMBER.fullmatch(value)
        return _number(float(value)) if is_number else _shortened(value)
    if isinstance(value, bytes):
        return "…"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int | float):
        return _number(value)
    opening, closing = "[]" if isinstance(value, list) else "{}"
    if isinstance(value, PythonObject):
        if not value.content:
            return value.name
        opening, closing, value = f"{value.name}(", ")", value.content
    if not isinstance(value, list | dict):
        value = [value]
    parts: list[str] = []
    room -= len(opening)
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if room < 0:
            break
        if not str(key).startswith("_"):  # an object's private state
            has_names = isinstance(value, dict)
            parts.append(_field(name, key, item, room) if has_names else _text(name, item, room))
            room -= len(parts[-1]) + 2
    return opening + ", ".join(parts) + closing


def _field(name: str, key: object, value: Any, room: int) -> str:
    """A field's secrets are hidden here, since its text will not show where it ends."""
    name = f"{name}.{key}"
    return f"{key}: {hide(name, _text(name, value, room))}"


def _shortened(text: str) -> str:
    """Cut between two words, since half a secret may not look like one."""
    if len(text) <= _SEARCHED_TEXT:
        return text
    return f"{text[:_SEARCHED_TEXT].rpartition(' ')[0] or text[:_SEARCHED_TEXT]}…"


def _number(value: float) -> str:
    if isinstance(value, int) or (value.is_integer() and abs(value) < 1e16):
        return str(int(value))
    text = repr(value)
    if len(text) > 15 and abs(value) < 1e38 and float(np.float32(value)) == value:
        return repr(float(str(np.float32(value))))  # 0.01 as a float32 is 0.009999999776…
    return text
