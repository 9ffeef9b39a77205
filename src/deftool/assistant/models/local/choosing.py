"""Which tool serves a request, if any. The model's first thought is only where that starts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from deftool.assistant.language.cues import clauses
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import WAIT, Caller, CallLine, Proposal
from deftool.assistant.models.local.checks import FIT, LIKELY, SURE, TOPIC, UNLIKELY
from deftool.assistant.models.local.effects import MAY_ANSWER, READING, READS, SETTING
from deftool.assistant.models.local.notation import write_call, write_purpose
from deftool.assistant.models.local.plan import CHAT
from deftool.search import STOP_WORDS, tool_text

# The stock tools that take any question of a kind, so that no description could say when they fit.
CATCH_ALLS = {"private": "recall", "public": "look_up"}
MANY_TOOLS = 8
RIVALS = 2
STANDS_OUT = 0.9
ONLY_TALK = 0.7  # The probability of small talk from which no tool is sought for a question.
RIVAL = 0.1  # The probability from which a tool that the model passed over is worth a look.
HOPELESS = 0.005  # The same, for a tool that changes nothing.
CLOSE_RIVAL = 0.3  # The same, when another clearly fits.
ENOUGH, CLEAR = 1.0, 10.0  # The evidence from which a tool is taken, and from which it clearly fits.
MOST_ODDS = 10  # The model is as sure of a tool that is only near the mark, so its sureness counts only so far.
NAMED = 10  # How much it counts that the request has all the words of a tool's name.
HARMLESS = 2.5  # That the tool changes nothing.
QUOTING = 3  # And that a look takes a value from the request, which sets it apart from a look at everything.


class Chooser:
    """`going_on` names the tools of the turn before, if the request leans on it."""

    def __init__(self, caller: Caller, text: str, going_on: Collection[str]) -> None:
        self._caller, self._text, self._going_on = caller, text, going_on
        self._topics: Mapping[str, float] = {}

    async def best(self, line: CallLine, *, may_act: bool) -> CallLine | None:
        """The model's line, or that of a tool which it passed over, whichever has the most evidence."""
        first = line.proposals[0] if line.proposals else None
        found, most = None, ENOUGH
        if first and (may_act or line.may_answer) and (evidence := await self._evidence(line, first)) > most:
            found, most = line, evidence
        if found and first and first.odds > SURE:
            return found
        if not first and not may_act and await self._is_general():
            return None
        tried = {*CATCH_ALLS.values(), first.tool.name if first else ""}
        others = [name for name in self._caller.tools if name not in tried]
        odds = await self._caller.odds(others) if others else {}
        for name in list(odds)[:RIVALS]:
            if odds[name] < HOPELESS:
                break
            harmless = await self._caller.effects.harmless(self._caller.tools[name])
            acts = harmless < (READS if may_act else MAY_ANSWER)
            least = CLOSE_RIVAL if most >= CLEAR else RIVAL if acts or found else HOPELESS
            if odds[name] > least and (may_act or not acts):
                rival = await self._caller.write(name, odds[name])
                if rival.proposals and (evidence := await self._evidence(rival, rival.proposals[0])) > most:
                    found, most = rival, evidence
        return found

    async def topics(self) -> Mapping[str, float]:
        self._topics = self._topics or await TOPIC.ask(self._caller.server, self._text)
        return self._topics

    async def _is_general(self) -> bool:
        """Among many tools, some look would always seem to fit small talk or general knowledge."""
        topics = await self.topics()
        return topics["chat"] > ONLY_TALK or (topics["public"] > SURE and len(self._caller.tools) >= MANY_TOOLS)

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
            return CLEAR * (first.odds > LIKELY or await self.catch_all(line) == name)
        said = grounding.stems(self._text)
        own = grounding.stems(tool_text(first.tool).name, STOP_WORDS | READING | SETTING)
        is_named = bool(own) and own <= said
        if (is_named and first.odds > SURE) or (first.odds > LIKELY and self._needs_no_check(line, first)):
            return CLEAR
        # A value that the model made up would be held against the tool.
        given = {key: value for key, value in first.call.arguments.items() if first.sureness[key] > UNLIKELY}
        call = replace(first.call, arguments={key: value for key, value in given.items() if value is not None})
        fit = await FIT.ask(self._caller.server, self._text, write_purpose(first.tool), write_call(call))
        odds = first.odds / max(1 - first.odds, 1 / MOST_ODDS)
        if not acts:
            quotes = grounding.stems(grounding.written([call]), STOP_WORDS) & said
            odds = math.sqrt(odds) * HARMLESS * (QUOTING if quotes and len(self._caller.tools) >= MANY_TOOLS else 1)
        return fit["Right"] / fit["Wrong"] * odds * (NAMED if is_named else 1)

    def _needs_no_check(self, line: CallLine, first: Proposal) -> bool:
        # The check sees neither the turns before nor the other calls, so it would misjudge these.
        is_part = len(line.proposals) > 1 or line.ending == WAIT or bool(line.ending and len(clauses(self._text)) > 1)
        is_follow_up = first.tool.name in self._going_on and first.odds > SURE
        # To be chosen firmly from many is evidence enough for a tool that changes nothing.
        stands_out = not first.acts and first.odds > STANDS_OUT and len(self._caller.tools) >= MANY_TOOLS
        return is_part or is_follow_up or stands_out
