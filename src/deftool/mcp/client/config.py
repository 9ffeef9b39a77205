"""The servers in an `mcpServers` file, in the forms that editors and other clients write."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deftool.core import Problem, ToolError
from deftool.mcp.client.targets import RemoteServer, split_command
from deftool.mcp.client.variables import Variables

# Names the files that this process's parents are serving, so that one which lists itself does not start for ever.
_ANCESTORS = "DEFTOOL_GATEWAYS"
# The paths of keys under which clients keep their servers.
_PLACES: tuple[list[str], ...] = (
    ["mcpServers"],
    ["servers"],
    ["mcp", "servers"],
    ["mcp.servers"],
    ["context_servers"],
    ["mcp"],
    [],
)
_TRANSPORTS = {"": "", "stdio": "", "local": "", "remote": "", "sse": "sse", "http": "http", "streamablehttp": "http"}
_KIND_NAMES: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
_URL_KEYS = ("url", "serverUrl", "httpUrl")


def read_config(target: Any) -> tuple[list[RemoteServer], list[Problem]]:
    """A faulty entry is a Problem; a faulty file raises."""
    config, file, text = target, None, ""
    if not isinstance(target, Mapping):
        config, text = _read(file := Path(os.path.expanduser(target)))
    path, variables = str(file or "mcpServers"), Variables(file, config)
    ancestors = [each for each in os.environ.get(_ANCESTORS, "").split(os.pathsep) if each]
    if file and (real := os.path.realpath(file)) in ancestors:
        raise ToolError(f"{path} starts a server that reads {path} again. Disable that entry, or move the others.")
    inherited = {_ANCESTORS: os.pathsep.join([*ancestors, real])} if file else {}
    servers, problems = [], []
    for name, written in _entries(config, path).items():
        line = _line_of(name, text)
        try:
            if not isinstance(written, Mapping):
                raise ValueError('its entry should look like {"command": ...} or {"url": ...}.')
            if not _is_true(written.get("disabled")) and _is_true(written.get("enabled", True)):
                servers.append(_server(name, written, variables, inherited, path, line))
        except (ValueError, ToolError) as error:
            problems.append(Problem(path=path, line=line, code="mcp-config", message=f"Server {name}: {error}"))
    return servers, problems


def _read(file: Path) -> tuple[Any, str]:
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))
        try:
            return json.loads(text), text
        except ValueError:  # comments or trailing commas. That reader is too slow for a large file that has none.
            import json5

            return json5.loads(text), text
    except (OSError, ValueError) as error:
        raise ToolError(f"Could not read {file} as JSON: {str(error).replace('<string>:', 'line ')}") from None


def _line_of(name: str, text: str) -> int:
    """Where this key first stands outside a comment, with or without quotes, or 0."""
    key = re.escape(name)
    found = re.search(rf"""(?m)^(?![ \t]*//).*?(?:"{key}"|'{key}'|(?<![\w$]){key})\s*:""", text)
    return text.count("\n", 0, found.start()) + 1 if found else 0


def _entries(config: Any, path: str) -> Mapping[str, Any]:
    for keys in _PLACES:
        found = config
        for key in keys:
            found = found.get(key) if isinstance(found, Mapping) else None
        if isinstance(found, Mapping) and (keys or _are_entries(found)):
            return found
    raise ToolError(f'{path} should look like {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')


def _are_entries(found: Mapping[str, Any]) -> bool:
    return bool(found) and all(
        isinstance(each, Mapping) and each.keys() & {"command", *_URL_KEYS} for each in found.values()
    )


def _server(
    name: str, entry: Mapping[str, Any], variables: Variables, inherited: dict[str, str], path: str, line: int
) -> RemoteServer:
    def text(value: Any) -> str:
        return variables.expand(value) if isinstance(value, str) else json.dumps(value)

    def field(kind: type, *keys: str) -> Any:
        key = next((key for key in keys if entry.get(key) is not None), None)
        if key and not isinstance(entry[key], kind):
            raise ValueError(f"{key}: this should be {_KIND_NAMES[kind]}.")
        return entry[key] if key else kind()

    def pairs(*keys: str) -> dict[str, str]:
        return {key: text(value) for key, value in field(dict, *keys).items() if value is not None}

    written, arguments = entry.get("command") or [], [text(each) for each in field(list, "args")]
    words = [text(each) for each in written] if isinstance(written, list) else [text(field(str, "command"))]
    if len(words) == 1 and not arguments and not os.path.exists(words[0]):  # some clients take a whole command line
        words = split_command(words[0])
    url, transport = text(field(str, *_URL_KEYS)), field(str, "type", "transport")
    if bool(words) == bool(url):
        raise ValueError('give it either a "command" or a "url".')
    if (kind := re.sub("[-_]", "", transport.lower())) not in _TRANSPORTS:
        raise ValueError(f"its type is {transport!r}, and only stdio, http and sse are supported.")
    folder = os.path.expanduser(text(field(str, "cwd")))
    return RemoteServer(
        name=name,
        path=path,
        line=line,
        command=[os.path.expanduser(words[0]), *words[1:], *arguments] if words else [],
        env=variables.read_env_file(text(field(str, "envFile"))) | pairs("env", "environment") | inherited,
        cwd=str(variables.working_folder / folder),
        url=url,
        headers=pairs("headers"),
        transport=_TRANSPORTS[kind],
        left_out=frozenset(map(str, field(list, "disabledTools", "excludeTools"))),
        only=None if entry.get("includeTools") is None else frozenset(map(str, field(list, "includeTools"))),
        secrets=variables.secrets,
    )


def _is_true(value: Any) -> bool:
    return value.strip().lower() not in ("false", "no", "0", "") if isinstance(value, str) else bool(value)
