"""The SDK's transports, set up to say why a server failed and when it has gone."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from deftool.core import Limits, plain
from deftool.mcp.client.targets import RemoteServer

log = logging.getLogger("deftool")
# Unless the application sets up logging, the SDK prints a traceback for each stray line that a server writes.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


class Transport:
    """The way to one server. `last_words` holds the end of its stderr, or its last HTTP refusal."""

    def __init__(self, server: RemoteServer, limits: Limits) -> None:
        self._server, self._limits = server, limits
        self.last_words: deque[str] = deque(maxlen=3)

    @asynccontextmanager
    async def open(self, on_end: Callable[[], object]) -> AsyncIterator[Any]:
        self.last_words.clear()
        async with AsyncExitStack() as stack:
            incoming, outgoing = await self._streams(stack)
            sink, source = anyio.create_memory_object_stream[Any]()

            async def relay() -> None:
                # The SDK tells nobody when a server exits between calls.
                with sink:
                    try:
                        async for message in incoming:
                            await sink.send(message)
                    except (anyio.BrokenResourceError, anyio.ClosedResourceError):
                        return
                    finally:
                        on_end()

            tasks = await stack.enter_async_context(anyio.create_task_group())
            stack.callback(tasks.cancel_scope.cancel)
            tasks.start_soon(relay)
            yield source, outgoing

    async def _streams(self, stack: AsyncExitStack) -> Any:
        entry = self._server.entry
        if entry.command:
            reading, writing = os.pipe()
            reader = threading.Thread(target=self._read_stderr, args=[reading], daemon=True)
            reader.start()
            stack.push_async_callback(asyncio.to_thread, reader.join, 0.2)
            process = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd)
            with os.fdopen(writing, "w") as stderr:
                return await stack.enter_async_context(stdio_client(process, stderr))
        if entry.type == "sse":
            return await stack.enter_async_context(sse_client(entry.url, entry.headers))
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
            self.last_words.clear()
            if response.is_error:
                self.last_words.append(f"HTTP {response.status_code} {response.reason_phrase}")

    def _read_stderr(self, descriptor: int) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as stderr:
            while line := stderr.readline(10_000):
                if line := plain(self._server.mask(line)).strip():
                    log.info("%s: %s", self._server.name, line)
                    self.last_words.append(line[:300])
