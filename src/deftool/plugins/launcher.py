"""Starting worker processes, and learning how they ended."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deftool.threads import start_thread
from deftool.worker import share_socket

# Windows cannot fork, and macOS's system libraries are not safe after one.
FORK = sys.platform == "linux"


class Launcher:
    """Starts one interpreter's workers under the eye of a keeper process, and replaces the keeper if it is killed."""

    def __init__(self, python: str, env: Mapping[str, str], folder: str) -> None:
        self.env = env
        self._python, self._folder, self._forks = python, folder, FORK
        self._lock = threading.Lock()
        self._workers: dict[int, subprocess.Popen[bytes] | None] = {}
        self._keeper: subprocess.Popen[bytes] | None = None
        self._closed = False

    def start(self) -> tuple[int, socket.socket, int]:
        """A new worker's process id, its socket, and the pipe that has its output."""
        with self._lock, contextlib.ExitStack() as on_failure, contextlib.ExitStack() as always:
            if self._closed:
                raise ConnectionError("its toolbox is closed")
            ours, theirs = map(on_failure.enter_context, socket.socketpair())
            always.enter_context(theirs)
            for end in (ours, theirs) if ours.family == socket.AF_INET else ():  # as on Windows
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            output, printed = os.pipe()
            on_failure.callback(os.close, output)
            always.callback(os.close, printed)
            if self._forks:
                self._workers[pid := self._tell_keeper("fork", theirs.fileno(), printed)] = None
            else:
                worker = self._spawn(theirs, printed)
                self._workers[pid := worker.pid] = worker
                self._tell_keeper(f"watch {pid}")
            on_failure.pop_all()
        return pid, ours, output

    def reap(self, pid: int) -> int:
        """The exit status of a worker that has ended or been killed."""
        with self._lock:
            spawned = self._workers.pop(pid)
            status = 0
            with contextlib.suppress(OSError):
                status = self._send(f"forget {pid}")
        return spawned.wait() if spawned else status

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._dismiss_keeper()

    def forked(self) -> None:
        """The keeper and its workers stay the parent's. Left open here, its input would not end with the parent."""
        for process in (self._keeper, *self._workers.values()):
            if process:
                process.returncode = 0  # or Python would warn that it is still running
        if self._keeper:
            (self._keeper.stdin or self._control).close()

    def _spawn(self, connection: socket.socket, printed: int) -> "subprocess.Popen[bytes]":
        if sys.platform != "win32":
            return self._run("main", "main()", stdin=connection, stdout=printed, stderr=printed)
        worker = self._run("main", "main()", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=printed, bufsize=0)
        start_thread("socket", share_socket, connection.dup(), worker)
        return worker

    def _tell_keeper(self, request: str, *descriptors: int) -> int:
        with contextlib.suppress(OSError):
            return self._send(request, *descriptors)
        self._dismiss_keeper()
        if self._forks:
            self._control, theirs = socket.socketpair()
            with theirs:
                self._keeper = self._run("keeper", "fork_and_guard()", stdin=theirs, stdout=subprocess.DEVNULL)
        else:
            self._keeper = self._run("keeper", "guard()", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0)
        for pid in self._workers:
            self._send(f"watch {pid}")
        return self._send(request, *descriptors)

    def _send(self, request: str, *descriptors: int) -> int:
        if self._keeper and self._keeper.stdin:
            self._keeper.stdin.write(f"{request}\n".encode())
            return 0
        if self._keeper and sys.platform == "linux":
            socket.send_fds(self._control, [request.encode()], descriptors)
            if answer := self._control.recv(64):
                return int(answer)
        raise ConnectionError("the process that starts workers has ended")

    def _dismiss_keeper(self) -> None:
        if keeper := self._keeper:
            self._keeper = None
            keeper.kill()
            keeper.wait()
            (keeper.stdin or self._control).close()

    def _run(self, module: str, call: str, **options: Any) -> "subprocess.Popen[bytes]":
        # A plugin's own environment finds deftool by itself, and must not see the host's other packages.
        home = [str(Path(__file__).parents[2])] if self._python == sys.executable else []
        code = f"import sys; sys.path += {home!r}; import deftool.worker.{module} as it; it.{call}"
        # A group of its own keeps the terminal's Ctrl-C away, and -P keeps the user's files from shadowing ours.
        options["creationflags"] = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        command = [self._python, "-P", "-c", code]
        return subprocess.Popen(command, env=self.env, cwd=self._folder, start_new_session=True, **options)
