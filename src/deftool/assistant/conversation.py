"""A conversation between a user, a model and some tools."""

import asyncio
import logging
import traceback
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Self

from deftool.assistant.alerts import Alerts
from deftool.assistant.events import Alert, Approval, Done, Event, Failure, Notice
from deftool.assistant.journal import Journal
from deftool.assistant.models.base import Message, Model, ModelError
from deftool.assistant.models.names import open_model
from deftool.assistant.prompt import Prompter
from deftool.assistant.settings import Settings
from deftool.assistant.store import Store, StoreError
from deftool.assistant.turn import Turn
from deftool.core import Call, describe, mask
from deftool.threads import in_thread
from deftool.toolbox import Toolbox


class Conversation:
    """Runs one turn at a time, on one event loop.

    `model` is a Model or a name as `--model` takes it, and is opened at first use. With a `store`, each turn is saved.
    `timers` gives a sentence whenever one is due. When there are too many tools to offer, the first of `favourites`
    are still offered every time. New `settings` hold from the next turn on, and `configure` saves in `settings_file`.
    """

    def __init__(
        self,
        tools: Toolbox | None = None,
        model: Model | str | None = None,
        *,
        settings: Settings | None = None,
        settings_file: Path | None = None,
        store: Store | None = None,
        timers: AsyncIterable[str] | None = None,
        favourites: Sequence[str] = (),
    ) -> None:
        self.tools = Toolbox() if tools is None else tools
        self.settings = settings or Settings()
        self._model = self.settings.model if model is None else model
        self.settings_file, self.store = settings_file, store
        self._favourites = favourites
        self._alerts = Alerts(self.tools, timers)
        self._journal = Journal(store)
        self._warming = asyncio.Lock()
        self._ready: tuple[Model, Prompter, Settings] | None = None
        self._work: asyncio.Task[None] | None = None  # What `stop` cancels.
        self._ending: asyncio.Task[None] | None = None  # What then saves the turn, and is never cancelled.

    @property
    def messages(self) -> list[Message]:
        """The finished turns. Of a resumed conversation, only the latest."""
        return list(self._journal.history.messages)

    @property
    def id(self) -> str:
        """What the store knows this conversation by."""
        return self._journal.id

    @property
    def revision(self) -> int:
        """Grows whenever `messages` changes other than by a new turn, as when a fact is forgotten."""
        return self._journal.revision

    @property
    def model_name(self) -> str:
        return (mask(self._model) or "local") if isinstance(self._model, str) else self._model.name

    @property
    def busy(self) -> bool:
        return self._ending is not None

    async def ask(self, text: str) -> AsyncGenerator[Event, None]:
        """Take a turn, after stopping any that is running. Faults are events, and the last event is always Done."""
        await self._idle()
        turn = Turn(text, self.tools)
        work = self._work = asyncio.create_task(self._run(turn))
        ending = self._ending = asyncio.create_task(self._end(turn, work))
        try:
            while not isinstance(event := await turn.events.get(), Done):
                if not isinstance(event, Approval):
                    yield event
                elif not (work.cancelling() or event.decision.done()):
                    yield event
                    event.answer("nobody was there to approve it.")
        finally:
            if not ending.done():
                self.stop()
                await asyncio.wait([ending])
        yield event

    async def answer(self, text: str, approve: Callable[[Call], bool | str] | None = None) -> Done:
        """Take a turn, and give only how it ended. Without `approve`, a tool that needs consent is denied."""
        async with aclosing(self.ask(text)) as events:
            async for event in events:
                if approve and isinstance(event, Approval):
                    event.answer(approve(event.call))
        assert isinstance(event, Done)
        return event

    def stop(self) -> None:
        """End the running turn and its tools. Its events go on to Done."""
        if self._work and not self._work.cancelling():
            self._work.cancel()

    def alerts(self) -> AsyncGenerator[Alert, None]:
        """Timers and notices as they come, without end."""
        return self._alerts.listen()

    def notify(self, text: str) -> None:
        """Add a notice to the alerts."""
        self._alerts.post(Notice(text=text))

    async def warm(self) -> None:
        """Load the model now, so that the first turn is quick. Raises ModelError."""
        await self._ready_model()

    async def use(self, model: Model | str, *, check: Callable[[Model], Awaitable[None]] | None = None) -> None:
        """Go on with another model. If loading it or `check` raises ModelError, the old one stays."""
        await self._idle()  # A turn that begins after this waits for the outcome.
        async with self._warming:
            model = await _opened(model)
            try:
                ready = await self._load(model)
                if check:
                    await check(model)
            except BaseException:
                await model.close()
                raise
            old, self._model, self._ready = self._model, model, ready
        if not isinstance(old, str) and old is not model:
            await old.close()

    async def new(self) -> None:
        """Start afresh. What was said stays in the store."""
        await self._idle()
        await self._journal.start()

    async def resume(self, id: str | None = None) -> None:
        """Go on with a stored conversation, or else with the latest, if there is one. Raises StoreError."""
        await self._idle()
        await self._journal.open(id)

    async def delete(self, *ids: str) -> None:
        """Erase stored conversations. If this one is among them, start afresh. Raises StoreError."""
        if self.id in ids:
            await self.new()
        if self.store:
            await asyncio.to_thread(self.store.delete_conversations, *ids)

    async def refresh(self) -> None:
        """Drop from `messages` any fact that has been forgotten. Each turn does so as it starts and ends."""
        await self._journal.drop_forgotten()

    async def close(self) -> None:
        """Stop the turn and close the model. The toolbox is the caller's to close."""
        await self._idle()
        await self._alerts.close()
        if not isinstance(self._model, str):
            await self._model.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _idle(self) -> None:
        while self._ending:
            self.stop()
            await asyncio.wait([self._ending])

    async def _ready_model(self) -> tuple[Model, Prompter]:
        async with self._warming:
            if self._ready is None or self._ready[2] != self.settings:
                self._model = await _opened(self._model)  # Kept even if loading is stopped, so that it can go on.
                self._ready = await self._load(self._model)
            return self._ready[:2]

    async def _load(self, model: Model) -> tuple[Model, Prompter, Settings]:
        settings = self.settings
        prompter = Prompter(model, settings, self.tools, self._favourites)
        await prompter.warm()
        return model, prompter, settings

    async def _run(self, turn: Turn) -> None:
        model, prompter = await self._ready_model()
        await self.refresh()
        await turn.run(model, prompter, self._journal.history)

    async def _end(self, turn: Turn, work: asyncio.Task[None]) -> None:
        try:
            await asyncio.wait([work])
            error = None if work.cancelled() else _one_line(work.exception())
            done = turn.close(error=error, stopped=work.cancelled())
            if error:
                turn.emit(Failure(text=error))
            await self._save(turn)
            turn.emit(done)
        finally:
            self._work = self._ending = None

    async def _save(self, turn: Turn) -> None:
        try:
            await self._journal.add(turn.messages)
        except (StoreError, TypeError) as error:
            turn.emit(Notice(text=f"This turn was not saved. {error}"))
        await self.refresh()


async def _opened(model: Model | str) -> Model:
    return await in_thread(open_model, model) if isinstance(model, str) else model


def _one_line(error: BaseException | None) -> str | None:
    if error is None:
        return None
    if isinstance(error, ModelError):
        return " ".join(mask(str(error)).split())
    logging.getLogger("deftool").info("A turn failed:\n%s", mask("".join(traceback.format_exception(error))))
    return " ".join(f"Unexpected {describe(error)} (deftool -v chat shows where)".split())
