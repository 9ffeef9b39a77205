"""Whether the user gave an argument, or the model guessed it. These are rules, and ask the model nothing."""

import re
from itertools import pairwise
from typing import Any, Literal

from deftool.assistant.language.amounts import has_its_sign, numerals, steps, with_most_numerals, with_numerals
from deftool.assistant.language.cues import later_times, on_or_off
from deftool.assistant.language.quantities import in_other_units, quantities, unit_in
from deftool.assistant.language.words import words
from deftool.assistant.models.local.caller import Proposal
from deftool.assistant.models.local.checks import LIKELY, SURE, UNLIKELY
from deftool.assistant.models.local.grounding import FILLER, ValueSources, is_free_text, leaves, names, stems, written
from deftool.assistant.models.local.notation import choices
from deftool.core import Call, Tool
from deftool.search import spaced, tool_text

Origin = Literal["given", "unsure", "guessed"]
# In the name of a tool or a parameter that takes a change, and not a level.
BY_STEPS = frozenset(words("by add increase decrease raise lower extend step steps delta adjust offset move skip seek"))
# Words that give no value, though some point to one.
IDLE = frozenset(
    words("now just again right quickly thanks miles ok okay some something more another same them him her")
)
IDENTIFIERS = frozenset(words("id number no ticket ref reference code index order job"))
REPEATING = frozenset(words("same again meme encore mismo misma gleiche nochmal stesso stessa mesmo mesma"))
ELLIPTIC_WORDS = 4  # So short a request, as "and the hall", repeats all that it does not change.
CHOSEN = 0.93  # The share from which a choice that was not named counts as meant.
CARRIED = 0.7  # The probability from which a value of an earlier turn counts as meant.


def origin_of(proposal: Proposal, key: str, sources: ValueSources) -> Origin:
    is_choice = choices(proposal.tool.parameters["properties"][key])
    return (_origin_of_choice if is_choice else _origin)(proposal, key, sources)


def other_values(proposal: Proposal, key: str) -> str:
    return written([Call(name="", arguments={k: v for k, v in proposal.call.arguments.items() if k != key})])


def spare_words(proposal: Proposal, key: str, sources: ValueSources) -> set[str]:
    """Those that could give a value, since they neither name the tool nor give another value."""
    other_keys = " ".join(spaced(each) for each in proposal.call.arguments if each != key)
    taken = with_numerals(f"{tool_text(proposal.tool).name} {other_keys} {other_values(proposal, key)}")
    return stems(with_numerals(sources.asked), FILLER - {"on"} | IDLE) - stems(taken)


def may_say_a_choice(proposal: Proposal, key: str, sources: ValueSources) -> bool:
    """A day is said only by naming one, and a choice with no number is not said by a number.

    Nor does a word of the description say one, unless that sets out the choices, as "Pause or skip" does.
    """
    value, description = spaced(str(proposal.call.arguments[key])), proposal.tool.description
    if value.lower() == "today" or later_times(value):
        return bool(sources.days)
    common = stems(spaced(key)) | (set() if re.search(" or |[,/]", description) else stems(description, {"on"}))
    spare = spare_words(proposal, key, sources) - (common - stems(value))
    return any(not word.isdigit() or numerals(value) for word in spare)


def repeats(sources: ValueSources, is_short: bool) -> bool:
    said = words(sources.asked)
    return sources.corrects or is_short or not REPEATING.isdisjoint(said) or ("do", "that") in pairwise(said)


def is_the_order(value: Any, tool: Tool, sources: ValueSources) -> bool:
    """Whether the request itself is taken for its text, as in sending "send Jo a text". A bare fact may be."""
    return is_free_text(value) and words(value) == words(sources.asked) and names(value, tool)


def _origin(proposal: Proposal, key: str, sources: ValueSources) -> Origin:
    value, sureness = proposal.call.arguments[key], proposal.sureness[key]
    is_required = key in proposal.tool.parameters.get("required", ())
    if _is_in_the_wrong_unit(value, key, sources) or _is_taken(proposal, key, sources):
        return "guessed"
    if not proposal.acts:  # A wrong look costs little, and "the capital of France" may rightly become "Paris".
        if sources.give(value) or sureness > SURE:
            return "given"
        return "unsure" if sureness > UNLIKELY and not isinstance(value, int | float) else "guessed"
    is_turned_round = isinstance(value, int | float) and not has_its_sign(value, f"{sources.asked} {sources.results}")
    if (
        is_turned_round
        or is_the_order(value, proposal.tool, sources)
        or _is_step_taken_for_level(proposal, key, sources)
    ):
        return "guessed"
    keys = spaced(" ".join(proposal.tool.parameters["properties"]))
    is_a_clock = "hour" in words(keys) or {"hour", "minut"} <= stems(keys)  # Alone, `hours` is a length of time.
    if is_a_clock and type(value) is int and value in sources.clock_parts(key):
        return "given"
    if sources.alone.give(value):
        # Text counts as said if most of its words were, and "page.pdf" is not said by "this page".
        is_shaky = isinstance(value, str) and sureness < UNLIKELY and not (is_required and is_free_text(value))
        return "guessed" if is_shaky and not (is_required and value.casefold() in sources.asked.casefold()) else "given"
    if sureness < (CARRIED if sources.give(value) else LIKELY) or _is_left_over(value, key, sources):
        return "guessed"
    return "given" if sources.give(value) else "unsure" if isinstance(value, list | dict) else "guessed"


def _is_taken(proposal: Proposal, key: str, sources: ValueSources) -> bool:
    """Whether it is a number that was said once, for another argument: "a latte for table 3" is not for three."""
    value, sureness = proposal.call.arguments[key], proposal.sureness
    if type(value) not in (int, float) or sureness[key] > SURE:
        return False
    surer = [other for name, other in proposal.call.arguments.items() if sureness.get(name, 1) > sureness[key]]
    times_said = sum(value in numerals(each) for each in re.split(r"[^\d.,]+", with_most_numerals(sources.asked)))
    times_used = sum(type(leaf) is not bool and leaf == value for leaf in leaves(surer))
    return 0 < times_said <= times_used and value != 1  # "A" says 1 too.


def _is_left_over(value: Any, key: str, sources: ValueSources) -> bool:
    """Whether it is an earlier call's amount, which a new request did not ask for. "Book him in" names no hour."""
    name = words(spaced(key))
    # "Room two" and "ticket 41" name a thing, which "them" or "it" may point to.
    named = re.search(rf"\b{' '.join(name)} {re.escape(str(value))}\b", with_numerals(sources.earlier), re.I)
    is_label = named or not IDENTIFIERS.isdisjoint(name)
    is_an_amount = isinstance(value, int | float) and not is_label
    is_short = len(words(sources.asked)) <= ELLIPTIC_WORDS
    return is_an_amount and value in sources.known - numerals(sources.results) and not repeats(sources, is_short)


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
        # Where it can be left out to mean all of them, that is safer than the wrong one.
        has_all = proposal.tool.parameters["properties"][key].get("default") in (None, "all")
        is_optional = key not in proposal.tool.parameters.get("required", ())
        return "given" if sureness > (CHOSEN if is_optional and has_all else LIKELY) else "guessed"
    is_known = bool(name) and name <= stems(f"{sources.results} {sources.earlier}")
    is_said = is_known or may_say_a_choice(proposal, key, sources) or is_switch
    return "given" if sureness > CHOSEN and is_said else "guessed"
