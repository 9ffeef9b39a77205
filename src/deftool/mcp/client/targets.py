"""From a command, a URL or an mcpServers file to the servers that it names."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic.aliases import AliasChoices

from deftool.core import Problem, ToolError, mask

Target = str | os.PathLike[str] | Sequence[str] | Mapping[str, Any]

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class ServerEntry(BaseModel, coerce_numbers_to_str=True):
    """How to reach one server, as clients' config files spell it."""

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = Field(default="", validation_alias=AliasChoices("url", "serverUrl"))
    headers: dict[str, str] = {}
    type: str = Field(default="", validation_alias=AliasChoices("type", "transport"))


@dataclass(frozen=True, kw_only=True)
class RemoteServer:
    name: str
    entry: ServerEntry = field(repr=False)
    path: str
    line: int = 0

    def mask(self, text: str) -> str:
        """Also hide the secrets that only this server's entry knows."""
        entry = self.entry
        words = [("", word) for word in (*entry.args, entry.url)]  # such as TOKEN=x, or a header
        flags = [(flag, value) for flag, value in pairwise(entry.args) if flag.startswith("-") and "=" not in flag]
        return mask(text, [*entry.env.items(), *entry.headers.items(), *words, *flags])

    def problem(self, code: str, message: str) -> Problem:
        return Problem(path=self.path, line=self.line, code=code, message=self.mask(message))


def is_config(target: Target) -> bool:
    if isinstance(target, str):  # "server --config x.json" is a command.
        return target.endswith(".json") and "://" not in target and (" " not in target or os.path.isfile(target))
    return isinstance(target, os.PathLike | Mapping)


def lone_server(target: str | Sequence[str]) -> RemoteServer:
    if isinstance(target, str) and re.match(r"https?://", target, re.IGNORECASE):
        address = re.split(r"[/?#]", target)[2].rpartition("@")[2]
        return RemoteServer(name=address, entry=ServerEntry(url=target), path=address)
    words = _split(target) if isinstance(target, str) else [os.fspath(word) for word in target]
    if not words:
        raise ToolError("Give an MCP server's command, its URL, or an mcpServers file.")
    return RemoteServer(name=Path(words[0]).name, entry=ServerEntry(command=words[0], args=words[1:]), path=words[0])


def read_config(target: Any) -> tuple[list[RemoteServer], list[Problem]]:
    """A faulty entry is a Problem; a faulty file raises."""
    config, path, text = target, "mcpServers", ""
    if not isinstance(target, Mapping):
        path = os.path.expanduser(target)
        try:
            config = json.loads(text := Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise ToolError(f"Could not read {path} as JSON: {error}") from None
    entries = config.get("mcpServers", config.get("servers")) if isinstance(config, Mapping) else None
    if not isinstance(entries, Mapping):
        raise ToolError(f'{path} should look like {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')

    servers, problems = [], []
    for name, written in entries.items():
        key = re.search(rf'"{re.escape(name)}"\s*:', text)
        line = text.count("\n", 0, key.start()) + 1 if key else 0
        if isinstance(written, Mapping) and written.get("disabled"):
            continue
        try:
            servers.append(RemoteServer(name=name, entry=_entry(written), path=path, line=line))
        except ValueError as error:
            problems.append(Problem(path=path, line=line, code="mcp-config", message=f"Server {name}: {error}"))
    return servers, problems


def _entry(written: Any) -> ServerEntry:
    try:
        entry = ServerEntry.model_validate(_expand(written))
    except ValidationError as error:  # Its own text would quote the values, which may be secret.
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'its entry'}: {fault['msg']}" for fault in error.errors())
        raise ValueError("; ".join(faults)) from None
    if bool(entry.command) == bool(entry.url):
        raise ValueError('give it either a "command" or a "url".')
    return entry


def _expand(value: Any) -> Any:
    """Fill in ${NAME}, ${env:NAME} and ${NAME:-default} from the environment."""
    if isinstance(value, Mapping):
        return {key: _expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item) for item in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    if (value := os.environ.get(match[1], match[2])) is None:
        raise ValueError(f"set the environment variable {match[1]}.")
    return value


def _split(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""  # Backslashes separate folders.
    try:
        return list(words)
    except ValueError as error:
        raise ToolError(f"Could not read the MCP server's command: {error}.") from None
