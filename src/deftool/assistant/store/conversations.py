"""Conversations, as lists of JSON messages. A turn starts at each message whose role is "user"."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from deftool.assistant.store.database import Database

Record = dict[str, Any]
NEWEST = 2**63 - 1
TITLE_CHARACTERS = 60
MESSAGES_READ_FOR_A_TITLE = 8


@dataclass(frozen=True, kw_only=True)
class StoredConversation:
    id: str
    title: str
    time: float  # Of its last turn.
    size: int  # In messages, the tools' results included.
    position: int  # Give this as `before` for the conversations that follow it in the list.


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """Whole turns, oldest first."""

    messages: list[Record]
    before: int | None  # Give this as `before` for the messages ahead of them. None if there are none.


class ConversationTables(Database):
    def add_messages(self, conversation: str, messages: Iterable[Record]) -> None:
        """Append a turn: all of its messages, or none. The turn that erased a fact names it, and so is not kept."""
        messages = list(messages)
        rows = [(conversation, json.dumps(message)) for message in messages]
        calls = [(call["id"],) for message in messages for call in message.get("calls", ()) if call.get("id")]
        with self._transaction() as db:
            # Each mark is used once, as some servers give a later call the same id.
            if not rows or db.executemany("UPDATE erasures SET call = NULL WHERE call = ?", calls).rowcount > 0:
                return
            db.executemany("INSERT INTO messages (conversation, json) VALUES (?, ?)", rows)
            db.execute(
                "INSERT OR REPLACE INTO conversations VALUES (?, last_insert_rowid(), ?)", (conversation, time.time())
            )

    def messages(self, conversation: str) -> list[Record]:
        """All of them. `excerpt` is for one that may be long."""
        rows = self._read("SELECT json FROM messages WHERE conversation = ? ORDER BY id", conversation)
        return [json.loads(row["json"]) for row in rows]

    def excerpt(self, conversation: str, limit: int = 200, before: int | None = None) -> Excerpt:
        """The latest turns that fit in `limit` messages. A turn that is longer than that comes whole, and alone."""
        kept: list[Record] = []
        turn: list[Record] = []
        with self._transaction(writing=False) as db:
            query = "SELECT id, json FROM messages WHERE conversation = ? AND id < ? ORDER BY id DESC"
            for id, text in db.execute(query, (conversation, before or NEWEST)):
                turn.append(json.loads(text))
                if kept and len(kept) + len(turn) > limit:
                    return Excerpt(messages=kept[::-1], before=before)
                if turn[-1].get("role") == "user":
                    kept += turn
                    turn, before = [], id
        return Excerpt(messages=(kept + turn)[::-1], before=None)

    def conversations(self, limit: int = 50, before: int | None = None) -> list[StoredConversation]:
        """The most recently added to come first."""
        query = """SELECT id, time, last_message AS position,
            (SELECT count(*) FROM messages WHERE conversation = conversations.id) AS size
            FROM conversations WHERE last_message < ? ORDER BY last_message DESC LIMIT ?"""
        with self._transaction(writing=False) as db:
            rows = db.execute(query, (before or NEWEST, limit)).fetchall()
            return [StoredConversation(**row, title=_title(db, row["id"])) for row in rows]

    def last_conversation(self) -> str | None:
        """The one most recently added to."""
        rows = self._read("SELECT conversation FROM messages ORDER BY id DESC LIMIT 1")
        return rows[0]["conversation"] if rows else None

    def delete_conversations(self, *conversations: str) -> int:
        """Erase them from the file, and tell how many there were. Facts and timers stay."""
        rows = [(conversation,) for conversation in conversations]
        with self._transaction() as db:
            db.executemany("DELETE FROM messages WHERE conversation = ?", rows)
            deleted = db.executemany("DELETE FROM conversations WHERE id = ?", rows).rowcount
        if deleted:
            self._compact()
        return deleted


def _title(db: sqlite3.Connection, conversation: str) -> str:
    """The first request that is more than a greeting. It is not stored, so it can hold nothing that was erased."""
    query = "SELECT json FROM messages WHERE conversation = ? ORDER BY id LIMIT ?"
    messages = [json.loads(text) for (text,) in db.execute(query, (conversation, MESSAGES_READ_FOR_A_TITLE))]
    requests = [
        message.get("text", "").split(maxsplit=TITLE_CHARACTERS)
        for message in messages
        if message.get("role") == "user"
    ]
    title = " ".join(next((said for said in requests if len(said) > 2), requests[0] if requests else []))
    if len(title) > TITLE_CHARACTERS:
        title = f"{title[:TITLE_CHARACTERS].rsplit(' ', 1)[0][: TITLE_CHARACTERS - 1]}…"
    return title
