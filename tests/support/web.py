"""Using the page: in a browser, and through its socket alone."""

import json
from pathlib import Path

from playwright.sync_api import expect
from websockets.sync.client import connect

from deftool import tool

PHONE = {"width": 320, "height": 640}


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.get_by_label("Message").press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_idle(page):
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()


def door():
    opened = []

    @tool(confirm=True)
    def unlock(door: str) -> str:
        """Unlock a door."""
        opened.append(door)
        return "Unlocked."

    return unlock, opened


def open_tool(visit, link, name):
    page = visit(link)
    page.get_by_role("navigation", name="Tools").get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_role("button", name="Run")).to_be_visible()
    return page


def run(page, state="Done"):
    """The arguments that were sent, and the result's text."""
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#trial .state")).to_have_text(state)
    expect(page.locator("#trial pre")).to_have_count(2)
    return page.locator("#trial pre").all_text_contents()


def control(page, path):
    return page.get_by_label(path, exact=True)


def go(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()


def downloaded(page, button):
    """The name and the bytes of what a press on this button saves."""
    with page.expect_download() as started:
        press(page, button)
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


class Client:
    """`received` holds every message that has been read so far."""

    def __init__(self, link, **options):
        address, _, token = link.partition("#token=")
        options = {"subprotocols": ["deftool", f"token.{token}"], "open_timeout": 90, "max_size": None} | options
        self.socket = connect(f"ws{address.removeprefix('http')}socket", proxy=None, **options)
        self.received = []
        self._last_id = 0

    def __enter__(self):
        self.socket = self.socket.__enter__()
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, command, /, **options):
        self._last_id += 1
        self.socket.send(json.dumps({"id": self._last_id, "command": command, "options": options}))
        return self._last_id

    def wait_for(self, fits):
        while not (found := [message for message in self.received if fits(message)]):
            self.received.append(json.loads(self.socket.recv(120)))
        return found[0]

    def reply(self, id):
        return self.wait_for(lambda message: message["type"] == "reply" and message["id"] == id)

    def request(self, command, /, **options):
        return self.reply(self.send(command, **options))
