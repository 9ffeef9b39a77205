"""The terminal's slash commands."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from datetime import datetime

from deftool.assistant.configuring import changeable_settings, configure
from deftool.assistant.conversation import Conversation
from deftool.assistant.display import Display
from deftool.assistant.events import Failure, Notice
from deftool.assistant.models.base import ModelError
from deftool.assistant.replay import replay
from deftool.assistant.settings import CHANGEABLE, Settings
from deftool.assistant.store import StoredConversation
from deftool.core import ToolError
from deftool.extras import MissingExtra

COMMANDS = {
    "/new": "start afresh",
    "/history": "list earlier conversations; for older ones: /history more",
    "/open": "go on with one of that list: /open 2",
    "/delete": "erase some of that list: /delete 2 5",
    "/tools": "list the tools",
    "/model": "show the model, or change it: /model NAME",
    "/settings": "show the model, name, home town and units",
    "/set": "change one and save it: /set home_town Oslo",
    "/help": "list these commands",
    "/quit": "leave (or exit, or Ctrl-D)",
}
LISTED_AT_ONCE = 15
RECALLED_TURNS = 3
KEY_AND_VALUE = re.compile(r"(home[ -]?town|\w+)\b[\s=:]*(.*)", re.I)  # "name Ada", or "home town = Oslo"


def is_farewell(line: str) -> bool:
    return re.fullmatch(r"/?(?:exit|quit)(?:\(\)|[.!])?", line.strip(), re.I) is not None


class Commands:
    """`confirm` asks the user a question. A script has none: it is taken at its word, and its /model is not saved."""

    def __init__(
        self, conversation: Conversation, display: Display, confirm: Callable[[str], Awaitable[bool]] | None = None
    ) -> None:
        self._conversation, self._display, self._confirm = conversation, display, confirm
        self._listed: list[StoredConversation] = []  # A number keeps its meaning until the next /history.

    async def obey(self, line: str) -> bool:
        """False if it failed."""
        try:
            await self._obey(line)
        except (ModelError, ToolError, MissingExtra) as error:
            self._display.show(Failure(text=str(error)))
            return False
        return True

    def show_last_turns(self) -> None:
        messages = self._conversation.messages
        starts = [index for index, message in enumerate(messages) if message.role == "user"][-RECALLED_TURNS:]
        for event in replay(messages[starts[0] :] if starts else ()):
            self._display.show(event)

    async def _obey(self, line: str) -> None:
        conversation, display = self._conversation, self._display
        match line.strip().split(maxsplit=1):
            case ["/new"]:
                await conversation.new()
            case ["/history"]:
                self._listed = []
                await self._list_more()
            case ["/history", "more"]:
                await self._list_more()
            case ["/open", number] if len(number.split()) == 1:
                await conversation.resume((chosen := self._numbered(number)).id)
                display.status(f"Going on with: {chosen.title}", dim=True)
                if self._confirm:  # A script's output holds only new replies.
                    self.show_last_turns()
            case ["/delete", numbers] if numbers.strip(", "):
                await self._delete([*dict.fromkeys(map(self._numbered, numbers.replace(",", " ").split()))])
            case ["/tools"]:
                display.table({tool.name: tool.description for tool in conversation.tools.tools} or {"No tools.": ""})
            case ["/model"]:
                display.status(conversation.model_name)
            case ["/model", name] if self._confirm:
                await self._set("model", name)
            case ["/model", name]:
                await conversation.use(name)
                display.status(f"Now on {conversation.model_name}.")
            case ["/settings" | "/set"]:
                display.table({key: value or "(none)" for key, value in changeable_settings(conversation).items()})
                where = f" The others are in {conversation.settings_file}." if conversation.settings_file else ""
                display.status(f"/set KEY VALUE changes one.{where}", dim=True)
            case ["/set" | "/settings", setting] if typed := KEY_AND_VALUE.fullmatch(setting):
                key = re.sub("home[ -]?town", "home_town", typed[1].lower())
                if not typed[2]:
                    raise ToolError(f'Give the new value too. To go back to the default: /set {key} ""')
                await self._set(key, typed[2])
            case ["/help"]:
                display.table(COMMANDS)
            case [name, *_] if name in COMMANDS:
                raise ToolError(f"{name} is to {COMMANDS[name]}")
            case _:
                raise ToolError(f"{line.strip()} is not a command. These are: {', '.join(COMMANDS)}.")

    async def _set(self, key: str, value: str) -> None:
        conversation = self._conversation
        value = re.sub(r"""^(["'])(.*)\1$""", r"\2", value)  # Without the quotes around it.
        if not value and key in CHANGEABLE:
            value = getattr(Settings(), key)
        with self._display.saying_if_slow("Loading the model…"):
            await configure(conversation, {key: value})
        now = changeable_settings(conversation)[key]
        saved = " Saved." if conversation.settings_file else ""
        self._display.status((f"Now on {now}." if key == "model" else f"{key} is now {now or 'not set'}.") + saved)

    async def _list_more(self) -> None:
        store, before = self._conversation.store, self._listed[-1].position if self._listed else None
        found = await asyncio.to_thread(store.conversations, LISTED_AT_ONCE + 1, before) if store else []
        if not found:
            self._display.show(Notice(text=f"There are no {'older' if before else 'stored'} conversations."))
            return
        rows = {}
        for each in found[:LISTED_AT_ONCE]:
            self._listed.append(each)
            mark = "*" if each.id == self._conversation.id else " "
            rows[f"{len(self._listed):>2}{mark} {datetime.fromtimestamp(each.time):%Y-%m-%d %H:%M}"] = each.title
        self._display.table(rows)
        more = " /history more lists older ones." if len(found) > LISTED_AT_ONCE else ""
        self._display.status(f"/open N goes on with one, and /delete N erases it.{more}", dim=True)

    def _numbered(self, number: str) -> StoredConversation:
        if chosen := next((each for at, each in enumerate(self._listed, 1) if str(at) == number), None):
            return chosen
        raise ToolError(f"{number} is not a number in the list. /history shows the conversations.")

    async def _delete(self, chosen: list[StoredConversation]) -> None:
        titles = ", ".join(f'"{each.title}"' for each in chosen)
        if self._confirm and not await self._confirm(f"Erase {titles} for good?"):
            self._display.status("Nothing was erased.")
            return
        with self._display.saying_if_slow("Erasing…"):
            await self._conversation.delete(*(each.id for each in chosen))
        self._display.status(f"Erased {titles}.")
