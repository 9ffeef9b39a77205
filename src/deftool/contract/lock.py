"""A toolbox's contract, and the text of its lock file."""

import json
import math
import re
from pathlib import Path
from typing import Any

from deftool.core import Schema, Tool, ToolError
from deftool.toolbox import Toolbox

VERSION = 1
Contract = dict[str, dict[str, Any]]  # by the tool's name
_LINE = 120
_FIELDS: dict[str, Any] = {
    "description": str,
    "confirm": bool,
    "hints": dict,
    "parameters": dict,
    "returns": dict | None,
}
# Variation selectors, fillers and the like, which Python counts as printable.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def contract_of(box: Toolbox) -> Contract:
    """It has no paths or line numbers, so moving code does not change it."""
    return {tool.name: _entry(tool) for tool in box}


def write_lock(contract: Contract) -> str:
    return visible(_laid_out({"format": VERSION, "tools": contract}, "")) + "\n"


def visible(text: str) -> str:
    """JSON text with escapes for the characters that do not show, in which a description could hide words."""

    def spell(found: re.Match[str]) -> str:
        char = found[0]
        return char if char.isprintable() and not _BLANK.match(char) else json.dumps(char)[1:-1]

    return re.sub(r"[^\n -~]", spell, text)


def read_lock(path: str | Path) -> Contract:
    try:
        lock = json.loads(data := Path(path).read_bytes())
    except FileNotFoundError:
        raise ToolError(f"There is no {path}. Write one with: deftool lock") from None
    except ValueError as error:
        cause = "it has a merge conflict in it" if b"\n<<<<<<< " in b"\n" + data else f"it is not JSON ({error})"
        raise ToolError(f"{path} cannot be read: {cause}. Restore it, or write it again with: deftool lock") from None
    if not (isinstance(lock, dict) and isinstance(lock.get("format"), int) and isinstance(lock.get("tools"), dict)):
        raise ToolError(f"{path} is not a lock file of deftool's.")
    if lock["format"] > VERSION:
        raise ToolError(f"{path} has format {lock['format']}, from a later version of deftool. Upgrade deftool.")
    for name, entry in lock["tools"].items():
        if not (isinstance(entry, dict) and all(isinstance(entry.get(key), kind) for key, kind in _FIELDS.items())):
            raise ToolError(f"{path} is damaged at the tool {name!r}. Restore it, or write it again with: deftool lock")
    tools: Contract = lock["tools"]
    return tools


def _entry(tool: Tool) -> dict[str, Any]:
    entry = {"description": tool.description, "confirm": tool.confirm, "hints": dict(tool.hints)}
    returns = tool.declared_result
    return entry | {"parameters": _sorted(tool.parameters)} | ({"returns": _sorted(returns)} if returns else {})


def _sorted(schema: Schema) -> Schema:
    """The order of required names, choices and a union's members means nothing."""
    ordered = dict(schema)
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            ordered[key] = {name: _sorted(part) for name, part in value.items()}
        elif key in ("items", "additionalProperties", "propertyNames") and isinstance(value, dict):
            ordered[key] = _sorted(value)
        elif key == "prefixItems":
            ordered[key] = list(map(_sorted, value))
        elif key in ("required", "enum", "anyOf"):
            parts = map(_sorted, value) if key == "anyOf" else value
            ordered[key] = sorted(parts, key=_order)
    return ordered


def _order(value: Any) -> tuple[float, str]:
    return value if type(value) in (int, float) else math.inf, json.dumps(value, sort_keys=True)


def _laid_out(value: Any, margin: str, used: int = 0) -> str:
    """JSON in which a parameter is one line if it fits, so that a changed line is a changed parameter."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    if not parts or not any(isinstance(part, dict) for part in parts):
        flat = json.dumps(value, sort_keys=True, ensure_ascii=False)
        if not parts or len(margin) + used + len(flat) <= _LINE:
            return flat
    inner = margin + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{margin}]"
    lines = []
    for key in sorted(value):
        head = json.dumps(key, ensure_ascii=False) + ": "
        lines.append(inner + head + _laid_out(value[key], inner, len(head)))
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
