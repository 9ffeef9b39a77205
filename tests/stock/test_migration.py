"""format_1.sqlite was written by deftool 0.1.0, in three conversations with a scripted model."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from deftool.assistant.store import Store

RELEASED = Path(__file__).with_name("format_1.sqlite")
# Stops once the last step has run, with nothing committed and pages already spilled into the file.
HELD_MIGRATION = """
from deftool.assistant.store import database
database.MIGRATIONS += (lambda db: (db.execute("CREATE TABLE big AS SELECT zeroblob(9e6)"), input("held\\n")),)
store.facts()
"""


def query(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


@pytest.fixture(autouse=True)
def is_whole(tmp_path):
    """Puts the released file in place, and gives a check that the store has all that was in it."""
    original = shutil.copy(RELEASED, tmp_path)
    shutil.copy(RELEASED, Store().path)
    assert query(original, "PRAGMA user_version") == [(1,)]

    def is_whole():
        store = Store()
        assert store.facts() == ["我的猫叫小白", "My favourite café is Zoë's", "My locker code is 4821"]
        timers = [(each.id, each.kind, each.label, each.seconds, each.due) for each in store.timers()]
        assert timers == query(original, "SELECT * FROM timers")
        messages = [(each.id, message) for each in store.conversations()[::-1] for message in store.messages(each.id)]
        rows = query(original, "SELECT conversation, json FROM messages ORDER BY id")
        assert messages == [(conversation, json.loads(text)) for conversation, text in rows]
        return query(store.path, "SELECT * FROM pragma_user_version, pragma_integrity_check") == [(2, "ok")]

    return is_whole


def test_keeps_everything_and_ends_as_a_new_file_would(is_whole, tmp_path):
    assert is_whole()
    Store(tmp_path / "new").facts()
    tables = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert query(Store().path, tables) == query(tmp_path / "new", tables)


def test_the_old_data_works_with_the_new_features(say):
    first = Store().conversations()[-1]
    assert (first.title, first.size) == ("remember that my locker code is 4821", 10)
    assert first.time == datetime(2027, 1, 2, 12, 44, tzinfo=UTC).timestamp()
    assert say("recall", about="cafe") == "You told me: My favourite café is Zoë's."
    assert "for 10 minutes" in say("change_timer", name="pasta", to="10")
    say("forget", fact="my locker code")
    assert b"4821" not in Store().path.read_bytes()
    assert [each.size for each in Store().conversations()] == [4, 12, 6]


def test_processes_that_open_it_together_migrate_it_once(is_whole, together):
    assert together(*["input('ready\\n'); print(len(store.facts()))"] * 4) == ["3\n"] * 4
    assert is_whole()


def test_a_kill_mid_migration_loses_nothing_for_a_process_that_was_waiting(is_whole, start):
    migrating = start(HELD_MIGRATION)
    assert migrating.stdout.readline() == "held\n"
    assert Store().path.stat().st_size > 10**6
    waiting = start("print('opening'); print(len(store.facts()))")
    assert waiting.stdout.readline() == "opening\n"
    migrating.kill()
    assert waiting.stdout.readline() == "3\n"
    assert is_whole()
