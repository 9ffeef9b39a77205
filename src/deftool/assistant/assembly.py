"""Miles as the settings describe it: stock tools, MCP servers and the user's plugins in one conversation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from deftool.assistant.conversation import Conversation
from deftool.assistant.settings import Settings, SettingsError, settings_file
from deftool.assistant.stock import due_timers, load_stock
from deftool.assistant.store import Store
from deftool.toolbox import Toolbox

# A request for these seldom resembles their descriptions, so search would miss them.
HARD_TO_FIND = ("remember", "recall")


@contextmanager
def open_assistant(
    plugins: Toolbox, settings: Settings, *, stock: bool = True, timers: bool = True
) -> Iterator[Conversation]:
    """Start the tools, and give a conversation to use in `async with`.

    A plugin's tool replaces an MCP server's of the same name, and either replaces a stock one.
    """
    with ExitStack() as stack:
        stock_tools = stack.enter_context(load_stock(settings, lambda: conversation.settings)) if stock else Toolbox()
        servers = stack.enter_context(_connect(settings))
        tools = stack.enter_context(Toolbox([stock_tools, servers, plugins], replace=True))
        conversation: Conversation = Conversation(
            tools,
            settings=settings,
            settings_file=settings_file(),
            store=Store(),
            timers=due_timers() if stock and timers else None,
            favourites=sorted(stock_tools.names, key=lambda name: name not in HARD_TO_FIND),
        )
        for problem in (*stock_tools.problems, *servers.problems):
            conversation.notify(str(problem))
        yield conversation


def _connect(settings: Settings) -> Toolbox:
    if settings.mcp_servers is None:
        return Toolbox()
    if not settings.mcp_servers.is_file():
        raise SettingsError(f"The mcp_servers setting names {settings.mcp_servers}, and there is no such file.")
    from deftool.mcp import connect

    return connect(settings.mcp_servers)
