"""What a well-used store adds to starting, listing and recalling, over one with a single turn and a single fact."""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from websockets.sync.client import connect

from benchmarks.report import Row, show
from deftool import Toolbox
from deftool.assistant.stock import memory
from deftool.assistant.store import Store
from deftool.assistant.store.formats import MIGRATIONS

CHAT = [sys.executable, "-m", "deftool", "chat"]
RUNS = 9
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
        recalls = [milliseconds(lambda about=about: call("recall", about=about), 9) for about in SUBJECTS]
        found["recalling, the slowest of five subjects"] = max(recalls)
        found["saving a turn"] = milliseconds(lambda: store.add_messages("new", [{"role": "user", "text": "Hi"}]), 9)
        found["forgetting a fact"] = milliseconds(lambda: call("forget", fact=store.facts(1)[0]))
        found["deleting a conversation"] = milliseconds(lambda: store.delete_conversations("0"))
        return found


def in_the_terminal(*options):
    """`deftool chat` with its stock tools, reading commands from a pipe. None of them opens the model."""
    with subprocess.Popen([*CHAT, *options], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as chat:

        def until(line, answer):
            print(line, file=chat.stdin, flush=True)
            next(each for each in chat.stderr if answer in each)

        if options:
            return {"terminal: starting with --resume": milliseconds(lambda: until("/model", "local"))}
        return {
            "terminal: starting": milliseconds(lambda: until("/model", "local")),
            "terminal: /history": milliseconds(lambda: until("/history", "/open N")),
            "terminal: /open, the longest conversation": milliseconds(lambda: until("/open 1", "Going on")),
        }


def on_the_page():
    """`deftool chat --web --resume`, until its socket has delivered what the page draws."""
    started = time.perf_counter()
    with subprocess.Popen([*CHAT, "--web", "--resume"], stdout=subprocess.PIPE, text=True) as chat:
        try:
            address, token = next(line for line in chat.stdout if "#token=" in line).strip().split("#token=")
            with connect(f"ws{address[4:]}socket", subprotocols=["deftool", f"token.{token}"], proxy=None) as socket:

                def until(type):
                    return next(message for message in map(json.loads, socket) if message["type"] == type)

                assert until("conversation")["entries"]
                found = {"page: starting with --resume": (time.perf_counter() - started) * 1000}
                socket.send(json.dumps({"id": 1, "command": "conversations"}))
                return found | {"page: listing 50 conversations": milliseconds(lambda: until("reply")["value"])}
        finally:
            chat.terminate()


def added_to_the_command(facts, turns):
    """The two files take turns, so that a busy spell of the machine slows both."""
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        runs = {small: [], large: []}
        for folder, sizes in (small, (1, 1)), (large, (facts, turns)):
            fill(path := Path(folder, "assistant.sqlite"), *sizes)
            Store(path).timers()  # Moves it to the current format.
        for folder in [small, large] * RUNS:
            os.environ["DEFTOOL_HOME"] = folder
            runs[folder].append(in_the_terminal() | in_the_terminal("--resume") | on_the_page())
    pairs = list(zip(runs[small], runs[large], strict=True))
    return {what: statistics.median(big[what] - little[what] for little, big in pairs) for what in runs[large][0]}


def measure(facts=10_000, turns=100_000) -> list[Row]:
    timings(1, 1)  # Imports what the tools need.
    small, large = timings(1, 1), timings(facts, turns)
    added = added_to_the_command(facts, turns) | {what: large[what] - small[what] for what in large}
    return [Row(what=what, unit="ms", ours=added[what]) for what in added]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=100_000)
    show(measure(**vars(parser.parse_args())))
