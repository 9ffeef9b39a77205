"""Ending a process together with what it has started. One that has a session of its own is meant to live on."""

import contextlib
import os
import signal
import sys
from typing import Any


def family(pid: int) -> list[Any]:
    """A process and its descendants in the same session, as psutil's processes."""
    import psutil

    try:
        first = psutil.Process(pid)
        # One that has ended has no children, and the search is slow.
        members = [] if first.status() == psutil.STATUS_ZOMBIE else [first, *first.children(recursive=True)]
    except psutil.Error:
        return []
    return [member for member in members if session(member.pid) == session(pid)]


def session(pid: int) -> int | None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            return os.getsid(pid)
    return None


def signal_all(members: list[Any], *, kill: bool) -> None:
    import psutil

    for member in members:
        with contextlib.suppress(psutil.Error):
            member.kill() if kill else member.terminate()


def kill_family(pid: int) -> None:
    signal_all(family(pid), kill=True)
    kill_group(pid)


def kill_group(pid: int) -> None:
    """Each worker leads a process group, which holds its children even after the worker has gone."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def tie_children() -> None:
    """Windows has no such groups. There, a Job Object ends this process's children when it ends."""
    if sys.platform == "win32":
        import ctypes

        kill_on_close, may_break_away, extended_limits = 0x2000, 0x800, 9
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        limits[4] = kill_on_close | may_break_away
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # -1 is this process
