"""The assistant's one SQLite file: remembered facts, timers and conversation history."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from deftool.assistant.settings import store_file
from deftool.core import ToolError

FORMAT_VERSION = 1
BUSY_SECONDS = 20
TABLES = (
    "CREATE TABLE facts (text TEXT PRIMARY KEY)",
    "CREATE TABLE timers (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, label TEXT, seconds INTEGER, due REAL)",
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, conversation TEXT, json TEXT)",
    "CREATE INDEX messages_by_conversation ON messages (conversation)",
)

_creating = threading.Lock()


class StoreError(ToolError):
    """The file cannot be used. The message names it and says why."""


@dataclass(frozen=True, kw_only=True)
class Timer:
    """Something that rings at `due`, a Unix time. A timer's `seconds` is its length; a reminder's is 0."""

    id: int = 0
    kind: Literal["timer", "reminder"]
    label: str
    seconds: int = 0
    due: float


class Store:
    """Each method is one transaction on a connection of its own, so any thread or process may call it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or store_file()

    def add_messages(self, conversation: str, messages: Iterable[dict[str, Any]]) -> None:
        """Append to a conversation: all of the messages, or none."""
        rows = [(conversation, json.dumps(message)) for message in messages]
        with self._transaction() as db:
            db.executemany("INSERT INTO messages (conversation, json) VALUES (?, ?)", rows)

    def messages(self, conversation: str) -> list[dict[str, Any]]:
        rows = self._run("SELECT json FROM messages WHERE conversation = ? ORDER BY id", conversation)
        return [json.loads(row["json"]) for row in rows]

    def last_conversation(self) -> str | None:
        """The one most recently added to."""
        rows = self._run("SELECT conversation FROM messages ORDER BY id DESC LIMIT 1")
        return rows[0]["conversation"] if rows else None

    def add_fact(self, text: str) -> None:
        self._run("INSERT OR REPLACE INTO facts VALUES (?)", text)

    def facts(self) -> list[str]:
        """Newest first."""
        return [row["text"] for row in self._run("SELECT text FROM facts ORDER BY rowid DESC")]

    def remove_facts(self, texts: Iterable[str]) -> None:
        with self._transaction() as db:
            db.executemany("DELETE FROM facts WHERE text = ?", [(text,) for text in texts])

    def add_timer(self, timer: Timer) -> None:
        self._run("INSERT INTO timers VALUES (NULL, ?, ?, ?, ?)", timer.kind, timer.label, timer.seconds, timer.due)

    def timers(self) -> list[Timer]:
        """Soonest first."""
        return [Timer(**row) for row in self._run("SELECT * FROM timers ORDER BY due, id")]

    def take_timer(self, timer: Timer) -> bool:
        """Remove a timer, to ring or to cancel it. Of all who try, exactly one gets True."""
        with self._transaction() as db:
            return db.execute("DELETE FROM timers WHERE id = ?", (timer.id,)).rowcount == 1

    def _run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._transaction() as db:
            return db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._make_private()
            with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)) as db, db:
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA secure_delete = ON")  # What is forgotten leaves the file too.
                db.execute("BEGIN IMMEDIATE")  # A lock taken later would fail at once instead of waiting.
                self._check_format(db)
                yield db
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"The assistant's data in {self.path} cannot be used: {error}.") from error

    def _make_private(self) -> None:
        """SQLite gives its journal the mode of the file, so this covers both."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of a file drops the process's locks on it: never open one that is in use.
        with _creating, suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        if self.path.stat().st_mode & 0o077:
            self.path.chmod(0o600)

    def _check_format(self, db: sqlite3.Connection) -> None:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} was written by a newer deftool (format {version}; this one reads {FORMAT_VERSION}). "
                "Upgrade deftool, or set DEFTOOL_HOME to another folder."
            )
        if version == 0:
            for table in TABLES:
                db.execute(table)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
