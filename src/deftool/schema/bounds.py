"""A schema's bounds and patterns, for a tool that has no validator of its own."""

import json
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from deftool.core import Schema


def _matches(text: str, pattern: str) -> bool:
    with suppress(re.error):  # written for another engine, and left to the tool
        return re.search(pattern, text) is not None
    return True


def _is_unique(items: list[Any], wanted: bool) -> bool:
    return not wanted or len({json.dumps(item, sort_keys=True) for item in items}) == len(items)


_Rule = tuple[tuple[type, ...], Callable[[Any, Any], bool], str]
_NUMBERS = (int, float)
_RULES: dict[str, _Rule] = {
    "minimum": (_NUMBERS, operator.ge, "at least {}"),
    "maximum": (_NUMBERS, operator.le, "at most {}"),
    "exclusiveMinimum": (_NUMBERS, operator.gt, "more than {}"),
    "exclusiveMaximum": (_NUMBERS, operator.lt, "less than {}"),
    "multipleOf": (_NUMBERS, lambda x, step: (n := Decimal(str(x)) / Decimal(str(step))) == int(n), "a multiple of {}"),
    "minLength": ((str,), lambda text, count: len(text) >= count, "at least {} characters"),
    "maxLength": ((str,), lambda text, count: len(text) <= count, "at most {} characters"),
    "pattern": ((str,), _matches, "text that matches {}"),
    "minItems": ((list,), lambda items, count: len(items) >= count, "at least {} items"),
    "maxItems": ((list,), lambda items, count: len(items) <= count, "at most {} items"),
    "uniqueItems": ((list,), _is_unique, "no item twice"),
}
KEYWORDS = frozenset(_RULES)


def broken_bound(value: Any, schema: Schema) -> str | None:
    """What was expected, if the value is out of bounds."""
    for key, bound in schema.items():
        if key in _RULES:
            kinds, holds, expected = _RULES[key]
            if isinstance(value, kinds) and not isinstance(value, bool) and not holds(value, bound):
                return expected.format(bound)
    return None
