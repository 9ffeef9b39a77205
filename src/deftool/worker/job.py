"""One request inside a worker: running it, interrupting it, and its messages to the host."""

import base64
import contextvars
import math
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import cache
from typing import Any

from deftool.calls import as_json
from deftool.core import Action, Context, Listener, Progress, Result, failure, is_success, mask
from deftool.threads import Interruptible, background_loop, raise_in, start_timer
from deftool.toolbox import continue_trace
from deftool.worker import protocol
from deftool.worker.scope import CallScope, scoped_task

_UNTHROTTLED_PROGRESS = 1_000
_BLOCKED_SECONDS = 0.1  # an async call that has not seen its cancellation by then is blocking the loop


class Job:
    """`work` takes the listener for the call's events. If `is_async`, it gives something to await.

    It runs in a copy of `variables`, so that what one call sets in a context variable never reaches another.
    """

    def __init__(
        self,
        request: protocol.Run,
        send: Callable[[bytes], None],
        variables: contextvars.Context,
        work: Callable[[Listener], Any],
        *,
        is_async: bool = False,
        serial: bool = False,
        needs_main: bool = False,
    ) -> None:
        self.id, self.send = request["id"], send
        self._request, self._variables, self._work = request, variables.copy(), work
        self.is_async, self.serial, self.needs_main = is_async, serial or needs_main, needs_main
        self.stopped_at = math.inf
        self._scope = CallScope(Context(listener=self._relay))
        self._in_thread = Interruptible[Result](self._run_async_here if is_async else self._run_here)
        self._task: Any = None
        self._progress_count, self._progress_at = 0, 0.0

    def run(self) -> bytes:
        """Run on this thread, and give the reply."""
        return self._variables.run(self._run)

    def _run(self) -> bytes:
        self._report_start()
        with self._scope:
            result = self._in_thread.run()
        while self._is_stopping():
            time.sleep(0.01)
        return self.reply(result)

    def run_on_loop(self, finish: Callable[[bytes], None]) -> None:
        import asyncio

        async def run() -> None:
            result, self._loop_thread = None, threading.get_ident()
            with self._scope, suppress(asyncio.CancelledError, KeyboardInterrupt):
                self._task = asyncio.current_task()
                if self.stopped_at == math.inf:
                    self._report_start()
                    result = await self._run_async()
            self._task = None
            while self._is_stopping():
                with suppress(asyncio.CancelledError):  # its own cancellation may come this late
                    await asyncio.sleep(0.01)
            finish(self.reply(result))

        loop = background_loop()
        loop.set_task_factory(loop.get_task_factory() or scoped_task)
        loop.call_soon_threadsafe(loop.create_task, run(), context=self._variables)

    def interrupt(self) -> None:
        if self.stopped_at != math.inf:
            return
        self.stopped_at = time.monotonic()
        self._in_thread.interrupt()
        if task := self._task:
            task.get_loop().call_soon_threadsafe(task.cancel)
            start_timer(_BLOCKED_SECONDS, self._unblock_loop)
        self._scope.stop()

    def reply(self, result: Result | None) -> bytes:
        result = result or failure("failed", "The tool was interrupted.")
        done: protocol.Finished = {"type": "done", "id": self.id, "text": result.text}
        value, has_media = result.value, result.images or result.files
        if result.error:
            done["error"], done["traceback"] = result.error, result.traceback
        elif type(value) is str:
            if value != result.text:
                done["value"] = value
        elif has_media or is_success(result):
            done["is_json"] = True
        else:  # another framework's result, or middleware's, whose text need not spell its value
            with suppress(Exception):
                done["value"] = as_json(value)
        if has_media:
            done["images"] = [(image.media_type, _base64(image.data)) for image in result.images]
            done["files"] = [(file.name, file.media_type, _base64(file.data)) for file in result.files]
        if self._scope.printed:
            done["printed"] = mask(self._scope.printed)
        return protocol.encode(done)

    def _is_stopping(self) -> bool:
        """A call has not stopped while its work goes on in a thread, as under `asyncio.to_thread`."""
        return self.stopped_at != math.inf and bool(self._scope.helpers)

    def _report_start(self) -> None:
        if "report_start" in self._request:
            self._tell({"type": "started", "id": self.id})

    def _run_here(self) -> Result:
        with continue_trace(self._request["trace"]) if "trace" in self._request else nullcontext():
            result: Result = self._work(self._relay)
        return result

    async def _run_async(self) -> Result:
        with continue_trace(self._request["trace"]) if "trace" in self._request else nullcontext():
            running: Awaitable[Result] = self._work(self._relay)
            return await running

    def _run_async_here(self) -> Result:
        task = _main_loop().create_task(self._run_async())
        try:
            result: Result = _main_loop().run_until_complete(task)
        finally:
            if task.cancel():  # let its `finally` blocks run
                with suppress(BaseException):
                    _main_loop().run_until_complete(task)
        return result

    def _unblock_loop(self, interrupted: object = None) -> None:
        """An `async def` that makes a blocking call holds up every other async call, so it is interrupted too."""
        import asyncio

        if (task := self._task) and not task.cancelling():
            running = asyncio.current_task(task.get_loop())
            if (running is task or running in self._scope.tasks) and running is not interrupted:
                raise_in(self._loop_thread, KeyboardInterrupt)
                interrupted = running  # only once, so that its `finally` blocks can run
            start_timer(_BLOCKED_SECONDS, lambda: self._unblock_loop(interrupted))

    def _relay(self, event: Action | Progress) -> None:
        """A flood of progress is thinned to twenty a second."""
        if isinstance(event, Action):
            self._tell({"type": "action", "id": self.id, "text": _whole(event.text)})
            return
        self._progress_count += 1
        if self._progress_count <= _UNTHROTTLED_PROGRESS or time.monotonic() - self._progress_at > 0.05:
            self._progress_at, text = time.monotonic(), _whole(event.message)
            self._tell({"type": "progress", "id": self.id, "done": event.done, "total": event.total, "message": text})

    def _tell(self, message: protocol.ToHost) -> None:
        self.send(protocol.encode(message))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _whole(text: str) -> str:
    """Without half of a surrogate pair, which would break every protocol downstream."""
    return text.encode(errors="replace").decode()


@cache
def _main_loop() -> Any:
    """For the async tools of a plugin whose calls all need the main thread."""
    import asyncio

    return asyncio.new_event_loop()
