"""The neutral schema: the one small dialect of JSON Schema that every format starts from.

It has no titles, and no `$ref` unless a type is recursive. Every union is `anyOf` and every array has `items`.
An object that lists `properties` is closed unless it has `additionalProperties`.
"""

import json
from collections.abc import Iterator
from typing import Any

from deftool.core import Schema

MAX_NODES = 100_000
_DROPPED = {"title", "discriminator", "$schema", "$id", "$comment", "$defs", "definitions"}
_RENAMED = {"oneOf": "anyOf"} | {  # pydantic writes its own names for bounds on a union
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
}
_ONE_CHILD = {"items", "additionalProperties", "propertyNames", "not", "contains", "if", "then", "else"}
_CHILD_LIST = {"anyOf", "allOf", "prefixItems"}
_CHILD_MAP = {"properties", "patternProperties"}
_KEYWORDS_OF = {
    "object": {"properties", "required", "additionalProperties", "propertyNames"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems"},
    "string": {"pattern", "format", "minLength", "maxLength"},
}


def neutral(schema: Schema, *, titles: bool = False) -> Schema:
    """Rewrite any JSON Schema in the neutral dialect. Raises ValueError if that cannot be done."""
    rewriter = _Rewriter(schema, titles)
    try:
        result = rewriter.rewrite(schema)
        for name in rewriter.definitions:
            _refuse_loop(name, rewriter.definitions)
        while "$ref" in result:  # a root has to show its own shape
            result = rewriter.definitions[result.pop("$ref").removeprefix("#/$defs/")] | result
    except RecursionError:
        raise ValueError("its schema is nested too deeply") from None
    return result | {"$defs": rewriter.definitions} if rewriter.definitions else result


def _refuse_loop(name: str, definitions: dict[str, Schema]) -> None:
    """A definition may contain itself, but it cannot be itself: no value could ever be checked against it."""
    pending, followed = [definitions[name]], set()
    for node in pending:
        if (target := node.get("$ref", "").rpartition("/")[2]) == name:
            raise ValueError(f"its schema defines {name} as itself")
        if target and target not in followed:
            followed.add(target)
            pending.append(definitions[target])
        pending += [*node.get("anyOf", ()), *node.get("allOf", ())]


def children(schema: Schema) -> Iterator[Schema]:
    """The schemas directly inside this one."""
    for key, value in schema.items():
        if key in _ONE_CHILD and isinstance(value, dict):
            yield value
        elif key in _CHILD_LIST:
            yield from value
        elif key in _CHILD_MAP or key == "$defs":
            yield from value.values()


def nodes(schema: Schema) -> Iterator[Schema]:
    """This schema and every one inside it."""
    yield schema
    for child in children(schema):
        yield from nodes(child)


def hoist(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """Move a part's `$defs` into `definitions`, renaming them if another part has taken their names."""
    if any(definitions.get(name, body) != body for name, body in schema["$defs"].items()):
        prefix = f"T{len(definitions)}"
        schema = json.loads(json.dumps(schema).replace('"$ref": "#/$defs/', f'"$ref": "#/$defs/{prefix}'))
        schema["$defs"] = {prefix + name: body for name, body in schema["$defs"].items()}
    definitions.update(schema["$defs"])
    return {key: value for key, value in schema.items() if key != "$defs"}


class _Rewriter:
    def __init__(self, root: Schema, titles: bool) -> None:
        self.root, self.titles = root, titles
        self.nodes = 0
        self.open: list[str] = []  # the references being inlined, outermost first
        self.recursive: dict[str, str] = {}  # reference -> its name under $defs
        self.definitions: dict[str, Schema] = {}

    def rewrite(self, schema: Any) -> Schema:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise ValueError(f"its schema has more than {MAX_NODES:,} parts once references are inlined")
        if not isinstance(schema, dict):
            return {}
        result = {"type": schema["type"]} if "type" in schema else {}
        for key, value in schema.items():
            key = _RENAMED.get(key, key)
            if key == "items" and isinstance(value, list):  # a tuple, before JSON Schema 2020-12
                key = "prefixItems"
            if key in _CHILD_MAP:
                result[key] = {name: self.rewrite(child) for name, child in value.items()}
            elif key in _CHILD_LIST:
                result[key] = [self.rewrite(child) for child in value]
            elif key in _ONE_CHILD and isinstance(value, dict):
                result[key] = self.rewrite(value)
            elif not _says_nothing(key, value) or (key == "title" and self.titles):
                result[key] = value
        if isinstance(schema.get("discriminator"), dict) and "anyOf" in result:
            tag = schema["discriminator"].get("propertyName")
            result["anyOf"] = [_requiring(tag, branch) for branch in result["anyOf"]]
        if "$ref" in result:
            result = self.follow(result.pop("$ref")) | result
        for key in ("allOf", "anyOf"):
            if len(result.get(key, ())) == 1:
                result = result.pop(key)[0] | result
        if schema.get("additionalProperties") is False and "patternProperties" not in result:
            result.setdefault("properties", {})
        return _complete(result)

    def follow(self, reference: str) -> Schema:
        if reference in self.open:
            self.recursive.setdefault(reference, self.unused_name(reference))
        if reference not in self.recursive:
            self.open.append(reference)
            body = self.rewrite(self.target(reference))
            self.open.pop()
            if reference not in self.recursive:
                return body
            self.definitions[self.recursive[reference]] = body
        return {"$ref": f"#/$defs/{self.recursive[reference]}"}

    def unused_name(self, reference: str) -> str:
        name = reference.rpartition("/")[2].lstrip("#") or "Root"
        return name + str(len(self.recursive)) if name in self.recursive.values() else name

    def target(self, reference: str) -> Any:
        start, *steps = reference.split("/")
        found: Any = self.root if start == "#" else None
        try:
            for step in steps:
                found = found[int(step) if isinstance(found, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError):
            found = None
        if found is None:
            raise ValueError(f"its schema refers to {reference}, which it does not contain")
        return found


def _requiring(tag: str, branch: Schema) -> Schema:
    """A tagged union cannot be read without its tag, even where a member gives the tag a default."""
    required = branch.get("required", [])
    is_optional = tag in branch.get("properties", ()) and tag not in required
    return branch | {"required": [tag, *required]} if is_optional else branch


def _says_nothing(key: str, value: Any) -> bool:
    if key == "required":
        return not isinstance(value, list)
    return key in _DROPPED or (key == "default" and value is None) or (key in _ONE_CHILD and not value)


def _complete(schema: Schema) -> Schema:
    kind = schema.get("type")
    if isinstance(kind, list):
        return _split_types(schema)
    if kind == "array" and not isinstance(schema.get("items"), dict):
        kinds = list({json.dumps(item): item for item in _bare(schema.get("prefixItems", []))}.values())
        schema["items"] = {} if not kinds or {} in kinds else kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    elif kind == "object" and "properties" not in schema:
        schema.setdefault("additionalProperties", True)
    return schema


def _bare(schemas: list[Schema]) -> Iterator[Schema]:
    for schema in schemas:
        yield {key: value for key, value in schema.items() if key not in ("description", "default")}


def _split_types(schema: Schema) -> Schema:
    """Spell `"type": ["string", "null"]` as a union."""
    shared = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    kinds = schema.pop("type")
    if "enum" in schema:
        return shared | schema
    branches = []
    for kind in kinds:
        foreign = {key for other, keys in _KEYWORDS_OF.items() if other != kind for key in keys}
        own = {} if kind == "null" else {key: value for key, value in schema.items() if key not in foreign}
        branches.append(_complete({"type": kind} | own))
    return ({"anyOf": branches} if len(branches) > 1 else branches[0]) | shared
