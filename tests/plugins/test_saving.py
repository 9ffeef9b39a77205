"""Stopping and reloading lose nothing."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.plugins import until, write

from deftool import load

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
SAVER = """
import atexit, pathlib, threading
here = pathlib.Path(__file__).parent
log = open(here / "log", "a")
atexit.register((here / "atexit").touch)

@tool
def note(seconds: float = 0):
    log.write("kept")
    (here / "started").touch()
    try:
        time.sleep(seconds)
        return "finished"
    finally:
        time.sleep(0.1)
        (here / "finally").touch()
"""
NOTES = """
import atexit, json, pathlib, socket
import helper
file = pathlib.Path(__file__).with_name("notes.json")
notes = json.loads(file.read_text()) if file.exists() else []
lock = os.open(file.with_name("lock"), os.O_CREAT | os.O_EXCL)

@atexit.register
def save():
    time.sleep(0.1)
    file.write_text(json.dumps(notes))
    os.close(lock)
    file.with_name("lock").unlink()

@tool
def add(note: str):
    notes.append(note + helper.ENDING)
"""


def is_saved(folder):
    return (folder / "atexit").exists() and (folder / "finally").exists() and (folder / "log").read_text() == "kept"


@pytest.mark.parametrize(
    "extra",
    ["", "threading.Timer(600, print).start()", "threading.Thread(target=threading.Event().wait).start()"],
    ids=["plain", "timer", "thread"],
)
def test_closing_lets_a_plugin_save(tmp_path, extra):
    with load(write(tmp_path / "p.py", SAVER + extra)) as box:
        box.call("note")
    assert is_saved(tmp_path)


@pytest.mark.parametrize(("seconds", "error"), [(0.3, None), (1000, "crashed")])
def test_closing_gives_a_running_call_a_moment_and_then_interrupts_it(tmp_path, seconds, error):
    with ThreadPoolExecutor() as pool, load(write(tmp_path / "p.py", SAVER)) as box:
        running = pool.submit(box.call, "note", {"seconds": seconds})
        until((tmp_path / "started").exists)
    assert (running.result().error, is_saved(tmp_path)) == (error, True)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_to_the_host_lets_a_plugin_save(tmp_path, name):
    command = [sys.executable, "-m", "deftool", "call", write(tmp_path / "p.py", SAVER), "note", '{"seconds": 1000}']
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as host:
        until((tmp_path / "started").exists)
        host.send_signal(getattr(signal, name))
    assert until(lambda: is_saved(tmp_path))


@posix
def test_a_signal_to_the_worker_lets_it_save(tmp_path):
    with load(write(tmp_path / "p.py", SAVER + "@tool\ndef pid(): return os.getpid()")) as box:
        box.call("note")
        os.kill(worker := box.call("pid").value, signal.SIGTERM)
        assert until(lambda: is_saved(tmp_path))
        assert box.call("pid").value not in (worker, None)


@pytest.mark.parametrize(
    ("file", "ending", "broken"),
    [
        ("p.py", "\n# edited", False),
        ("p.py", "\n1 / 0", True),
        ("p.py", "\ndef (", True),
        ("helper.py", "\ndef (", True),
    ],
)
def test_the_old_version_has_saved_before_the_new_one_starts(tmp_path, file, ending, broken):
    (tmp_path / "helper.py").write_text("ENDING = '!'")
    with load(write(tmp_path / "p.py", NOTES)) as box:
        assert box.call("add", {"note": "before"}).ok
        (tmp_path / file).write_text((tmp_path / file).read_text() + ending)
        box.refresh()
        assert (bool(box.problems), box.call("add", {"note": "after"}).ok) == (broken, True)
    assert json.loads((tmp_path / "notes.json").read_text()) == ["before!", "after!"]


def version(number, name="f"):
    return f"@tool\ndef {name}(): return {number}\n"


def recreate(folder, box):
    shutil.rmtree(folder)
    until(lambda: not box.names)


def swap_link(folder, box):
    top = folder.parents[1]
    write(top / "two" / "tools" / "p.py", version(1))
    (top / "new").symlink_to("two")
    (top / "new").replace(top / "current")


def odd_name(folder, box):
    write(folder / os.fsdecode(b"r\xe9sum\xe9.py"), version(1, "odd"))
    assert until(lambda: box.call("odd").ok)


def raising_subscriber(folder, box):
    box.subscribe(lambda: 1 / 0)
    write(folder / "q.py", version(1, "g"))
    until(lambda: "g" in box)


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and any bytes as a name")
@pytest.mark.parametrize("event", [recreate, swap_link, odd_name, raising_subscriber])
def test_saves_are_still_followed_after(tmp_path, event):
    write(tmp_path / "one" / "tools" / "p.py", version(0))
    (tmp_path / "current").symlink_to("one")
    with load(folder := tmp_path / "current" / "tools", watch=True) as box:
        event(folder, box)
        write(folder / "p.py", version(2))
        assert until(lambda: box.call("f").value == 2)


def test_a_module_imported_inside_a_function_is_followed(tmp_path):
    (tmp_path / "helper.py").write_text("N = 1")
    with load(write(tmp_path / "p.py", "@tool\ndef f():\n  import helper\n  return helper.N"), watch=True) as box:
        assert box.call("f").value == 1
        (tmp_path / "helper.py").write_text("N = 2")
        assert until(lambda: box.call("f").value == 2)


def test_a_missing_module_is_picked_up_when_it_is_written(tmp_path):
    with load(write(tmp_path / "p.py", "import helper\n" + version("helper.N")), watch=True) as box:
        assert box.problems[0].code == "missing-import"
        threading.Event().wait(0.3)
        (tmp_path / "helper.py").write_text("N = 2")
        assert until(lambda: box.call("f").value == 2)


@posix
def test_a_hundred_plugins_load_and_reload_with_256_descriptors_and_recover_from_having_none(tmp_path):
    for number in range(100):
        write(tmp_path / f"p{number}.py", version(0, f"f{number}"))
    program = f"""
import asyncio, contextlib, os, pathlib, resource, time, deftool
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
def rewrite(old, new, paths):
    for path in paths:
        path.write_text(path.read_text().replace(f"return {{old}}", f"return {{new}}"))
def wait_for(value, names):
    while any(box.call(name).value != value for name in names):
        time.sleep(0.05)
async def call_all():
    return await asyncio.gather(*map(box.acall, box.names))
with deftool.load(folder := pathlib.Path({str(tmp_path)!r}), watch=True) as box:
    assert len(box) == 100 and not box.problems, box.problems
    rewrite(0, 1, folder.glob("*.py"))
    wait_for(1, box.names)
    assert all(result.ok for result in asyncio.run(call_all()))
    with open(folder / "p0.py", "r+") as file, contextlib.ExitStack() as hoard:
        with contextlib.suppress(OSError):
            while True:
                hoard.enter_context(open(os.devnull))
        text = file.read().replace("return 1", "return 2")
        file.seek(0); file.write(text); file.flush()
        while not box.problems:
            time.sleep(0.05)
    wait_for(2, ["f0"])
    while box.problems:
        time.sleep(0.05)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
