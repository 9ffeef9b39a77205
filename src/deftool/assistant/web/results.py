"""A result for people: all of it, where a model gets only the start, and as a table or indented JSON."""

import json
from decimal import Decimal
from typing import Any

from pydantic_core import to_json

from deftool.assistant.web.outbox import Json
from deftool.calls import as_json
from deftool.core import File, Result

# How much is shown at first, and how much each request for more adds.
FIRST_ROWS, MORE_ROWS = 100, 10_000
FIRST_CHARACTERS, MORE_CHARACTERS = 20_000, 2_000_000
MOST_COLUMNS = 50
CELL_CHARACTERS = 500


def present(result: Result, more: int) -> Json:
    """`more` is how often the user has asked for more. Values travel as text: JavaScript would round a long integer."""
    whole = _whole_text(result)
    data = _structure(whole)
    length = MORE_CHARACTERS * more or FIRST_CHARACTERS
    text = whole if data is None else _indented(data, length)
    return {
        "text": text[:length],
        "is_json": data is not None,
        "has_more": len(text) > length,
        "table": _table(data, MORE_ROWS * more or FIRST_ROWS),
        "characters": len(whole),
        "characters_for_model": len(result.text),
    }


def as_file(result: Result, tool: str) -> File:
    whole = _whole_text(result)
    return File(data=whole.encode(errors="replace"), name=f"{tool}.{'txt' if _structure(whole) is None else 'json'}")


def _whole_text(result: Result) -> str:
    if result.value is None or "\n[Cut: " not in result.text[-80:]:
        return result.text
    return result.value if isinstance(result.value, str) else to_json(as_json(result.value)).decode()


def _structure(text: str) -> dict[str, Any] | list[Any] | None:
    """None unless the text is a JSON object or list that can be written again with nothing lost."""

    def number(digits: str) -> float:
        if Decimal(digits) != Decimal(repr(value := float(digits))):
            raise ValueError("more digits than a float holds")
        return value

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("a repeated key")
        return found

    try:
        data = json.loads(text, parse_float=number, object_pairs_hook=members)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return data if isinstance(data, dict | list) else None


def _indented(data: Any, length: int) -> str:
    """All of it, or a little more than `length`."""
    pieces = []
    for piece in json.JSONEncoder(indent=2, ensure_ascii=False).iterencode(data):
        pieces.append(piece)
        if (length := length - len(piece)) < 0:
            break
    return "".join(pieces)


def _table(data: Any, count: int) -> Json | None:
    """The first `count` rows, if this is a list of records or the form that a data frame takes."""
    match data:
        case {"columns": list(columns), "rows": list(rows), **rest} if not rest and all(
            isinstance(row, list) and len(row) == len(columns) for row in rows
        ):
            shown = rows[:count]
        case [_, _, *_] if all(isinstance(record, dict) for record in data):
            rows, columns = data, list(dict.fromkeys(key for record in data for key in record))
            shown = [[record.get(key, "") for key in columns[:MOST_COLUMNS]] for record in data[:count]]
        case _:
            return None
    if not 0 < len(columns) <= MOST_COLUMNS:
        return None
    return {"columns": list(map(_cell, columns)), "rows": [list(map(_cell, row)) for row in shown], "total": len(rows)}


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= CELL_CHARACTERS else f"{text[:CELL_CHARACTERS]}…"
