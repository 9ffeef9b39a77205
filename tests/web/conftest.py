import asyncio
import shutil
import threading
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from support.scripted import Scripted

from deftool import Toolbox
from deftool.assistant.conversation import Conversation
from deftool.assistant.web.server import serving

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
PATIENCE = 90_000  # Milliseconds. Only a failing test waits this long.
expect.set_options(timeout=PATIENCE)


@contextmanager
def served(conversation, before, **options):
    """The page's link, with the server on a thread of its own."""
    started = Future()

    async def main():
        try:
            for text in before:
                await conversation.answer(text)
            async with conversation, serving(conversation, conversation.settings, **options) as link:
                started.set_result((link, asyncio.get_running_loop(), done := asyncio.Event()))
                await done.wait()
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[main()], daemon=True)
    thread.start()
    link, loop, done = started.result()
    try:
        yield link
    finally:
        loop.call_soon_threadsafe(done.set)
        thread.join()


@pytest.fixture
def serve():
    """serve(tools, *steps) gives a link. `before` holds requests to make first. serve.end() stops the servers."""
    with ExitStack() as stack:

        def start(tools=(), *steps, port=0, before=(), model=None, workspace=None, **options):
            box = tools if isinstance(tools, Toolbox) else Toolbox(tools)
            conversation = Conversation(box, model or Scripted(*steps), **options)
            return stack.enter_context(served(conversation, before, port=port, workspace=workspace))

        start.end = stack.close
        yield start


# Playwright keeps an event loop running on this thread, so it must not outlast the module.
@pytest.fixture(scope="module")
def launch():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), *flags])


@pytest.fixture(scope="module")
def browser(launch):
    with launch() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """visit(link) opens a tab. A script error, a breach of the policy or a request to elsewhere fails the test."""
    faults = []
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error.message))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on(
            "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "blob:")) or faults.append(sent.url)
        )

        def open_tab(link):
            page = context.new_page()
            page.goto(link)
            expect(page.get_by_label("Find a tool")).not_to_have_attribute("placeholder", "Find a tool")
            return page

        open_tab.context = context
        yield open_tab
    assert not faults
