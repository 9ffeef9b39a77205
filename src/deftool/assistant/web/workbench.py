"""One tab's workbench: looking at tools, running them, and saving a run as a case."""

import asyncio
from contextlib import suppress

from deftool.assistant.events import Action, Approval, Progress
from deftool.assistant.turn import STOPPED
from deftool.assistant.web.calls import CallRecord
from deftool.assistant.web.chat import Chat
from deftool.assistant.web.jobs import Jobs
from deftool.assistant.web.outbox import Json, Outbox
from deftool.assistant.web.survey import Survey
from deftool.assistant.web.workspace import Workspace
from deftool.assistant.welcome import is_stock
from deftool.core import Call, ToolError, failure, new_call_id
from deftool.formats import FORMATS
from deftool.threads import in_own_thread, in_thread


class Workbench:
    def __init__(self, chat: Chat, survey: Survey, workspace: Workspace, outbox: Outbox) -> None:
        self._chat, self._survey, self._workspace, self._outbox = chat, survey, workspace, outbox
        self._tools = chat.conversation.tools
        self._jobs = Jobs()
        self._runs: dict[str, CallRecord] = {}  # The last call of each tool.

    def record(self, id: str) -> CallRecord | None:
        return next((run for run in self._runs.values() if run.id == id), None)

    async def overview(self) -> Json:
        return await in_thread(self._survey.overview)

    async def diagnose(self, format: str, strict: bool) -> list[Json]:
        return await in_own_thread(lambda: self._survey.diagnose(_known(format), strict))

    async def describe(self, name: str, format: str, strict: bool) -> Json | None:
        return await in_thread(self._survey.describe, name, _known(format), strict)

    async def is_saved(self, name: str) -> bool:
        return await in_thread(self._survey.is_saved, name)

    async def run(self, name: str, arguments: str) -> None:
        record = self._runs[name] = CallRecord(Call(name=name, arguments=arguments, id=new_call_id()))
        loop = asyncio.get_running_loop()

        def show(news: Action | Progress | None = None) -> None:
            if news:
                record.note(news)
            self._outbox.put("run", key=record.id, name=name, entry=record.entry())

        def hear(news: Action | Progress) -> None:
            with suppress(RuntimeError):  # A stopped tool's thread can outlive the event loop.
                loop.call_soon_threadsafe(show, news)

        async def approve(call: Call) -> bool | str:
            approval = record.approval = Approval(call=call)
            show()
            decision = await approval.decision
            show()
            return decision

        show()
        call = self._tools.acall(name, arguments, call_id=record.call.id, approve=approve, listener=hear)
        record.note(await self._jobs.run(name, call) or failure("failed", STOPPED))
        show()
        await self._chat.catch_up()

    async def stop_run(self, name: str) -> None:
        self._jobs.stop(name)

    async def save_case(self, name: str, say: str, file: str) -> str:
        """Add the tool's last run to a cases file. Gives the command that tests it."""
        run = self._runs.get(name)
        if not (run and (call := await in_thread(self._tools.check, run.call))):
            raise ToolError("The tool does not take these arguments, so they cannot be the right ones in a case.")
        self._workspace.add_case(file, say, call)
        return self._workspace.test_command(file, stock=is_stock(self._tools[name]))


def _known(format: str) -> str:
    if format not in FORMATS:
        raise ToolError(f"Unknown format. Use one of: {', '.join(FORMATS)}.")
    return format
