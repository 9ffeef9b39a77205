"""The history that a conversation holds in memory, kept in step with the store."""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress

from deftool.assistant.history import History, from_records, to_record
from deftool.assistant.models.base import Message
from deftool.assistant.store import Store, StoreError

# About 250 turns. Reading a long conversation whole would take seconds, and no model would be shown all of it.
RESUMED_MESSAGES = 1_000


class Journal:
    """`revision` grows whenever `history` is replaced, and so differs from what a screen has shown so far."""

    def __init__(self, store: Store | None) -> None:
        self.id, self.history, self.revision = uuid.uuid4().hex, History(), 0
        self._store = store
        self._erasures: int | None = None  # The store's count, from before `history` was read.
        self._changing = asyncio.Lock()

    async def start(self) -> None:
        async with self._changing:
            self._replace(uuid.uuid4().hex, [], None)

    async def open(self, id: str | None) -> None:
        """Go on with a stored conversation, or with None the latest, if there is one. Raises StoreError."""
        async with self._changing:
            if self._store and (wanted := id or await asyncio.to_thread(self._store.last_conversation)):
                erasures, messages = await asyncio.to_thread(_read, self._store, wanted)
                if not messages:
                    raise StoreError("That conversation is no longer stored.")
                self._replace(wanted, messages, erasures)

    async def add(self, turn: Sequence[Message]) -> None:
        """Raises StoreError or TypeError if the turn is kept in memory alone."""
        async with self._changing:
            self.history.add(turn)
            if self._store and turn:
                await asyncio.to_thread(self._store.add_messages, self.id, map(to_record, turn))

    async def drop_forgotten(self) -> None:
        """Read the history again if a fact has been erased from it, by this process or another."""
        async with self._changing:
            with suppress(StoreError):  # Saving the turn will report it.
                if self._store and (erasures := await asyncio.to_thread(self._store.erasures)) != self._erasures:
                    if self.history.messages:
                        erasures, messages = await asyncio.to_thread(_read, self._store, self.id)
                        self._replace(self.id, messages, erasures)
                    self._erasures = erasures

    def _replace(self, id: str, messages: list[Message], erasures: int | None) -> None:
        self.id, self.history, self._erasures = id, History(messages), erasures
        self.revision += 1


def _read(store: Store, id: str) -> tuple[int, list[Message]]:
    # The count comes first, so that an erasure between the two reads is noticed next time.
    return store.erasures(), from_records(store.excerpt(id, RESUMED_MESSAGES).messages)
