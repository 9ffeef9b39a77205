"""The ways that a case can describe an argument's value, and whether a model's value fits one."""

import json
import re
from datetime import date, time
from typing import Any

KINDS = ("pattern", "any", "one_of", "json")
LEFT_OUT = object()


def kind_of(wanted: Any) -> str | None:
    """Which of KINDS this is, such as `{ pattern = "…" }`. None for a plain value."""
    return key if isinstance(wanted, dict) and len(wanted) == 1 and (key := next(iter(wanted))) in KINDS else None


def fits(value: Any, wanted: Any) -> bool:
    match kind_of(wanted):
        case "any":
            return True
        case "one_of":
            return any(fits(value, each) for each in wanted["one_of"])
        case "json":
            return bool(json.loads(wanted["json"]) == (None if value is LEFT_OUT else value))
        case "pattern":
            if value is LEFT_OUT:
                return False
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            return re.search(wanted["pattern"], text, re.I) is not None
    match wanted:
        case dict():
            keys = value.keys() | wanted.keys() if isinstance(value, dict) else None
            return keys is not None and all(k in wanted and fits(value.get(k, LEFT_OUT), wanted[k]) for k in keys)
        case list():
            return isinstance(value, list) and len(value) == len(wanted) and all(map(fits, value, wanted))
        case str():
            return isinstance(value, str) and value.casefold().split() == wanted.casefold().split()
        case date() | time():
            try:
                return bool(type(wanted).fromisoformat(value) == wanted)
            except (TypeError, ValueError):
                return False
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


def mistakes(wanted: Any) -> list[str]:
    """What is wrong with a description, at any depth."""
    match kind_of(wanted), wanted:
        case "any", {"any": flag}:
            return [] if flag is True else ["write { any = true }"]
        case "one_of", {"one_of": choices}:
            return mistakes(choices) if isinstance(choices, list) and choices else ["one_of needs a list of values"]
        case "pattern" | "json" as kind, _:
            try:
                (re.compile if kind == "pattern" else json.loads)(wanted[kind])
            except (re.error, TypeError, ValueError) as error:
                return [f"this {kind} cannot be read: {error}"]
        case _, dict() | list():
            return [each for part in _parts(wanted) for each in mistakes(part)]
    return []


def is_plain(wanted: Any) -> bool:
    """Whether this is one value, with none of KINDS at any depth."""
    return not kind_of(wanted) and all(map(is_plain, _parts(wanted)))


def _parts(wanted: Any) -> list[Any]:
    return list(wanted.values()) if isinstance(wanted, dict) else wanted if isinstance(wanted, list) else []
