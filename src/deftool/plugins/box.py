"""`load`: plugin files and folders as one toolbox, kept up to date with the disk."""

import atexit
import os
import threading
import time
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from deftool.core import Approver, Limits, Middleware
from deftool.plugins.disk import Disk
from deftool.plugins.looking import Look, look_at
from deftool.plugins.output import log
from deftool.plugins.plugin import Plugin
from deftool.plugins.site import Site
from deftool.plugins.state import state_as_data
from deftool.plugins.targets import StrPath, Target, find_target
from deftool.plugins.tool import PluginTool
from deftool.threads import start_thread
from deftool.toolbox import Toolbox
from deftool.worker import may_be_marked, no_tools

LOOK_SECONDS = 0.1  # between looks at the disk, or a hundred times as long as one takes
SETTLE_SECONDS = 0.03  # an editor may save in several steps
RETRY_SECONDS = 2  # for a worker that could not be started
_IMPORT_FAILURES = ("import-error", "missing-import")  # the problems that a new file may mend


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
    middleware: Iterable[Middleware] = (),
    env: Mapping[str, str] | None = None,
) -> "PluginBox":
    """Load plugin files and folders, each file into a worker process of its own.

    A bad file or function is reported in `.problems`, and the rest works. Workers guard against accidents,
    not malice: a plugin can do whatever its user can.

    Args:
        paths: Files, folders of files, and objects written as `module:attribute` or `file.py:attribute`.
        timeout: Seconds that a call may run, unless its tool has a timeout of its own.
        import_timeout: Seconds that importing a file may take.
        all: Take every public function of a named file that marks none, and other frameworks' tools in folders.
        watch: Reload files when they are saved, added or deleted.
        missing_ok: Let a path be absent or empty. With `watch`, it is picked up when it appears.
        approve: Asked before each call of a `confirm` tool.
        state: JSON data that tools see as `Context.state`. Each worker has its own copy.
        limits: Bounds on arguments and results.
        middleware: Functions that each call passes through, in this process.
        env: More environment variables for the workers.
    """
    roots = [find_target(path, all=all) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if missing := [root.path for root in roots if not (missing_ok or root.path.exists())]:
        raise FileNotFoundError(f"There is no plugin file, folder or module at {missing[0]}")
    if not (timeout > 0 and import_timeout > 0):
        raise ValueError("A timeout must be more than 0 seconds.")
    try:
        data = state_as_data(state)
    except ValueError as error:
        raise TypeError(f"state is sent to other processes, so it must be JSON data: {error}") from None
    site = Site(timeout=timeout, import_timeout=import_timeout, state=state, state_data=data, env=env or {})
    box = PluginBox(roots, site, missing_ok, approve=approve, state=state, limits=limits, middleware=middleware)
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

    def __init__(self, roots: list[Target], site: Site, missing_ok: bool, **options: Any) -> None:
        super().__init__(**options)
        self._roots, self._site, self._missing_ok = roots, site, missing_ok
        self._plugins: dict[Target, Plugin] = {}  # a removed one stays, so that it has ended before it comes back
        self._tools: dict[Plugin, tuple[object, list[PluginTool]]] = {}
        self._disk, self._seen = Disk(), Look()
        self._needed = self._needs()
        self._looking, self._publishing, self._refreshes = threading.RLock(), threading.RLock(), 0
        self._closed = threading.Event()
        self._watcher: threading.Thread | None = None
        atexit.register(self.close)

    @property
    def files(self) -> dict[Path, bytes]:
        """Every Python file that was found, marked or not, as it was last read."""
        return {target.path: source for target, source in self._seen.files.items()}

    def refresh(self) -> None:
        """Load what has changed on disk, side by side, and wait for it."""
        try:
            with self._looking:
                self._refreshes += 1
                self._apply(self._look(), retry=True)
            for plugin in list(self._plugins.values()):
                plugin.wait_settled()
        finally:
            with self._looking:
                self._refreshes -= 1
        self._publish()

    def watch(self) -> None:
        self._watcher = start_thread("watch", self._watch)

    def close(self) -> None:
        """Give running calls and then each plugin a few seconds to finish, and end the workers."""
        atexit.unregister(self.close)
        self._closed.set()
        self._site.refuse_starts()
        plugins = list(self._plugins.values())
        for plugin in plugins:
            plugin.close()
        for plugin in plugins:
            plugin.wait_closed()
        self._site.close()
        if self._watcher and self._watcher is not threading.current_thread() and self._watcher.is_alive():
            self._watcher.join(1)

    def forked(self) -> None:
        """The child gets workers of its own at its first call, and follows the files from then on."""
        super().forked()
        was_closed, self._closed = self._closed.is_set(), threading.Event()
        self._looking, self._publishing, self._refreshes = threading.RLock(), threading.RLock(), 0
        self._site.forked()
        for plugin in self._plugins.values():
            plugin.forked()
        if was_closed:
            self._closed.set()
        elif self._watcher:
            self._site.on_use = self.watch

    def _apply(self, look: Look, *, retry: bool) -> None:
        before, self._seen = self._seen, look
        has_new_files = bool(look.neighbours - before.neighbours and before.neighbours)
        wanted = {target: text for target, text in look.files.items() if target.foreign or may_be_marked(text)}
        for target, plugin in self._plugins.items():
            if target not in wanted and plugin.tried:
                plugin.tried.clear()
                plugin.update(None)
        for target, source in wanted.items():
            if target not in self._plugins:
                self._plugins[target] = Plugin(target, self._site, partial(self._publish, unless_refreshing=True))
            plugin = self._plugins[target]
            tried = plugin.tried.copy()
            now = {path: look.imported.get(path, content) for path, content in tried.items()} | {target.path: source}
            may_work_now = (retry and _failed(plugin, "start-failed")) or (
                has_new_files and _failed(plugin, *_IMPORT_FAILURES)
            )
            if (now != tried or may_work_now) and not self._closed.is_set():
                plugin.tried.update(now)
                plugin.update(source)

    def _needs(self) -> tuple[set[Path], set[Path]]:
        """The files that plugins have imported, and the folders where a new file may mend one that failed."""
        plugins = list(self._plugins.values())
        folders = {
            path.parent for plugin in plugins if _failed(plugin, *_IMPORT_FAILURES) for path in plugin.tried.copy()
        }
        return set[Path]().union(*(plugin.tried.copy() for plugin in plugins)), folders

    def _look(self) -> Look:
        self._needed = self._needs()
        return look_at(self._disk, self._roots, *self._needed, self._seen)

    def _publish(self, *, unless_refreshing: bool = False) -> None:
        if unless_refreshing and self._refreshes and not self._watcher:  # `refresh` will, once for all
            return
        with self._publishing:
            plugins = [self._plugins[target] for target in self._seen.files if target in self._plugins]
            for plugin in plugins:
                if (outlines := plugin.outlines) is not self._tools.get(plugin, (None,))[0]:
                    self._tools[plugin] = outlines, [PluginTool(plugin, outline) for outline in outlines]
            tools = [tool for plugin in plugins for tool in self._tools[plugin][1]]
            problems = list(dict.fromkeys(self._seen.unreadable))
            for plugin in plugins:
                is_named = plugin.target in self._roots  # in a folder, a file without tools is only a helper
                problems += [problem for problem in plugin.problems if is_named or problem.code != "no-tools"]
            if not (tools or problems or self._missing_ok):
                problems = [no_tools(root.path) for root in self._roots]
            if (tools, problems) != (self._sources, self._problems) and not self._closed.is_set():
                self.update(tools, problems)

    def _watch(self) -> None:
        pause, retried_at = LOOK_SECONDS, time.monotonic()
        while not self._closed.wait(pause):
            try:
                with self._looking:
                    began = time.thread_time()
                    has_news = self._disk.may_have_changed() or self._seen.unreadable or self._needs() != self._needed
                    pause = min(max(LOOK_SECONDS, 100 * (time.thread_time() - began)), 1)
                    changed = has_news and (look := self._look()) != self._seen
                    if retry := time.monotonic() > retried_at + RETRY_SECONDS:
                        retried_at = time.monotonic()
                    if changed or (retry and any(_failed(plugin, "start-failed") for plugin in self._plugins.values())):
                        self._apply(self._settled(look) if changed else self._seen, retry=retry)
                if changed:
                    self._publish()
            except Exception:  # following must go on, whatever the trouble was
                log.exception("Plugins could not be reloaded")
                pause = RETRY_SECONDS

    def _settled(self, look: Look) -> Look:
        for _ in range(5):
            time.sleep(SETTLE_SECONDS)
            earlier, look = look, self._look()
            if look == earlier:
                break
        return look


def _failed(plugin: Plugin, *codes: str) -> bool:
    return any(problem.code in codes for problem in plugin.problems)
