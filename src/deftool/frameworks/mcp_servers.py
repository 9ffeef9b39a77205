"""FastMCP's servers and the official SDK's, run in this process.

A tool that needs only its arguments is called on the server directly. Any other goes through an MCP session in
memory, which gives it its context, its dependencies and the server's lifespan.
"""

import atexit
import inspect
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from deftool.core import HINTS, Context, Problem, Tool, class_names
from deftool.frameworks.imported import imported, invalid, refuse, to_the_end
from deftool.threads import after_fork, background_loop, wait


def read_lone_tool(tool: Any) -> Iterator[Tool | Problem]:
    (server := sys.modules["fastmcp"].FastMCP()).add_tool(tool)
    yield from read_server(server)


def read_server(server: Any) -> Iterator[Tool | Problem]:
    session, own = _Session(server), _own_tools(server)
    for tool in own.values():
        if getattr(tool, "auth", None):
            yield refuse(
                tool.fn, tool.name, "its `auth` check needs FastMCP's own HTTP server. Check the state in middleware."
            )
    for listed in wait(session.list()):
        fields = listed.model_dump(by_alias=True)
        name, schema, annotations = fields["name"], fields["inputSchema"], fields.get("annotations") or {}
        if getattr(own.get(name), "auth", None):
            continue
        function = getattr(own.get(name), "fn", None)
        is_sync = function is not None and not inspect.iscoroutinefunction(function)
        call = partial(_directly, server) if function and _is_simple(server, function, schema) else session.call
        yield imported(
            function or server,
            partial(_call, call, name, is_sync),
            name=name,
            description=fields.get("description"),
            schema=schema,
            returns=fields.get("outputSchema"),
            is_async=True,
            hints={hint: annotations.get(key) for hint, key in HINTS.items()},
        )


def _call(call: Any, name: str, is_sync: bool, arguments: dict[str, Any], context: Context) -> Any:
    return to_the_end(call(name, arguments, context)) if is_sync else call(name, arguments, context)


async def _directly(server: Any, name: str, arguments: dict[str, Any], _context: Context) -> Any:
    try:
        return await server.call_tool(name, arguments)
    except Exception as error:
        cause, kinds = error.__cause__, class_names(type(error))
        if hasattr(cause, "errors") and ("fastmcp.ValidationError" in kinds or kinds[0] == "mcp.ToolError"):
            raise invalid(cause, arguments) from None
        is_wrapped = cause is not None and not getattr(server, "_mask_error_details", False)
        raise (cause if is_wrapped and cause else error) from (cause.__cause__ if cause else None)


def _own_tools(server: Any) -> dict[str, Any]:
    """Those that were registered on this very server, with their functions."""
    if manager := getattr(server, "_tool_manager", None):
        return dict(manager._tools)
    components = getattr(getattr(server, "_local_provider", None), "_components", {})
    return {each.name: each for each in components.values() if "fastmcp.Tool" in class_names(type(each))}


def _is_simple(server: Any, function: Any, schema: dict[str, Any]) -> bool:
    if not _is_current(server) or "get_context" in getattr(inspect.unwrap(function), "__globals__", ()):
        return False
    lifespan = server.settings.lifespan if hasattr(server, "settings") else server._lifespan
    if lifespan is not None and lifespan.__name__ != "default_lifespan":
        return False
    own_middleware = [
        each for each in getattr(server, "middleware", ()) if not type(each).__module__.startswith(("fastmcp.", "mcp."))
    ]
    return not own_middleware and inspect.signature(function).parameters.keys() <= schema.get("properties", {}).keys()


def _is_current(server: Any) -> bool:
    """Earlier versions, and the SDK's low-level server, have no methods for calling and listing in this way."""
    return hasattr(server, "_local_provider") or "mcp.MCPServer" in class_names(type(server))


class _Session:
    """Opened on the background loop when it is first needed, and closed at exit."""

    def __init__(self, server: Any) -> None:
        self._server = server
        self._forget()
        after_fork(self._forget)

    async def list(self) -> list[Any]:
        if "mcp.MCPServer" in class_names(type(self._server)):
            return list(await self._server.list_tools())
        if _is_current(self._server):
            return [tool.to_mcp_tool() for tool in await self._server.list_tools()]
        listed = await (await self._client()).list_tools()
        return list(getattr(listed, "tools", listed))

    async def call(self, name: str, arguments: dict[str, Any], context: Context) -> Any:
        import asyncio

        async def hear(progress: float, total: float | None, message: str | None) -> None:
            context.progress(progress, total, message or "")

        async def call() -> Any:
            client = await self._client()
            if hasattr(client, "call_tool_mcp"):
                return await client.call_tool_mcp(name, arguments, progress_handler=hear)
            return await client.call_tool(name, arguments, progress_callback=hear)

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(), background_loop()))

    def _forget(self) -> None:
        self._holder: Any = None
        self._closed = threading.Event()

    async def _client(self) -> Any:
        import asyncio
        import contextvars

        if self._holder is None or self._holder.done():
            self._opened, self._closing = asyncio.get_running_loop().create_future(), asyncio.Event()
            self._holder = asyncio.create_task(self._hold(), context=contextvars.Context())
            atexit.register(self._close)
        return await asyncio.shield(self._opened)

    async def _hold(self) -> None:
        """A session has to begin and end in one task."""
        import asyncio

        try:
            async with self._connect() as client:
                self._opened.set_result(client)
                with suppress(asyncio.CancelledError):  # a worker cancels its tasks when it exits
                    await self._closing.wait()
        except Exception as error:
            if not self._opened.done():
                self._opened.set_exception(error)
        finally:
            self._closed.set()

    def _connect(self) -> Any:
        if "fastmcp.FastMCP" in class_names(type(self._server)):
            return sys.modules["fastmcp"].Client(self._server)
        if client := getattr(sys.modules["mcp"], "Client", None):
            return client(self._server, validate_tool_results=False)
        from mcp.shared import memory  # version 1 of the SDK

        connect = vars(memory)["create_connected_server_and_client_session"]
        return connect(getattr(self._server, "_mcp_server", self._server))

    def _close(self) -> None:
        if self._holder and not self._holder.done():
            self._holder.get_loop().call_soon_threadsafe(self._closing.set)
            self._closed.wait(3)
