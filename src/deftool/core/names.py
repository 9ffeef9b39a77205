"""Names of tools, ids of calls, and how a wrong name or value is shown to whoever wrote it."""

import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # what every provider accepts
_DECORATED = re.compile(
    r"(?:<[^<>]{1,40}>|\[TOOL_CALLS\]|\s|to=)*"  # a template's opening token
    r"(?:(?:functions?|tools?|default_api|api|mcp|namespace)[.:/]{1,2})*"
    r"([\w-]+)(?::\d+|\(\))?\s*(?:(?:<[/|｜]|\[ARGS\]).*)?",
    re.S,
)


def new_call_id(seed: str | None = None) -> str:
    """Nine letters and digits, which is the only form that Mistral's models accept. One seed always gives one id."""
    if seed is None:
        return os.urandom(5).hex()[:9]
    import hashlib

    return hashlib.sha256(seed.encode(errors="replace")).hexdigest()[:9]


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


def bare_name(name: str) -> str:
    """A tool's name without what some servers leave around it: `functions.lock:0`, `lock<|channel|>commentary`."""
    found = _DECORATED.fullmatch(name[:300].strip())
    return found[1] if found else name


def class_names(cls: type) -> tuple[str, ...]:
    """A class and its bases as "package.Class", to know another library's objects by without importing it."""
    return _class_names(cls)


@lru_cache(maxsize=1024)
def _class_names(cls: Any) -> tuple[str, ...]:
    modules = (str(base.__module__) for base in cls.__mro__)
    packages = ("pydantic.v1" if name.startswith("pydantic.v1") else name.partition(".")[0] for name in modules)
    return tuple(f"{package}.{base.__name__}" for package, base in zip(packages, cls.__mro__, strict=True))


def is_server_list(path: str | os.PathLike[str]) -> bool:
    """Whether a path names an `mcpServers` file rather than a plugin."""
    return os.fspath(path).lower().endswith((".json", ".jsonc", ".json5"))
