"""Tools and calls as the model reads and writes them: `name(key=JSON, key=JSON)`.

That takes a third of the tokens of a JSON call, and on a CPU tokens are time.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from deftool.core import Call, Schema, Tool

TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "object": "dict", "null": "null"}
PURPOSE_CHARACTERS = 240
NOTE_CHARACTERS = 120
CHOICES_SHOWN = 12
_DIGITS = re.compile(r"[0-9]+")


def ordered_properties(schema: Schema) -> dict[str, Schema]:
    """The required ones first, as in a Python signature. Deprecated ones are left out."""
    required = schema.get("required", ())
    shown = [(key, part) for key, part in schema.get("properties", {}).items() if key in required or not _is_old(part)]
    return dict(sorted(shown, key=lambda item: item[0] not in required))


def choices(schema: Schema) -> list[Any]:
    """The values that a parameter admits, if it names them all or is a boolean."""
    branches = [each for each in schema.get("anyOf", [schema]) if each != {"type": "null"}]
    listed = [[True, False] if each.get("type") == "boolean" else each.get("enum") for each in branches]
    return [value for values in listed for value in values or ()] if all(listed) else []


def is_numeric(schema: Schema) -> bool:
    return any(each.get("type") in ("integer", "number") for each in schema.get("anyOf", [schema]))


def is_any_text(schema: Schema) -> bool:
    branches = [each for each in schema.get("anyOf", [schema]) if each != {"type": "null"}]
    return all(each.get("type") == "string" and not {"enum", "const", "format"} & each.keys() for each in branches)


def write_purpose(tool: Tool) -> str:
    return _shortened(tool.description, PURPOSE_CHARACTERS) or tool.name.replace("_", " ")


def write_note(schema: Schema) -> str:
    note = re.sub(r"^\(?optional\b\W*", "", schema.get("description", ""), flags=re.I)  # The signature shows that.
    return _shortened(note, NOTE_CHARACTERS)


def write_tool(tool: Tool) -> str:
    """The purpose comes first, so that the model has read it by the time that it reads the name."""
    entries, notes = [], []
    for key, schema in ordered_properties(tool.parameters).items():
        kind = _type(schema)
        default = "" if key in tool.parameters.get("required", ()) else f"={_json(schema.get('default') or None)}"
        entries.append(f"{key}{'' if kind == 'str' else f': {kind}'}{default}")
        if note := write_note(schema):
            notes.append(f"{key}: {note}")
    return f"# {write_purpose(tool)}\n{tool.name}({', '.join(entries)})" + (f"  # {' '.join(notes)}" if notes else "")


def write_call(call: Call, open_keys: Iterable[str] = ()) -> str:
    """The `open_keys` show what else the tool takes."""
    # Another model's unreadable arguments may be in the history.
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    entries = [*(f"{key}={_json(value)}" for key, value in arguments.items()), *(f"{key}=..." for key in open_keys)]
    return f"{call.name}({', '.join(entries)})"


def one_line(text: str, most: int | None = None) -> str:
    """Line breaks are written as in a string, so that text cannot pose as another line of a prompt."""
    line = "\\n".join(text.strip().splitlines())
    return line if most is None or len(line) <= most else f"{line[:most]}…"


def read_arguments(text: str, parameters: Schema) -> Iterator[tuple[str, Any, slice]]:
    """Each key, its value and the value's place, from text that the grammar of these parameters admitted."""
    at, separator = 1, ""
    for key, schema in ordered_properties(parameters).items():
        if text.startswith(label := f"{separator}{key}=", at):
            start = at + len(label)
            digits = _DIGITS.match(text, start) if is_any_text(schema) else None
            value, at = (digits[0], digits.end()) if digits else json.JSONDecoder().raw_decode(text, start)
            yield key, value, slice(start, at)
            separator = ", "


def _shortened(text: str, most: int) -> str:
    return one_line(" ".join(text.split()), most)


def _is_old(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("deprecated") is True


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
