"""The plain settings in transformers' `training_args.bin`.

The file is a pickle in a zip archive. It is never unpickled: its instructions are only listed, as
a disassembler does, so nothing in it is imported or run.
"""

from __future__ import annotations

import io
import pickletools
import zipfile
import zlib
from typing import Any

from tb_epochs_plugin.reading.limits import MAX_SETTINGS_BYTES

_OBJECT = object()  # stands for whatever is no plain value
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_PLAIN = ("BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, LookupError, RuntimeError, EOFError)


def settings_in(content: bytes) -> dict[str, object]:
    """Return its numbers, texts and truth values by name, or raise a ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
            with archive.open(name) as member:
                dictionaries = _dictionaries(member.read(MAX_SETTINGS_BYTES))
    except _DAMAGE as error:
        raise ValueError("it is not what `torch.save` writes") from error
    return max(dictionaries, key=len, default={})


def _dictionaries(pickled: bytes) -> list[dict[str, object]]:
    found, memo = [], dict[Any, object]()
    stacks: list[list[object]] = [[]]  # each MARK begins another
    for instruction, argument, _ in pickletools.genops(pickled):
        name, taken = instruction.name, instruction.stack_before
        if name == "MARK":
            stacks.append([])
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stacks[-1][-1]
        elif name.endswith("GET"):
            stacks[-1].append(memo[argument])
        elif name in _PLAIN or name in _CONSTANTS:
            stacks[-1].append(_CONSTANTS.get(name, argument))
        else:
            if pickletools.markobject in taken:
                items, taken = stacks.pop(), taken[: taken.index(pickletools.markobject)]
                if name == "SETITEMS":
                    found.append(_plain(items))
            operands = [stacks[-1].pop() for _ in taken]
            # An enumeration's member is its class, called with its value.
            result = operands[0] if name in ("TUPLE1", "REDUCE") else _OBJECT
            stacks[-1] += [result] * len(instruction.stack_after)
    return found


def _plain(items: list[object]) -> dict[str, object]:
    return {
        key: value
        for key, value in zip(items[::2], items[1::2], strict=True)
        if isinstance(key, str) and not key.startswith("_") and value is not _OBJECT
    }
