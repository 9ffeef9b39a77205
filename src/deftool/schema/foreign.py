"""Other people's schemas, in older drafts or with slips, made fit for every provider."""

import json
import math
from typing import Any

from deftool.core import Schema
from deftool.schema.dialect import neutral, nodes
from deftool.schema.unions import alternatives

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")} | {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("description", "format", "pattern", "$ref"), str),
    **dict.fromkeys(("enum", "examples", "anyOf", "oneOf", "allOf", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties", "$defs", "definitions"), dict),
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly"), bool),
}
_DATA = {"enum", "const", "default", "examples", "example"}
_NAMED = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}
_NOT_AT_THE_ROOT = (
    "not",
    "enum",
    "const",
    "if",
    "then",
    "else",
    "allOf",
)  # where OpenAI or Anthropic would refuse them


def foreign_parameters(schema: Any) -> Schema:
    """A tool's input schema in the neutral dialect: one object, which lists its properties. Raises ValueError."""
    if not isinstance(schema, dict):
        raise ValueError("its schema is not an object")
    try:
        is_indirect = "$ref" in schema or "allOf" in schema
        root = neutral(_modern(schema if is_indirect else {"properties": {}} | schema, root=True))
        for node in list(nodes(root)):
            _merge_all_of(node, root.get("$defs", {}))
        _flatten_root(root)
        for node in nodes(root):
            _declare_required(node)
    except RecursionError:
        raise ValueError("its schema is nested too deeply") from None
    if root.setdefault("type", "object") != "object":
        raise ValueError(f"its arguments are of type {root['type']}, and they have to be an object")
    return {"type": "object", "properties": {}, "required": []} | root


def foreign_result(schema: Any) -> Schema | None:
    """A tool's output schema in the neutral dialect, or None if it has none that makes sense."""
    try:
        return neutral(_modern(schema)) if isinstance(schema, dict) else None
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None


def _modern(schema: Any, *, root: bool = False) -> Any:
    """The same meaning in JSON Schema 2020-12. A keyword whose value makes no sense is left out."""
    if isinstance(schema, list):
        return list(map(_modern, schema))
    if not isinstance(schema, dict):
        return schema
    node = {key: value for key, value in schema.items() if isinstance(value, _KINDS.get(key, object)) and key != "id"}
    _mend_required(node)
    for key, value in node.items():
        if key in _NAMED and isinstance(value, dict):
            node[key] = {name: _modern(part) for name, part in value.items() if part is not False}
        elif key not in _DATA:
            node[key] = _modern(value)
    places = node["items"] if isinstance(node.get("items"), list) else node.get("prefixItems", [])
    if node.get("additionalItems" if places is node.get("items") else "items") is False:  # nothing may follow a tuple
        node["maxItems"] = len(places)
    _mend_bounds(node)
    _mend_type(node)
    for key in ("enum", "anyOf", "oneOf", "allOf", "prefixItems"):
        if node.get(key) == []:
            del node[key]
    if node.get("properties") == {} and "additionalProperties" not in node and not root:
        del node["properties"]  # that admits anything in JSON Schema, but nothing in the neutral dialect
    if node.pop("nullable", None) is True and not root:  # OpenAPI 3.0
        shared = {key: node.pop(key) for key in ("description", "default") if key in node}
        node = {"anyOf": [node, {"type": "null"}], **shared} if node else shared
    return node


def _mend_required(node: Schema) -> None:
    """Draft 3 says `required: true` in the property itself."""
    listed = node.pop("required", None)
    names = [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []
    fields = node.get("properties", {})
    names += [name for name, part in fields.items() if isinstance(part, dict) and part.get("required") is True]
    if names:
        node["required"] = list(dict.fromkeys(names))


def _mend_bounds(node: Schema) -> None:
    for plain, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and plain in node:  # draft 4
            node[exclusive] = node.pop(plain)
    for key in node.keys() & {*_BOUNDS, *_COUNTS}:
        try:
            number = json.loads(value) if isinstance(value := node.pop(key), str) else value
        except ValueError:
            continue
        is_number = type(number) is int or (type(number) is float and math.isfinite(number))
        if is_number and not ((key in _COUNTS and number < 0) or (key == "multipleOf" and number <= 0)):
            node[key] = int(number) if key in _COUNTS else number


def _mend_type(node: Schema) -> None:
    written = node.pop("type", None) or ("object" if "properties" in node else "array" if "items" in node else "any")
    names = [str(name).lower() for name in (written if isinstance(written, list) else [written])]
    if "any" in names:
        return
    if unknown := [name for name in names if name not in _TYPES]:
        raise ValueError(f"its schema has the type {unknown[0][:40]!r}, which JSON does not")
    kinds = list(dict.fromkeys(_TYPES[name] for name in names))
    node["type"] = kinds if len(kinds) > 1 else kinds[0]


def _merge_all_of(node: Schema, defs: Schema) -> None:
    """Objects that all have to hold are one object."""
    for part in node.get("allOf", ()):
        _merge_all_of(part, defs)
    parts = [each if "$ref" not in each else alternatives(each, defs)[0] for each in node.get("allOf", ())]
    are_objects = all(part.get("type", "object") == "object" for part in parts)
    if parts and are_objects and any("properties" in part for part in (node, *parts)):
        del node["allOf"]
        if "properties" not in node:
            node.pop("additionalProperties", None)
        for part in parts:
            fields = node.setdefault("properties", {})
            fields.update((name, field | fields.get(name, {})) for name, field in part.get("properties", {}).items())
            node["required"] = list(dict.fromkeys([*node.get("required", ()), *part.get("required", ())]))
            for key in part.keys() - node.keys() - ({"additionalProperties"} if "properties" not in part else set()):
                node[key] = part[key]
        node["type"] = "object"


def _declare_required(node: Schema) -> None:
    """A required name may be missing from the properties. Gemini would refuse that, and no call could pass."""
    if "properties" in node or node.get("type") == "object":
        extra = node.get("additionalProperties")
        for name in node.get("required", ()):
            node.setdefault("properties", {}).setdefault(name, dict(extra) if isinstance(extra, dict) else {})


def _flatten_root(root: Schema) -> None:
    """Providers take no union as a whole. It becomes one object of all its members' properties, and a note."""
    refused = [key for key in _NOT_AT_THE_ROOT if key in root]
    notes = [f"{key}: {json.dumps(root.pop(key), ensure_ascii=False)}" for key in refused]
    if "anyOf" in root:
        members = alternatives({"anyOf": root.pop("anyOf")}, root.get("$defs", {}))
        members = [member for member in members if member.get("type") != "null"]
        if not members or any(member.get("type", "object") != "object" for member in members):
            raise ValueError("its arguments may be something other than an object")
        forms: dict[str, list[Schema]] = {}
        for member in members:
            for name, field in member.get("properties", {}).items():
                if field not in forms.setdefault(name, []):
                    forms[name].append(field)
        merged = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
        root["properties"] = merged | root.get("properties", {})
        needs = [member.get("required", []) for member in members]
        always = [name for name in needs[0] if all(name in each for each in needs)]
        root["required"] = list(dict.fromkeys([*root.get("required", ()), *always]))
        root["properties"] |= {name: {} for each in needs for name in each if name not in root["properties"]}
        if all(sets := [" and ".join(name for name in each if name not in always) for each in needs]):
            notes.append(f"Give {', or '.join(dict.fromkeys(sets))}.")
    if notes:
        root["description"] = " ".join([root.get("description", ""), *notes]).strip()
