"""Names of tools, ids of calls, and how a wrong name or value is shown to whoever wrote it."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # what every provider accepts


def new_call_id() -> str:
    """Nine letters and digits, which is the only form that Mistral's models accept."""
    return os.urandom(5).hex()[:9]


def quote(value: Any) -> str:
    """A glimpse of a value, for an error that has to stay short."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value[:60] if isinstance(value, str) else value, ensure_ascii=False, default=str)
    return text if len(text) <= 50 else text[:49] + "…"


def nearest(name: str, names: Iterable[str]) -> str:
    """Advice for a name that does not exist: the closest real one, or else the real ones."""
    import difflib

    names = list(names)
    if close := difflib.get_close_matches(name[:100], names, n=1):
        return f"did you mean {quote(close[0])}?"
    return f"the names are {quote_all(names)}" if names else "there are none"


def quote_all(choices: list[Any]) -> str:
    return ", ".join(map(quote, choices[:20])) + (", …" if len(choices) > 20 else "")
