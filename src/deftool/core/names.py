"""Names of tools and files, ids of calls, and how a wrong name or value is shown to whoever wrote it."""

import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # what every provider accepts
_TEMPLATE_TOKEN = re.compile(
    r"(?:<\|(?:channel|constrain)\|> ?|\[CALL_ID\])\w*"  # these take a word with them
    r"|<function=|<[^<>{]{1,40}>|<[/|｜]\w*$|\[TOOL_CALLS\]|\[ARGS\]|\bto=|[\s\"'`>]"
)
_TEMPLATE_WORDS = ("assistant", "function", "json")
_NAMESPACE = r"(?:functions?|tools?|default_api|api|mcp|namespace|call)[.:/]{1,2}"
_QUALIFIED = re.compile(rf"(?:{_NAMESPACE})*([\w-]+)(?::\d+|\(\))?")
_OFFICE = "application/vnd.openxmlformats-officedocument"
_MEDIA_TYPES = {  # those that Python 3.11 lacks
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".md": "text/markdown",
    ".webp": "image/webp",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".m4a": "audio/mp4",
    **dict.fromkeys((".yaml", ".yml"), "application/yaml"),
    **dict.fromkeys((".log", ".toml", ".jsonl", ".sql"), "text/plain"),
}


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
    words = list(filter(None, _TEMPLATE_TOKEN.split(name))) if len(name) <= 300 else []
    words = [word for word in words if word not in _TEMPLATE_WORDS] or words
    # Anything more, such as arguments or a second name, leaves it unclear what was meant.
    found = _QUALIFIED.fullmatch(words[0]) if len(set(words)) == 1 else None
    return found[1] if found else name


def class_names(cls: type) -> tuple[str, ...]:
    """A class and its bases as "package.Class", to know another library's objects by without importing it."""
    return _class_names(cls)


@lru_cache(maxsize=1024)
def _class_names(cls: Any) -> tuple[str, ...]:
    modules = (str(base.__module__) for base in cls.__mro__)
    packages = ("pydantic.v1" if name.startswith("pydantic.v1") else name.partition(".")[0] for name in modules)
    return tuple(f"{package}.{base.__name__}" for package, base in zip(packages, cls.__mro__, strict=True))


def media_type_of(file_name: str) -> str:
    import mimetypes

    # A new MimeTypes knows only Python's own table, while Windows's registry calls a CSV file an Excel one.
    guess, compression = mimetypes.MimeTypes().guess_type(f"x/{file_name}")
    known = _MEDIA_TYPES.get(os.path.splitext(file_name)[1].lower(), guess)
    return known if known and not compression else "application/octet-stream"


def is_server_list(path: str | os.PathLike[str]) -> bool:
    """Whether a path names an `mcpServers` file rather than a plugin."""
    return os.fspath(path).lower().endswith((".json", ".jsonc", ".json5"))
