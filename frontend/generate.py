"""Writes src/generated/view.ts from the description of a view. Any Python 3.10 or later will do."""

import json
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

FRONTEND = Path(__file__).resolve().parent
sys.path.insert(0, str(FRONTEND.parent))

from tb_epochs_plugin.settings.view import LARGEST, View, key_in_link  # noqa: E402

PLAIN = {str: "string", bool: "boolean", float: "number", NoneType: "null"}


def described(hint: Any) -> tuple[str, str]:
    """Return the TypeScript type of a Python one, and its check in src/checks.ts."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is None:
        return PLAIN[hint], f"is.{PLAIN[hint]}"
    if origin is Annotated:
        return arguments[1], f"is.{arguments[1]}"
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments)), f"is.oneOf({json.dumps(arguments)})"
    types, checks = zip(*map(described, arguments), strict=True)
    if origin in (Union, UnionType):
        return " | ".join(types), f"is.either({', '.join(checks)})"
    if origin is tuple:
        return f"[{', '.join(types)}]", f"is.tuple({', '.join(checks)})"
    if origin is list:
        return f"Array<{types[0]}>", f"is.list({checks[0]})"
    raise TypeError(f"the frontend has no type for {hint}")


def source() -> str:
    types, choices = [], []
    for name, hint in get_type_hints(View, include_extras=True).items():
        key, (type_, check) = key_in_link(name), described(hint)
        types.append(f"  {key}: {type_};")
        choices.append(f"  {key}: [{json.dumps(getattr(View(), name))}, {check}],")
    return "\n".join(
        [
            "// Generated from tb_epochs_plugin/settings/view.py. Change that, and build again.",
            'import type { Entered } from "../api";',
            'import { type Check, checks, type Limits, type Range, type Width } from "../checks";',
            f"const is = checks({LARGEST});",
            "export interface View {",
            *types,
            "}",
            "/** The default of each choice, and the check of a value from a URL. */",
            "export const CHOICES: { [Key in keyof View]: [View[Key], Check] } = {",
            *choices,
            "};\n",
        ]
    )


target = FRONTEND / "src" / "generated" / "view.ts"
target.parent.mkdir(exist_ok=True)
target.write_text(source(), encoding="utf-8")
