"""A tool whose code runs in this process."""

import inspect
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from types import AsyncGeneratorType, CoroutineType
from typing import Any

from deftool.calls.guard import guarded, in_turn
from deftool.calls.results import drain, encode
from deftool.core import Arguments, Context, Limits, Result, Tool, explain
from deftool.threads import after_fork, in_thread, wait

_PLAIN_RESULTS = {str, dict, list, int, float, bool, type(None)}
_forks = 0


@after_fork
def _count_fork() -> None:
    global _forks
    _forks += 1


class LocalTool(Tool):
    """A subclass says how a call starts. This awaits it, bounds it and encodes what comes of it."""

    __slots__ = (
        "confirm", "description", "hints", "is_async", "line", "name", "parameters", "path", "serial", "timeout",
    )  # fmt: skip

    serial: bool
    timeout: float | None

    @abstractmethod
    def start(self, arguments: Arguments, context: Context, limits: Limits) -> Any:
        """Validate the arguments and call the function. What it gives may still have to be awaited."""

    def explain(self, error: BaseException, context: Context) -> Result:
        return explain(self.name, error, context.actions)

    def run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        if self.timeout:
            return wait(self.arun(arguments, context, limits))
        if self.serial:
            return in_turn(self.path, partial(self._run, arguments, context, limits))
        return self._run(arguments, context, limits)

    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        if self.timeout or self.serial:
            run: Callable[[], Any] = partial(self._arun if self.is_async else self._run, arguments, context, limits)
            file = self.path if self.serial else None
            return await guarded(self.name, file, self.timeout, run, is_async=self.is_async)
        return await self._arun(arguments, context, limits)

    def _run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        begun = self._begin(arguments, context, limits)
        return begun if type(begun) is Result else wait(self._finish(begun, context, limits))

    async def _arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        job = arguments, context, limits
        begun = self._begin(*job) if self.is_async else await in_thread(self._begin, *job)
        return begun if type(begun) is Result else await self._finish(begun, context, limits)

    def _begin(self, arguments: Arguments, context: Context, limits: Limits) -> Any:
        """The Result, or something to await."""
        forks = _forks
        try:
            value = self.start(arguments, context, limits)
            if type(value) not in _PLAIN_RESULTS and _is_pending(value):
                return value
            return encode(value, context.actions, limits)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if forks != _forks:  # the function has forked, and this is the child, which must end
                raise
            return self.explain(error, context)

    async def _finish(self, value: Any, context: Context, limits: Limits) -> Result:
        try:
            while inspect.isawaitable(value):
                value = await value
            if isinstance(value, AsyncGeneratorType):
                value = await drain(value, limits)
            return encode(value, context.actions, limits)
        except BaseException as error:
            if passes_through(error):
                raise
            return self.explain(error, context)


def passes_through(error: BaseException) -> bool:
    """Whether this is Ctrl-C or the running task's cancellation, rather than a failure to report."""
    import asyncio

    if isinstance(error, asyncio.CancelledError):
        task = asyncio.current_task()
        return bool(task and task.cancelling())
    return isinstance(error, KeyboardInterrupt | GeneratorExit)


def _is_pending(value: Any) -> bool:
    return isinstance(value, CoroutineType | AsyncGeneratorType) or hasattr(type(value), "__await__")
