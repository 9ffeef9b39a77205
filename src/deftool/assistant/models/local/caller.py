"""Having the model write the calls for a request. What it writes is only a proposal."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from deftool.assistant.language.cues import clauses
from deftool.assistant.models.local.effects import MAY_ANSWER, READS, Effects
from deftool.assistant.models.local.grammar import arguments_grammar
from deftool.assistant.models.local.grounding import ValueSources, dropped, lone_numbers, names_left, stems, written
from deftool.assistant.models.local.notation import choices, read_arguments, write_call
from deftool.assistant.models.local.plan import CANNOT, CHAT
from deftool.assistant.models.local.ranking import rank
from deftool.assistant.models.local.server import CutOff, Filled, LlamaServer, Prompt, Token
from deftool.core import Call, Tool
from deftool.search import tool_text

WAIT = "wait"
MOST_CALLS = 8
ARGUMENT_TOKENS = 500
EXPECTED = 10  # How much likelier it is that an answer is for the tool that asked.
_TAKES_A_DATE = re.compile(r"\bdate|YYYY", re.I)


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A call with the probabilities that the model gave its tool and each argument, and that it changes nothing."""

    tool: Tool
    call: Call
    odds: float
    sureness: Mapping[str, float]
    harmless: float

    @property
    def acts(self) -> bool:
        return self.harmless < READS


@dataclass(frozen=True, kw_only=True)
class CallLine:
    """`ending` is CHAT, CANNOT, WAIT if the model wants the results before it goes on, or empty."""

    proposals: Sequence[Proposal] = ()
    ending: str = ""
    passed_over: bool = False  # A call that changes something was proposed and dropped.
    corrects: bool = False  # The calls change what the turn before did.
    in_doubt: bool = False  # The user may not want the calls, and has to be asked.
    odds: Mapping[str, float] = field(default_factory=dict)  # Of each name, for the first call.

    @property
    def acts(self) -> bool:
        return any(each.acts for each in self.proposals)

    @property
    def may_answer(self) -> bool:
        """Whether it may be run for a mere question."""
        return all(each.harmless > MAY_ANSWER for each in self.proposals)


@dataclass(frozen=True, kw_only=True)
class Caller:
    """`history` ends where the running turn starts, and `turn` is that turn up to where the line of calls starts."""

    server: LlamaServer
    effects: Effects
    history: Prompt
    turn: str
    tools: Mapping[str, Tool]
    text: str
    sources: ValueSources
    seen: dict[Prompt, Mapping[str, float]] = field(default_factory=dict)  # Rankings share their first steps.

    @property
    def prompt(self) -> Prompt:
        return self.history + self.turn

    async def first_thought(self, expected: Collection[str] = ()) -> CallLine:
        """The line that the model writes by itself, with a nudge towards any `expected` tools."""
        odds = await self.odds()
        name = max(odds, key=lambda name: odds[name] * (EXPECTED if name in expected else 1), default=CANNOT)
        return replace(await self.write(name, odds.get(name, 0)), odds=odds)

    async def odds(self, wanted: Collection[str] = ()) -> dict[str, float]:
        """For the first call, best first: of the `wanted` names, or of all the tools and the two ways out."""
        return await rank(self._next_tokens, self.prompt + "Call:", [*self.tools, CHAT, CANNOT], wanted)

    async def write(self, name: str, odds: float) -> CallLine:
        """The line that starts with a call to `name`."""
        proposals: list[Proposal] = []
        prompt, line = self.prompt, "Call:"
        sought: set[str] = set()  # The names that the next call is written for, after the model had ended its line.
        while tool := self.tools.get(name):
            if not proposals and _TAKES_A_DATE.search(f"{tool_text(tool).parameters} {tool.parameters}"):
                # The model is bad at calendars. Only tools that take a date pay for reading one.
                days = {"today": self.sources.today, **self.sources.days}
                prompt += await self.server.defuse(f"Dates: {', '.join(f'{a} is {b}' for a, b in days.items())}\n")
            start, grammar = arguments_grammar(tool.parameters, '("\\n" | ";\\n" | ";")', lone_numbers(self.text))
            try:
                filled = await self.server.fill(prompt + f"{line} {name}{start}", grammar, limit=ARGUMENT_TOKENS)
            except CutOff:
                return CallLine(proposals=proposals, ending=CANNOT)
            call, sureness = _read(tool, start, filled)
            if any(call == each.call for each in proposals) or (sought and not sought & stems(written([call]))):
                return CallLine(proposals=proposals)
            harmless = await self.effects.harmless(tool, call)
            proposals.append(Proposal(tool=tool, call=call, odds=odds, sureness=sureness, harmless=harmless))
            waits = filled.line_ended and filled.text.endswith(";")
            ended = CallLine(proposals=proposals, ending=WAIT if waits else "")
            is_open = not filled.line_ended or self._may_want_another(ended)
            may_seek = not is_open and self._may_list_looks(ended)
            sought = names_left(self.text, [each.call for each in proposals], tool) if may_seek else set()
            if len(proposals) == MOST_CALLS or not (is_open or sought):
                return ended
            line += await self.server.defuse(f" {write_call(call)};")
            ranked = await rank(self._next_tokens, prompt + line, [*self.tools, CHAT, CANNOT])
            name, odds = next(iter(ranked.items()), (CANNOT, 0))
            if filled.line_ended and name != tool.name:
                return ended
        return CallLine(proposals=proposals, ending=name)

    async def _next_tokens(self, prompt: Prompt) -> Mapping[str, float]:
        if prompt not in self.seen:
            self.seen[prompt] = await self.server.next_tokens(prompt)
        return self.seen[prompt]

    def _may_want_another(self, line: CallLine) -> bool:
        """Asked to look at several things, the model often stops early, or waits for a result that it does not need."""
        has_numbers_left = dropped(self.text, [each.call for each in line.proposals], self.sources)
        return self._may_list_looks(line) and bool(has_numbers_left or line.ending == WAIT)

    def _may_list_looks(self, line: CallLine) -> bool:
        return line.may_answer and (len(clauses(self.text)) > 1 or ". " in self.text)


def _read(tool: Tool, start: str, filled: Filled) -> tuple[Call, dict[str, float]]:
    """The call, and how sure the model was of each argument."""
    text, arguments, sureness = start + filled.text, {}, {}
    for key, value, place in read_arguments(text, tool.parameters):
        tokens = list(_tokens_at(place, len(start), filled.tokens))
        if rivals := choices(tool.parameters["properties"][key]):
            shares = (_share(text[:at], token, text[: place.start], value, rivals) for at, token in tokens)
        else:
            shares = (token.probability for _, token in tokens)
        arguments[key], sureness[key] = value, math.prod(shares)
    return Call(name=tool.name, arguments=arguments), sureness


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
