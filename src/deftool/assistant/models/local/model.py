"""The embedded model as the conversation sees it."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from deftool.assistant.models.base import Message, ModelError, Request
from deftool.extras import needs
from deftool.hub import in_background

with needs("local"):
    from deftool.assistant.models.local.checks import CHECKS
    from deftool.assistant.models.local.files import DEFAULT, gguf_file
    from deftool.assistant.models.local.planner import Planner
    from deftool.assistant.models.local.rereading import REREADING
    from deftool.assistant.models.local.server import CutOff, LlamaServer
    from deftool.assistant.models.local.talker import ASKING, WORDING, Talker

    if not find_spec("xllamacpp"):  # Only the engine's process imports it.
        raise ModuleNotFoundError(name="xllamacpp")

SECONDS_FOR_THE_VOICE = 0.7  # Reading ahead waits so long, since synthesising the reply needs the processor first.


class LocalModel:
    """`name` is a GGUF file, "owner/repo" or "owner/repo/file.gguf" on the hub, or None for the default.

    When tools answer in plain sentences, those are the reply, unless `reword` is set.
    """

    max_tools = 60
    context_tokens = 8192  # More than the engine has, since its prompts are far shorter than the estimates of them.

    def __init__(self, name: str | None = None, *, reword: bool = False) -> None:
        self.name = name or DEFAULT
        self._reword = reword
        self._running: tuple[LlamaServer, Planner, Talker] | None = None
        self._starting = asyncio.Lock()
        self._replies = 0  # Under way, for all conversations.
        self._reading_ahead: asyncio.Task[None] | None = None

    async def warm(self, request: Request) -> None:
        await self._ready(request)

    async def reply(self, request: Request) -> AsyncGenerator[str | Message, None]:
        self._replies += 1
        try:
            await self._stop_reading_ahead()
            server, planner, talker = await self._ready(request)
            plan = await planner.plan(request)
            text, cut_off = "", None
            if not plan.calls:
                try:
                    async with aclosing(talker.reply(request, plan)) as pieces:
                        async for piece in pieces:
                            text += piece
                            yield piece
                except CutOff:
                    cut_off = "length"
        finally:
            self._replies -= 1
        message = Message(role="assistant", text=text.strip(), calls=plan.calls, cut_off=cut_off, native=plan.native)
        if request.tools and not (plan.calls or self._replies) and server.alive:
            finished = replace(request, messages=[*request.messages, message])
            self._reading_ahead = asyncio.create_task(_read_ahead(planner, finished))
        yield message

    async def _stop_reading_ahead(self) -> None:
        if (task := self._reading_ahead) and task.cancel():
            await asyncio.wait([task])

    async def close(self) -> None:
        await self._stop_reading_ahead()
        running, self._running = self._running, None
        if running:
            await running[0].close()

    async def _ready(self, request: Request) -> tuple[LlamaServer, Planner, Talker]:
        """Start the model, or start it again if it has died."""
        async with self._starting:
            if self._running and self._running[0].alive:
                return self._running
            await self.close()
            server = LlamaServer(await in_background(lambda: gguf_file(self.name)))
            planner, talker = Planner(server), Talker(server, self._reword)
            self._running = server, planner, talker  # So that it can be closed while it starts.
            try:
                await server.load()
                await _read_prompts(server, planner, talker, request)
            except BaseException:
                await self.close()
                raise
            return server, planner, talker


async def _read_ahead(planner: Planner, finished: Request) -> None:
    """While the user takes in the reply, the model reads the turn, as the next one would have had to."""
    await asyncio.sleep(SECONDS_FOR_THE_VOICE)
    with suppress(ModelError):  # The next turn meets the same fault, and tells of it.
        await planner.warm(replace(finished, tools=finished.tools[: finished.fixed_tools]))


async def _read_prompts(server: LlamaServer, planner: Planner, talker: Talker, request: Request) -> None:
    """On a first start this takes minutes, which no request should have to wait for."""
    prompts = [await check.prompt(server) for check in CHECKS]
    prompts += [REREADING, ASKING, WORDING, await talker.chat_prompt(request)]
    unread = [prompt for prompt in prompts if not server.has_read(prompt)]
    steps = [*(partial(server.read, prompt) for prompt in unread), partial(planner.warm, replace(request, messages=[]))]
    for number, step in enumerate(steps, 1):
        if len(unread) > 1:
            print(f"Loading prompt {number} of {len(steps)} into the model, once.", file=sys.stderr)
        await step()
