"""What a tool does to the world, as far as its definition says."""

import re

from deftool.assistant.language.words import words
from deftool.assistant.models.local.checks import EFFECT, LIKELY
from deftool.assistant.models.local.grounding import NEGATION, stems
from deftool.assistant.models.local.notation import is_numeric, write_purpose
from deftool.assistant.models.local.server import LlamaServer
from deftool.core import Call, Tool
from deftool.search import STOP_WORDS, tool_text

# How programmers start the name of a function that changes nothing, and of one that does.
READING = frozenset(words("get list read find search lookup status calculate calc compute estimate"))
ACTING = frozenset(words("set add create send delete remove update cancel start stop play turn switch save log book"))
# How only the description of one that changes nothing starts. "Count in a delivery" and "Convert a file" do not say.
TELLING = re.compile(
    r"(?:how|what|when|where|which|who|(?:retrieve|determine|predict|calculate|compute|estimate)s?|"
    r"works? out|looks? up)\b",
    re.I,
)
READS = 0.75  # To take a tool that acts for one that reads is the dangerous mistake.
MAY_ANSWER = 0.45  # A tool that the model chose to answer a question is likelier to be one that reads.
CHANGING = frozenset(words("change update edit modify reschedule correct amend"))
# These put something in a state, which the arguments name.
SETTING = frozenset(words("set control switch turn adjust move dim heat preheat"))
ADDING = frozenset(words("add create new send take book log record order pay transfer print feed sell make post"))
VERBS = READING | ACTING | CHANGING | SETTING | ADDING
# After a word that may be a noun, as in `order_status` and `book_search`, these leave it open.
REPORTS = frozenset(words("status history chart summary count total totals details info search lookup"))
_POLITENESS = re.compile(r"^(?:please )?(?:(?:can|could|would) you )?(?:please )?")
_REPLACES = re.compile(r"(?:^|\bor )(?:replace|overwrite)\b|(?<!without )\b(?:replac|overwrit)(?:es|ing)\b", re.I)


class Effects:
    """Which tools change anything. Where neither its hints nor its name say, the model is asked, once."""

    def __init__(self, server: LlamaServer) -> None:
        self._server = server
        self._harmless: dict[tuple[str, str], float] = {}

    async def harmless(self, tool: Tool, call: Call | None = None) -> float:
        """The probability that it changes nothing."""
        if "read_only" in tool.hints or tool.confirm:
            return float(bool(tool.hints.get("read_only")))
        name = words(tool_text(tool).name)
        # One function may do several jobs, as `notes(action="list")` does.
        modes = [call.arguments.get(key) for key in ("action", "operation")] if call else []
        if any(isinstance(mode, str) and mode.lower() in READING for mode in modes):
            return 1
        is_a_report = name[:1] and name[0] in ADDING - {"add", "create", "send"} and name[-1] in REPORTS
        if set(name[:1]) & (ACTING | ADDING | CHANGING) and not is_a_report:
            return 0
        has_one_job = not {"and", "or", "replace"} & set(name)
        says_it_reads = READING.intersection(name[:1]) or (TELLING.match(tool.description) and not is_a_report)
        if says_it_reads and has_one_job:
            return 1
        if (key := (tool.name, write_purpose(tool))) not in self._harmless:
            self._harmless[key] = (await EFFECT.ask(self._server, *key))["tells"]
        # The verb may follow a subject, as in `hotel_find_nearby`. But "list" may be a noun, so the model has to agree.
        may_read = READING.intersection(name[1:-1]) and has_one_job and (VERBS - READING).isdisjoint(name)
        return 1 if may_read and self._harmless[key] > LIKELY else self._harmless[key]


def starts_with_its_verb(request: str, tool: Tool) -> bool:
    said = _POLITENESS.sub("", " ".join(words(request))).split()
    return said[:1] == words(tool_text(tool).name)[:1]


def is_command(request: str, tool: Tool) -> bool:
    """As "please set a…" is for `set_timer`. Any other first word of a name may be a noun."""
    return starts_with_its_verb(request, tool) and set(words(tool_text(tool).name)[:1]) <= ACTING | READING


def is_changer(tool: Tool) -> bool:
    return not CHANGING.isdisjoint(words(tool_text(tool).name)[:1])


def changes_what_it_made(changer: Tool, maker: Tool) -> bool:
    """As `change_timer` does for `set_timer`."""
    things = stems(tool_text(maker).name, STOP_WORDS | ACTING) - stems(" ".join(words(tool_text(maker).name)[:1]))
    return is_changer(changer) and bool(things & stems(f"{tool_text(changer).name} {changer.description}"))


def is_repeatable(tool: Tool) -> bool:
    """Whether a second call replaces the first, and does not add to it."""
    verbs = set(map(_verb, tool_text(tool)[:2]))
    takes_an_amount = any(map(is_numeric, tool.parameters.get("properties", {}).values()))
    replaces = ADDING.isdisjoint(words(tool_text(tool).name)[:1]) and bool(verbs & SETTING or not takes_an_amount)
    says_so = bool(_REPLACES.search(tool.description)) and not NEGATION.search(tool.description)
    return tool.hints.get("idempotent", replaces or says_so)


def _verb(text: str) -> str:
    return "".join(words(text)[:1]).removesuffix("s")
