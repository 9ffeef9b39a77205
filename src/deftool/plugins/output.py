"""A worker's stray output, on its way to the log."""

import logging
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from deftool.core import logger, mask, read_dotenv
from deftool.threads import start_thread

log = logger("deftool.plugins")

BYTES_A_WINDOW = 64 * 1024
WINDOW_SECONDS = 10
_TAIL_BYTES = 16 * 1024
_CRASH_REPORT = re.compile(r"^(?:Fatal Python error|Windows fatal exception|Current thread 0x|Thread 0x)", re.M)


class Output:
    """Logs what comes through a pipe, up to a budget, and keeps the end of it, which may explain a crash."""

    def __init__(self, pipe: int, plugin: Path, env: Mapping[str, str]) -> None:
        self.size = 0
        self._pipe: int | None = pipe
        self._plugin, self._env, self._tail = plugin, env, b""
        self._thread = start_thread("output", self._drain, pipe)

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def forked(self) -> None:
        if self._pipe is not None:
            with suppress(OSError):
                os.close(self._pipe)
            self._pipe = None

    def since(self, start: int) -> tuple[str, str]:
        """What was printed after the first `start` bytes, and the interpreter's report of a crash, if it made one."""
        skipped = len(self._tail) - (self.size - start)  # below 0 if the beginning has been dropped
        text = self._masked(self._tail[skipped:] if skipped >= 0 else self._tail.partition(b"\n")[2])
        at = found.start() if (found := _CRASH_REPORT.search(text)) else len(text)
        return text[:at], text[at:].strip()

    def shows_timeout(self) -> bool:
        return b"Timeout (" in self._tail

    def last_line(self) -> int:
        """Where the plugin's code was, if the worker left a traceback."""
        dump = self._tail.rpartition(b"Current thread 0x")[2].decode(errors="replace")
        found = re.search(rf'{re.escape(self._plugin.name)}", line (\d+) in', dump)
        return int(found[1]) if found else 1

    def _drain(self, pipe: int) -> None:
        unfinished, spent, window_end = b"", 0, 0.0
        while chunk := os.read(pipe, 16 * 1024):
            self._tail, self.size = (self._tail + chunk)[-_TAIL_BYTES:], self.size + len(chunk)
            if time.monotonic() > window_end:
                spent, window_end = 0, time.monotonic() + WINDOW_SECONDS
            if spent > BYTES_A_WINDOW:
                continue
            spent += len(chunk)
            lines, _, unfinished = (unfinished + chunk).rpartition(b"\n")  # whole lines, so that no secret is split
            if spent > BYTES_A_WINDOW or len(unfinished) > BYTES_A_WINDOW:
                lines, unfinished = lines + b"\n(too much output: some is left out)", b""
            self._log(lines)
        self._pipe = None
        os.close(pipe)
        self._log(unfinished)

    def _log(self, lines: bytes) -> None:
        if lines.strip() and log.isEnabledFor(logging.INFO):
            for line in self._masked(lines).rstrip("\r").split("\n"):
                log.info("%s: %s", self._plugin.name, line)

    def _masked(self, data: bytes) -> str:
        """The worker masks what Python prints, but not what C code or a child process does."""
        files = [setting for folder in self._plugin.parents for setting in read_dotenv(str(folder / ".env"))]
        return mask(data.decode(errors="replace").replace("\r\n", "\n"), [*self._env.items(), *files])
