"""The Python objects that PyYAML writes, as the plain values that they stand for.

No class that a file names is ever imported or called.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np

_DICTIONARY = re.compile(r"(Namespace|[dD]ict|Config|CfgNode)$")
_PATH = re.compile(r"pathlib\.[\w.]*Path")
_NUMPY = re.compile(r"numpy\._?core\.multiarray\.(scalar|_reconstruct)")
_NUMPY_TYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|U[1-9][0-9]{0,3})")
_MOST_ITEMS = 200  # of an array: more than the text of a setting has room for


@dataclass(frozen=True)
class PythonObject:
    """What the file says of an object: its class, and its arguments or fields."""

    name: str
    content: Any


def plain(name: str, content: Any) -> Any:
    """Return the number, path or settings that an object of the class `name` is, or else itself."""
    with suppress(TypeError, ValueError, LookupError, AttributeError):  # not as PyYAML writes it
        if _PATH.fullmatch(name):
            return str((PureWindowsPath if "Windows" in name else PurePosixPath)(*content))
        if kind := _NUMPY.fullmatch(name):
            if kind[1] == "scalar":
                return _items(*content)[0]
            _, _, dtype, _, data = content["state"]
            return _items(dtype, data)
        if name == "collections.OrderedDict":
            return {key: value for key, value in content[0] if isinstance(key, str | int | float)}
    if isinstance(content, dict):
        content = _fields(content)
        if _DICTIONARY.search(name):  # it only holds settings, as argparse's Namespace does
            return content
    return PythonObject(name, content)


def _fields(content: dict[str, Any]) -> Any:
    """Return an object's fields, which pydantic and subclasses of dict keep one level down."""
    inner = content.get("dictitems") or content.get("__dict__")
    return inner if isinstance(inner, dict) else content


def _items(dtype: PythonObject, data: bytes) -> list[Any]:
    """Return the numbers or texts in `data`, in the order in which they are stored."""
    byte_order, code = dtype.content["state"][1], dtype.content["args"][0]
    if not _NUMPY_TYPE.fullmatch(byte_order + code):
        raise ValueError("neither numbers nor text")
    if code.startswith("U"):
        text = data.decode("utf-32-be" if byte_order == ">" else "utf-32-le")
        size = int(code[1:])
        return [text[at : at + size].rstrip("\0") for at in range(0, len(text), size)[:_MOST_ITEMS]]
    items = np.frombuffer(data, byte_order + code)[:_MOST_ITEMS]
    # By way of text, 0.1 as a float32 stays 0.1.
    return [float(str(item)) if code.startswith("f") else item.item() for item in items]
