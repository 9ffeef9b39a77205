"""No call ends because another was cancelled or timed out."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.plugins import gone, until, write

from deftool import Call, load

SOURCE = """
import asyncio, pathlib, socket, threading
here, notes = pathlib.Path(__file__).parent, []

def until(name):
    while not (here / name).exists():
        time.sleep(0.01)

@tool
def healthy(ctx: Context, end: str = "go") -> int:
    ctx.action("begun")
    until(end)
    return os.getpid()

@tool
async def healthy_async(ctx: Context) -> int:
    ctx.action("begun")
    while not (here / "go").exists():
        await asyncio.sleep(0.01)
    return os.getpid()

@tool
def pid() -> int:
    return os.getpid()

@tool(timeout=0.3)
def sleeps(): time.sleep(1000)

@tool(timeout=0.3)
def spins():
    while True: pass

@tool(timeout=0.3)
async def awaits(): await asyncio.sleep(1000)

@tool(timeout=0.3)
async def blocks_the_loop(): time.sleep(1000)

@tool(timeout=0.3)
def stuck(ctx: Context):
    ctx.action("begun")
    while True:
        try: time.sleep(1000)
        except BaseException: pass

@tool(timeout=0.3)
def freezes(): sum(range(10**15))

@tool(serial=True, timeout=20)
def in_turn(note: str, ctx: Context, end: str = ".") -> list:
    ctx.action("begun")
    notes.append(note)
    until(end)
    return notes

@tool(serial=True, timeout=0.5)
def brief() -> int:
    return os.getpid()
"""


@pytest.fixture
def box(tmp_path):
    with load(write(tmp_path / "p.py", SOURCE)) as box:
        yield box


@pytest.fixture
def begin(box):
    """Start a call in a thread, and give its future once it is running."""

    def begin(name, **arguments):
        begun = threading.Event()
        future = pool.submit(box.call, name, arguments, listener=lambda _: begun.set())
        assert begun.wait(30)
        return future

    pool = ThreadPoolExecutor(8)
    yield begin
    pool.shutdown(wait=False)


@pytest.mark.parametrize("name", ["sleeps", "spins", "awaits", "blocks_the_loop"])
def test_a_timeout_spares_the_other_calls_and_the_worker(box, begin, tmp_path, name):
    worker, others = box.call("pid").value, [begin("healthy"), begin("healthy_async")]
    assert box.call(name).error == "timeout"
    (tmp_path / "go").touch()
    assert [other.result().value for other in others] == [worker, worker]
    assert box.call("pid").value == worker


def test_a_stuck_call_costs_its_worker_only_when_no_healthy_call_is_left(box, begin, tmp_path):
    worker, other = box.call("pid").value, begin("healthy")
    result = box.call("stuck")
    assert (result.error, "may still be running" in result.text, "stopped" in result.text) == ("timeout", True, False)
    end = time.monotonic() + 4.5
    while time.monotonic() < end:  # new calls are served meanwhile
        assert box.call("pid").value == worker
    (tmp_path / "go").touch()
    assert other.result().value == worker
    assert until(lambda: gone(worker))
    assert box.call("pid").ok


def test_calls_that_always_overlap_do_not_keep_a_stuck_worker_alive(box):
    worker, results = box.call("pid").value, []

    def caller():
        while not gone(worker):
            results.append(box.call("healthy", {"end": "."}))

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(caller) for _ in range(4)]
        box.call("stuck")
        [each.result(60) for each in callers]
    assert results and all(result.ok for result in results)


def test_a_frozen_worker_with_a_call_in_it_does_not_hold_up_new_calls(box, begin):
    worker, other = box.call("pid").value, begin("healthy")
    assert box.call("freezes").error == "timeout"
    assert box.call("pid").value not in (worker, None)
    assert not other.done()


def test_waiting_for_a_turn_is_not_running(box, begin, tmp_path):
    first = begin("in_turn", note="a", end="go")
    threading.Timer(1.2, (tmp_path / "go").touch).start()
    assert box.call("brief").ok
    assert first.result().ok


def test_a_call_cancelled_while_it_waits_never_runs(box, begin, tmp_path):
    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(box.acall("in_turn", {"note": "b"}), 0.2)
        await box.acall("pid")

    first = begin("in_turn", note="a", end="go")
    asyncio.run(give_up())
    (tmp_path / "go").touch()
    assert (first.result().value, box.call("in_turn", {"note": "c"}).value) == (["a"], ["a", "c"])


def test_a_call_that_was_only_waiting_survives_a_crash(box, begin):
    import psutil

    worker, first = box.call("pid").value, begin("in_turn", note="a", end="go")
    threading.Timer(0.3, psutil.Process(worker).kill).start()
    assert (box.call("in_turn", {"note": "b"}).value, first.result().error) == (["b"], "crashed")


def test_miles_functions_take_turns(tmp_path):
    source = """
    def change(item: str):
        "Main Function: Yes"
        items = open(__file__ + ".txt", "a+"); items.seek(0); old = items.read(); items.close()
        time.sleep(0.01)
        with open(__file__ + ".txt", "w") as file:
            file.write(old + item)
    """
    with load(write(tmp_path / "p.py", source)) as box:
        asyncio.run(box.acall_all([Call(name="change", arguments={"item": item}) for item in "abcdefgh"]))
    assert (tmp_path / "p.py.txt").read_text() == "abcdefgh"


def test_in_order_keeps_a_files_changes_in_order_and_its_reads_together(tmp_path):
    source = """
    import threading
    items, both = [], threading.Barrier(2)

    @tool
    def add(item: str, seconds: float):
        time.sleep(seconds)
        items.append(item)

    @tool(read_only=True)
    def show():
        both.wait(30)
        return items
    """
    calls = [Call(name="add", arguments={"item": item, "seconds": wait}) for item, wait in (("a", 0.2), ("b", 0))]
    calls += [Call(name="show", arguments={})] * 2 + [Call(name="add", arguments={"item": "c", "seconds": 0})]
    with load(write(tmp_path / "p.py", source)) as box:
        results = asyncio.run(box.acall_all(calls, in_order=True))
    assert [result.value for result in results[2:4]] == [["a", "b"]] * 2


def test_an_async_caller_is_not_blocked_and_does_not_block_others(box, tmp_path):
    async def main():
        slow = asyncio.create_task(box.acall("healthy"))
        await asyncio.sleep(0.01)
        assert box.call("pid").ok  # this loop is the one that reads the replies, and it is blocked here
        (tmp_path / "go").touch()
        return await slow

    assert asyncio.run(main()).ok


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_has_workers_of_its_own(tmp_path):
    import subprocess

    program = f"""
import asyncio, json, os, sys, time, deftool
async def double(n: int): return 2 * n
local, box = deftool.Toolbox([double]), deftool.load({str(write(tmp_path / "p.py", SOURCE))!r}, watch=True)
before = box.call("pid").value, local.call("double", {{"n": 1}}).value, asyncio.run(box.acall("pid")).value
if not (child := os.fork()):
    print(json.dumps([box.call("pid").value, local.call("double", {{"n": 2}}).value]), flush=True)
    sys.exit()  # with atexit, which closes the child's toolbox
os.waitpid(child, 0)
print(json.dumps([before[0], box.call("pid").value]))
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60).stdout
    (childs, doubled), (before, after) = map(json.loads, output.splitlines())
    assert (doubled, after) == (4, before)
    assert childs not in (None, before) and gone(childs)


STARTS = """
import asyncio, multiprocessing, pathlib
note = pathlib.Path(__file__).with_name("pid")

def child():
    note.write_text(str(os.getpid()))
    time.sleep(1000)

@tool
def shell(): os.system(f'"{sys.executable}" -c "import runpy; runpy.run_path({__file__!r})[{"child"!r}]()"')

@tool
def process():
    (started := multiprocessing.Process(target=child)).start()
    started.join()

@tool(timeout=0.3)
async def blocks_in_a_task():
    async def block(): time.sleep(1000)
    await asyncio.gather(block())

@tool
async def pid(): return os.getpid()
"""


@pytest.mark.parametrize("name", ["shell", "process"])
def test_a_stopped_call_ends_its_process_however_that_was_started(tmp_path, name):
    async def cancel():
        task = asyncio.create_task(box.acall(name))
        child = await asyncio.to_thread(until, lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        task.cancel()
        return int(child)

    with load(write(tmp_path / "p.py", STARTS)) as box:
        worker, child = box.call("pid").value, asyncio.run(cancel())
        assert until(lambda: gone(child))
        assert box.call("pid").value == worker


def test_a_calls_task_that_blocks_the_loop_is_interrupted_too(tmp_path):
    with load(write(tmp_path / "p.py", STARTS)) as box:
        worker = box.call("pid").value
        assert (box.call("blocks_in_a_task").error, box.call("pid").value) == ("timeout", worker)


def test_a_host_can_exit_when_no_thread_can_be_started(tmp_path):
    program = f"""
import deftool, threading
deftool.load({str(write(tmp_path / "p.py", STARTS))!r}).call("pid")
def refuse(thread): raise RuntimeError("can't start new thread")
threading.Thread.start = refuse
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
