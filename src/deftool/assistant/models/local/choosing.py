"""Which tool serves a request, if any. The model's first thought is only where that starts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from deftool.assistant.language.cues import clauses, phrases
from deftool.assistant.language.words import words
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import WAIT, Caller, CallLine, Proposal
from deftool.assistant.models.local.checks import FIT, LIKELY, SURE, TOPIC, UNLIKELY
from deftool.assistant.models.local.effects import MAY_ANSWER, READING, READS, SETTING
from deftool.assistant.models.local.notation import one_line, write_call, write_purpose, write_tool
from deftool.assistant.models.local.plan import CHAT
from deftool.search import STOP_WORDS, tool_text

# The stock tools that take any question of a kind, so that no description could say when they fit.
CATCH_ALLS = {"private": "recall", "public": "look_up"}
MANY_TOOLS = 8
RIVALS = 2
STANDS_OUT = 0.9
ONLY_TALK = 0.7  # The probability of small talk from which no tool is sought for a question.
RIVAL = 0.1  # The probability from which a tool that the model passed over is worth a look.
HOPELESS = 0.005  # The same, for a question.
CLOSE_RIVAL = 0.3  # The same, when another clearly fits.
ENOUGH, CLEAR = 1.0, 10.0  # The evidence from which a tool is taken, and from which it clearly fits.
MOST_ODDS = 7  # The model is as sure of a tool that is only near the mark, so its sureness counts only so far.
NAMED = 10  # How much it counts that the request has all the words of a tool's name.
HARMLESS = 2.5  # That the tool changes nothing.
QUOTING = 3  # And that a look takes a value from the request, which sets it apart from a look at everything.


class Chooser:
    """`core` is the request without a remark before it. `going_on` has the tools of a turn that it leans on."""

    def __init__(self, caller: Caller, text: str, core: str, going_on: Collection[str], *, wants_a_deed: bool) -> None:
        self._caller, self._text, self._core, self._going_on = caller, text, core, going_on
        self._wants_a_deed = wants_a_deed
        self._topics: Mapping[str, float] = {}

    async def best(self, line: CallLine, *, may_act: bool) -> CallLine | None:
        """The model's line, or that of a tool which it passed over, whichever has the most evidence."""
        first = line.proposals[0] if line.proposals else None
        # Asked to change a thing, the model often takes the tool that only shows it.
        has_its_verb = first and words(self._core)[:1] == words(tool_text(first.tool).name)[:1]
        may_only_show = self._wants_a_deed and not (line.acts or has_its_verb) and line.ending != WAIT
        only_shows = first and may_only_show and first.odds < STANDS_OUT and await self._rivals(line, may_act)
        found, most = None, ENOUGH
        is_allowed = (may_act or line.may_answer) and not only_shows
        if first and is_allowed and (evidence := await self._evidence(line, first)) > most:
            found, most = line, evidence
        if found and first and first.odds > SURE:
            return found
        if not first and not may_act and await self._is_general(line):
            return None
        for name, odds in await self._rivals(line, may_act):
            if odds > (CLOSE_RIVAL if most >= CLEAR else RIVAL if may_act or found else HOPELESS):
                rival = await self._caller.write(name, odds)
                if rival.proposals and (evidence := await self._evidence(rival, rival.proposals[0])) > most:
                    found, most = rival, evidence
        if first and only_shows and not found and first.odds > SURE and await self._evidence(line, first) > most:
            return line  # To translate or to draw lots is a deed that changes nothing.
        return found or await self._without_the_preamble(line, may_act)

    async def _without_the_preamble(self, line: CallLine, may_act: bool) -> CallLine | None:
        """The end of "that's Jo at the door, buzz her in" may settle a tool that the whole left in doubt."""
        *preamble, last = phrases(self._text)
        doubtful = [name for name, odds in line.odds.items() if odds > RIVAL / 2 and name in self._caller.tools]
        if not (preamble and doubtful and len(last.split()) > 1):
            return None
        turn = await self._caller.server.defuse(f"User: {one_line(last)}\n")
        for name, odds in (await replace(self._caller, turn=turn).odds(doubtful)).items():
            if odds > SURE and (own := await self._caller.write(name, odds)).proposals:
                is_allowed = (may_act or own.may_answer) and (own.acts or not self._wants_a_deed)
                return own if is_allowed and await self._evidence(own, own.proposals[0]) > ENOUGH else None
        return None

    async def _rivals(self, line: CallLine, may_act: bool) -> list[tuple[str, float]]:
        """The likeliest other tools that suit the kind of request. The odds of those that do not are shared out."""
        caller = self._caller
        tried = {*CATCH_ALLS.values(), *(each.tool.name for each in line.proposals[:1])}
        unsuited = set()
        for name, tool in caller.tools.items() if self._wants_a_deed or not may_act else ():
            harmless = await caller.effects.harmless(tool)
            if harmless >= READS if may_act else harmless < MAY_ANSWER:
                unsuited.add(name)
        others = [name for name in caller.tools if name not in tried | unsuited]
        odds = await caller.odds(others) if others else {}
        left = max(1 - sum(line.odds.get(name, 0) for name in unsuited), 1 / MOST_ODDS)
        odds = {name: min(each / left, 1) for name, each in odds.items()}
        if not may_act and (name := self._only_match()) in others:
            odds[name] = max(odds.get(name, 0), RIVAL)
        return sorted((each for each in odds.items() if each[1] > HOPELESS), key=lambda each: -each[1])[:RIVALS]

    def _only_match(self) -> str:
        """The one tool whose definition has the most words of the request. The model may overlook it."""
        said = grounding.stems(self._text, STOP_WORDS)
        shared = {name: len(said & grounding.stems(write_tool(tool))) for name, tool in self._caller.tools.items()}
        best = [name for name, count in shared.items() if count == max(shared.values()) > 0]
        return best[0] if len(best) == 1 and len(shared) >= MANY_TOOLS else ""

    async def topics(self) -> Mapping[str, float]:
        self._topics = self._topics or await TOPIC.ask(self._caller.server, self._core)
        return self._topics

    async def _is_general(self, line: CallLine) -> bool:
        """Among many tools, some look would always seem to fit small talk or general knowledge."""
        topics = await self.topics()
        has_a_rival = any(odds > 2 * RIVAL for name, odds in line.odds.items() if name in self._caller.tools)
        return (topics["chat"] > ONLY_TALK and not has_a_rival) or (
            topics["public"] > SURE and len(self._caller.tools) >= MANY_TOOLS
        )

    async def catch_all(self, line: CallLine) -> str:
        """The stock tool for a question of this topic, or CHAT."""
        topics = await self.topics()
        if topics["private"] > LIKELY:  # No talk can answer that.
            return CATCH_ALLS["private"]
        odds = {name: topics[topic] for topic, name in CATCH_ALLS.items()}
        odds[CHAT] = 1 - sum(odds.values())
        return max(odds, key=lambda name: odds[name] * (line.odds.get(name, 0) + RIVAL))

    async def _evidence(self, line: CallLine, first: Proposal) -> float:
        """The odds that the call fits, as the model judges, weighed by how readily it chose the tool."""
        acts, name = first.acts, first.tool.name
        if name in CATCH_ALLS.values():
            is_chosen = first.odds > (SURE if self._wants_a_deed else LIKELY)
            return CLEAR * (is_chosen or (not self._wants_a_deed and await self.catch_all(line) == name))
        said = grounding.stems(self._text)
        own = grounding.stems(tool_text(first.tool).name, STOP_WORDS | READING | SETTING)
        is_named = bool(own) and own <= said
        if (is_named and first.odds > SURE) or (first.odds > LIKELY and self._needs_no_check(line, first)):
            return CLEAR
        given = {key: value for key, value in first.call.arguments.items() if self._is_worth_showing(first, key)}
        call = replace(first.call, arguments=given)
        text = (len(line.proposals) > 1 and grounding.own_clauses(self._text, first.tool, call)) or self._text
        fit = await FIT.ask(self._caller.server, text, write_purpose(first.tool), write_call(call))
        odds = first.odds / max(1 - first.odds, 1 / MOST_ODDS)
        if not (acts or self._wants_a_deed):
            quotes = grounding.stems(grounding.written([call]), STOP_WORDS) & said
            odds = math.sqrt(odds) * HARMLESS * (QUOTING if quotes and len(self._caller.tools) >= MANY_TOOLS else 1)
        return fit["Right"] / fit["Wrong"] * odds * (NAMED if is_named else 1)

    def _is_worth_showing(self, proposal: Proposal, key: str) -> bool:
        """A value that the model made up would be held against the tool. It is never sure of a long text."""
        value, sureness = proposal.call.arguments[key], proposal.sureness[key]
        is_given = value is not None and self._caller.sources.give(value)
        if type(value) in (int, float):
            return sureness > (UNLIKELY if is_given else SURE)
        return value is not None and (sureness > UNLIKELY or (is_given and len(str(value).split()) > 2))

    def _needs_no_check(self, line: CallLine, first: Proposal) -> bool:
        # The check sees neither the turns before nor the other calls, so it would misjudge these.
        is_part = len(line.proposals) > 1 or line.ending == WAIT or bool(line.ending and len(clauses(self._text)) > 1)
        is_follow_up = first.tool.name in self._going_on and first.odds > SURE
        # To be chosen firmly from many is evidence enough for a tool that changes nothing.
        stands_out = not first.acts and first.odds > STANDS_OUT and len(self._caller.tools) >= MANY_TOOLS
        return is_part or is_follow_up or stands_out
