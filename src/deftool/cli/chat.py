"""deftool chat"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from deftool.cli.common import DEFAULT_PATHS, open_plugins, plugin_options

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Sequence

    from deftool.assistant.conversation import Conversation
    from deftool.assistant.display import Display

CLASHES = (("web", "voice"), ("web", "json"), ("web", "ask"), ("web", "yes"), ("voice", "ask"), ("voice", "yes"))
NEEDS = {"audio_in": "voice", "audio_out": "voice", "port": "web"}


@click.command("chat")
@plugin_options
@click.option(
    "--model",
    "-m",
    metavar="M",
    help="local (the default), FILE.gguf, OWNER/REPO, ollama:NAME, openai:NAME, anthropic:NAME, gemini:NAME, "
    "or an OpenAI-compatible URL or URL#NAME.",
)
@click.option("--no-stock", is_flag=True, help="Leave out the stock tools.")
@click.option("--ask", metavar="TEXT", help="Answer this one request, and leave.")
@click.option("--json", is_flag=True, help="Read one request a line, and print one JSON object a turn.")
@click.option("--yes", is_flag=True, help="Run tools that need confirmation without asking.")
@click.option("--resume", is_flag=True, help="Go on with the last conversation.")
@click.option("--voice", is_flag=True, help="Listen and speak.")
@click.option(
    "--audio-in",
    metavar="WAV",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="With --voice: listen to this file.",
)
@click.option(
    "--audio-out", metavar="WAV", type=click.Path(dir_okay=False, path_type=Path), help="With --voice: speak into this."
)
@click.option("--web", is_flag=True, help="Serve the web page on this machine.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), help="With --web: the port. Default: a free one.")
def command(paths: tuple[Path, ...], all_: bool, timeout: float, model: str | None, **options: Any) -> None:
    """Talk to an assistant that uses your plugins."""
    import asyncio
    import logging
    from dataclasses import replace

    from deftool.assistant.assembly import open_assistant
    from deftool.assistant.console import ending_in_order
    from deftool.assistant.display import Display, JsonDisplay
    from deftool.assistant.settings import Settings

    _check_usage({name for name, value in options.items() if value is not None and value is not False})
    logging.getLogger("deftool.plugins").addHandler(logging.NullHandler())  # Tracebacks are for --verbose.
    settings = Settings.load()
    settings = settings if model is None else replace(settings, model=model)
    lasting = options["ask"] is None  # A single request needs no reload, and must not use up a timer that is due.
    labelled = options["voice"] or _attended(options)
    display = JsonDisplay(_take_stdout()) if options["json"] else Display(f"{settings.name}: " if labelled else "")

    async def chat() -> bool:
        with ending_in_order():
            async with conversation:
                if options["resume"]:
                    await conversation.resume()
                return await _present(conversation, display, paths or DEFAULT_PATHS, options)

    with (
        open_plugins(paths, all_, timeout, watch=lasting, required=False) as plugins,
        open_assistant(plugins, settings, stock=not options["no_stock"], timers=lasting) as conversation,
    ):
        try:
            sys.exit(0 if asyncio.run(chat()) else 1)
        except KeyboardInterrupt:
            if not (options["web"] or options["voice"]):  # Ctrl-C is how those two are meant to end.
                raise


async def _present(
    conversation: "Conversation", display: "Display", paths: "Sequence[Path]", options: dict[str, Any]
) -> bool:
    from deftool.assistant.console import stdin_lines
    from deftool.assistant.terminal import Terminal

    settings, terminal = conversation.settings, Terminal(conversation, display, approve_all=options["yes"])
    if options["web"]:
        from deftool.assistant import web
        from deftool.evaluation import write_case

        workspace = web.Workspace(plugins=paths, write_case=write_case)
        await web.run(conversation, settings, port=options["port"] or 0, workspace=workspace)
    elif options["voice"]:
        from deftool.assistant import voice

        audio_in, audio_out = options["audio_in"], options["audio_out"]
        await voice.run(conversation, settings, audio_in=audio_in, audio_out=audio_out, show=display.show)
    elif _attended(options):
        await terminal.interact(paths)
    elif options["ask"] is None:
        return await terminal.follow(stdin_lines())
    else:
        return await terminal.follow(_only(options["ask"]), commands=False)
    return True


def _check_usage(given: set[str]) -> None:
    for one, other in CLASHES:
        if {one, other} <= given:
            raise click.UsageError(f"--{one} cannot be used with --{other}.")
    for option, needed in NEEDS.items():
        if option in given and needed not in given:
            raise click.UsageError(f"--{option.replace('_', '-')} needs --{needed}.")


def _attended(options: dict[str, Any]) -> bool:
    return options["ask"] is None and not options["json"] and sys.stdin.isatty() and sys.stdout.isatty()


def _take_stdout() -> TextIO:
    """From here on, whatever else is printed goes to stderr, a C library's output too."""
    output = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    return output


async def _only(request: str) -> "AsyncIterator[str]":
    yield request
