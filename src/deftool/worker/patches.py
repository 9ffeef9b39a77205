"""All that a worker changes in the standard library, before it imports its plugin."""

import builtins
import faulthandler
import functools
import io
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import ModuleSpec
from multiprocessing.process import BaseProcess
from typing import Any, NoReturn

from deftool.core import mask
from deftool.worker.scope import current

real_sleep = time.sleep
_clock = time.monotonic  # a plugin may replace it
_SLICE_SECONDS = 0.05
_rewrapped: list[object] = []


def patch_standard_library(plugin: str) -> None:
    # Python's own names for them keep them open when a plugin wraps their buffers in streams of its own.
    sys.stdout = sys.__stdout__ = _open_stream(_Stdout, 1)  # type: ignore[misc]
    sys.stderr = sys.__stderr__ = _open_stream(_Stderr, 2)  # type: ignore[misc]
    builtins.input = _refuse_input
    time.sleep = _Sleep()
    _follow_threads()
    _follow_processes()
    _trace_crashes()
    # As under `python FILE`, which is how load_dotenv() knows where to look. With a name that ends in `.__main__`,
    # a spawned process does not run that file a second time.
    sys.argv, main = [plugin], sys.modules["__main__"]
    main.__file__, main.__spec__ = plugin, ModuleSpec("deftool.__main__", None)


def reclaim_stdout() -> None:
    """Many scripts rewrap stdout as UTF-8 when they are imported. It is that already, and actions would be lost."""
    if type(sys.stdout) is io.TextIOWrapper and isinstance(getattr(sys.stdout.buffer, "raw", None), _Masked):
        sys.stdout.flush()
        _rewrapped.append(sys.stdout)  # if it were freed, it would close the buffer
        sys.stdout = _open_stream(_Stdout, 1)


def _open_stream(kind: type[io.TextIOWrapper], descriptor: int) -> io.TextIOWrapper:
    buffer = io.BufferedWriter(_Masked(descriptor, "w", closefd=False))
    return kind(buffer, encoding="utf-8", errors="backslashreplace", line_buffering=True)


class _Masked(io.FileIO):
    """Only this process knows the secrets that the plugin has put in its environment."""

    def write(self, data: Any) -> int:
        text = bytes(data).decode(errors="surrogateescape")
        rest = mask(text).encode(errors="surrogateescape")
        while rest:
            rest = rest[super().write(rest) :]
        return len(data)


class _Stdout(io.TextIOWrapper):
    def write(self, text: str) -> int:
        if (scope := current.get()) and scope.is_open:
            scope.write(text)
            return len(text)
        return super().write(text)

    def flush(self) -> None:
        if (scope := current.get()) and scope.is_open:
            scope.flush()
        super().flush()


class _Stderr(io.TextIOWrapper):
    def write(self, text: str) -> int:
        if (scope := current.get()) and scope.is_open:
            scope.keep(text)
        return super().write(text)


def _refuse_input(prompt: object = "") -> str:
    raise EOFError("a plugin cannot call input(), as no keyboard is attached. Take the value as a parameter")


class _Sleep:
    """`time.sleep` in slices, between which a call can be interrupted on any thread.

    It is an object because a function, unlike the built-in, would become a method when a class stores it.
    """

    __name__ = __qualname__ = "sleep"

    def __call__(self, seconds: Any, /) -> None:
        if isinstance(seconds, int | float) and seconds > _SLICE_SECONDS:
            end = _clock() + seconds
            while end - _clock() > _SLICE_SECONDS:
                real_sleep(_SLICE_SECONDS)
            seconds = max(end - _clock(), 0)
        real_sleep(seconds)


def _follow_threads() -> None:
    """Threads do not inherit context variables, so they are told which call they work for."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def bound(function: Callable[..., Any]) -> Callable[..., Any]:
        scope = current.get()

        def run(*args: Any, **kwargs: Any) -> Any:
            current.set(scope)
            return function(*args, **kwargs)

        return run

    def start_bound(thread: Any) -> None:
        thread.run = bound(thread.run)
        start(thread)

    def submit_bound(pool: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        work = functools.partial(bound(function), *args, **kwargs)
        return submit(pool, scope.as_helper(work) if (scope := current.get()) and scope.is_open else work)

    threading.Thread.start = start_bound  # type: ignore[method-assign,assignment]
    ThreadPoolExecutor.submit = submit_bound  # type: ignore[method-assign]


def _follow_processes() -> None:
    """A call that is stopped takes the processes that it started with it."""
    open_process, start_process = subprocess.Popen.__init__, BaseProcess.start

    @functools.wraps(open_process)
    def open_noted(process: Any, *args: Any, **kwargs: Any) -> None:
        detached = kwargs.get("start_new_session")
        if detached and sys.platform == "win32":  # which ignores that option
            kwargs["creationflags"] = kwargs.get("creationflags", 0) | subprocess.CREATE_BREAKAWAY_FROM_JOB
        open_process(process, *args, **kwargs)
        if (scope := current.get()) and not detached:
            scope.adopt(process)

    @functools.wraps(start_process)
    def start_noted(process: Any) -> None:
        # The processes of a pool or a manager may be serving other calls too.
        is_shared = str(getattr(process._target, "__module__", "")).startswith(("multiprocessing.", "concurrent."))
        start_process(process)
        if (scope := current.get()) and not is_shared:
            scope.adopt(process._popen)

    @functools.wraps(os.system)
    def system(command: Any) -> int:
        """C's own can be neither interrupted nor asked for its process."""
        code = subprocess.Popen(os.fsdecode(command), shell=True, close_fds=False).wait()
        return code if sys.platform == "win32" else code << 8 if code >= 0 else -code

    subprocess.Popen.__init__ = open_noted  # type: ignore[method-assign,assignment]
    BaseProcess.start = start_noted  # type: ignore[method-assign,assignment]
    os.system = system


def _trace_crashes() -> None:
    """Leave a traceback on the way out, even from C code, so that the host can name the line."""
    faulthandler.enable(2)
    worker, exit_now = os.getpid(), os._exit

    @functools.wraps(exit_now)
    def traced_exit(status: int) -> NoReturn:
        if os.getpid() == worker and status:
            faulthandler.dump_traceback(2)
        exit_now(status)

    os._exit = traced_exit
