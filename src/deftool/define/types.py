"""An annotation's JSON form. pydantic works it out once for each distinct annotation, which is where the speed is."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic_core import CoreSchema, core_schema

from deftool.core import Schema

ANNOTATED: Any = type(Annotated[int, 0])
_CACHE_SIZE = 2048
_SCALARS = {str, int, float, bool, bytes, type(None)}


@dataclass(frozen=True, kw_only=True, slots=True)
class JsonType:
    schema: Schema
    core: CoreSchema
    annotation: Any  # keeps alive every object whose id is in the cache key


class NoJsonForm(Exception):
    """The message says why."""


_PLAIN = {
    str: JsonType(schema={"type": "string"}, core=core_schema.str_schema(), annotation=(str, ())),
    int: JsonType(schema={"type": "integer"}, core=core_schema.int_schema(), annotation=(int, ())),
    float: JsonType(schema={"type": "number"}, core=core_schema.float_schema(), annotation=(float, ())),
    bool: JsonType(schema={"type": "boolean"}, core=core_schema.bool_schema(), annotation=(bool, ())),
}
_cache: dict[Any, JsonType] = {}


def json_type(annotation: Any, notes: tuple[Any, ...] = (), *, output: bool = False) -> JsonType:
    """The JSON form of `Annotated[annotation, *notes]`, as an argument or as a result."""
    if type(annotation) is type and annotation in _PLAIN and not notes:
        return _PLAIN[annotation]
    key = (_key(annotation), output, *map(_key, notes)) if notes or output else _key(annotation)
    if found := _cache.get(key):
        return found
    from deftool.define.engine import (
        build_schemas,  # a plugin of plain types never loads pydantic
        explain_refusal,
    )

    try:
        schema, core = build_schemas(Annotated[(annotation, *notes)] if notes else annotation, output)
    except Exception as error:  # pydantic runs the author's own hooks, which may raise anything
        raise NoJsonForm(explain_refusal(error)) from error
    if len(_cache) >= _CACHE_SIZE:
        _cache.clear()
    found = _cache[key] = JsonType(schema=schema, core=core, annotation=(annotation, notes))
    return found


def with_titles(found: JsonType) -> JsonType:
    """The same type, with each class's name as its `title`."""
    from deftool.define.engine import build_schemas

    annotation, notes = found.annotation
    schema, _ = build_schemas(Annotated[(annotation, *notes)] if notes else annotation, False, titles=True)
    return replace(found, schema=schema)


def _key(value: Any) -> Any:
    """Stricter than ==, which confuses `Literal[1]` with `Literal[True]` and ignores a union's order."""
    kind = type(value)
    if kind is type:
        return id(value)
    if kind in _SCALARS:
        return kind, value
    if isinstance(parts := getattr(value, "__args__", None), tuple):
        origin = getattr(value, "__origin__", None)
        if kind is ANNOTATED:
            return kind, _key(origin), *map(_key, value.__metadata__)
        return kind, id(origin), *map(_key, parts)
    is_constraint = kind.__module__.startswith(("annotated_types", "pydantic.")) and not isinstance(value, type)
    if is_constraint and (names := getattr(kind, "__dataclass_fields__", None) or getattr(value, "__dict__", None)):
        return kind, *((name, _key(getattr(value, name))) for name in names)
    return id(value)
