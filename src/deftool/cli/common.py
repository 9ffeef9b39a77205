"""What the commands share: finding plugins, and printing their problems."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

import deftool
from deftool import Problem, Toolbox
from deftool.core import plain

F = TypeVar("F", bound=Callable[..., Any])
DEFAULT_PATHS = (Path("plugin.py"), Path("plugins"))


class _PathOrObject(click.ParamType):  # type: ignore[type-arg]
    """A file, a folder, `file.py:attribute` or `module:attribute`."""

    name = "path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        from deftool.plugins import find_target

        if not find_target(value).path.exists():
            self.fail(plain(f"there is no file, folder or module {value!r}."), param, ctx)
        return Path(value)


EXISTING = _PathOrObject()


def worker_options(command: F) -> F:
    all_ = click.option("--all", "all_", is_flag=True, help="Take every public function of a file that marks none.")
    seconds = click.FloatRange(0, min_open=True)
    timeout = click.option(
        "--timeout", type=seconds, default=60, metavar="S", help="Seconds that a call may take (60)."
    )
    import_timeout = click.option(
        "--import-timeout",
        type=seconds,
        default=30,
        metavar="S",
        expose_value=False,
        callback=lambda context, _, value: context.meta.update(import_timeout=value),
        help="Seconds that importing a plugin may take (30).",
    )
    return all_(timeout(import_timeout(command)))


def plugin_options(command: F) -> F:
    return click.argument("paths", nargs=-1, type=EXISTING)(worker_options(command))


def default_paths() -> list[Path]:
    if found := [path for path in DEFAULT_PATHS if path.exists()]:
        return found
    raise click.UsageError("There is no plugin.py or plugins/ here. Name a file, or run: deftool new plugin.py")


def load_plugins(
    paths: Sequence[Path], all_: bool, timeout: float, *, watch: bool = False, required: bool = True
) -> Toolbox:
    paths = paths or (default_paths() if required else ())
    import_timeout = click.get_current_context().meta["import_timeout"]
    return deftool.load(
        paths or DEFAULT_PATHS,
        all=all_,
        timeout=timeout,
        import_timeout=import_timeout,
        watch=watch,
        missing_ok=not paths,
    )


def open_plugins(
    paths: Sequence[Path], all_: bool, timeout: float, *, watch: bool = False, required: bool = True
) -> Toolbox:
    """Load plugins, and report each problem on stderr when it appears."""
    box = load_plugins(paths, all_, timeout, watch=watch, required=required)
    shown: set[Problem] = set()

    def report() -> None:
        nonlocal shown
        problems = box.problems
        for problem in problems:
            if problem not in shown:
                click.echo(plain(str(nearby(problem))), err=True)
        shown = set(problems)

    report()
    box.subscribe(report)
    return box


def short(text: str) -> str:
    """Write paths under the current folder as people type them."""
    here = os.getcwd()
    return text if here.endswith(os.sep) else text.replace(here + os.sep, "")


def nearby(problem: Problem) -> Problem:
    place = problem.message if problem.code == "missing-import" else short(problem.message)
    return dataclasses.replace(problem, path=short(problem.path), message=place)


def show_log() -> None:
    import logging

    logging.basicConfig(format="%(message)s")
    logging.getLogger("deftool").setLevel(logging.INFO)
