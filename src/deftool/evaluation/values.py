"""The ways that a case can describe an argument's value, and whether a model's value fits one."""

import json
import re
from collections.abc import Mapping
from datetime import date, time
from typing import Any

from deftool.core import Schema
from deftool.define import shown_default
from deftool.schema import alternatives

KINDS = ("pattern", "any", "one_of", "json")
LEFT_OUT = object()


def kind_of(wanted: Any) -> str | None:
    """Which of KINDS this is, such as `{ pattern = "…" }`. None for a plain value."""
    if isinstance(wanted, dict) and len(wanted) == 1:
        return next((kind for kind in KINDS if kind in wanted), None)
    return None


def fits(value: Any, wanted: Any, schema: Schema, defs: Schema) -> bool:
    """`schema` is that of the value, and `defs` holds what it refers to. A value that is LEFT_OUT is the default."""
    if value is LEFT_OUT:
        value = schema.get("default", LEFT_OUT)
    match kind_of(wanted):
        case "any":
            return True
        case "one_of":
            return any(fits(value, each, schema, defs) for each in wanted["one_of"])
        case "json":
            exact = json.loads(wanted["json"])
            return _is_default(exact, schema) if value is LEFT_OUT else _is_equal(value, exact)
        case "pattern":
            if value is LEFT_OUT:
                return False
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            return re.search(wanted["pattern"], text, re.I) is not None
    if value is LEFT_OUT:
        return _is_default(wanted, schema)
    match wanted, value:
        case dict(), dict():
            return any(members_fit(value, wanted, each, defs) for each in _shapes(schema, "object", defs))
        case list(), list():
            return any(_items_fit(value, wanted, each, defs) for each in _shapes(schema, "array", defs))
        case str(), str():
            return value.casefold().split() == wanted.casefold().split()
        case date() | time(), str():
            try:
                return type(wanted).fromisoformat(value) == wanted
            except ValueError:
                return False
    return _is_equal(value, wanted)


def members_fit(value: Mapping[str, Any], wanted: Mapping[str, Any], schema: Schema, defs: Schema) -> bool:
    """Each listed member must fit, and any other must be its default."""
    fields = schema.get("properties", {})
    if not all(key in fields and _is_default(value[key], fields[key]) for key in value.keys() - wanted.keys()):
        return False
    other = schema.get("additionalProperties")
    return all(fits(value.get(key, LEFT_OUT), wanted[key], _schema(fields.get(key, other)), defs) for key in wanted)


def _items_fit(value: list[Any], wanted: list[Any], schema: Schema, defs: Schema) -> bool:
    def item_fits(item: Any, described: Any) -> bool:
        return fits(item, described, _schema(schema.get("items")), defs)

    if len(value) != len(wanted):
        return False
    if not schema.get("uniqueItems"):
        return all(map(item_fits, value, wanted))
    # A set has no order.
    each_is_wanted = all(any(item_fits(item, described) for described in wanted) for item in value)
    return each_is_wanted and all(any(item_fits(item, described) for item in value) for described in wanted)


def _is_default(value: Any, schema: Schema) -> bool:
    if "default" in schema:
        return _is_equal(value, schema["default"])
    # A definition leaves out a default that is None, or that the description states.
    return shown_default("", value, schema.get("description", "")) is None


def _is_equal(one: Any, other: Any) -> bool:
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _shapes(schema: Schema, type: str, defs: Schema) -> list[Schema]:
    """The members of a union that have this type, or else a schema that says nothing."""
    return [each for each in alternatives(schema, defs) if each.get("type") == type] or [{}]


def _schema(part: object) -> Schema:
    return part if isinstance(part, dict) else {}


def mistakes(wanted: Any) -> list[str]:
    """What is wrong with a description, at any depth."""
    match kind_of(wanted), wanted:
        case "any", {"any": flag}:
            return [] if flag is True else ["write { any = true }"]
        case "one_of", {"one_of": choices}:
            return mistakes(choices) if isinstance(choices, list) and choices else ["one_of needs a list of values"]
        case "pattern" | "json" as kind, _:
            try:
                (re.compile if kind == "pattern" else json.loads)(wanted[kind])
            except (re.error, TypeError, ValueError) as error:
                return [f"this {kind} cannot be read: {error}"]
        case _, dict() | list():
            return [each for part in parts(wanted) for each in mistakes(part)]
    return []


def is_plain(wanted: Any) -> bool:
    """Whether this is one value, with none of KINDS at any depth."""
    return not kind_of(wanted) and all(map(is_plain, parts(wanted)))


def parts(wanted: Any) -> list[Any]:
    """The values inside a table or a list."""
    if isinstance(wanted, dict):
        return list(wanted.values())
    return wanted if isinstance(wanted, list) else []
