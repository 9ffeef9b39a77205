"""How a parameter's default appears in its definition."""

import json
import math
import re
from typing import Any

from pydantic_core import to_json

from deftool.core import could_be_secret

_QUOTES = "\"'`“”‘’"
_STATED_AFTER = re.compile(r"\bdefaults?(?: value)?(?: to| is| of|:|=| =)? ?(?=(.{1,200}))", re.I)
_STATED_BEFORE = re.compile(r"(?<!\S)(\S+) (?:\((?:the )?default\)|by default)", re.I)
_LITERAL = re.compile(r"-?\d+(?:\.\d+)?(?![.,:/-]?\w| ?%)|true\b|false\b|([\"'])[^\"']*\1", re.I)


def shown_default(name: str, default: Any, description: str) -> Any:
    """The default as JSON data, or None where a definition leaves it out."""
    if type(default) not in (str, int, bool) and not (type(default) is float and math.isfinite(default)):
        try:
            if hasattr(default, "__next__"):  # showing it would use it up
                return None
            default = json.loads(to_json(default, inf_nan_mode="null"))
        except ValueError:
            return None
    if could_be_secret(name, default) or ("default" in description.lower() and states(description, default)):
        return None
    return default


def states(description: str, default: Any) -> bool:
    """Whether the description gives this very value as the default."""
    claims = _STATED_AFTER.findall(description) + _STATED_BEFORE.findall(description)
    return any(_matches(claim, default) for claim in claims)


def contradiction(description: str, default: Any) -> str | None:
    """The literal that the description gives as the default, if the real default is another."""
    if not states(description, default):
        for claim in _STATED_AFTER.findall(description):
            if literal := _LITERAL.match(claim.lstrip("`")):
                return literal[0]
    return None


def _matches(claim: str, default: Any) -> bool:
    claim = claim.lstrip(_QUOTES + "(")
    if type(default) in (int, float):
        number = _LITERAL.match(claim)
        return bool(number and number[0][-1].isdigit() and float(number[0]) == default)
    if not isinstance(default, str):
        claim, default = claim.lower(), json.dumps(default).lower()
    rest = claim[len(default) :]
    ends_there = rest[:1] in _QUOTES + ",;)" or rest[:2] in (".", ". ", ".)")
    return bool(default) and claim.startswith(default) and ends_there
