"""An open tab, while the server stops and starts."""

import os
import subprocess
import threading
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.scripted import call, openai_server
from support.terminal import CHAT
from support.web import Client, expect_idle, press, say
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve as serve_socket

from deftool.assistant.settings import data_folder

PLUGIN = """
import asyncio
from deftool import tool

@tool(confirm=True)
def unlock(): "Unlock."

@tool
async def wait():
    "Wait."
    await asyncio.sleep(600)
"""


@contextmanager
def command(*arguments):
    with subprocess.Popen([*CHAT, "--web", "--no-stock", *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line.strip() for line in process.stdout if "#token=" in line)
        finally:
            process.kill()


def is_let_in(link, **options):
    with Client(link, **options) as client:
        try:
            return bool(client.wait_for(lambda message: message["type"] == "hello"))
        except ConnectionClosed:
            return False


@pytest.mark.parametrize(
    "how", ["kill", pytest.param("terminate", marks=pytest.mark.skipif(os.name == "nt", reason="kills"))]
)
def test_a_tab_comes_back_to_its_conversation_and_its_unsent_message(visit, tmp_path, how):
    (plugin := tmp_path / "plugin.py").write_text(PLUGIN)
    with openai_server("Hello.", [call("wait"), call("unlock")], "Back again.") as model:
        with command(plugin, "--model", model.url) as (process, link):
            say(page := visit(link), "Hi")
            expect(page.get_by_role("log")).to_contain_text("Hello.")
            expect_idle(page)
            say(page, "Open up")
            expect(page.locator(".call .state")).to_have_text(["Running", "Needs approval"])
            getattr(process, how)()
            process.wait(60)
        expect(page.locator(".call .state")).to_have_text(["Connection lost"] * 2)
        expect(page.get_by_role("button", name="Approve")).to_be_hidden()
        expect(page).to_have_title("Miles")
        expect_idle(page)
        say(page, "Are you there?")
        expect(page.locator("#toasts")).to_contain_text("still in the box")

        with command(plugin, "--model", model.url, "--port", str(urlsplit(link).port)):
            expect(page.locator("#offline")).to_be_empty()
            expect(page.locator("#toasts")).to_be_empty()
            expect(page.locator(".call .state")).to_have_text(["Stopped"] * 2 * (how == "terminate"))
            expect(page.get_by_role("log")).to_contain_text("You: HiMiles: Hello.")
            page.reload()
            expect(page.get_by_role("log")).to_contain_text("Hello.")
            expect(page.get_by_label("Message")).to_have_value("Are you there?")
            press(page, "Send")
            expect(page.get_by_role("log")).to_contain_text("Back again.")
            expect(page.get_by_role("log")).not_to_contain_text("[The user stopped")
    assert "Hello." in str(model.requests[-1]["messages"])


def test_a_restart_lets_nobody_else_in(serve, visit, browser):
    page = visit(old := serve())
    port = urlsplit(old).port
    assert "token" not in page.url and visit.context.cookies() == []
    serve.end()

    # Another program takes the port meanwhile, refuses the tab as deftool would, and keeps all that it is sent.
    collected, signed = set(), threading.Event()

    def impostor(socket):
        collected.add(socket.request.headers["Sec-WebSocket-Protocol"].partition(", ")[2])
        if len(collected) == 1:
            socket.close(4401, "0" * 32)
        else:
            signed.set()

    def only_sockets(socket, request):
        return None if request.path == "/socket" else socket.respond(HTTPStatus.NOT_FOUND, "")

    with serve_socket(impostor, "127.0.0.1", port, subprotocols=["deftool"], process_request=only_sockets) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert signed.wait(90)
    expect(page.get_by_text("Not connected.")).to_be_visible()

    new = serve(port=port)
    expect(page.locator("#offline")).to_be_empty()
    assert is_let_in(new) and not is_let_in(old)
    assert not any(is_let_in(new, subprotocols=["deftool", each]) for each in collected)
    with browser.new_context() as stranger:
        (tab := stranger.new_page()).goto(old)
        expect(tab.get_by_text("This page is locked.")).to_be_visible()

    serve.end()
    assert os.name == "nt" or (data_folder() / "page.key").stat().st_mode & 0o777 == 0o600
    (data_folder() / "page.key").unlink()
    newest = serve(port=port)
    expect(page.get_by_text("This page is locked.")).to_be_visible()
    visit(newest)
    expect(page.locator("#offline")).to_be_empty()


def test_each_port_has_its_own_key(serve):
    def key(link):
        with Client(link) as client:
            return client.wait_for(lambda message: message["type"] == "hello")["return_key"]

    assert key(serve()) != key(serve())
