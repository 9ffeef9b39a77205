"""The web page: a conversation, and a workbench for plugins."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from deftool.assistant.web.workspace import Workspace
from deftool.extras import needs

if TYPE_CHECKING:
    from deftool.assistant.conversation import Conversation
    from deftool.assistant.settings import Settings

__all__ = ["Workspace", "run"]


async def run(
    conversation: Conversation, settings: Settings, *, port: int = 0, workspace: Workspace | None = None
) -> None:
    """Print the page's link, and serve it until cancelled. Port 0 is any free one."""
    with needs("web"):
        from deftool.assistant.web.server import serving

    async with serving(conversation, settings, port=port, workspace=workspace) as link:
        print(f"Open this link, and keep it to yourself. Ctrl-C ends.\n\n    {link}\n", flush=True)
        await asyncio.Event().wait()
