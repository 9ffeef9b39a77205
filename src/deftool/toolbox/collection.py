"""The toolbox: which tools there are, under what policy, and the ways to call them."""

import copy
import dataclasses
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import from_json, to_json

from deftool import formats
from deftool.core import (
    Approver,
    Arguments,
    Call,
    Context,
    DefinitionError,
    Limits,
    Listener,
    Middleware,
    Problem,
    Result,
    Tool,
    bare_name,
    failure,
    logger,
)
from deftool.formats import FormatName
from deftool.threads import after_fork, in_thread
from deftool.toolbox.batch import waits
from deftool.toolbox.items import define, is_collection
from deftool.toolbox.pipeline import DEFAULT_LIMITS, Layer, Members, Pipeline, Policy
from deftool.toolbox.tracing import Span, is_tracing

if TYPE_CHECKING:
    from deftool.search import Index

_every: "weakref.WeakSet[Toolbox]" = weakref.WeakSet()


@after_fork
def _forked() -> None:
    for box in list(_every):
        box.forked()


class Toolbox:
    """Tools for a model: their definitions in any provider's format, and their calls, checked and run.

    Args:
        items: Callables, objects, modules, other toolboxes and other frameworks' tools.
        approve: Asked before each call of a `confirm` tool. Without it, those calls are denied.
        state: What tools see as `Context.state`, unless a call brings its own.
        limits: Bounds on arguments and results.
        replace: Let a later tool replace an earlier one of the same name, which is otherwise an error.
        middleware: Functions that each call passes through, outermost first.
        confirm: Patterns, such as "delete_*", of more tools that need approval.
    """

    traced = True  # False in a worker, as the host has made each call's span

    def __init__(
        self,
        items: Iterable[Any] = (),
        *,
        approve: Approver | None = None,
        state: Any = None,
        limits: Limits | None = None,
        replace: bool = False,
        middleware: Iterable[Middleware] = (),
        confirm: Iterable[str] = (),
    ) -> None:
        self._confirm = [confirm] if isinstance(confirm, str) else list(confirm)
        self._policy, self._replace = Policy(approve, state, limits, tuple(map(Layer, middleware))), replace
        self._lock, self._indexing = threading.RLock(), threading.Lock()
        self._parents: weakref.WeakSet[Toolbox] = weakref.WeakSet()
        self._subscribers: list[Callable[[], object]] = []
        self._sources: list[Tool | Toolbox] = []
        self._index: tuple[Members, Index] | None = None
        self._exports: dict[tuple[str, bool], bytes] = {}
        _every.add(self)
        self.update(items)
        if clashes := [problem for problem in self._clashes if problem.severity == "error"]:
            raise DefinitionError(clashes)

    @property
    def names(self) -> list[str]:
        return list(self._members)

    @property
    def tools(self) -> list[Tool]:
        return [tool for tool, _ in self._members.values()]

    @property
    def problems(self) -> list[Problem]:
        """What went wrong with plugin files, servers and names, here and in the toolboxes inside this one."""
        return [*self._problems, *(problem for box in self.inner for problem in box.problems), *self._clashes]

    @property
    def inner(self) -> "list[Toolbox]":
        """The toolboxes that were merged into this one."""
        return [source for source in self._sources if isinstance(source, Toolbox)]

    @property
    def limits(self) -> Limits:
        return self._policy.limits or DEFAULT_LIMITS

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.tools)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __getitem__(self, name: str) -> Tool:
        return self._members[name][0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the processes and connections that this toolbox opened itself."""

    def forked(self) -> None:
        """Called in a forked child, where the parent's threads are gone, with whatever locks they held."""
        self._lock, self._indexing = threading.RLock(), threading.Lock()

    def definitions(self, format: FormatName = "openai", *, strict: bool = False) -> list[dict[str, Any]]:
        """The list for a request's tools field. It is the caller's own copy."""
        with self._lock:
            if (frozen := self._exports.get((format, strict))) is None:
                frozen = self._exports[format, strict] = to_json(formats.definitions(self.tools, format, strict))
        definitions: list[dict[str, Any]] = from_json(frozen)
        return definitions

    def only(self, names: Iterable[str]) -> "Toolbox":
        """A toolbox of these tools as they are now, in this order."""
        return self._subset(self._members, names)

    def get(self, name: str) -> Tool | None:
        """The tool that a call of this name would run."""
        return self._find(name)[0]

    def policy(self, name: str) -> Policy:
        """The approver, state, limits and middleware that hold for one tool."""
        return self._members[name][1]

    def search(self, query: str, limit: int = 5) -> "Toolbox":
        """A toolbox of the best matches for a request, best first."""
        from deftool.search import Index

        with self._indexing:  # not the main lock: indexing can take seconds, and reloads must not wait
            if self._index is None or self._index[0] is not self._members:
                members: Members = self._members
                self._index = members, Index([tool for tool, _ in members.values()])
            members, index = self._index
        return self._subset(members, index.rank(query, limit))

    def call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str = "",
        state: Any = None,
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> Result:
        """Run one tool. A model's mistake or a tool's failure is a Result, never an exception."""
        tool, policy = self._find(name)
        used_state, traced = policy.state if state is None else state, self.traced and is_tracing()
        if tool and not (policy.layers or tool.confirm or traced):
            return tool.run(arguments, Context(call_id, used_state, listener), policy.limits or DEFAULT_LIMITS)
        call = Call(name=tool.name if tool else str(name), arguments=arguments, id=call_id, state=used_state)
        pipeline = Pipeline(self._members, self._policy, state, approve, listener)
        if not traced:
            return pipeline.run(call)
        with Span(call, tool) as span:
            return span.record(pipeline.run(call))

    async def acall(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str = "",
        state: Any = None,
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> Result:
        """As `call`. Sync tools, middleware and approvers run in threads, off the event loop."""
        tool, policy = self._find(name)
        used_state, traced = policy.state if state is None else state, self.traced and is_tracing()
        if tool and not (policy.layers or tool.confirm or traced):
            return await tool.arun(arguments, Context(call_id, used_state, listener), policy.limits or DEFAULT_LIMITS)
        call = Call(name=tool.name if tool else str(name), arguments=arguments, id=call_id, state=used_state)
        pipeline = Pipeline(self._members, self._policy, state, approve, listener)
        if not traced:
            return await pipeline.arun(call)
        with Span(call, tool) as span:
            return span.record(await pipeline.arun(call))

    async def acall_all(
        self,
        calls: Sequence[Call],
        *,
        state: Any = None,
        approve: Approver | None = None,
        listener: Listener | None = None,
        in_order: bool = False,
        cut_off: str | None = None,
        on_result: Callable[[Call, Result], object] | None = None,
    ) -> list[Result]:
        """Run calls side by side, `limits.parallel_calls` at a time. Calls that need approval take turns.

        With `in_order`, sync calls into one file keep their order, unless all are read-only. `on_result` hears of
        each as it ends. `cut_off` is why their reply ended early, in which case none runs.
        """
        import asyncio

        places, tasks = asyncio.Semaphore(self.limits.parallel_calls), list[asyncio.Task[Result]]()

        async def run(call: Call, earlier: list[int]) -> Result:
            if earlier:
                await asyncio.wait([tasks[position] for position in earlier])
            async with places:
                own = state if call.state is None else call.state
                result = _refuse_cut_off(call, cut_off) or await self.acall(
                    call.name, call.arguments, call_id=call.id, state=own, approve=approve, listener=listener
                )
            if on_result:
                on_result(call, result)
            return result

        order = waits([self._find(call.name)[0] for call in calls], in_order=in_order)
        async with asyncio.TaskGroup() as group:
            tasks += [group.create_task(run(call, earlier)) for call, earlier in zip(calls, order, strict=True)]
        return [task.result() for task in tasks]

    def respond(
        self,
        reply: Any,
        format: FormatName = "openai",
        *,
        state: Any = None,
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> list[dict[str, Any]]:
        """Run the calls in a model's reply, in order, and return the messages to append. Empty if it made none."""
        read = formats.read_reply(reply, format)
        results = [
            _refuse_cut_off(call, read.cut_off)
            or self.call(call.name, call.arguments, call_id=call.id, state=state, approve=approve, listener=listener)
            for call in read.calls
        ]
        return formats.write_results(list(zip(read.calls, results, strict=True)), format)

    async def arespond(
        self,
        reply: Any,
        format: FormatName = "openai",
        *,
        state: Any = None,
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> list[dict[str, Any]]:
        """As `respond`, with the calls running side by side."""
        read = formats.read_reply(reply, format)
        results = await self.acall_all(
            read.calls, state=state, approve=approve, listener=listener, cut_off=read.cut_off
        )
        return formats.write_results(list(zip(read.calls, results, strict=True)), format)

    def check(self, call: Call) -> Call | None:
        """The call as an approver would see it, or None if it would be refused. Runs nothing."""
        tool, policy = self._find(call.name)
        if tool is None or isinstance(checked := tool.check(call.arguments, policy.limits or DEFAULT_LIMITS), Result):
            return None
        return Call(
            name=tool.name, arguments=checked, id=call.id, state=policy.state if call.state is None else call.state
        )

    def pending(self, reply: Any, format: FormatName = "openai", *, state: Any = None) -> list[Call]:
        """The reply's checked calls that need approval. Runs nothing, so `respond` can come later, in any process."""
        read = formats.read_reply(reply, format)
        calls = [] if read.cut_off else [dataclasses.replace(call, state=state) for call in read.calls]
        asking = [call for call in calls if (tool := self.get(call.name)) and tool.confirm]
        return list(filter(None, map(self.check, asking)))

    async def apending(self, reply: Any, format: FormatName = "openai", *, state: Any = None) -> list[Call]:
        """As `pending`, without blocking the event loop."""
        return await in_thread(lambda: self.pending(reply, format, state=state))

    def update(self, items: Iterable[Any], problems: Iterable[Problem] = ()) -> None:
        """Swap the contents. Toolboxes that contain this one follow."""
        sources: list[Tool | Toolbox] = []
        faults: list[Problem] = []
        for item in items if is_collection(items) and not isinstance(items, Toolbox) else [items]:
            sources += [item] if isinstance(item, Toolbox) else define(item, faults)
        if faults:
            raise DefinitionError(faults)
        with self._lock:
            for box in self.inner:
                box._parents.discard(self)
            self._sources, self._problems = sources, list(problems)
            for box in self.inner:
                box._parents.add(self)
        self._rebuild()

    def subscribe(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Have `callback` called, on any thread, after each change. Returns the function that ends this."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    def _find(self, name: object) -> tuple[Tool | None, Policy]:
        if not isinstance(name, str):
            return None, self._policy
        return self._members.get(name) or self._members.get(bare_name(name)) or (None, self._policy)

    def _rebuild(self) -> None:
        with self._lock:
            members: dict[str, tuple[Tool, Policy]] = {}
            clashes = []
            for tool, policy in self._gather():
                if (earlier := members.setdefault(tool.name, (tool, policy))[0]) is not tool:
                    clashes.append(_clash(earlier, tool, self._replace))
                    if self._replace:
                        members[tool.name] = tool, policy
            for name, (tool, policy) in members.items() if self._confirm else ():
                if not tool.confirm and any(fnmatchcase(name, pattern) for pattern in self._confirm):
                    asking: Any = copy.copy(tool)  # other toolboxes share the tool itself
                    asking.confirm = True
                    members[name] = asking, policy
            self._members, self._clashes, self._exports = members, clashes, {}
        for parent in list(self._parents):
            parent._rebuild()
        for callback in list(self._subscribers):
            try:
                callback()
            except Exception:  # it must cost neither the other subscribers nor whoever made the change
                logger().exception("A subscriber failed")

    def _gather(self) -> Iterator[tuple[Tool, Policy]]:
        for source in self._sources:
            if isinstance(source, Toolbox):
                yield from ((tool, policy.inside(self._policy)) for tool, policy in source._members.values())
            else:
                yield source, self._policy

    def _subset(self, members: Members, names: Iterable[str]) -> "Toolbox":
        box = Toolbox()
        box._policy, box._members = self._policy, {name: members[name] for name in names}
        return box


def _clash(earlier: Tool, later: Tool, replace: bool) -> Problem:
    place = f"{earlier.path}:{earlier.line}"
    if replace:
        message = f"{later.name} replaces the tool of that name from {place}."
        return Problem(path=later.path, line=later.line, code="replaced", message=message, severity="warning")
    message = f"{later.name} is already the name of the tool at {place}. Rename one of them."
    return Problem(path=later.path, line=later.line, code="duplicate-name", message=message)


def _refuse_cut_off(call: Call, reason: str | None) -> Result | None:
    text = f"was not run: the reply was cut off ({reason}), so its arguments may be incomplete. Call it again."
    return failure("invalid_arguments", f"{call.name} {text}") if reason else None
