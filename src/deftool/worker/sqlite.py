"""A SQLite connection works only on the thread that opened it, so a plugin that keeps one needs the main thread."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType


def has_bound_connection() -> bool:
    """Whether any object holds a connection that only this thread may use. It is too slow to ask at each call."""
    if not _connections():
        return False
    gc.collect()  # one that was dropped without being closed lives until then
    with ThreadPoolExecutor(1) as other_thread:
        return any(_works(each) and not other_thread.submit(_works, each).result() for each in _connections())


def is_in_a_global(module: ModuleType) -> bool:
    """Whether one of the module's globals is a connection now, as when its first call has opened one."""
    sqlite = sys.modules.get("sqlite3")
    kinds = {sqlite.Connection, sqlite.Cursor} if sqlite and hasattr(sqlite, "Cursor") else None
    return bool(kinds and not kinds.isdisjoint(map(type, list(vars(module).values()))))


def _connections() -> list[object]:
    kind = getattr(sys.modules.get("sqlite3"), "Connection", None)
    return [each for each in gc.get_objects() if issubclass(type(each), kind)] if kind else []


def _works(connection: object) -> bool:
    sqlite = sys.modules["sqlite3"]
    try:
        sqlite.Connection.cursor(connection).close()
    except sqlite.Error:
        return False
    return True
