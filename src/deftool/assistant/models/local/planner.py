"""The next step of a turn: a new request, the answer to a question, or another round of calls."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from deftool.assistant.language.amounts import amounts, with_numerals
from deftool.assistant.language.answers import is_yes
from deftool.assistant.language.cues import is_question, leans_on_earlier, tells_of_the_past
from deftool.assistant.language.words import words
from deftool.assistant.models.base import Request
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import Caller, Proposal
from deftool.assistant.models.local.checks import AGREEMENT, KIND, LIKELY, SURE
from deftool.assistant.models.local.effects import Effects
from deftool.assistant.models.local.grounding import ValueSources
from deftool.assistant.models.local.intent import Intent
from deftool.assistant.models.local.notation import choices, one_line, write_tool
from deftool.assistant.models.local.plan import Plan, plan_of
from deftool.assistant.models.local.prompts import (
    Turn,
    calling_prefix,
    question_in,
    remembered,
    split_turns,
    write_turn,
)
from deftool.assistant.models.local.server import CALLING_SLOT, LlamaServer, Prompt
from deftool.assistant.models.local.vetting import plan_for
from deftool.core import Call, Tool
from deftool.search import STOP_WORDS

FOUND_TOOLS = 4  # Tools found by search are read anew each turn, at about two seconds each.
MOST_ROUNDS = 4
FRAGMENT_WORDS = 2  # So short a request, as in "Tom" or "about 30", can only go on from the turn before.
ANSWER_WORDS = 4


class Planner:
    def __init__(self, server: LlamaServer) -> None:
        self._server = server
        self._effects = Effects(server)

    async def warm(self, request: Request) -> None:
        """Read the tools and any finished turns now, so that no request waits for that."""
        for tool in request.tools[: request.fixed_tools]:
            await self._effects.harmless(tool)
        await self._server.read(await self._prompt(request, split_turns(request.messages)))

    async def _prompt(self, request: Request, earlier: Sequence[Turn]) -> Prompt:
        """Up to where the running turn starts."""
        prefix = await self._server.defuse(calling_prefix(request.tools[: request.fixed_tools]))
        found = "".join(f"{write_tool(tool)}\n" for tool in request.tools[request.fixed_tools :][:FOUND_TOOLS])
        rest = "".join(map(write_turn, remembered(earlier))) + found
        return Prompt(slot=CALLING_SLOT, prefix=prefix, rest=await self._server.defuse(rest))

    async def plan(self, request: Request) -> Plan:
        """What to do next in the running turn. With no calls, it is time to answer."""
        *earlier, turn = split_turns(request.messages)
        if not request.tools:
            return Plan()
        if _is_over(turn):
            last = plan_of(turn[-2]) or Plan()
            is_cut_short = last.goes_on and not all(result.ok for _, result in turn[-1].results)
            return replace(last, calls=(), goes_on=False, has_more=last.has_more or is_cut_short)
        caller = Caller(
            server=self._server,
            effects=self._effects,
            history=await self._prompt(request, earlier),
            turn=await self._server.defuse(write_turn(turn, running=True)),
            tools={tool.name: tool for tool in request.tools[: request.fixed_tools + FOUND_TOOLS]},
            text=turn[0].text,
            sources=_sources(earlier, turn),
        )
        just_used = [caller.tools[call.name] for call in caller.sources.made if call.name in caller.tools]
        intent = Intent(caller, caller.text, just_used)
        if len(turn) > 1:
            line = await intent.permitted(await caller.first_thought())
        elif earlier and question_in(earlier[-1]):
            return await self._answered(caller, earlier[-1], turn, just_used)
        else:
            line = await intent.judge(await caller.first_thought())
        return await plan_for(self._server, line, caller.sources, turn)

    async def _answered(self, caller: Caller, asking: Turn, turn: Turn, just_used: Sequence[Tool]) -> Plan:
        """The user may say yes or no, give what was asked for, or move on to something else."""
        waiting, text, sources = plan_of(asking[-1]) or Plan(), caller.text, caller.sources
        answer = {"yes": 1.0, "no": 0.0} if is_yes(text) else await AGREEMENT.ask(self._server, text)
        if answer["yes"] > SURE and waiting.held and not waiting.missing:
            return Plan(calls=(waiting.held,), deeds=frozenset({waiting.held.name}))
        asked_by = _asked_about(asking)
        is_undone = waiting.held or not just_used
        if answer["no"] > SURE and asked_by and is_undone:
            return Plan(declined=True)
        line = await caller.first_thought([call.name for call in asked_by if not is_question(text)])
        for first in line.proposals[:1]:
            if answer["no"] > LIKELY and is_undone and any(call.name == first.tool.name for call in asked_by):
                return Plan(declined=True)
            adds = any(call.name == first.tool.name and _adds_to(call, first, text) for call in asked_by)
            if adds and not await self._is_new_request(waiting, first.call, text):
                line = replace(line, in_doubt=first.acts and _only_mentions(first.call, text))
                if waiting.missing:
                    return await plan_for(self._server, line, replace(sources, held=waiting.held), turn, asking)
                return await plan_for(self._server, line, sources, turn)
            if answer["yes"] > SURE and not asked_by:  # He offered it in words, so his question is the request.
                text = question_in(asking).replace("?", ".")
                if grounding.stems(first.tool.name) & grounding.stems(text):
                    return await plan_for(self._server, line, sources, turn)
        if len(words(caller.text)) > ANSWER_WORDS:  # The user has moved on.
            sources = replace(sources, asked=caller.text, answer="")
        return await plan_for(self._server, await Intent(caller, text, just_used).judge(line), sources, turn)

    async def _is_new_request(self, waiting: Plan, call: Call, text: str) -> bool:
        """A whole sentence for the same tool may be another request, which takes no value from the one before."""
        if not waiting.held or len(words(text)) <= ANSWER_WORDS:
            return False
        if not waiting.missing:
            return (await KIND.ask(self._server, text))["correction"] < LIKELY
        settled = {key: value for key, value in waiting.held.arguments.items() if value is not None}
        return sum(call.arguments.get(key) != value for key, value in settled.items()) > 1


def _is_over(turn: Turn) -> bool:
    """Whether calls have run and no more are to follow. Arguments that were refused are written again, once."""
    rounds = [message.results for message in turn if message.role == "tool"]
    if not rounds:
        return False
    errors = [result.error for results in rounds for _, result in results if result.error]
    can_mend = errors == ["invalid_arguments"] and any(result.error for _, result in rounds[-1])
    goes_on = (plan_of(turn[-2]) or Plan()).goes_on and not errors
    return len(rounds) >= MOST_ROUNDS or not (can_mend or goes_on)


def _asked_about(turn: Turn) -> list[Call]:
    """The call that was held back for a turn's question, or else those that ran, since a tool may have asked it."""
    held = (plan_of(turn[-1]) or Plan()).held
    return [held] if held else [call for message in turn for call in message.calls if isinstance(call.arguments, dict)]


def _only_mentions(call: Call, answer: str) -> bool:
    """Whether an answer has a value without choosing it, as "is 25 enough?" does. A message may say anything."""
    is_message = any(map(grounding.is_free_text, call.arguments.values()))
    is_bare = re.fullmatch(r"(?:it was|they were) [\d.,]+( \w+|)\W*", with_numerals(answer), re.I)
    is_of_the_past = tells_of_the_past(is_bare[1] if is_bare else answer)  # "It was 47 pounds" is an answer.
    return not is_message and (is_question(answer.rstrip("? ")) or is_of_the_past)


def _adds_to(asked: Call, answered: Proposal, text: str) -> bool:
    """Whether an answer brings something to the call that was asked about."""
    new = {
        key: value for key, value in answered.call.arguments.items() if value not in (None, asked.arguments.get(key))
    }
    answer = ValueSources(asked=text, today=date.today())
    is_said = any(answer.give(value) or value in [*answer.clock_parts(key)] for key, value in new.items())
    if len(words(text)) > ANSWER_WORDS or is_question(text.rstrip("? ")):
        return is_said and (len(words(text)) <= ANSWER_WORDS or not is_question(text))
    # "Prod" gives "production" in other words, but "mow the lawn" only returns to the subject.
    is_same_subject = grounding.stems(text, STOP_WORDS) & grounding.stems(grounding.written([asked]))
    is_an_amount = amounts(text) and any(isinstance(value, int | float) for value in new.values())
    # Any other value that was not said is from an earlier turn, and only a fragment such as "him" points to that.
    schemas, is_fragment = answered.tool.parameters.get("properties", {}), len(words(text)) <= FRAGMENT_WORDS
    is_meant = any(answered.sureness[key] > SURE and (is_fragment or choices(schemas[key])) for key in new)
    return bool(is_said or is_an_amount) or (is_meant and not is_same_subject)


def _sources(earlier: Sequence[Turn], turn: Turn) -> ValueSources:
    turns, asked = remembered(earlier), turn[0].text
    follows_up = leans_on_earlier(asked) or len(words(asked)) <= FRAGMENT_WORDS
    is_short = len(words(asked)) <= ANSWER_WORDS
    # Small talk may end in a question too. Only a short reply is taken for an answer to that.
    while turns and (question := question_in(turns[-1])) and (is_short or _asked_about(turns[-1])):
        before = turns.pop()[0].text
        # The choices that a question lists were not chosen.
        asked = f"{before} {'' if ' or ' in question else question} {asked}"
        follows_up = leans_on_earlier(before) or leans_on_earlier(turn[0].text)
    answer = turn[0].text if asked != turn[0].text else ""
    results = " ".join(result.text for message in turn for _, result in message.results)
    known = " ".join(map(_all_text, remembered(earlier)))
    made = [call for each in earlier[-1:] for message in each for call, r in message.results if r.ok]
    return ValueSources(
        made=made, asked=asked, answer=answer, results=results, before=known, follows_up=follows_up, today=date.today()
    )


def _all_text(turn: Turn) -> str:
    calls = grounding.written(call for message in turn for call in message.calls)
    return "\n".join([turn[0].text, calls, *(one_line(r.text, 2000) for message in turn for _, r in message.results)])
