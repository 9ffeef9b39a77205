"""Tools and calls as the model reads and writes them: `name(key=JSON, key=JSON)`.

That takes a third of the tokens of a JSON call, and on a CPU tokens are time.
"""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from deftool.core import Call, Schema

TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "object": "dict", "null": "null"}
PURPOSE_CHARACTERS = 300
NOTE_CHARACTERS = 120
CHOICES_SHOWN = 12


def ordered_properties(schema: Schema) -> dict[str, Schema]:
    """The required ones first, as in a Python signature."""
    required = schema.get("required", ())
    return dict(sorted(schema.get("properties", {}).items(), key=lambda item: item[0] not in required))


def write_purpose(name: str, description: str) -> str:
    return textwrap.shorten(description, PURPOSE_CHARACTERS, placeholder="…") or name.replace("_", " ")


def write_signature(name: str, parameters: Schema) -> str:
    entries, notes = [], []
    for key, schema in ordered_properties(parameters).items():
        optional = key not in parameters["required"]
        entries.append(f"{key}: {_type(schema)}" + (f" = {_json(schema.get('default'))}" if optional else ""))
        if note := textwrap.shorten(schema.get("description", ""), NOTE_CHARACTERS, placeholder="…"):
            notes.append(f"{key}: {note}")
    return f"{name}({', '.join(entries)})" + (f"  # {' '.join(notes)}" if notes else "")


def write_call(call: Call) -> str:
    # Another model's unreadable arguments may be in the history.
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return f"{call.name}({', '.join(f'{key}={_json(value)}' for key, value in arguments.items())})"


def read_arguments(text: str, parameters: Schema) -> Iterator[tuple[str, Any, slice]]:
    """Each key, its value and the value's place, from text that the grammar of these parameters admitted."""
    at, separator = 1, ""
    for key in ordered_properties(parameters):
        if text.startswith(label := f"{separator}{key}=", at):
            start = at + len(label)
            value, at = json.JSONDecoder().raw_decode(text, start)
            yield key, value, slice(start, at)
            separator = ", "


def _type(schema: Any) -> str:
    match schema:
        case {"const": value}:
            return _json(value)
        case {"enum": values}:
            return "|".join(map(_json, values[:CHOICES_SHOWN])) + ("|…" if len(values) > CHOICES_SHOWN else "")
        case {"anyOf": branches}:
            return "|".join(_type(branch) for branch in branches if branch != {"type": "null"})
        case {"prefixItems": items}:
            return f"[{', '.join(map(_type, items))}]"
        case {"items": item}:
            return f"list[{_type(item)}]"
        case {"properties": _}:
            members = (f"{_json(key)}: {_type(part)}" for key, part in ordered_properties(schema).items())
            return f"{{{', '.join(members)}}}"
        case {"format": str(name)} | {"type": str(name)}:
            return TYPE_NAMES.get(name, name)
    return "any"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
