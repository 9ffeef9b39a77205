"""A small process that stands between a host and its workers.

It runs no plugin code, so it is always awake to kill the workers that outlive their host. On Linux it also
forks them: they then start in milliseconds, and share its memory. Its standard input carries `fork` or
`watch PID`, and later `forget PID`.
"""

import contextlib
import os
import signal
import sys
import time

from deftool.worker.processes import family, kill_family
from deftool.worker.protocol import EXIT_SECONDS

# A service manager sends these to every process at once, and the keeper has to be the last to go.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def guard() -> None:
    _outlast(signal.SIG_IGN)
    workers: set[int] = set()
    for line in sys.stdin:
        verb, pid = line.split()
        (workers.add if verb == "watch" else workers.discard)(int(pid))
    _see_off(workers)


def fork_and_guard() -> None:
    from deftool.worker.main import main

    _outlast(signal.SIG_IGN)
    _serve_forks()
    _outlast(signal.SIG_DFL)
    main()


def _outlast(handler: signal.Handlers) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)


def _serve_forks() -> None:
    """Returns only in a new worker."""
    if sys.platform != "linux":
        raise NotImplementedError
    import gc
    import socket

    host, workers, forks = os.getppid(), set[int](), 0
    control = socket.socket(fileno=os.dup(0))
    control.settimeout(0.5)
    with contextlib.suppress(ConnectionError):
        while os.getppid() == host:  # a fork of the host may hold the socket open after the host has died
            try:
                request, descriptors, _, _ = socket.recv_fds(control, 64, 2)
            except TimeoutError:
                continue
            if not request:
                break
            verb, _, number = request.partition(b" ")
            if verb == b"watch":
                workers.add(answer := int(number))
            elif verb == b"forget":
                workers.discard(int(number))
                answer = _exit_status(int(number))
            else:
                if (forks := forks + 1) == 2:  # a lone plugin may never need pydantic, but many should share it
                    _load_type_engine()
                gc.freeze()  # a collection in a worker would otherwise copy every shared page
                if not (answer := os.fork()):
                    os.setsid()
                    control.close()
                    for standard, descriptor in enumerate([*descriptors, descriptors[1]]):
                        os.dup2(descriptor, standard)
                    for descriptor in descriptors:
                        os.close(descriptor)
                    return
                workers.add(answer)
            for descriptor in descriptors:
                os.close(descriptor)
            control.send(b"%d" % answer)
    _see_off(workers)
    os._exit(0)


def _load_type_engine() -> None:
    from decimal import Decimal

    from deftool.define import json_type

    json_type(Decimal)


def _exit_status(pid: int) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except ChildProcessError:  # an earlier keeper's worker
        return 0


def _see_off(workers: set[int]) -> None:
    """Workers begin to exit by themselves when their host has gone."""
    deadline = time.monotonic() + EXIT_SECONDS
    for worker in workers:
        while family(worker) and time.monotonic() < deadline:
            time.sleep(0.05)
        kill_family(worker)
