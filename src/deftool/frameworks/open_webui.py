"""Open WebUI's `Tools` class. Its methods are ordinary functions, whose `__user__` and the like `define` hides."""

import os
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

from deftool.calls import FunctionTool
from deftool.core import DefinitionError, Problem, Tool
from deftool.define import is_marked, is_model, object_tools

VALVE_PREFIX = "VALVE_"


def is_toolkit(cls: type) -> bool:
    has_methods = cls.__name__ == "Tools" and any(name[0] != "_" and callable(each) for name, each in vars(cls).items())
    return has_methods and not (is_marked(cls) or is_model(cls) or is_dataclass(cls))


def read_toolkit(cls: Any) -> Iterator[Tool | Problem]:
    toolkit = cls()
    if (valves := getattr(toolkit, "valves", None)) is not None and hasattr(valves, "model_dump"):
        given = {name: os.environ.get(VALVE_PREFIX + name.upper()) for name in type(valves).model_fields}
        if given := {name: value for name, value in given.items() if value is not None}:
            toolkit.valves = type(valves)(**valves.model_dump() | given)
    for method in object_tools(toolkit):
        try:
            yield FunctionTool(method)
        except DefinitionError as error:
            yield from error.problems
