"""One open tab: the commands that it sends over its socket."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, validate_call
from starlette.websockets import WebSocket, WebSocketDisconnect

from deftool.assistant.events import Action, Approval, Progress
from deftool.assistant.turn import STOPPED
from deftool.assistant.web.calls import CallRecord
from deftool.assistant.web.chat import Chat
from deftool.assistant.web.outbox import Json, Outbox
from deftool.assistant.web.speech import Outcome, SpeechModels, Voice
from deftool.assistant.web.workbench import Survey
from deftool.core import Call, ToolError, failure, mask
from deftool.extras import MissingExtra
from deftool.formats import FORMATS

MAX_MESSAGE_BYTES = 8 * 2**20
MAX_REQUEST_CHARACTERS = 100_000
MAX_COMMANDS_AT_ONCE = 200
POLICY_VIOLATION = 1008

T = TypeVar("T")


class _Command(BaseModel, strict=True):
    id: int
    command: str
    options: Json = {}


class Tab:
    """Each command runs beside the others and gets one reply. Closing the tab ends them, but not the chat's turn."""

    def __init__(self, websocket: WebSocket, chat: Chat, speech: SpeechModels) -> None:
        self._websocket, self._chat = websocket, chat
        self._tools = chat.conversation.tools
        self._outbox = Outbox()
        self._voice = Voice(speech, chat, self._outbox)
        self._tasks: set[asyncio.Task[None]] = set()
        self._stoppable: dict[str, asyncio.Task[Any]] = {}
        self._runs: dict[str, CallRecord] = {}  # The workbench's last call of each tool.
        self._surveys: dict[tuple[str, bool], asyncio.Task[Survey]] = {}
        commands: list[Callable[..., Awaitable[object]]] = [
            self.ask, chat.stop, chat.new, self.answer, self.inspect,
            self.overview, self.describe, self.run, self.stop_run,
            self.load_voice, self.listen, self.finish_listening, self.speak, self.hush,
        ]  # fmt: skip
        self._commands = {each.__name__: validate_call(config={"strict": True})(each) for each in commands}

    async def serve(self) -> None:
        name = self._chat.conversation.settings.name
        self._outbox.put("hello", name=name, formats=FORMATS, max_bytes=MAX_MESSAGE_BYTES)
        loop = asyncio.get_running_loop()
        unsubscribe = self._tools.subscribe(lambda: loop.call_soon_threadsafe(self._note_change))
        try:
            with self._chat.watched_by(self._outbox):
                self._start(self._send_all())
                await self._receive_all()
        finally:
            unsubscribe()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    # The chat

    async def ask(self, text: str) -> None:
        if len(text) > MAX_REQUEST_CHARACTERS:
            raise ToolError(f"That message is too long: the limit is {MAX_REQUEST_CHARACTERS:,} characters.")
        await self._chat.ask(text)

    async def answer(self, id: str, approved: bool) -> None:
        """Only the first answer counts, from whichever tab."""
        if question := self._record(id).question:
            question.answer(approved)

    async def inspect(self, id: str) -> Json:
        return self._record(id).whole()

    def _record(self, id: str) -> CallRecord:
        record = self._chat.entries.get(id) or next((run for run in self._runs.values() if run.id == id), None)
        if not isinstance(record, CallRecord):
            raise ToolError("That call is no longer kept.")
        return record

    # The workbench

    async def overview(self, format: str, strict: bool) -> Json:
        return (await self._survey(format, strict)).overview()

    async def describe(self, name: str, format: str, strict: bool) -> Json | None:
        return (await self._survey(format, strict)).describe(name)

    async def run(self, name: str, arguments: str) -> None:
        record = self._runs[name] = CallRecord(Call(name=name, arguments=arguments))
        loop = asyncio.get_running_loop()

        def show(news: Action | Progress | None = None) -> None:
            if news:
                record.note(news)
            self._outbox.put("run", key=record.id, name=name, entry=record.entry())

        async def approve(call: Call) -> bool | str:
            approval = record.approval = Approval(call=call)
            show()
            decision = await approval.decision
            show()
            return decision

        show()
        call = self._tools.acall(
            name, arguments, approve=approve, listener=lambda news: loop.call_soon_threadsafe(show, news)
        )
        record.note(await self._unless_stopped(f"run {name}", call) or failure("failed", STOPPED))
        show()

    async def stop_run(self, name: str) -> None:
        self._stop(f"run {name}")

    async def _survey(self, format: str, strict: bool) -> Survey:
        if format not in FORMATS:
            raise ToolError(f"Unknown format. Use one of: {', '.join(FORMATS)}.")
        if (format, strict) not in self._surveys:
            self._surveys[format, strict] = asyncio.create_task(asyncio.to_thread(Survey, self._tools, format, strict))
        return await self._surveys[format, strict]

    def _note_change(self) -> None:
        self._surveys.clear()
        self._outbox.put("tools_changed", key="tools_changed")

    # The microphone

    async def load_voice(self) -> None:
        await self._voice.load()

    async def listen(self) -> Outcome | None:
        return await self._unless_stopped("voice", self._voice.listen(self._voice.record()))

    async def finish_listening(self) -> None:
        self._voice.feed(b"")

    async def speak(self) -> bool | None:
        return await self._unless_stopped("voice", self._voice.speak())

    async def hush(self) -> None:
        self._stop("voice")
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
            if not isinstance(error, ToolError | MissingExtra | OSError | ValidationError):
                logging.getLogger("deftool").exception("A command from the page failed")
            self._outbox.put("reply", id=command.id, error=mask(str(error) or type(error).__name__))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.remove)

    async def _unless_stopped(self, key: str, work: Coroutine[Any, Any, T]) -> T | None:
        """Do `work` in place of any other with this key. None if it was stopped."""
        self._stop(key)
        task = self._stoppable[key] = asyncio.create_task(work)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        return None if task.cancelled() else task.result()

    def _stop(self, key: str) -> None:
        if task := self._stoppable.pop(key, None):
            task.cancel()
