"""What becomes of an amount or a time that the user gave and a call leaves out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from deftool.assistant.language.amounts import amounts, days_named, numerals, with_numerals
from deftool.assistant.language.cues import has_a_subject, phrases
from deftool.assistant.language.quantities import in_other_units, quantities
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.checks import KIND, LIKELY
from deftool.assistant.models.local.grounding import A_TIME, NEGATION, ValueSources, stems
from deftool.assistant.models.local.notation import is_numeric, ordered_properties
from deftool.assistant.models.local.rereading import SECOND_READING, as_written, reread, spans
from deftool.assistant.models.local.server import LlamaServer
from deftool.core import Call, Tool
from deftool.search import STOP_WORDS

MOST_TRIED = 3  # Parameters for something that was dropped, at a second each.


async def with_dropped(server: LlamaServer, tool: Tool, call: Call, dropped: str, sources: ValueSources) -> Call:
    """The call with an amount or a time that it had left out, if one of its unused parameters is for that."""
    has_a_count = any(map(is_numeric, tool.parameters.get("properties", {}).values()))
    if not has_a_count and (counted := _with_quantities(call, sources.asked)):
        return counted
    if copied := await _with_own_words(server, tool, call, dropped, sources):
        return copied
    numbers = amounts(dropped) | in_other_units(dropped)
    offers: dict[str, Sequence[Any]] = {
        "string": [span for span in spans(sources.asked) if stems(with_numerals(span)) & stems(dropped.split()[0])],
        "number": as_written(numbers, whole=False),
        "integer": as_written(numbers, whole=True),
    }
    if when := _dayless_time(call, sources):
        said = phrases(sources.asked)
        beside = [each for each in said if (when in each or len(said) == 1) and not NEGATION.search(each)]
        if [dropped] == [*sources.days] and stems(dropped) <= stems(" ".join(beside)) and not quantities(when):
            return replace(call, arguments={**call.arguments, "when": f"{dropped} {when}"})
    # A number that was only carried over, as the room is in "the same in six", gives way to a bare one that was said.
    is_bare = not (quantities(dropped) or A_TIME.search(with_numerals(sources.asked)))
    numeric = (key for key, value in call.arguments.items() if isinstance(value, int | float))
    carried = [key for key in numeric if is_bare and not sources.alone.give(call.arguments[key])]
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


async def still_dropped(server: LlamaServer, text: str, calls: Sequence[Call], sources: ValueSources) -> str:
    """What the calls leave out, but not of a remark that leads up to the request: "it's 30 in here, open the vent"."""
    said = phrases(text)
    values = stems(grounding.written(calls), STOP_WORDS)
    lead_in = list(takewhile(lambda phrase: not stems(with_numerals(phrase)) & values, said[:-1]))
    has_a_day = days_named(grounding.written(calls), sources.today)
    needs_a_day = any(_dayless_time(call, sources) for call in calls)
    for phrase in filter(has_a_subject, lead_in) if not text.rstrip(".!").endswith(" then") else ():
        dropped = grounding.dropped(phrase, calls, sources)
        if dropped in sources.days and (has_a_day or needs_a_day):
            is_an_aside = not needs_a_day  # As in "I'm out Friday, make it Sunday".
        else:
            is_an_aside = bool(dropped) and (await KIND.ask(server, phrase))["remark"] > LIKELY
        if is_an_aside:
            said.remove(phrase)
    return grounding.dropped(", ".join(said), calls, sources)


async def _with_own_words(
    server: LlamaServer, tool: Tool, call: Call, dropped: str, sources: ValueSources
) -> Call | None:
    """The call with a message as it was said, if the model lost `dropped` when it reworded that."""
    said = sources.asked
    for key, value in call.arguments.items():
        if grounding.is_free_text(value) and value.casefold().rstrip(".!?") not in said.casefold():
            others = grounding.written([replace(call, arguments={**call.arguments, key: None})])
            kept = stems(value, STOP_WORDS) & stems(said) - stems(others)
            # A message runs to the end of the request, so no shorter reading can be all of it.
            endings = [span for span in spans(said) if said.rstrip(".!? ").endswith(span) and kept <= stems(span)]
            reading, probability = await reread(server, tool, key, said, endings if kept else ())
            if reading and probability > SECOND_READING and dropped in with_numerals(reading):
                return replace(call, arguments={**call.arguments, key: reading})
    return None


def _dayless_time(call: Call, sources: ValueSources) -> str:
    when = call.arguments.get("when")
    return when if isinstance(when, str) and not days_named(when, sources.today) else ""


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
