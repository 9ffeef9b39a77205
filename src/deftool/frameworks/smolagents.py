"""smolagents's tools."""

import inspect
from collections.abc import Iterator
from typing import Any

from deftool.core import Problem, Tool
from deftool.frameworks.imported import imported, refuse


def read_tool(tool: Any) -> Iterator[Tool | Problem]:
    # Its decorator wraps the author's function, and adds a `self` that the function does not take.
    function = inspect.unwrap(getattr(tool.forward, "__func__", tool.forward))
    if media := [name for name, entry in tool.inputs.items() if entry.get("type") in ("image", "audio")]:
        yield refuse(function, tool.name, f"{media[0]!r} is a picture or a sound, which a model cannot send as JSON.")
        return
    # "nullable" means optional, and such a parameter may still have no default.
    optional = {name for name, entry in tool.inputs.items() if entry.get("nullable")}
    declared = inspect.signature(function).parameters
    blanks = {name: None for name in optional & declared.keys() if declared[name].default is inspect.Parameter.empty}
    properties = {
        name: {key: value for key, value in entry.items() if key != "nullable"} for name, entry in tool.inputs.items()
    }
    yield imported(
        tool,
        function,
        lambda arguments, _: tool(**blanks | arguments),
        name=tool.name,
        description=tool.description,
        schema={"properties": properties, "required": [name for name in properties if name not in optional]},
        is_async=inspect.iscoroutinefunction(function),
    )
