"""What a new conversation opens with: things to ask, and where the user's own files go."""

import re
from collections.abc import Sequence
from pathlib import Path

from deftool.assistant.conversation import Conversation
from deftool.core import Tool

STOCK = Path(__file__).with_name("stock")
EXAMPLES = {
    "set_timer": "Set a timer for 10 minutes",
    "get_weather": "What's the weather in Lisbon tomorrow?",
    "set_reminder": "Remind me to water the plants at 6 pm",
    "convert_units": "What is 8 ounces in grams?",
}
MOST_SUGGESTIONS = 4
LONGEST_SUGGESTION = 60


def is_stock(tool: Tool) -> bool:
    return Path(tool.path).parent == STOCK


def suggestions(tools: Sequence[Tool]) -> list[str]:
    """Requests that these tools can answer. For one of the user's own, that is the start of its description."""
    names = {tool.name for tool in tools if is_stock(tool)}
    stock = [request for name, request in EXAMPLES.items() if name in names]
    starts = (re.split(r"\.\s|\.$|\n", tool.description)[0] for tool in tools if not (tool.confirm or is_stock(tool)))
    own = list(dict.fromkeys(start for start in starts if 0 < len(start) <= LONGEST_SUGGESTION))
    return [*own[: max(MOST_SUGGESTIONS // 2, MOST_SUGGESTIONS - len(stock))], *stock][:MOST_SUGGESTIONS]


def places(conversation: Conversation, plugins: Sequence[Path]) -> dict[str, str]:
    """`plugins` are the paths that are being followed."""
    found = {"Plugins": ", ".join(map(_typed, plugins))} if plugins else {}
    return found | ({"Settings": _typed(conversation.settings_file)} if conversation.settings_file else {})


def _typed(path: Path) -> str:
    """In full, since the reader may not know which folder the assistant was started in."""
    if ":" in path.name:  # module:attribute
        return str(path)
    path = path.expanduser().absolute()
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)
