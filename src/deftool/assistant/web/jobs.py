"""Work that a tab can stop."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Jobs:
    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[Any]] = {}

    async def run(self, key: str, work: Coroutine[Any, Any, T]) -> T | None:
        """Do `work` in place of any other with this key. None if it was stopped."""
        self.stop(key)
        task = self._tasks[key] = asyncio.create_task(work)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        return None if task.cancelled() else task.result()

    def stop(self, key: str) -> None:
        if task := self._tasks.pop(key, None):
            task.cancel()
