import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.plugins import until, write

from deftool import Call, Toolbox, load

GOOD = "@tool\ndef good(): return 'fine'\n"


@pytest.mark.parametrize(
    ("source", "line", "code"),
    [
        ("@tool\ndef f(:\n  pass", 3, "syntax-error"),
        ("@tool\ndef f(): ...\nimport no_such_package", 4, "missing-import"),
        ("@tool\ndef f(): ...\n1 / 0", 4, "import-error"),
        ("@tool\ndef f(): ...\nsys.exit()", 4, "import-exit"),
        ("@tool\ndef f(): ...\nos.abort()", 4, "import-crash"),
        ("@tool\ndef f(): ...\nos._exit(1)", 4, "import-crash"),
        ("@tool\ndef f(): ...\ninput()", 4, "import-error"),
        ("import re\n@tool\ndef f(): ...\nre.match('(a+)+b', 'a' * 99)", 5, "import-timeout"),
        ("\n@tool\ndef f(x: os.DirEntry): ...", 2, "no-json-form"),
        ("@(lambda f: lambda: f())\ndef f():\n  'Main Function: Yes'", 3, "hidden-tool"),
    ],
)
def test_a_bad_file_is_a_diagnostic_and_the_others_work(tmp_path, source, line, code):
    bad, _ = write(tmp_path / "bad.py", source), write(tmp_path / "good.py", GOOD)
    with load(tmp_path, import_timeout=2) as box:
        assert [(problem.path, problem.line, problem.code) for problem in box.problems] == [(str(bad), line, code)]
        assert (box.names, box.call("good").text) == (["good"], "fine")


def test_a_missing_environment_variable_is_named(tmp_path):
    with load(write(tmp_path / "p.py", GOOD + "os.environ['NOT_SET']")) as box:
        assert box.problems[0].message == "KeyError: 'NOT_SET'. Set that environment variable."


def test_one_bad_function_spares_its_file(tmp_path, either_start):
    with load(write(tmp_path / "p.py", "@tool\ndef bad(x: os.DirEntry): ...\n" + GOOD)) as box:
        assert (box.names, len(box.problems)) == (["good"], 1)


def test_a_name_used_twice_names_both_places(tmp_path):
    one, two = write(tmp_path / "a.py", GOOD + GOOD), write(tmp_path / "b.py", GOOD)
    with load(tmp_path) as box:
        within, across = box.problems
    assert (within.code, within.line, f"{one}:3" in within.message) == ("duplicate-name", 5, True)
    assert (across.path, f"{one}:4" in across.message) == (str(two), True)


def test_an_unmarked_file_in_a_folder_is_never_run(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef public(): ...\ndef _private(): ...\n"
    script = write(tmp_path / "script.py", "# @tool, Main Function: Yes\n" + trap)
    write(tmp_path / "_draft.py", GOOD + trap)
    for options in ({}, {"all": True}):
        with load(tmp_path, **options) as box:
            assert (box.names, box.problems[0].code) == ([], "no-tools")
    assert not (tmp_path / "ran").exists()
    with load(script, all=True) as box:
        assert box.names == ["public"]


def test_neighbours_can_be_imported_and_namesakes_too(tmp_path):
    (tmp_path / "helper.py").write_text("VALUE = 7\ndef hidden(): ...")
    write(
        tmp_path / "calendar.py",
        "import calendar, helper\n@tool\ndef a(): return [calendar.isleap(2024), helper.VALUE]",
    )
    write(tmp_path / "click.py", "import click\nfrom .helper import *\n@tool\ndef b(): return click.style.__name__")
    with load(tmp_path) as box:
        assert (box.names, box.call("a").value, box.call("b").value) == (["a", "b"], [True, 7], "style")
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize(("encoding", "works"), [("utf-8-sig", True), ("cp1252", False), ("utf-16", False)])
def test_files_as_windows_saves_them(tmp_path, encoding, works):
    (tmp_path / "my plugin.py").write_bytes("def f():\r\n\t'''Café… \r\n\tMain Function: Yes'''\r\n".encode(encoding))
    with load(tmp_path) as box:
        assert box["f"].description == "Café…" if works else "Save it as UTF-8" in box.problems[0].message


def test_actions_belong_to_their_own_call(tmp_path, either_start):
    source = """
    import asyncio, threading
    from concurrent.futures import ThreadPoolExecutor
    barrier, pool = threading.Barrier(8), ThreadPoolExecutor(2)

    @tool
    def sync(n: int):
        print("[Miles is", end=" ")
        barrier.wait(30)
        print(f"at {n}…]")
        pool.submit(print, f"debug [Miles is helping [{n}]]").result()

    @tool
    async def later(n: int):
        print(f"[Miles is at {n}…]")
        await asyncio.sleep(0.01)
        print(f"[Miles is helping [{n}]]", end="")
    """
    with load(write(tmp_path / "p.py", source)) as box:
        for name in box.names:
            calls, events = [Call(name=name, arguments={"n": n}, id=str(n)) for n in range(8)], []
            for n, result in enumerate(asyncio.run(box.acall_all(calls, listener=events.append))):
                assert result.actions == [f"Miles is at {n}…", f"Miles is helping [{n}]"]
                assert [event.text for event in events if event.call_id == str(n)] == result.actions


def test_an_action_arrives_while_the_call_runs(tmp_path):
    source = (
        "@tool\ndef f(path: str):\n  print('[Miles is waiting]')\n  while not os.path.exists(path): time.sleep(0.01)"
    )
    with load(write(tmp_path / "p.py", source)) as box:
        assert box.call("f", {"path": str(tmp_path / "go")}, listener=lambda _: (tmp_path / "go").touch()).ok


def test_other_output_goes_to_the_log_masked(tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "deftool")
    monkeypatch.setenv("SHOP_TOKEN", "hunter2secret")
    with load(write(tmp_path / "p.py", "print('key', os.environ['SHOP_TOKEN'], '\\x1b[2J')\n" + GOOD)):
        assert until(lambda: "p.py: key *** \\x1b[2J" in caplog.text)


def test_a_global_sqlite_connection_survives_parallel_calls(tmp_path):
    source = """
    import sqlite3
    db = sqlite3.connect(":memory:")
    db.execute("create table t (n)")

    @tool
    def add(n: int):
        time.sleep(0.005)
        return db.execute("insert into t values (?)", [n]).lastrowid

    @tool
    async def count():
        return db.execute("select count(*) from t").fetchone()[0]
    """
    with load(write(tmp_path / "p.py", source)) as box, ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda n: box.call("add", {"n": n}).value, range(20))) == list(range(1, 21))
        assert box.call("count").value == 20


def test_values_images_state_and_approval_cross_the_boundary(tmp_path):
    source = """
    @tool(confirm=True)
    def f(n: int, ctx: Context) -> list: return [n, ctx.state, ctx.call_id, b"\\x89PNG\\r\\n"]

    @tool
    def echo(text: str): return text
    """
    asked = []
    with load(write(tmp_path / "p.py", source), state={"a": 1}) as box:
        assert box.call("f", {"n": 1}).error == "denied"
        result = box.call("f", '{"n": "1"}', call_id="c", approve=lambda call: asked.append(call.arguments) or True)
        assert (result.value, asked) == ([1, {"a": 1}, "c", "[image 1: image/png]"], [{"n": 1}])
        assert result.images[0].data == b"\x89PNG\r\n"
        for text in ("[1]", "", "é\n" * 500_000):
            assert box.call("echo", {"text": text}).value == text


def test_closing_lets_a_plugin_finish_its_files(tmp_path, either_start):
    source = f"notes = open({str(tmp_path / 'notes')!r}, 'w')\n@tool\ndef f(): notes.write('kept')"
    with load(write(tmp_path / "p.py", source)) as box:
        box.call("f")
    assert (tmp_path / "notes").read_text() == "kept"


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        load(tmp_path / "nowhere")


def version(number):
    return f"@tool\ndef f(): return {number}\n"


def test_saving_adding_and_deleting(tmp_path):
    path = write(tmp_path / "a.py", version(1))
    with load(tmp_path, watch=True) as box:
        merged = Toolbox([box])
        write(tmp_path / "draft.tmp", version(2)).replace(path)
        assert until(lambda: merged.call("f").value == 2)
        write(tmp_path / "b.py", GOOD)
        assert until(lambda: merged.names == ["f", "good"])
        path.unlink()
        assert until(lambda: merged.names == ["good"])


@pytest.mark.parametrize("broken", ["@tool\ndef f(:", "@tool\ndef f(x: os.DirEntry): ..."])
def test_a_broken_save_keeps_the_last_good_version(tmp_path, broken):
    path = write(tmp_path / "a.py", version(1))
    with load(path, watch=True) as box:
        write(path, broken)
        assert until(lambda: box.problems)
        assert box.call("f").value == 1
        write(path, version(2))
        assert until(lambda: box.call("f").value == 2 and not box.problems)


def test_a_reload_lets_running_calls_finish(tmp_path):
    slow = "@tool\ndef slow(go: str):\n  print('[Miles is here]')\n  while not os.path.exists(go): time.sleep(0.01)\n"
    path = write(tmp_path / "a.py", version(1) + slow)
    with load(path, watch=True) as box:

        def reload(_):
            write(path, version(2))
            for _ in range(10):  # the old version goes on serving, as the new one must not start before it has ended
                assert box.call("f").value == 1
                time.sleep(0.1)
            (tmp_path / "go").touch()

        assert box.call("slow", {"go": str(tmp_path / "go")}, listener=reload).ok
        assert until(lambda: box.names == ["f"] and box.call("f").value == 2)


def test_a_helper_reloads_only_the_plugins_that_use_it(tmp_path):
    (tmp_path / "lib").mkdir()
    (helper := tmp_path / "lib" / "values.py").write_text("N = 1")
    write(tmp_path / "a.py", "from lib import values\n" + version("values.N"))
    write(tmp_path / "b.py", "@tool\ndef pid(): return os.getpid()")
    with load(tmp_path, watch=True) as box:
        pid = box.call("pid").value
        helper.write_text("N = 2")
        assert until(lambda: box.call("f").value == 2)
        assert box.call("pid").value == pid


def test_a_folder_that_appears_later_and_a_file_that_hangs(tmp_path):
    with load(tmp_path / "plugins", watch=True, missing_ok=True) as box:
        write(tmp_path / "plugins" / "hang.py", GOOD + "time.sleep(1000)")
        write(tmp_path / "plugins" / "later.py", version(1))
        assert until(lambda: box.names == ["f"], 20)


def test_a_tool_from_before_a_reload_cannot_skip_a_new_approval(tmp_path):
    path = write(tmp_path / "a.py", version(1))
    with load(path) as box:
        old = box.only(["f"])
        write(path, version(2).replace("@tool", "@tool(confirm=True)"))
        box.refresh()
        assert (old.call("f").error, box.call("f").error) == ("unknown_tool", "denied")


def test_secrets_from_env_and_dotenv_are_masked_whoever_prints_them(tmp_path, caplog):
    caplog.set_level(logging.INFO, "deftool")
    (tmp_path / ".env").write_text("FILE_KEY=made-up-file")
    source = """
    os.environ["LATE_KEY"] = "made-up-" + "late"

    @tool
    def f():
        words = [os.environ["GIVEN_KEY"], "made-up-" + "file"]
        os.write(2, ("raw " + " ".join(words) + "\\n").encode())
        print("printed", *words, os.environ["LATE_KEY"])
        raise ValueError(words)
    """
    with load(write(tmp_path / "tools" / "p.py", source), env={"GIVEN_KEY": "made-up-given"}) as box:
        result = box.call("f")
    assert (result.text, result.printed) == ("ValueError: ['***', '***']", "printed *** *** ***\n")
    assert f'{tmp_path / "tools" / "p.py"}", line 9' in result.traceback
    assert "raw *** ***" in caplog.text and "printed *** *** ***" in caplog.text and "made-up" not in caplog.text


def test_a_crash_keeps_what_the_call_printed(tmp_path):
    with load(write(tmp_path / "p.py", "print('early')\n@tool\ndef f():\n  print('so far')\n  os._exit(3)")) as box:
        time.sleep(0.1)
        result = box.call("f")
    assert result.printed.endswith("so far\n") and 'p.py", line 6' in result.traceback
