"""From what the model proposes to what is done: each call is run, held back for a question, or dropped."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from deftool.assistant.language.answers import is_yes
from deftool.assistant.language.cues import clauses, has_condition, is_question, leans_on_earlier
from deftool.assistant.language.words import words
from deftool.assistant.models.base import Request
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import WAIT, Caller, CallLine
from deftool.assistant.models.local.checks import AGREEMENT, LIKELY, SURE
from deftool.assistant.models.local.effects import Effects
from deftool.assistant.models.local.grounding import ValueSources
from deftool.assistant.models.local.intent import Intent
from deftool.assistant.models.local.notation import one_line, write_tool
from deftool.assistant.models.local.plan import CANNOT, Plan, plan_of
from deftool.assistant.models.local.prompts import (
    Turn,
    calling_prefix,
    question_in,
    remembered,
    split_turns,
    write_turn,
)
from deftool.assistant.models.local.server import CALLING_SLOT, LlamaServer, Prompt
from deftool.assistant.models.local.values import vet, with_dropped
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

    async def prompt(self, request: Request, earlier: Sequence[Turn]) -> Prompt:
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
            return replace(plan_of(turn[-2]) or Plan(), calls=(), goes_on=False)
        caller = Caller(
            server=self._server,
            effects=self._effects,
            history=await self.prompt(request, earlier),
            turn=await self._server.defuse(write_turn(turn, running=True)),
            tools={tool.name: tool for tool in request.tools[: request.fixed_tools + FOUND_TOOLS]},
            text=turn[0].text,
            sources=_sources(earlier, turn),
        )
        worked = [call.name for each in earlier[-1:] for message in each for call, r in message.results if r.ok]
        just_used = [caller.tools[name] for name in worked if name in caller.tools]
        if len(turn) > 1:
            line = await caller.first_thought()
        elif earlier and question_in(earlier[-1]):
            if isinstance(answered := await self._answered(caller, earlier[-1], just_used), Plan):
                return answered
            line = answered
        else:
            line = await Intent(caller, caller.text, just_used).judge(await caller.first_thought())
        sources = replace(caller.sources, follows_up=True) if line.corrects else caller.sources
        return await self._vetted(line, sources, turn)

    async def _answered(self, caller: Caller, asking: Turn, just_used: Sequence[Tool]) -> Plan | CallLine:
        """The user may say yes or no, give what was asked for, or move on to something else."""
        waiting, text = plan_of(asking[-1]) or Plan(), caller.text
        answer = {"yes": 1.0, "no": 0.0} if is_yes(text) else await AGREEMENT.ask(self._server, text)
        if answer["yes"] > SURE and waiting.held and not waiting.missing:
            return Plan(calls=(waiting.held,))
        asked_by = _asked_about(asking)
        if answer["no"] > SURE and asked_by:
            return Plan(declined=True)
        line = await caller.first_thought([call.name for call in asked_by if not is_question(text)])
        for first in line.proposals[:1]:
            if answer["no"] > LIKELY and any(call.name == first.tool.name for call in asked_by):
                return Plan(declined=True)
            if any(call.name == first.tool.name and _adds_to(call, first.call, text) for call in asked_by):
                return line
            if answer["yes"] > SURE and not asked_by:  # He offered it in words, so his question is the request.
                text = question_in(asking).replace("?", ".")
                if grounding.stems(first.tool.name) & grounding.stems(text):
                    return line
        return await Intent(caller, text, just_used).judge(line)

    async def _vetted(self, line: CallLine, sources: ValueSources, turn: Turn) -> Plan:
        text, made = turn[0].text, [replace(call, id="") for message in turn for call in message.calls]
        has_parts = len(clauses(text)) > 1 or "," in text
        has_a_rest = has_parts or not (made or line.proposals)
        plan = Plan(
            cannot=line.ending == CANNOT and has_a_rest, goes_on=line.ending == WAIT, passed_over=line.passed_over
        )
        has_read = False
        for proposal in (each for each in line.proposals if each.call not in made):
            acts = proposal.acts
            vetted = await vet(self._server, proposal, sources)
            if has_read and (acts or not vetted.is_complete):  # It may depend on what is being read.
                return replace(plan, goes_on=not plan.held, cannot=False)
            if (made or plan.calls) and proposal.odds < SURE and not grounding.names(text, proposal.tool):
                return replace(plan, goes_on=False, cannot=acts and has_parts)
            call, others = vetted.call, [each.call for each in line.proposals if each is not proposal]
            is_whole = not (plan.goes_on or plan.cannot or made)
            if dropped := grounding.dropped(text, [call, *others], sources) if is_whole else "":
                call = await with_dropped(self._server, proposal.tool, call, dropped, sources)
                dropped = grounding.dropped(text, [call, *others], sources) if acts else ""
            # The model acts whether or not a condition holds.
            is_conditional = acts and has_condition(text) and not has_condition(grounding.written([call]))
            if vetted.is_complete and not (dropped or is_conditional or line.in_doubt):
                plan = plan if call in plan.calls else replace(plan, calls=(*plan.calls, call))
                has_read |= not acts
            elif not plan.held:  # One question at a time.
                plan = replace(plan, held=call, dropped=dropped, goes_on=False)
        return plan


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
    return [held] if held else [call for message in turn for call in message.calls]


def _adds_to(asked: Call, answered: Call, text: str) -> bool:
    """Whether an answer brings something to the call that was asked about."""
    new = [value for key, value in answered.arguments.items() if value not in (None, asked.arguments.get(key))]
    is_said = any(map(ValueSources(asked=text, today=date.today()).give, new))
    if len(words(text)) > ANSWER_WORDS:
        return is_said and not is_question(text)
    # "Prod" gives "production" in other words, but "mow the lawn" only returns to the subject.
    is_same_subject = grounding.stems(text, STOP_WORDS) & grounding.stems(grounding.written([asked]))
    return is_said or bool(new and not is_same_subject)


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
    results = " ".join(result.text for message in turn for _, result in message.results)
    known = " ".join(map(_all_text, remembered(earlier)))
    return ValueSources(asked=asked, results=results, before=known, follows_up=follows_up, today=date.today())


def _all_text(turn: Turn) -> str:
    calls = grounding.written(call for message in turn for call in message.calls)
    return " ".join([turn[0].text, calls, *(one_line(r.text, 2000) for message in turn for _, r in message.results)])
