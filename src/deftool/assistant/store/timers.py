"""Timers, alarms and reminders. One stays stored until its ring has been heard."""

import json
import os
import sqlite3
import time
from dataclasses import asdict, dataclass, replace
from typing import Literal

from deftool.assistant.language.times import Repeat
from deftool.assistant.store.database import Database

# After this long, another assistant may ring what one has claimed and not delivered.
CLAIM_SECONDS = 60
Kind = Literal["timer", "alarm", "reminder"]


@dataclass(frozen=True, kw_only=True)
class Timer:
    """Something that rings at `due`, a Unix time. A timer's `seconds` is its length; the other kinds have 0."""

    id: int = 0
    kind: Kind
    label: str
    seconds: int = 0
    due: float
    repeat: Repeat | None = None
    changed: float = 0  # When the user last set or changed it.

    def next_round(self, now: float) -> "list[Timer]":
        """What takes its place once it has rung or been skipped: itself at a later time, or nothing."""
        due = self.repeat and self.repeat.following(self.due, now)
        return [replace(self, due=due)] if due else []


class TimerTables(Database):
    def add_timer(self, timer: Timer) -> None:
        with self._transaction() as db:
            _insert(db, timer)

    def timers(self, due_by: float = float("inf")) -> list[Timer]:
        """Soonest first."""
        columns = "id, kind, label, seconds, due, repeat, changed"
        rows = self._read(f"SELECT {columns} FROM timers WHERE due <= ? ORDER BY due, id", due_by)
        return [Timer(**{**row, "repeat": row["repeat"] and Repeat(**json.loads(row["repeat"]))}) for row in rows]

    def replace_timer(self, timer: Timer, *successors: Timer) -> bool:
        """Remove a timer, and add any that take its place. Of all who try, exactly one gets True."""
        with self._transaction() as db:
            if not db.execute("DELETE FROM timers WHERE id = ?", (timer.id,)).rowcount:
                return False
            for successor in successors:
                _insert(db, successor)
            return True

    def claim_timer(self, timer: Timer) -> bool:
        """Take on ringing it, unless a process that is still alive has. It stays until `replace_timer`."""
        now = time.time()
        with self._transaction() as db:
            row = db.execute("SELECT ringer, claimed FROM timers WHERE id = ?", (timer.id,)).fetchone()
            if not row or (row["ringer"] and abs(now - row["claimed"]) < CLAIM_SECONDS and _is_alive(row["ringer"])):
                return False
            db.execute("UPDATE timers SET ringer = ?, claimed = ? WHERE id = ?", (os.getpid(), now, timer.id))
            db.execute("DELETE FROM last_ring")
            db.execute("INSERT INTO last_ring VALUES (?, ?, ?, ?)", (timer.kind, timer.label, timer.seconds, now))
            return True

    def release_timer(self, timer: Timer) -> None:
        with self._transaction() as db:
            db.execute("UPDATE timers SET ringer = NULL WHERE id = ?", (timer.id,))

    def last_ring(self) -> Timer | None:
        """What rang last and has not been snoozed. Its `due` is when it rang."""
        return next((Timer(**row) for row in self._read("SELECT * FROM last_ring")), None)

    def snooze(self, rung: Timer, successor: Timer) -> bool:
        """Of all who try to snooze one ring, exactly one gets True."""
        with self._transaction() as db:
            if not db.execute("DELETE FROM last_ring WHERE due = ?", (rung.due,)).rowcount:
                return False
            _insert(db, successor)
            return True


def _insert(db: sqlite3.Connection, timer: Timer) -> None:
    repeat = timer.repeat and json.dumps(asdict(timer.repeat))
    db.execute(
        "INSERT INTO timers (kind, label, seconds, due, repeat, changed) VALUES (?, ?, ?, ?, ?, ?)",
        (timer.kind, timer.label, timer.seconds, timer.due, repeat, timer.changed),
    )


def _is_alive(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
