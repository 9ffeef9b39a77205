"""The SDK's transports, set up to say why a server failed and when it has gone."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import httpx2
from anyio.abc import ObjectReceiveStream
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from deftool.core import Limits, logger, plain
from deftool.mcp.client.targets import RemoteServer

AS_LISTED = "deftool/tools"
log = logger()
# Unless the application sets up logging, the SDK prints a traceback for each stray line that a server writes.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


class Transport:
    """The way to one server. `last_words` holds the end of its stderr, or its last HTTP refusal."""

    def __init__(self, server: RemoteServer, limits: Limits) -> None:
        self._server, self._limits = server, limits
        self.last_words: deque[str] = deque(maxlen=3)
        self._uses_sse, self._status = server.transport == "sse", 0

    def try_sse(self) -> bool:
        """Switch to the old HTTP transport, if the entry names none and the server has refused the new one."""
        switches = not (self._server.transport or self._uses_sse) and self._status in (400, 404, 405)
        self._uses_sse = self._server.transport == "sse" or switches
        return switches

    @asynccontextmanager
    async def open(self, on_end: Callable[[], object]) -> AsyncIterator[Any]:
        self.last_words.clear()
        async with AsyncExitStack() as stack:
            incoming, outgoing = await self._streams(stack)
            yield _Incoming(incoming, on_end), outgoing

    async def _streams(self, stack: AsyncExitStack) -> Any:
        entry = self._server
        if entry.command:
            reading, writing = os.pipe()
            reader = threading.Thread(target=self._read_stderr, args=[reading], daemon=True)
            reader.start()
            stack.push_async_callback(asyncio.to_thread, reader.join, 0.2)
            process = StdioServerParameters(
                command=entry.command[0], args=[*entry.command[1:]], env={**entry.env}, cwd=entry.cwd
            )
            with os.fdopen(writing, "w") as stderr:
                return await stack.enter_async_context(stdio_client(process, stderr))
        if self._uses_sse:
            return await stack.enter_async_context(sse_client(entry.url, {**entry.headers}, sse_read_timeout=86_400))
        # The caller has its own deadline, and a stream of changes may be silent for hours.
        timeout = httpx2.Timeout(10, read=None, pool=None)
        http = httpx2.AsyncClient(headers=entry.headers, timeout=timeout, event_hooks={"response": [self._note]})
        transport = streamable_http_client(
            entry.url,
            http_client=await stack.enter_async_context(http),
            max_sse_event_size=3 * self._limits.result_bytes,  # A result comes twice: as text, escaped, and as data.
            keep_open_on_network_error=True,
        )
        return await stack.enter_async_context(transport)

    async def _note(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code
            self.last_words.clear()
            if response.is_error:
                self.last_words.append(f"HTTP {response.status_code} {response.reason_phrase}")

    def _read_stderr(self, descriptor: int) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as stderr:
            while line := stderr.readline(10_000):
                if line := plain(self._server.mask(line)).strip():
                    log.info("%s: %s", self._server.name, line)
                    self.last_words.append(line[:300])


class _Incoming(ObjectReceiveStream[Any]):
    """A server's messages. When the server exits between calls, the SDK tells nobody, but it does close this."""

    def __init__(self, stream: Any, on_end: Callable[[], object]) -> None:
        self._stream, self._on_end = stream, on_end

    async def receive(self) -> Any:
        return _spare_tools(await self._stream.receive())

    async def aclose(self) -> None:
        self._on_end()
        await self._stream.aclose()


def _spare_tools(item: Any) -> Any:
    """The SDK refuses a whole list for one odd tool. So it gets bare names, and the list goes past it in `_meta`."""
    result = getattr(getattr(item, "message", None), "result", None)
    if isinstance(result, dict) and isinstance(tools := result.get("tools"), list) and "content" not in result:
        named = [tool for tool in tools if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
        result["tools"] = [
            {"name": tool["name"], "inputSchema": _header_part(tool.get("inputSchema"))} for tool in named
        ]
        result["_meta"] = {AS_LISTED: tools}
    return item


def _header_part(schema: Any) -> Any:
    """A schema may ask for some arguments to be repeated in HTTP headers, which the SDK sees to."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    parts = properties.items() if isinstance(properties, dict) else ()
    return {"type": "object", "properties": {name: part for name, part in parts if "'x-mcp-header':" in repr(part)}}
