"""FastMCP's servers and the official SDK's, run in this process.

A tool that needs only its arguments is called on the server directly. Any other goes through an MCP session in
memory, which gives it its context, its dependencies and the server's lifespan.
"""

import inspect
import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from deftool.core import HINTS, Context, InvalidArguments, Problem, Tool, class_names
from deftool.frameworks.imported import imported, invalid, refuse, to_the_end
from deftool.frameworks.mcp_session import MemorySession
from deftool.threads import wait

# Over a session, only its words show that the server's validator has refused a call.
_REFUSAL = re.compile(r"(?:Error executing tool \S+ )?\d+ validation errors? for (?:call\[\w+\]|\w+Arguments)\n")
_NEEDS_HTTP = "its `auth` check needs FastMCP's own HTTP server. Check the state in middleware."


def contents(server: Any) -> list[Any]:
    """The tools that were registered on this very server, their functions, and the servers that are mounted on it."""
    own = _own_tools(server)
    return [*own, *map(_function, own), *_mounted(server)]


def read_lone_tool(tool: Any) -> Iterator[Tool | Problem]:
    (server := sys.modules["fastmcp"].FastMCP()).add_tool(tool)
    yield from read_server(server)


def read_server(server: Any) -> Iterator[Tool | Problem]:
    session = MemorySession(server)
    yield from (refuse(_function(tool) or server, tool.name, _NEEDS_HTTP) for tool in _with_auth(server))
    for listed, original in wait(_list(server, session)):
        if getattr(original, "auth", None):
            continue
        fields, function = listed.model_dump(by_alias=True), _function(original)
        name, schema, annotations = fields["name"], fields["inputSchema"], fields.get("annotations") or {}
        is_sync = function is not None and not inspect.iscoroutinefunction(function)
        is_direct = _can_call_directly(server, original, schema)
        call = partial(_directly, server, name) if is_direct else partial(_in_session, session, name)
        yield imported(
            original,
            function or server,
            partial(_to_the_end, call) if is_sync else call,
            name=name,
            description=fields.get("description"),
            schema=schema,
            returns=fields.get("outputSchema"),
            is_async=True,
            hints={hint: annotations.get(key) for hint, key in HINTS.items()},
        )


async def _list(server: Any, session: MemorySession) -> list[tuple[Any, Any]]:
    """Each tool as a client would be told of it, with the server's own object for it where that can be found."""
    if hasattr(server, "_local_provider"):  # FastMCP 3 and later
        return [(tool.to_mcp_tool(), await _behind_mounts(tool)) for tool in await server.list_tools()]
    listed = await (server if _is_current(server) else session).list_tools()
    own = await server.get_tools() if hasattr(server, "get_tools") else {each.name: each for each in _own_tools(server)}
    return [(tool, own.get(tool.name)) for tool in listed]


async def _behind_mounts(tool: Any) -> Any:
    while hasattr(tool, "_server") and (inner := await tool._server.get_tool(tool._original_name)):
        tool = inner
    return tool


def _to_the_end(call: Any, arguments: dict[str, Any], context: Context) -> Any:
    return to_the_end(call(arguments, context))


async def _directly(server: Any, name: str, arguments: dict[str, Any], _context: Context) -> Any:
    try:
        return await server.call_tool(name, arguments)
    except Exception as error:
        cause, kinds = error.__cause__, class_names(type(error))
        if hasattr(cause, "errors") and ("fastmcp.ValidationError" in kinds or kinds[0] == "mcp.ToolError"):
            raise invalid(cause, arguments) from None
        if cause is None or getattr(server, "_mask_error_details", False):
            raise
        raise cause from cause.__cause__  # the tool's own error, which the server has wrapped


async def _in_session(session: MemorySession, name: str, arguments: dict[str, Any], context: Context) -> Any:
    result = await session.call(name, arguments, context)
    is_error = result.is_error if hasattr(result, "is_error") else result.isError
    text = getattr(result.content[0], "text", "") if is_error and result.content else ""
    if refusal := _REFUSAL.match(text):
        raise InvalidArguments(" ".join(re.sub(r"\[type=.*\n.*", "", text[refusal.end() :]).split()))
    return result


def _own_tools(server: Any) -> list[Any]:
    if manager := getattr(server, "_tool_manager", None):
        return list(manager._tools.values())
    components = getattr(getattr(server, "_local_provider", None), "_components", {})
    return [each for each in components.values() if "fastmcp.Tool" in class_names(type(each))]


def _mounted(server: Any) -> Iterator[Any]:
    for mount in (*getattr(server, "providers", ()), *getattr(server, "_mounted_servers", ())):
        while hasattr(mount, "_inner"):  # under a namespace or another transform
            mount = mount._inner
        if hasattr(mount, "server"):
            yield mount.server


def _with_auth(server: Any) -> Iterator[Any]:
    yield from (tool for tool in _own_tools(server) if getattr(tool, "auth", None))
    for inner in _mounted(server):
        yield from _with_auth(inner)


def _function(tool: Any) -> Any:
    """The author's code, if the tool has any. A transformed tool's is its parent's."""
    return _function(tool.parent_tool) if hasattr(tool, "parent_tool") else getattr(tool, "fn", None)


def _can_call_directly(server: Any, tool: Any, schema: dict[str, Any]) -> bool:
    """Whether nothing that takes part in the call could miss a session."""
    function = _function(tool)
    if not (function and _is_current(server) and any(tool is each for each in _own_tools(server))):
        return False
    lifespan = server.settings.lifespan if hasattr(server, "settings") else server._lifespan
    middleware = (type(each).__module__ for each in getattr(server, "middleware", ()))
    return (
        (lifespan is None or getattr(lifespan, "__name__", "") == "default_lifespan")
        and all(module.startswith(("fastmcp.", "mcp.")) for module in middleware)
        and "get_context" not in getattr(inspect.unwrap(function), "__globals__", ())
        and inspect.signature(function).parameters.keys() <= schema.get("properties", {}).keys()
    )


def _is_current(server: Any) -> bool:
    """Earlier versions, and the SDK's low-level server, have no methods for calling and listing without a session."""
    return hasattr(server, "_local_provider") or "mcp.MCPServer" in class_names(type(server))
