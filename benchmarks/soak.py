"""100,000 calls from 16 callers, with cancels, timeouts and reloads among them, while some workers are killed."""

import asyncio
import collections
import contextlib
import gc
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.report import Row, show
from deftool import load

FILES, CALLERS = 4, 16
KILLED = 0  # the one file whose worker is killed; a failure in any other is a bystander's
SOURCE = """
import asyncio, os, time
from deftool import tool

@tool(serial={file} == 1)
def echo_{file}(n: int, seconds: float = 0):
    print(f"[Miles is at {{n}}]")
    time.sleep(seconds)
    return n, os.getpid()

@tool(timeout=0.01)
async def late_{file}(n: int):
    await asyncio.sleep(1000)
# version {version}
"""


def write(folder, file, version=0):
    (folder / f"plugin_{file}.py").write_text(SOURCE.format(file=file, version=version))


def soak(box, folder, count):
    finished, chance, events, victim = threading.Event(), random.Random(0), collections.Counter(), []

    def disturb():
        while not finished.wait(0.2):
            events["reloads"] += 1
            write(folder, chance.randrange(FILES), time.time())
            with contextlib.suppress(psutil.Error, IndexError):
                psutil.Process(victim.pop()).kill()
                events["workers killed"] += 1

    async def one(n, is_async):
        file = n // CALLERS % FILES
        if n % 101 == 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(box.acall(f"echo_{file}", {"n": n, "seconds": 1000}), 0.01)
            return "cancelled"
        name = f"late_{file}" if n % 103 == 0 else f"echo_{file}"
        result = await box.acall(name, {"n": n}) if is_async else box.call(name, {"n": n})
        if result.error == "crashed" and file == KILLED:
            return "crashed, in the killed worker"
        if name.startswith("late"):
            return "timed out" if result.error == "timeout" else "wrong"
        if result.ok and file == KILLED:
            victim[:] = [result.value[1]]
        return "right" if result.ok and (result.value[0], result.actions) == (n, [f"Miles is at {n}"]) else "wrong"

    async def caller(first):
        return collections.Counter([await one(n, first % 2) for n in range(first, count, CALLERS)])

    with ThreadPoolExecutor(CALLERS + 1) as pool:
        pool.submit(disturb)
        try:
            tallies = list(pool.map(lambda first: asyncio.run(caller(first)), range(CALLERS)))
        finally:
            finished.set()
    return events, sum(tallies, collections.Counter())


def usage(box):
    box.refresh()
    for file in list(range(FILES)) * 3:  # bring every worker back
        box.call(f"echo_{file}", {"n": 0})
    time.sleep(1)
    gc.collect()
    me = psutil.Process()
    return {
        "host memory, MB": me.memory_info().rss / 2**20,
        "descriptors": me.num_fds() if psutil.POSIX else me.num_handles(),
        "threads": me.num_threads(),
        "processes": len(me.children(recursive=True)),
    }


def measure():
    with tempfile.TemporaryDirectory() as name:
        for file in range(FILES):
            write(folder := Path(name), file)
        with load(folder, watch=True) as box:
            soak(box, folder, 10_000)
            before, (events, outcomes), after = usage(box), soak(box, folder, 100_000), usage(box)
    assert outcomes.total() == 100_000
    counts = {**events, **{f"results: {key}": outcomes[key] for key in {"wrong": 0, **outcomes}}}
    counts |= {f"growth in {key}": after[key] - before[key] for key in before}
    return [Row(what=what, unit="", ours=value) for what, value in counts.items()]


if __name__ == "__main__":
    import logging

    logging.disable()
    show(measure())
