"""The schemas of the commonest annotations, without loading pydantic. A test holds them to what pydantic gives."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic_core import CoreSchema, core_schema

from deftool.core import Schema

SCALARS: dict[Any, tuple[Schema, CoreSchema]] = {
    str: ({"type": "string"}, core_schema.str_schema()),
    int: ({"type": "integer"}, core_schema.int_schema()),
    float: ({"type": "number"}, core_schema.float_schema()),
    bool: ({"type": "boolean"}, core_schema.bool_schema()),
    Any: ({}, core_schema.any_schema()),
}


def common_schemas(annotation: Any) -> tuple[Schema, CoreSchema] | None:
    """For scalars, choices, and lists, maps and optionals of those. None for anything else."""
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if isinstance(annotation, type) and annotation in SCALARS:
        return SCALARS[annotation]
    if origin is Literal and len(kinds := set(map(type, parts))) == 1 and kinds <= {str, int}:
        choices = {"enum": list(parts)} if len(parts) > 1 else {"const": parts[0]}
        return SCALARS[kinds.pop()][0] | choices, core_schema.literal_schema(list(parts))
    if origin is list and len(parts) < 2 and (item := common_schemas(parts[0] if parts else Any)):
        return {"type": "array", "items": item[0]}, core_schema.list_schema(item[1])
    is_map = origin is dict and (not parts or (len(parts) == 2 and parts[0] is str))
    if is_map and (value := common_schemas(parts[1] if parts else Any)):
        schema = {"type": "object", "additionalProperties": value[0] or True}
        return schema, core_schema.dict_schema(SCALARS[str][1], value[1])
    is_optional = (origin is Union or origin is UnionType) and len(parts) == 2 and parts[1] is NoneType
    if is_optional and (inner := common_schemas(parts[0])) and inner[0]:
        return {"anyOf": [inner[0], {"type": "null"}]}, core_schema.nullable_schema(inner[1])
    return None
