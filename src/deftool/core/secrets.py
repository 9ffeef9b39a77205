"""Keeping credentials out of what a model or a log reads."""

import os
import re
from collections.abc import Iterable
from typing import Any

MASK = "***"

_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|(?:key|token|(?<![a-z])(?:auth|pass|pat|sig)|_pwd|signature|cookie|dsn)"
    r"(?![a-z])|authorization|webhook|appid",
    re.I,
)
_SHORTEST_SECRET = 6
_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/?#\"']{1,512}(?=@)")
_QUERY_PAIR = re.compile(r"(?<=[?&;])([\w.-]{1,64})=[^\s&#\"'<>]+")
_KNOWN_SHAPES = re.compile(
    r"(?<=\bBearer )(?=[^\s]{0,40}[\d_.-])[\w.~+/=-]{8,}|(?<=\bBasic )(?=[^\s]{0,40}[\d=])[\w+/=]{12,}"
    r"|\b(?:sk-|ghp_|github_pat_|xox[abp]-|AKIA|AIza)[\w-]{16,}"
)


def mask(text: str, settings: Iterable[tuple[str, str]] = ()) -> str:
    """Hide credentials and keys in URLs, bearer tokens, and the values of variables whose names look secret.

    `settings` are names and values to treat like the environment's.
    """
    from urllib.parse import quote, quote_plus

    values = [value.strip() for name, value in (*os.environ.items(), *settings) if _SECRET_NAME.search(name)]
    values += [value.rpartition(" ")[2] for value in values]  # the token in "Bearer TOKEN"
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            raw = os.fsencode(value)
            for spelling in (value, repr(value)[1:-1], quote(raw, safe=""), quote_plus(raw)):
                text = text.replace(spelling, MASK)
    text = _URL_CREDENTIALS.sub(MASK, text)
    text = _QUERY_PAIR.sub(lambda pair: f"{pair[1]}={MASK}" if _SECRET_NAME.search(pair[1]) else pair[0], text)
    return _KNOWN_SHAPES.sub(MASK, text)


def could_be_secret(name: str, default: Any) -> bool:
    """Whether a default, such as `token=os.environ["TOKEN"]`, must stay out of a definition."""
    if isinstance(default, dict | list):
        return bool(default) and mask(str(default)) != str(default)
    if not isinstance(default, str) or len(default) < _SHORTEST_SECRET:
        return False
    if default.isalpha() and len(default) < 12 and not _SECRET_NAME.search(name):
        return False  # an ordinary word, which is not worth a walk through the environment
    return mask(default) != default or bool(re.search(r"secret|passw|api_?key|(?<![a-z])token$", name, re.I))
