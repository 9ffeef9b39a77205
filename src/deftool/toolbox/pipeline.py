"""One call's way to its tool: find, pass through the middleware, approve, run."""

import contextvars
import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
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
    Tool,
    explain,
    failure,
    fit,
    nearest,
    quote,
)
from deftool.threads import fulfil, in_own_thread, wait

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


class Pipeline:
    """`otherwise` is the policy for a name that is no tool's."""

    def __init__(
        self, members: Members, otherwise: Policy, first: Call, approve: Approver | None, listener: Listener | None
    ) -> None:
        self._members, self._otherwise, self._first = members, otherwise, first
        self._approve, self._listener = approve, listener
        self._shown: dict[str, Any] | None = None  # the first call's arguments, as middleware sees them
        self._readable = True  # whether they were a JSON object at all
        self._approved: list[tuple[str, dict[str, Any]]] = []  # so that a retry does not ask again
        self._caller: SimpleQueue[Callable[[], object] | None] | None = None  # jobs for a sync caller's thread

    def run(self, call: Call, passed: tuple[Layer, ...] = ()) -> Result:
        tool, policy, layer, call = self._next(call, passed)
        if layer and layer.is_async:
            self._caller = SimpleQueue()
            return wait(self.arun(call, passed), jobs=self._caller)
        if layer:
            return self._through(layer, call, partial(self.run, passed=(*passed, layer)), policy)
        if tool is None:
            return self._unknown(call.name)
        arguments, limits = self._arguments(call), policy.limits or DEFAULT_LIMITS
        if tool.confirm:
            arguments = approval(tool, replace(call, arguments=arguments), limits, self._approver(call, policy))
            if isinstance(arguments, Result):
                return arguments
            self._approved += [(call.name, deepcopy(call.arguments))] if type(call.arguments) is dict and passed else []
        return tool.run(arguments, Context(call.id, call.state, self._listener), limits)

    async def arun(self, call: Call, passed: tuple[Layer, ...] = ()) -> Result:
        tool, policy, layer, call = self._next(call, passed)
        if layer and not layer.is_async:
            return await self._through_in_thread(layer, call, partial(self.arun, passed=(*passed, layer)), policy)
        if layer:
            try:
                outcome = await layer.middleware(call, partial(self.arun, passed=(*passed, layer)))
            except BaseException as error:
                if passes_through(error):
                    raise
                outcome = error
            return self._checked(layer, outcome, policy)
        if tool is None:
            return self._unknown(call.name)
        arguments, limits = self._arguments(call), policy.limits or DEFAULT_LIMITS
        if tool.confirm:
            arguments = await aapproval(tool, replace(call, arguments=arguments), limits, self._approver(call, policy))
            if isinstance(arguments, Result):
                return arguments
            self._approved += [(call.name, deepcopy(call.arguments))] if type(call.arguments) is dict and passed else []
        job = arguments, Context(call.id, call.state, self._listener), limits
        if self._caller and isinstance(tool, LocalTool) and not tool.is_async:
            return await self._on_callers_thread(self._caller, partial(tool.run, *job))
        return await tool.arun(*job)

    def _next(self, call: Call, passed: tuple[Layer, ...]) -> tuple[Tool | None, Policy, Layer | None, Call]:
        """Middleware may have changed the name, so the tool is found again at each step."""
        if not isinstance(call, Call):
            raise TypeError(f"proceed takes a Call, not {type(call).__name__}")
        tool, policy = self._members.get(call.name, (None, self._otherwise))
        layer = next((layer for layer in policy.layers if layer not in passed), None)
        if layer and self._shown is None:
            schema = tool.parameters if tool else {}
            shown = loosely_read(call.arguments, schema, policy.limits or DEFAULT_LIMITS)
            self._shown, self._readable = shown or {}, shown is not None
            call = Call(name=call.name, arguments=self._shown, id=call.id, state=call.state)
        elif call.state is None and self._first.state is not None:  # middleware has made a Call of its own
            call = replace(call, state=self._first.state)
        return tool, policy, layer, call

    def _arguments(self, call: Call) -> Any:
        """Middleware sees arguments that are no JSON object as `{}`, but the tool has to refuse the real ones."""
        return call.arguments if self._readable else self._first.arguments

    def _approver(self, call: Call, policy: Policy) -> Approver | None:
        return (lambda _: True) if (call.name, call.arguments) in self._approved else self._approve or policy.approve

    def _through(self, layer: Layer, call: Call, proceed: Callable[[Call], Result], policy: Policy) -> Result:
        try:
            outcome = layer.middleware(call, proceed)
        except (Exception, SystemExit) as error:
            outcome = error
        return self._checked(layer, outcome, policy)

    async def _through_in_thread(
        self, layer: Layer, call: Call, proceed: Callable[[Call], Any], policy: Policy
    ) -> Result:
        """The middleware blocks a thread of its own, while the rest of the call goes on in this loop."""
        import asyncio

        loop, tasks, cancelled = asyncio.get_running_loop(), list[Any](), False

        async def rest(call: Call) -> Result:
            if cancelled:
                raise asyncio.CancelledError
            tasks.append(asyncio.current_task())
            result: Result = await proceed(call)
            return result

        try:
            return await in_own_thread(partial(self._through, layer, call, partial(_wait_for, rest, loop), policy))
        finally:
            cancelled = True
            for task in tasks:
                task.cancel()

    @staticmethod
    async def _on_callers_thread(jobs: SimpleQueue[Any], run: Callable[[], Result]) -> Result:
        """A sync tool stays on its sync caller's thread, as objects such as a SQLite connection need."""
        import asyncio

        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        jobs.put(partial(fulfil, future, contextvars.copy_context(), run))
        return await future

    def _checked(self, layer: Layer, outcome: object, policy: Policy) -> Result:
        limits = policy.limits or DEFAULT_LIMITS
        if isinstance(outcome, Result) and isinstance(outcome.text, str):
            text = fit(outcome.text, limits)
            return outcome if text is outcome.text else replace(outcome, text=text)
        if not isinstance(outcome, BaseException):
            return failure("failed", f"{layer.name} gave {type(outcome).__name__} in place of a Result.")
        if isinstance(outcome, LookupError | TypeError) and self._first.name in self._members:
            # It may only have tripped over a model's mistake, which is what the model needs to hear about.
            tool = self._members[self._first.name][0]
            if isinstance(refusal := tool.check(self._first.arguments, limits), Result):
                return refusal
        return explain(layer.name, outcome, [])

    def _unknown(self, name: object) -> Result:
        return failure("unknown_tool", f"There is no tool called {quote(name)}; {nearest(str(name), self._members)}")


def _wait_for(proceed: Callable[[Call], Any], loop: Any, call: Call) -> Result:
    """A cancelled call ends a sync middleware as Ctrl-C would, so that it is not mistaken for a failure to retry."""
    from asyncio import CancelledError
    from concurrent import futures

    try:
        result: Result = wait(proceed(call), loop)
    except futures.CancelledError:
        raise CancelledError from None
    return result
