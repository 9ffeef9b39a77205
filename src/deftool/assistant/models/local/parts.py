"""Two requests in one sentence. The model tends to write a call for one of them, and stop."""

import re
from dataclasses import replace

from deftool.assistant.language.amounts import with_numerals
from deftool.assistant.language.cues import clauses
from deftool.assistant.language.words import words
from deftool.assistant.models.local.caller import Caller, CallLine
from deftool.assistant.models.local.checks import LIKELY, UNLIKELY
from deftool.assistant.models.local.grounding import leaves, stems, unexplained, written
from deftool.assistant.models.local.notation import one_line, write_call
from deftool.assistant.models.local.plan import CHAT
from deftool.search import STOP_WORDS, tool_text

MOST_CLAUSES = 3


async def parts_of(caller: Caller, line: CallLine) -> list[tuple[Caller, CallLine]]:
    """Each request in the text, in order, with the line for it. There are none if the model's line is for all of it.

    A clause that the line leaves out is put to the model as a turn of its own.
    """
    # Most commas only set off an aside. One that a word of a tool's name follows may start a request.
    starts = "|".join({word for tool in caller.tools.values() for word in words(tool_text(tool).name)} - STOP_WORDS)
    said = [each for clause in clauses(caller.text) for each in re.split(rf"(?i), (?=(?:{starts})\b)", clause)]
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
