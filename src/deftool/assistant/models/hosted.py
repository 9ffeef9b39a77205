"""What the models behind an HTTP API share: keys, history in a vendor's format, and errors as one line."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from deftool import formats
from deftool.assistant.events import Notice
from deftool.assistant.models.base import ContextFull, Message, ModelError, Native, Request
from deftool.core import Call, Tool, mask

Json = dict[str, Any]

ERROR_CHARACTERS = 300
TOO_LONG = re.compile(r"context.{0,12}(length|size|window)|prompt is too long|exceeds the maximum number of tok", re.I)


class _BadRequest(ModelError):
    """Something in the request was refused, before any of a reply came."""


class HostedModel(ABC):
    """A subclass makes its SDK's client, streams one reply, and spells user and assistant messages.

    Clients follow no redirect, which could take a key to another host. They do not retry, since someone is waiting.
    History goes in `extra_body` where an SDK has it: walking typed arguments costs more than all the rest of a turn.
    """

    format: str
    key_variable: str
    context_tokens = 128_000
    max_tools = 64

    def __init__(self, name: str, service: str) -> None:
        self.name = name
        self.service = service
        self._left_out: set[str] = set()
        self._sees = True

    async def warm(self, request: Request) -> None:  # noqa: B027 - These services cache prefixes by themselves.
        pass

    async def reply(self, request: Request) -> AsyncGenerator[str | Notice | Message, None]:
        unfit = self._unfit(request.tools)
        for name in unfit.keys() - self._left_out:
            yield Notice(text=f"The tool {name} is not offered to {self.service}. {unfit[name]}")
        self._left_out |= unfit.keys()
        tools = formats.definitions([tool for tool in request.tools if tool.name not in unfit], self.format, False)
        blind = replace(request, messages=[_without_images(message) for message in request.messages])
        try:
            async with aclosing(self._answer(request if self._sees else blind, tools)) as pieces:
                async for piece in pieces:
                    yield piece
        except _BadRequest:
            # Servers refuse images in many wordings. If it works without them, they were the cause.
            if not (self._sees and any(map(_has_images, request.messages))):
                raise
            async with aclosing(self._answer(blind, tools)) as pieces:
                async for piece in pieces:
                    yield piece
            self._sees = False
            yield Notice(text=f"{self.name} refused an image, so images are now left out.")

    async def _answer(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]:
        try:
            async with aclosing(self._stream(request, tools)) as pieces:
                async for piece in pieces:
                    yield piece
        except ModelError:
            raise
        except Exception as error:  # Each SDK has its own errors, and lets those of its HTTP library through.
            raise self._explained(error) from error

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def _stream(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]: ...

    @abstractmethod
    def _assistant(self, text: str, calls: Sequence[Call], native: Any) -> list[Json]:
        """An assistant message. `native` is what this model gave `_message`, or None if another one wrote it."""

    def _user(self, text: str) -> Json:
        return {"role": "user", "content": text}

    def _key(self, *other_variables: str) -> str:
        for variable in (self.key_variable, *other_variables):
            if key := os.environ.get(variable, "").strip():
                return key
        raise ModelError(f"{self.service} needs a key. Set {self.key_variable} in the environment.")

    def _history(self, messages: Sequence[Message]) -> list[Json]:
        items: list[Json] = []
        calls: list[Call] = []
        for message in messages:
            if message.role == "user":
                items.append(self._user(message.dated_text))
            elif message.role == "assistant":
                native = message.native if message.native and message.native.source == self.name else None
                ids = native.call_ids if native else [call.id for call in message.calls]
                calls = [replace(_replayable(call), id=id) for call, id in zip(message.calls, ids, strict=True)]
                items += self._assistant(message.text, calls, native.data if native else None)
            else:
                results = [result for _, result in message.results]
                items += formats.write_results(list(zip(calls, results, strict=True)), self.format)
        return items

    def _message(self, text: str, response: object, native: Any) -> Message:
        reply = formats.read_reply(response, self.format)
        # Vendors refuse to read back a half-written message, or a name that they would not accept for a tool.
        whole = not reply.cut_off and all(call.name == _replayable(call).name for call in reply.calls)
        kept = Native(source=self.name, data=native, call_ids=tuple(call.id for call in reply.calls)) if whole else None
        return Message(role="assistant", text=text, calls=tuple(reply.calls), cut_off=reply.cut_off, native=kept)

    def _unfit(self, tools: Sequence[Tool]) -> dict[str, str]:
        return {
            tool.name: problem.message
            for tool in tools
            for problem in formats.problems([tool], self.format, False)
            if problem.severity == "error"
        }

    def _dropped(self) -> ModelError:
        return ModelError(f"The connection to {self.service} was lost before the reply ended. Ask again.")

    def _explained(self, error: Exception) -> ModelError:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        detail = getattr(error, "body", None) or getattr(error, "message", None)
        if isinstance(status, int) or isinstance(detail, dict):
            return self._refused(status, detail)
        cause = error.__cause__ or error
        if type(cause).__name__.startswith(("Connect", "ClientConnector")):
            return ModelError(f"Cannot reach {self.service}. Check the address, the network and that it is running.")
        return ModelError(f"The reply from {self.service} broke off ({type(cause).__name__}). Ask again.")

    def _refused(self, status: object, detail: object) -> ModelError:
        while isinstance(detail, dict):
            detail = detail.get("error") or detail.get("message") or json.dumps(detail)
        reason = " ".join(mask(str(detail)).split())[:ERROR_CHARACTERS]
        if status == 401 or (status in (400, 403) and "API key" in reason):  # The reason may quote part of the key.
            return ModelError(f"{self.service} refused the key. Check {self.key_variable}.")
        if status == 429:
            return ModelError(f"{self.service} says that a rate limit or quota was reached: {reason}")
        code = f" (HTTP {status})" if isinstance(status, int) and status != 200 else ""
        line = f"{self.service} could not answer{code}: {reason}"
        if status == 413 or TOO_LONG.search(reason):
            return ContextFull(line)
        about_content = status in (400, 422) or (status in (404, 500) and "image" in reason)
        return _BadRequest(line) if about_content else ModelError(line)


def _has_images(message: Message) -> bool:
    return any(result.images for _, result in message.results)


def _without_images(message: Message) -> Message:
    if not _has_images(message):
        return message
    return replace(message, results=tuple((call, replace(result, images=())) for call, result in message.results))


def _replayable(call: Call) -> Call:
    """A model's mistakes were answered with an error. Sent back as they were, they would fail the whole request."""
    name = re.sub(r"[^\w-]", "_", call.name, flags=re.A)[:64] or "unnamed"
    return Call(name=name, arguments=call.arguments if isinstance(call.arguments, dict) else {})
