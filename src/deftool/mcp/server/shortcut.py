"""Answering plain calls on stdio without the SDK's dispatch, which takes longer than the calls do.

The SDK answers a connection's first call, and so checks its handshake or its `_meta`. Later calls with the same
`_meta` take the shortcut, and their results get the fields that the SDK added to that first one.
"""

import asyncio
from collections.abc import Callable
from typing import Any

import mcp_types as types

from deftool.core import describe, logger
from deftool.formats import Json
from deftool.mcp.server.handlers import ToolServer

_OUR_FIELDS = ("content", "structuredContent", "isError")
_TRACE_KEYS = ("traceparent", "tracestate", "baggage")


class Shortcut:
    def __init__(self, server: ToolServer, send: Callable[[Json], None]) -> None:
        self._server, self._send = server, send
        self._trial: tuple[Any, Json] | None = None  # the id and `_meta` of the call that the SDK is answering
        self._checked_meta: Json | None = None
        self._added_fields: Json = {}
        self._tasks: dict[Any, asyncio.Task[None]] = {}

    def takes(self, message: Any) -> bool:
        """False for a message that the SDK has to handle."""
        if self._server.is_plain(message):
            meta = {key: value for key, value in message["params"].get("_meta", {}).items() if key not in _TRACE_KEYS}
            if meta == self._checked_meta and message["id"] not in self._tasks:
                self._tasks[message["id"]] = asyncio.create_task(self._answer(message))
                return True
            self._trial = message["id"], meta
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as number}}:
                if task := self._tasks.pop(number, None):
                    task.cancel()
        return False

    def learn_from(self, reply: types.JSONRPCMessage) -> None:
        if isinstance(reply, types.JSONRPCResponse) and self._trial and reply.id == self._trial[0]:
            self._checked_meta, self._trial = self._trial[1], None
            self._added_fields = {key: value for key, value in reply.result.items() if key not in _OUR_FIELDS}

    async def close(self) -> None:
        for task in (tasks := list(self._tasks.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _answer(self, message: Json) -> None:
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        try:
            result = await self._server.call_plainly(message)
            ours = {key: result[key] for key in _OUR_FIELDS if key in result}
            self._send(reply | {"result": ours | self._added_fields})
        except Exception as error:
            logger().exception("A call could not be answered")
            self._send(reply | {"error": {"code": types.INTERNAL_ERROR, "message": describe(error)}})
        finally:
            self._tasks.pop(message["id"], None)
