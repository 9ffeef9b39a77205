"""The arguments that a proposed call keeps: those that the user gave, on a first reading or a second."""

from dataclasses import dataclass, replace
from typing import Any

from deftool.assistant.language.amounts import amounts, has_its_sign, numerals, steps, with_numerals
from deftool.assistant.language.quantities import in_other_units, unit_in
from deftool.assistant.language.words import words
from deftool.assistant.models.local.caller import Proposal
from deftool.assistant.models.local.checks import LIKELY, SURE, UNLIKELY
from deftool.assistant.models.local.effects import is_repeatable
from deftool.assistant.models.local.grounding import CLOCK, DATE, ValueSources, stems, unexplained
from deftool.assistant.models.local.notation import choices, is_numeric
from deftool.assistant.models.local.origins import (
    Origin,
    is_the_order,
    may_say_a_choice,
    origin_of,
    other_values,
    repeats,
    spare_words,
)
from deftool.assistant.models.local.rereading import SECOND_READING, as_written, reread, spans
from deftool.assistant.models.local.server import LlamaServer
from deftool.core import Call
from deftool.search import STOP_WORDS, spaced


@dataclass(frozen=True, kw_only=True)
class Vetted:
    """A call that is not complete needs its required values that are None or, with none of those, a yes."""

    call: Call
    is_complete: bool


async def vet(server: LlamaServer, proposal: Proposal, sources: ValueSources) -> Vetted:
    """A guess gets a second reading. If it stays one and its parameter is optional, the default holds."""
    schema, settled = proposal.tool.parameters, _mentioned_items(proposal, sources) | _settled(proposal, sources)
    proposal = replace(proposal, call=replace(proposal.call, arguments=_new_items(proposal, sources) | settled))
    arguments: dict[str, Any] = {}
    unsure: list[str] = []
    for key in [key for key, value in proposal.call.arguments.items() if value is None]:
        if (found := await _overlooked(server, proposal, key, sources)) is not None:
            settled[key] = found  # At once, so that the same words give no second value.
            proposal = replace(proposal, call=replace(proposal.call, arguments=proposal.call.arguments | {key: found}))
    for key, value in proposal.call.arguments.items():
        is_required = key in schema.get("required", ())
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
    answer, held = ValueSources(asked=sources.answer, today=sources.today), sources.held.arguments
    answers = [value for key, value in proposal.call.arguments.items() if held.get(key) is None]
    said = words(with_numerals(sources.answer))

    def is_given_anew(key: str) -> bool:
        value = proposal.call.arguments.get(key)
        if value in (None, held[key]) or (value in answers and said.count(str(value)) < 2):
            return False
        is_choice = choices(proposal.tool.parameters["properties"][key])  # It may have been said in other words.
        return may_say_a_choice(proposal, key, answer) if is_choice else answer.give(value)

    return {key: value for key, value in held.items() if value is not None and not is_given_anew(key)}


def _mentioned_items(proposal: Proposal, sources: ValueSources) -> dict[str, Any]:
    """The lists of a look that need no more vetting, as each item was mentioned. A doubted one is cut down to that."""
    said, lists = stems(sources.asked, STOP_WORDS), {}
    after_the_verb = sources.asked.partition(" ")[2]
    for key, value in proposal.call.arguments.items() if not proposal.acts else ():
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            mentioned = [each for each in value if stems(spaced(each)) & said or sources.give(each)]
            # What looks made up may be a word in another form, as "eggplant" is of "aubergine".
            is_word_left = unexplained(after_the_verb, [proposal.call], [proposal.tool])
            if mentioned and (mentioned == value or (proposal.sureness[key] < UNLIKELY and not is_word_left)):
                lists[key] = mentioned
    return lists


def _new_items(proposal: Proposal, sources: ValueSources) -> dict[str, Any]:
    """The arguments. For "oh and butter" the model may write the whole list again, and it would be added twice."""
    arguments = dict(proposal.call.arguments)
    if proposal.acts and not (is_repeatable(proposal.tool) or repeats(sources, is_short=False)):
        earlier = [call.arguments for call in sources.made if call.name == proposal.tool.name]
        for key, value in arguments.items():
            if isinstance(value, list):
                had = [item for each in earlier if isinstance(each.get(key), list) for item in each[key]]
                arguments[key] = [each for each in value if each not in had or sources.alone.give(each)] or value
    return arguments


async def _overlooked(server: LlamaServer, proposal: Proposal, key: str, sources: ValueSources) -> Any:
    """A value that the user gave, though the model wrote, without being sure, that they had not."""
    if proposal.sureness[key] > SURE or choices(proposal.tool.parameters["properties"][key]):
        return None
    reading, probability = await reread(server, proposal.tool, key, sources.asked, _candidates(proposal, key, sources))
    return reading if probability > LIKELY else None


async def _read_twice(server: LlamaServer, proposal: Proposal, key: str, sources: ValueSources) -> tuple[Any, Origin]:
    schema, value = proposal.tool.parameters, proposal.call.arguments[key]
    is_choice, is_required = bool(choices(schema["properties"][key])), key in schema.get("required", ())
    if (origin := origin_of(proposal, key, sources)) == "given":
        return value, origin
    reading, probability = await reread(server, proposal.tool, key, sources.asked, _candidates(proposal, key, sources))
    # Between choices, it only finds one that was named, or bears out a needed one.
    is_named = stems(spaced(str(reading))) <= stems(sources.asked)
    is_sound = not is_choice or is_named or (reading == value and is_required)
    # A look with the wrong one of the user's numbers costs no more than a question would.
    is_likely = probability > SECOND_READING or (type(reading) in (int, float) and is_required and not proposal.acts)
    return (reading, "given") if reading is not None and is_likely and is_sound else (value, origin)


def _candidates(proposal: Proposal, key: str, sources: ValueSources) -> list[Any]:
    """What the user's words offer for a parameter. A value that has to be written in some format has none."""
    value, schema = proposal.call.arguments[key], proposal.tool.parameters["properties"][key]
    others, spare = other_values(proposal, key), spare_words(proposal, key, sources)
    if choices(schema):  # A second reading leans to the first choice, so the model's own goes last.
        return sorted(choices(schema), key=lambda each: each == value) * may_say_a_choice(proposal, key, sources)
    kinds = {each.get("type") for each in schema.get("anyOf", [schema])}
    if isinstance(value, int | float) or (value is None and is_numeric(schema)):
        unused = amounts(sources.asked) - amounts(others) - steps(sources.asked)
        converted = in_other_units(sources.asked, unit) if (unit := unit_in(spaced(key))) else set()
        offered = converted - steps(sources.asked) if converted else (unused and unused | in_other_units(sources.asked))
        return as_written({n for n in offered if has_its_sign(n, sources.asked)}, whole="number" not in kinds)
    has_format = {"format", "pattern"} & schema.keys() or DATE.search(str(value)) or CLOCK.fullmatch(str(value))
    if has_format or not (isinstance(value, str) or (value is None and "string" in kinds)):
        return []
    read = {
        span: with_numerals(span) for span in spans(sources.asked) if not is_the_order(span, proposal.tool, sources)
    }
    return [span for span, text in read.items() if stems(text) & spare and not numerals(text) & numerals(others)]
