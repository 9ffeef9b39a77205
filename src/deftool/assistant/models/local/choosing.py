"""Which tool serves a request, if any. The model's first thought is only where that starts."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from deftool.assistant.language.cues import clauses, phrases
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import WAIT, Caller, CallLine, Proposal
from deftool.assistant.models.local.checks import FIT, LIKELY, SURE, TOPIC, UNLIKELY
from deftool.assistant.models.local.effects import MAY_ANSWER, READING, READS, SETTING, VERBS, starts_with_its_verb
from deftool.assistant.models.local.notation import choices, one_line, write_call, write_purpose, write_tool
from deftool.assistant.models.local.plan import CHAT
from deftool.core import Tool
from deftool.search import STOP_WORDS, spaced, tool_text

# The stock tools that take any question of a kind, so that no description could say when they fit.
CATCH_ALLS = {"private": "recall", "public": "look_up"}
MANY_TOOLS = 8
RIVALS = 2
STANDS_OUT = 0.9
ONLY_TALK = 0.7  # The probability of small talk from which no tool is sought for a question.
RIVAL = 0.1  # The probability from which a tool that the model passed over is worth a look.
HOPELESS = 0.005  # The same, for a question.
NAMED_RIVAL = 0.11  # The least that a tool has if the request names it, where the model would only chat.
CLOSE_RIVAL = 0.3  # The same, when another clearly fits.
ENOUGH, CLEAR = 1.0, 10.0  # The evidence from which a tool is taken, and from which it clearly fits.
TO_ASK = 0.5  # The evidence from which a tool that lacks a value is asked about, as for "a bit louder".
RULED_OUT = 0.1  # The evidence under which a tool's odds go to its rivals.
MOST_ODDS = 7  # The model is as sure of a tool that is only near the mark, so its sureness counts only so far.
NAMED = 10  # How much it counts that the request has all the words of a tool's name.
FOLLOW_UP = 3  # That it goes on from the turn before, which the check does not see.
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
        has_its_verb = first and starts_with_its_verb(self._core, first.tool)
        may_only_show = self._wants_a_deed and not (line.acts or has_its_verb) and line.ending != WAIT
        rivals = await self._rivals(line, may_act) if first and may_only_show and first.odds < STANDS_OUT else None
        only_shows = bool(rivals)
        is_allowed = (may_act or line.may_answer) and not only_shows
        own = await self._evidence(line, first) if first and is_allowed else None
        found = line if own and own > ENOUGH else None
        if found and first and first.odds > SURE:
            return found
        if not first and not may_act and await self._is_general(line):
            return None
        rivals = await self._rivals(line, may_act) if rivals is None else rivals
        if found := await self._best_rival(line, own, rivals, may_act) or found:
            return found
        if first and only_shows and first.odds > SURE and await self._evidence(line, first) > ENOUGH:
            return line  # To translate or to draw lots is a deed that changes nothing.
        may_ask = first and first.acts and own and own > TO_ASK and self._lacks_a_value(first)
        return await self._without_the_preamble(line, may_act) or (replace(line, in_doubt=True) if may_ask else None)

    async def _best_rival(
        self, line: CallLine, own: float | None, rivals: Sequence[tuple[str, float]], may_act: bool
    ) -> CallLine | None:
        """One with more evidence than the model's `own` line, where that was weighed."""
        found, most = None, max(own or 0, ENOUGH)
        taken = {each.tool.name for each in line.proposals} if most > ENOUGH else set()
        is_ruled_out = may_act and own is not None and own < RULED_OUT
        left = max(1 - line.proposals[0].odds, 1 / MOST_ODDS) if is_ruled_out else 1
        for name, odds in rivals:
            least = CLOSE_RIVAL if most >= CLEAR else RIVAL if may_act or most > ENOUGH else HOPELESS
            if odds > least and name not in taken:
                rival = await self._caller.write(name, max(odds, min(odds / left, SURE)))
                if rival.proposals and (evidence := await self._evidence(rival, rival.proposals[0])) > most:
                    found, most = rival, evidence
        return found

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
        if may_act and line.ending == CHAT and not line.proposals:
            odds |= {name: max(odds.get(name, 0), NAMED_RIVAL) for name in others if self._is_named(caller.tools[name])}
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
        said, is_named = grounding.stems(self._text), self._is_named(first.tool)
        if (is_named and first.odds > SURE) or (first.odds > LIKELY and self._needs_no_check(line, first)):
            return CLEAR
        given = {key: value for key, value in first.call.arguments.items() if self._is_worth_showing(first, key)}
        call = replace(first.call, arguments=given)
        text = (len(line.proposals) > 1 and grounding.own_clauses(self._text, first.tool, call)) or self._text
        open_keys = [key for key in first.tool.parameters.get("required", ()) if key not in given]
        fit = await FIT.ask(self._caller.server, text, write_purpose(first.tool), write_call(call, open_keys))
        odds = first.odds / max(1 - first.odds, 1 / MOST_ODDS)
        if not (acts or self._wants_a_deed):
            quotes = grounding.stems(grounding.written([call]), STOP_WORDS) & said
            odds = math.sqrt(odds) * HARMLESS * (QUOTING if quotes and len(self._caller.tools) >= MANY_TOOLS else 1)
        bonus = (NAMED if is_named else 1) * (FOLLOW_UP if self._follows_up(first) else 1)
        return fit["Right"] / fit["Wrong"] * odds * bonus

    def _lacks_a_value(self, proposal: Proposal) -> bool:
        required = proposal.tool.parameters.get("required", ())
        return not all(self._is_given(proposal.call.arguments.get(key)) for key in required)

    def _is_named(self, tool: Tool) -> bool:
        own = grounding.stems(tool_text(tool).name, STOP_WORDS | READING | SETTING)
        return bool(own) and own <= grounding.stems(self._text)

    def _follows_up(self, proposal: Proposal) -> bool:
        """Whether it has its subject or a value from the turn that the request leans on."""
        sources, subject = self._caller.sources, grounding.stems(tool_text(proposal.tool).name, STOP_WORDS | VERBS)
        values = (value for key, value in proposal.call.arguments.items() if proposal.sureness[key] > LIKELY)
        is_carried = any(sources.give(value) and not sources.alone.give(value) for value in values)
        has_the_subject = bool(subject & grounding.stems(" ".join(map(spaced, self._going_on))))
        return proposal.odds > LIKELY and (is_carried or has_the_subject)

    def _is_given(self, value: object) -> bool:
        return value is not None and self._caller.sources.give(value)

    def _is_worth_showing(self, proposal: Proposal, key: str) -> bool:
        """A value that the model made up would be held against the tool. It is never sure of a long text."""
        value, sureness = proposal.call.arguments[key], proposal.sureness[key]
        is_given = self._is_given(value)
        if type(value) in (int, float):
            return sureness > (UNLIKELY if is_given else SURE)
        return value is not None and (
            sureness > UNLIKELY or (is_given and (isinstance(value, list) or grounding.is_free_text(value)))
        )

    def _needs_no_check(self, line: CallLine, first: Proposal) -> bool:
        # The check sees neither the turns before nor the other calls, so it would misjudge these.
        is_part = len(line.proposals) > 1 or line.ending == WAIT or bool(line.ending and len(clauses(self._text)) > 1)
        is_follow_up = first.tool.name in self._going_on and first.odds > SURE
        # To be chosen firmly from many is evidence enough for a tool that changes nothing, unless the grammar may
        # have forced a choice on it, as "water" for a question about gas.
        stands_out = not first.acts and first.odds > STANDS_OUT and len(self._caller.tools) >= MANY_TOOLS
        schemas, sources = first.tool.parameters.get("properties", {}), self._caller.sources
        chosen = [value for key, value in first.call.arguments.items() if choices(schemas[key])]
        return is_part or is_follow_up or (stands_out and sources.give(chosen))
