"""The tools and toolboxes of the `llm` package, and its plugins' `register_tools` hook."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

from deftool.core import Context, Problem, Tool
from deftool.define import llm_tool_call
from deftool.frameworks.imported import imported, refuse
from deftool.threads import wait


def read_hook(register_tools: Any) -> Iterator[Tool | Problem]:
    llm, registered = sys.modules["llm"], list[tuple[Any, str | None]]()
    register_tools(register=lambda item, name=None: registered.append((item, name)))
    for item, name in registered:
        if isinstance(item, type) and issubclass(item, llm.Toolbox):
            yield from read_toolbox(item())
        else:
            yield from read_tool(item if isinstance(item, llm.Tool) else llm.Tool.function(item, name=name))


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
        return function(
            **arguments | ({"llm_tool_call": llm_tool_call(context, tool.name, arguments)} if takes_call else {})
        )

    description = inspect.cleandoc(tool.description or "")
    is_async = inspect.iscoroutinefunction(function)
    yield imported(
        function, invoke, name=tool.name, description=description, schema=tool.input_schema, is_async=is_async
    )
