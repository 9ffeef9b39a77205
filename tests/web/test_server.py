import asyncio
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from support.docs import ROOT
from support.scripted import HANG, call, openai_server
from support.web import Client
from websockets.exceptions import ConnectionClosed, InvalidStatus

from deftool import Context, tool
from deftool.assistant.web.chat import MAX_ENTRIES
from deftool.assistant.web.server import STATIC
from deftool.assistant.web.tab import MAX_MESSAGE_BYTES


def get(link, path="", **headers):
    return httpx.get(link.partition("#")[0] + path, headers=headers, trust_env=False, timeout=90)


def close_code(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.wait_for(lambda message: False)
    return closed.value.rcvd and closed.value.rcvd.code


def test_files_come_with_a_policy_and_without_the_token(serve):
    link = serve()
    for path, media_type in (
        ("", "text/html"),
        ("main.js", "text/javascript"),
        ("vendor/markdown-it.js", "text/javascript"),
        ("vendor/LICENSE.txt", "text/plain"),
        ("missing.js", "text/plain"),
    ):
        response = get(link, path)
        assert response.is_success is (path != "missing.js")
        assert response.headers["content-type"].startswith(media_type)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
        assert link.partition("=")[2] not in response.text + str(response.headers)
    assert get(link, "%2e%2e/server.py").status_code == 404


def test_only_a_local_host_and_the_pages_own_origin_are_served(serve):
    link = serve()
    port = urlsplit(link).port
    assert get(link, host=f"localhost:{port}").status_code == 200
    for host in f"example.invalid:{port}", f"127.0.0.1.example.invalid:{port}", "":
        assert get(link, host=host).status_code == 403
    for origin in "https://example.invalid", f"http://127.0.0.1:{port + 1}", "null":
        assert get(link, origin=origin).status_code == 403
        with pytest.raises(InvalidStatus, match="403"), Client(link, origin=origin):
            pass


def test_the_socket_says_nothing_without_this_runs_token(serve):
    link, other_token = serve(), serve().partition("=")[2]
    for offered in None, ["deftool"], ["deftool", "token."], ["deftool", f"token.{other_token}"]:
        with Client(link, subprotocols=offered) as client:
            assert close_code(client) == 4401
            assert client.received == []


def test_bad_commands_are_refused_and_the_server_goes_on(serve):
    link = serve([], "Fine.")
    for text in "{", "[]", '{"id": "1", "command": "stop"}', "[" * 100_000:
        with Client(link) as client:
            client.socket.send(text)
            assert close_code(client) == 1008
    with Client(link) as client, pytest.raises(ConnectionClosed):
        client.request("ask", text="x" * MAX_MESSAGE_BYTES)
    with Client(link) as client:
        client.socket.send(b"sound that nobody asked for")
        assert "Unknown command" in client.request("serve")["error"]
        assert "valid boolean" in client.request("answer", id="1", approved="no")["error"]
        assert "no longer kept" in client.request("answer", id="1", approved=True)["error"]
        assert "Unknown format" in client.request("diagnose", format="x", strict=False)["error"]
        assert client.request("describe", name="x", format="mcp", strict=False)["value"] is None
        client.request("ask", text="half a pair: \ud83d")
        assert client.wait_for(lambda message: message.get("entry", {}).get("text") == "Fine.")


def test_closing_a_tab_stops_its_own_run_but_not_the_turn(serve):
    cancelled, opened = threading.Event(), []

    async def wait(ctx: Context):
        """Wait."""
        ctx.action("Waiting…")
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    @tool(confirm=True)
    def unlock():
        """Unlock."""
        opened.append(True)

    link = serve([wait, unlock], call("unlock"), "Open.")
    with Client(link) as client:
        client.send("run", name="wait", arguments="{}")
        client.send("ask", text="Unlock")
        client.wait_for(lambda message: message.get("entry", {}).get("actions"))
        asking = client.wait_for(lambda message: message.get("entry", {}).get("state") == "asking")
    assert cancelled.wait(90)
    with Client(link) as client:
        for approved in True, False, True:
            client.request("answer", id=asking["entry"]["id"], approved=approved)
        client.wait_for(lambda message: message.get("entry", {}).get("text") == "Open.")
    assert opened == [True]


def test_a_burst_of_requests_leaves_one_turn_and_a_bounded_conversation(serve):
    link = serve([], *[HANG] * MAX_ENTRIES)
    with Client(link) as client:
        for burst in range(3):
            for id in [client.send("ask", text=f"{burst}.{number}") for number in range(100)]:
                assert "error" not in client.reply(id)
    with Client(link) as client:
        conversation = client.wait_for(lambda message: message["type"] == "conversation")
        assert client.wait_for(lambda message: message["type"] == "state")["busy"]
    assert len(conversation["entries"]) <= MAX_ENTRIES
    assert [entry["text"] for entry in conversation["entries"][-3:]] == ["2.98", "Stopped.", "2.99"]


def test_a_port_in_use_is_a_clear_error(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(OSError, match="Leave out --port"):
        serve(port=taken.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_listens_on_loopback_and_ctrl_c_ends_it_mid_turn_with_a_tab_open():
    with openai_server(call("split_bill", total=84, people=3), ["Each pays", HANG]) as model:
        command = [sys.executable, "-m", "deftool", "chat", ROOT / "examples/plugin.py", "--web", "--no-stock"]
        process = subprocess.Popen(
            [*command, "--model", model.url],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits SIG_IGN.
        )
        try:
            link = next(line.strip() for line in process.stdout if "#token=" in line)
            listening = [
                each.laddr for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"
            ]
            assert listening == [("127.0.0.1", urlsplit(link).port)]
            with Client(link) as client:
                client.request("ask", text="Split 84 three ways")
                client.wait_for(lambda message: message.get("entry", {}).get("state") == "ok")
                client.wait_for(lambda message: message.get("entry", {}).get("kind") == "reply")
                process.send_signal(signal.SIGINT)
                _, errors = process.communicate(timeout=90)
        finally:
            process.kill()
    assert errors.strip() == ""


@pytest.mark.large
def test_the_wheel_has_every_file_of_the_page(tmp_path):
    subprocess.run([sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    files = {path.relative_to(STATIC.parents[3]).as_posix() for path in STATIC.rglob("*.*")}
    assert files <= packed and "deftool/assistant/web/static/vendor/LICENSE.txt" in files
