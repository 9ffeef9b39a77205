"""Which of a proposed call's arguments the user gave, and which are the model's guesses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from deftool.assistant.language.amounts import amounts, days_named, has_its_sign, numerals, steps, with_numerals
from deftool.assistant.language.cues import later_times, on_or_off
from deftool.assistant.language.quantities import in_other_units, quantities, unit_in
from deftool.assistant.language.words import words
from deftool.assistant.models.local.caller import Proposal
from deftool.assistant.models.local.checks import LIKELY, SURE, UNLIKELY
from deftool.assistant.models.local.effects import is_repeatable
from deftool.assistant.models.local.grounding import CLOCK, DATE, FILLER, ValueSources, leaves, stems, written
from deftool.assistant.models.local.notation import choices, is_numeric, ordered_properties
from deftool.assistant.models.local.rereading import reread, spans
from deftool.assistant.models.local.server import LlamaServer
from deftool.core import Call, Tool
from deftool.search import spaced, tool_text

Origin = Literal["given", "unsure", "guessed"]
# In the name of a tool or a parameter that takes a change, and not a level.
BY_STEPS = frozenset(words("by add increase decrease raise lower extend step steps delta adjust offset move skip seek"))
IDLE = frozenset(words("now just again right quickly thanks miles ok okay"))  # Words that choose nothing.
IDENTIFIERS = frozenset(words("id number no ticket ref reference code index order job"))
REPEATING = frozenset(words("same again that meme encore mismo misma gleiche nochmal stesso stessa mesmo mesma"))
ELLIPTIC_WORDS = 4  # So short a request, as "and the hall", repeats all that it does not change.
CHOSEN = 0.85  # The share from which a choice that was not named counts as meant.
CARRIED = 0.7  # The probability from which a value of an earlier turn counts as meant.
MOST_TRIED = 3  # Parameters for something that was dropped, at a second each.
SECOND_READING = 0.15  # The least probability of a second reading.


@dataclass(frozen=True, kw_only=True)
class Vetted:
    """A call that is not complete needs its required values that are None or, with none of those, a yes."""

    call: Call
    is_complete: bool


async def vet(server: LlamaServer, proposal: Proposal, sources: ValueSources) -> Vetted:
    """A guess gets a second reading. If it stays one and its parameter is optional, the default holds."""
    schema, settled = proposal.tool.parameters, _settled(proposal, sources)
    proposal = replace(proposal, call=replace(proposal.call, arguments=_new_items(proposal, sources) | settled))
    arguments: dict[str, Any] = {}
    unsure: list[str] = []
    for key, value in proposal.call.arguments.items():
        is_required = key in schema.get("required", ())
        if value is None and (value := await _overlooked(server, proposal, key, sources)) is not None:
            settled[key] = value
        if value in (None, "", []) or (not is_required and value == schema["properties"][key].get("default")):
            arguments |= {key: None} if is_required else {}
            continue
        value, origin = (value, "given") if key in settled else await _read_twice(server, proposal, key, sources)
        if origin == "given" or (origin == "unsure" and is_required):
            arguments[key] = value
            unsure += [key] * (origin == "unsure" and proposal.acts)
        elif is_required:
            arguments[key] = None
    is_whole = all(
        proposal.call.arguments[key] is None and {"type": "null"} in schema["properties"][key].get("anyOf", ())
        for key, value in arguments.items()
        if value is None
    )
    if not is_whole:  # An answer settles all that is not asked about.
        arguments |= dict.fromkeys(unsure)
    return Vetted(call=Call(name=proposal.tool.name, arguments=arguments), is_complete=is_whole and not unsure)


def _settled(proposal: Proposal, sources: ValueSources) -> dict[str, Any]:
    """The values of a held call stand, but for one that the answer itself gives anew."""
    if not sources.held or sources.held.name != proposal.tool.name:
        return {}
    answer, written_now = ValueSources(asked=sources.answer, today=sources.today), proposal.call.arguments
    return {
        key: value
        for key, value in sources.held.arguments.items()
        if value is not None and not (written_now.get(key) not in (None, value) and answer.give(written_now[key]))
    }


def _new_items(proposal: Proposal, sources: ValueSources) -> dict[str, Any]:
    """The arguments. For "oh and butter" the model may write the whole list again, and it would be added twice."""
    arguments = dict(proposal.call.arguments)
    if proposal.acts and not (is_repeatable(proposal.tool) or _repeats(sources, is_short=False)):
        for key, value in arguments.items():
            if isinstance(value, list) and sources.give(value):
                arguments[key] = list(filter(sources.alone.give, value)) or value
    return arguments


async def _overlooked(server: LlamaServer, proposal: Proposal, key: str, sources: ValueSources) -> Any:
    """A value that the user gave, though the model wrote, without being sure, that they had not."""
    if proposal.sureness[key] > SURE or choices(proposal.tool.parameters["properties"][key]):
        return None
    reading, probability = await reread(server, proposal.tool, key, sources.asked, _candidates(proposal, key, sources))
    return reading if probability > LIKELY else None


async def _read_twice(server: LlamaServer, proposal: Proposal, key: str, sources: ValueSources) -> tuple[Any, Origin]:
    schema, value = proposal.tool.parameters, proposal.call.arguments[key]
    is_choice = bool(choices(schema["properties"][key]))
    if (origin := (_origin_of_choice if is_choice else _origin)(proposal, key, sources)) == "given":
        return value, origin
    reading, probability = await reread(server, proposal.tool, key, sources.asked, _candidates(proposal, key, sources))
    # Between choices, it only finds one that was named, or bears out a needed one.
    is_named = stems(spaced(str(reading))) <= stems(sources.asked)
    is_sound = not is_choice or is_named or (reading == value and key in schema.get("required", ()))
    return (reading, "given") if reading is not None and probability > SECOND_READING and is_sound else (value, origin)


async def with_dropped(server: LlamaServer, tool: Tool, call: Call, dropped: str, sources: ValueSources) -> Call:
    """The call with an amount or a time that it had left out, if one of its unused parameters is for that."""
    has_a_count = any(map(is_numeric, tool.parameters.get("properties", {}).values()))
    if not has_a_count and (counted := _with_quantities(call, sources.asked)):
        return counted
    numbers = amounts(dropped) | in_other_units(dropped)
    offers: dict[str, Sequence[Any]] = {
        "string": [span for span in spans(sources.asked) if stems(with_numerals(span)) & stems(dropped.split()[0])],
        "number": _as_written(numbers, whole=False),
        "integer": _as_written(numbers, whole=True),
    }
    when = call.arguments.get("when")
    if isinstance(when, str) and [dropped] == [*sources.days] and not days_named(when, sources.today):
        return replace(call, arguments={**call.arguments, "when": f"{dropped} {when}"})
    # A number that was only carried over, as the room is in "the same in six", gives way to one that was said.
    carried = [
        k for k, value in call.arguments.items() if isinstance(value, int | float) and not sources.alone.give(value)
    ]
    schemas = ordered_properties(tool.parameters)
    found: list[tuple[float, str, Any]] = []
    for key in [*carried, *(key for key in schemas if key not in call.arguments)][:MOST_TRIED]:
        first = schemas[key].get("anyOf", [schemas[key]])[0]
        candidates = () if {"enum", "format"} & first.keys() else offers.get(first.get("type"), ())
        if key in ("day", "when") and dropped in sources.days and candidates:
            return replace(call, arguments={**call.arguments, key: dropped})
        reading, probability = await reread(server, tool, key, sources.asked, candidates)
        if reading is not None and probability > 2 * SECOND_READING:
            found.append((probability, key, reading))
    return replace(call, arguments=call.arguments | {key: reading for _, key, reading in sorted(found)[-1:]})


def _with_quantities(call: Call, said: str) -> Call | None:
    """The call with the quantities that were said of its items, as in "six eggs" and "two tins of beans"."""

    def whole(item: Any) -> Any:
        found = re.search(rf"(\S+) (?:\S+ of )?{re.escape(str(item))}\b", said, re.I)
        return found[0] if found and isinstance(item, str) and numerals(with_numerals(found[1])) else item

    arguments = {
        key: list(map(whole, value)) if isinstance(value, list) else whole(value) if key == "item" else value
        for key, value in call.arguments.items()
    }
    return replace(call, arguments=arguments) if arguments != call.arguments else None


def _candidates(proposal: Proposal, key: str, sources: ValueSources) -> list[Any]:
    """What the user's words offer for a parameter. A value that has to be written in some format has none."""
    value, schema = proposal.call.arguments[key], proposal.tool.parameters["properties"][key]
    others, spare = _others(proposal, key), _spare_words(proposal, key, sources)
    if choices(schema):  # A second reading leans to the first choice, so the model's own goes last.
        return sorted(choices(schema), key=lambda each: each == value) * _may_say_a_choice(proposal, key, sources)
    kinds = {each.get("type") for each in schema.get("anyOf", [schema])}
    if isinstance(value, int | float) or (value is None and is_numeric(schema)):
        unused = amounts(sources.asked) - amounts(others) - steps(sources.asked)
        converted = in_other_units(sources.asked, unit) if (unit := unit_in(spaced(key))) else set()
        offered = converted or (unused and unused | in_other_units(sources.asked))
        return _as_written({n for n in offered if has_its_sign(n, sources.asked)}, whole="number" not in kinds)
    has_format = {"format", "pattern"} & schema.keys() or DATE.search(str(value)) or CLOCK.fullmatch(str(value))
    if has_format or not (isinstance(value, str) or (value is None and "string" in kinds)):
        return []
    return [span for span in spans(sources.asked) if stems(with_numerals(span)) & spare]


def _as_written(numbers: set[float], *, whole: bool) -> list[float]:
    return [int(n) if n == int(n) else n for n in sorted(numbers) if n == int(n) or not whole]


def _others(proposal: Proposal, key: str) -> str:
    return written([Call(name="", arguments={k: v for k, v in proposal.call.arguments.items() if k != key})])


def _spare_words(proposal: Proposal, key: str, sources: ValueSources) -> set[str]:
    """Those that could give a value, since they neither name the tool nor give another value."""
    other_keys = " ".join(spaced(each) for each in proposal.call.arguments if each != key)
    taken = with_numerals(f"{tool_text(proposal.tool).name} {other_keys} {_others(proposal, key)}")
    return stems(with_numerals(sources.asked), FILLER - {"on"} | IDLE) - stems(taken)


def _may_say_a_choice(proposal: Proposal, key: str, sources: ValueSources) -> bool:
    """A day is said only by naming one."""
    value = str(proposal.call.arguments[key])
    is_day = value.lower() == "today" or later_times(value)
    return bool(sources.days if is_day else _spare_words(proposal, key, sources))


def _origin(proposal: Proposal, key: str, sources: ValueSources) -> Origin:
    value, sureness = proposal.call.arguments[key], proposal.sureness[key]
    is_required = key in proposal.tool.parameters.get("required", ())
    if _is_in_the_wrong_unit(value, key, sources):
        return "guessed"
    if not proposal.acts:  # A wrong look costs little, and "the capital of France" may rightly become "Paris".
        if sources.give(value) or sureness > SURE:
            return "given"
        return "unsure" if sureness > UNLIKELY and not isinstance(value, int | float) else "guessed"
    is_turned_round = isinstance(value, int | float) and not has_its_sign(value, f"{sources.asked} {sources.results}")
    if is_turned_round or _is_step_taken_for_level(proposal, key, sources):
        return "guessed"
    if sources.alone.give(value):
        # Text counts as said if most of its words were, and "page.pdf" is not said by "this page".
        is_shaky = isinstance(value, str) and sureness < UNLIKELY and not (is_required and len(value.split()) > 2)
        return "guessed" if is_shaky and not (is_required and value.casefold() in sources.asked.casefold()) else "given"
    if sureness < (CARRIED if sources.give(value) else LIKELY) or _is_left_over(value, key, sources):
        return "guessed"
    return "given" if sources.give(value) else "unsure" if isinstance(value, list | dict) else "guessed"


def _is_left_over(value: Any, key: str, sources: ValueSources) -> bool:
    """Whether it is an earlier call's amount, which a new request did not ask for. "Book him in" names no hour."""
    name = words(spaced(key))
    # "Room two" and "ticket 41" name a thing, which "them" or "it" may point to.
    named = re.search(rf"\b{' '.join(name)} {re.escape(str(value))}\b", with_numerals(sources.earlier), re.I)
    is_label = named or not IDENTIFIERS.isdisjoint(name)
    is_an_amount = isinstance(value, int | float) and not is_label
    is_short = len(words(sources.asked)) <= ELLIPTIC_WORDS
    return is_an_amount and value in sources.known - numerals(sources.results) and not _repeats(sources, is_short)


def _repeats(sources: ValueSources, is_short: bool) -> bool:
    return sources.corrects or is_short or not REPEATING.isdisjoint(words(sources.asked))


def _is_in_the_wrong_unit(value: Any, key: str, sources: ValueSources) -> bool:
    """As when "two hours" would give minutes=2."""
    if not isinstance(value, int | float) or not (unit := unit_in(spaced(key))):
        return False
    same_kind = [each for each in quantities(sources.asked) if each.unit.kind == unit.kind]
    misread = {each.amount for each in same_kind} | (in_other_units(sources.asked) if same_kind else set())
    return value in misread - in_other_units(sources.asked, unit)


def _is_step_taken_for_level(proposal: Proposal, key: str, sources: ValueSources) -> bool:
    """As when "up by two" would set the heating to 2."""
    bare = [leaf for leaf in leaves(proposal.call.arguments[key]) if str(leaf).lstrip("-").replace(".", "").isdigit()]
    levels = numerals(" ".join(str(leaf) for leaf in bare if not (isinstance(leaf, str) and leaf[0] == "-")))
    takes_change = BY_STEPS & {*words(tool_text(proposal.tool).name), *words(spaced(key))}
    return bool(levels & steps(sources.answer or sources.asked)) and not takes_change


def _origin_of_choice(proposal: Proposal, key: str, sources: ValueSources) -> Origin:
    """A choice may be said in other words, as "kill it" says "stop". But some word has to say it."""
    value: Any = proposal.call.arguments[key]
    sureness, said = proposal.sureness[key], stems(sources.asked)
    is_switch = isinstance(value, bool) and key in proposal.tool.parameters.get("required", ())
    if is_switch and (switched := on_or_off(sources.asked)) is not None:
        return "given" if value == switched else "guessed"
    name = stems(spaced(key if isinstance(value, bool) else str(value)))
    if name and name <= said and (sureness > UNLIKELY or not isinstance(value, bool)):
        return "given"
    if not proposal.acts:
        return "given" if sureness > LIKELY else "guessed"
    is_known = bool(name) and name <= stems(f"{sources.results} {sources.earlier}")
    is_said = is_known or _may_say_a_choice(proposal, key, sources) or is_switch
    return "given" if sureness > CHOSEN and is_said else "guessed"
