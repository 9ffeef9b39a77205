"""Rewrite neutral schemas to fit a provider's rules, and report what cannot be made to fit."""

import json
from itertools import permutations
from typing import Any

from deftool.core import Schema, Tool
from deftool.formats.audit import Audit, Path
from deftool.formats.base import Rules
from deftool.schema import admits_null, alternatives, choices, map_entry, or_null, overlap, tuple_as_object

# Schemas share their parts, so a small one in memory can be enormous when written out.
MOST_NODES = 50_000
MOST_DEPTH = 100
TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null", list: "array"}


class TooLarge(Exception):
    """Ends the walk of one tool."""


class Walker:
    """Spells the tools of one request in turn. Each method takes the keywords it deals with out of `rest`."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.audit = Audit(rules)

    def spell(self, tool: Tool) -> Schema:
        rules, schema = self.rules, tool.parameters
        self.audit.begin(tool)
        if rules.names is None and rules.keywords is None:
            return schema
        self.defs: Schema = schema.get("$defs", {})
        self.nodes = self.references = 0
        self.in_defs = False
        try:
            spelled = self.walk({key: value for key, value in schema.items() if key != "$defs"}, (), 0, 0)
            if self.defs and rules.recursion:
                self.in_defs = True
                spelled["$defs"] = {name: self.walk(node, (name,), 0, 0) for name, node in self.defs.items()}
        except TooLarge as error:
            message = f"the schema has over {MOST_NODES:,} parts or {MOST_DEPTH} levels. Use simpler types."
            self.audit.report("schema-too-large", error.args[0][:1], message)
            return schema
        return schema if rules.keywords is None else spelled

    def walk(self, node: Schema | bool, path: Path, level: int, depth: int) -> Schema:
        """`level` counts the objects around the node, as providers do, and `depth` everything around it."""
        self.nodes += 1
        if self.nodes > MOST_NODES or depth > MOST_DEPTH:
            raise TooLarge(path)
        rest = dict(node) if isinstance(node, dict) else {}
        kind = rest.pop("type", None)
        spelled: Schema
        if "$ref" in rest:
            spelled = self.reference(rest, path)
        elif "enum" in rest or "const" in rest:
            spelled = self.choice(rest, path)
        elif kind == "object" or (kind is None and "properties" in rest):
            spelled = (self.record if "properties" in rest else self.map)(rest, path, level, depth + 1)
        elif kind == "array":
            spelled = self.array(rest, path, level, depth + 1)
        elif kind:
            spelled = {"type": kind}
        elif "anyOf" in rest:
            spelled = self.union(rest, path, level, depth + 1)
        else:
            spelled = {}
            self.audit.refuse(
                "untyped", path, "cannot describe a value of any type. Give it a type, as in dict[str, int]"
            )
        return self.finish(spelled, rest) if rest else spelled

    def finish(self, spelled: Schema, rest: Schema) -> Schema:
        """Keep the remaining keywords that the provider knows, and say the others in the description."""
        keywords, tests = self.rules.keywords, self.rules.keywords_if
        if keywords is None:
            return spelled
        if "$ref" in spelled:  # Nothing may stand beside a reference.
            spelled = {"anyOf": [spelled]}
        description, notes = rest.pop("description", ""), []
        for key, value in rest.items():
            known = key in keywords or (key in tests and tests[key](value))
            if known and ("type" in spelled or key == "default"):
                spelled[key] = value
            else:
                notes.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
        if notes:
            description = f"{description} ({', '.join(notes)})".lstrip()
        if description:
            spelled["description"] = description
        return spelled

    def reference(self, rest: Schema, path: Path) -> Schema:
        self.references += 1
        if not self.rules.recursion:
            self.audit.refuse("recursive", path, "has no recursive types. Use a flat list with parent ids")
        return {"$ref": rest.pop("$ref")}

    def choice(self, rest: Schema, path: Path) -> Schema:
        """Providers want a type beside each enum, so mixed choices become a union."""
        values = choices(rest) or []
        constant = "const" in rest and "const" in (self.rules.keywords or ())
        rest.pop("enum", None)
        rest.pop("const", None)
        groups: dict[str, list[Any]] = {}
        for value in values:
            groups.setdefault(TYPES.get(type(value), "object"), []).append(value)
        if "number" in groups:
            groups["number"] += groups.pop("integer", [])
        members: list[Schema] = []
        for kind, group in groups.items():
            if kind == "null":
                members.append({"type": kind})
            elif kind in ("array", "object") or (kind == "boolean" and not self.rules.boolean_choices):
                self.audit.refuse("choices", path, "takes only strings, numbers and booleans as choices. Use those")
                members.append({"type": kind, "items": {}} if kind == "array" else {"type": kind})
                rest["choices"] = values
            else:
                members.append({"type": kind, "const": group[0]} if constant else {"type": kind, "enum": group})
        if self.rules.tool_limits:
            characters = sum(len(str(value)) for value in values)
            self.audit.count("choices", len(values), path)
            self.audit.count("characters in names and choices", characters, path)
            self.audit.reach("characters in a list of over 250 choices", characters if len(values) > 250 else 0, path)
        return members[0] if len(members) == 1 else {"anyOf": members}

    def record(self, rest: Schema, path: Path, level: int, depth: int) -> Schema:
        rules, properties, required = self.rules, {}, list(rest.pop("required", ()))
        self.audit.reach("levels of objects", level + 1, path)
        for name, node in rest.pop("properties").items():
            here, references = (*path, name), self.references
            if rules.names and not rules.names.fullmatch(name):
                message = f"{rules.provider} needs names that match {rules.names.pattern}."
                self.audit.report("parameter-name", here, f"{message} Rename it, or give it a Field(alias=...).")
            spelled = self.walk(node, here, level + 1, depth)
            if name not in required:
                if rules.all_required:
                    required.append(name)
                    # A tag that defaults to its one value gets no null, which would hide the member it names.
                    is_tag = choices(node) == [node.get("default")]
                    spelled = spelled if is_tag or admits_null(spelled, self.defs) else or_null(spelled)
                else:
                    self.audit.count("optional parameters", 1, here)
            elif self.in_defs and self.references > references and not rules.required_recursion:
                required.remove(name)
                spelled = self.finish(spelled, {"description": spelled.get("description", ""), "required": True})
            if "anyOf" in spelled:
                self.audit.count("parameters with union types", 1, here)
            properties[name] = spelled
        if rules.tool_limits:
            self.audit.count("properties", len(properties), path)
            self.audit.count("characters in names and choices", sum(map(len, properties)), path)
        spelled = {"type": "object", "properties": properties, "required": required}
        extra = rest.pop("additionalProperties", False)
        if rules.strict:
            if extra is not False:
                self.audit.refuse(
                    "open-object", path, "has no objects with extra keys. Put those in a dict of their own"
                )
            spelled["additionalProperties"] = False
        elif extra is not False:
            spelled["additionalProperties"] = self.walk(extra, path, level + 1, depth) or True
        return spelled

    def map(self, rest: Schema, path: Path, level: int, depth: int) -> Schema:
        value = rest.pop("additionalProperties", True)
        if not self.rules.strict:
            return {"type": "object", "additionalProperties": self.walk(value, path, level + 1, depth) or True}
        for theirs, ours in (("minProperties", "minItems"), ("maxProperties", "maxItems")):
            if theirs in rest:
                rest[ours] = rest.pop(theirs)
        return {
            "type": "array",
            "items": self.record(map_entry(rest.pop("propertyNames", {}), value), path, level, depth),
        }

    def array(self, rest: Schema, path: Path, level: int, depth: int) -> Schema:
        items, prefix = rest.pop("items", {}), rest.pop("prefixItems", [])
        spelled: Schema = {"type": "array"}
        if prefix and not self.rules.strict:
            spelled["prefixItems"] = [self.walk(node, path, level, depth) for node in prefix]
        elif prefix and rest.get("maxItems") == len(prefix):
            del rest["maxItems"]
            return self.record(tuple_as_object(prefix, rest.pop("minItems", 0)), path, level, depth)
        elif prefix:  # A tuple with no end stays an array, and the description gives the order.
            rest["prefixItems"] = prefix
            items = {"anyOf": [*prefix, items]}
        elif rest.get("maxItems") == 0:
            items = {"type": "null"}
        return spelled | {"items": self.walk(items, path, level, depth)}

    def union(self, rest: Schema, path: Path, level: int, depth: int) -> Schema:
        members = [(node, self.walk(node, path, level, depth)) for node in rest.pop("anyOf")]
        if self.rules.strict:
            self.check_distinct([pair for pair in members if pair[0].get("type") in ("object", "array", None)], path)
        return {"anyOf": [spelled for _, spelled in members]}

    def check_distinct(self, members: list[tuple[Schema, Schema]], path: Path) -> None:
        """A call does not say which spelling it uses, so one member's must not read as another member."""
        for (node, spelled), (other, other_spelled) in permutations(members, 2):
            if overlap(node, other, self.defs):
                continue
            if overlap(spelled, {"anyOf": [other, other_spelled]}, self.defs):
                self.audit.refuse(
                    "ambiguous-union", path, "cannot tell this union's members apart. Use a parameter for each"
                )
                return
            if node.get("type") == "object" and spelled["type"] == "array":
                lists = [kind for kind in alternatives(other, self.defs) if kind.get("type") == "array"]
                if any(not kind.get("minItems") for kind in lists):
                    message = "in strict mode an empty dict arrives as an empty list. If that matters, split the union."
                    self.audit.report("empty-map", path, message, "warning")
