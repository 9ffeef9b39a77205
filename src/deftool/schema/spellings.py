"""Strict mode has no maps, tuples or optional properties. Here is how each is written, and how it is read back."""

from typing import Any

from deftool.core import Schema, quote
from deftool.schema.unions import same


def map_entry(keys: Schema, values: Schema | bool) -> Schema:
    """A map is written as a list of these."""
    return {"properties": {"key": {"type": "string", **keys}, "value": values}, "required": ["key", "value"]}


def map_from_entries(entries: list[Any]) -> dict[str, Any] | None:
    """None if this is some other list. Raises ValueError if a key has two values."""
    joined: dict[str, Any] = {}
    for entry in entries:
        if not (isinstance(entry, dict) and entry.keys() == {"key", "value"} and type(entry["key"]) in (str, int)):
            return None
        if not same(joined.setdefault(str(entry["key"]), entry["value"]), entry["value"]):
            raise ValueError(f"the key {quote(entry['key'])} is given twice")
    return joined


def tuple_as_object(items: list[Schema], required: int) -> Schema:
    fields = {f"item_{index}": item for index, item in enumerate(items)}
    return {"properties": fields, "required": list(fields)[:required]}


def tuple_from_object(value: dict[str, Any], spelled: Schema) -> list[Any]:
    fields = spelled["properties"]
    length = max((at for at, name in enumerate(fields, 1) if name in value), default=0)
    return [value.get(name, fields[name].get("default")) for name in list(fields)[:length]]


def or_null(spelled: Schema) -> Schema:
    """An optional property is written as a required one that may be null. `repair` drops that null again."""
    described = {"description": spelled.pop("description")} if "description" in spelled else {}
    return {"anyOf": [*spelled.get("anyOf", [spelled]), {"type": "null"}], **described}
