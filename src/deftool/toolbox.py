"""A collection of tools, and the one pipeline that runs a call: find, validate, approve, run, encode."""

import inspect
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pydantic_core import from_json, to_json

from deftool import formats
from deftool.calls import FunctionTool, aapproval, approval
from deftool.core import (
    Approver,
    Arguments,
    Call,
    Context,
    DefinitionError,
    Limits,
    Listener,
    Problem,
    Result,
    Tool,
    failure,
    nearest,
    quote,
)
from deftool.define import HOW_TO_MARK, module_tools, object_tools

if TYPE_CHECKING:
    from deftool.search import Index

_DEFAULT_LIMITS = Limits()


class _Member(NamedTuple):
    """A tool with the settings of the innermost toolbox that gave any."""

    tool: Tool
    approve: Approver | None
    state: Any
    limits: Limits | None


class Toolbox:
    """Tools for a model: their definitions in any provider's format, and their calls, checked and run.

    Args:
        items: Callables, objects, modules and other toolboxes.
        approve: Asked before each call of a `confirm` tool. Without it, those calls are denied.
        state: What tools see as `Context.state`.
        limits: Bounds on arguments and results.
        replace: Let a later tool replace an earlier one of the same name, which is otherwise an error.
    """

    def __init__(
        self,
        items: Iterable[Any] = (),
        *,
        approve: Approver | None = None,
        state: Any = None,
        limits: Limits | None = None,
        replace: bool = False,
    ) -> None:
        self._approve, self._state, self._limits, self._replace = approve, state, limits, replace
        self._lock, self._indexing = threading.RLock(), threading.Lock()
        self._parents: weakref.WeakSet[Toolbox] = weakref.WeakSet()
        self._subscribers: list[Callable[[], object]] = []
        self._sources: list[Tool | Toolbox] = []
        self._index: tuple[dict[str, _Member], Index] | None = None
        self._exports: dict[tuple[str, bool], bytes] = {}
        self.update(items)
        if clashes := [problem for problem in self._clashes if problem.severity == "error"]:
            raise DefinitionError(clashes)

    @property
    def names(self) -> list[str]:
        return list(self._members)

    @property
    def tools(self) -> list[Tool]:
        return [member.tool for member in self._members.values()]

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
        return self._limits or _DEFAULT_LIMITS

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.tools)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __getitem__(self, name: str) -> Tool:
        return self._members[name].tool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the processes and connections that this toolbox opened itself."""

    def definitions(self, format: str = "openai", *, strict: bool = False) -> list[dict[str, Any]]:
        """The list for a request's tools field. It is the caller's own copy."""
        with self._lock:
            if (frozen := self._exports.get((format, strict))) is None:
                frozen = self._exports[format, strict] = to_json(formats.definitions(self.tools, format, strict))
        definitions: list[dict[str, Any]] = from_json(frozen)
        return definitions

    def only(self, names: Iterable[str]) -> "Toolbox":
        """A toolbox of these tools as they are now, in this order."""
        return self._subset(self._members, names)

    def has_approver(self, name: str) -> bool:
        """Whether this toolbox, or one inside it, was given an approver for that tool."""
        return self._members[name].approve is not None

    def search(self, query: str, limit: int = 5) -> "Toolbox":
        """A toolbox of the best matches for a request, best first."""
        from deftool.search import Index

        with self._indexing:  # not the main lock: indexing can take seconds, and reloads must not wait
            if self._index is None or self._index[0] is not self._members:
                members = self._members
                self._index = members, Index([member.tool for member in members.values()])
            members, index = self._index
        return self._subset(members, index.rank(query, limit))

    def call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str = "",
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> Result:
        """Run one tool. A model's mistake or a tool's failure is a Result, never an exception."""
        member = self._members.get(name) if isinstance(name, str) else None
        if member is None:
            return self._unknown(name)
        tool, own_approver, state, limits = member
        limits = limits or _DEFAULT_LIMITS
        if tool.confirm:
            outcome = approval(tool, arguments, limits, call_id, approve or own_approver)
            if isinstance(outcome, Result):
                return outcome
            arguments = outcome
        return tool.run(arguments, Context(call_id, state, listener), limits)

    async def acall(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str = "",
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> Result:
        """As `call`. Sync tools and approvers run in threads, off the event loop."""
        member = self._members.get(name) if isinstance(name, str) else None
        if member is None:
            return self._unknown(name)
        tool, own_approver, state, limits = member
        limits = limits or _DEFAULT_LIMITS
        if tool.confirm:
            outcome = await aapproval(tool, arguments, limits, call_id, approve or own_approver)
            if isinstance(outcome, Result):
                return outcome
            arguments = outcome
        return await tool.arun(arguments, Context(call_id, state, listener), limits)

    async def acall_all(
        self,
        calls: Sequence[Call],
        *,
        approve: Approver | None = None,
        listener: Listener | None = None,
        cut_off: str | None = None,
        on_result: Callable[[Call, Result], object] | None = None,
    ) -> list[Result]:
        """Run calls side by side, `limits.parallel_calls` at a time. Calls that need approval take turns.

        `on_result` hears of each as it ends. `cut_off` is why their reply ended early, in which case none runs.
        """
        import asyncio

        running, asking = asyncio.Semaphore(self.limits.parallel_calls), asyncio.Lock()

        async def run(call: Call) -> Result:
            confirm = isinstance(call.name, str) and call.name in self and self[call.name].confirm
            async with asking if confirm else asyncio.Lock(), running:
                result = _refuse_cut_off(call, cut_off) or await self.acall(
                    call.name, call.arguments, call_id=call.id, approve=approve, listener=listener
                )
            if on_result:
                on_result(call, result)
            return result

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run(call)) for call in calls]
        return [task.result() for task in tasks]

    def respond(
        self, reply: Any, format: str = "openai", *, approve: Approver | None = None, listener: Listener | None = None
    ) -> list[dict[str, Any]]:
        """Run the calls in a model's reply, in order, and return the messages to append. Empty if it made none."""
        read = formats.read_reply(reply, format)
        results = [
            _refuse_cut_off(call, read.cut_off)
            or self.call(call.name, call.arguments, call_id=call.id, approve=approve, listener=listener)
            for call in read.calls
        ]
        return formats.write_results(list(zip(read.calls, results, strict=True)), format)

    async def arespond(
        self, reply: Any, format: str = "openai", *, approve: Approver | None = None, listener: Listener | None = None
    ) -> list[dict[str, Any]]:
        """As `respond`, with the calls running side by side."""
        read = formats.read_reply(reply, format)
        results = await self.acall_all(read.calls, approve=approve, listener=listener, cut_off=read.cut_off)
        return formats.write_results(list(zip(read.calls, results, strict=True)), format)

    def update(self, items: Iterable[Any], problems: Iterable[Problem] = ()) -> None:
        """Swap the contents. Toolboxes that contain this one follow."""
        sources = _define(items)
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

    def _rebuild(self) -> None:
        with self._lock:
            members: dict[str, _Member] = {}
            clashes = []
            for member in self._gather():
                if (earlier := members.setdefault(member.tool.name, member)).tool is not member.tool:
                    clashes.append(_clash(earlier.tool, member.tool, self._replace))
                    members[member.tool.name] = member if self._replace else earlier
            self._members, self._clashes, self._exports = members, clashes, {}
        for parent in list(self._parents):
            parent._rebuild()
        for callback in list(self._subscribers):
            callback()

    def _gather(self) -> Iterator[_Member]:
        for source in self._sources:
            if not isinstance(source, Toolbox):
                yield _Member(source, self._approve, self._state, self._limits)
                continue
            for tool, approve, state, limits in source._members.values():
                yield _Member(
                    tool, approve or self._approve, self._state if state is None else state, limits or self._limits
                )

    def _subset(self, members: dict[str, _Member], names: Iterable[str]) -> "Toolbox":
        box = Toolbox(limits=self._limits)
        box._members = {name: members[name] for name in names}
        return box

    def _unknown(self, name: object) -> Result:
        return failure("unknown_tool", f"There is no tool called {quote(name)}; {nearest(str(name), self._members)}")


def _define(items: Any) -> "list[Tool | Toolbox]":
    """Turn what was handed over into tools, reporting every fault at once."""
    sources: list[Tool | Toolbox] = []
    problems: list[Problem] = []
    single = isinstance(items, Toolbox | str) or not isinstance(items, Iterable)
    for item in [items] if single else items:
        if isinstance(item, Tool | Toolbox):
            sources.append(item)
            continue
        if type(item) is FunctionType or inspect.isroutine(item) or isinstance(item, type):
            callables = [item]
        else:
            callables = module_tools(item) if isinstance(item, ModuleType) else object_tools(item)
        problems += [] if callables else [_no_tools(item)]
        for function in callables:
            try:
                sources.append(FunctionTool(function))
            except DefinitionError as error:
                problems += error.problems
    if problems:
        raise DefinitionError(problems)
    return sources


def _no_tools(item: Any) -> Problem:
    if isinstance(item, ModuleType):
        path, message = getattr(item, "__file__", None) or item.__name__, f"this module marks no tool. {HOW_TO_MARK}"
        return Problem(path=path, line=1, code="no-tools", message=message)
    caller = next(frame for frame in inspect.stack(0) if frame.filename != __file__)
    message = f"this {type(item).__name__} is not callable and has no public methods. For a file, use load(path)."
    return Problem(path=caller.filename, line=caller.lineno, code="no-tools", message=message)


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
