"""Reading JSON as model servers really send it. A slip is mended only if it has one meaning."""

import json
import math
import re
from typing import Any

_PYTHON_TOKEN = re.compile(
    r"""
    "(?:[^"\\]|\\.)*+"?              # JSON's own text, which stays as it is
    | (?P<text>'(?:[^'\\]|\\.)*+'?)
    | \b(?:True|False|None)\b
    | [()]
    | (?<=[^\s,(\[{])\s*+(?P<comma>,)(?=\s*+[])}])  # a comma after the last item
    | (?P<key>\b\d++(?=\s*+:))
    """,
    re.S | re.X,
)
_IN_JSON = {"True": "true", "False": "false", "None": "null", "(": "[", ")": "]"}
_PYTHON_ESCAPE = re.compile(r"""\\(?:x(?P<byte>[0-9a-f]{2})|U(?P<wide>[0-9a-f]{8})|.)|\"""", re.S)


class LongNumber(float):
    """A number with more digits than a float holds, which a Decimal or an int parameter must get in full."""

    text: str


def _parse_float(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:20]} is not a finite number")
    if len(text) > 16:
        number = LongNumber(number)
        number.text = text
    return number


_DECODER = json.JSONDecoder(parse_float=_parse_float, parse_constant=_parse_float, strict=False)  # raw line breaks too


def parse(text: str) -> Any:
    """Raises ValueError with what is wrong with the text as JSON."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        try:
            return _one_value(_python_as_json(text.strip()))
        except json.JSONDecodeError:
            raise error from None


def _one_value(text: str) -> Any:
    """A server that joins a stream's pieces wrongly sends one object twice, or an empty one first."""
    first, end = _DECODER.raw_decode(text)
    if end == len(text):
        return first
    objects, end = {}, 0
    while end < len(text):
        value, end = _DECODER.raw_decode(text, end)
        if not isinstance(value, dict):
            raise json.JSONDecodeError("Extra data", text, end)
        if value:
            objects[json.dumps(value, sort_keys=True)] = value
        if len(objects) > 1:
            raise ValueError("there are two different objects")
        end = json.decoder.WHITESPACE.match(text, end).end()  # type: ignore[attr-defined]
    return next(iter(objects.values()), {})


def _python_as_json(text: str) -> str:
    """Such as `{'tags': ('a', 'b'), 'all': True}`. It is respelled, so nothing is evaluated."""

    def escape(found: re.Match[str]) -> str:
        if code := found["byte"] or found["wide"]:
            return json.dumps(chr(min(int(code, 16), 0x10FFFF)))[1:-1]
        return {'"': '\\"', "\\'": "'"}.get(found[0], found[0])

    def token(found: re.Match[str]) -> str:
        if (quoted := found["text"]) and len(quoted) > 1 and quoted.endswith("'"):
            return f'"{_PYTHON_ESCAPE.sub(escape, quoted[1:-1])}"'
        if found["key"]:
            return f'"{found["key"]}"'
        return "" if found["comma"] else _IN_JSON.get(found[0], found[0])

    return _PYTHON_TOKEN.sub(token, text)
