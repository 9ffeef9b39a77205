"""The conversation in a terminal: typed at a prompt, or read from a script."""

import asyncio
import shutil
import signal
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING

from deftool.assistant.conversation import Conversation
from deftool.assistant.display import Display, brief, describe
from deftool.assistant.events import Approval, Done, Failure, Notice
from deftool.assistant.models.base import ModelError
from deftool.core import plain
from deftool.extras import needs

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession

COMMANDS = {
    "/tools": "list the tools",
    "/model": "show the model, or change it: /model NAME",
    "/new": "start afresh",
    "/help": "list these commands",
    "/quit": "leave (or Ctrl-D)",
}
SLOW_SECONDS = 2
UNATTENDED = "it needs the user's approval, and nobody can be asked. Run deftool chat with --yes to allow it."


class Interrupted(Exception):
    """Ctrl-C at a prompt. A KeyboardInterrupt there would end the event loop."""


class Terminal:
    """With `approve_all`, tools that need consent run without it."""

    def __init__(self, conversation: Conversation, display: Display, *, approve_all: bool = False) -> None:
        self._conversation = conversation
        self._display = display
        self._approve_all = approve_all

    async def follow(self, requests: AsyncIterable[str], *, commands: bool = True) -> bool:
        """Answer each request, with nobody to ask. True if no turn failed."""
        ok = True
        async with self._showing_alerts():
            async for line in requests:
                if commands and line.strip() == "/quit":
                    break
                if commands and line.strip() and line.split()[0] in COMMANDS:
                    ok &= await self._command(line)
                elif line.strip() or not commands:
                    ok &= await self._turn(line.strip(), attended=False)
        return ok

    async def interact(self) -> None:
        conversation = self._conversation
        async with self._showing_alerts():
            try:
                with self._saying_if_slow("Loading the model…"):
                    await conversation.warm()
            except ModelError as error:
                self._display.show(Failure(text=f"{error} To use another model: /model NAME"))
            session = _request_session()  # After the model, whose extra brings this one too.
            self._display.status(
                f"{conversation.settings.name}, on {conversation.model_name}, with {len(conversation.tools)} tools.\n"
                "/help lists the commands, and Ctrl-D leaves.",
                dim=True,
            )
            with suppress(EOFError):
                while await self._take_a_line(session):
                    pass

    async def _take_a_line(self, session: "PromptSession[str]") -> bool:
        try:
            line = (await _prompt(session, "You: ")).strip()
        except Interrupted:
            self._display.status("Ctrl-D or /quit leaves.", dim=True)
            return True
        if line in ("/quit", "/exit"):
            return False
        if line.startswith("/") and line.split()[0][1:].isalpha():  # A path is a request, not a command.
            command = asyncio.create_task(self._command(line))
            with _on_ctrl_c(command.cancel):
                await asyncio.wait([command])
            if not command.cancelled():
                command.result()
        elif line:
            with _on_ctrl_c(self._conversation.stop):
                await self._turn(line, attended=True)
        return True

    async def _turn(self, text: str, *, attended: bool) -> bool:
        async with aclosing(self._conversation.ask(text)) as events:
            async for event in events:
                self._display.show(event)
                if isinstance(event, Approval):
                    event.answer(self._approve_all or (await self._consent(event) if attended else UNATTENDED))
        return isinstance(event, Done) and not event.error

    async def _consent(self, approval: Approval) -> bool | str:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input.typeahead import clear_typeahead

        session = PromptSession[str]()
        with session.input.raw_mode():  # What was typed before the question was seen is no answer to it.
            session.input.read_keys()
            clear_typeahead(session.input)
        try:
            answer = (await _prompt(session, plain(f"Allow {describe(approval.call)}? [y/N] "))).strip()
        except (Interrupted, EOFError):
            self._conversation.stop()
            return False
        if answer.lower() in ("", "n", "no", "y", "yes"):
            return answer.lower().startswith("y")
        return answer

    async def _command(self, line: str) -> bool:
        conversation, status = self._conversation, self._display.status
        match line.strip().split(maxsplit=1):
            case ["/new"]:
                await conversation.new()
            case ["/tools"]:
                self._table({tool.name: tool.description for tool in conversation.tools.tools} or {"No tools.": ""})
            case ["/model"]:
                status(conversation.model_name)
            case ["/model", name]:
                try:
                    with self._saying_if_slow("Loading the model…"):
                        await conversation.use(name)
                except ModelError as error:
                    self._display.show(Failure(text=str(error)))
                    return False
                status(f"Now on {conversation.model_name}.")
            case ["/help"]:
                self._table(COMMANDS)
            case _:
                self._display.show(Notice(text=f"{line.strip()} is not a command. These are: {', '.join(COMMANDS)}."))
                return False
        return True

    def _table(self, rows: dict[str, str]) -> None:
        width = max(map(len, rows))
        rest = max(shutil.get_terminal_size().columns - width - 4, 20)
        for name, text in rows.items():
            self._display.status(f"  {name:{width}}  {brief(text, rest)}")

    @contextmanager
    def _saying_if_slow(self, text: str) -> Iterator[None]:
        later = asyncio.get_running_loop().call_later(SLOW_SECONDS, lambda: self._display.status(text, dim=True))
        try:
            yield
        finally:
            later.cancel()

    @asynccontextmanager
    async def _showing_alerts(self) -> AsyncIterator[None]:
        async def show() -> None:
            async for alert in self._conversation.alerts():
                self._display.show(alert)

        task = asyncio.create_task(show())
        try:
            yield
        finally:
            task.cancel()


async def stdin_lines() -> AsyncIterator[str]:
    """Read in a daemon thread, so that timers ring and Ctrl-C works while no line comes."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()
    wanted = threading.Semaphore()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            # Not sys.stdin: Python aborts at exit if a thread is still reading that.
            with suppress(OSError), open(0, encoding="utf-8-sig", errors="replace", closefd=False) as file:
                for line in file:
                    wanted.acquire()
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line
        wanted.release()


def _request_session() -> "PromptSession[str]":
    with needs("chat"):
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter

    completer = WordCompleter(list(COMMANDS), sentence=True)
    return PromptSession[str](completer=completer, complete_while_typing=False, reserve_space_for_menu=0)


async def _prompt(session: "PromptSession[str]", message: str) -> str:
    from prompt_toolkit.patch_stdout import patch_stdout

    session.interrupt_exception = Interrupted
    with patch_stdout(raw=True):  # Timers and reload messages go above the line that is being typed.
        return await session.prompt_async([("bold", message)], handle_sigint=False)


@contextmanager
def _on_ctrl_c(action: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(action))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
