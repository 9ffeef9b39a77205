"""deftool call"""

import json
import mimetypes
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import click

from deftool import Action, Call, File, Image, Progress, Tool
from deftool.cli.common import EXISTING, exit_on_errors, open_plugins, show_log, treat_stop_as_interrupt, worker_options
from deftool.core import plain

_PAIR = re.compile(r"([\w.$-]+)=(.*)", re.S)


@click.command("call")
@click.argument("path", type=EXISTING)
@click.argument("name")
@click.argument("arguments", metavar="[JSON | NAME=VALUE...]", nargs=-1)
@worker_options
@click.option("--yes", "-y", is_flag=True, help="Approve a tool that asks first.")
@click.option(
    "--save",
    "--images",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save returned images and files in this folder.",
)
def command(
    path: Path, name: str, arguments: Sequence[str], all_: bool, timeout: float, yes: bool, save: Path | None
) -> None:
    """Run one tool. Its arguments are name=value pairs, one JSON object, or - to read that from stdin."""

    def approve(request: Call) -> bool | str:
        if yes:
            return True
        if not sys.stdin.isatty():
            return "it needs approval. Pass --yes to give it."
        return click.confirm(plain(f"Run {request.name} with {json.dumps(request.arguments)}?"), err=True)

    def show(event: Action | Progress) -> None:
        if text := event.text if isinstance(event, Action) else event.message:
            click.echo(plain(text), err=True)

    pairs = [_PAIR.fullmatch(argument) for argument in arguments]
    if len(pairs) > 1 and not all(pairs):
        odd = arguments[pairs.index(None)]
        raise click.UsageError(plain(f"{odd!r} is not name=value. If it is part of one value, put that in quotes."))
    show_log()
    treat_stop_as_interrupt()
    with open_plugins([path], all_, timeout) as box:
        if (tool := box.get(name)) is None:
            exit_on_errors(box.problems)
        given: Any = arguments[0] if arguments else ""
        if given == "-":
            given = sys.stdin.buffer.read(box.limits.argument_bytes + 1)
        elif tool and any(pairs):
            given = _from_pairs([(pair[1], pair[2]) for pair in pairs if pair], tool)
        result = box.call(name, given, approve=approve, listener=show)
    click.echo(plain(result.text), err=not result.ok)
    media: list[Image | File] = [*result.images, *result.files]
    if save:
        for each in media:
            click.echo(plain(f"Saved {_save(each, save, name)}"), err=True)
    elif media:
        click.echo("To save the images and files, pass --save FOLDER.", err=True)
    sys.exit(0 if result.ok else 1)


def _from_pairs(pairs: list[tuple[str, str]], tool: Tool) -> dict[str, Any]:
    """Each value goes as text, which is repaired to its parameter's type. A list is its name, once for each item."""
    values: dict[str, list[Any]] = {}
    for name, text in pairs:
        values.setdefault(name, []).append(text)
    arguments = {}
    for name, texts in values.items():
        schema = tool.parameters["properties"].get(name, {})
        kinds = {member.get("type") for member in schema.get("anyOf", [schema])} - {"null"}
        is_list = len(texts) > 1 or (kinds == {"array"} and not texts[0].lstrip().startswith("[") and texts != ["null"])
        arguments[name] = texts if is_list else texts[0]
        if not is_list and not schema.keys() & {"type", "anyOf", "enum", "const", "$ref"}:  # nothing to repair it by
            with suppress(ValueError):
                arguments[name] = json.loads(texts[0])
    return arguments


def _save(media: Image | File, folder: Path, tool: str) -> Path:
    """Never overwrites, and never leaves the folder, whatever the file is called."""
    if isinstance(media, File):
        name = Path(re.sub(r"[^\w .-]", "_", re.split(r"[/\\]", media.name)[-1]).strip(" .")[-150:] or "file")
        names = (name.name if number == 1 else f"{name.stem}-{number}{name.suffix}" for number in count(1))
    else:
        names = (f"{tool}-{number}{mimetypes.guess_extension(media.media_type) or ''}" for number in count(1))
    folder.mkdir(parents=True, exist_ok=True)
    path = next(folder / name for name in names if not (folder / name).exists())
    path.write_bytes(media.data)
    return path
