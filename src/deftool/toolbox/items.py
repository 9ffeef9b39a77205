"""From whatever is handed to a toolbox to its tools."""

import inspect
import os
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from deftool.calls import FunctionTool
from deftool.core import DefinitionError, Problem, Tool
from deftool.define import HOW_TO_MARK, is_model, module_tools, object_tools


def define(item: Any, problems: list[Problem]) -> list[Tool]:
    """The item's tools. Its faults join `problems`, so that all can be reported at once."""
    if isinstance(item, Tool):
        return [item]
    if type(item) is not FunctionType or vars(item).keys() - {"__deftool__"}:
        from deftool.frameworks import read_foreign  # late, as plain functions never need it

        if (entries := read_foreign(item)) is not None:
            problems += [entry for entry in entries if isinstance(entry, Problem)]
            return [entry for entry in entries if isinstance(entry, Tool)]
    if type(item) is FunctionType or inspect.isroutine(item) or isinstance(item, type):
        callables = [item]
    else:
        callables = module_tools(item) if isinstance(item, ModuleType) else object_tools(item)
    problems += [] if callables else [_no_tools(item)]
    tools: list[Tool] = []
    for function in callables:
        try:
            tools.append(FunctionTool(function))
        except DefinitionError as error:
            problems += error.problems
    return tools


def _no_tools(item: Any) -> Problem:
    if isinstance(item, ModuleType):
        path, message = getattr(item, "__file__", None) or item.__name__, f"this module marks no tool. {HOW_TO_MARK}"
        return Problem(path=path, line=1, code="no-tools", message=message)
    caller = next(frame for frame in inspect.stack(0) if os.path.dirname(frame.filename) != os.path.dirname(__file__))
    message = f"this {type(item).__name__} is not callable and has no public methods. For a file, use load(path)."
    return Problem(path=caller.filename, line=caller.lineno, code="no-tools", message=message)


def is_collection(items: Any) -> bool:
    """A list or the like, rather than one item. pydantic's models can be iterated, and some tools are such models."""
    return isinstance(items, Iterable) and not (isinstance(items, str) or is_model(type(items)))
