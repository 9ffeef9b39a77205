"""The server on a loopback port: its token, its shutdown, and replicas behind nginx."""

import asyncio
import itertools
import shutil
import subprocess
import sys
from contextlib import ExitStack

import httpx2
import pytest
from mcp import Client
from support.docs import ROOT
from support.mcp_servers import (
    PLUGIN,
    free_port,
    http_server,
    listening,
    running,
    serve_command,
    until,
    wait_until,
)

from deftool import ToolError
from deftool.mcp import connect

signals = pytest.mark.skipif(sys.platform == "win32", reason="terminate() is a kill on Windows")


def test_any_other_address_refuses_to_start_without_a_token(monkeypatch):
    monkeypatch.setenv("DEFTOOL_MCP_TOKEN", " ")
    done = subprocess.run(serve_command(PLUGIN, "--http", "--host", "0.0.0.0"), capture_output=True, text=True)
    assert done.returncode == 1 and "DEFTOOL_MCP_TOKEN" in done.stderr and "Traceback" not in done.stderr


def test_a_port_needs_http():
    done = subprocess.run(serve_command(PLUGIN, "--port", 1), capture_output=True, text=True)
    assert done.returncode == 2 and "--port needs --http" in done.stderr


def test_a_token_guards_the_tools_but_not_the_health_check():
    with http_server(PLUGIN, env={"DEFTOOL_MCP_TOKEN": "open-sesame"}) as server:
        assert httpx2.get(server.url.replace("/mcp", "/health")).json()["status"] == "ok"
        with pytest.raises(ToolError, match="401"):
            connect(server.url)
        entry = {"url": server.url, "headers": {"Authorization": "Bearer open-sesame"}}
        with connect({"mcpServers": {"ours": entry}}) as box:
            assert box.call("add", {"a": 1, "b": 2}).value == 3


@signals
def test_shutdown_lets_running_calls_finish_in_both_eras(tmp_path):
    async def main(server):
        async with (
            Client(server.url, mode="legacy", keep_open_on_network_error=True) as old,
            Client(server.url) as new,
            new.listen(tools_list_changed=True),
        ):
            await asyncio.gather(old.list_tools(), new.list_tools())
            paths = {old.protocol_version: old, new.protocol_version: new}
            calls = asyncio.gather(
                *(
                    client.call_tool("beat", {"path": str(tmp_path / era), "seconds": 2})
                    for era, client in paths.items()
                )
            )
            await until(lambda: all((tmp_path / era).exists() for era in paths))
            server.terminate()
            assert [result.is_error for result in await calls] == [False, False]
            await until(lambda: server.poll() is not None)

    with http_server(PLUGIN) as server:
        asyncio.run(main(server))
        assert (server.returncode, server.stderr.read()) == (0, "")


@signals
@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_stopping_one_of_two_replicas_under_load_loses_and_repeats_nothing(tmp_path):
    numbers, answers, log = itertools.count(), {}, tmp_path / "calls"

    async def work(url, mode, finished):
        async with Client(url, mode=mode) as client:
            while not finished.is_set():
                number = next(numbers)
                result = await client.call_tool("record", {"path": str(log), "text": str(number)})
                answers[number] = result.structured_content["result"]

    async def main(url, stopped):
        finished = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            for mode in ["legacy", "auto"] * 6:
                tasks.create_task(work(url, mode, finished))
            await until(lambda: len(answers) > 100)
            stopped.terminate()
            await until(lambda: stopped.poll() is not None)
            count = len(answers)
            await until(lambda: len(answers) > count + 50)
            finished.set()

    with ExitStack() as stack:
        first, second = (stack.enter_context(http_server(PLUGIN, "--stateless")) for _ in range(2))
        config, port = (ROOT / "examples" / "nginx.conf").read_text(), free_port()
        for written, actual in [(8000, port), (8001, httpx2.URL(first.url).port), (8002, httpx2.URL(second.url).port)]:
            config = config.replace(f"127.0.0.1:{written}", f"127.0.0.1:{actual}")
        (tmp_path / "nginx.conf").write_text(config)
        stack.enter_context(running(["nginx", "-p", tmp_path, "-c", tmp_path / "nginx.conf"]))
        wait_until(lambda: listening(port))
        asyncio.run(main(f"http://127.0.0.1:{port}/mcp", first))

    assert first.returncode == 0
    assert len(set(answers.values())) == 2
    assert sorted(map(int, log.read_text().split())) == sorted(answers) == list(range(next(numbers)))


def test_one_allowed_host_may_be_given_as_text():
    port = free_port()
    program = (
        "from deftool import Toolbox, mcp\n"
        f"mcp.serve_http(Toolbox(), port={port}, allowed_hosts='tools.example', stateless=True)"
    )
    with running([sys.executable, "-c", program], stderr=subprocess.DEVNULL):
        wait_until(lambda: listening(port))
        for host, status in (("tools.example", 200), ("t", 421)):
            headers = {"host": host, "accept": "application/json, text/event-stream"}
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            assert httpx2.post(f"http://127.0.0.1:{port}/mcp", json=ping, headers=headers).status_code == status
