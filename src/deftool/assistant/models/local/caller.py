"""Having the model write the calls for a request. What it writes is only a proposal."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from deftool.assistant.language.cues import last_clause
from deftool.assistant.models.local.choice import rank
from deftool.assistant.models.local.grammar import arguments_grammar
from deftool.assistant.models.local.grounding import ValueSources, dropped, stems, unexplained, written
from deftool.assistant.models.local.notation import choices, read_arguments, write_call
from deftool.assistant.models.local.plan import CANNOT, CHAT
from deftool.assistant.models.local.server import CutOff, Filled, LlamaServer, Prompt, Token
from deftool.core import Call, Tool
from deftool.search import STOP_WORDS, tool_text

WAIT = "wait"
MOST_CALLS = 8
ARGUMENT_TOKENS = 500
_TAKES_A_DATE = re.compile(r"\bdate|YYYY", re.I)


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """`odds` is the probability that the model gave the tool, and `sureness` the one that it gave each argument."""

    tool: Tool
    call: Call
    odds: float
    sureness: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class CallLine:
    """`ending` is CHAT, CANNOT, WAIT if the model wants the results before it goes on, or empty."""

    proposals: Sequence[Proposal] = ()
    ending: str = ""
    passed_over: bool = False  # A call that changes something was proposed and dropped.
    in_doubt: bool = False  # The user may not want the calls, and has to be asked.
    odds: Mapping[str, float] = field(default_factory=dict)  # Of each name, for the first call.


@dataclass(frozen=True, kw_only=True)
class Caller:
    """`prompt` ends where the line of calls starts."""

    server: LlamaServer
    prompt: Prompt
    tools: Mapping[str, Tool]
    text: str
    sources: ValueSources

    async def odds(self, names: Sequence[str] | None = None) -> dict[str, float]:
        """For the first call, best first. Without `names`, they are the tools' and the two ways out."""
        return await rank(self.server, self.prompt + "Call:", [*self.tools, CHAT, CANNOT] if names is None else names)

    async def write(self, name: str, odds: float) -> CallLine:
        """The line that starts with a call to `name`."""
        proposals: list[Proposal] = []
        prompt, line = self.prompt, "Call:"
        while tool := self.tools.get(name):
            if prompt is self.prompt and _TAKES_A_DATE.search(f"{tool_text(tool).parameters} {tool.parameters}"):
                # The model is bad at calendars. Only tools that take a date pay for reading one.
                days = {"today": self.sources.today, **self.sources.days}
                prompt += await self.server.defuse(f"Dates: {', '.join(f'{a} is {b}' for a, b in days.items())}\n")
            start, grammar = arguments_grammar(tool.parameters, ending='("\\n" | ";\\n" | ";")')
            try:
                filled = await self.server.fill(prompt + f"{line} {name}{start}", grammar, limit=ARGUMENT_TOKENS)
            except CutOff:
                return CallLine(proposals=proposals, ending=CANNOT)
            proposal = _read(tool, odds, start, filled)
            if any(proposal.call == each.call for each in proposals):
                return CallLine(proposals=proposals)
            proposals.append(proposal)
            waits = filled.line_ended and filled.text.endswith(";")
            has_numbers_left = waits and dropped(self.text, [each.call for each in proposals], self.sources)
            goes_on = not filled.line_ended or has_numbers_left or self._leaves_a_clause(proposals)
            if not goes_on or len(proposals) == MOST_CALLS:
                return CallLine(proposals=proposals, ending=WAIT if waits else "")
            line += await self.server.defuse(f" {write_call(proposal.call)};")
            ranked = await rank(self.server, prompt + line, [*self.tools, CHAT, CANNOT])
            name, odds = next(iter(ranked.items()), (CANNOT, 0))
            if waits and name != tool.name:  # The same tool again, for other values, has nothing to wait for.
                return CallLine(proposals=proposals, ending=WAIT)
        return CallLine(proposals=proposals, ending=name)

    def _leaves_a_clause(self, proposals: Sequence[Proposal]) -> bool:
        """The model tends to stop after the first of two requests."""
        clause, (first, *others) = last_clause(self.text), proposals
        is_served = others or stems(clause, STOP_WORDS) & stems(written([first.call]))
        return not is_served and len(unexplained(clause, [first.call], [first.tool])) > 1


def _read(tool: Tool, odds: float, start: str, filled: Filled) -> Proposal:
    text, arguments, sureness = start + filled.text, {}, {}
    for key, value, place in read_arguments(text, tool.parameters):
        tokens = list(_tokens_at(place, len(start), filled.tokens))
        if rivals := choices(tool.parameters["properties"][key]):
            shares = (_share(text[:at], token, text[: place.start], value, rivals) for at, token in tokens)
        else:
            shares = (token.probability for _, token in tokens)
        arguments[key], sureness[key] = value, math.prod(shares)
    return Proposal(tool=tool, call=Call(name=tool.name, arguments=arguments), odds=odds, sureness=sureness)


def _tokens_at(place: slice, at: int, tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    """The tokens that write a value, each with where it starts. The one that only closes a string is not among them."""
    for token in tokens:
        if at + len(token.text) > place.start and at < max(place.stop - 1, place.start + 1):
            yield at, token
        at += len(token.text)


def _share(before: str, token: Token, label: str, value: Any, rivals: Sequence[Any]) -> float:
    """A choice's share of the probability that the choices and null have. Words that are no choice count for none."""

    def mass(values: Sequence[Any]) -> float:
        texts = [(label + json.dumps(each, ensure_ascii=False)).lower() for each in values]  # The model writes True.
        likeliest = {token.text: token.probability, **token.likeliest}
        ways = [((before + each).lower(), probability) for each, probability in likeliest.items() if each]
        return sum(p for way, p in ways if any(way.startswith(text) or text.startswith(way) for text in texts))

    return mass([value]) / (mass([*rivals, None]) or 1)
