"""Two requests in one sentence. The model tends to write a call for one of them, and stop."""

from collections.abc import Iterable
from dataclasses import replace

from deftool.assistant.language.amounts import with_numerals
from deftool.assistant.language.cues import clauses, leans_on_earlier
from deftool.assistant.language.words import words
from deftool.assistant.models.local.caller import Caller, CallLine
from deftool.assistant.models.local.checks import LIKELY, UNLIKELY
from deftool.assistant.models.local.grounding import leaves, stems, unexplained, written
from deftool.assistant.models.local.notation import one_line, write_call
from deftool.assistant.models.local.plan import CHAT
from deftool.core import Tool
from deftool.search import STOP_WORDS, tool_text

MOST_CLAUSES = 3


async def parts_of(caller: Caller, line: CallLine) -> list[tuple[Caller, CallLine]]:
    """Each request in the text, in order, with the line for it. There are none if the model's line is for all of it.

    A clause that the line leaves out is put to the model as a turn of its own.
    """
    said = [each for clause in clauses(caller.text) for each in _cut_at_commas(clause, caller.tools.values())]
    if len(line.proposals) != 1 or not 1 < len(said) <= MOST_CLAUSES or len(caller.tools) == 1:
        return []
    (first,) = line.proposals
    sure = [first.call.arguments[key] for key, sureness in first.sureness.items() if sureness > UNLIKELY]
    values = stems(" ".join(map(str, leaves(sure))), STOP_WORDS)
    others: dict[str, tuple[Caller, CallLine]] = {}
    for clause in said:
        if stems(f"{clause} {with_numerals(clause)}") & values or len(unexplained(clause, [], [first.tool])) < 2:
            continue
        turn = await caller.server.defuse(f"Call: {write_call(first.call)}\nUser: {one_line(clause)}\n")
        alone = replace(caller, turn=caller.turn + turn, text=clause)
        odds = await alone.odds()
        if (name := next(iter(odds), CHAT)) != CHAT and odds[name] > LIKELY:
            own = replace(await alone.write(name, odds[name]), odds=odds)
            # The same tool is wanted again only for a value that this clause has.
            new = stems(written(each.call for each in own.proposals), STOP_WORDS) & stems(with_numerals(clause))
            if name != first.tool.name or new - stems(written([first.call])):
                others[clause] = alone, own
    rest = [clause for clause in said if clause not in others]
    parts = others | {clause: (replace(caller, text=" ".join(rest)), replace(line, ending="")) for clause in rest[:1]}
    return [parts[clause] for clause in said if clause in parts] if others else []


def _cut_at_commas(clause: str, tools: Iterable[Tool]) -> list[str]:
    """Most commas only set off an aside. A request starts with a word of a tool's name, and does not point back."""
    starts = {word for tool in tools for word in words(tool_text(tool).name)} - STOP_WORDS
    first, *others = clause.split(", ")
    said = [first]
    for each in others:
        if starts.intersection(words(each)[:1]) and not leans_on_earlier(each):
            said.append(each)
        else:
            said[-1] += f", {each}"
    return said
