"""A llama.cpp grammar (GBNF) that admits only a tool's arguments: `(key=JSON, key=JSON)`.

It holds shapes, types and choices. Bounds and patterns are left to the toolbox, which refuses and says why.
"""

import json
from collections.abc import Sequence
from typing import Any

from deftool.assistant.models.local.notation import is_any_text, ordered_properties
from deftool.core import Schema

COMMON = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-cA-CefEF] [0-9a-fA-F]{3}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,30})
number ::= integer ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
any ::= string | number | boolean | null | "[" (any (", " any)*)? "]" | "{" (pair (", " pair)*)? "}"
pair ::= string ": " any
day ::= [0-9]{4} "-" [01] [0-9] "-" [0-3] [0-9]
clock ::= [0-2] [0-9] ":" [0-5] [0-9] (":" [0-5] [0-9])? ("Z" | [-+] [0-9]{2} ":" [0-9]{2})?
date ::= "\"" day "\""
time ::= "\"" clock "\""
date-time ::= "\"" day "T" clock "\""
"""
SCALARS = ("string", "integer", "number", "boolean", "null")
FORMATS = ("date", "time", "date-time")
LONGEST_COUNTED = 50  # llama.cpp unrolls a counted repeat, and refuses a long one.


def arguments_grammar(parameters: Schema, ending: str = "", bare: Sequence[str] = ()) -> tuple[str, str]:
    """The text that the arguments must start with, and the grammar of the rest, up to and with `ending`.

    The model reads a token twice as fast as it writes one, so the start goes in the prompt. Any argument may be null,
    which stands for "not given": a grammar that forced a value would force an invention. Text may be one of the `bare`
    numbers: refused `line=38`, the model would write null.
    """
    names = list(ordered_properties(parameters))
    labels = [f"{name}=" for name in names]
    # A token often holds the bracket and a word, so the start never ends in the bracket.
    start = f"({names[0]}" if names and names[0] in parameters.get("required", ()) else ""
    rules = _Grammar(parameters)
    root = rules.members(parameters, ["=", *labels[1:]] if start else labels, bare=bare)
    return start, "\n".join([f'root ::= {"" if start else literal("(")} {root} ")" {ending}', *rules.lines, COMMON])


def literal(text: str) -> str:
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(escaped)}"'


class _Grammar:
    def __init__(self, root: Schema) -> None:
        self.lines: list[str] = []
        definitions = root.get("$defs", {})
        self._references = {f"#/$defs/{name}": f"def{number}" for number, name in enumerate(definitions)}
        for rule, schema in zip(self._references.values(), definitions.values(), strict=True):
            self.lines.append(f"{rule} ::= {self._value(schema)}")

    def members(self, schema: Schema, labels: Sequence[str], bare: Sequence[str] | None = None) -> str:
        """The properties in order, the optional ones free to be left out, with commas between those present.

        `bare` is given for a tool's own arguments, which may also be null.
        """
        from_here = after_another = '""'
        for label, (name, part) in reversed(list(zip(labels, ordered_properties(schema).items(), strict=True))):
            value = self._value(part)
            if bare is not None:
                value = " | ".join([value, "null", *map(literal, bare if is_any_text(part) else ())])
            member = self._rule(f"{literal(label)} ({value})")
            required = name in schema.get("required", ())
            from_here = self._rule(f"{member} {after_another}" + ("" if required else f" | {from_here}"))
            after_another = self._rule(f'(", " {member}){"" if required else "?"} {after_another}')
        return from_here

    def _value(self, schema: Any) -> str:
        match schema:
            case {"$ref": reference}:
                return self._references.get(reference, "any")
            case {"const": value}:
                return literal(json.dumps(value, ensure_ascii=False))
            case {"enum": [_, *_] as values}:
                return self._rule(" | ".join(self._value({"const": value}) for value in values))
            case {"anyOf": [_, *_] as branches}:
                return self._rule(" | ".join(map(self._value, branches)))
            case {"type": "string", "format": name} if name in FORMATS:
                return str(name)
            case {"type": name} if name in SCALARS:
                return str(name)
            case {"prefixItems": [_, *_] as items}:
                return self._rule('"[" ' + ' ", " '.join(map(self._value, items)) + ' "]"')
            case {"type": "array"}:
                items = self._list(self._value(schema.get("items")), schema.get("minItems", 0), schema.get("maxItems"))
                return self._rule(f'"[" {items} "]"')
            case {"properties": _}:
                labels = [f"{json.dumps(name, ensure_ascii=False)}: " for name in ordered_properties(schema)]
                return self._rule(f'"{{" {self.members(schema, labels)} "}}"')
            case {"type": "object"}:
                names = schema.get("propertyNames")
                key = self._value({"type": "string"} | (names if isinstance(names, dict) else {}))
                pair = self._rule(f'{key} ": " {self._value(schema.get("additionalProperties"))}')
                return self._rule(f'"{{" {self._list(pair, 0, None)} "}}"')
        return "any"

    def _list(self, item: str, fewest: int, most: int | None) -> str:
        if most == 0:
            return '""'
        upper = most - 1 if most and most <= LONGEST_COUNTED else ""
        lower = min(max(fewest - 1, 0), LONGEST_COUNTED)
        return f'({item} (", " {item}){{{lower},{upper}}}){"" if fewest else "?"}'

    def _rule(self, body: str) -> str:
        name = f"r{len(self.lines)}"
        self.lines.append(f"{name} ::= {body}")
        return name
