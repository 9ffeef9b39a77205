"""`serve --print-config`: the entry for each client's config file."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

CLIENTS = ("claude-desktop", "cursor", "claude-code", "vscode")


def print_stdio_config(name: str, client: str | None, paths: Sequence[Path], confirm_tools: Sequence[str]) -> None:
    """This very command, in a form that needs neither the shell's PATH nor a `cwd`, which Claude Desktop ignores."""
    context = click.get_current_context()
    values = context.meta | context.params
    places = [str(path.absolute() if path.exists() else path) for path in paths]  # or `module:attribute`
    arguments = ["-m", "deftool", "serve", *places, "--directory", os.getcwd()]
    for option in given_options():
        if option.name in ("print_config", "client", "directory"):
            continue
        value = values[option.name or ""]
        if option.is_flag:
            arguments += option.opts[:1] if value else option.secondary_opts
        else:
            for each in value if option.multiple else [value]:
                arguments += [option.opts[0], str(each)]
    entry = {"command": sys.executable, "args": arguments}
    _print(name, client, {"type": "stdio", **entry} if client == "vscode" else entry)
    if confirm_tools:
        click.echo(
            f"Claude Desktop cannot be asked for approval (it has no elicitation), so it will always be denied "
            f"{', '.join(confirm_tools)}. To rely on its own prompts before each tool, add --trust-client.",
            err=True,
        )


def print_http_config(name: str, client: str | None, host: str, port: int, token_variable: str | None) -> None:
    if client == "claude-desktop":
        raise click.UsageError("Claude Desktop's config file takes only stdio servers. Leave out --http.")
    if port == 0:
        raise click.UsageError("A config file needs a fixed --port.")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    entry: dict[str, Any] = {"type": "http", "url": f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"}
    if token_variable:
        variable = token_variable if client == "claude-code" else f"env:{token_variable}"
        entry["headers"] = {"Authorization": f"Bearer ${{{variable}}}"}
    _print(name, client, entry)
    if client is None:
        click.echo(
            "This is for Cursor; --client gives others. Claude Desktop's file takes only stdio servers.", err=True
        )


def given_options() -> list[click.Option]:
    """The options that the user typed."""
    context = click.get_current_context()
    return [
        option
        for option in context.command.params
        if isinstance(option, click.Option)
        and context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
    ]


def _print(name: str, client: str | None, entry: dict[str, Any]) -> None:
    click.echo(json.dumps({"servers" if client == "vscode" else "mcpServers": {name: entry}}, indent=2))
