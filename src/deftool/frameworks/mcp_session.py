"""An MCP session in memory, with a server of FastMCP or of the official SDK, in any of their versions."""

import atexit
import sys
import threading
from contextlib import suppress
from typing import Any

from deftool.core import Context, class_names
from deftool.threads import after_fork, background_loop


class MemorySession:
    """Opened on the background loop when it is first needed, and closed at exit."""

    def __init__(self, server: Any) -> None:
        self._server, self._is_fastmcp = server, "fastmcp.FastMCP" in class_names(type(server))
        self._forget()
        after_fork(self._forget)

    async def list_tools(self) -> list[Any]:
        listed = await (await self._client()).list_tools()
        return list(getattr(listed, "tools", listed))

    async def call(self, name: str, arguments: dict[str, Any], context: Context) -> Any:
        import asyncio

        async def hear(progress: float, total: float | None, message: str | None) -> None:
            context.progress(progress, total, message or "")

        async def call() -> Any:
            client = await self._client()
            if not self._is_fastmcp:
                return await client.call_tool(name, arguments, progress_callback=hear)
            if context.state is None or hasattr(sys.modules["mcp"], "Client"):
                return await client.call_tool_mcp(name, arguments, progress_handler=hear)
            # On version 1 of the SDK, FastMCP keeps data by session, and callers must not find each other's.
            async with self._connect() as own:
                return await own.call_tool_mcp(name, arguments, progress_handler=hear)

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(), background_loop()))

    def _forget(self) -> None:
        self._holder: Any = None
        self._closed = threading.Event()

    async def _client(self) -> Any:
        import asyncio
        import contextvars

        if self._holder is None or self._holder.done():
            self._opened, self._closing = asyncio.get_running_loop().create_future(), asyncio.Event()
            self._closed.clear()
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
        if self._is_fastmcp:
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
