"""The other frameworks' tools that a module defines."""

import inspect
import sys
from collections.abc import Collection
from dataclasses import replace
from types import ModuleType
from typing import Any

from deftool.core import Problem, Tool
from deftool.define import mark_of
from deftool.frameworks import mcp_servers, open_webui
from deftool.frameworks.readers import everything_inside, read_foreign, reader_for

_LONGEST_LIST = 1000  # a longer one is data, and is not searched for tools


def foreign_tools(module: ModuleType, assigned: Collection[str], *, only_marks: bool) -> list[Tool | Problem]:
    """As with deftool's own marks, a tool that the module has only imported is not one of its tools.

    `assigned` are the names that its source gives a value. `only_marks` leaves out Open WebUI's class,
    which has nothing but its name to show what it is.
    """
    items = _outermost(_candidates(module))
    marked = [item for item in items if reader_for(item) is not open_webui.read_toolkit]
    if marked or only_marks:
        items = marked
    imported = {id(value) for name, value in vars(module).items() if name not in assigned}
    path, found = module.__file__ or "", list[Tool | Problem]()
    for item in items:
        # An imported server or toolset gives only the tools that this file has added to it.
        found += [entry for entry in read_foreign(item) or () if id(item) not in imported or entry.path == path]
    # A refusal of a library's own object belongs in the file that uses it.
    problems = [
        replace(entry, path=path, line=1) if "site-packages" in entry.path and entry.path != path else entry
        for entry in found
        if isinstance(entry, Problem)
    ]
    entries: list[Tool | Problem] = [*_once_each([entry for entry in found if isinstance(entry, Tool)])]
    entries += dict.fromkeys(problems)
    return sorted(entries, key=lambda entry: entry.line if entry.path == path else sys.maxsize)


def _candidates(module: ModuleType) -> list[Any]:
    values = [value for name, value in vars(module).items() if not name.startswith("__")]
    lists = [value for value in values if type(value) in (list, tuple) and len(value) < _LONGEST_LIST]
    values += [item for each in lists for item in each]
    items = {id(value): value for value in values if reader_for(value)}.values()
    return [item for item in items if not isinstance(item, type) or _is_own_class(item, module)]


def _is_own_class(cls: type, module: ModuleType) -> bool:
    return cls.__module__ == module.__name__ and not inspect.isabstract(cls)


def _outermost(items: list[Any]) -> list[Any]:
    """A server, a toolset or an agent may guard or hide what it holds, so that is offered only through it."""
    held = [inner for item in items for inner in everything_inside(item)]
    covered = set(map(id, held))
    for item in (*items, *held):  # an object stands for its class, and a class for its bases
        covered.update(map(id, item.__mro__[1:] if isinstance(item, type) else type(item).__mro__))
    if any(reader_for(item) is mcp_servers.read_server for item in items):  # it may have removed or replaced one
        covered.update(
            id(item) for item in items if reader_for(item) is mcp_servers.read_lone_tool and not mark_of(item)
        )
    return [item for item in items if id(item) not in covered]


def _once_each(tools: list[Any]) -> list[Tool]:
    """Agents share tools. The last one's is kept, and it asks for approval if any of them does."""
    kept: dict[str, list[Any]] = {}
    for tool in reversed(tools):
        namesakes = kept.setdefault(tool.name, [])
        if same := next((each for each in namesakes if each.function == tool.function), None):
            same.confirm |= tool.confirm
        else:
            namesakes.append(tool)
    return [tool for namesakes in kept.values() for tool in namesakes][::-1]
