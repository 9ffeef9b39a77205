"""`load`: plugin files and folders as one toolbox, kept up to date with the disk."""

import atexit
import functools
import os
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from deftool.core import Approver, Limits, Problem
from deftool.plugins.connection import Connection
from deftool.plugins.launcher import Launcher
from deftool.plugins.output import log
from deftool.plugins.plugin import Plugin
from deftool.plugins.source import may_be_marked, no_tools, saved_at
from deftool.toolbox import Toolbox

StrPath = str | os.PathLike[str]


def load(
    paths: StrPath | Iterable[StrPath],
    *,
    timeout: float = 60,
    import_timeout: float = 30,
    all: bool = False,
    watch: bool = False,
    missing_ok: bool = False,
    approve: Approver | None = None,
    state: Any = None,
    limits: Limits | None = None,
    env: Mapping[str, str] | None = None,
) -> "PluginBox":
    """Load plugin files and folders, each file into a worker process of its own.

    A bad file or function is reported in `.problems`, and the rest works. Workers guard against accidents,
    not malice: a plugin can do whatever its user can.

    Args:
        paths: Files, and folders of files.
        timeout: Seconds that a call may take.
        import_timeout: Seconds that importing a file may take.
        all: Take every public function of a file that is named in `paths` and marks none.
        watch: Reload files when they are saved, added or deleted.
        missing_ok: Let a path be absent or empty. With `watch`, it is picked up when it appears.
        approve: Asked before each call of a `confirm` tool.
        state: JSON data that tools see as `Context.state`. Each worker has its own copy.
        limits: Bounds on arguments and results.
        env: More environment variables for the workers.
    """
    roots = [
        Path(path).expanduser().absolute() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
    if missing := [root for root in roots if not (missing_ok or root.exists())]:
        raise FileNotFoundError(f"There is no plugin file or folder at {missing[0]}")
    if not (timeout > 0 and import_timeout > 0):
        raise ValueError("A timeout must be more than 0 seconds.")
    try:
        setup = {"state": to_jsonable_python(state), "import_timeout": min(import_timeout, 1e6), "all": all}
    except ValueError as error:
        raise TypeError(f"state is sent to other processes, so it must be JSON data: {error}") from None
    box = PluginBox(roots, setup, timeout, Launcher(env or {}), missing_ok, approve, limits)
    try:
        box.refresh()
        if watch:
            box.watch()
    except BaseException:
        box.close()
        raise
    return box


class PluginBox(Toolbox):
    """A toolbox whose tools run in worker processes. Close it, or use it in a `with` block."""

    def __init__(
        self,
        roots: list[Path],
        setup: dict[str, Any],
        timeout: float,
        launcher: Launcher,
        missing_ok: bool,
        approve: Approver | None,
        limits: Limits | None,
    ) -> None:
        super().__init__(approve=approve, limits=limits)
        self.files: dict[Path, bytes] = {}  # every Python file found, marked or not, as last read
        self.plugins: dict[Path, Plugin] = {}
        self._roots, self._timeout, self._launcher, self._missing_ok = roots, timeout, launcher, missing_ok
        self._setup = setup | {"sys_path": [os.path.abspath(entry) for entry in sys.path]}
        self._changing, self._starting = threading.RLock(), threading.Lock()
        self._loading: dict[Path, Connection] = {}
        self._connections: list[Connection] = []
        self._unreadable: list[Problem] = []
        self._closed = threading.Event()
        self._watcher: threading.Thread | None = None
        atexit.register(self.close)

    def refresh(self) -> None:
        """Load what has changed on disk, side by side, and wait for it."""
        for path, source, connection in self._begin_loading(set()):
            self._finish_loading(path, source, connection)
        self._publish()

    def watch(self) -> None:
        self._watcher = threading.Thread(target=self._watch, name="deftool-watch", daemon=True)
        self._watcher.start()

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._starting:
            self._closed.set()
        for connection in self._connections:
            connection.retire(at_once=True)
        for connection in self._connections:
            connection.wait_ended()
        for plugin in list(self.plugins.values()):
            plugin.retire()
        self._launcher.close()
        if self._watcher and self._watcher is not threading.current_thread():
            self._watcher.join()

    def _connect(self, path: Path, source: bytes) -> Connection:
        setup = self._setup | {"path": str(path), "source": source.decode("latin-1")}
        setup["all"] = setup["all"] and path in self._roots
        with self._starting:
            if self._closed.is_set():
                raise OSError("the toolbox is closed")
            connection = Connection(self._launcher, setup, self._timeout)
            self._connections = [*(each for each in self._connections if not each.ended), connection]
        return connection

    def _read_files(self) -> dict[Path, bytes]:
        files, seen, self._unreadable = {}, set(), []
        for root in self._roots:
            found = sorted(root.glob("*.[pP][yY]")) if root.is_dir() else [root]
            for path in found:
                if (path == root or path.name[0] not in "._") and path.is_file() and path.resolve() not in seen:
                    seen.add(path.resolve())
                    try:
                        files[path] = path.read_bytes()
                    except OSError as error:
                        message = f"this file cannot be read: {error.strerror}."
                        self._unreadable.append(Problem(path=str(path), line=1, code="unreadable", message=message))
        return files

    def _begin_loading(self, touched: set[Path]) -> list[tuple[Path, bytes, Connection]]:
        with self._changing:
            before, self.files = self.files, self._read_files()
            wanted = {path: text for path, text in self.files.items() if path in self._roots or may_be_marked(text)}
            for path in self.plugins.keys() - wanted.keys():
                self.plugins.pop(path).retire()
                self._loading.pop(path, None)
            started = []
            for path, source in wanted.items():
                plugin = self.plugins.setdefault(path, Plugin(path, functools.partial(self._connect, path)))
                if source != before.get(path) or _is_outdated(plugin, source, touched - {path}):
                    if overtaken := self._loading.get(path):
                        overtaken.retire(at_once=True)
                    self._loading[path] = self._connect(path, source)
                    started.append((path, source, self._loading[path]))
            return started

    def _finish_loading(self, path: Path, source: bytes, connection: Connection) -> None:
        connection.wait_loaded()
        with self._changing:
            if self._loading.get(path) is connection and not self._closed.is_set():
                self.plugins[path].adopt(source, self._loading.pop(path))
            else:
                connection.retire()

    def _publish(self) -> None:
        with self._changing:
            plugins = [self.plugins[path] for path in self.files if path in self.plugins]
            tools = [tool for plugin in plugins for tool in plugin.tools]
            problems = self._unreadable + [
                problem
                for plugin in plugins
                for problem in plugin.problems
                if problem.code != "no-tools" or plugin.path in self._roots  # in a folder, that is a helper file
            ]
            if not (tools or problems or self._missing_ok):
                problems = list(map(no_tools, self._roots))
            if (tools, problems) != (self._sources, self._problems) and not self._closed.is_set():
                self.update(tools, problems)

    def _folders(self) -> set[Path]:
        """Folders are watched rather than files, because editors save by replacing the file."""
        neighbours = (Path(file) for plugin in list(self.plugins.values()) for file in plugin.neighbours)
        files = [*self._roots, *neighbours, *(path.resolve() for path in self.files if path.is_symlink())]
        return {folder for folder in (*self._roots, *(file.parent for file in files)) if folder.is_dir()}

    def _watch(self) -> None:
        import watchfiles

        options: dict[str, Any] = {"debounce": 200, "step": 40, "rust_timeout": 200, "yield_on_timeout": True}
        while not self._closed.is_set():
            try:
                folders = self._folders()
                events = watchfiles.watch(
                    *folders, watch_filter=None, recursive=False, stop_event=self._closed, **options
                )
                for count, changes in enumerate(events):
                    touched = {Path(name) for _, name in changes}
                    # The first round catches what was saved before the watch began.
                    if count == 0 or any(path.suffix.lower() == ".py" or path in self._roots for path in touched):
                        self._reload({path for path in touched if path.suffix == ".py"})
                    if self._folders() != folders or touched & folders & set(self._roots):
                        break
            except OSError as error:
                if not self._closed.wait(1):
                    log.warning("Plugins cannot be reloaded: %s", error)

    def _reload(self, touched: set[Path]) -> None:
        def finish(*started: Any) -> None:
            self._finish_loading(*started)
            self._publish()

        for started in self._begin_loading(touched):  # a file that hangs must not hold up the next save
            threading.Thread(target=finish, args=started, name="deftool-reload", daemon=True).start()
        self._publish()


def _is_outdated(plugin: Plugin, source: bytes, touched: set[Path]) -> bool:
    """Whether a change to another file calls for reloading this plugin."""
    if any(saved_at(file) != time for file, time in plugin.neighbours.items()):
        return True
    if touched and any(problem.code in ("import-error", "missing-import") for problem in plugin.problems):
        return True
    # An import inside a function has not happened yet when the neighbours are noted.
    beside = {os.fsencode(other.stem) for other in touched if other.parent == plugin.path.parent}
    imported = re.findall(rb"(?m)^[ \t]+(?:from|import) \.?(\w+)", source) if beside else []
    return not beside.isdisjoint(imported)
