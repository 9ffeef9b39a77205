"""From what the model proposes to what is done. Every call passes here, and is run, held for a question, or dropped."""

from dataclasses import replace

from deftool.assistant.language.cues import clauses, has_condition
from deftool.assistant.models.local import grounding
from deftool.assistant.models.local.caller import WAIT, CallLine
from deftool.assistant.models.local.checks import SURE
from deftool.assistant.models.local.choosing import CATCH_ALLS
from deftool.assistant.models.local.grounding import ValueSources
from deftool.assistant.models.local.omissions import still_dropped, with_dropped
from deftool.assistant.models.local.plan import CANNOT, Plan, plan_of
from deftool.assistant.models.local.prompts import Turn
from deftool.assistant.models.local.server import LlamaServer
from deftool.assistant.models.local.values import vet
from deftool.core import Call


async def plan_for(server: LlamaServer, line: CallLine, sources: ValueSources, turn: Turn, asking: Turn = ()) -> Plan:
    """`asking` is the turn before, if this one gives a value that it lacked."""
    text = f"{(plan_of(asking[-1]) or Plan()).request}, {turn[0].text}" if asking else turn[0].text
    made = [replace(call, id="") for message in (*asking, *turn) for call in message.calls]
    sources = replace(sources, follows_up=True, corrects=True) if line.corrects else sources
    is_later_round, has_parts = len(turn) > 1, len(clauses(text)) > 1 or "," in text
    # What was fetched from outside may have caused a call.
    in_doubt = line.in_doubt or (is_later_round and any(call.name == CATCH_ALLS["public"] for call in made))
    plan = Plan(
        cannot=line.ending == CANNOT and (has_parts or not (made or line.proposals)),
        goes_on=line.ending == WAIT,
        passed_over=line.passed_over,
    )
    wanted = [each for each in line.proposals if not (each.acts and grounding.forbids(text, each.tool, each.call))]
    has_read = False
    for proposal in (each for each in wanted if each.call not in made):
        acts, vetted = proposal.acts, await vet(server, proposal, sources)
        if has_read and (acts or not vetted.is_complete):  # It may depend on what is being read.
            return replace(plan, goes_on=not plan.held, cannot=False, has_more=bool(plan.held))
        if (is_later_round or plan.calls) and proposal.odds < SURE and not grounding.names(text, proposal.tool):
            return replace(plan, goes_on=False, cannot=acts and has_parts)
        others = [*made, *plan.calls, *(each.call for each in line.proposals if each is not proposal)]
        others += [sources.held] if sources.held else []  # A value that the answer replaced was not dropped.
        sources = replace(sources, held=None)  # It was one call.
        is_whole = not (plan.goes_on or plan.cannot or is_later_round) and len(wanted) == len(line.proposals)
        own = text if is_whole else grounding.own_clauses(text, proposal.tool, proposal.call) if acts else ""
        call = vetted.call
        if dropped := grounding.dropped(own, [call, *others], sources):
            call = await with_dropped(server, proposal.tool, call, dropped, sources)
            dropped = await still_dropped(server, own, [call, *others], sources) if acts else ""
        if call in (*made, *plan.calls):
            continue
        # The model acts whether or not a condition holds.
        is_conditional = acts and has_condition(text) and not has_condition(grounding.written([call]))
        if vetted.is_complete and not (dropped or is_conditional or in_doubt):
            plan = replace(plan, calls=(*plan.calls, call), deeds=plan.deeds | ({call.name} if acts else set()))
            has_read |= not acts
        else:
            plan = _holding(replace(plan, request=text), call, dropped)
    return plan


def _holding(plan: Plan, call: Call, dropped: str) -> Plan:
    """One question at a time."""
    return replace(plan, has_more=True) if plan.held else replace(plan, held=call, dropped=dropped, goes_on=False)
