"""One request inside a worker: running it, interrupting it, and its messages to the host."""

import base64
import enum
import math
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import cache
from typing import Any

from deftool.core import Action, Context, Listener, Progress, Result, failure, mask
from deftool.threads import Interruptible, background_loop, raise_in, start_timer
from deftool.toolbox import continue_trace
from deftool.worker import protocol
from deftool.worker.scope import CallScope

_UNTHROTTLED_PROGRESS = 1_000
_BLOCKED_SECONDS = 0.1  # an async call that has not seen its cancellation by then is blocking the loop


class Job:
    """`work` takes the listener for the call's events. If `is_async`, it gives something to await."""

    def __init__(
        self,
        request: protocol.Run,
        send: Callable[[bytes], None],
        work: Callable[[Listener], Any],
        *,
        is_async: bool = False,
        serial: bool = False,
        needs_main: bool = False,
    ) -> None:
        self.id, self.answer, self._request, self._work = request["id"], send, request, work
        self.is_async, self.serial, self.needs_main = is_async, serial or needs_main, needs_main
        self.stopped_at = math.inf
        self._scope = CallScope(Context(listener=self._relay))
        self._in_thread = Interruptible[Result](self._run_async_here if is_async else self._run_here)
        self._task: Any = None
        self._progress_count, self._progress_at = 0, 0.0

    def run(self) -> bytes:
        """Run on this thread, and give the reply."""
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
        loop.call_soon_threadsafe(loop.create_task, run())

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
        value = result.value
        if result.error:
            done["error"], done["traceback"] = result.error, result.traceback
        elif not isinstance(value, str | bytes | bytearray) or isinstance(value, enum.Enum):
            done["is_json"] = True
        elif type(value) is str and value != result.text:
            done["value"] = value
        if result.images or result.files:
            done["images"] = [(image.media_type, base64.b64encode(image.data).decode()) for image in result.images]
            done["files"] = [
                (each.name, each.media_type, base64.b64encode(each.data).decode()) for each in result.files
            ]
        if self._scope.printed:
            done["printed"] = mask(self._scope.printed)
        return protocol.encode(done)

    def _is_stopping(self) -> bool:
        """A call has not stopped while its work goes on in a thread, as under `asyncio.to_thread`."""
        return self.stopped_at != math.inf and bool(self._scope.helpers)

    def _report_start(self) -> None:
        if "report_start" in self._request:
            self.answer(protocol.encode({"type": "started", "id": self.id}))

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

    def _unblock_loop(self) -> None:
        """An `async def` that makes a blocking call holds up every other async call, so it is interrupted too."""
        import asyncio

        if (task := self._task) and not task.cancelling() and asyncio.current_task(task.get_loop()) is task:
            raise_in(self._loop_thread, KeyboardInterrupt)

    def _relay(self, event: Action | Progress) -> None:
        """A flood of progress is thinned to twenty a second."""
        if isinstance(event, Action):
            self.answer(protocol.encode({"type": "action", "id": self.id, "text": _whole(event.text)}))
            return
        self._progress_count += 1
        if self._progress_count <= _UNTHROTTLED_PROGRESS or time.monotonic() - self._progress_at > 0.05:
            self._progress_at, text = time.monotonic(), _whole(event.message)
            self.answer(
                protocol.encode(
                    {"type": "progress", "id": self.id, "done": event.done, "total": event.total, "message": text}
                )
            )


def _whole(text: str) -> str:
    """Without half of a surrogate pair, which would break every protocol downstream."""
    return text.encode(errors="replace").decode()


@cache
def _main_loop() -> Any:
    """For the async tools of a plugin whose calls all need the main thread."""
    import asyncio

    return asyncio.new_event_loop()
