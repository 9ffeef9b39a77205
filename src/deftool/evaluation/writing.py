"""A case as TOML text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from deftool.core import Call
from deftool.evaluation.values import is_plain, parts


def write_case(say: str, calls: Sequence[Call]) -> str:
    """The text to add to a cases file, for a request that should make just these calls. Arguments are JSON data."""
    tables = [_value({"name": call.name, "arguments": _described(call.arguments)}) for call in calls]
    listed = "".join(tables) if len(tables) < 2 else "".join(f"\n    {table}," for table in tables) + "\n"
    return f"[[case]]\nsay = {_value(say)}\ncalls = [{listed}]\n"


def _described(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null, and a value such as {"pattern": "x"} would be read as a pattern. Those are kept as JSON."""
    return {
        key: value if is_plain(value) and not _has_null(value) else {"json": json.dumps(value, ensure_ascii=False)}
        for key, value in arguments.items()
    }


def _has_null(value: Any) -> bool:
    return value is None or any(map(_has_null, parts(value)))


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_key(key)} = {_value(member)}" for key, member in value.items()]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    # JSON's scalars are TOML's, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
