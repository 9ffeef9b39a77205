"""What the commands share: finding plugins, and printing their problems."""

import dataclasses
import glob
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

import click

import deftool
from deftool import Problem, Toolbox, ToolError
from deftool.core import is_server_list, plain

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
        help="Seconds that importing a plugin, or starting a server, may take (30).",
    )
    confirm = click.option(
        "--confirm",
        multiple=True,
        metavar="PATTERN",
        expose_value=False,
        callback=lambda context, _, value: context.meta.update(confirm=value),
        help="Ask before tools whose names match, such as 'delete_*'. Repeatable.",
    )
    return all_(timeout(import_timeout(confirm(command))))


def plugin_options(command: F) -> F:
    def convert(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> tuple[Path, ...]:
        return tuple(EXISTING.convert(each, parameter, context) for name in names for each in _expanded(name))

    return click.argument("paths", nargs=-1, callback=convert)(worker_options(command))


def _expanded(name: str) -> list[str]:
    """On Windows the shell leaves `~` and wildcards to the program. Only paths are expanded."""
    if sys.platform != "win32" or os.path.exists(name):
        return [name]
    return sorted(glob.glob(name := os.path.expanduser(os.path.expandvars(name)))) or [name]


def default_paths() -> list[Path]:
    if found := [path for path in DEFAULT_PATHS if path.exists()]:
        return found
    raise click.UsageError("There is no plugin.py or plugins/ here. Name a file, or run: deftool new plugin.py")


def load_plugins(
    paths: Sequence[Path], all_: bool, timeout: float, *, watch: bool = False, required: bool = True
) -> Toolbox:
    """Plugins and `mcpServers` files as one toolbox."""
    paths = paths or (default_paths() if required else ())
    options = click.get_current_context().meta
    lists, plugins = (
        [path for path in paths if is_server_list(path)],
        [path for path in paths if not is_server_list(path)],
    )
    opening: list[Callable[[], Toolbox]] = [
        partial(_connect, path, timeout, options["import_timeout"]) for path in lists
    ]
    if plugins or not lists:
        given = {"all": all_, "timeout": timeout, "import_timeout": options["import_timeout"], "watch": watch}
        opening.insert(0, partial(deftool.load, plugins or DEFAULT_PATHS, missing_ok=not paths, **given))
    return opening[0]() if len(opening) == 1 and not options["confirm"] else _Together(opening, options["confirm"])


def _connect(path: Path, timeout: float, start_timeout: float) -> Toolbox:
    from deftool.mcp import connect

    return connect(path.absolute(), timeout=timeout, start_timeout=start_timeout)


class _Together(Toolbox):
    """Toolboxes that are opened side by side and closed together. A name that two of them use is a problem."""

    def __init__(self, opening: Sequence[Callable[[], Toolbox]], confirm: Sequence[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        super().__init__(confirm=confirm)
        with ThreadPoolExecutor(len(opening)) as pool:
            boxes = [pool.submit(each) for each in opening]
        self.update([box.result() for box in boxes])

    def close(self) -> None:
        for box in self.inner:
            box.close()


def treat_stop_as_interrupt() -> None:
    """Have SIGTERM and a closed terminal end a command as Ctrl-C would, so that it waits for its plugins to save."""

    def interrupt(_number: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)  # which asyncio and uvicorn replace while they run
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(number) == signal.SIG_DFL and threading.current_thread() is threading.main_thread():
            signal.signal(number, interrupt)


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


def exit_on_errors(problems: Sequence[Problem]) -> None:
    if any(problem.severity == "error" for problem in problems):
        sys.exit(1)


def replace_file(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never half of one."""
    if not path.parent.is_dir():
        raise ToolError(f"There is no folder {path.parent} to write {path.name} in.")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
