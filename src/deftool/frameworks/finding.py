"""The other frameworks' tools that a module defines."""

import inspect
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any

from deftool.core import Problem, Tool
from deftool.frameworks.open_webui import is_toolkit
from deftool.frameworks.readers import holds_tools, read_foreign, reader_for


def foreign_tools(module: ModuleType, assigned: Collection[str], *, only_marks: bool) -> list[Tool | Problem]:
    """As with deftool's own marks, a tool that the module has only imported is not one of its tools.

    `assigned` are the names that its source gives a value. `only_marks` leaves out Open WebUI's class,
    which has nothing but its name to show what it is.
    """
    items = _candidates(module)
    if only_marks or len(items) > 1:
        items = [item for item in items if not (isinstance(item, type) and is_toolkit(item))] or (
            [] if only_marks else items
        )
    imported = {id(value) for name, value in vars(module).items() if name not in assigned}
    found: list[Tool | Problem] = []
    taken: set[int] = set()
    # A wrapper is written after what it wraps, and its guards must not be got round by offering that as well.
    for item in sorted(items, key=holds_tools)[::-1]:
        entries = read_foreign(item) or []
        if id(item) in imported:
            entries = [entry for entry in entries if entry.path == module.__file__]
        functions = {id(_function(entry)) for entry in entries if isinstance(entry, Tool)}
        if taken.isdisjoint(functions):
            found[:0] = [entry for entry in entries if entry not in found]
            taken |= functions if holds_tools(item) else set()
    return sorted(found, key=lambda entry: entry.line if entry.path == module.__file__ else sys.maxsize)


def _candidates(module: ModuleType) -> list[Any]:
    values = [value for name, value in vars(module).items() if not name.startswith("__")]
    values += [item for value in values if type(value) in (list, tuple) and len(value) < 1000 for item in value]
    items = list({id(value): value for value in values if reader_for(value)}.values())
    # A class counts if it is the module's own, and the module has made neither an object nor a subclass of it.
    used = {base for item in items for base in (item.__mro__[1:] if isinstance(item, type) else type(item).__mro__)}
    return [
        item
        for item in items
        if not isinstance(item, type)
        or (item.__module__ == module.__name__ and item not in used and not inspect.isabstract(item))
    ]


def _function(tool: Any) -> Any:
    function = tool.function
    return getattr(function, "__func__", function)
