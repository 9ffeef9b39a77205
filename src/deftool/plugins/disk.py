"""Reading the same files again and again, cheaply.

Plugins are followed by looking, not by the system's notifications. Those are lost when a folder is made again or a
link is swapped, need descriptors, and do not cross most network and container mounts.
"""

import os
import stat
import time
from pathlib import Path

_COARSEST_CLOCK_SECONDS = 2.5  # a file that was saved so recently may be saved again with the same time
Stamp = tuple[int, ...] | None


class Disk:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}  # of all that has been looked at since `forget_stamps`
        self._contents: dict[Path, tuple[Stamp, bytes]] = {}

    def read(self, path: Path) -> bytes | None:
        """None if there is no such file. Raises OSError if there is, and it cannot be read."""
        if not ((stamp := self.note(path)) and stat.S_ISREG(stamp[0])):
            self._contents.pop(path, None)
            return None
        if stamp != self._contents.get(path, (None,))[0]:
            self._contents[path] = stamp if _is_settled(stamp) else None, path.read_bytes()
        return self._contents[path][1]

    def note(self, path: Path) -> Stamp:
        """Have `may_have_changed` cover this file or folder."""
        stamp = _stamp(str(path))
        self._stamps[str(path)] = stamp if stamp is None or _is_settled(stamp) else ()
        return stamp

    def forget_stamps(self) -> None:
        self._stamps = {}

    def may_have_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mode, status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_settled(stamp: tuple[int, ...]) -> bool:
    return abs(time.time() - stamp[1] / 1e9) > _COARSEST_CLOCK_SECONDS
