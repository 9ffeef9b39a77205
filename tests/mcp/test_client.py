"""`connect` against FastMCP, against deftool, and against a server that misbehaves."""

import asyncio
import json
import os
import re
import shlex
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import uvicorn
from hypothesis import given
from hypothesis import strategies as st
from starlette.responses import Response
from support.mcp_servers import (
    FIXTURES,
    PLUGIN,
    free_port,
    has_stopped,
    http_server,
    listening,
    running,
    serve_command,
    until,
    wait_until,
)

from deftool import Limits, Toolbox, ToolError
from deftool.formats import FORMATS
from deftool.mcp import App, connect
from deftool.mcp.client.names import ToolNames

FASTMCP = [sys.executable, str(FIXTURES / "fastmcp_server.py")]
OLD = [sys.executable, str(FIXTURES / "old_server.py")]
SECRET = "hunter2-hunter2"


def entry(command, **more):
    return {"command": command[0], "args": command[1:], **more}


@pytest.fixture(scope="module", params=["stdio", "http", "sse"])
def peer(request):
    env, limits = {"PEER_API_KEY": SECRET}, Limits(text_characters=1000, result_bytes=2_000_000)
    if request.param == "stdio":
        with connect({"mcpServers": {"peer": entry(FASTMCP, env=env)}}, limits=limits) as box:
            yield box
        return
    port = free_port()
    with running([*FASTMCP, request.param, str(port)], env=os.environ | env):
        wait_until(lambda: listening(port))
        url = f"http://127.0.0.1:{port}/{'sse' if request.param == 'sse' else 'mcp'}"
        written = {"type": request.param, "url": url, "headers": {"Authorization": f"Bearer {SECRET}"}}
        with connect({"mcpServers": {"peer": written}}, limits=limits) as box:
            yield box


def test_a_paged_list_merges_and_exports_to_every_format(peer):
    def local():
        """Ours."""

    box = Toolbox([peer, local])
    assert box.names == ["add", "files_search", "media", "leak", "repeat", "beat", "local"]
    assert box["add"].hints == {"read_only": True}
    for format in FORMATS:
        assert "files_search" in json.dumps(box.definitions(format))
        assert "files_search" in json.dumps(box.definitions(format, strict=True))


def test_calls_from_sync_async_and_threaded_callers(peer):
    async def main():
        return (await peer.acall("add", {"a": 1})).value, peer.call("add", '{"a": "2", "b": null}').value

    assert asyncio.run(main()) == (2, 3)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda a: peer.call("add", {"a": a}).value, range(16))) == list(range(1, 17))


def test_names_are_mapped_back_but_not_the_keys_of_a_map(peer):
    result = peer.call("files_search", {"queries": [{"top": 3, "labels": [{"key": "top", "value": "x"}]}]})
    assert result.value == {"top": 3, "labels": {"top": "x"}}


def test_results_and_failures(peer):
    media = peer.call("media")
    assert media.images[0].data.startswith(b"\x89PNG") and "audio/wav" in media.text
    assert peer.call("add", {"a": 1, "c": 2}).error == "invalid_arguments"
    leaked = peer.call("leak")
    assert leaked.error == "failed" and "refused" in leaked.text and SECRET not in leaked.text


def test_limits(peer):
    long = peer.call("repeat", {"times": 5000})
    assert len(long.text) < 1200 and len(long.value) == 5000


def test_progress_is_heard_and_cancelling_reaches_the_server(peer, tmp_path):
    heard, path = [], tmp_path / "beat"

    async def main():
        call = asyncio.create_task(peer.acall("beat", {"path": str(path)}, listener=heard.append))
        await until(lambda: heard and path.exists())
        call.cancel()
        await until(lambda: has_stopped(path))

    asyncio.run(main())
    assert (heard[0].done, heard[0].total, heard[0].message) == (1, 4, "started")
    assert peer.call("add", {"a": 1}).ok


def test_a_deftool_server_keeps_its_actions_approvals_and_reloads(tmp_path):
    shutil.copy(PLUGIN, tmp_path)
    with connect(serve_command(tmp_path)) as box:
        assert box.call("forecast", {"city": "Oslo"}).actions == ["Miles is finding the weather in Oslo…"]
        assert box.call("unlock", {"door": "back"}).error == "denied"
        assert box.call("unlock", {"door": "back"}, approve=lambda call: True).text == "back is open"
        (tmp_path / "more.py").write_text('def more():\n    """Description: New.\n    Main Function: Yes"""\n')
        wait_until(lambda: "more" in box)


def test_a_timeout_cancels_and_an_http_server_may_restart(tmp_path):
    port, path = free_port(), tmp_path / "beat"
    with http_server(PLUGIN, port=port) as server, connect(server.url, timeout=2) as box:
        assert box.call("beat", {"path": str(path)}).error == "timeout"
        wait_until(lambda: has_stopped(path))
        server.kill()
        server.wait()
        assert box.call("add", {"a": 1, "b": 2}).error == "crashed"
        with http_server(PLUGIN, port=port):
            wait_until(lambda: box.call("add", {"a": 1, "b": 2}).ok)


def test_a_handshake_era_http_server_that_forgets_its_session():
    def add(a: int, b: int):
        return a + b

    apps = [App(Toolbox([add]))]

    async def old_app(scope, receive, send):
        modern = (b"mcp-protocol-version", b"2026-07-28") in scope["headers"]
        await (Response(status_code=400) if modern else apps[-1])(scope, receive, send)

    port = free_port()
    config = uvicorn.Config(old_app, port=port, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=0)
    server = uvicorn.Server(config)
    with ThreadPoolExecutor() as pool:
        pool.submit(server.run)
        try:
            wait_until(lambda: server.started)
            with connect(f"http://127.0.0.1:{port}/mcp") as box:
                apps.append(App(Toolbox([add])))
                assert box.call("add", {"a": 1, "b": 2}).text == "3"
        finally:
            server.should_exit = True


def test_an_old_server_is_followed_and_its_faults_are_results():
    with connect(shlex.join(OLD), prefix="old_", confirm=["*_die"], limits=Limits(result_bytes=3)) as box:
        assert box.names == ["old_pid", "old_die", "old_freeze", "old_grow", "old_garble"]
        assert box["old_pid"].parameters == {"type": "object", "properties": {}, "required": []}
        assert box.call("old_garble").error == "failed"
        assert box.call("old_die").error == "denied"
        assert "over the limit" in box.call("old_grow").text
        wait_until(lambda: "old_grown" in box)


def test_a_server_that_exits_at_a_method_it_does_not_know():
    with connect({"mcpServers": {"old": entry(OLD, env={"STRICT": 1})}}) as box:
        assert box.call("pid").ok


def test_a_server_that_dies_is_started_again_and_none_outlives_the_toolbox():
    with connect(OLD) as box:
        first = int(box.call("pid").text)
        assert box.call("die").error == "crashed"
        second = int(box.call("pid").text)
        psutil.Process(second).kill()
        wait_until(lambda: not psutil.pid_exists(second))
        time.sleep(0.2)
        third = int(box.call("pid").text)
    assert len({first, second, third}) == 3 and not psutil.pid_exists(third)
    assert "closed" in box.call("pid").text


def test_a_frozen_server_is_replaced():
    with connect(OLD, timeout=0.5) as box:
        frozen = int(box.call("pid").text)
        assert box.call("freeze").error == "timeout"
        wait_until(lambda: box.call("pid").ok)
    assert not psutil.pid_exists(frozen)


def test_closing_answers_a_running_call():
    with ThreadPoolExecutor() as pool:
        with connect(OLD) as box:
            call = pool.submit(box.call, "freeze")
            time.sleep(0.2)
        assert (call.result().error, "may or may not have run" in call.result().text) == ("crashed", True)


def test_bad_servers_in_a_file_are_problems_and_the_others_work(tmp_path, monkeypatch):
    monkeypatch.setenv("EXTRA_TOOL", "only.here")
    servers = {
        "one": entry([*OLD, "${EXTRA_TOOL}", "${UNSET_NAME:-天气}"]),
        "two": entry(OLD),
        "missing": entry([str(tmp_path / "nothing")]),
        "exits": entry([sys.executable, "-c", "import os; exit('bad ' + os.environ['KEY'])"], env={"KEY": SECRET}),
        "silent": entry([sys.executable, "-c", "import sys; sys.stdin.read()"]),
        "refuses": {"url": f"http://user:{SECRET}@127.0.0.1:{free_port()}/mcp"},
        "unset": entry(["${UNSET_NAME}"]),
        "mistyped": {"command": "x", "args": SECRET},
        "off": {"disabled": True},
    }
    (path := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}, indent=1))
    with connect(path, start_timeout=3) as box:
        assert box.call("one_pid").text != box.call("two_pid").text
        assert box.call("only_here").text == "only.here"
        assert any(box.call(name).text == "天气" for name in box.names if name.startswith("_"))
        lines = path.read_text().splitlines()
        said = {lines[problem.line - 1].split('"')[1]: problem.message for problem in box.problems}
    assert list(said) == ["missing", "exits", "silent", "refuses", "unset", "mistyped"]
    assert "bad" in said["exits"] and "in time" in said["silent"] and "UNSET_NAME" in said["unset"]
    assert SECRET not in str(said)


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("", "command"),
        ("no-such-program --flag", "no-such-program"),
        ("'", "quot"),
        ("no.json", "no.json"),
        ({}, "look"),
    ],
)
def test_a_bad_target_is_a_clear_error(target, said):
    with pytest.raises(ToolError, match=said):
        connect(target)


NAMES = st.one_of(st.text(), st.text("a._-1", max_size=3), st.text("ab", min_size=64, max_size=70))
PAIRS = st.lists(st.tuples(st.sampled_from(["a", "a.b"]), NAMES))


@given(PAIRS, PAIRS)
def test_names_are_portable_distinct_and_never_reassigned(first, later):
    names = ToolNames("")
    before = dict(names.assign(first))
    after = names.assign(later)
    assert before.items() <= after.items()
    assert len(set(after.values())) == len({*first, *later})
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in after.values())


def test_an_entrys_secrets_are_known_by_the_same_names_as_the_environments():
    code = "import os, sys; sys.exit('refused ' + os.environ['GITHUB_PAT'])"
    entry = {"command": sys.executable, "args": ["-c", code], "env": {"GITHUB_PAT": "made-up-value"}}
    with connect({"mcpServers": {"s": entry}}) as box:
        assert box.problems[0].message.endswith("refused ***")
