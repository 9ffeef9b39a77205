"""Each stored format, as the step from the one before it. A new file takes every step. Never change a released one."""

import json
import sqlite3
from contextlib import suppress
from datetime import datetime

from deftool.assistant.language.words import words


def _to_format_1(db: sqlite3.Connection) -> None:
    _run(
        db,
        """CREATE TABLE facts (text TEXT PRIMARY KEY);
        CREATE TABLE timers (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, label TEXT, seconds INTEGER, due REAL);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, conversation TEXT, json TEXT);
        CREATE INDEX messages_by_conversation ON messages (conversation)""",
    )


def _to_format_2(db: sqlite3.Connection) -> None:
    """Adds repeats and claims to timers, an index of the facts' words, and a row for each conversation."""
    _run(
        db,
        """ALTER TABLE timers ADD COLUMN repeat TEXT;
        ALTER TABLE timers ADD COLUMN changed REAL NOT NULL DEFAULT 0;
        ALTER TABLE timers ADD COLUMN ringer INTEGER;
        ALTER TABLE timers ADD COLUMN claimed REAL;
        CREATE TABLE last_ring (kind TEXT, label TEXT, seconds INTEGER, due REAL);

        ALTER TABLE facts RENAME TO old_facts;
        CREATE TABLE facts (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
        INSERT INTO facts SELECT rowid, text FROM old_facts;
        DROP TABLE old_facts;
        CREATE TABLE fact_words (word TEXT, fact INTEGER, PRIMARY KEY (word, fact)) WITHOUT ROWID;
        CREATE TABLE erasures (call TEXT);

        CREATE TABLE conversations (id TEXT PRIMARY KEY, last_message INTEGER, time REAL);
        CREATE INDEX conversations_by_last_message ON conversations (last_message)""",
    )
    facts = db.execute("SELECT id, text FROM facts").fetchall()
    db.executemany("INSERT INTO fact_words VALUES (?, ?)", sorted({(w, id) for id, text in facts for w in words(text)}))
    latest = db.execute("SELECT conversation, max(id) FROM messages GROUP BY conversation").fetchall()
    db.executemany("INSERT INTO conversations VALUES (?, ?, ?)", [(*row, _last_time(db, row[0])) for row in latest])


def _last_time(db: sqlite3.Connection, conversation: str) -> float:
    """In format 1, only a request has a time, such as "Friday 2027-03-12 10:00 -0500"."""
    for (text,) in db.execute("SELECT json FROM messages WHERE conversation = ? ORDER BY id DESC", (conversation,)):
        with suppress(ValueError, AttributeError):
            return datetime.fromisoformat(json.loads(text).get("time").partition(" ")[2]).timestamp()
    return 0


def _run(db: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit first."""
    for statement in script.split(";"):
        db.execute(statement)


MIGRATIONS = (_to_format_1, _to_format_2)
