"""The tools and toolboxes of the `llm` package, and its plugins' `register_tools` hook."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

from deftool.core import Context, Problem, Tool
from deftool.define import llm_tool_call
from deftool.frameworks.imported import imported, refuse, unreadable
from deftool.threads import wait


def registered_by(register_tools: Any) -> list[tuple[Any, str | None]]:
    """Each function, tool or toolbox class that the hook registers, with the name that it gives."""
    registered: list[tuple[Any, str | None]] = []
    register_tools(register=lambda item, name=None: registered.append((item, name)))
    return registered


def read_hook(register_tools: Any) -> Iterator[Tool | Problem]:
    llm = sys.modules["llm"]
    for item, name in registered_by(register_tools):
        try:
            if isinstance(item, type) and issubclass(item, llm.Toolbox):
                yield from read_toolbox(item())
            else:
                yield from read_tool(item if isinstance(item, llm.Tool) else llm.Tool.function(item, name=name))
        except Exception as error:  # such as a toolbox that needs settings, which must not cost the others
            yield unreadable(item, error)


def read_toolbox(toolbox: Any) -> Iterator[Tool | Problem]:
    toolbox.prepare()
    if type(toolbox).prepare_async is not sys.modules["llm"].Toolbox.prepare_async:
        wait(toolbox.prepare_async())
    for tool in toolbox.tools():
        yield from read_tool(tool)


def read_tool(tool: Any) -> Iterator[Tool | Problem]:
    if (function := tool.implementation) is None:
        yield refuse(tool, tool.name, "it has no implementation.")
        return
    takes_call = "llm_tool_call" in inspect.signature(function).parameters

    def invoke(arguments: dict[str, Any], context: Context) -> Any:
        hidden = {"llm_tool_call": llm_tool_call(context, tool.name, arguments)} if takes_call else {}
        return function(**arguments | hidden)

    yield imported(
        tool,
        function,
        invoke,
        name=tool.name,
        description=inspect.cleandoc(tool.description or ""),
        schema=tool.input_schema,
        is_async=inspect.iscoroutinefunction(function),
    )
