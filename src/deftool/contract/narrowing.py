"""Whether every value that fits one neutral schema fits another, and if not, where. In doubt, the answer is no."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from deftool.core import Schema, quote, quote_all
from deftool.schema import choices

Place = tuple[str, ...]
KEYS = "(its keys)"  # the step from a map to its keys
_MOST_STEPS = 100_000
_KINDS = ("null", "boolean", "number", "string", "array", "object")
_KIND_OF = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_COUNTS = {"string": "Length", "array": "Items", "object": "Properties"}
# Keywords that restrict a value in ways that are not worked out here.
_OPAQUE = {
    *("not", "allOf", "if", "then", "else", "contains", "minContains", "maxContains", "patternProperties"),
    *("dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"),
}


class Loss(NamedTuple):
    place: Place
    kind: str  # name, required, choices, type, keyword or unknown
    old: str = ""
    new: str = ""


def losses(old: Schema, new: Schema, *, open_objects: bool = False, names_only: bool = False) -> list[Loss]:
    """What `old` admits and `new` may not.

    With `open_objects`, `new` also admits names that it does not list. With `names_only`, no bound counts.
    """
    try:
        return list(dict.fromkeys(_Comparison(old, new, open_objects, names_only).of(old, new, ())))
    except RecursionError:
        return [Loss((), "unknown", "it is too complex")]


def show_place(root: str, place: Place) -> str:
    steps = (step if step == "[]" else f".{step}" for step in (root, *place) if step)
    return "".join(steps).lstrip(".") or "the arguments"


class _Comparison:
    def __init__(self, old: Schema, new: Schema, open_objects: bool, names_only: bool) -> None:
        self.old_defs, self.new_defs = old.get("$defs", {}), new.get("$defs", {})
        self.same_defs = _same(self.old_defs, self.new_defs)
        self.open_objects, self.names_only, self.steps = open_objects, names_only, 0
        self.assumed: list[tuple[str, str]] = []  # the pairs that are being compared, so that recursive types end

    def of(self, old: Any, new: Any, place: Place) -> list[Loss]:
        old, new = ({} if each is True else each for each in (old, new))
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise RecursionError
        if self.same_defs and old == new and _same(old, new):
            return []
        if "$ref" in old or "$ref" in new:
            return self.of_references(old, new, place)
        if "anyOf" in old:
            return self.of_every_member(old, new, place)
        if (values := _values(old)) is not None:
            return self.of_values(values, new, place)
        if "type" not in old:
            found = (loss for kind in _KINDS for loss in self.of(old | {"type": kind}, new, place))
            return [Loss(place, "type", "any value", _named(new))] if any(found) else []
        if "anyOf" in new:
            return self.of(old, _without(new, "anyOf"), place) + self.of_best_member(old, new, place)
        if not _admits_kind(new, old["type"]) or choices(new) is not None:
            return [Loss(place, "type", _named(old), _named(new))]
        return list(self.of_one_kind(old, new, place))

    def of_references(self, old: Schema, new: Schema, place: Place) -> list[Loss]:
        if (pair := (json.dumps(old, sort_keys=True), json.dumps(new, sort_keys=True))) in self.assumed:
            return []
        self.assumed.append(pair)
        if "$ref" in old:
            found = self.of(_without(old, "$ref") | self.old_defs[_referred(old)], new, place)
        else:
            found = self.of(old, _without(new, "$ref"), place) + self.of(old, self.new_defs[_referred(new)], place)
        self.assumed.pop()
        return found

    def of_every_member(self, old: Schema, new: Schema, place: Place) -> list[Loss]:
        shared = _without(old, "anyOf")  # the keywords beside a union hold for every member
        if "anyOf" in new and (kept := _without(new, "anyOf")).keys() & {"properties", "type"}:
            return self.of(shared, kept, place) + self.of({"anyOf": old["anyOf"]}, {"anyOf": new["anyOf"]}, place)
        members = (each if "properties" in each.keys() & shared.keys() else shared | each for each in old["anyOf"])
        by_member = [self.of(member, new, place) for member in members]
        found = [loss for each in by_member for loss in each]
        if all(by_member):
            return found
        # Some member stays, so the type has not changed. It has lost the others.
        return [Loss(place, "choices", loss.old) if loss[:2] == (place, "type") else loss for loss in found]

    def of_best_member(self, old: Schema, new: Schema, place: Place) -> list[Loss]:
        """One member has to take it all. Failing that, the nearest member's losses are the ones worth telling."""
        attempts = []
        for member in new["anyOf"]:
            if not (found := self.of(old, member, place)):
                return []
            if not any(loss.place == place and loss.kind in ("type", "choices") for loss in found):
                attempts.append(found)
        nearest = min(
            attempts, key=lambda found: (any(loss.kind == "choices" for loss in found), len(found)), default=None
        )
        return nearest or [Loss(place, "choices", _named(old))]

    def of_values(self, values: list[Any], new: Schema, place: Place) -> list[Loss]:
        known = {_key(value) for value in choices(new) or ()}
        rest = _without(new, "enum", "const")
        lost = [each for each in values if (known and _key(each) not in known) or not self.takes(each, rest, place)]
        return [Loss(place, "choices", quote_all(lost))] if lost else []

    def takes(self, value: Any, new: Schema, place: Place) -> bool:
        """By way of a schema that fits little but that value."""
        if "$ref" in new:
            in_target = not self.of({"const": value}, self.new_defs[_referred(new)], place)
            return in_target and self.takes(value, _without(new, "$ref"), place)
        if "anyOf" in new:
            in_member = any(not self.of({"const": value}, member, place) for member in new["anyOf"])
            return in_member and self.takes(value, _without(new, "anyOf"), place)
        kind = _KIND_OF.get(type(value), "object")
        if not _admits_kind(new, kind):
            return False
        tight: Schema = {"minimum": value, "maximum": value} if kind in ("integer", "number") else {}
        tight |= {"minLength": len(value), "maxLength": len(value)} if kind == "string" else {}
        return not any(self.of_one_kind({"type": kind} | tight, new, place))

    def of_one_kind(self, old: Schema, new: Schema, place: Place) -> Iterator[Loss]:
        kind = old["type"]
        if kind == "object":
            yield from self.of_objects(old, new, place)
        elif kind == "array":
            # Each position that has a schema of its own, and one for all the rest.
            positions = max(len(each.get("prefixItems", ())) for each in (old, new)) + 1
            for at in range(int(min(positions, old.get("maxItems", positions)))):
                yield from self.of(_item(old, at), _item(new, at), (*place, "[]"))
        if self.names_only:
            return
        yield from (Loss(place, "keyword", _spelled(old, keys), _spelled(new, keys)) for keys in _tightened(old, new))
        # A pattern's properties decide which names the other keywords cover, so even losing them is a change.
        opaque = (_OPAQUE & new.keys()) | ({"patternProperties"} & old.keys())
        if opaque and not (self.same_defs and all(_same(old.get(key), new.get(key)) for key in _OPAQUE)):
            yield from (Loss(place, "unknown", key) for key in sorted(opaque))

    def of_objects(self, old: Schema, new: Schema, place: Place) -> Iterator[Loss]:
        before, after = old.get("properties", {}), new.get("properties", {})
        old_others, new_others = _other_names(old), _other_names(new) or self.open_objects
        if self.names_only and "properties" in new:
            new_others = False
        for name in dict.fromkeys([*before, *(after if old_others is not False else ())]):
            if name in after or new_others is not False:
                yield from self.of(before.get(name, old_others), after.get(name, new_others), (*place, name))
            else:
                yield Loss((*place, name), "name")
        if self.names_only:
            return
        if old_others is not False and new_others is False:
            yield Loss(place, "keyword", "room for any names", "only its own")
        elif old_others is not False:
            yield from self.of(old_others, new_others, (*place, "[]"))
        if "propertyNames" in new:
            old_keys, new_keys = ({"type": "string"} | each.get("propertyNames", {}) for each in (old, new))
            yield from self.of(old_keys, new_keys, (*place, KEYS))
        for name in new.get("required", ()):
            if name not in old.get("required", ()):
                yield Loss((*place, name), "required")


def _admits_kind(schema: Schema, kind: str) -> bool:
    return schema.get("type", kind) in (kind, "number" if kind == "integer" else kind)


def _referred(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _item(array: Schema, at: int) -> Any:
    prefix = array.get("prefixItems", [])
    return prefix[at] if at < len(prefix) else array.get("items", {})


def _other_names(schema: Schema) -> Any:
    """What an object admits under names that it does not list: a schema, True for anything, or False."""
    others = schema.get("additionalProperties", "properties" not in schema or "patternProperties" in schema)
    return True if others == {} else others


def _tightened(old: Schema, new: Schema) -> Iterator[tuple[str, ...]]:
    """The keywords of each bound that admits less than it did."""
    kind = old["type"]
    if kind in ("integer", "number"):
        for keys, sign in ((("minimum", "exclusiveMinimum"), 1), (("maximum", "exclusiveMaximum"), -1)):
            if _floor(new, keys, sign, kind) > _floor(old, keys, sign, kind):
                yield keys
        step = old.get("multipleOf", 1 if kind == "integer" else None)
        if "multipleOf" in new and (step is None or Fraction(str(step)) % Fraction(str(new["multipleOf"]))):
            yield ("multipleOf",)
    if counted := _COUNTS.get(kind):
        if new.get(f"min{counted}", 0) > old.get(f"min{counted}", 0):
            yield (f"min{counted}",)
        if new.get(f"max{counted}", math.inf) < old.get(f"max{counted}", math.inf):
            yield (f"max{counted}",)
    exact = {"string": ("pattern", "format"), "array": ("uniqueItems",), "integer": ("format",), "number": ("format",)}
    yield from ((key,) for key in exact.get(kind, ()) if new.get(key) and new[key] != old.get(key))


def _floor(schema: Schema, keys: tuple[str, str], sign: int, kind: str) -> tuple[float, bool]:
    """The lower bound and whether it is excluded; with a sign of -1, the upper bound as a lower one."""
    bounds = [
        (sign * schema[key], is_excluded) for key, is_excluded in zip(keys, (False, True), strict=True) if key in schema
    ]
    if kind == "integer":
        bounds = [(math.floor(bound) + 1 if is_excluded else math.ceil(bound), False) for bound, is_excluded in bounds]
    return max(bounds, default=(-math.inf, False))


def _values(schema: Schema) -> list[Any] | None:
    every: dict[Any, list[Any]] = {"boolean": [True, False], "null": [None]}
    return every.get(schema.get("type")) if (listed := choices(schema)) is None else listed


def _named(schema: Schema) -> str:
    if (listed := choices(schema)) is not None:
        return f"one of {quote_all(listed)}"
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(map(_named, schema["anyOf"])))
    if fields := schema.get("properties"):
        return f"an object with {quote_all(list(fields))}"
    return str(schema.get("type") or _referred(schema) or "restricted")


def _spelled(schema: Schema, keys: tuple[str, ...]) -> str:
    return " and ".join(f"{key} {quote(schema[key])}" for key in keys if key in schema) or f"no {keys[0]}"


def _without(schema: Schema, *keys: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keys}


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _same(one: Any, other: Any) -> bool:
    return _key(one) == _key(other)
