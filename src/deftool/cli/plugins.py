"""The commands for a plugin's author: new, list, schema and check."""

import dataclasses
import json
import shutil
import sys
from pathlib import Path

import click
from pydantic_core import to_json

from deftool import Tool, ToolError
from deftool.cli.common import (
    check_output,
    exit_on_errors,
    load_plugins,
    nearby,
    open_plugins,
    plugin_options,
    short,
    write_output,
)
from deftool.core import plain
from deftool.formats import FORMATS, FormatName

STARTER = '''"""A deftool plugin. Each function that is marked with @tool is offered to the model."""

from deftool import tool


@tool
def greet(name: str, excited: bool = False) -> str:
    """Greet someone by name.

    Args:
        name: Who to greet.
        excited: Whether to end with an exclamation mark.
    """
    print(f"[Miles is greeting {name}…]")
    return f"Hello, {name}{'!' if excited else '.'}"
'''

strict_option = click.option("--strict", is_flag=True, help="Use the provider's strict mode.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def new(file: Path) -> None:
    """Write a starter plugin. Never overwrites."""
    if file.suffix != ".py":
        raise click.BadParameter(f"a plugin is a Python file, such as {file.stem}.py", param_hint="FILE")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as opened:
            opened.write(STARTER)
    except FileExistsError:
        raise ToolError(f"{file} already exists, and was left as it is.") from None
    shown = f'"{file}"' if " " in str(file) else file
    click.echo(plain(f"Wrote {file}. Try it: deftool call {shown} greet name=world"))


@click.command("list")
@plugin_options
def list_(paths: tuple[Path, ...], all_: bool, timeout: float) -> None:
    """Show the tools as a table."""
    with open_plugins(paths, all_, timeout) as box:
        rows = [("TOOL", "WHERE", "DESCRIPTION"), *map(_row, box)]
    widths = [min(max(len(row[column]) for row in rows), 60) for column in (0, 1)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = (plain(f"{tool:{widths[0]}}  {where:{widths[1]}}  {text}".rstrip()) for tool, where, text in rows)
    if len(box):
        click.echo("\n".join(line if len(line) <= room else line[: room - 1] + "…" for line in lines))
    exit_on_errors(box.problems)


def _row(tool: Tool) -> tuple[str, str, str]:
    names = (name if name in tool.parameters["required"] else f"{name}?" for name in tool.parameters["properties"])
    summary = ("(asks first) " if tool.confirm else "") + tool.description.partition("\n")[0]
    place = f"{short(tool.path)}:{tool.line}" if tool.line else short(tool.path)
    return f"{tool.name}({', '.join(names)})", place, summary


@click.command()
@plugin_options
@click.option("--format", "-f", type=click.Choice(FORMATS), default="openai", help="Whose format (openai).")
@strict_option
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file instead.")
def schema(
    paths: tuple[Path, ...], all_: bool, timeout: float, format: FormatName, strict: bool, output: Path | None
) -> None:
    """Print the tools' definitions as JSON."""
    if output:
        check_output(output, paths)
    with open_plugins(paths, all_, timeout) as box:
        text = to_json(box.definitions(format, strict=strict), indent=2, ensure_ascii=True).decode()
    if output:
        write_output(output, text + "\n", box.problems)
    else:
        click.echo(text)
    exit_on_errors(box.problems)


@click.command()
@plugin_options
@click.option("--format", "-f", type=click.Choice(FORMATS), help="Also check this provider's limits.")
@strict_option
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def check(paths: tuple[Path, ...], all_: bool, timeout: float, format: str | None, strict: bool, as_json: bool) -> None:
    """Find mistakes in plugins, and say how to fix them."""
    from deftool.plugins import check

    with load_plugins(paths, all_, timeout) as box:
        problems = list(map(nearby, check(box, format or ("openai" if strict else None), strict)))
    if as_json:
        click.echo(json.dumps(list(map(dataclasses.asdict, problems)), indent=2))
    else:
        for problem in problems:
            click.echo(plain(str(problem)))
        errors = sum(problem.severity == "error" for problem in problems)
        click.echo(f"Tools: {len(box)}. Errors: {errors}. Warnings: {len(problems) - errors}.", err=True)
    exit_on_errors(problems)
