"""Whether the user wants a tool at all, and which: the model's first thought is only where that starts."""

from collections.abc import Mapping
from dataclasses import replace

from deftool.assistant.language.cues import forbidden, is_question, last_clause, tells_of_the_past
from deftool.assistant.language.words import words
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import WAIT, Caller, CallLine, Proposal
from deftool.assistant.models.local.checks import FIT, KIND, LIKELY, SURE, TOPIC, UNLIKELY
from deftool.assistant.models.local.effects import ACTING, READING, Effects
from deftool.assistant.models.local.notation import write_purpose
from deftool.assistant.models.local.plan import CANNOT, CHAT
from deftool.core import Tool
from deftool.search import STOP_WORDS, tool_text

# The stock tools that take any question of a kind, so that no description could say when they fit.
CATCH_ALLS = {"private": "recall", "public": "look_up"}
SETTING = {"change", "adjust", "alter"}  # Other words for a name's "set".
SECOND_THOUGHTS = 2
MANY_TOOLS = 8
POOR_FIT, GOOD_FIT = 0.3, 0.9
PAST_REMARK = 5  # How much likelier a word such as "yesterday" makes it that a sentence is a remark.
RIVAL = 0.1  # The probability from which a tool that the model passed over is worth a look.
HOPELESS = 0.003  # The same, for a question and a tool that changes nothing.
ONLY_TALK = 0.7  # The model's probability of CHAT from which a request wants only words, as for a joke.


class Intent:
    """What one request is after. Each question to the model takes about a second, so words settle what they can."""

    def __init__(self, caller: Caller, effects: Effects, text: str, *, follows_up: bool) -> None:
        self._caller, self._effects, self._text, self._follows_up = caller, effects, text, follows_up
        self._server = caller.server
        self._topic_odds: Mapping[str, float] = {}

    async def judge(self, line: CallLine) -> CallLine:
        """The model's line if the user wants it, or else a better one, which may have no call."""
        first = line.proposals[0] if line.proposals else None
        acting = [each.tool for each in line.proposals if await self._effects.acts(each.tool, each.call)]
        if first and self._is_plain(line, acts=bool(acting)):
            return line
        talk = CallLine(ending=CHAT, passed_over=bool(acting))
        if any(map(self._forbids, acting)):
            return talk
        kind = await self._kind(first, bool(acting))
        if kind["remark"] > LIKELY or (acting and kind["remark"] > kind["request"] > kind["question"]):
            return replace(line, in_doubt=True) if first and acting and self._may_be_meant(first, kind) else talk
        is_request = kind["request"] > kind["question"]
        if first and (is_request or not acting) and await self._fits(first, line, acts=bool(acting)):
            return line
        if better := await self._think_again(line, is_request):
            return better
        if is_request and not is_question(self._text):
            needs_a_tool = kind["request"] > SURE and line.odds.get(CHAT, 0) < ONLY_TALK and not forbidden(self._text)
        else:  # Left to talk about the weather or the user's things, the model makes them up.
            topics = await self._topics()
            needs_a_tool = topics["live"] + topics["private"] > LIKELY or (kind["request"] > SURE and bool(acting))
        return CallLine(ending=CANNOT) if needs_a_tool else talk

    def _is_plain(self, line: CallLine, *, acts: bool) -> bool:
        """Whether the calls and their tools' definitions account for every word."""
        first, tools = line.proposals[0], [each.tool for each in line.proposals]
        echoes = self._text in first.call.arguments.values()  # That would account for any words.
        left = grounding.unexplained(self._text, [each.call for each in line.proposals], tools)
        if first.odds < LIKELY or echoes or left:
            return False
        return not (acts and is_question(self._text)) or self._is_command(first.tool)

    def _forbids(self, tool: Tool) -> bool:
        """A tool such as `do_not_disturb` has the prohibition in its name."""
        own = " ".join(tool_text(tool))
        return bool(grounding.stems(forbidden(self._text)) & grounding.stems(own) - grounding.stems(forbidden(own)))

    def _may_be_meant(self, first: Proposal, kind: Mapping[str, float]) -> bool:
        """Whether a likely remark is worth a question. To a tool that keeps a log, "just ran 5 km" may be an entry."""
        keeps_a_log = set(words(tool_text(first.tool).name)) & {"log", "record", "track"}
        is_open = keeps_a_log or kind["request"] > UNLIKELY
        return bool(is_open) and first.odds > SURE and not tells_of_the_past(self._text)

    async def _kind(self, first: Proposal | None, acts: bool) -> Mapping[str, float]:
        if first and not acts and is_question(self._text):
            return {"request": 0, "question": 1, "remark": 0}
        if first and self._is_command(first.tool) and not is_question(self._text):
            return {"request": 1, "question": 0, "remark": 0}
        kind = await KIND.ask(self._server, self._text)
        # A request often follows a remark: "the van's here, open the gate".
        before, _, last = self._text.rpartition(", ")
        if before and first and first.odds > LIKELY and kind["remark"] > UNLIKELY and len(words(last)) > 2:
            alone = await KIND.ask(self._server, last)
            kind = alone if alone["request"] > SURE else kind
        if tells_of_the_past(self._text) and not is_question(self._text):
            kind["remark"] *= PAST_REMARK
        return {name: weight / sum(kind.values()) for name, weight in kind.items()}

    def _is_command(self, tool: Tool) -> bool:
        """Whether the request starts with the tool's own verb, as "please set a…" does."""
        said = [word for word in words(self._text) if word not in ("please", "can", "could", "would", "you")]
        verb = words(tool_text(tool).name)[:1]
        return said[:1] == verb and set(verb) <= ACTING | READING

    async def _fits(self, first: Proposal, line: CallLine, *, acts: bool) -> bool:
        if first.tool.name in CATCH_ALLS.values():
            return first.odds > SURE or await self._catch_all(line) == first.tool.name
        said = grounding.stems(self._text) | ({"set"} if SETTING & set(words(self._text)) else set())
        is_named = grounding.stems(tool_text(first.tool).name, STOP_WORDS | READING) <= said
        # The check sees neither the turns before nor the other calls, so it would misjudge these.
        is_part = len(line.proposals) > 1 or line.ending == WAIT or bool(line.ending and last_clause(self._text))
        is_follow_up = self._follows_up and first.odds > SURE
        # To be chosen from many is evidence enough for a tool that changes nothing.
        stands_out = not acts and len(self._caller.tools) >= MANY_TOOLS
        if first.odds > LIKELY and (is_named or is_part or is_follow_up or stands_out):
            return True
        fit = await self._fit(first.tool)
        least = SURE if line.odds.get(CANNOT, 0) > UNLIKELY and acts else LIKELY if acts else POOR_FIT
        return fit > least and fit * first.odds > UNLIKELY

    async def _fit(self, tool: Tool) -> float:
        return (await FIT.ask(self._server, write_purpose(tool), self._text))["Right"]

    async def _topics(self) -> Mapping[str, float]:
        self._topic_odds = self._topic_odds or await TOPIC.ask(self._server, self._text)
        return self._topic_odds

    async def _catch_all(self, line: CallLine) -> str:
        topics = await self._topics()
        odds = {name: topics[topic] for topic, name in CATCH_ALLS.items()} | {CHAT: topics["chat"] + topics["live"]}
        return max(odds, key=lambda name: odds[name] * (line.odds.get(name, 0) + RIVAL))

    async def _think_again(self, line: CallLine, is_request: bool) -> CallLine | None:
        """The model often talks where a tool would answer. One that it passed over has to fit well."""
        tools, tried = self._caller.tools, {each.tool.name for each in line.proposals[:1]}
        is_asking = not is_request or is_question(self._text)
        is_open = is_asking or line.odds.get(CHAT, 0) > LIKELY  # As for "tell me about…".
        if is_open and tools.keys() & CATCH_ALLS.values() and (name := await self._catch_all(line)) in tools:
            return await self._caller.write(name, 1)
        passed_over = [name for name in tools if name not in (*CATCH_ALLS.values(), *tried)]
        odds = await self._caller.odds(passed_over) if passed_over else {}
        for name in list(odds)[:SECOND_THOUGHTS]:
            acts = await self._effects.acts(tools[name])
            least = HOPELESS if is_asking and not acts else RIVAL
            if (is_request or not acts) and odds[name] > least and await self._fit(tools[name]) > GOOD_FIT:
                return await self._caller.write(name, odds[name])
        return None
