"""What may run, whatever the model proposes. A scripted engine stands in for a model that is sure of its mistakes."""

import asyncio
import datetime
import re

import pytest
from support.scripted_engine import BOX, HOTEL, TOMORROW, Engine, Model, converse, set_heating

from deftool import Call, Toolbox, ToolError
from deftool.assistant.conversation import Conversation
from deftool.assistant.models.base import Message, Request
from deftool.assistant.models.local.effects import Effects
from deftool.assistant.models.local.planner import Planner
from deftool.assistant.models.local.ranking import rank
from deftool.assistant.models.local.server import CALLING_SLOT, Prompt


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


def test_a_correction_changes_what_was_done_and_does_not_do_it_again():
    verdicts = "correction", *Engine.verdicts[1:]
    first = "book a table tomorrow", f'book_table(day="{TOMORROW}")'
    calls, reply = converse(first, ("oops, today", f'book_table(day="{datetime.date.today()}")'), verdicts=verdicts)
    assert calls == [] and reply.endswith("?")
    turns = ("set the heating to 19", "set_heating(degrees=19)"), ("go on, 20", "set_heating(degrees=20)")
    assert converse(*turns, verdicts=verdicts)[0] == [("set_heating", {"degrees": 20})]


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


@pytest.mark.parametrize(
    "answer", ["is 25 ok?", "it was 25 yesterday", "it was 25 in here this morning", "don't set it to 25"]
)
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


def plan_with(engine, text, box):
    request = Request(system="", messages=[Message(role="user", text=text)], tools=box.tools, fixed_tools=len(box))
    return asyncio.run(Planner(engine).plan(request))


class Wavering(Engine):
    """Gives the names these `odds`, with `get_` as one token, and writes the call that is in `lines` for each."""

    odds, lines = {}, {}

    def rest(self, prompt):
        written = prompt.rest.rpartition("Call:")[2].lstrip()
        return self.lines[written.partition("(")[0]][len(written) :]

    async def next_tokens(self, prompt, keep=False):
        if prompt.slot != CALLING_SLOT:
            return await super().next_tokens(prompt)
        getting = {name[4:] + "(": odds for name, odds in self.odds.items() if name.startswith("get_")}
        if prompt.rest.endswith("get_"):
            return {token: odds / sum(getting.values()) for token, odds in getting.items()}
        others = {f" {name}(": odds for name, odds in self.odds.items() if not name.startswith("get_")}
        return others | {" get_": sum(getting.values())}


@pytest.mark.parametrize(("kind", "name"), [("action", "charge_room"), ("question", "get_bill")])
def test_the_kind_of_request_decides_between_showing_and_changing(kind, name):
    engine, text = Wavering(), "room 2 had wine, that's 18 on the bill"
    engine.odds, engine.verdicts = {"get_bill": 0.85, "charge_room": 0.08}, (kind, "right", "does")
    engine.lines = {"get_bill": "get_bill(room=2)", "charge_room": 'charge_room(room=2, item="wine", pounds=18)'}
    assert [call.name for call in plan_with(engine, text, HOTEL).calls] == [name]


def test_a_name_gets_no_odds_from_another_that_starts_alike():
    engine = Wavering()
    engine.odds = {"get_bill": 0.9, "get_list": 0.05, "chat": 0.05}
    odds = asyncio.run(rank(engine.next_tokens, Prompt(slot=CALLING_SLOT, prefix=""), engine.odds, ["get_list"]))
    assert odds == {"get_list": pytest.approx(0.05)}


@pytest.mark.parametrize(
    ("name", "description", "harmless"),
    [
        ("record_sowing", "Record that something was sown.", 0),
        ("pay_invoice", "Look up the invoice and pay it.", 0),
        ("book_search", "Titles that match.", 1),
        ("book_table", "Find a table and reserve it.", 0),
        ("feed_chart", "Scoops for each horse.", 1),
        ("weather", "Takes a city and returns its weather.", 1),
    ],
)
def test_a_name_that_is_an_order_acts_whatever_the_model_thinks(name, description, harmless):
    def tool(): ...

    tool.__name__, tool.__doc__ = name, description
    (engine := Engine()).verdicts = ("tells",)
    assert round(asyncio.run(Effects(engine).harmless(Toolbox([tool])[name]))) == harmless


def test_a_look_does_not_swallow_the_deed_beside_it():
    whole = "get the list and warm us up to 19"
    (engine := Engine()).line = {whole: "get_list()", "and warm us up to 19": "set_heating(degrees=19)"}
    plan = plan_with(engine, whole, BOX)
    assert [call.name for call in plan.calls] == ["get_list"] and plan.goes_on


class Unsure(Engine):
    """Gives each narrow question these `shares`, where they are among its answers."""

    shares = {}

    async def next_tokens(self, prompt, keep=False):
        tokens = await super().next_tokens(prompt)
        return tokens if prompt.slot == CALLING_SLOT else {f" {word}": share for word, share in self.shares.items()}


@pytest.mark.parametrize(("name", "harmless"), [("hotel_find_nearby", 1), ("hotel_nearby", 0.6), ("clear_list", 0.6)])
def test_a_verb_that_reads_may_follow_its_subject(name, harmless):
    def tool(): ...

    tool.__name__ = name
    (engine := Unsure()).shares = {"tells": 0.6, "does": 0.4}
    assert asyncio.run(Effects(engine).harmless(Toolbox([tool])[name])) == pytest.approx(harmless)


def after_a_deed(shares, *turn):
    async def run():
        model = Model()
        conversation = Conversation(HOTEL, model)
        model.engine.line = "set_radiator(room=2, degrees=18)"
        await conversation.answer("set the radiator in room 2 to 18")
        (engine := Unsure()).shares = shares
        model.planner, (request, engine.line) = Planner(engine), turn
        return [each.call.name for each in (await conversation.answer(request)).calls]

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("request_", "line", "runs"),
    [
        ("and room 4 is on 19", "set_radiator(room=4, degrees=19)", True),
        ("my sister keeps room 2 at 25", "set_radiator(room=2, degrees=25)", False),
        ("and 18 is lovely", "set_radiator(room=2, degrees=18)", False),
        ("and room 4 was on 19 yesterday", "set_radiator(room=4, degrees=19)", False),
    ],
)
def test_a_statement_that_goes_on_from_a_deed_may_ask_for_another(request_, line, runs):
    assert bool(after_a_deed({"remark": 0.7, "action": 0.3, "right": 1}, request_, line)) == runs


@pytest.mark.parametrize(
    ("request_", "runs"), [("stick 9 down for their lunch too", True), ("stick 9 down for a lunch in 5", False)]
)
def test_a_follow_up_needs_less_of_a_fit_since_the_check_lacks_its_subject(request_, runs):
    line = f'charge_room(room={2 if runs else 5}, item="lunch", pounds=9)'
    assert bool(after_a_deed({"action": 1, "right": 0.08, "wrong": 0.92}, request_, line)) == runs


@pytest.mark.parametrize(("second", "places"), [("Rome", ["Paris", "Rome"]), ("Oslo", ["Paris"])])
def test_a_look_is_repeated_for_a_name_that_the_model_left_out(second, places):
    def get_weather(place: str):
        """Read the weather."""

    class Stopping(Engine):
        async def fill(self, prompt, grammar, limit):
            filled = await super().fill(prompt, grammar, limit)
            return filled._replace(text=filled.text.removesuffix(";"), line_ended=True)

    (engine := Stopping()).line = f'get_weather(place="Paris"); get_weather(place="{second}")'
    plan = plan_with(engine, "get the weather for Paris and Rome", Toolbox([get_weather]))
    assert [call.arguments["place"] for call in plan.calls] == places


def test_the_odds_of_a_tool_that_is_ruled_out_go_to_its_rival():
    class Judging(Wavering):
        async def next_tokens(self, prompt, keep=False):
            if "Tool: " not in prompt.rest:
                return await super().next_tokens(prompt)
            return {" right": 0.4, " wrong": 0.6} if "set_alarm" in prompt.rest else {" wrong": 1}

    (engine := Judging()).odds = {"set_radiator": 0.55, "set_alarm": 0.4}
    engine.lines = {"set_radiator": "set_radiator(room=7, degrees=null)", "set_alarm": 'set_alarm(when="at 7")'}
    assert [call.name for call in plan_with(engine, "give me a shout at 7", HOTEL).calls] == ["set_alarm"]


def test_a_tool_that_is_named_is_tried_though_the_model_would_only_chat():
    (engine := Wavering()).odds = {"chat": 0.9, "set_alarm": 0.04}
    engine.lines = {"set_alarm": 'set_alarm(when="at 7")'}
    assert [call.name for call in plan_with(engine, "early start, alarm at 7", HOTEL).calls] == ["set_alarm"]


def test_a_second_call_is_no_rival_of_the_first():
    (engine := Wavering()).odds = {"charge_room": 0.52, "set_alarm": 0.47}
    both = 'charge_room(room=2, item="wine", pounds=9); set_alarm(when="at 7")'
    engine.lines = {"charge_room": both, "set_alarm": 'set_alarm(when="at 7")'}
    ranked = engine.next_tokens

    async def next_tokens(prompt, keep=False):
        return {" set_alarm(": 1} if prompt.rest.endswith(";") else await ranked(prompt)

    engine.next_tokens = next_tokens
    assert len(plan_with(engine, "bung wine on 2 for 9 and an alarm at 7", HOTEL).calls) == 2


@pytest.mark.parametrize("start", ["don't go", "don't bother"])
def test_a_prohibition_may_have_two_verbs(start):
    assert converse((f"{start} watering the plants for 5 minutes", "water_plants(minutes=5)"))[0] == []


@pytest.mark.parametrize(("right", "is_asked"), [(0.1, True), (0.02, False)])
def test_a_doubtful_fit_is_enough_to_ask_for_a_value(right, is_asked):
    (engine := Unsure()).shares = {"action": 1, "right": right, "wrong": 1 - right, "errand": 1}
    engine.line = "set_heating(degrees=null)"
    plan = plan_with(engine, "a bit warmer", BOX)
    assert (plan.missing, plan.cannot) == (["degrees"] * is_asked, not is_asked)


@pytest.mark.parametrize(("answer", "runs"), [("to her", True), ("print her a receipt", False)])
def test_a_short_request_for_something_else_is_no_answer(answer, runs):
    turns = [
        ("text Jo hello", 'send_text(to="Jo", text="hello")'),
        ("and a text saying goodbye", 'send_text(to=null, text="goodbye")'),
        (answer, 'send_text(to="Jo", text="goodbye")'),
    ]
    verdicts = {"print her a receipt": ("action", "wrong", "other", "errand", "English"), None: Engine.verdicts}
    assert bool(converse(*turns, verdicts=verdicts)[0]) == runs
