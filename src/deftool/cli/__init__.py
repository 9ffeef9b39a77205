"""The command line: parsing and printing only."""

import io
import sys
from typing import Any

import click

from deftool.cli import call, chat, contract, plugins, serve, test
from deftool.cli.common import show_log
from deftool.core import ToolError, plain
from deftool.extras import MissingExtra


class _Group(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would expand $NAME, %NAME% and globs in every argument, and so send a key to a model.
        return super().main(*args, windows_expand_args=False, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (MissingExtra, ToolError, OSError) as error:
            raise click.ClickException(plain(str(error))) from error

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "deftool",
    cls=_Group,
    commands=[
        plugins.new,
        plugins.list_,
        plugins.schema,
        call.command,
        plugins.check,
        test.command,
        contract.lock,
        contract.diff,
        serve.command,
        chat.command,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="deftool")
@click.option("--verbose", "-v", is_flag=True, help="Show what plugins print, on stderr.")
def main(verbose: bool) -> None:
    """A Python function is a tool for any language model. A file of them is a plugin."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if verbose:
        show_log()
