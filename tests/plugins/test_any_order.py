"""Calls, cancels, timeouts, reloads and closes in seeded random orders. Each call gets one result, the right one."""

import asyncio
import tempfile
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from support.plugins import write

from deftool import load
from deftool.threads import background_loop

SOURCE = """
import asyncio, atexit, pathlib
VERSION = {version}
ledger = pathlib.Path(__file__).with_name("ledger")
ran = ledger.read_text().split() if ledger.exists() else []
atexit.register(lambda: ledger.write_text(" ".join(ran)))
inside = []

def work(token, seconds):
    ran.append(str(token))
    print(f"[Miles is at {{token}}]")
    time.sleep(seconds)
    return [token, VERSION]

@tool
def plain(token: int, seconds: float): return work(token, seconds)

@tool(serial=True)
def serial(token: int, seconds: float):
    try:
        inside.append(token)
        value = work(token, seconds)
        return value if inside == [token] else "overlapped"
    finally:
        inside.clear()

@tool
async def later(token: int, seconds: float):
    await asyncio.sleep(seconds)
    return work(token, 0)

@tool(timeout=0.05)
def late(token: int): return work(token, 1000)

@tool(timeout=0.05)
async def late_async(token: int): await asyncio.sleep(1000)
{ending}
"""
HEALTHY = st.sampled_from(["plain", "serial", "later"])


class Plugin(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path, self.version = Path(self.folder.name, "p.py"), 0
        self.box = load(write(self.path, SOURCE.format(version=0, ending="")))
        self.pool, self.calls, self.closed = ThreadPoolExecutor(64), [], []

    def start(self, name, is_async, **arguments):
        arguments["token"] = token = len(self.calls)
        if is_async:
            future = asyncio.run_coroutine_threadsafe(self.box.acall(name, arguments), background_loop())
        else:
            future = self.pool.submit(self.box.call, name, arguments)
        self.calls.append((token, name, self.version, self.box, future))
        return future

    @rule(name=HEALTHY, is_async=st.booleans(), seconds=st.sampled_from([0, 0.001, 0.01, 0.08]))
    def call(self, name, is_async, seconds):
        self.start(name, is_async, seconds=seconds)

    @rule(name=st.sampled_from(["late", "late_async"]), is_async=st.booleans())
    def time_out(self, name, is_async):
        self.start(name, is_async)

    @rule(name=HEALTHY, after=st.sampled_from([0, 0.001, 0.03]))
    def cancel(self, name, after):
        loop = background_loop()
        loop.call_soon_threadsafe(loop.call_later, after, self.start(name, True, seconds=1000).cancel)

    @rule(ending=st.sampled_from(["", "", "1 / 0", "def ("]))
    def reload(self, ending):
        write(self.path, SOURCE.format(version=self.version + 1, ending=ending))
        self.box.refresh()
        self.version += not ending
        assert bool(self.box.problems) == bool(ending)

    @precondition(lambda self: len(self.closed) < 1 and not self.box.problems)
    @rule()
    def close_and_load_again(self):
        self.box.close()
        self.closed.append(self.box)
        self.box = load(self.path)

    def teardown(self):
        results = {}
        for token, *_, future in self.calls:
            with suppress(CancelledError):
                results[token] = future.result(60)
        self.box.close()
        ran = self.path.with_name("ledger").read_text().split()
        self.folder.cleanup()
        self.pool.shutdown()
        assert len(ran) == len(set(ran))
        for token, name, version, box, _ in self.calls:
            if (result := results.get(token)) is None:
                continue
            if box in self.closed and "was not run: its plugin has been closed" in result.text:
                assert str(token) not in ran
            elif name in ("late", "late_async"):
                assert result.error == "timeout"
            else:
                assert result.ok, result.text
                assert (result.value[0], result.value[1] >= version) == (token, True)
                assert (result.actions, str(token) in ran) == ([f"Miles is at {token}"], True)


TestPlugin = Plugin.TestCase
TestPlugin.settings = settings(max_examples=8, stateful_step_count=30, phases=[Phase.generate])
