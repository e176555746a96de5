"""YAML to plain values, without running anything.

Lightning writes Python objects into `hparams.yaml`. PyYAML's safe loader refuses those, its other
loaders run them, and all of them recurse without a limit. So only its parser is used.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from typing import Any

import yaml

from tb_epochs_plugin.hparams.python_objects import plain

DEEPEST = 32
MOST_VALUES = 50_000
_PYTHON = "tag:yaml.org,2002:python/"
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FRACTION = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


def parse_yaml(content: bytes) -> Any:
    """Return the first document in `content`, or raise a ValueError that says what is wrong."""
    try:
        events = _counted(yaml.parse(content, yaml.CSafeLoader))
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        return first and _value(first, events, {}, 0)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise ValueError(f"it is not valid YAML ({cause})") from error


def _counted(events: Iterator[Any]) -> Iterator[Any]:
    for count, event in enumerate(events):
        if count > MOST_VALUES:
            raise ValueError(f"it holds more than {MOST_VALUES:,} values")
        yield event


def _value(event: Any, events: Iterator[Any], anchors: dict[str, Any], depth: int) -> Any:
    """Return the value that starts with `event`, and take the rest of it from `events`."""
    if isinstance(event, yaml.AliasEvent):
        return anchors.get(event.anchor or "", "…")  # absent where it refers to itself
    if isinstance(event, yaml.ScalarEvent):
        value = _scalar(event)
    elif depth >= DEEPEST:
        raise ValueError(f"it is nested more than {DEEPEST} deep")
    else:
        value = []
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            value.append(_value(inner, events, anchors, depth + 1))
        if isinstance(event, yaml.MappingStartEvent):
            value = _mapping(value[::2], value[1::2])
    if event.tag and event.tag.startswith(_PYTHON) and ":" in (kind := event.tag[len(_PYTHON) :]):
        value = plain(kind.partition(":")[2], value)
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.tag == "tag:yaml.org,2002:binary":
        return base64.b64decode(text)
    if event.style:  # in quotes
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FRACTION.fullmatch(text) else _WORDS.get(text.lower(), text)


def _mapping(keys: list[Any], values: list[Any]) -> dict[str, Any]:
    """`<<` merges one mapping or several. The own keys count first, and then the earlier's."""
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in zip(keys, values, strict=True):
        if key == "<<":
            others = value if isinstance(value, list) else [value]
            for other in reversed({id(one): one for one in others}.values()):
                merged |= other if isinstance(other, dict) else {}
        elif isinstance(key, str | int | float):
            own[str(key)] = value
    return merged | own
