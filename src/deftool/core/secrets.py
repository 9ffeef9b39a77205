"""Keeping credentials out of what a model or a log reads."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

MASK = "***"
Setting = tuple[str, str]  # a name and its value

_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|(?:key|token|(?<![a-z])(?:auth|pass|pat|sig)|_pwd|signature|cookie|dsn)"
    r"(?![a-z])|authorization|webhook|appid|apikey",
    re.I,
)
_SHORTEST_SECRET = 6
_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/?#\"']{1,512}(?=@)")
_QUERY_PAIR = re.compile(r"(?<=[?&;])([\w.-]{1,64})=[^\s&#\"'<>]+")
_KNOWN_SHAPES = re.compile(
    r"(?<=\bBearer )(?=[^\s]{0,40}[\d_.-])[\w.~+/=-]{8,}|(?<=\bBasic )(?=[^\s]{0,40}[\d=])[\w+/=]{12,}"
    r"|\b(?:sk-|ghp_|github_pat_|xox[abp]-|AKIA|AIza)[\w-]{16,}"
)
# TOKEN=x, X-Api-Key: x, "token": "x" or Authorization: Bearer x, inside a longer value.
_INNER_PAIR = r"""(?<![\w-])([\w-]{1,64})["']?(?==|:) ?(?=. ?["']?(?:(?:Bearer|Basic|Token) )?([^\s"'&;,]+))"""
_DOTENV_LINE = r"""(?m)^[ \t]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)"""

_dotenv_files = [".env"]


def mask(text: str, settings: Iterable[Setting] = ()) -> str:
    """Hide credentials and keys in URLs, bearer tokens, and the values of settings whose names look secret.

    Those settings are the environment's, the `.env` files' and the given ones.
    """
    # Decoding the whole environment takes ten times as long as seeing that its raw form is unchanged.
    known = _environments_secrets(*getattr(os.environ, "_data", os.environ).items())
    known = known.union(*(_secrets(*setting) for setting in (*_from_files(), *settings)))
    for secret in sorted((secret for secret in known if secret in text), key=len, reverse=True):
        text = text.replace(secret, MASK)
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


def mask_dotenv_of(folders: Iterable[str]) -> None:
    """From now on, also mask the secrets in these folders' `.env` files. The working folder's always are."""
    _dotenv_files.extend(os.path.join(folder, ".env") for folder in folders)


def read_dotenv(path: str) -> list[Setting]:
    """The settings in a `.env` file, if there is one, as far as masking needs them."""
    if not os.access(path, os.R_OK):
        return []
    try:
        status = os.stat(path)
        return _parse_dotenv(os.path.abspath(path), status.st_mtime_ns, status.st_size) if status.st_size else []
    except OSError:
        return []


@lru_cache(maxsize=64)
def _parse_dotenv(path: str, *version: int) -> list[Setting]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return [(name, "".join(value)) for name, *value in re.findall(_DOTENV_LINE, file.read())]


def _from_files() -> Iterator[Setting]:
    """pydantic-settings reads its files without touching the environment, so they are read here too."""
    paths = list(_dotenv_files)
    base: Any = getattr(sys.modules.get("pydantic_settings"), "BaseSettings", None)
    classes = base.__subclasses__() if base else []
    for cls in classes:
        classes += cls.__subclasses__()
        files = cls.model_config.get("env_file") or []
        paths += [os.path.expanduser(str(each)) for each in (files if isinstance(files, list | tuple) else [files])]
    for path in dict.fromkeys(paths):
        yield from read_dotenv(path)


@lru_cache(maxsize=1)
def _environments_secrets(*version: object) -> frozenset[str]:
    return frozenset[str]().union(*(_secrets(*setting) for setting in list(os.environ.items())))


@lru_cache(maxsize=4096)
def _secrets(name: str, value: str) -> frozenset[str]:
    """The secrets in one setting, in each spelling that an error may show."""
    from urllib.parse import quote, quote_plus, unquote

    found = [inner for key, inner in re.findall(_INNER_PAIR, value[:10_000]) if _SECRET_NAME.search(key)]
    passwords = [credentials.partition(":")[2] for credentials in _URL_CREDENTIALS.findall(value)]
    found += [*passwords, *map(unquote, passwords)]
    if _SECRET_NAME.search(name):
        found += [value.strip(), *(value.split()[1:] if value.count(" ") == 1 else ()), *value.splitlines()]
    raws = {secret: secret.encode(errors="replace") for secret in found if len(secret.strip()) >= _SHORTEST_SECRET}
    return frozenset(
        spelling for each, raw in raws.items() for spelling in (each, repr(each)[1:-1], quote(raw, ""), quote_plus(raw))
    )
