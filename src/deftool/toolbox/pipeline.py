"""One call's way to its tool: find, pass through the middleware, approve, run."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from deftool.calls import LocalTool, aapproval, approval, loosely_read, passes_through
from deftool.core import (
    Approver,
    Call,
    Context,
    Limits,
    Listener,
    Middleware,
    Result,
    Schema,
    Tool,
    explain,
    failure,
    fit,
    nearest,
    quote,
)
from deftool.schema import alternatives
from deftool.threads import WaitingThread, in_own_thread, wait

DEFAULT_LIMITS = Limits()


class Layer:
    """One toolbox's use of one middleware."""

    def __init__(self, middleware: Middleware) -> None:
        if not callable(middleware):
            raise TypeError(f"Middleware is a function of a call and `proceed`, not {middleware!r}.")
        self.middleware: Callable[..., Any] = middleware
        self.name = f"The middleware {getattr(middleware, '__name__', type(middleware).__name__)}"
        forms = middleware, inspect.unwrap(middleware), type(middleware).__call__
        self.is_async = any(map(inspect.iscoroutinefunction, forms))


class Policy(NamedTuple):
    """How a tool's calls are handled. The innermost toolbox that gave a setting decides, but all middleware runs."""

    approve: Approver | None
    state: Any
    limits: Limits | None
    layers: tuple[Layer, ...]

    def inside(self, outer: "Policy") -> "Policy":
        state = outer.state if self.state is None else self.state
        return Policy(self.approve or outer.approve, state, self.limits or outer.limits, outer.layers + self.layers)


Members = Mapping[str, tuple[Tool, Policy]]


class Step(NamedTuple):
    """How far a call has come. Middleware may go on from one step several times, and side by side."""

    call: Call
    tool: Tool | None
    policy: Policy
    passed: tuple[Layer, ...] = ()
    layer: Layer | None = None  # the next one, if the tool is not next
    caller: WaitingThread | None = None  # a sync caller, while async middleware runs for it


class Pipeline:
    """`otherwise` is the policy for a name that is no tool's. `state` and `approve` are the caller's own, if any."""

    def __init__(
        self, members: Members, otherwise: Policy, state: Any, approve: Approver | None, listener: Listener | None
    ) -> None:
        self._members, self._otherwise = members, otherwise
        self._state, self._approve, self._listener = state, approve, listener
        self._first: Call  # as the model made it
        self._is_readable = True  # whether its arguments are a JSON object at all
        self._approved: list[tuple[str, dict[str, Any]]] = []  # so that a retry does not ask again

    def run(self, call: Call, before: Step | None = None) -> Result:
        step = self._next(call, before)
        if layer := step.layer:
            step = step._replace(caller=(caller := WaitingThread()))
            outcome = self._enter(step, partial(self.run, before=step))
            if inspect.isawaitable(outcome):
                outcome = caller.wait(_settle(outcome))
            return self._as_result(layer, outcome, step.policy)
        if step.tool is None:
            return self._unknown(call.name)
        call, limits = self._for_tool(step), step.policy.limits or DEFAULT_LIMITS
        arguments = call.arguments
        if step.tool.confirm:
            if isinstance(arguments := approval(step.tool, call, limits, self._approver(step)), Result):
                return arguments
            self._note_approval(step)
        return step.tool.run(arguments, Context(call.id, call.state, self._listener), limits)

    async def arun(self, call: Call, before: Step | None = None) -> Result:
        step = self._next(call, before)
        if step.layer:
            if step.layer.is_async:
                outcome = self._enter(step, partial(self.arun, before=step))
            else:
                outcome = await self._enter_in_thread(step)
            if inspect.isawaitable(outcome):
                outcome = await _settle(outcome)
            return self._as_result(step.layer, outcome, step.policy)
        if step.tool is None:
            return self._unknown(call.name)
        call, limits = self._for_tool(step), step.policy.limits or DEFAULT_LIMITS
        arguments = call.arguments
        if step.tool.confirm:
            if isinstance(arguments := await aapproval(step.tool, call, limits, self._approver(step)), Result):
                return arguments
            self._note_approval(step)
        job = arguments, Context(call.id, call.state, self._listener), limits
        if step.caller and isinstance(step.tool, LocalTool) and not step.tool.is_async:
            return await step.caller.run(partial(step.tool.run, *job))  # as objects such as a SQLite connection need
        return await step.tool.arun(*job)

    def _next(self, call: Call, before: Step | None) -> Step:
        """Middleware may have changed the name, so the tool is found again at each step."""
        if not isinstance(call, Call):
            raise TypeError(f"proceed takes a Call, not {type(call).__name__}")
        tool, policy = self._members.get(call.name, (None, self._otherwise))
        passed = (*before.passed, before.layer) if before and before.layer else ()
        layer = next((layer for layer in policy.layers if layer not in passed), None)
        if before:
            return Step(self._inherit(call, policy, before), tool, policy, passed, layer, before.caller)
        self._first = call
        if layer:
            shown = loosely_read(call.arguments, tool.parameters if tool else {}, policy.limits or DEFAULT_LIMITS)
            self._is_readable = shown is not None
            call = Call(name=call.name, arguments=shown or {}, id=call.id, state=call.state)
        return Step(call, tool, policy, passed, layer)

    def _inherit(self, call: Call, policy: Policy, before: Step) -> Call:
        """A Call that middleware has made keeps the id and the state, but a toolbox's state stays with its tools."""
        state = before.call.state if call.state is None else call.state
        if self._state is None and state is before.policy.state:
            state = policy.state
        call_id = call.id or before.call.id
        return call if state is call.state and call_id is call.id else replace(call, id=call_id, state=state)

    def _for_tool(self, step: Step) -> Call:
        """Middleware sees arguments that are no JSON object as `{}`, but the tool has to refuse the real ones."""
        return step.call if self._is_readable else replace(step.call, arguments=self._first.arguments)

    def _approver(self, step: Step) -> Approver | None:
        if (step.call.name, step.call.arguments) in self._approved:
            return lambda _: True
        return self._approve or step.policy.approve

    def _note_approval(self, step: Step) -> None:
        if step.passed and type(step.call.arguments) is dict:
            self._approved.append((step.call.name, deepcopy(step.call.arguments)))

    def _enter(self, step: Step, proceed: Callable[[Call], Any]) -> Any:
        """What the middleware returns or raises. If that is something to await, `proceed` is async from then on."""
        assert step.layer
        aproceed = partial(self.arun, before=step)  # libraries such as tenacity ask whether it is a coroutine function
        try:
            outcome = step.layer.middleware(step.call, aproceed if step.layer.is_async else lambda call: proceed(call))
        except (Exception, SystemExit) as error:
            return error
        if inspect.isawaitable(outcome):
            proceed = aproceed
        return outcome

    async def _enter_in_thread(self, step: Step) -> Any:
        """Sync middleware blocks a thread of its own, while the rest of the call goes on in this loop."""
        import asyncio

        loop, tasks, is_cancelled = asyncio.get_running_loop(), list[Any](), False

        async def rest(call: Call) -> Result:
            if is_cancelled:
                raise asyncio.CancelledError
            tasks.append(asyncio.current_task())
            return await self.arun(call, step)

        try:
            return await in_own_thread(partial(self._enter, step, partial(_wait_for, rest, loop)))
        except BaseException:
            is_cancelled = True
            for task in tasks:
                task.cancel()
            raise

    def _as_result(self, layer: Layer, outcome: object, policy: Policy) -> Result:
        limits = policy.limits or DEFAULT_LIMITS
        tool = self._members.get(self._first.name, (None,))[0]
        # Middleware may have tripped over a model's mistake, or have taken cut-off arguments for none at all.
        is_suspect = isinstance(outcome, LookupError | TypeError) or (
            isinstance(outcome, Result) and outcome.ok and not self._is_readable
        )
        if is_suspect and tool and isinstance(refusal := tool.check(self._first.arguments, limits), Result):
            return refusal
        if isinstance(outcome, BaseException):
            return explain(layer.name, outcome, [])
        if not (isinstance(outcome, Result) and isinstance(outcome.text, str)):
            return failure("failed", f"{layer.name} gave {type(outcome).__name__} in place of a Result.")
        if outcome.value is None and outcome.ok and outcome.text != "null" and tool and tool.output_schema:
            outcome = replace(outcome, value=_value_of(outcome.text, tool.output_schema))
        text = fit(outcome.text, limits)
        return outcome if text is outcome.text else replace(outcome, text=text)

    def _unknown(self, name: object) -> Result:
        return failure("unknown_tool", f"There is no tool called {quote(name)}; {nearest(str(name), self._members)}")


async def _settle(outcome: Awaitable[Any]) -> Any:
    """What async middleware returns or raises."""
    try:
        return await outcome
    except BaseException as error:
        if passes_through(error):
            raise
        return error


def _value_of(text: str, schema: Schema) -> Any:
    """For a Result that middleware has made from text alone. An MCP client holds its value against the schema."""
    if all(member.get("type") != "string" for member in alternatives(schema, schema.get("$defs", {}))):
        with suppress(ValueError):
            return json.loads(text)
    return text


def _wait_for(proceed: Callable[[Call], Any], loop: Any, call: Call) -> Result:
    """A cancelled call ends a sync middleware as Ctrl-C would, so that it is not mistaken for a failure to retry."""
    from asyncio import CancelledError
    from concurrent import futures

    try:
        result: Result = wait(proceed(call), loop)
    except futures.CancelledError:
        raise CancelledError from None
    return result
