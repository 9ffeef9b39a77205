"""The prompt that has the model choose calls: a worked example, the tools, and the last few turns.

It is plain text, with no chat template. That takes half the tokens a turn, and the model chooses no worse.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from deftool.assistant.models.base import Message
from deftool.assistant.models.local.grounding import is_echo
from deftool.assistant.models.local.notation import one_line, write_call, write_tool
from deftool.assistant.models.local.plan import CANNOT, CHAT, Plan, plan_of
from deftool.core import Tool

RESULT_CHARACTERS = 160
RESULT_CHARACTERS_TO_ACT_ON = 600
REMEMBERED_TURNS = 3

WAYS_OUT = f"""\
# The user only chats, comments or tells of the past.
{CHAT}()
# No function above does what the user wants.
{CANNOT}()
"""
EXAMPLE = f"""\
Turn each thing that the user says into calls of the listed functions. Take every value from the user's own words, \
and write null for a value that they did not give. If they only chat, comment or tell of the past, write {CHAT}(). \
If they want something that no listed function does, write {CANNOT}().

## Functions
# Search the library for a book.
find_book(title)
# Lend a book to a member.
lend_book(title, member)
# Heat the sauna.
heat_sauna(degrees: int)
# Read the sauna's temperature.
sauna_temperature()
# Start or stop the pool's pump.
switch_pump(action: "start"|"stop")
# Turn the floodlights on or off.
floodlights(lit: bool)
# Reserve a court.
book_court(sport: "tennis"|"squash", when, minutes: int=null)
{WAYS_OUT}
## Conversation
User: evening, how's it going
Call: {CHAT}()
User: have we got Moby Dick or Emma?
Call: find_book(title="Moby Dick"); find_book(title="Emma")
User: let Sam borrow the first one
Call: lend_book(title="Moby Dick", member="Sam")
User: oh and Emma too
Call: lend_book(title="Emma", member="Sam")
User: such a good book, that
Call: {CHAT}()
User: fire up the sauna
Call: heat_sauna(degrees=null)
Question: How hot should it be?
User: eighty
Call: heat_sauna(degrees=80)
User: floodlights off
Call: floodlights(lit=false)
User: heat my lunch
Call: {CANNOT}()
User: we played squash at 6 on Monday
Call: {CHAT}()
User: kill the pump and get me a tennis court for an hour, Friday at half five
Call: switch_pump(action="stop"); book_court(sport="tennis", when="Friday at half five", minutes=60)
User: is tennis hard to learn?
Call: {CHAT}()
User: sauna down by 5
Call: sauna_temperature();
Result: 78
Call: heat_sauna(degrees=73)
User: a touch warmer
Call: heat_sauna(degrees=null)
Question: How hot should it be?
User: never mind
Call: {CHAT}()
User: Leih das Buch Die Räuber aus
Call: lend_book(title="Die Räuber", member=null)
Question: An wen?
User: start the pump and drain the pool
Call: switch_pump(action="start"); {CANNOT}()
User: book a court for noon
Call: book_court(sport=null, when="noon")
"""
# What the stock tools' descriptions do not get across. Each is shown if all of its tools are offered.
STOCK_EXAMPLES = {
    ("get_weather",): """\
User: will I want an umbrella
Call: get_weather()
User: and on Monday?
Call: get_weather(day="Monday")
""",
    ("set_timer", "change_timer", "list_timers", "cancel_timer"): """\
User: tea, 4 minutes
Call: set_timer(length="4 minutes", label="tea")
User: sorry, make it six
Call: change_timer(to="six")
User: how's the tea doing, nearly done?
Call: list_timers(name="tea")
User: metti un timer di mezz'ora
Call: set_timer(length="mezz'ora")
User: get rid of all the alarms
Call: cancel_timer(name="all the alarms")
""",
    ("set_reminder", "set_alarm", "change_timer"): """\
User: remind me to book the MOT
Call: set_reminder(text="book the MOT", when=null)
Question: When?
User: Friday at 9
Call: set_reminder(text="book the MOT", when="Friday at 9")
User: no, 10
Call: change_timer(to="10")
User: weck mich übermorgen um sechs
Call: set_alarm(when="übermorgen um sechs")
User: prod me in an hour about the parcel
Call: set_reminder(text="the parcel", when="in an hour")
User: I mustn't forget to ring Pat, Monday at ten
Call: set_reminder(text="ring Pat", when="Monday at ten")
""",
    ("calculate", "convert_units"): """\
User: what's 20% of 65
Call: calculate(expression="20% of 65")
Result: 13
User: share that between five
Call: calculate(expression="13 / 5")
User: tiles are 4.50 a box, what do nine boxes come to
Call: calculate(expression="9 * 4.50")
User: how many km is 3 miles
Call: convert_units(amount="3 miles", to="km")
""",
    ("look_up",): """\
User: who painted the Night Watch
Call: look_up(topic="The Night Watch")
""",
    ("set_temperature", "dim_light"): """\
User: heating down by one
Call: set_temperature(degrees="down by one")
User: porch light a bit brighter
Call: dim_light(name="porch light", percent="a bit brighter")
""",
    ("remember", "recall", "forget"): """\
User: what size shoe is Mia?
Call: recall(about="Mia shoe size")
User: my passport is in the top drawer now
Call: remember(fact="my passport is in the top drawer now")
User: where did I put the tent
Call: recall(about="tent")
User: you can forget the thing about Mia's shoes
Call: forget(fact="Mia's shoes")
""",
}

Turn = Sequence[Message]


def calling_prefix(tools: Sequence[Tool]) -> str:
    names = {tool.name for tool in tools}
    examples = "".join(text for needed, text in STOCK_EXAMPLES.items() if names.issuperset(needed))
    listed = "".join(f"{write_tool(tool)}\n" for tool in tools)
    return f"{EXAMPLE}\n## Functions\n{listed}{WAYS_OUT}\n## Conversation\n" + (
        f"{examples}\n## Conversation\n" if examples else ""
    )


def split_turns(messages: Sequence[Message]) -> list[Turn]:
    starts = [index for index, message in enumerate(messages) if message.role == "user"]
    return [messages[start:end] for start, end in pairwise([*starts, len(messages)])]


def remembered(earlier: Sequence[Turn]) -> list[Turn]:
    """The last turn, the questions that led to it, and a few in which a call worked. The rest cannot mislead."""
    start = len(earlier) - 1
    while start > 0 and len(earlier) - start < REMEMBERED_TURNS and question_in(earlier[start - 1]):
        start -= 1
    start = max(start, 0)
    worked = [turn for turn in earlier[:start] if any(r.ok for message in turn for _, r in message.results)]
    # Moving the start makes the model read all that follows again, so it moves in strides.
    return [*worked[max(len(worked) - 1, 0) // REMEMBERED_TURNS * REMEMBERED_TURNS :], *earlier[start:]]


def question_in(turn: Turn) -> str:
    """What the assistant asked at the end of a finished turn, if anything."""
    return turn[-1].text.strip() if turn[-1].role == "assistant" and turn[-1].text.rstrip().endswith("?") else ""


def write_turn(turn: Turn, *, running: bool = False) -> str:
    return "".join(f"{line}\n" for line in _lines(turn, running))


def _lines(turn: Turn, running: bool) -> Iterator[str]:
    yield f"User: {one_line(turn[0].text)}"
    rounds = [message.results for message in turn if message.role == "tool"]
    question = "" if running else question_in(turn)
    for results in rounds:
        goes_on = running or results is not rounds[-1]
        yield f"Call: {'; '.join(write_call(call) for call, _ in results)}{';' if goes_on else ''}"
        for call, result in results:
            if goes_on or not (is_echo(result, call) or result.text in question):
                yield f"Result: {one_line(result.text, RESULT_CHARACTERS_TO_ACT_ON if running else RESULT_CHARACTERS)}"
    plan = plan_of(turn[-1]) or Plan()
    if not running and (plan.held or not rounds):
        yield f"Call: {write_call(plan.held) if plan.held else f'{CANNOT if plan.cannot else CHAT}()'}"
    if question:
        yield f"Question: {one_line(question[-RESULT_CHARACTERS:])}"
