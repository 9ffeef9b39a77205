"""Which module reads which framework's objects. They are known by the names of their classes."""

from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from deftool.calls import LocalTool
from deftool.core import Problem, Tool, class_names, describe
from deftool.define import mark_of
from deftool.frameworks import langchain, llm, mcp_servers, open_webui, openai_agents, pydantic_ai, smolagents
from deftool.frameworks.imported import refuse

Reader = Callable[[Any], Iterable[Tool | Problem]]
_TOOLS: dict[str, Reader] = {
    "langchain_core.BaseTool": langchain.read_tool,
    "agents.FunctionTool": openai_agents.read_tool,
    **dict.fromkeys(openai_agents.HOSTED, openai_agents.refuse_hosted),
    "pydantic_ai.Tool": pydantic_ai.read_tool,
    "smolagents.Tool": smolagents.read_tool,
    "llm.Tool": llm.read_tool,
    "fastmcp.Tool": mcp_servers.read_lone_tool,
}
_COLLECTIONS: dict[str, Reader] = {
    "langchain_core.BaseToolkit": langchain.read_toolkit,
    "agents.Agent": openai_agents.read_agent,
    "pydantic_ai.AbstractToolset": pydantic_ai.read_toolset,
    "pydantic_ai.Agent": pydantic_ai.read_agent,
    "llm.Toolbox": llm.read_toolbox,
    **dict.fromkeys(("fastmcp.FastMCP", "mcp.MCPServer", "mcp.FastMCP", "mcp.Server"), mcp_servers.read_server),
}
_READERS = _TOOLS | _COLLECTIONS


def read_foreign(item: Any) -> list[Tool | Problem] | None:
    """An object's tools, and the reasons for any that it cannot give. None if it is no framework's."""
    if (reader := reader_for(item)) is None:
        return None
    try:
        entries = list(reader(item))
    except Exception as error:  # the author's own code has run, such as a constructor
        name = getattr(item, "__name__", type(item).__name__)
        return [refuse(item, name, f"its tools cannot be read ({describe(error)}).")]
    if mark := mark_of(item):  # deftool's own @tool, on top of the framework's
        for tool in (entry for entry in entries if isinstance(entry, LocalTool)):
            tool.name, tool.description = mark.name or tool.name, mark.description or tool.description
            tool.confirm, tool.hints = tool.confirm or mark.confirm, {**tool.hints, **mark.hints}
            tool.timeout, tool.serial = mark.timeout or tool.timeout, bool(mark.serial or tool.serial)
    return entries


def reader_for(item: Any) -> Reader | None:
    if type(item) is FunctionType:
        if type(vars(item).get("__fastmcp__")).__name__ == "ToolMeta":
            return mcp_servers.read_lone_tool
        return llm.read_hook if "llm_impl" in vars(item) and item.__name__ == "register_tools" else None
    if not isinstance(item, type):
        return next((_READERS[name] for name in class_names(type(item)) if name in _READERS), None)
    if open_webui.is_toolkit(item):
        return open_webui.read_toolkit
    reader = next((_READERS[name] for name in class_names(item)[1:] if name in _READERS), None)
    return reader and (lambda cls: reader(cls()))


def holds_tools(item: Any) -> bool:
    """Whether this is a server, a toolset or an agent, rather than one tool."""
    return reader_for(item) is llm.read_hook or not _COLLECTIONS.keys().isdisjoint(class_names(type(item)))
