"""An annotation's JSON form. It is worked out once for each distinct annotation, which is where the speed is."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic_core import CoreSchema

from deftool.core import Schema
from deftool.define.common import SCALARS, common_schemas

ANNOTATED: Any = type(Annotated[int, 0])
_CACHE_SIZE = 2048
_BY_VALUE = {str, int, float, bool, bytes, type(None)}


@dataclass(frozen=True, kw_only=True, slots=True)
class JsonType:
    schema: Schema
    core: CoreSchema
    annotation: Any  # keeps alive every object whose id is in the cache key


class NoJsonForm(Exception):
    """The message says why."""


_PLAIN = {kind: JsonType(schema=schema, core=core, annotation=(kind, ())) for kind, (schema, core) in SCALARS.items()}
_cache: dict[Any, JsonType] = {}


def json_type(annotation: Any, notes: tuple[Any, ...] = (), *, output: bool = False) -> JsonType:
    """The JSON form of `Annotated[annotation, *notes]`, as an argument or as a result."""
    if type(annotation) is type and annotation in _PLAIN and not notes:
        return _PLAIN[annotation]
    key = (_key(annotation), output, *map(_key, notes)) if notes or output else _key(annotation)
    if found := _cache.get(key):
        return found
    schema, core = (not notes and common_schemas(annotation)) or _from_pydantic(annotation, notes, output)
    if len(_cache) >= _CACHE_SIZE:
        _cache.clear()
    found = _cache[key] = JsonType(schema=schema, core=core, annotation=(annotation, notes))
    return found


def _from_pydantic(annotation: Any, notes: tuple[Any, ...], output: bool) -> tuple[Schema, CoreSchema]:
    from deftool.define.engine import build_schemas, explain_refusal  # late, as loading it doubles a program's start

    try:
        return build_schemas(Annotated[(annotation, *notes)] if notes else annotation, output)
    except Exception as error:  # pydantic runs the author's own hooks, which may raise anything
        raise NoJsonForm(explain_refusal(error)) from error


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
    if kind in _BY_VALUE:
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
