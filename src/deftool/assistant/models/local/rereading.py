"""A second reading of one value, with only the request in view and only the user's words to choose from.

In the long prompt the model may translate a value, reword it, or copy one from an example.
"""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from deftool.assistant.models.local.checks import MOST_CHARACTERS
from deftool.assistant.models.local.grammar import literal
from deftool.assistant.models.local.notation import CHOICES_SHOWN, choices, one_line, write_note, write_purpose
from deftool.assistant.models.local.server import CHECKING_SLOT, CutOff, LlamaServer, Prompt
from deftool.core import Tool

MOST_WORDS = 40
LONGEST_SPAN = 14
VALUE_TOKENS = 60
SECOND_READING = 0.15  # The least probability of a second reading.
REREADING = Prompt(
    slot=CHECKING_SLOT,
    prefix="""\
Find one value in what the user said. Copy their own words, or pick the choice that they mean. Write null if they \
did not say.

User: kill the pump
Start or stop the pump. action ("start", "stop") = "stop"

User: book a court for noon
Reserve a court. sport ("tennis", "squash") = null

User: Leih Max morgen Die Räuber aus
Lend a book. title = "Die Räuber"

User: lend Emma out
Lend a book. member (Who borrows it.) = null

User: get me a court for an hour and a half
Reserve a court. minutes = 90

User: chauffe le sauna demain soir
Heat the sauna. when (The time.) = "demain soir"

User: get the sauna going at 7
Heat the sauna. degrees = null

User: drop my note about the broken net
Delete a note. text = "the broken net"

User: heater off please
Switch the heater. enabled (true, false) = false

User: write to Jo
Send a letter. text = null

""",
)


def spans(text: str) -> list[str]:
    """Each run of the text's words, without the punctuation at its ends."""
    said = text.split()[-MOST_WORDS:]
    runs = (said[at : at + size] for at in range(len(said)) for size in range(1, LONGEST_SPAN + 1))
    return list(filter(None, dict.fromkeys(re.sub(r"^[¿¡\"]+|[.,;:!?\"]+$", "", " ".join(run)) for run in runs)))


def as_written(numbers: set[float], *, whole: bool) -> list[float]:
    return [int(n) if n == int(n) else n for n in sorted(numbers) if n == int(n) or not whole]


async def reread(server: LlamaServer, tool: Tool, key: str, said: str, candidates: Sequence[Any]) -> tuple[Any, float]:
    """The candidate that `said` gives for a parameter, or None, and its probability."""
    if not candidates:
        return None, 1
    schema = tool.parameters["properties"][key]
    shown = candidates[-CHOICES_SHOWN:] if choices(schema) else ()
    note = ", ".join(json.dumps(each, ensure_ascii=False) for each in shown) or write_note(schema)
    asked = f"User: {one_line(said, MOST_CHARACTERS)}\n{write_purpose(tool)} {key}{f' ({note})' if note else ''} ="
    admitted = " | ".join(literal(json.dumps(each, ensure_ascii=False)) for each in (*candidates, None))
    with suppress(CutOff):
        prompt = REREADING + await server.defuse(asked)
        filled = await server.fill(prompt, f'root ::= " " ({admitted}) "\\n\\n"', limit=VALUE_TOKENS)
        return json.loads(filled.text), math.prod(token.probability for token in filled.tokens)
    return None, 1
