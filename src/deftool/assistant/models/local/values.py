"""Which of a proposed call's arguments the user gave, and which are the model's guesses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from deftool.assistant.language.amounts import amounts, has_its_sign, numerals, steps, with_numerals
from deftool.assistant.language.cues import later_times, on_or_off
from deftool.assistant.language.quantities import in_other_units, quantities, unit_in
from deftool.assistant.language.words import words
from deftool.assistant.models.local.caller import Proposal
from deftool.assistant.models.local.checks import LIKELY, SURE, UNLIKELY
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
FRAGMENT_WORDS = 4  # So short a request, as "and the hall", repeats all that it does not change.
CHOSEN = 0.85  # The share from which a choice that was not named counts as meant.
MOST_TRIED = 3  # Parameters for something that was dropped, at a second each.
SECOND_READING = 0.15  # The least probability of a second reading.


@dataclass(frozen=True, kw_only=True)
class Vetted:
    """A call that is not complete needs its required values that are None or, with none of those, a yes."""

    call: Call
    is_complete: bool


async def vet(server: LlamaServer, proposal: Proposal, sources: ValueSources) -> Vetted:
    """A guess gets a second reading. If it stays one and its parameter is optional, the default holds."""
    schema, unsure = proposal.tool.parameters, False
    arguments: dict[str, Any] = {}
    for key, value in proposal.call.arguments.items():
        is_required = key in schema.get("required", ())
        if value in (None, "", []) or (not is_required and value == schema["properties"][key].get("default")):
            arguments |= {key: None} if is_required else {}
            continue
        origin = (_origin_of_choice if choices(schema["properties"][key]) else _origin)(proposal, key, sources)
        if origin != "given":
            candidates = _candidates(proposal, key, sources)
            reading, probability = await reread(server, proposal.tool, key, sources.asked, candidates)
            # Between choices it leans to the first, so it only finds one that was named, or bears out a needed one.
            is_sound = stems(spaced(str(reading))) <= stems(sources.asked) or (reading == value and is_required)
            if (
                reading is not None
                and probability > SECOND_READING
                and (is_sound or not choices(schema["properties"][key]))
            ):
                value, origin = reading, "given"
        if origin == "given" or (origin == "unsure" and is_required):
            arguments[key], unsure = value, unsure or (origin == "unsure" and proposal.acts)
        elif is_required:
            arguments[key] = None
    is_whole = all(
        proposal.call.arguments[key] is None and {"type": "null"} in schema["properties"][key].get("anyOf", ())
        for key, value in arguments.items()
        if value is None
    )
    return Vetted(call=Call(name=proposal.tool.name, arguments=arguments), is_complete=is_whole and not unsure)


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
    unused = [(key, part) for key, part in ordered_properties(tool.parameters).items() if key not in call.arguments]
    for key, part in unused[:MOST_TRIED]:
        first = part.get("anyOf", [part])[0]
        candidates = () if {"enum", "format"} & first.keys() else offers.get(first.get("type"), ())
        if key in ("day", "when") and dropped in sources.days and candidates:
            return replace(call, arguments={**call.arguments, key: dropped})
        reading, probability = await reread(server, tool, key, sources.asked, candidates)
        if reading is not None and probability > 2 * SECOND_READING:
            return replace(call, arguments={**call.arguments, key: reading})
    return call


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
    if choices(schema):
        return choices(schema) if _may_say_a_choice(proposal, key, sources) else []
    if isinstance(value, int | float):
        unused = amounts(sources.asked) - amounts(others) - steps(sources.asked)
        converted = in_other_units(sources.asked, unit) if (unit := unit_in(spaced(key))) else set()
        offered = converted or (unused and unused | in_other_units(sources.asked))
        return _as_written({n for n in offered if has_its_sign(n, sources.asked)}, whole=isinstance(value, int))
    has_format = {"format", "pattern"} & schema.keys() or DATE.search(str(value)) or CLOCK.fullmatch(str(value))
    if has_format or not isinstance(value, str):
        return []
    return [span for span in spans(sources.asked) if stems(span) & spare]


def _as_written(numbers: set[float], *, whole: bool) -> list[float]:
    return [int(n) if n == int(n) else n for n in sorted(numbers) if n == int(n) or not whole]


def _others(proposal: Proposal, key: str) -> str:
    return written([Call(name="", arguments={k: v for k, v in proposal.call.arguments.items() if k != key})])


def _spare_words(proposal: Proposal, key: str, sources: ValueSources) -> set[str]:
    """Those that could give a value, since they neither name the tool nor give another value."""
    return stems(sources.asked, FILLER - {"on"} | IDLE) - stems(
        f"{tool_text(proposal.tool).name} {_others(proposal, key)}"
    )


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
    if replace(sources, follows_up=False).give(value):
        # Text counts as said if most of its words were, and "page.pdf" is not said by "this page".
        is_shaky = isinstance(value, str) and sureness < UNLIKELY and not (is_required and len(value.split()) > 2)
        return "guessed" if is_shaky and not (is_required and value.casefold() in sources.asked.casefold()) else "given"
    if sureness < LIKELY or _is_left_over(value, key, sources):
        return "guessed"
    return "given" if sources.give(value) else "unsure" if isinstance(value, list | dict) else "guessed"


def _is_left_over(value: Any, key: str, sources: ValueSources) -> bool:
    """Whether it is an earlier call's amount, which a new request did not ask for. "Book him in" names no hour."""
    said = words(sources.asked)
    repeats = sources.corrects or len(said) <= FRAGMENT_WORDS or not REPEATING.isdisjoint(said)
    is_an_amount = isinstance(value, int | float) and IDENTIFIERS.isdisjoint(words(spaced(key)))
    return is_an_amount and value in sources.known - numerals(sources.results) and not repeats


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
