"""deftool lock and deftool diff"""

import dataclasses
import json
import sys
from pathlib import Path

import click

from deftool.cli.common import check_output, exit_on_errors, open_plugins, plugin_options, write_output
from deftool.core import plain

LOCK = "deftool.lock"
FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@plugin_options
@click.option("--output", "-o", type=FILE, default=LOCK, help=f"The file to write ({LOCK}).")
def lock(paths: tuple[Path, ...], all_: bool, timeout: float, output: Path) -> None:
    """Write down the tools' contract, for diff to compare with."""
    from deftool.contract import contract_of, write_lock

    check_output(output, paths)
    with open_plugins(paths, all_, timeout) as box:
        write_output(output, write_lock(contract_of(box)), box.problems)
    click.echo(plain(f"Wrote {output}. Tools: {len(box)}."), err=True)


@click.command()
@plugin_options
@click.option("--lock", "file", type=FILE, default=LOCK, help=f"The file to compare with ({LOCK}).")
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON.")
def diff(paths: tuple[Path, ...], all_: bool, timeout: float, file: Path, as_json: bool) -> None:
    """List what has changed since the lock was written. Fails if any of it is breaking."""
    from deftool.contract import compare, contract_of, read_lock

    locked = read_lock(file)
    with open_plugins(paths, all_, timeout) as box:
        changes = compare(locked, contract_of(box))
    breaking = sum(change.breaking for change in changes)
    if as_json:
        click.echo(json.dumps(list(map(dataclasses.asdict, changes)), indent=2))
    else:
        click.echo(plain("".join(f"{change}\n" for change in changes)), nl=False)
        click.echo(f"Changes: {len(changes)}. Breaking: {breaking}.", err=True)
    exit_on_errors(box.problems)
    sys.exit(1 if breaking else 0)
