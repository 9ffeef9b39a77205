"""How a worker gets its socket to the host. It is its standard input, except on Windows, where it has to be shared."""

import os
import socket
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from deftool.threads import after_fork


def share_socket(connection: socket.socket, worker: Any) -> None:
    """The host's side, on Windows. It blocks until `worker`, a Popen, has ended."""
    if sys.platform == "win32":
        with connection, suppress(OSError):
            with worker.stdin, worker.stdout, suppress(OSError, ValueError):
                # It says who it is, since a virtual environment's python.exe only starts the real one.
                worker.stdin.write(connection.share(int(worker.stdout.readline())).hex().encode() + b"\n")
            # Left to close with the worker, the connection would be reset, and its last replies lost.
            worker.wait()
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(65_536):
                pass


def take_socket() -> socket.socket:
    """The worker's side. It moves the socket out of the reach of the plugin and its children."""
    nothing = os.open(os.devnull, os.O_RDWR)
    if sys.platform == "win32":
        print(os.getpid(), flush=True)
        host = socket.fromshare(bytes.fromhex(sys.stdin.readline()))
        host.set_inheritable(False)
        os.dup2(2, 1)
    else:
        host, last_to_close = socket.socket(fileno=os.dup(0)), os.dup(0)
        # The host takes the socket's closing for this process's end. So one copy stays open while Python shuts down,
        # and a fork keeps none.
        for copy in (host.fileno(), last_to_close):
            after_fork(partial(os.dup2, nothing, copy, inheritable=False))
    os.dup2(nothing, 0)
    return host
