"""Questions about the members of a union."""

from typing import Any

from deftool.core import Schema
from deftool.schema.dialect import nodes


def alternatives(schema: Schema, defs: Schema) -> list[Schema]:
    """The members of a union, through references and inner unions. Any other schema is its own only member."""
    found, pending, followed = [], [schema], set()
    for node in pending:
        if "$ref" in node:
            if node["$ref"] not in followed:
                followed.add(node["$ref"])
                pending.append(defs.get(node["$ref"].removeprefix("#/$defs/"), {}))
        elif "anyOf" in node and "type" not in node:
            pending += node["anyOf"]
        else:
            found.append(node)
    return found


def object_unions(schema: Schema) -> list[list[Schema]]:
    """The objects of each union, at any depth, that has more than one."""
    unions = (alternatives(node, schema.get("$defs", {})) for node in nodes(schema) if "anyOf" in node)
    objects = ([member for member in members if "properties" in member] for members in unions)
    return [members for members in objects if len(members) > 1]


def choices(schema: Schema) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def same(one: Any, other: Any) -> bool:
    """Equal as JSON, where `true` is not 1."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def admits_null(schema: Schema, defs: Schema) -> bool:
    return any(kind.get("type") == "null" or None in (choices(kind) or ()) for kind in alternatives(schema, defs))


def overlap(first: Schema, second: Schema, defs: Schema) -> bool:
    """Whether some value may fit both. Only shapes and choices count, and empty lists do not."""
    known: dict[tuple[int, int], bool] = {}

    def meet(a: Any, b: Any) -> bool:
        if isinstance(a, bool) or isinstance(b, bool):
            return a is not False and b is not False
        if (pair := (id(a), id(b))) not in known:
            known[pair] = True  # So that recursive types end.
            known[pair] = any(alike(x, y) for x in alternatives(a, defs) for y in alternatives(b, defs))
        return known[pair]

    def alike(a: Schema, b: Schema) -> bool:
        if (ours := choices(a)) and (theirs := choices(b)):
            return any(choice in theirs for choice in ours)
        types = {a.get("type"), b.get("type")}
        if types == {"array"}:
            return any(meet(x, y) for x in elements(a) for y in elements(b))
        if types == {"object"}:
            return all(meet(member(a, key), member(b, key)) for key in a.get("required", []) + b.get("required", []))
        return len(types) == 1 or None in types or types == {"integer", "number"}

    return meet(first, second)


def elements(array: Schema) -> Any:
    return array.get("prefixItems") or [array.get("items", True)]


def member(mapping: Schema, key: str) -> Any:
    return mapping.get("properties", {}).get(key, mapping.get("additionalProperties", False))
