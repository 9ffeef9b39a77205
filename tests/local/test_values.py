"""Only a value that the user gave acts, and none that they gave is dropped in silence."""

import datetime
import random
from typing import Literal

import pytest
from support.scripted_engine import HOTEL, TOMORROW, Engine, converse

from deftool import Toolbox
from deftool.assistant.models.local.grammar import literal
from deftool.assistant.models.local.grounding import lone_numbers
from deftool.assistant.models.local.server import CALLING_SLOT, Filled, Token


@pytest.mark.parametrize(
    ("request_", "line"),
    [
        ("put the heating on", "set_heating(degrees=21)"),
        ("heating up a bit", "set_heating(degrees=100)"),
        ("turn the heating up a couple of degrees", "set_heating(degrees=2)"),
        ("heating down by 3", "set_heating(degrees=3)"),
        ("water the plants", "water_plants(minutes=60)"),
        ("count in the delivery", "delivery(crates=12)"),
        ("set the heating to 19 at 7 pm", "set_heating(degrees=19)"),
        ("put the heating on at 9 pm", "set_heating(degrees=21)"),
        ("set the heating to 19.5 for 50 minutes", "set_heating(degrees=19.5)"),
        ("turn the heating two degrees down for the night", "set_heating(degrees=2)"),
        ("erhöhe die Heizung um 2 Grad", "set_heating(degrees=2)"),
        pytest.param(f"count in {'9' * 308} dozen crates", "delivery(crates=5)", id="dozens"),
        ("erhöhe die Heizung um zwei Grad", "set_heating(degrees=2)"),
        ("set the buzzer at 12 pm", "set_buzzer(hour=24)"),
        ("make this one a delivery", "delivery(crates=1)"),
        ("set the buzzer at half past seven for 5 days", "set_buzzer(hour=7, minute=30)"),
        ("ring the bell tomorrow morning at 7", 'ring_bell(at="07:00")'),
        ("count in 2 million crates", "delivery(crates=2)"),
        ("count in the crates that came 20 miles", "delivery(crates=1000)"),
        ("count in the 4 crates of 12.03.2025", "delivery(crates=12)"),
        ("set the heating to 19 for .5 hours", "set_heating(degrees=19)"),
        ("restart redis at one of the sites", 'restart_server(name="redis", site="production")'),
        ("count in this one", "delivery(crates=1)"),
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
        ("water the plants for forty minutes and not a second more", "water_plants(minutes=40)", {"minutes": 40}),
        ("set the heating to nineteen fifty", "set_heating(degrees=19.5)", {"degrees": 19.5}),
        ("count in the delivery, nine's the number", "delivery(crates=9)", {"crates": 9}),
        ("crates, make that one", "delivery(crates=1)", {"crates": 1}),
        ("Miles, heating to 19", "set_heating(degrees=19)", {"degrees": 19}),
        ("count in 1.5 million crates", "delivery(crates=1500000)", {"crates": 1_500_000}),
        ("count in 4 crates of CO2", "delivery(crates=4)", {"crates": 4}),
        ("text 07700 hello", 'send_text(to=07700, text="hello")', {"to": "07700", "text": "hello"}),
        ("text 38 hello", 'send_text(to=38, text="hello")', {"to": "38", "text": "hello"}),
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


def test_an_earlier_value_serves_only_a_follow_up():
    first = "text Jo hello", 'send_text(to="Jo", text="hello")'
    assert converse(first, ("tell her goodbye too", 'send_text(to="Jo", text="goodbye")'))[0]
    assert not converse(first, ("send a text saying more milk", 'send_text(to="Jo", text="more milk")'))[0]
    assert not converse(first, ("send a text saying goodbye", 'send_text(to="Jo", text="goodbye")'))[0]


def test_small_talk_gives_no_value_to_the_next_request():
    turns = ("my run took 20 minutes", "chat()"), ("go and water the plants for me", "water_plants(minutes=20)")
    assert converse(*turns, verdicts=(*Engine.verdicts, "chat"), talk=["Anything else?"])[0] == []


@pytest.mark.parametrize(
    ("request_", "runs"), [("give them some more water as well", False), ("water them for the same time again", True)]
)
def test_an_earlier_amount_serves_only_a_request_for_the_same(request_, runs):
    line = "water_plants(minutes=5)"
    assert bool(converse(("water the plants for 5 minutes", line), (request_, line))[0]) == runs


@pytest.mark.parametrize(
    "slip", ['room=null, item="lunch"', 'room=1, item="lunch"', 'room=4, item="soup"', 'room=7.5, item="lunch"']
)
def test_an_answer_changes_only_what_it_gives(slip):
    first = "charge room four for a lunch", 'charge_room(room=4, item="lunch", pounds=null)'
    answer = "we do them for seven pounds fifty", f"charge_room({slip}, pounds=7.5)"
    assert converse(first, answer, box=HOTEL)[0] == [("charge_room", {"room": 4, "item": "lunch", "pounds": 7.5})]


@pytest.mark.parametrize("pounds", [9, 5])
def test_an_answer_may_replace_a_value_that_was_settled(pounds):
    first = "charge room 4 for a lunch", 'charge_room(room=4, item="lunch", pounds=null)'
    answer = f"{pounds}, and it's room 5", f'charge_room(room=5, item="lunch", pounds={pounds})'
    assert converse(first, answer, box=HOTEL)[0] == [("charge_room", {"room": 5, "item": "lunch", "pounds": pounds})]


@pytest.mark.parametrize(
    "request_", ["room three's cold, set it to 21", "set room three up to 21", "put room three down for a 21"]
)
def test_the_number_of_a_room_is_neither_hidden_nor_a_step(request_):
    calls, _ = converse((request_, "set_radiator(room=3, degrees=21)"), box=HOTEL)
    assert calls == [("set_radiator", {"room": 3, "degrees": 21})]


def test_a_pronoun_may_point_to_a_numbered_thing():
    first = "what does room two owe", "get_bill(room=2)"
    calls, _ = converse(first, ("set their radiator to 18 for them", "set_radiator(room=2, degrees=18)"), box=HOTEL)
    assert calls == [("set_radiator", {"room": 2, "degrees": 18})]


def test_one_of_several_is_not_number_one():
    calls, reply = converse(
        ("set the radiator in one of the rooms to 18", "set_radiator(room=1, degrees=18)"), box=HOTEL
    )
    assert calls == [] and reply.endswith("?")


def test_a_follow_up_does_not_add_the_earlier_items_again():
    first = "add eggs and rice", 'add_to_list(items=["eggs", "rice"])'
    calls, _ = converse(first, ("oh and butter", 'add_to_list(items=["eggs", "rice", "butter"])'))
    assert calls == [("add_to_list", {"items": ["butter"]})]


@pytest.mark.parametrize(("kind", "runs"), [("remark", True), ("action", False)])
def test_a_number_may_be_left_out_only_of_a_remark(kind, runs):
    verdicts = {"it's 30 in here": (kind,), None: Engine.verdicts}
    calls, _ = converse(("it's 30 in here, set the heating to 19", "set_heating(degrees=19)"), verdicts=verdicts)
    assert bool(calls) == runs


@pytest.mark.parametrize(
    ("request_", "written", "when"),
    [
        ("set an alarm tomorrow at six", "6:00", "tomorrow 6:00"),
        ("tomorrow I need an alarm at six", "at six", "tomorrow at six"),
        ("I'm out Friday, so set an alarm Sunday at six", "Sunday at six", "Sunday at six"),
    ],
)
def test_a_day_joins_a_time_that_has_none(request_, written, when):
    assert converse((request_, f'set_alarm(when="{written}")'), box=HOTEL)[0] == [("set_alarm", {"when": when})]


@pytest.mark.parametrize(
    ("request_", "when"),
    [
        ("set an alarm at six on Monday, Friday", "at six on Monday"),
        ("set an alarm Monday at six, I need one Friday too", "Monday at six"),
        ("set an alarm at six, not tomorrow", "at six"),
        ("set an alarm at six so I can pack for Friday", "at six"),
        ("I fly on Friday, set an alarm at six", "at six"),
    ],
)
def test_a_day_that_may_be_meant_or_not_is_asked_about(request_, when):
    calls, reply = converse((request_, f'set_alarm(when="{when}")'), box=HOTEL)
    assert calls == [] and reply.endswith("?")


def test_one_answer_completes_two_calls():
    first = "set the radiators in room 3 and room 4", "set_radiator(room=3, degrees=null)"
    calls, _ = converse(first, ("21", "set_radiator(room=3, degrees=21); set_radiator(room=4, degrees=21)"), box=HOTEL)
    assert [arguments["room"] for _, arguments in calls] == [3, 4]


@pytest.mark.parametrize(("answer", "site"), [("redis, on prod", "production"), ("redis", "staging")])
def test_a_choice_changes_only_if_the_answer_has_a_word_for_it(answer, site):
    first = "restart a server on staging", 'restart_server(name=null, site="staging")'
    calls, _ = converse(first, (answer, 'restart_server(name="redis", site="production")'))
    assert calls == [("restart_server", {"name": "redis", "site": site})]


def test_a_follow_up_does_not_order_the_earlier_records_again():
    def add_to_order(items: list[dict[str, int]]):
        """Add to the order."""

    first = "add 2 pizzas", 'add_to_order(items=[{"pizzas": 2}])'
    second = "oh and 3 colas", 'add_to_order(items=[{"pizzas": 2}, {"colas": 3}])'
    assert converse(first, second, box=Toolbox([add_to_order]))[0] == [("add_to_order", {"items": [{"colas": 3}]})]


def test_a_clock_may_have_hours_and_minutes():
    def set_wakeup(hours: int, minutes: int = 0):
        """Set the wakeup."""

    turn = "set the wakeup for half past seven", "set_wakeup(hours=7, minutes=30)"
    assert converse(turn, box=Toolbox([set_wakeup]))[0] == [("set_wakeup", {"hours": 7, "minutes": 30})]


def test_items_that_were_only_read_can_be_added():
    turns = ("read the list", "get_list()"), ("add them and butter", 'add_to_list(items=["eggs", "butter"])')
    assert converse(*turns)[0] == [("add_to_list", {"items": ["eggs", "butter"]})]


def test_another_request_takes_no_value_from_an_unanswered_one():
    def book(name: str, people: int, hour: int, table: int):
        """Book a table."""

    first = "book for Jo at 1, five people", 'book(name="Jo", people=5, hour=1, table=null)'
    second = "the knitting group want table 3 at 11", 'book(name="knitting group", people=5, hour=11, table=3)'
    calls, reply = converse(first, second, box=Toolbox([book]))
    assert calls == [] and reply.endswith("?")


def test_an_answer_may_be_in_the_past_tense():
    turns = ("count in the delivery", "delivery(crates=null)"), ("It was 47 crates", "delivery(crates=47)")
    assert converse(*turns)[0] == [("delivery", {"crates": 47})]


def test_a_look_is_not_narrowed_by_a_guess(monkeypatch):
    def get_level(tank: Literal["water", "diesel"] | None = None):
        """Read the tanks."""

    async def fill(self, prompt, grammar, limit):
        likeliest = {'tank="water")': 0.6, 'tank="diesel")': 0.4}
        tokens = [Token("(", 1, {}), Token('tank="water")', 0.6, likeliest)]
        return Filled('(tank="water")', tokens, True) if prompt.slot == CALLING_SLOT else Filled(" null", [], True)

    monkeypatch.setattr(Engine, "fill", fill)
    assert converse(("read all the tanks", "get_level()"), box=Toolbox([get_level]))[0] == [("get_level", {})]


def test_the_numbers_of_a_list_need_no_spaces():
    def save_scores(scores: list[int]):
        """Save scores."""

    turn = "save the scores [200,300,45]", "save_scores(scores=[200, 300, 45])"
    assert converse(turn, box=Toolbox([save_scores]))[0] == [("save_scores", {"scores": [200, 300, 45]})]


def doubting(monkeypatch, doubted, probability):
    """Have the engine write the end of a call, from `doubted` on, with this probability."""
    fill = Engine.fill

    async def fill_in_doubt(self, prompt, grammar, limit):
        filled = await fill(self, prompt, grammar, limit)
        sure, found, rest = filled.text.partition(doubted)
        tokens = [Token(sure, 1, {}), Token(found + rest, probability, {"null": 1 - probability})]
        return filled._replace(tokens=tokens)

    monkeypatch.setattr(Engine, "fill", fill_in_doubt)


@pytest.mark.parametrize(
    ("request_", "runs"), [("charge room 3 for lunch", False), ("charge room 3 for lunch, £3", True)]
)
def test_a_number_that_was_said_once_gives_one_value(monkeypatch, request_, runs):
    doubting(monkeypatch, "pounds", 0.6)
    assert bool(converse((request_, 'charge_room(room=3, item="lunch", pounds=3)'), box=HOTEL)[0]) == runs


def test_a_look_keeps_the_items_that_were_mentioned(monkeypatch):
    def find_recipe(ingredients: list[str]):
        """Find a recipe."""

    doubting(monkeypatch, '"tomato"', 0.1)
    turn = "find a recipe with pasta and cheese", 'find_recipe(ingredients=["pasta", "cheese", "tomato"])'
    assert converse(turn, box=Toolbox([find_recipe]))[0] == [("find_recipe", {"ingredients": ["pasta", "cheese"]})]


def test_a_message_gets_back_the_time_that_it_lost_in_rewording(monkeypatch):
    fill = Engine.fill

    async def copy(self, prompt, grammar, limit):
        is_text = prompt.slot != CALLING_SLOT and prompt.rest.endswith("text =")
        return Filled(' "she can come after four"', [], True) if is_text else await fill(self, prompt, grammar, limit)

    monkeypatch.setattr(Engine, "fill", copy)
    calls, _ = converse(("text Jo that she can come after four", 'send_text(to="Jo", text="Jo can come")'))
    assert calls == [("send_text", {"to": "Jo", "text": "she can come after four"})]


@pytest.mark.parametrize(("answer", "size"), [("table 4, large", "large"), ("table 4", "small")])
def test_an_answer_may_change_a_choice_that_the_description_has(answer, size):
    def order_coffee(size: Literal["small", "large"], table: int):
        """Order a small to large coffee."""

    first = "order a small coffee", 'order_coffee(size="small", table=null)'
    calls, _ = converse(first, (answer, 'order_coffee(size="large", table=4)'), box=Toolbox([order_coffee]))
    assert calls == [("order_coffee", {"size": size, "table": 4})]


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("when's the next 38?", ["38"]),
        ("text 07700 that it's room twelve", ["07700", "12"]),
        ("release 1.2.3 of v2", []),
        ("a timer for 10 minutes", []),
        ("wake me at half past 7", []),
    ],
)
def test_text_may_be_bare_digits_only_for_a_number_that_stands_alone(text, bare):
    assert lone_numbers(text) == bare


def test_a_word_that_only_points_is_no_value(monkeypatch):
    fill = Engine.fill

    async def take_more(self, prompt, grammar, limit):
        return Filled(' "more"', [], True) if literal('"more"') in grammar else await fill(self, prompt, grammar, limit)

    monkeypatch.setattr(Engine, "fill", take_more)
    calls, reply = converse(
        ("charge room 4 for more, 9 pounds", 'charge_room(room=4, item="wine", pounds=9)'), box=HOTEL
    )
    assert calls == [] and reply.endswith("?")


@pytest.mark.parametrize(("request_", "runs"), [("put something on the board", False), ("we are out of milk", True)])
def test_an_order_is_not_its_own_text(request_, runs):
    def post_to_board(text: str):
        """Post a message."""

    assert bool(converse((request_, f'post_to_board(text="{request_}")'), box=Toolbox([post_to_board]))[0]) == runs
