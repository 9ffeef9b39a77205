"""Which module reads which framework's objects. They are known by the names of their classes."""

from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from deftool.calls import LocalTool
from deftool.core import Problem, Tool, class_names
from deftool.frameworks import (
    langchain,
    langgraph,
    llm,
    mcp_servers,
    open_webui,
    openai_agents,
    pydantic_ai,
    smolagents,
)
from deftool.frameworks.imported import apply_mark, unreadable

Reader = Callable[[Any], Iterable[Tool | Problem]]
_READERS: dict[str, Reader] = {
    "langchain_core.BaseTool": langchain.read_tool,
    "langchain_core.BaseToolkit": langchain.read_toolkit,
    "langgraph.Pregel": langgraph.read_graph,
    "agents.FunctionTool": openai_agents.read_tool,
    "agents.Agent": openai_agents.read_agent,
    **dict.fromkeys(openai_agents.HOSTED, openai_agents.refuse_hosted),
    "pydantic_ai.Tool": pydantic_ai.read_tool,
    "pydantic_ai.AbstractToolset": pydantic_ai.read_toolset,
    "pydantic_ai.Agent": pydantic_ai.read_agent,
    "smolagents.Tool": smolagents.read_tool,
    "llm.Tool": llm.read_tool,
    "llm.Toolbox": llm.read_toolbox,
    "fastmcp.Tool": mcp_servers.read_lone_tool,
    **dict.fromkeys(("fastmcp.FastMCP", "mcp.MCPServer", "mcp.FastMCP", "mcp.Server"), mcp_servers.read_server),
}
# What is directly inside each kind of object that holds tools.
_CONTENTS: dict[Reader | None, Callable[[Any], Iterable[Any]]] = {
    langchain.read_toolkit: lambda toolkit: toolkit.get_tools(),
    langgraph.read_graph: langgraph.contents,
    openai_agents.read_agent: lambda agent: agent.tools,
    pydantic_ai.read_toolset: pydantic_ai.contents,
    pydantic_ai.read_agent: lambda agent: agent.toolsets,
    llm.read_hook: lambda hook: [item for item, _ in llm.registered_by(hook)],
    mcp_servers.read_server: mcp_servers.contents,
}


def read_foreign(item: Any) -> list[Tool | Problem] | None:
    """An object's tools, and the reasons for any that it cannot give. None if it is no framework's."""
    if (reader := reader_for(item)) is None:
        return None
    try:
        entries = list(reader(item))
    except Exception as error:  # the author's own code has run, such as a constructor
        return [unreadable(item, error)]
    for entry in entries:
        if isinstance(entry, LocalTool):
            apply_mark(entry, item)
    return entries


def reader_for(item: Any) -> Reader | None:
    if type(item) is FunctionType:
        if type(vars(item).get("__fastmcp__")).__name__ == "ToolMeta":
            return mcp_servers.read_lone_tool
        return llm.read_hook if "llm_impl" in vars(item) and item.__name__ == "register_tools" else None
    if not isinstance(item, type):
        return _first_reader(class_names(type(item)))
    if open_webui.is_toolkit(item):
        return open_webui.read_toolkit
    reader = _first_reader(class_names(item)[1:])
    return reader and (lambda cls: reader(cls()))


def everything_inside(item: Any) -> list[Any]:
    """What a server, a toolset or an agent holds at any depth, including the tools that it hides."""
    list_contents = _CONTENTS.get(reader_for(item))
    try:
        contents = list(list_contents(item)) if list_contents else []
    except Exception:  # `read_foreign` meets the same error, and reports it
        return []
    return contents + [each for inner in contents for each in everything_inside(inner)]


def _first_reader(classes: Iterable[str]) -> Reader | None:
    return next((_READERS[name] for name in classes if name in _READERS), None)
