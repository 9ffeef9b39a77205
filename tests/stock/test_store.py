import asyncio
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from deftool.assistant.stock import due_timers
from deftool.assistant.store import Store, StoreError, Timer


def test_keeps_conversations_apart_and_in_order():
    assert Store().last_conversation() is None
    first, second = {"text": "nul \0, half a pair \ud83d, 😀"}, {"calls": [{"n": 2**70}]}
    Store().add_messages("a", [first])
    Store().add_messages("b", [{}])
    Store().add_messages("a", [second])
    assert Store().messages("a") == [first, second]
    assert Store().last_conversation() == "a"


def test_refuses_a_newer_format_and_leaves_it_alone():
    store = Store()
    store.add_fact("kept")
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("PRAGMA user_version = 3")
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match=r"newer deftool.*Upgrade"):
        store.add_fact("new")
    assert store.path.read_bytes() == before


def test_a_damaged_file_is_named_and_left_alone_and_timers_ring_once_it_is_mended():
    async def listen():
        due = due_timers()
        assert f"{store.path} cannot be used" in await anext(due)
        assert store.path.read_text() == "not a database" * 20
        store.path.unlink()
        store.add_timer(Timer(kind="reminder", label="mended", due=0))
        assert "mended" in await anext(due)

    store = Store()
    store.path.write_text("not a database" * 20)
    asyncio.run(listen())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes.")
def test_a_new_or_copied_file_is_private(tmp_path):
    store = Store(tmp_path / "new" / "store")
    store.facts()
    assert (store.path.stat().st_mode & 0o777, store.path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    store.path.chmod(0o644)
    store.facts()
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_is_whole_and_private_after_a_kill_mid_write(start):
    store = Store()
    store.add_messages("a", [{"text": "before"}])
    # The write outgrows SQLite's cache and so reaches the file; then a trigger holds it open until the kill.
    with closing(sqlite3.connect(store.path)) as db:
        db.execute(
            """CREATE TRIGGER hold AFTER INSERT ON messages WHEN new.json = '{}' BEGIN
            SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n); END"""
        )
    writer = start("import os; os.umask(0); store.add_messages('a', [{'text': 'x' * 10**6}] * 8 + [{}])")
    while store.path.stat().st_size < 10**6:
        with pytest.raises(subprocess.TimeoutExpired):
            writer.wait(0.01)
    writer.kill()
    writer.wait()
    files = list(store.path.parent.iterdir())
    assert len(files) == 2, "the journal is left behind"
    assert os.name == "nt" or {file.stat().st_mode & 0o777 for file in files} == {0o600}
    assert store.messages("a") == [{"text": "before"}]
    with closing(sqlite3.connect(store.path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_assistants_that_start_together_lose_nothing(together):
    script = (
        "input('ready\\n')\nfor n in range(30): store.add_messages('{0}', [dict(n=n)]); store.add_fact(f'{0}{{n}}')"
    )
    together(*(script.format(name) for name in "abc"))
    assert len(Store().facts()) == 90
    assert all(Store().messages(name) == [{"n": n} for n in range(30)] for name in "abc")


def test_each_timer_rings_in_exactly_one_assistant(together):
    script = """
import asyncio
from deftool.assistant.stock import due_timers
async def ring():
    async for text in due_timers():
        print(text.split(".")[0])
async def main():
    ringing = asyncio.create_task(ring())
    while store.timers():
        await asyncio.sleep(0.05)
    ringing.cancel()
input("ready\\n")
asyncio.run(main())
"""
    for number in range(60):
        Store().add_timer(Timer(kind="reminder", label=str(number), due=1e9))
    heard = "".join(together(script, script)).splitlines()
    assert sorted(heard) == sorted(f"Reminder: {number}" for number in range(60))
