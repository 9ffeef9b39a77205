"""deftool test"""

import json
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deftool.cli.common import exit_on_errors, open_plugins, plugin_options
from deftool.core import plain

if TYPE_CHECKING:
    from deftool.evaluation import Attempt


@click.command("test")
@plugin_options
@click.option(
    "--cases",
    metavar="FILE",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The requests and their right calls, in TOML.",
)
@click.option("--model", "-m", metavar="M", default="local", help="Any model that chat takes (local).")
@click.option("--repeat", metavar="N", type=click.IntRange(1), default=1, help="Put each case this many times (1).")
@click.option(
    "--pass-rate", metavar="R", type=click.FloatRange(0, 1), default=1.0, help="The share that must pass (1.0)."
)
@click.option("--stock", is_flag=True, help="Offer the assistant's stock tools too, as chat does.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
def command(
    paths: tuple[Path, ...],
    all_: bool,
    timeout: float,
    cases: Path,
    model: str,
    repeat: int,
    pass_rate: float,
    stock: bool,
    as_json: bool,
) -> None:
    """Put requests to a model, and score the calls that it makes. No tool is run."""
    import asyncio

    from deftool import Toolbox
    from deftool.assistant.display import brief
    from deftool.assistant.models.base import ModelError
    from deftool.assistant.settings import Settings
    from deftool.assistant.stock import load_stock
    from deftool.evaluation import aevaluate, read_cases

    numbers = count(1)

    def show(attempt: "Attempt") -> None:
        verdict = "ok  " if attempt.ok else "MISS"
        click.echo(plain(f"{next(numbers)}/{len(read) * repeat} {verdict} {brief(attempt.case.say, 80)}"), err=True)

    with open_plugins(paths, all_, timeout) as plugins, load_stock(Settings.load()) if stock else Toolbox() as ours:
        tools = Toolbox([ours, plugins], replace=True)
        read = read_cases(cases, tools)
        try:
            report = asyncio.run(aevaluate(tools, read, model, repeat=repeat, progress=show))
        except ModelError as error:
            raise click.ClickException(plain(str(error))) from error
    click.echo(json.dumps(report.as_data()) if as_json else report)
    exit_on_errors(plugins.problems)  # the model has then chosen among too few tools
    sys.exit(1 if report.pass_rate < pass_rate else 0)
