"""How to reach one server, and reading that from a command or a URL."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from deftool.core import Problem, ToolError, is_server_list, mask, shorten

Target = str | os.PathLike[str] | Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True, kw_only=True, repr=False)
class RemoteServer:
    """It has either a `command` or a `url`. `path` and `line` are where it was named."""

    name: str
    path: str
    line: int = 0
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str | None = None
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    transport: str = ""  # "http" or "sse"; if empty, the first is tried and then the second
    left_out: frozenset[str] = frozenset()
    only: frozenset[str] | None = None
    secrets: Sequence[str] = ()

    def mask(self, text: str) -> str:
        """Also hide the secrets that only this server's entry knows, and keep to the length of an error."""
        words = [("", word) for word in (*self.command, self.url)]  # such as TOKEN=x, or a header
        flags = [(flag, value) for flag, value in pairwise(self.command) if flag.startswith("-") and "=" not in flag]
        known = [*self.env.items(), *self.headers.items(), *words, *flags, *(("secret", each) for each in self.secrets)]
        return shorten(mask(text[:100_000], known))

    def offers(self, tool: str) -> bool:
        return tool not in self.left_out and (self.only is None or tool in self.only)

    def problem(self, code: str, message: str) -> Problem:
        return Problem(path=self.path, line=self.line, code=code, message=self.mask(message))


def is_config(target: Target) -> bool:
    if isinstance(target, str):  # "server --config x.json" is a command.
        return is_server_list(target) and "://" not in target and (" " not in target or os.path.isfile(target))
    return isinstance(target, os.PathLike | Mapping)


def lone_server(target: str | Sequence[str]) -> RemoteServer:
    if isinstance(target, str) and re.match(r"https?://", target, re.IGNORECASE):
        address = re.split(r"[/?#]", target)[2].rpartition("@")[2]
        return RemoteServer(name=address, url=target, path=address)
    words = split_command(target) if isinstance(target, str) else [os.fspath(word) for word in target]
    if not words:
        raise ToolError("Give an MCP server's command, its URL, or an mcpServers file.")
    return RemoteServer(name=Path(words[0]).name, command=words, path=words[0])


def split_command(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""  # Backslashes separate folders.
    try:
        return list(words)
    except ValueError as error:
        raise ToolError(f"Could not read the MCP server's command: {error}.") from None
