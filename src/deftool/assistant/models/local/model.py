"""The embedded model as the conversation sees it."""

import asyncio
import textwrap
from collections.abc import AsyncGenerator
from contextlib import aclosing
from importlib.util import find_spec

from deftool.assistant.models.base import Message, Request
from deftool.core import Result
from deftool.extras import needs
from deftool.hub import in_background

with needs("local"):
    from deftool.assistant.models.local.caller import Caller
    from deftool.assistant.models.local.files import DEFAULT, gguf_file
    from deftool.assistant.models.local.prompts import talking_turns
    from deftool.assistant.models.local.server import CONTEXT_TOKENS, TALKING_SLOT, ChatMessage, CutOff, LlamaServer
    from deftool.assistant.models.local.wording import SENTENCE_CHARACTERS, is_sentence

    if not find_spec("xllamacpp"):  # Only the engine's process imports it.
        raise ModuleNotFoundError(name="xllamacpp")

REPLY_TOKENS = 400
# Greedy decoding can fall into a loop. This penalises only long repeats.
NO_LOOPS = {"dry_multiplier": 0.8, "dry_allowed_length": 12, "dry_penalty_last_n": 128}


class LocalModel:
    """`name` is a GGUF file, "owner/repo" or "owner/repo/file.gguf" on the hub, or None for the default.

    When tools answer in plain sentences, those are the reply, unless `reword` is set.
    """

    max_tools = 30

    def __init__(self, name: str | None = None, *, reword: bool = False) -> None:
        self.name = name or DEFAULT
        self.context_tokens = CONTEXT_TOKENS
        self._reword = reword
        self._running: tuple[LlamaServer, Caller] | None = None
        self._starting = asyncio.Lock()

    async def warm(self, request: Request) -> None:
        await self._ready(request)

    async def reply(self, request: Request) -> AsyncGenerator[str | Message, None]:
        server, caller = await self._ready(request)
        if calls := await caller.calls(request):
            yield Message(role="assistant", calls=tuple(calls))
        elif not self._reword and (text := _own_words(request)):
            yield text
            yield Message(role="assistant", text=text)
        else:
            prompt = await server.render(talking_turns(request))
            text, cut_off = "", None
            try:
                async with aclosing(server.generate(TALKING_SLOT, prompt, limit=REPLY_TOKENS, **NO_LOOPS)) as pieces:
                    async for piece in pieces:
                        text += piece
                        yield piece
            except CutOff:
                cut_off = "length"
            yield Message(role="assistant", text=text, cut_off=cut_off)

    async def close(self) -> None:
        running, self._running = self._running, None
        if running:
            await running[0].close()

    async def _ready(self, request: Request) -> tuple[LlamaServer, Caller]:
        """Start the model, or start it again if it has died."""
        async with self._starting:
            if self._running and self._running[0].alive:
                return self._running
            await self.close()
            server = LlamaServer(await in_background(lambda: gguf_file(self.name)))
            try:
                await server.load()
                caller = await in_background(lambda: Caller(server))
                await caller.warm(request.tools[: request.fixed_tools])
                prefix = Request(system=request.system, tools=request.tools, fixed_tools=request.fixed_tools)
                await server.prime(TALKING_SLOT, await server.render([*talking_turns(prefix), ChatMessage("user", "")]))
            except BaseException:
                await server.close()
                raise
            self.context_tokens = server.context_tokens
            self._running = server, caller
            return self._running


def _own_words(request: Request) -> str:
    """What this turn's tools said, unless some of it is data that has to be put into words."""
    sentences: list[str] = []
    for message in reversed(request.messages):
        if message.role == "user":
            break
        # Refused arguments that were then put right are no news.
        results = [r for _, r in message.results if r.error != "invalid_arguments" or not sentences]
        sentences[:0] = map(_sentence, results)
    return " ".join(sentences) if all(sentences) else ""


def _sentence(result: Result) -> str:
    # Left to word a failure, a small model tends to say that it worked.
    if result.error == "denied":
        return "I did not do that."
    if is_sentence(result.text) and result.error in (None, "failed"):
        return result.text
    if not result.ok:
        return f"That did not work. {textwrap.shorten(result.text, SENTENCE_CHARACTERS, placeholder='…')}"
    return "Done." if result.text == "null" else ""
