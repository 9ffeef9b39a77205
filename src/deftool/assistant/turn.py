"""One turn: the model answers or calls tools, round after round."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from deftool.assistant.events import Approval, Called, Done, Event, Notice, Returned, Text
from deftool.assistant.fetched import fetchers, refusal
from deftool.assistant.history import History, shortened
from deftool.assistant.models.base import ContextFull, Message, Model, ModelError, Request
from deftool.assistant.prompt import Prompter
from deftool.core import Action, Call, Progress, Result, failure, new_call_id
from deftool.toolbox import Toolbox

MAX_ROUNDS = 10
STOPPED = "The user stopped this call. It may not have run, or only in part."
STOPPED_MARK, UNFINISHED_MARK = "[The user stopped this answer.]", "[This answer was not finished.]"


class Turn:
    """`run` does the work and puts what happens in `events`. However it ends, `close` makes `messages` valid."""

    def __init__(self, text: str, tools: Toolbox) -> None:
        self.events: asyncio.Queue[Event] = asyncio.Queue()
        self.emit = self.events.put_nowait
        self.messages = [user_message(text)]
        self._heard = self.messages[0].text
        self._tools = tools
        self._loop = asyncio.get_running_loop()
        self._started = time.perf_counter()
        self._reply: list[str] = []
        self._streaming: list[str] = []  # The text of a message that has not ended yet.
        self._returned: dict[str, Returned] = {}
        self._approvals: list[Approval] = []

    async def run(self, model: Model, prompter: Prompter, history: History) -> None:
        if not self._heard.strip():
            raise ModelError("There is nothing to answer: the request is empty.")
        with prompter.shrinking():
            await self._rounds(model, prompter, history)

    async def _rounds(self, model: Model, prompter: Prompter, history: History) -> None:
        opening = await prompter.opening(self._heard, history)
        rounds = 0
        while rounds < MAX_ROUNDS:
            request = prompter.request(opening, history, self.messages)
            try:
                message = await self._listen(model, request)
            except ContextFull:
                if self._streaming or not prompter.shrink(request):
                    raise
                opening = await prompter.opening(self._heard, history)
                continue
            if message.cut_off:
                self.emit(Notice(text=f"The model's reply was cut off ({message.cut_off})."))
            if not message.calls:
                return
            try:
                await self._run_calls(message)
            finally:
                self._answer_calls(message, prompter.budget(opening))
            rounds += 1
        raise ModelError(f"The model was still calling tools after {MAX_ROUNDS} rounds, so the turn was ended.")

    def close(self, *, error: str | None, stopped: bool) -> Done:
        for approval in self._approvals:
            approval.answer(False)
        if self.messages[-1].role != "assistant":
            if len(self.messages) == 1 and not self._streaming:
                self.messages = []  # Nothing came of it, and a later turn must not act on it.
            else:
                ending = STOPPED_MARK if stopped else UNFINISHED_MARK
                self.messages.append(Message(role="assistant", text=f"{''.join(self._streaming)} {ending}".strip()))
        return Done(
            heard=self._heard,
            reply="".join(self._reply).strip(),
            calls=tuple(self._returned[call.id] for message in self.messages for call in message.calls),
            seconds=time.perf_counter() - self._started,
            error=error,
            stopped=stopped,
        )

    async def _listen(self, model: Model, request: Request) -> Message:
        message = Message(role="assistant")
        async with aclosing(model.reply(request)) as pieces:
            async for piece in pieces:
                if isinstance(piece, str):
                    self._say(piece)
                elif isinstance(piece, Notice):
                    self.emit(piece)
                else:
                    message = piece
        if not self._streaming:
            self._say(message.text)
        if not (self._streaming or message.calls):
            raise ModelError("The model gave an empty reply" + (f" ({message.cut_off})." if message.cut_off else "."))
        self.messages.append(replace(with_ids(message), text=message.text or "".join(self._streaming)))
        self._streaming = []
        return self.messages[-1]

    def _say(self, text: str) -> None:
        first = not self._streaming
        if text := text.lstrip() if first else text:
            self._streaming.append(text)
            if first and self._reply and not self._reply[-1][-1].isspace():
                text = f"\n{text}"  # Keep the words of two rounds apart.
            self._reply.append(text)
            self.emit(Text(text=text))

    async def _run_calls(self, message: Message) -> None:
        for call in message.calls:
            self.emit(Called(call=call))
        if refused := refusal(self.messages, fetchers(self._tools)):
            for call in message.calls:
                self._return(call, refused)
            return
        await self._tools.acall_all(
            message.calls,
            approve=self._approve,
            listener=self._hear,
            in_order=True,
            cut_off=message.cut_off,
            on_result=self._return,
        )

    def _return(self, call: Call, result: Result) -> None:
        self._returned[call.id] = Returned(call=call, result=result)
        self.emit(self._returned[call.id])

    def _answer_calls(self, message: Message, budget: int) -> None:
        for call in message.calls:
            if call.id not in self._returned:
                self._return(call, failure("failed", STOPPED))
        results = tuple((call, self._returned[call.id].result) for call in message.calls)
        self.messages.append(shortened(Message(role="tool", results=results), budget // 2))

    async def _approve(self, call: Call) -> bool | str:
        self._approvals.append(approval := Approval(call=call))
        self.emit(approval)
        await approval.answered()
        return approval.decision.result()

    def _hear(self, event: Action | Progress) -> None:
        with suppress(RuntimeError):  # A stopped tool's thread can outlive the event loop.
            self._loop.call_soon_threadsafe(self.emit, event)


def user_message(text: str) -> Message:
    text = text.encode(errors="replace").decode()  # A lone surrogate cannot be sent or stored.
    return Message(role="user", text=text, time=f"{datetime.now().astimezone():%A %Y-%m-%d %H:%M %z}")


def with_ids(message: Message) -> Message:
    """A model's message as the history keeps it: each call has an id of ours, and its arguments are parsed."""
    calls = (Call(name=call.name, arguments=_parsed(call.arguments), id=new_call_id()) for call in message.calls)
    return replace(message, calls=tuple(calls))


def _parsed(arguments: Any) -> Any:
    """Arguments as a dict where that has one meaning. Any other text is left for the toolbox to refuse or repair."""
    if isinstance(arguments, Mapping):
        return dict(arguments)
    if arguments is None or arguments == "":
        return {}
    with suppress(ValueError, TypeError):
        if isinstance(value := from_json(arguments, allow_inf_nan=False), dict):
            return value
    return arguments
