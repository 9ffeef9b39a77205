import asyncio
import contextlib
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.plugins import gone, until, write

from deftool import load

SOURCE = """
import asyncio, ctypes, datetime, decimal, re, subprocess
calls = []

@tool
def run(code: str, ctx: Context):
    exec(code, globals(), scope := {"ctx": ctx})
    return scope.get("result")

@tool
def add(a: int, b: int = 0, more: list[int] = []):
    calls.append(a)
    return a + b + sum(more)

@tool
async def wait():
    print("[Miles is waiting]")
    await asyncio.sleep(1000)
"""
CHILDREN = """
sleep = [sys.executable, "-c", "import time; time.sleep(1000)"]
for pid in (os.getpid(), subprocess.Popen(sleep).pid):
    ctx.action(pid)
"""
STUCK_IN_C = "sum(range(10**15))"  # holds up every thread, and heeds no signal


@pytest.fixture
def plugin(tmp_path):
    return write(tmp_path / "plugin.py", SOURCE)


@pytest.fixture
def box(plugin):
    with load(plugin, env={"SHOP_TOKEN": "hunter2secret"}) as box:
        yield box


def run(box, code, **options):
    return box.call("run", {"code": code}, **options)


@pytest.mark.parametrize(
    ("code", "error", "text"),
    [
        ("raise ValueError('no such city')", "failed", "ValueError: no such city"),
        ("raise OSError('bad key ' + os.environ['SHOP_TOKEN'])", "failed", "OSError: bad key ***"),
        ("sys.exit(2)", "failed", "exit(2)"),
        ("raise KeyboardInterrupt", "failed", "interrupted"),
        ("os._exit(3)", "crashed", "exited with status 3"),
        ("ctypes.string_at(0)", "failed" if sys.platform == "win32" else "crashed", ""),
        ("input('Sure?')", "failed", "cannot call input()"),
        ("result = sys.stdin.read() + 'nothing'", None, "nothing"),
        ("print('x'); os.write(1, b'[1]\\n'); os.system('echo x'); result = 1", None, "1"),
        ("sys.stdout.close(); os.close(1); result = 1", None, "1"),
        ("result = {1}", None, "[1]"),
        ("result = b'\\xff'", "failed", "neither text nor an image"),
        ("result = {'at': datetime.datetime(2025, 1, 2)}", None, '{"at":"2025-01-02T00:00:00"}'),
        ("result = {'sum': decimal.Decimal('1.10')}", None, '{"sum":"1.10"}'),
        ("result = {'mean': float('nan')}", None, '{"mean":null}'),
        ("result = []; result.append(result)", "failed", "contains itself"),
        ("result = object()", "failed", "no JSON form"),
        ("result = 'x' * 50_000_000", "failed", "over the limit"),
    ],
)
def test_a_misbehaving_tool_costs_one_call(box, code, error, text, capfd, caplog):
    result = run(box, code)
    assert result.error == error
    assert text in result.text
    assert box.call("add", {"a": 1}).value == 1
    assert capfd.readouterr().out == ""
    assert "hunter2secret" not in caplog.text


def test_a_models_mistakes(box):
    refused = {
        "{a: 1}": "not valid JSON",
        '{"a": 1': "not valid JSON",
        "": "a: missing",
        '{"a": %s}' % ("[" * 10_000 + "]" * 10_000): "100 levels",
        '{"a": 1, "bb": 2}': 'did you mean "b"?',
        '{"a": true}': "expected an integer",
        '{"a": "%s"}' % ("1" * 5_000_000): "the limit is",
    }
    for text, message in refused.items():
        result = box.call("add", text)
        assert (result.error, message in result.text) == ("invalid_arguments", True)
    assert box.call("add", '{"a": "5", "more": "[1, 2]"}').value == 8
    assert run(box, "result = calls").value == [5]


@pytest.mark.parametrize("loop", ["while True: pass", "re.match('(a+)+b', 'a' * 99)", "subprocess.run(sleep)"])
def test_a_timeout_stops_the_call_and_its_children_and_keeps_the_worker(plugin, loop):
    with load(plugin, timeout=1) as box:
        result = run(box, CHILDREN + loop)
        worker, child = map(int, result.actions)
        assert result.error == "timeout"
        assert until(lambda: gone(child))
        needs_a_signal = loop.startswith("re.") and sys.platform == "win32"
        assert (run(box, "result = os.getpid()").value == worker) != needs_a_signal


def test_a_call_that_cannot_be_interrupted_is_killed_with_its_children(plugin, either_start):
    detached = "ctx.action(subprocess.Popen(sleep, start_new_session=True).pid)\n"
    with load(plugin, timeout=1) as box:
        result = run(box, CHILDREN + detached + STUCK_IN_C)
        *killed, spared = map(int, result.actions)
        assert (result.error, "may still be running" in result.text) == ("timeout", True)
        assert box.call("add", {"a": 1}).ok
        assert until(lambda: all(map(gone, killed)))
    assert sys.platform == "win32" or not gone(spared)
    with contextlib.suppress(psutil.Error):
        psutil.Process(spared).kill()


def test_a_large_request_to_a_stuck_worker_blocks_nobody(plugin):
    async def main(box):
        stuck = asyncio.Event()
        first = asyncio.create_task(
            box.acall("run", {"code": f"ctx.action(1); {STUCK_IN_C}"}, listener=lambda _: stuck.set())
        )
        await stuck.wait()
        await asyncio.sleep(0.2)
        second = asyncio.create_task(box.acall("run", {"code": "#" * 1_000_000}))
        await asyncio.sleep(0.05)
        assert not first.done()
        return await first, await second

    with load(plugin, timeout=2) as box:
        first, second = asyncio.run(main(box))
    assert (first.error, second.error) == ("timeout", None)


def test_calls_caught_in_a_crash_are_not_run_again(plugin, tmp_path, either_start):
    marks, started = tmp_path / "marks", threading.Event()
    code = f"with open({str(marks)!r}, 'a') as f: f.write('x')\nctx.action(1); time.sleep(1000)"
    with load(plugin) as box, ThreadPoolExecutor() as pool:
        caught = pool.submit(run, box, code, listener=lambda _: started.set())
        started.wait()
        run(box, "os._exit(1)")
        assert caught.result().error == "crashed"
        assert "not run again" in caught.result().text
        assert box.call("add", {"a": 1}).ok
    assert marks.read_text() == "x"


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_does_not_hide_a_crash(box):
    assert run(box, "os.fork() or time.sleep(1000); os._exit(1)").error == "crashed"


def test_a_plugin_that_keeps_crashing_backs_off(box):
    texts = [run(box, "os._exit(1)").text for _ in range(12)]
    assert "keeps crashing" in texts[-1]
    assert until(lambda: box.call("add", {"a": 1}).ok)


def test_a_restart_runs_the_version_that_was_listed(box, plugin):
    plugin.write_text("broken(")
    run(box, "os._exit(1)")
    assert box.call("add", {"a": 1}).ok


def test_killing_every_process_is_survived(plugin, either_start):
    before = set(psutil.Process().children(recursive=True))
    with load(plugin) as box:
        for process in set(psutil.Process().children(recursive=True)) - before:
            process.kill()
        assert until(lambda: box.call("add", {"a": 1}).ok)
    assert set(psutil.Process().children(recursive=True)) <= before
    assert "closed" in box.call("add", {"a": 1}).text


def test_no_worker_outlives_a_killed_host(plugin, either_start):
    program = f"""
import deftool, deftool.plugins.launcher as launcher
launcher.FORK = {either_start == "fork"}
box = deftool.load({str(plugin)!r})
box.call("run", {{"code": {CHILDREN + STUCK_IN_C!r}}}, listener=lambda e: print(e.text, flush=True))
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as host:
        pids = [int(host.stdout.readline()) for _ in range(2)]
        pids += [child.pid for child in psutil.Process(host.pid).children()]
        host.kill()
    assert until(lambda: all(map(gone, pids)))


async def cancel(box, name, arguments=None):
    started = asyncio.Event()
    task = asyncio.create_task(box.acall(name, arguments, listener=lambda _: started.set()))
    await started.wait()
    task.cancel()
    await asyncio.wait([task])


@pytest.mark.parametrize("loop", ["while True: pass", "while True: time.sleep(0.01)", "time.sleep(1000)"])
def test_cancelling_stops_a_call_and_keeps_the_state(box, loop):
    asyncio.run(cancel(box, "run", {"code": f"try:\n ctx.action(1)\n {loop}\nfinally: calls.append('stopped')"}))
    asyncio.run(cancel(box, "wait"))
    assert until(lambda: run(box, "result = calls").value) == ["stopped"]


def test_a_call_that_ignores_cancelling_is_killed(box):
    worker = run(box, "result = os.getpid()").value
    code = "while True:\n try: ctx.action(1); time.sleep(1000)\n except BaseException: pass"
    asyncio.run(cancel(box, "run", {"code": code}))
    assert until(lambda: gone(worker))
    assert box.call("add", {"a": 1}).ok


def test_floods_are_bounded(box, caplog):
    caplog.set_level(logging.INFO, "deftool")
    events = []
    code = "for n in range(30_000): print('x' * 500); print('[Miles is busy]'); ctx.progress(n)"
    result = run(box, code, listener=events.append)
    assert (result.ok, len(result.actions)) == (True, 1000)
    assert len(events) < 4000
    assert until(lambda: "too much output" in caplog.text)
    assert len(caplog.text) < 1_000_000
