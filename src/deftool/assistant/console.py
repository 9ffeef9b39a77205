"""The process's side of a terminal: piped input, Ctrl-C, and being told to end."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress

WINDOWS_CTRL_C = 0
WINDOWS_PATIENCE_SECONDS = 4  # Windows ends the process five seconds after its console is closed.


async def stdin_lines() -> AsyncIterator[str]:
    """Read in a daemon thread, so that timers ring and Ctrl-C works while no line comes."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()
    wanted = threading.Semaphore()

    def read(descriptor: int) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError), open(descriptor, encoding="utf-8-sig", errors="replace") as file:
                for line in file:
                    wanted.acquire()
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, args=[_take_stdin()], daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line
        wanted.release()


def _take_stdin() -> int:
    """On Windows, a DLL such as numpy's cannot be loaded while a thread is waiting to read descriptor 0."""
    taken = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken


@contextmanager
def on_ctrl_c(action: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(action))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def ending_in_order() -> Iterator[None]:
    """When the terminal is closed or SIGTERM comes, cancel this task, and exit once the block has cleaned up."""
    task, received = asyncio.current_task(), list[int]()

    def end(number: int) -> None:
        if task and not received:  # A closing terminal and its shell each send a signal.
            task.cancel()
        received.append(number)

    try:
        with _on_ending(end):
            yield
    finally:
        if received:
            raise SystemExit(128 + received[0])


if sys.platform == "win32":
    _handlers: list[object] = []  # Windows may still be inside one after it has been removed.

    @contextmanager
    def _on_ending(end: Callable[[int], None]) -> Iterator[None]:
        """Python's own handler for a closing console returns at once, and then Windows ends the process."""
        import ctypes

        loop, ended = asyncio.get_running_loop(), threading.Event()

        def handle(event: int) -> bool:
            if event == WINDOWS_CTRL_C:
                return False
            loop.call_soon_threadsafe(end, signal.SIGBREAK)
            ended.wait(WINDOWS_PATIENCE_SECONDS)
            return True

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(handle)
        _handlers.append(handler)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ended.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)

else:

    @contextmanager
    def _on_ending(end: Callable[[int], None]) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        # Under nohup, SIGHUP stays ignored.
        numbers = [each for each in (signal.SIGHUP, signal.SIGTERM) if signal.getsignal(each) is signal.SIG_DFL]
        for number in numbers:
            loop.add_signal_handler(number, end, number)
        try:
            yield
        finally:
            for number in numbers:
                loop.remove_signal_handler(number)
