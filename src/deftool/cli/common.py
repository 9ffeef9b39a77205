"""What the commands share: finding plugins, and printing their problems."""

import dataclasses
import glob
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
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
    import_timeout, confirm = options["import_timeout"], options["confirm"]
    server_lists = [path for path in paths if is_server_list(path)]
    plugins = [path for path in paths if not is_server_list(path)]
    openers: list[Callable[[], Toolbox]] = []
    if plugins or not server_lists:
        given = {"all": all_, "timeout": timeout, "import_timeout": import_timeout, "watch": watch}
        openers.append(partial(deftool.load, plugins or DEFAULT_PATHS, missing_ok=not paths, **given))
    openers += [partial(_connect, path, timeout, import_timeout, confirm) for path in server_lists]
    return openers[0]() if len(openers) == 1 and not confirm else _Together(openers, confirm)


def _connect(path: Path, timeout: float, start_timeout: float, confirm: Sequence[str]) -> Toolbox:
    from deftool.mcp import connect

    return connect(path.absolute(), timeout=timeout, start_timeout=start_timeout, confirm=confirm)


class _Together(Toolbox):
    """Toolboxes that are opened side by side and closed together. A name that two of them use is a problem."""

    def __init__(self, openers: Sequence[Callable[[], Toolbox]], confirm: Sequence[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        super().__init__(confirm=confirm)
        with ThreadPoolExecutor(len(openers)) as pool:
            opened = [pool.submit(each) for each in openers]
        with ExitStack() as stack:  # which closes the others if one has failed
            for each in opened:
                if not each.exception():
                    stack.enter_context(each.result())
            self.update([each.result() for each in opened])
            self._open_boxes = stack.pop_all()

    def close(self) -> None:
        self._open_boxes.close()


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
    """The problem with its paths shortened, except in an install command, which has to work from any folder."""
    message = problem.message if problem.code == "missing-import" else short(problem.message)
    return dataclasses.replace(problem, path=short(problem.path), message=message)


def show_log() -> None:
    import logging

    logging.basicConfig(format="%(message)s")
    logging.getLogger("deftool").setLevel(logging.INFO)


def has_errors(problems: Sequence[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)


def exit_on_errors(problems: Sequence[Problem]) -> None:
    if has_errors(problems):
        sys.exit(1)


def check_output(output: Path, paths: Sequence[Path]) -> None:
    """Refuse an `--output` that would destroy source code, or a file that the command reads."""
    if output.suffix.lower() == ".py" or output.resolve() in map(Path.resolve, paths):
        raise click.BadParameter(plain(f"that would overwrite {output}."), param_hint="--output")


def write_output(output: Path, text: str, problems: Sequence[Problem]) -> None:
    if has_errors(problems):
        raise click.ClickException(plain(f"{output} was not written, as some tools may be missing."))
    _replace_file(output.resolve(), text)


def _replace_file(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never half of one."""
    if not path.parent.is_dir():
        raise ToolError(f"There is no folder {path.parent} to write {path.name} in.")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
