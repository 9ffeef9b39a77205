"""What a request is after: a deed, a change to the last one, an answer, or nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from deftool.assistant.language.cues import clauses, forbidden, is_question, on_or_off, phrases, tells_of_the_past
from deftool.assistant.language.words import words
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import Caller, CallLine, Proposal
from deftool.assistant.models.local.checks import KIND, LIKELY, SURE, UNLIKELY
from deftool.assistant.models.local.choosing import CATCH_ALLS, HOPELESS, Chooser
from deftool.assistant.models.local.effects import (
    READS,
    changes_what_it_made,
    is_changer,
    is_command,
    is_repeatable,
)
from deftool.assistant.models.local.notation import write_tool
from deftool.assistant.models.local.parts import parts_of
from deftool.assistant.models.local.plan import CANNOT, CHAT
from deftool.core import Tool
from deftool.search import tool_text

PAST_REMARK = 5  # How much likelier a word such as "yesterday" or "don't" makes it that a sentence is a remark.
ANOTHER_CALL = 5  # How much less likely that is if it goes on from a call, with a new value.
DEED = 0.6  # The probability of an action from which a tool that only reads is a doubtful choice.
TALKS = 0.4  # The least probability that words alone answer a request, for it to be left to them.
_TAG = re.compile(r",? (?:would|will|could|can) you\W*$")  # It would make an order pass for a question.


class Intent:
    """Each question to the model takes about a second, so words settle what they can.

    `just_used` has the tools that worked in the turn before.
    """

    def __init__(self, caller: Caller, text: str, just_used: Sequence[Tool]) -> None:
        self._caller, self._text, self._just_used = caller, text, just_used

    async def judge(self, line: CallLine) -> CallLine:
        """The model's line if the user wants it, or else a better one, which may have no call."""
        first = line.proposals[0] if line.proposals else None
        acting = line.acts
        if first and self._is_plain(line):
            return line
        forbids = [grounding.forbids(self._text, each.tool, each.call) for each in line.proposals]
        if all(forbids) and (acting or (not first and forbidden(self._text))):
            return CallLine(ending=CHAT)
        kind, core = await self._kind(first, acting)
        if kind["correction"] > LIKELY and (mended := await self._corrected(line)):
            return mended
        request = kind["action"] + kind["correction"]
        talk = CallLine(ending=CHAT, passed_over=acting and request > UNLIKELY / 2)
        if kind["remark"] > LIKELY or (acting and kind["remark"] > request > kind["question"]):
            return replace(line, in_doubt=True) if first and acting and self._may_be_meant(first, request) else talk
        is_request = request > kind["question"]
        going_on = [tool.name for tool in self._just_used if self._caller.sources.follows_up]
        chooser = Chooser(self._caller, self._text, core, going_on, wants_a_deed=kind["action"] > DEED)
        if best := await self._by_parts(line, is_request) or await chooser.best(line, may_act=is_request):
            return best
        if first and acting and not is_request and request > DEED / 2 and first.odds > SURE:  # As in "got any jazz?"
            return replace(line, in_doubt=True)
        is_asking = not is_request or is_question(self._text)
        is_open = is_asking or line.odds.get(CHAT, 0) > LIKELY  # As for "tell me about…".
        offered = self._caller.tools.keys() & CATCH_ALLS.values()
        if is_open and offered and (name := await chooser.catch_all(line)) in offered:
            return _only_looks(await self._caller.write(name, 1))
        # Left to talk about the weather or the user's things, the model makes them up.
        topics = await chooser.topics()
        needs_a_tool = topics["chat"] + topics["public"] < TALKS or (request > SURE and acting)
        is_an_errand = not is_asking and (line.ending == CANNOT or topics["errand"] > UNLIKELY)
        is_refusal = (needs_a_tool or is_an_errand) and not forbidden(self._text)
        return CallLine(ending=CANNOT) if is_refusal else talk

    async def permitted(self, line: CallLine) -> CallLine:
        """The line for a later round. A look that answered a question must not lead on to a deed."""
        if not line.acts or not (is_question(self._text) or tells_of_the_past(self._text)):
            return line
        kind, _ = await self._kind(line.proposals[0], acts=True)
        return line if kind["action"] + kind["correction"] > LIKELY else _only_looks(line)

    async def _by_parts(self, line: CallLine, is_request: bool) -> CallLine | None:
        parts = await parts_of(self._caller, line)
        judged = [await Intent(caller, caller.text, self._just_used).judge(own) for caller, own in parts]
        whole = CallLine(
            proposals=[replace(proposal, odds=1) for each in judged for proposal in each.proposals],
            ending=CANNOT if any(each.ending == CANNOT for each in judged) else "",
            in_doubt=any(each.in_doubt for each in judged),
        )
        return whole if whole.proposals and (is_request or whole.may_answer) else None

    def _is_plain(self, line: CallLine) -> bool:
        """Whether the calls and their tools' definitions account for every word."""
        first, tools = line.proposals[0], [each.tool for each in line.proposals]
        # Free text would account for any words.
        has_free_text = any(map(grounding.is_free_text, first.call.arguments.values()))
        is_echo = self._text in first.call.arguments.values()
        echoes = is_echo or (has_free_text and not grounding.names(self._text, first.tool))
        left = grounding.unexplained(self._text, [each.call for each in line.proposals], tools)
        if first.odds < LIKELY or echoes or left or (line.acts and words(self._text)[:1] == ["you"]):
            return False
        return not (line.acts and is_question(self._text)) or is_command(self._text, first.tool)

    def _may_be_meant(self, first: Proposal, request: float) -> bool:
        """Whether a likely remark is worth a question. To a tool that keeps a log, "just ran 5 km" may be an entry."""
        keeps_a_log = set(words(tool_text(first.tool).name)) & {"log", "record", "track"}
        is_no_order = tells_of_the_past(self._text) or forbidden(self._text)
        return bool(keeps_a_log or request > UNLIKELY) and first.odds > SURE and not is_no_order

    async def _kind(self, first: Proposal | None, acts: bool) -> tuple[Mapping[str, float], str]:
        """What kind of sentence it is, and the part of it that makes it so."""
        nothing, core = dict.fromkeys(KIND.answers, 0.0), self._text
        if first and not acts and is_question(core):
            return nothing | {"question": 1}, core
        if first and is_command(core, first.tool) and not is_question(core) and (acts or len(clauses(core)) == 1):
            return nothing | {"action" if acts else "question": 1}, core
        kind = await KIND.ask(self._caller.server, _TAG.sub("", core))
        # A request often follows a remark: "the van's here, open the gate". A question may follow it in turn.
        part = phrases(core)[-1] if kind["remark"] > UNLIKELY else clauses(core)[0]
        is_unclear = kind["remark"] > UNLIKELY or (acts and kind["question"] > UNLIKELY)
        if is_unclear and part != core and len(words(part)) > 2:
            alone = await KIND.ask(self._caller.server, part)
            is_clear = alone["remark"] < UNLIKELY and alone["correction"] < LIKELY
            if is_clear and (kind["remark"] > UNLIKELY or alone["action"] > LIKELY):
                kind, core = alone, part
        elif kind["question"] > LIKELY and is_question(phrases(core)[-1]):
            core = phrases(core)[-1]
        # "Don't" forbids nothing in a message, or in "do not disturb".
        own = f"{write_tool(first.tool)} {grounding.written([first.call])}" if first and acts else ""
        forbids = grounding.stems(forbidden(core)) - grounding.stems(own)
        if (tells_of_the_past(self._text) or forbids) and not is_question(core):
            kind["remark"] *= PAST_REMARK
        elif first and self._repeats_with_a_change(first):
            kind["remark"] /= ANOTHER_CALL
        return {name: weight / sum(kind.values()) for name, weight in kind.items()}, core

    def _repeats_with_a_change(self, first: Proposal) -> bool:
        """As "and Jo's in room 4" does. Without the turn before, which the check does not see, it is a remark."""
        sources = self._caller.sources
        before = [call.arguments for call in sources.made if call.name == first.tool.name]
        new = [value for key, value in first.call.arguments.items() if all(value != each.get(key) for each in before)]
        switched = on_or_off(self._text)
        is_said = any(each is switched if isinstance(each, bool) else each and sources.alone.give(each) for each in new)
        return bool(before) and sources.follows_up and first.odds > SURE and is_said

    async def _corrected(self, line: CallLine) -> CallLine | None:
        """A correction changes what was just done. It must not do it a second time."""
        if not self._just_used or await self._caller.effects.harmless(tool := self._just_used[-1]) >= READS:
            return None
        changers = [name for name, other in self._caller.tools.items() if changes_what_it_made(other, tool)]
        first = line.proposals[0].tool if line.proposals else None
        # "Make it warmer" may be about something else.
        if first and not (first is tool or first.name in changers or is_changer(first)):
            return None
        odds = await self._caller.odds(changers) if changers else {}
        changer = next((name for name in odds if odds[name] > HOPELESS), None)
        if not first or first.name != (changer or tool.name):
            line = await self._caller.write(changer or tool.name, 1)
        return replace(line, corrects=True, in_doubt=not changer and bool(changers or not is_repeatable(tool)))


def _only_looks(line: CallLine) -> CallLine:
    return replace(line, proposals=[each for each in line.proposals if not each.acts])
