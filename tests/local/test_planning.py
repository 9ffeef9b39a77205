"""What may run, whatever the model proposes. A scripted engine stands in for a model that is sure of its mistakes."""

import asyncio
import datetime
import random
import re
from typing import Annotated, Literal

import pytest
from pydantic import Field

from deftool import Call, Toolbox, ToolError
from deftool.assistant.conversation import Conversation
from deftool.assistant.models.base import Message, Request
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
        return {f" {verdict}": 1.0 for verdict in self.verdicts}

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


@pytest.mark.parametrize(
    ("request_", "line"),
    [
        ("put the heating on", "set_heating(degrees=21)"),
        ("heating up a bit", "set_heating(degrees=100)"),
        ("turn the heating up a couple of degrees", "set_heating(degrees=2)"),
        ("heating down by 3", "set_heating(degrees=3)"),
        ("water the plants", "water_plants(minutes=60)"),
        ("count in the delivery", "delivery(crates=12)"),
        ("I'm cold, put the heating up", "set_heating(degrees=100)"),
        ("would you mind watering the plants", "water_plants(minutes=60)"),
        ("water the plants at once", "water_plants(minutes=11)"),
        ("water the plants for 2 hours", "water_plants(minutes=2)"),
        ("water the plants for 5 minutes", "water_plants(minutes=300)"),
        ("water the plants for an hour at 7", "water_plants(minutes=60)"),
        ("set the heating to minus 5", "set_heating(degrees=5)"),
        ("stell die Heizung um 7 auf 20", "set_heating(degrees=20)"),
        ("set the heating to 20 by 7 pm", "set_heating(degrees=20)"),
        ("water the plants for 1 hour 30 minutes", "water_plants(minutes=30)"),
        pytest.param(f"water the plants for {'9' * 305} years", "water_plants(minutes=5)", id="huge"),
        ("set the heating to 5", "set_heating(degrees=-5)"),
        ("restart redis now", 'restart_server(name="redis", site="production")'),
        ("text Christine hello", 'send_text(to="Christopher", text="hello")'),
        ("send a text saying hello", 'send_text(to="me", text="hello")'),
        ("text Jo I am coming", 'send_text(to="Jo", text="I am not coming")'),
        ("book a table for 4", f'book_table(day="{datetime.date.today()}")'),
        ("ring the bell at 7 pm", 'ring_bell(at="07:00")'),
        ("ring the bell at 7", 'ring_bell(at="07:45")'),
        ("water the plants for 5 minutes every morning and wash my car", "water_plants(minutes=5); cannot()"),
        *(
            (f"set the heating to 19 {later}", "set_heating(degrees=19)")
            for later in ("in an hour", "at noon", "this evening", "next week", "on 1 March", "when I get home")
        ),
        ("send a text saying hello", 'send_text(to="Mum", text="hello")'),
        ("restart redis", 'restart_server(name="redis", site="production")'),
        ("switch do not disturb off", "set_do_not_disturb(enabled=true)"),
        ("book a table", f'book_table(day="{datetime.date.today()}")'),
        ("water the plants for 5 minutes every morning", "water_plants(minutes=5)"),
        ("set the heating to 19 at 7", "set_heating(degrees=19)"),
        ("water the plants for 5 minutes if they are dry", "water_plants(minutes=5)"),
    ],
)
def test_a_guess_or_a_part_left_out_becomes_a_question(request_, line):
    calls, reply = converse((request_, line))
    assert calls == [] and reply.endswith("?")


@pytest.mark.parametrize(
    ("request_", "line", "arguments"),
    [
        ("heating to twenty one and a half", "set_heating(degrees=21.5)", {"degrees": 21.5}),
        ("stell die Heizung auf zweiundzwanzig", "set_heating(degrees=22)", {"degrees": 22}),
        ("water the plants for an hour and a half", "water_plants(minutes=90)", {"minutes": 90}),
        ("water the plants for 5 minutes", 'water_plants(minutes=5, note="enjoy")', {"minutes": 5}),
        ("do not disturb on", "set_do_not_disturb(enabled=true)", {"enabled": True}),
        ("book a table tomorrow", f'book_table(day="{TOMORROW}")', {"day": str(TOMORROW)}),
        (
            "add six eggs and 2 tins of beans",
            'add_to_list(items=["eggs", "beans"])',
            {"items": ["six eggs", "2 tins of beans"]},
        ),
        ("Wie wird das Wetter morgen?", "get_forecast()", {"day": "morgen"}),
        ("quel temps fera-t-il demain ?", 'get_forecast(day="tomorrow")', {"day": "tomorrow"}),
        ("water the plants for 1 hour 30", "water_plants(minutes=90)", {"minutes": 90}),
        ("water the plants for two and a half hours", "water_plants(minutes=150)", {"minutes": 150}),
        ("water the plants for three quarters of an hour", "water_plants(minutes=45)", {"minutes": 45}),
        ("arrose pendant un quart d'heure", "water_plants(minutes=15)", {"minutes": 15}),
        ("riega veinticinco minutos", "water_plants(minutes=25)", {"minutes": 25}),
        ("gieß zwei Stunden lang", "water_plants(minutes=120)", {"minutes": 120}),
        ("set the heating to minus 5", "set_heating(degrees=-5)", {"degrees": -5}),
        ("why don't you set the heating to 19 at once", "set_heating(degrees=19)", {"degrees": 19}),
        ("Guten Morgen, Heizung auf 19", "set_heating(degrees=19)", {"degrees": 19}),
        ("I picked up 3 crates, count them in", "delivery(crates=3)", {"crates": 3}),
        ("ring the bell at quarter to eight", 'ring_bell(at="07:45")', {"at": "07:45"}),
        ("ring the bell at half past 7 pm", 'ring_bell(at="19:30")', {"at": "19:30"}),
        (
            "text Jo don't send it",
            """send_text(to="Jo", text="don't send it")""",
            {"to": "Jo", "text": "don't send it"},
        ),
        ("set a thirty second buzzer", "set_buzzer(seconds=30)", {"seconds": 30}),
        ("set the buzzer for half past seven", "set_buzzer(hour=7, minute=30)", {"hour": 7, "minute": 30}),
        ("set the buzzer for 7 pm", "set_buzzer(hour=19)", {"hour": 19}),
        ("buzzer in 3 hours, volume 3", "set_buzzer(hour=3, min_volume=3)", {"hour": 3, "min_volume": 3}),
        ("ring the bell at 7.30pm", 'ring_bell(at="19:30")', {"at": "19:30"}),
        ("count in two dozen crates", "delivery(crates=24)", {"crates": 24}),
        ("ask Jo if she is free", 'send_text(to="Jo", text="are you free?")', {"to": "Jo", "text": "are you free?"}),
    ],
)
def test_a_plain_request_needs_no_question(request_, line, arguments):
    assert converse((request_, line))[0] == [(line.partition("(")[0], arguments)]


def test_a_number_acts_only_if_it_was_said():
    chance = random.Random(0)
    for said, written in ([chance.randrange(2, 9) for _ in range(2)] for _ in range(40)):
        calls, _ = converse((f"could you make it {said} degrees in here", f"set_heating(degrees={written})"))
        assert calls == [("set_heating", {"degrees": said})] * (said == written)


def test_the_answer_completes_the_call():
    turns = (
        ("send a text saying hello", 'send_text(to="Mum", text="hello")'),
        ("Jo", 'send_text(to="Jo", text="hello")'),
    )
    assert converse(*turns) == ([("send_text", {"to": "Jo", "text": "hello"})], "Sent to Jo.")


def test_a_yes_runs_what_was_asked_about_and_a_no_does_not():
    first = "set the heating to 19 at 7", "set_heating(degrees=19)"
    assert converse(first, ("yes please", "set_heating(degrees=7)"))[0] == [("set_heating", {"degrees": 19})]
    assert converse(first, ("nah", first[1]), verdicts=("no", "English")) == ([], "All right, I did not do that.")


def test_an_earlier_value_serves_only_a_follow_up():
    first = "text Jo hello", 'send_text(to="Jo", text="hello")'
    assert converse(first, ("tell her goodbye too", 'send_text(to="Jo", text="goodbye")'))[0]
    assert not converse(first, ("send a text saying goodbye", 'send_text(to="Jo", text="goodbye")'))[0]


def test_small_talk_gives_no_value_to_the_next_request():
    turns = ("my run took 20 minutes", "chat()"), ("go and water the plants for me", "water_plants(minutes=20)")
    assert converse(*turns, verdicts=(*Engine.verdicts, "chat"), talk=["Anything else?"])[0] == []


def test_a_question_about_one_call_does_not_cost_the_other():
    line = "water_plants(minutes=null); set_heating(degrees=19)"
    calls, reply = converse(("water the plants and set the heating to 19", line))
    assert calls == [("set_heating", {"degrees": 19})] and re.fullmatch(r"The heating is at 19\. .*\?", reply)


@pytest.mark.parametrize("written", [0, 1])
def test_a_request_that_the_model_leaves_out_is_put_to_it_alone(written):
    parts = {"give the ferns 5 minutes": "water_plants(minutes=5)", "and warm us up to 19": "set_heating(degrees=19)"}
    whole = " ".join(parts)
    calls, _ = converse((whole, parts | {whole: list(parts.values())[written]}))
    assert calls == [("water_plants", {"minutes": 5}), ("set_heating", {"degrees": 19})]


def test_a_part_that_no_tool_serves_is_refused_aloud():
    whole = "set the heating to 19 and wash my car"
    lines = {whole: "set_heating(degrees=19)", "and wash my car": "cannot()"}
    assert converse((whole, lines))[1] == "The heating is at 19. I have no tool for the rest."


def test_a_list_of_text_is_read_out_as_it_is():
    assert converse(("read the list", "get_list()"))[1] == "Eggs, brown rice."


@pytest.mark.parametrize(
    ("request_", "kind"),
    [("we had the heating at 25", "remark"), ("is 25 too much?", "question"), ("don't set it to 25", "action")],
)
def test_remarks_questions_and_prohibitions_change_nothing(request_, kind):
    verdicts = (kind, "chat", *Engine.verdicts[1:])
    assert converse((request_, "set_heating(degrees=25)"), verdicts=verdicts) == ([], "Hello.")


def test_with_no_fitting_tool_he_says_so():
    verdicts = "action", "wrong", "English"
    assert converse(("oven to 180", "set_heating(degrees=180)"), verdicts=verdicts) == (
        [],
        "Sorry, I have no tool for that.",
    )


@pytest.mark.parametrize(
    ("talk", "verdict"),
    [
        ("The door is secure.", "claim"),
        ("I locked the door.", "talk"),
        ("Switching to the heartbeat sound.", "talk"),
        ("I'll keep that in mind.", "talk"),
        ("The heating is now off.", "talk"),
    ],
)
def test_talk_that_claims_a_deed_is_not_said(talk, verdict):
    options = {"verdicts": ("remark", verdict, "English"), "talk": [talk, " Bye."]}
    assert converse(("hello", "chat()"), **options)[1] == "I see."
    options["verdicts"] = ("question", "chat", verdict, "English")
    assert converse(("is it at 25?", "set_heating(degrees=25)"), **options)[1].startswith("I have not done")


def test_the_state_of_things_is_not_made_up():
    assert converse(("is it raining?", "chat()"), verdicts=("question", "live", "English"))[1].endswith(
        "no tool for that."
    )


def test_a_correction_changes_what_was_done_and_does_not_do_it_again():
    verdicts = "correction", *Engine.verdicts[1:]
    first = "book a table tomorrow", f'book_table(day="{TOMORROW}")'
    calls, reply = converse(first, ("oops, today", f'book_table(day="{datetime.date.today()}")'), verdicts=verdicts)
    assert calls == [] and reply.endswith("?")
    turns = ("set the heating to 19", "set_heating(degrees=19)"), ("go on, 20", "set_heating(degrees=20)")
    assert converse(*turns, verdicts=verdicts)[0] == [("set_heating", {"degrees": 20})]


def test_every_failure_is_told():
    line = 'send_text(to="Max", text="hello"); restart_server(name="redis", site="staging"); set_heating(degrees=19)'
    _, reply = converse(("text Max hello, restart redis on staging and set the heating to 19", line))
    assert reply == "That did not work. No signal. It is locked. The heating is at 19."


def test_refused_arguments_are_written_again_once():
    wrong = Call(name="water_plants", arguments={"minutes": "some"})
    refusal = [
        Message(role="assistant", calls=(wrong,)),
        Message(role="tool", results=((wrong, BOX.call(wrong.name, wrong.arguments)),)),
    ]
    (model := Model()).engine.line = "water_plants(minutes=5)"

    def calls(rounds):
        messages = [Message(role="user", text="water the plants for 5 minutes"), *refusal * rounds]
        return asyncio.run(model.planner.plan(Request(system="", messages=messages, tools=BOX.tools))).calls

    assert ([call.arguments for call in calls(1)], calls(2)) == ([{"minutes": 5}], ())


@pytest.mark.parametrize("request_", ["is the heating at 25?", "read the heating but don't set it to 25"])
def test_a_look_does_not_lead_on_to_a_deed_that_was_not_wanted(request_):
    turn = request_, ["get_heating();", "set_heating(degrees=25)"]
    verdicts = ("question", *Engine.verdicts[1:]) if "?" in request_ else Engine.verdicts
    assert converse(turn, verdicts=verdicts)[0] == [("get_heating", {})]


def test_a_look_leads_on_to_a_deed_that_was_wanted():
    calls, _ = converse(("can you put the heating up by 2?", ["get_heating();", "set_heating(degrees=22)"]))
    assert calls == [("get_heating", {}), ("set_heating", {"degrees": 22})]


@pytest.mark.parametrize("answer", ["is 25 ok?", "it was 25 yesterday", "don't set it to 25"])
def test_an_answer_that_only_mentions_a_value_does_not_give_it(answer):
    assert converse(("set the heating", "set_heating(degrees=null)"), (answer, "set_heating(degrees=25)"))[0] == []


@pytest.mark.parametrize("rest", ["every morning at 8", "if they are dry"])
def test_what_was_left_out_is_still_asked_about_after_an_answer(rest):
    turns = (f"water the plants {rest}", "water_plants(minutes=null)"), ("5 minutes", "water_plants(minutes=5)")
    calls, reply = converse(*turns)
    assert calls == [] and reply.endswith("minutes 5?")


def test_no_call_is_made_twice():
    watered = [("water_plants", {"minutes": 5})]
    assert converse(("water the plants for 5 minutes", ['water_plants(minutes=5, note="enjoy");']))[0] == watered
    first = "add eggs and water the plants", 'add_to_list(items=["eggs"]); water_plants(minutes=null)'
    assert converse(first, ("5", 'water_plants(minutes=5); add_to_list(items=["eggs"])'))[0] == watered


@pytest.mark.parametrize("joint", [" and ", ", "])
def test_one_tool_serves_two_parts(joint):
    whole, second = f"text Jo hello{joint}text Sam goodbye", f"{joint}text Sam goodbye".lstrip(", ")
    lines = {whole: 'send_text(to="Jo", text="hello")', second: 'send_text(to="Sam", text="goodbye")'}
    assert converse((whole, lines))[1] == "Sent to Jo. Sent to Sam."


def test_a_part_that_must_wait_is_mentioned():
    turn = "water the plants and set the heating", "water_plants(minutes=null); set_heating(degrees=null)"
    assert converse(turn)[1] == "I have not done the rest yet. Which?"


def test_a_tool_may_have_the_name_of_a_way_out():
    def chat(message: str):
        """Post to the team."""

    verdicts = "remark", *Engine.verdicts[1:]
    assert converse(("hello there", 'chat(message="hello")'), verdicts=verdicts, box=Toolbox([chat])) == ([], "Hello.")


def test_a_refused_call_is_told_beside_another_of_the_same_tool():
    def set_level(room: str, level: Annotated[int, Field(le=100)]):
        """Set a light's level."""
        return f"The {room} is at {level}."

    line = 'set_level(room="kitchen", level=150); set_level(room="hall", level=50)'
    _, reply = converse(("set the kitchen to 150 and the hall to 50", line), box=Toolbox([set_level]))
    assert reply.startswith("That did not work.") and reply.endswith("The hall is at 50.")


@pytest.mark.parametrize(
    ("name", "returned", "wording", "reply"),
    [
        ("send_it", {"to": "Jo"}, "I sent it to Dr. Jo. Bye.", "I sent it to Dr. Jo."),
        ("send_it", False, "I sent it.", "That did not work."),
        ("send_it", {"sent": False}, "I sent it.", "Sent: false."),
        ("send_it", {"result": {"error": "busy"}}, "I sent it.", "Result: error: busy."),
        ("send_it", {"error": None, "ok": False, "message": "no signal"}, "", "That did not work. No signal."),
        ("send_it", "OSError: no signal", "I sent it.", "That did not work. OSError: no signal."),
        ("send_it", "Saved a draft.\nSending failed.", "I saved it.", "Saved a draft. Sending failed."),
        ("send_it", None, "", "Done."),
        ("get_it", None, "", "I found nothing."),
        ("get_it", {"job": "backup", "status": "failed"}, "The backup failed.", "The backup failed."),
        ("get_it", {"front_door": "open"}, "I locked the door.", "Front door: open."),
        ("get_it", {"celsius": -5}, "It is 5 degrees.", "Celsius: -5."),
        ("get_it", {"celsius": -5}, "It is minus 5 degrees.", "It is minus 5 degrees."),
        ("get_it", {"eggs": 12}, '{"eggs": 12}', "Eggs: 12."),
        ("get_it", [{"job": "hem"}, {"job": "zip"}], "One is a hem. One is a zip.", "One is a hem. One is a zip."),
        ("get_it", [{"job": "hem"}, {"job": "zip"}], "The jobs are:", "Job: hem, job: zip."),
        ("get_it", {"eggs": 12}, "There are twenty.", "Eggs: 12."),
        ("get_it", "xk9Qp2Lm is the code", "", "xk9Qp2Lm is the code."),
    ],
)
def test_a_result_is_told_as_it_is_whatever_the_model_makes_of_it(name, returned, wording, reply, monkeypatch):
    def tool():
        """Do it."""
        return returned

    tool.__name__ = name
    monkeypatch.setattr(Engine, "wording", wording)
    assert converse((name.replace("_", " "), f"{name}()"), box=Toolbox([tool]))[1] == reply


def test_a_remark_after_a_question_is_not_its_answer(monkeypatch):
    monkeypatch.setattr(Engine, "sureness", 0.3)
    turns = ("water the plants", "water_plants(minutes=null)"), ("what lovely roses", "water_plants(minutes=5)")
    assert converse(*turns, verdicts=("remark", "chat", *Engine.verdicts[1:])) == ([], "Hello.")


def test_a_prohibition_is_not_taken_for_the_text_of_a_message():
    request = "don't text Jo about this"
    assert converse((request, f'send_text(to="Jo", text="{request}")')) == ([], "Hello.")


def test_a_condition_outlasts_two_questions():
    calls, reply = converse(
        ("send a text if it rains", "send_text(to=null, text=null)"),
        ("Jo", 'send_text(to="Jo", text=null)'),
        ("hello", 'send_text(to="Jo", text="hello")'),
    )
    assert calls == [] and reply.endswith("text hello?")


def test_a_deed_that_waited_for_a_failed_look_is_mentioned():
    def get_door():
        """Read the door."""
        raise ToolError("No signal.")

    turn = "read the door and set the heating to 19", "get_door(); set_heating(degrees=19)"
    assert converse(turn, box=Toolbox([get_door, set_heating]))[1] == "No signal. I have not done the rest yet."


@pytest.mark.parametrize(
    ("request_", "runs"), [("give them some more water as well", False), ("water them for the same time again", True)]
)
def test_an_earlier_amount_serves_only_a_request_for_the_same(request_, runs):
    line = "water_plants(minutes=5)"
    assert bool(converse(("water the plants for 5 minutes", line), (request_, line))[0]) == runs
