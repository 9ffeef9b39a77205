"""LangGraph's compiled graphs, LangChain's agents among them. It is the graph that says which tools need approval."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from deftool.core import Problem, Tool, class_names
from deftool.frameworks.imported import refuse
from deftool.frameworks.langchain import function_of, read_tool

_ASKS = "langchain.HumanInTheLoopMiddleware"
_GUARDS_NOTHING = {"langchain.ToolRetryMiddleware", "langchain.ToolErrorMiddleware"}


def contents(graph: Any) -> list[Any]:
    return [tool for node in _tool_nodes(graph).values() for tool in node.tools_by_name.values()]


def read_graph(graph: Any) -> Iterator[Tool | Problem]:
    pauses = graph.interrupt_before_nodes
    steps = [getattr(node.bound, "func", None) for node in graph.nodes.values()]
    for name, node in _tool_nodes(graph).items():
        wrapper = getattr(node, "_wrap_tool_call", None) or getattr(node, "_awrap_tool_call", None)
        wrapping = list(_middleware_in(wrapper, set()))
        middleware = wrapping + [getattr(step, "__self__", None) for step in steps]
        asked = {tool for each in middleware if _ASKS in class_names(type(each)) for tool in each.interrupt_on}
        known = [class_names(type(each))[0] in {_ASKS, *_GUARDS_NOTHING} for each in wrapping]
        for tool in node.tools_by_name.values():
            if wrapper and not (known and all(known)):
                reason = (
                    "its agent wraps each call in middleware, which cannot run here. Name the tool, as FILE.py:NAME."
                )
                yield refuse(function_of(tool), tool.name, reason)
            else:
                yield from read_tool(tool, confirm=pauses == "*" or name in pauses or tool.name in asked)


def _tool_nodes(graph: Any) -> dict[str, Any]:
    return {name: node.bound for name, node in graph.nodes.items() if hasattr(node.bound, "tools_by_name")}


def _middleware_in(value: Any, seen: set[int]) -> Iterator[Any]:
    """An agent keeps no list of the middleware around its calls, only a closure that chains their methods."""
    if id(value) in seen or not callable(value):
        return
    seen.add(id(value))
    if "langchain.AgentMiddleware" in class_names(type(owner := getattr(value, "__self__", None))):
        yield owner
        return
    for cell in getattr(value, "__closure__", None) or ():
        with suppress(ValueError):  # an empty cell
            yield from _middleware_in(cell.cell_contents, seen)
