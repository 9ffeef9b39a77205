"""Asking before a `confirm` tool runs. The outcome is the approved arguments, or the Result that ends the call."""

import inspect
from typing import Any

from deftool.core import Approver, Arguments, Call, Limits, Result, Tool, describe, failure

Outcome = dict[str, Any] | Result


def approval(tool: Tool, arguments: Arguments, limits: Limits, call_id: str, approve: Approver | None) -> Outcome:
    if isinstance(checked := tool.check(arguments, limits), Result):
        return checked
    answer = _ask(approve, Call(name=tool.name, arguments=checked, id=call_id))
    if inspect.isawaitable(answer):
        from deftool.threads import wait

        answer = wait(_settle(answer))
    return checked if answer is True else _denial(tool, answer)


async def aapproval(
    tool: Tool, arguments: Arguments, limits: Limits, call_id: str, approve: Approver | None
) -> Outcome:
    from deftool.threads import in_thread

    if isinstance(checked := await in_thread(tool.check, arguments, limits), Result):
        return checked
    call = Call(name=tool.name, arguments=checked, id=call_id)
    answer = _ask(approve, call) if inspect.iscoroutinefunction(approve) else await in_thread(_ask, approve, call)
    answer = await _settle(answer)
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
