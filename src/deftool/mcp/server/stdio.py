"""Serving on standard input and output."""

import asyncio
import json
import os
import stat
import sys
from contextlib import AsyncExitStack, redirect_stdout, suppress

import mcp_types as types
from anyio import EndOfStream
from anyio.abc import ObjectStream
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from deftool.mcp.server.handlers import MAX_CALLS, ToolServer
from deftool.mcp.server.shortcut import Shortcut
from deftool.toolbox import Toolbox


def serve(
    box: Toolbox, *, name: str = "deftool", search: bool = False, trust_client: bool = False, max_calls: int = MAX_CALLS
) -> None:
    """Serve `box` on stdio until the client hangs up. Meanwhile, anything printed goes to stderr."""
    asyncio.run(_serve(ToolServer(box, name=name, search=search, trust_client=trust_client, max_calls=max_calls)))


async def _serve(server: ToolServer) -> None:
    async with AsyncExitStack() as stack:
        sys.stdout.flush()
        if _on_pipes():
            incoming = outgoing = await _Pipes.open(stack, server)
        else:
            incoming, outgoing = await stack.enter_async_context(stdio_server())
        # Text left in sys.stdout's buffer would reach the client when the descriptor is given back.
        with redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())


def _on_pipes() -> bool:
    """Whether the event loop can watch stdin and stdout. If not, the SDK reads and writes them in threads."""
    if sys.platform == "win32":
        return False
    modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    shared = os.path.sameopenfile(1, 0) or os.path.sameopenfile(1, 2)  # Those must not become non-blocking too.
    return not shared and all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)


class _Pipes(ObjectStream[SessionMessage]):
    """Stdin and stdout as a stream of messages. The SDK's own passes each call through three threads and two tasks."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, server: ToolServer) -> None:
        self._reader, self._writer = reader, writer
        self._shortcut = Shortcut(server, lambda reply: writer.write(to_json(reply) + b"\n"))

    @classmethod
    async def open(cls, stack: AsyncExitStack, server: ToolServer) -> "_Pipes":
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)
        with open(os.devnull, "rb") as nothing:
            stdin, stdout = _take(0, nothing.fileno(), stack), _take(1, 2, stack)
        source, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(stdin, "rb"))
        stack.callback(source.close)
        flow = asyncio.StreamReaderProtocol(asyncio.StreamReader())
        sink, _ = await loop.connect_write_pipe(lambda: flow, os.fdopen(stdout, "wb"))
        sink.set_write_buffer_limits(0)  # So that `send` leaves nothing behind at exit.
        stack.callback(sink.close)
        pipes = cls(reader, asyncio.StreamWriter(sink, flow, None, loop), server)
        stack.push_async_callback(pipes._shortcut.close)
        return pipes

    async def receive(self) -> SessionMessage:
        while line := await self._reader.readline():
            with suppress(ValueError):
                if self._shortcut.takes(from_json(line, allow_inf_nan=False)):
                    continue
            try:
                return SessionMessage(types.jsonrpc_message_adapter.validate_json(line, by_name=False))
            except ValidationError as error:
                if refusal := _refusal(line, error):
                    await self.send(SessionMessage(refusal))
        raise EndOfStream

    async def send(self, item: SessionMessage) -> None:
        self._shortcut.learn_from(item.message)
        self._writer.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
        with suppress(ConnectionError):  # The client has gone, and the end of its input will stop the server.
            await self._writer.drain()

    async def send_eof(self) -> None:
        self._writer.write_eof()

    async def aclose(self) -> None:
        """The SDK closes the reading side while it still has answers to write, so `open`'s stack does the closing."""


def _refusal(line: bytes, error: ValidationError) -> types.JSONRPCError | None:
    """The answer to a malformed request, so that its sender does not wait. Anything else needs none."""
    try:
        message = json.loads(line.decode(errors="replace"))
        reason = types.ErrorData(code=types.INVALID_REQUEST, message=error.errors()[0]["msg"])
        return types.JSONRPCError(jsonrpc="2.0", id=message["id"], error=reason) if "method" in message else None
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _take(descriptor: int, stand_in: int, stack: AsyncExitStack) -> int:
    """Give a private copy of a descriptor, and point it at `stand_in`, so no tool or child reaches the client."""
    saved = os.dup(descriptor)
    stack.callback(os.close, saved)
    stack.callback(os.dup2, saved, descriptor)
    if sys.platform != "win32":
        stack.callback(os.set_blocking, saved, True)
    os.dup2(stand_in, descriptor)
    return os.dup(saved)
