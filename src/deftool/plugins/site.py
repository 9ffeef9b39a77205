"""What the plugins of one toolbox share: their settings, the supervisor, and a launcher for each interpreter."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from deftool.plugins.launcher import Launcher
from deftool.plugins.process import Worker
from deftool.plugins.supervisor import Supervisor
from deftool.plugins.targets import Target
from deftool.worker import protocol


class Site:
    """`state` is the toolbox's own, and `state_data` its JSON form, of which each worker gets a copy."""

    def __init__(
        self, *, timeout: float, import_timeout: float, state: Any, state_data: Any, env: Mapping[str, str]
    ) -> None:
        self.timeout, self.state = timeout, state
        self.on_use: Callable[[], None] | None = None  # called before the next worker starts
        self._import_timeout, self._state_data = min(import_timeout, 1e6), state_data
        self.env, self._folder = {**os.environ, **env}, os.getcwd()
        self._sys_path = [os.path.abspath(entry) for entry in sys.path]
        self._closed = False
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._launchers: dict[str, Launcher] = {}
        self._supervisor: Supervisor | None = None

    @contextmanager
    def starting(
        self, target: Target, source: bytes, modules: dict[str, protocol.Source], python: str
    ) -> Iterator[Callable[..., Worker]]:
        """Gives what starts a worker. The site cannot close inside the block, so no worker goes unnoticed."""
        setup: protocol.Setup = {
            "plugin": (str(target.path), source.decode("latin-1")),
            "module": target.module,
            "attribute": target.attribute,
            "all": target.all,
            "foreign": target.foreign,
            "modules": dict(modules),
            "sys_path": [each for each in self._sys_path if python == sys.executable or not _is_library(each)],
            "state": self._state_data,
            "import_timeout": self._import_timeout,
        }
        with self._lock:
            if self._closed:
                raise ConnectionError("its toolbox is closed")
            if on_use := self.on_use:
                self.on_use = None
                on_use()
            self._supervisor = self._supervisor or Supervisor()
            if python not in self._launchers:
                self._launchers[python] = Launcher(python, self.env, self._folder)
            yield partial(Worker, self._launchers[python], self._supervisor, setup)

    def refuse_starts(self) -> None:
        with self._lock:
            self._closed = True

    def close(self) -> None:
        """Call this when every worker has ended."""
        with self._lock:
            for launcher in self._launchers.values():
                launcher.close()
            if self._supervisor:
                self._supervisor.close()
            self._launchers, self._supervisor = {}, None

    def forked(self) -> None:
        for launcher in self._launchers.values():
            launcher.forked()
        if self._supervisor:
            self._supervisor.release()
        self._reset()


def _is_library(entry: str) -> bool:
    """A plugin with an environment of its own sees the host's project, but not the host's packages."""
    standard = os.path.dirname(os.__file__)
    return entry.endswith(("-packages", ".zip", "DLLs")) or entry.startswith(standard) or entry == sys.base_prefix
