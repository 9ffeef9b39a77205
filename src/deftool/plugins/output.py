"""A worker's stray output, on its way to the log."""

import logging
import os
import time
from typing import IO

from deftool.core import mask, plain

log = logging.getLogger("deftool.plugins")

BYTES_A_WINDOW = 64 * 1024
WINDOW_SECONDS = 10
_TAIL_BYTES = 16 * 1024


def drain(pipe: IO[bytes], name: str, tail: bytearray) -> None:
    """Log what comes, up to a budget, until the pipe closes. `tail` keeps the end, which may explain a crash."""
    unfinished, spent, window_end = b"", 0, 0.0
    with pipe:
        while chunk := os.read(pipe.fileno(), 16 * 1024):
            tail[:] = (tail + chunk)[-_TAIL_BYTES:]
            if time.monotonic() > window_end:
                spent, window_end = 0, time.monotonic() + WINDOW_SECONDS
            if spent > BYTES_A_WINDOW:
                continue
            spent += len(chunk)
            lines, _, unfinished = (unfinished + chunk).rpartition(b"\n")  # whole lines, so that no secret is split
            if spent > BYTES_A_WINDOW or len(unfinished) > BYTES_A_WINDOW:
                lines, unfinished = lines + b"\n(too much output: some is left out)", b""
            _log(name, lines)
    _log(name, unfinished)


def _log(name: str, lines: bytes) -> None:
    if lines.strip() and log.isEnabledFor(logging.INFO):
        for line in plain(mask(lines.decode(errors="replace"))).splitlines():
            log.info("%s: %s", name, line)
