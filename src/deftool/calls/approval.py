"""Asking before a `confirm` tool runs. The outcome is the approved arguments, or the Result that ends the call."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

from deftool.core import Approver, Call, Limits, Result, Tool, describe, failure
from deftool.threads import in_own_thread, in_thread, wait

Outcome = dict[str, Any] | Result


def approval(tool: Tool, call: Call, limits: Limits, approve: Approver | None) -> Outcome:
    if isinstance(checked := tool.check(call.arguments, limits), Result):
        return checked
    answer = _ask(approve, replace(call, arguments=checked))
    if inspect.isawaitable(answer):
        answer = wait(_settle(answer))
    return checked if answer is True else _denial(tool, answer)


async def aapproval(tool: Tool, call: Call, limits: Limits, approve: Approver | None) -> Outcome:
    if isinstance(checked := await in_thread(tool.check, call.arguments, limits), Result):
        return checked
    call = replace(call, arguments=checked)
    ask = partial(_ask, approve, call)
    # A person may take minutes to answer, so a sync approver must not take up a thread of the tools' pool.
    answer = await _settle(ask() if inspect.iscoroutinefunction(approve) else await in_own_thread(ask))
    return checked if answer is True else _denial(tool, answer)


def _ask(approve: Approver | None, call: Call) -> Any:
    try:
        return approve(call) if approve else "it needs approval, and nobody is there to ask."
    except Exception as error:
        return f"asking for approval failed ({describe(error)})."


async def _settle(answer: Any) -> Any:
    try:
        return await answer if inspect.isawaitable(answer) else answer
    except Exception as error:
        return f"asking for approval failed ({describe(error)})."


def _denial(tool: Tool, answer: Any) -> Result:
    reason = answer if answer and isinstance(answer, str) else "the user did not approve it."
    return failure("denied", f"{tool.name} was not run: {reason}")
