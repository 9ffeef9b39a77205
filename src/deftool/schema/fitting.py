"""Fitting parsed arguments to a neutral schema: repair what has one meaning, refuse the rest.

This checks shapes, names and choices. Bounds and patterns are left to the tool's own validator, if it has one.
"""

import json
import re
from decimal import Decimal
from typing import Any

from deftool.core import Schema, nearest, quote, quote_all
from deftool.schema.bounds import KEYWORDS, broken_bound
from deftool.schema.parsing import LongNumber, parse
from deftool.schema.spellings import map_from_entries, tuple_as_object, tuple_from_object
from deftool.schema.unions import choices

DECIMAL_PATTERN = r"^-?[0-9]+(\.[0-9]+)?$"
Fault = tuple[tuple[str | int, ...], str]  # where, and what was expected

_KIND_OF = {str: "string", bool: "boolean", int: "integer", list: "array", dict: "object", type(None): "null"}
_WORDS = {"boolean": "true or false", "integer": "an integer", "array": "a list", "object": "an object", "null": "null"}
_DATES = {"date": "a date such as 2030-12-31", "date-time": "a date and time such as 2030-12-31T18:30:00"}
_NUMERIC = re.compile(r"\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*")
_ENOUGH_FAULTS = 20


class Misfit(Exception):
    def __init__(self, faults: list[Fault], *, wrong_kind: bool = False) -> None:
        self.faults = faults
        self.wrong_kind = wrong_kind


def repair(value: Any, schema: Schema, *, bounds: bool = False) -> Any:
    """The value in the shape that the schema asks for. Raises Misfit with every fault found."""
    return (_BoundedFitter if bounds else _Fitter)(schema.get("$defs", {})).fit(value, schema)


def _key(value: Any) -> Any:
    """Equal for values that are equal as JSON, where `true` is not 1."""
    if isinstance(value, dict | list):
        return "data", json.dumps(value, sort_keys=True)
    return ("bool", value) if isinstance(value, bool) else value


class _Fitter:
    """`fit` returns the very same object when it has nothing to repair."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self.definitions = definitions
        self.outcomes: dict[tuple[int, str], tuple[Any, Any]] = {}
        self.indexes: dict[int, dict[Any, Any]] = {}  # by a schema's id, so that no choice is searched for twice
        self.unquotings = 0

    def fit(self, value: Any, schema: Schema) -> Any:
        if "$ref" in schema:
            return self.fit_recursive(value, schema["$ref"])
        if "enum" in schema or "const" in schema:
            return self.fit_choice(value, schema)
        if "anyOf" in schema and "type" not in schema:
            return self.fit_union(value, schema)
        wanted, kind = schema.get("type"), _KIND_OF.get(type(value), "number")
        if wanted == "object" and kind in ("object", "array"):
            return self.fit_object(value, schema)
        if wanted == "array" and kind in ("object", "array"):
            return self.fit_array(value, schema)
        if wanted == kind == "string" and schema.get("format") in _DATES and _NUMERIC.fullmatch(value):
            raise self.misfit(value, schema)  # pydantic would read "2024" as seconds since 1970
        if wanted in (kind, None):
            return value
        if (wanted, kind) == ("number", "integer") and value.bit_length() < 1024:
            return value
        if (wanted, kind) == ("integer", "number"):
            exact = Decimal(getattr(value, "text", repr(value)))
            if exact == int(exact):
                return int(exact)
        if kind == "string":
            return self.fit_text(value, schema)
        raise self.misfit(value, schema)

    def fit_text(self, text: str, schema: Schema) -> Any:
        """Take a value that was sent as JSON text out of its quotes."""
        self.unquotings += 1
        try:
            value = parse(text.lower() if text.strip().lower() in ("true", "false", "null") else text)
        except ValueError:
            raise self.misfit(text, schema) from None
        try:
            return self.fit(value, schema)
        except Misfit as misfit:
            raise self.misfit(text, schema) if misfit.wrong_kind else misfit from None

    def fit_choice(self, value: Any, schema: Schema) -> Any:
        if id(schema) not in self.indexes:
            self.indexes[id(schema)] = {_key(choice): choice for choice in reversed(choices(schema) or [])}
        index = self.indexes[id(schema)]
        if (key := _key(value)) in index:
            return value if type(index[key]) is type(value) else index[key]
        if not isinstance(value, str):
            raise self.misfit(value, schema)
        if len(value) > 1 and value[0] == value[-1] == "'" and value[1:-1] in index:
            return value[1:-1]
        return self.fit_text(value, schema)

    def fit_recursive(self, value: Any, reference: str) -> Any:
        # Each branch of a recursive union visits the same children; without this record that is exponential.
        key = (id(value), reference)
        if key not in self.outcomes:
            try:
                self.outcomes[key] = value, self.fit(value, self.definitions[reference.rpartition("/")[2]])
            except Misfit as misfit:
                self.outcomes[key] = value, misfit
        if isinstance(outcome := self.outcomes[key][1], Misfit):
            raise outcome
        return outcome

    def fit_union(self, value: Any, schema: Schema) -> Any:
        if isinstance(value, LongNumber) and any(each.get("pattern") == DECIMAL_PATTERN for each in schema["anyOf"]):
            return value.text
        repaired, near_misses, before = [], [], self.unquotings
        for branch in self.branches(value, schema):
            self.unquotings = 0
            try:
                fitted = self.fit(value, branch)
            except Misfit as misfit:
                near_misses += [] if misfit.wrong_kind else [(self.distance(value, branch, misfit), misfit)]
                continue
            if fitted is value:
                self.unquotings = before
                return value
            repaired.append((self.unquotings, fitted))
        if repaired:  # the reading that takes the fewest liberties
            count, fitted = min(repaired, key=lambda reading: reading[0])
            self.unquotings = before + count
            return fitted
        raise min(near_misses, key=lambda miss: miss[0])[1] if near_misses else self.misfit(value, schema)

    def branches(self, value: Any, union: Schema) -> list[Schema]:
        """The members worth trying. If a choice or a tag names just one, that is all."""
        if id(union) not in self.indexes:
            index = self.indexes[id(union)] = {}
            for branch in union["anyOf"]:
                for name, part in ((None, branch), *branch.get("properties", {}).items()):
                    for choice in choices(part) or ():
                        index.setdefault((name, _key(choice)), []).append(branch)
            every = (branch.get("properties", {}) for branch in union["anyOf"] if branch.get("type") != "null")
            tags = [{name for name, part in fields.items() if choices(part)} for fields in every]
            index["tags"] = set.intersection(*tags) if tags else set()
        index = self.indexes[id(union)]
        parts = [(tag, value[tag]) for tag in index["tags"] if tag in value] if type(value) is dict else [(None, value)]
        named = (index.get((name, _key(part)), ()) for name, part in parts if not isinstance(part, dict | list))
        members: list[Schema] = next((found for found in named if len(found) == 1), union["anyOf"])
        return members

    def distance(self, value: Any, branch: Schema, misfit: Misfit) -> tuple[bool, int]:
        """The branch that the model meant is the one whose tag it used, or else the one with the fewest faults."""
        tags = {name: each["const"] for name, each in branch.get("properties", {}).items() if "const" in each}
        return not isinstance(value, dict) or any(value.get(name) != tags[name] for name in tags), len(misfit.faults)

    def fit_array(self, value: Any, schema: Schema) -> Any:
        leading = schema.get("prefixItems", [])
        if isinstance(value, dict):  # strict mode's spelling of a tuple
            if not leading:
                raise self.misfit(value, schema)
            spelled = tuple_as_object(leading, schema.get("minItems", 0))
            return tuple_from_object(self.fit_object(value, spelled), spelled)
        if leading and not schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value)):
            raise Misfit([((), f"expected a list of {len(leading)} items, got {len(value)}")])
        faults: list[Fault] = []
        items, rest = [], schema.get("items", {})
        for index, item in enumerate(value if leading or rest else ()):
            items.append(self.fit_part(index, item, leading[index] if index < len(leading) else rest, faults))
        if faults:
            raise Misfit(faults)
        return value if all(new is old for new, old in zip(items, value, strict=False)) else items

    def fit_object(self, value: Any, schema: Schema) -> Any:
        fields, required = schema.get("properties", {}), schema.get("required", ())
        others = schema.get("additionalProperties", "patternProperties" in schema)
        if isinstance(value, list):
            try:
                joined = map_from_entries(value) if others and not fields else None
            except ValueError as error:
                raise Misfit([((), str(error))]) from None
            if joined is None:
                raise self.misfit(value, schema)
            value = joined
        faults: list[Fault] = []
        result = {}
        for name, item in value.items():
            if name in fields:
                if item is not None or name in required or self.admits_null(fields[name]):
                    result[name] = self.fit_part(name, item, fields[name], faults)
            elif others:
                result[name] = item if others is True else self.fit_part(name, item, others, faults)
            elif len(faults) < _ENOUGH_FAULTS:
                faults.append(((name,), f"unknown name; {nearest(name, fields)}"))
        for name in required:
            if name not in value:
                faults.append(((name,), f"missing; expected {self.expected(fields.get(name, {}))}"))
        if faults:
            raise Misfit(faults)
        return value if len(result) == len(value) and all(result[name] is value[name] for name in value) else result

    def fit_part(self, step: str | int, item: Any, schema: Schema, faults: list[Fault]) -> Any:
        try:
            return self.fit(item, schema)
        except Misfit as misfit:
            faults += [((step, *path), message) for path, message in misfit.faults]
            if len(faults) >= _ENOUGH_FAULTS:
                raise Misfit(faults[:_ENOUGH_FAULTS]) from None

    def admits_null(self, schema: Schema) -> bool:
        try:
            return self.fit(None, schema) is None
        except Misfit:
            return False

    def misfit(self, value: Any, schema: Schema) -> Misfit:
        return Misfit([((), f"expected {self.expected(schema)}, got {quote(value)}")], wrong_kind=True)

    def expected(self, schema: Schema) -> str:
        if "$ref" in schema:
            return self.expected(self.definitions[schema["$ref"].rpartition("/")[2]])
        if "const" in schema:
            return quote(schema["const"])
        if "enum" in schema:
            return f"one of {quote_all(schema['enum'])}"
        if "anyOf" in schema:
            return " or ".join(dict.fromkeys(map(self.expected, schema["anyOf"])))
        kind = schema.get("type", "value")
        return _DATES.get(schema.get("format", "")) or _WORDS.get(kind, f"a {kind}")


class _BoundedFitter(_Fitter):
    def fit(self, value: Any, schema: Schema) -> Any:
        fitted = super().fit(value, schema)
        if not KEYWORDS.isdisjoint(schema) and (expected := broken_bound(fitted, schema)):
            raise Misfit([((), f"expected {expected}, got {quote(fitted)}")])
        return fitted
