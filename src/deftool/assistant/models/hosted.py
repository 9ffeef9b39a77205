"""What the models behind an HTTP API share: keys, history in a vendor's format, and errors as one line."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from deftool import formats
from deftool.assistant.events import Notice
from deftool.assistant.models.base import Message, ModelError, Native, Request
from deftool.assistant.models.refusals import Refusal
from deftool.core import Call, Image, Result, Tool

Json = dict[str, Any]

RETRIES = 2
NOTICED_SECONDS = 2
NO_TOOLS = "You have no tools. If you are asked to do something, say that you cannot."
NO_IMAGE = "[An image in this result could not be shown to you.]"


class HostedModel(ABC):
    """A subclass makes its SDK's client, streams one reply, and spells user and assistant messages.

    Clients follow no redirect, which could take a key to another host. Retrying is done here, not by them.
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
        self._takes_tools = True
        self._images: dict[Image, bool] = {}  # Whether the service accepted each.

    async def warm(self, request: Request) -> None:  # noqa: B027 - These services cache prefixes by themselves.
        pass

    async def reply(self, request: Request) -> AsyncGenerator[str | Notice | Message, None]:
        """A request that was refused before any of a reply came is sent again, without what may have caused that."""
        unfit = self._unfit(request.tools)
        for name in unfit.keys() - self._left_out:
            yield Notice(text=f"The tool {name} is not offered to {self.service}. {unfit[name]}")
        self._left_out |= unfit.keys()
        tools = formats.definitions([tool for tool in request.tools if tool.name not in unfit], self.format, False)
        images = {image for message in request.messages for _, result in message.results for image in result.images}
        self._images = {image: accepted for image, accepted in self._images.items() if image in images}
        untried = sorted(images - self._images.keys(), key=lambda image: len(image.data), reverse=True)
        suspects: list[Image] = []  # Left out to see whether they caused a refusal: the largest, then all untried ones.
        retries, began = 0, False
        while True:
            tools = tools if self._takes_tools else []
            try:
                async with aclosing(self._stream(self._acceptable(request, suspects), tools)) as pieces:
                    async for piece in pieces:
                        began = True
                        yield piece
                break
            except Exception as error:  # Each SDK has its own errors, and lets those of its HTTP library through.
                refusal = Refusal.of(error)
                if began or refusal is None:
                    raise self._explained(error) from error
                if tools and refusal.of_tools:
                    self._takes_tools = False
                    yield Notice(text=f"{self.name} cannot use tools, so it can only talk.")
                elif refusal.of_content and len(suspects) < len(untried):
                    # Servers refuse images in many wordings. If it works without one, that was the cause.
                    suspects = untried if suspects else untried[:1]
                elif retries < RETRIES and (seconds := refusal.wait(retries)) is not None:
                    if seconds >= NOTICED_SECONDS:
                        yield Notice(text=f"{self.service} is busy. Trying again in {seconds:.0f} seconds.")
                    retries += 1
                    await asyncio.sleep(seconds)
                else:
                    raise self._explained(error) from error
        self._images |= {image: image not in suspects for image in untried}
        if suspects:
            yield Notice(text=f"{self.name} refused an image, so it was left out.")

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def _stream(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]: ...

    @abstractmethod
    def _assistant(self, text: str, calls: Sequence[Call], native: Any) -> list[Json]:
        """An assistant message. `native` is what this model gave `_message`, or None if another one wrote it."""

    def _acceptable(self, request: Request, suspects: Sequence[Image]) -> Request:
        """The request without the images that were or may have been refused, and with no promise of unusable tools."""
        if hidden := {*suspects, *(image for image, accepted in self._images.items() if not accepted)}:
            request = replace(request, messages=[_without(hidden, each) for each in request.messages])
        return request if self._takes_tools else replace(request, system=f"{request.system}\n{NO_TOOLS}")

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
        if isinstance(error, ModelError):
            return error
        if refusal := Refusal.of(error):
            return refusal.explained(self.service, self.key_variable)
        cause = error.__cause__ or error
        if type(cause).__name__.startswith(("Connect", "ClientConnector")):
            return ModelError(f"Cannot reach {self.service}. Check the address, the network and that it is running.")
        return ModelError(f"The reply from {self.service} broke off ({type(cause).__name__}). Ask again.")


def _without(hidden: set[Image], message: Message) -> Message:
    def shown(result: Result) -> Result:
        images = tuple(image for image in result.images if image not in hidden)
        return result if images == result.images else replace(result, images=images, text=f"{result.text}\n{NO_IMAGE}")

    return replace(message, results=tuple((call, shown(each)) for call, each in message.results))


def _replayable(call: Call) -> Call:
    """A model's mistakes were answered with an error. Sent back as they were, they would fail the whole request."""
    name = re.sub(r"[^\w-]", "_", call.name, flags=re.A)[:64] or "unnamed"
    return Call(name=name, arguments=call.arguments if isinstance(call.arguments, dict) else {})
