"""One open tab: the commands that it sends over its socket."""

import asyncio
import base64
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt, ValidationError, validate_call
from starlette.websockets import WebSocket, WebSocketDisconnect

from deftool.assistant.models.base import ModelError
from deftool.assistant.web.calls import CallRecord
from deftool.assistant.web.chat import Chat
from deftool.assistant.web.jobs import Jobs
from deftool.assistant.web.outbox import Json, Outbox
from deftool.assistant.web.speech import Outcome, SpeechModels, Voice
from deftool.assistant.web.survey import Survey
from deftool.assistant.web.workbench import Workbench
from deftool.assistant.web.workspace import Workspace
from deftool.assistant.welcome import places
from deftool.core import ToolError, mask
from deftool.extras import MissingExtra
from deftool.formats import FORMATS
from deftool.threads import in_thread

MAX_MESSAGE_BYTES = 8 * 2**20
MAX_REQUEST_CHARACTERS = 100_000
MAX_COMMANDS_AT_ONCE = 200
POLICY_VIOLATION = 1008


@dataclass(frozen=True, kw_only=True)
class Common:
    """What all tabs share."""

    chat: Chat
    speech: SpeechModels
    survey: Survey
    workspace: Workspace


class _Command(BaseModel, strict=True):
    id: int
    command: str
    options: Json = {}


class Tab:
    """Each command runs beside the others and gets one reply. Closing the tab ends them, but not the chat's turn."""

    def __init__(self, websocket: WebSocket, common: Common) -> None:
        chat = self._chat = common.chat
        self._websocket, self._workspace, self._outbox = websocket, common.workspace, Outbox()
        self._voice = Voice(common.speech, chat, self._outbox)
        bench = self._bench = Workbench(chat, common.survey, common.workspace, self._outbox)
        self._tasks: set[asyncio.Task[None]] = set()
        self._jobs = Jobs()
        commands: list[Callable[..., Awaitable[object]]] = [
            self.ask, chat.stop, chat.dismiss, self.answer, self.inspect, self.download,
            chat.new, chat.open, chat.restore, chat.delete, chat.conversations, chat.earlier,
            self.configure, self.stop_configuring,
            bench.overview, bench.diagnose, bench.describe, bench.is_saved, bench.run, bench.stop_run, bench.save_case,
            self.load_voice, self.listen, self.finish_listening, self.speak, self.hush,
        ]  # fmt: skip
        self._commands = {each.__name__: validate_call(config={"strict": True})(each) for each in commands}

    async def serve(self, **greeting: Any) -> None:
        """`greeting` goes into the first message."""
        conversation, outbox, loop = self._chat.conversation, self._outbox, asyncio.get_running_loop()
        await self._chat.catch_up()
        outbox.put(
            "hello",
            formats=FORMATS,
            max_bytes=MAX_MESSAGE_BYTES,
            places=places(conversation, self._workspace.plugins),
            saves_cases=bool(self._workspace.write_case),
            **greeting,
        )
        unsubscribe = conversation.tools.subscribe(
            lambda: loop.call_soon_threadsafe(lambda: outbox.put("tools_changed", key="tools_changed"))
        )
        try:
            with self._chat.watched_by(outbox):
                self._start(self._send_all())
                await self._receive_all()
        finally:
            unsubscribe()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    # The chat

    async def ask(self, text: str, asking: str | None = None) -> None:
        """`asking` is the call whose request for approval the user can see."""
        if len(text) > MAX_REQUEST_CHARACTERS:
            raise ToolError(f"That message is too long: the limit is {MAX_REQUEST_CHARACTERS:,} characters.")
        await self._chat.ask(text, asking)

    async def configure(self, changes: dict[str, str]) -> bool | None:
        """True, or None if it was stopped while a model was loading."""

        async def change() -> bool:
            await self._chat.configure(changes)
            return True

        return await self._jobs.run("configure", change())

    async def stop_configuring(self) -> None:
        self._jobs.stop("configure")

    # A call, in the chat or on the workbench

    async def answer(self, id: str, approved: bool) -> None:
        """Only the first answer counts, from whichever tab."""
        if question := self._record(id).question:
            question.answer(approved)

    async def inspect(self, id: str, more: NonNegativeInt = 0) -> Json:
        return await in_thread(self._record(id).whole, more)

    async def download(self, id: str, part: Literal["result", "file", "image"], index: NonNegativeInt = 0) -> Json:
        """Over the socket, so that no address on the page's origin ever serves what a tool has made."""
        file = await in_thread(self._record(id).file, part, index)
        return {"name": file.name, "data": base64.b64encode(file.data).decode()}

    def _record(self, id: str) -> CallRecord:
        if not (record := self._chat.record(id) or self._bench.record(id)):
            raise ToolError("That call is no longer kept.")
        return record

    # The microphone

    async def load_voice(self) -> None:
        await self._voice.load()

    async def listen(self) -> Outcome | None:
        return await self._jobs.run("voice", self._voice.listen(self._voice.record()))

    async def finish_listening(self) -> None:
        self._voice.feed(b"")

    async def speak(self) -> bool | None:
        return await self._jobs.run("voice", self._voice.speak())

    async def hush(self) -> None:
        self._jobs.stop("voice")
        self._voice.hush()

    # The socket

    async def _receive_all(self) -> None:
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            if (pcm := message.get("bytes")) is not None:
                self._voice.feed(pcm)
                continue
            try:
                command = _Command.model_validate(json.loads(message["text"]))
            except (ValueError, RecursionError):
                await self._websocket.close(POLICY_VIOLATION, "Not a command")
                return
            if len(self._tasks) > MAX_COMMANDS_AT_ONCE:
                self._outbox.put("reply", id=command.id, error="Too much is running at once.")
            else:
                self._start(self._obey(command))
                await asyncio.sleep(0)  # The command begins before the sound that follows it arrives.

    async def _send_all(self) -> None:
        with suppress(WebSocketDisconnect):
            while True:
                for text in await self._outbox.take():
                    await self._websocket.send_text(text)

    async def _obey(self, command: _Command) -> None:
        try:
            if command.command not in self._commands:
                raise ToolError("Unknown command.")
            self._outbox.put("reply", id=command.id, value=await self._commands[command.command](**command.options))
        except Exception as error:
            if not isinstance(error, ToolError | ModelError | MissingExtra | OSError | ValidationError):
                logging.getLogger("deftool").exception("A command from the page failed")
            self._outbox.put("reply", id=command.id, error=mask(str(error) or type(error).__name__))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.remove)
