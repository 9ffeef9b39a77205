"""A stand-in for the local model's engine that writes what a test says, and some tools to try it on."""

import asyncio
import datetime
from typing import Literal

from deftool import Toolbox, ToolError
from deftool.assistant.conversation import Conversation
from deftool.assistant.models.base import Message
from deftool.assistant.models.local.planner import Planner
from deftool.assistant.models.local.server import CALLING_SLOT, Filled, Token
from deftool.assistant.models.local.talker import Talker

TOMORROW = datetime.date.today() + datetime.timedelta(days=1)


def set_heating(degrees: float):
    """Set the heating."""
    return f"The heating is at {degrees:g}."


def water_plants(minutes: int, note: str = ""):
    """Water the plants."""
    return "The plants are watered."


def send_text(to: str, text: str):
    """Send a text."""
    return {"success": False, "error": "no signal"} if to == "Max" else f"Sent to {to}."


def restart_server(name: str, site: Literal["staging", "production"]):
    """Restart a server."""
    raise ToolError("It is locked.")


def set_do_not_disturb(enabled: bool):
    """Turn do not disturb on or off."""


def book_table(day: datetime.date):
    """Book a table."""


def get_heating():
    """Read the heating."""
    return "It is 20 degrees."


def add_to_list(items: list[str]):
    """Add to the shopping list."""


def get_list():
    """Read the shopping list."""
    return ["eggs", "brown rice"]


def get_forecast(day: str = "today"):
    """Read the forecast."""


def ring_bell(at: datetime.time):
    """Ring the bell."""


def set_buzzer(hour: int = 0, minute: int = 0, seconds: int = 0, min_volume: int = 0):
    """Set the buzzer."""


def delivery(crates: int):
    """Count in a delivery."""


BOX = Toolbox(
    [
        *(set_heating, water_plants, send_text, restart_server, set_do_not_disturb, book_table, get_heating),
        *(add_to_list, get_list, get_forecast, ring_bell, set_buzzer, delivery),
    ]
)


class Engine:
    """Writes `line`, gives each narrow question one of `verdicts`, and reads no value a second time.

    `line` may be a dict, with a line for each thing that the user says, or a list, with one for each round.
    `verdicts` may be a dict too, with those for each text that is asked about, and under None for all others.
    """

    sureness = 0.99
    line, verdicts, talk = "chat()", ("action", "right", "other", "does", "talk", "English"), ()

    wording = "Which?"

    async def defuse(self, text):
        return text

    async def render(self, turns):
        return ""

    async def around_request(self, turns):
        return "", ""

    def rest(self, prompt):
        line, (said, _, rounds) = self.line, prompt.rest.rpartition("User: ")[2].partition("\n")
        if not isinstance(line, str):
            line = line.get(said, "chat()") if isinstance(line, dict) else line[: rounds.count("Call:")][-1]
        return line[len(prompt.rest.rpartition("Call:")[2].lstrip()) :].lstrip()

    async def next_tokens(self, prompt, keep=False):
        if prompt.slot == CALLING_SLOT:
            return {f" {self.rest(prompt).partition('(')[0]}(": 1.0}
        verdicts = self.verdicts
        if isinstance(verdicts, dict):
            verdicts = verdicts.get(prompt.rest.partition('"')[2].partition('"')[0], verdicts[None])
        return {f" {verdict}": 1.0 for verdict in verdicts}

    async def fill(self, prompt, grammar, limit):
        if prompt.slot != CALLING_SLOT:
            return Filled(" null" if "null" in grammar else f" {self.wording}", [], True)
        text, mark, more = self.rest(prompt).partition(";")
        return Filled(text + mark, [Token(text, self.sureness, {})], not more)

    async def generate(self, prompt, **options):
        for piece in self.talk or ["Hello."]:
            yield piece


class Model:
    name, context_tokens, max_tools = "scripted", 8192, 60

    def __init__(self):
        self.engine = Engine()
        self.planner, self.talker = Planner(self.engine), Talker(self.engine, reword=False)

    async def warm(self, request): ...

    async def reply(self, request):
        plan = await self.planner.plan(request)
        text = "" if plan.calls else "".join([piece async for piece in self.talker.reply(request, plan)])
        yield Message(role="assistant", text=text.strip(), calls=plan.calls, native=plan.native)


def converse(*turns, verdicts=Engine.verdicts, talk=(), box=BOX):
    """The last turn's calls and reply. Each turn is a request and the line that the model writes for it."""

    async def run():
        model = Model()
        model.engine.verdicts, model.engine.talk = verdicts, talk
        conversation = Conversation(box, model)
        for request, model.engine.line in turns:
            done = await conversation.answer(request)
            assert not done.error
        return [(each.call.name, each.call.arguments) for each in done.calls], done.reply

    return asyncio.run(run())


def charge_room(room: int, item: str, pounds: float):
    """Add an extra to a room's bill."""


def set_radiator(room: int, degrees: float):
    """Set a room's radiator."""


def get_bill(room: int):
    """What a room owes."""


def set_alarm(when: str):
    """Set an alarm."""


HOTEL = Toolbox([charge_room, set_radiator, get_bill, set_alarm])
