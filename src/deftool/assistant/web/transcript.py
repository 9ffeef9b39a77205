"""A conversation's events as the entries that the page draws: what the user said, replies, calls and notes."""

import re
from collections.abc import Callable, Iterable
from uuid import uuid4

from deftool.assistant.events import Action, Approval, Called, Done, Event, Failure, Notice, Progress, Returned, Text
from deftool.assistant.models.base import Message
from deftool.assistant.replay import replay
from deftool.assistant.web.calls import CallRecord
from deftool.assistant.web.outbox import Json

LONGEST_QUOTATION = 12_000
MOST_QUOTATIONS = 200


class Transcript:
    """Starts with the entries of `messages`. `tell` is then given each change, as `Outbox.put` takes it.

    A call that is among `known` keeps that record, and with it the files and images that are not stored.
    """

    def __init__(
        self,
        messages: Iterable[Message] = (),
        tell: Callable[..., None] = lambda *_, **__: None,
        known: Iterable[CallRecord] = (),
    ) -> None:
        self.entries: dict[str, Json | CallRecord] = {}
        self._running: dict[str, CallRecord] = {}  # By the conversation's id of each call.
        self._reply: Json | None = None  # The entry that more text would extend.
        self._quotations: list[str] = []
        self._tell: Callable[..., None] = lambda *_, **__: None
        for event in replay(messages):
            self.show(event)
        self._tell = tell
        richer = {record.call.id: record for record in known}
        for record in self.records:
            record.enrich(richer.get(record.call.id))

    @property
    def records(self) -> list[CallRecord]:
        return [entry for entry in self.entries.values() if isinstance(entry, CallRecord)]

    @property
    def asking(self) -> CallRecord | None:
        return next((record for record in self._running.values() if record.question), None)

    def as_json(self) -> list[Json]:
        return [each.entry() if isinstance(each, CallRecord) else each for each in self.entries.values()]

    def add(self, kind: str, text: str, **fields: object) -> Json:
        entry: Json = {"id": uuid4().hex, "kind": kind, "text": text, **fields}
        self.entries[entry["id"]] = entry
        self._tell("entry", entry=entry)
        return entry

    def show(self, event: Event | str) -> None:
        match event:
            case str():
                self._reply, self._quotations = None, []
                self.add("user", event)
            case Text(text=text) if self._reply:
                self._reply["text"] += text
                self._tell("text", id=self._reply["id"], text=text)
            case Text(text=text):
                self._reply = self.add("reply", text, quotations=self._quotations[-MOST_QUOTATIONS:])
            case Called(call=call):
                self._reply = None
                record = self._running[call.id] = CallRecord(call)
                self.entries[record.id] = record
                self.show_call(call.id)
            case Approval(call=call):
                self._running[call.id].approval = event
                self.show_call(call.id)
            case Action(call_id=id) | Progress(call_id=id) if id in self._running:
                self._running[id].note(event)
                self.show_call(id)
            case Returned(call=call, result=result):
                self._quotations += _quotations(result.text)
                self._running[call.id].note(result)
                self.show_call(call.id)
                del self._running[call.id]
            case Notice(text=text):
                self.add("notice", text)
            case Failure(text=text):
                self.add("failure", text)
            case Done(stopped=True):
                self.add("stopped", "Stopped.")

    def show_call(self, call_id: str) -> None:
        record = self._running[call_id]
        self._tell("entry", key=record.id, entry=record.entry())


def _quotations(result: str) -> list[str]:
    """A tool's words are text. These are the parts of them that a reply may repeat, and Markdown would change."""
    if len(result) > LONGEST_QUOTATION:
        return []
    parts = [result.strip()]
    if "\n" not in parts[0]:  # Several lines may be Markdown for the model to work from.
        words = [word.strip("\"'“”().,;:!?") for word in result.split()]
        parts += re.split(r"(?<=[.!?])\s+", parts[0]) + [word for word in words if re.search(r"[*`~]|^_", word)]
    marked = r"(?m)[*_`~\[\]<|\\]|^\s*(?:[-+#>=]|\d+[.)]\s)"
    return [part for part in dict.fromkeys(parts) if re.search(marked, part) and re.search(r"[^\W_]", part)]
