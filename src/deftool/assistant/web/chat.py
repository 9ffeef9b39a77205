"""The conversation as every tab sees it. A turn belongs to the server, so it outlasts the tab that began it."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import asdict
from typing import Any, Self

from deftool.assistant.configuring import changeable_settings, configure
from deftool.assistant.consent import typed_decision
from deftool.assistant.conversation import Conversation
from deftool.assistant.display import Display
from deftool.assistant.events import Approval, Called, Event, Ring, Text
from deftool.assistant.history import from_records
from deftool.assistant.models.base import Message
from deftool.assistant.store import StoreError
from deftool.assistant.web.calls import CallRecord
from deftool.assistant.web.outbox import Json, Outbox
from deftool.assistant.web.transcript import Transcript

MESSAGES_AT_ONCE = 200
CONVERSATIONS_AT_ONCE = 50
MAX_ENTRIES = 500  # Past this, the transcript is drawn again from the latest messages.
MAX_RINGS = 20


class Chat:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.transcript = Transcript()
        self._revision = conversation.revision  # The one that the transcript shows.
        self._before: int | None = None  # Where in the store the turns ahead of the transcript end.
        self._earlier: dict[str, CallRecord] = {}  # The calls in those that some tab has been shown.
        self._rings: list[str] = []  # Those that nobody has dismissed.
        self._outboxes: set[Outbox] = set()
        self._followers: list[asyncio.Queue[Event]] = []
        self._turn: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()
        self._model_is_ready = False
        self._is_untouched = not conversation.messages

    async def __aenter__(self) -> Self:
        await self._redraw()
        self._alerts = asyncio.create_task(self._show_alerts())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._alerts.cancel()
        await self.stop()

    @contextmanager
    def watched_by(self, outbox: Outbox) -> Iterator[None]:
        outbox.put("state", **self._state())
        outbox.put("conversation", **self._snapshot())
        outbox.put("rings", texts=self._rings)
        self._outboxes.add(outbox)
        try:
            yield
        finally:
            self._outboxes.remove(outbox)

    # Turns

    async def ask(self, text: str, asking: str | None = None) -> None:
        """Begin a turn, in place of any that is running. A plain yes or no answers the call `asking` instead."""
        self._set_rings([])
        if (record := self.record(asking)) and record.approval:
            decision = typed_decision(text, self.conversation.settings.name, record.call.name)
            if decision is not None:
                self.transcript.add("user", text)
                record.approval.answer(decision)
                return
        async with self._changing:
            await self._end_turn()
            await self._catch_up()
            self._is_untouched = False
            self.transcript.show(text)
            self._turn = asyncio.create_task(self._take_turn(text))
            self._tell_state()

    async def stop(self) -> None:
        async with self._changing:
            await self._end_turn()

    def follow(self) -> asyncio.Queue[Event]:
        """The rest of the running turn's events."""
        self._followers.append(asyncio.Queue())
        return self._followers[-1]

    @property
    def question(self) -> Approval | None:
        return record.question if (record := self.transcript.asking) else None

    def record(self, id: str | None) -> CallRecord | None:
        entry = self.transcript.entries.get(id or "") or self._earlier.get(id or "")
        return entry if isinstance(entry, CallRecord) else None

    async def _end_turn(self) -> None:
        # A turn that has not begun yet misses the first request to stop.
        while self._turn:
            self.conversation.stop()
            await asyncio.wait([self._turn], timeout=0.05)

    async def _take_turn(self, text: str) -> None:
        try:
            async with aclosing(self.conversation.ask(text)) as events:
                async for event in events:
                    if isinstance(event, Text | Called) and not self._model_is_ready:
                        self._model_is_ready = True
                        self._tell_state()
                    self.transcript.show(event)
                    for follower in self._followers:
                        follower.put_nowait(event)
                    if isinstance(event, Approval):
                        await event.answered()
                        self.transcript.show_call(event.call.id)
            await self._show_erasure()
        finally:
            self._turn, self._followers = None, []
            self._tell_state()

    # Stored conversations

    async def new(self) -> None:
        async with self._changing:
            await self._end_turn()
            await self.conversation.new()
            self._is_untouched = False
            await self._redraw()

    async def open(self, id: str) -> None:
        async with self._changing:
            if id != self.conversation.id:
                await self._open(id)

    async def restore(self, id: str) -> None:
        """Go back to what a tab showed before a restart, unless this run has been put to other use."""
        async with self._changing:
            if self._is_untouched:
                with suppress(StoreError):
                    await self._open(id)

    async def delete(self, id: str) -> None:
        if id == self.conversation.id:
            await self.new()
        await self.conversation.delete(id)
        self._tell_state()

    async def conversations(self, before: int | None = None) -> Json:
        store = self.conversation.store
        found = await asyncio.to_thread(store.conversations, CONVERSATIONS_AT_ONCE + 1, before) if store else []
        listed = found[:CONVERSATIONS_AT_ONCE]
        older = listed[-1].position if len(found) > len(listed) else None
        return {"conversations": list(map(asdict, listed)), "before": older}

    async def earlier(self, before: int) -> Json:
        messages, ahead = await self._stored(before)
        page = Transcript(messages)
        self._earlier |= {record.id: record for record in page.records}
        return {"entries": page.as_json(), "before": ahead}

    async def catch_up(self) -> None:
        """Between turns, drop what was forgotten on the workbench or by another assistant."""
        async with self._changing:
            if not self._turn:
                await self._catch_up()

    async def _open(self, id: str) -> None:
        await self._end_turn()
        await self.conversation.resume(id)
        self._is_untouched = False
        await self._redraw()

    async def _catch_up(self) -> None:
        await self.conversation.refresh()
        await self._show_erasure()
        if len(self.transcript.entries) > MAX_ENTRIES:
            await self._redraw()

    async def _show_erasure(self) -> None:
        if self._revision != self.conversation.revision:
            await self._redraw()
            self.transcript.add("notice", "A fact was forgotten, and erased from every conversation.")

    async def _redraw(self) -> None:
        self._revision = self.conversation.revision
        messages, self._before = self.conversation.messages[-MESSAGES_AT_ONCE:], None
        if messages and self.conversation.store:
            with suppress(StoreError):
                messages, self._before = await self._stored(None)
        self.transcript, self._earlier = Transcript(messages, self._tell, self.transcript.records), {}
        self._tell_state()
        self._tell("conversation", **self._snapshot())

    async def _stored(self, before: int | None) -> tuple[list[Message], int | None]:
        if not (store := self.conversation.store):
            return [], None
        excerpt = await asyncio.to_thread(store.excerpt, self.conversation.id, MESSAGES_AT_ONCE, before)
        return from_records(excerpt.messages), excerpt.before

    # Settings and alerts

    async def configure(self, changes: dict[str, str]) -> None:
        try:
            await configure(self.conversation, changes)
        finally:  # A change that could not be saved holds all the same.
            self._tell_state()

    async def dismiss(self, text: str) -> None:
        self._set_rings([each for each in self._rings if each != text])

    async def _show_alerts(self) -> None:
        async for alert in self.conversation.alerts():
            self.transcript.add("ring" if isinstance(alert, Ring) else "notice", alert.text)
            if isinstance(alert, Ring):
                self._set_rings([*(each for each in self._rings if each != alert.text), alert.text][-MAX_RINGS:])
            if not self._outboxes:
                Display().show(alert)
            await self.catch_up()

    def _set_rings(self, texts: list[str]) -> None:
        if texts != self._rings:
            self._rings = texts
            self._tell("rings", texts=texts)

    # News for the tabs

    def _state(self) -> Json:
        settings = changeable_settings(self.conversation)
        return {"id": self.conversation.id, "busy": bool(self._turn), "ready": self._model_is_ready, **settings}

    def _snapshot(self) -> Json:
        return {"id": self.conversation.id, "entries": self.transcript.as_json(), "before": self._before}

    def _tell_state(self) -> None:
        self._tell("state", **self._state())

    def _tell(self, type: str, **fields: Any) -> None:
        for outbox in self._outboxes:
            outbox.put(type, **fields)
