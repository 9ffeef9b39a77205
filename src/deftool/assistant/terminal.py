"""The conversation in a terminal: typed at a prompt, or read from a script."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from deftool.assistant.commands import COMMANDS, Commands, is_farewell
from deftool.assistant.consent import typed_decision
from deftool.assistant.console import on_ctrl_c
from deftool.assistant.conversation import Conversation
from deftool.assistant.display import Display, describe
from deftool.assistant.events import Approval, Done, Failure
from deftool.assistant.models.base import ModelError
from deftool.assistant.welcome import places, suggestions
from deftool.core import plain
from deftool.extras import needs

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession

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
        ok, known = True, Commands(self._conversation, self._display)
        async with self._showing_alerts():
            async for line in requests:
                if commands and is_farewell(line):
                    break
                if commands and line.strip() and line.split()[0] in COMMANDS:
                    ok &= await known.obey(line)
                elif line.strip() or not commands:
                    ok &= await self._turn(line.strip(), attended=False)
        return ok

    async def interact(self, plugins: Sequence[Path] = ()) -> None:
        commands = Commands(self._conversation, self._display, self._confirm)
        async with self._showing_alerts():
            try:
                with self._display.saying_if_slow("Loading the model…"):
                    await self._conversation.warm()
            except ModelError as error:
                self._display.show(Failure(text=str(error)))
                self._display.status("To use another model: /model NAME")
            session = _request_session()  # After the model, whose extra brings this one too.
            self._welcome(plugins)
            commands.show_last_turns()
            with suppress(EOFError):
                while await self._take_a_line(session, commands):
                    pass

    def _welcome(self, plugins: Sequence[Path]) -> None:
        conversation = self._conversation
        lines = [f"{conversation.settings.name}, on {conversation.model_name}, with {len(conversation.tools)} tools."]
        if not conversation.messages and (requests := suggestions(conversation.tools.tools)):
            lines += ["Try:", *(f"  {request}" for request in requests)]
        lines += [f"{what}: {where}" for what, where in places(conversation, plugins).items()]
        self._display.status("\n".join([*lines, "/help lists the commands, and exit or Ctrl-D leaves."]), dim=True)

    async def _take_a_line(self, session: "PromptSession[str]", commands: Commands) -> bool:
        self._display.label = f"{self._conversation.settings.name}: "
        try:
            line = (await _prompt(session, "You: ")).strip()
        except Interrupted:
            self._display.status("exit or Ctrl-D leaves.", dim=True)
            return True
        if is_farewell(line):
            return False
        if line.startswith("/") and line.split()[0][1:].isalpha():  # A path is a request, not a command.
            command = asyncio.create_task(commands.obey(line))
            with on_ctrl_c(command.cancel):
                await asyncio.wait([command])
            if not command.cancelled():
                command.result()
        elif line:
            with on_ctrl_c(self._conversation.stop):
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
        if (answer := await _ask(f"Allow {describe(approval.call)}?")) is None:
            self._conversation.stop()
            return False
        decision = typed_decision(answer or "no", self._conversation.settings.name, approval.call.name)
        return answer if decision is None else decision

    async def _confirm(self, question: str) -> bool:
        return bool(typed_decision(await _ask(question) or "no"))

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


def _request_session() -> "PromptSession[str]":
    with needs("chat"):
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter

    completer = WordCompleter(list(COMMANDS), sentence=True)
    return PromptSession[str](completer=completer, complete_while_typing=False, reserve_space_for_menu=0)


async def _ask(question: str) -> str | None:
    """The answer to a yes-or-no question, or None for Ctrl-C and Ctrl-D."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.input.typeahead import clear_typeahead

    session = PromptSession[str]()
    with session.input.raw_mode():  # What was typed before the question was seen is no answer to it.
        session.input.read_keys()
        clear_typeahead(session.input)
    try:
        return (await _prompt(session, plain(f"{question} [y/N] "))).strip()
    except (Interrupted, EOFError):
        return None


async def _prompt(session: "PromptSession[str]", message: str) -> str:
    from prompt_toolkit.patch_stdout import patch_stdout

    session.interrupt_exception = Interrupted
    with patch_stdout(raw=True):  # Timers and reload messages go above the line that is being typed.
        return await session.prompt_async([("bold", message)], handle_sigint=False)
