"""What a well-used store adds to starting, listing and recalling, over one with a single turn and a single fact."""

import argparse
import json
import os
import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.report import Row, show
from deftool import Toolbox
from deftool.assistant.stock import memory
from deftool.assistant.store import Store
from deftool.assistant.store.formats import MIGRATIONS

PEOPLE = ["mother", "brother", "neighbor", "dentist", "landlord", "daughter", "boss", "plumber"]
THINGS = ["birthday", "phone number", "door code", "address", "favorite wine", "shoe size", "parking spot"]
SUBJECTS = ["door code", "where does my neighbor park?", "what wine does the dentist like", "passport", ""]


def fill(path, facts, turns):
    """A format 1 file. The last conversation has half of the turns, and the others have ten each."""
    seeded = random.Random(0)

    def word():
        return "".join(seeded.choices("abcdefghiklmnoprstuw", k=seeded.randint(3, 9)))

    def turn(number):
        blank, said = {"text": "", "time": "", "calls": [], "results": []}, " ".join(word() for _ in range(8))
        for message in (
            {"role": "user", **blank, "text": said, "time": "Friday 2027-03-12 10:00 -0500"},
            {"role": "assistant", **blank, "calls": [{"name": "look_up", "arguments": {"topic": said}, "id": "call"}]},
            {"role": "tool", **blank, "results": [{"text": said * 3, "error": None, "actions": []}]},
            {"role": "assistant", **blank, "text": said * 2},
        ):
            yield str(min(number, turns // 2) // 10), json.dumps(message)

    texts = {f"My {seeded.choice(PEOPLE)} {word()}'s {seeded.choice(THINGS)} is {word()} {n}" for n in range(facts)}
    with closing(sqlite3.connect(path)) as db, db:
        MIGRATIONS[0](db)
        db.execute("PRAGMA user_version = 1")
        db.executemany("INSERT INTO facts VALUES (?)", [(text,) for text in sorted(texts)])
        db.executemany("INSERT INTO messages VALUES (NULL, ?, ?)", (row for n in range(turns) for row in turn(n)))


def milliseconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def timings(facts, turns):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DEFTOOL_HOME"] = folder
        store, tools = Store(), Toolbox([memory])
        fill(Path(store.path), facts, turns)

        def call(name, **arguments):
            assert tools.call(name, arguments, approve=lambda call: True).ok

        found = {"moving from format 1, once": milliseconds(store.timers)}
        found["starting, with the last 200 messages"] = milliseconds(
            lambda: (store.timers(), store.excerpt(store.last_conversation())), 9
        )
        found["listing 50 conversations"] = milliseconds(store.conversations, 9)
        recalls = [milliseconds(lambda about=about: call("recall", about=about), 9) for about in SUBJECTS]
        found["recalling, the slowest of five subjects"] = max(recalls)
        found["saving a turn"] = milliseconds(lambda: store.add_messages("new", [{"role": "user", "text": "Hi"}]), 9)
        found["forgetting a fact"] = milliseconds(lambda: call("forget", fact=store.facts(1)[0]))
        found["deleting a conversation"] = milliseconds(lambda: store.delete_conversations("0"))
        return found


def measure(facts=10_000, turns=100_000) -> list[Row]:
    timings(1, 1)  # Imports what the tools need.
    small, large = timings(1, 1), timings(facts, turns)
    return [Row(what=what, unit="ms", ours=large[what] - small[what]) for what in large]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=100_000)
    show(measure(**vars(parser.parse_args())))
