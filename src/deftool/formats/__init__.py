"""Tools, calls and results to and from each provider's dicts."""

from collections.abc import Sequence
from typing import Literal

from deftool.core import Call, DefinitionError, Problem, Result, Tool, logger
from deftool.formats import anthropic, bedrock, gemini, mcp, openai
from deftool.formats.base import Format, Json, Reply, with_files
from deftool.formats.ids import with_ids
from deftool.formats.mcp import CONFIRM_MARK, call_result, output_schema
from deftool.formats.walker import Walker

__all__ = [
    "CONFIRM_MARK", "FORMATS", "FormatName", "Json", "Reply", "call_result", "definitions", "output_schema", "problems",
    "read_reply", "with_files", "write_results",
]  # fmt: skip

FormatName = Literal["openai", "openai-responses", "openai-functions", "anthropic", "gemini", "bedrock", "mcp"]
_FORMATS: dict[FormatName, Format] = {
    "openai": openai.CHAT,
    "openai-responses": openai.RESPONSES,
    "openai-functions": openai.FUNCTIONS,
    "anthropic": anthropic.MESSAGES,
    "gemini": gemini.GENERATE_CONTENT,
    "bedrock": bedrock.CONVERSE,
    "mcp": mcp.TOOLS,
}
FORMATS = tuple(_FORMATS)


def definitions(tools: Sequence[Tool], format: str, strict: bool = False) -> list[Json]:
    """The list for a request's tools field. It may share parts with the tools' own schemas."""
    entries, found = _export(tools, format, strict)
    if errors := [problem for problem in found if problem.severity == "error"]:
        raise DefinitionError(errors)
    for warning in found:
        logger(__name__).warning("%s", warning)
    return _format(format).gather(entries)


def problems(tools: Sequence[Tool], format: str, strict: bool = False) -> list[Problem]:
    """The errors that `definitions` would raise and the warnings that it would log."""
    return _export(tools, format, strict)[1]


def read_reply(reply: object, format: str) -> Reply:
    """Find the calls in a response, its assistant message or its list of blocks: dicts or an SDK's objects."""
    read = _format(format).read(reply)
    if read and read.calls:
        return with_ids(read, reply)
    # The formats look so alike that the wrong one often reads as a reply without calls.
    for name, other in _FORMATS.items():
        if (guess := other.read(reply)) and guess.calls:
            raise ValueError(f"This reply's calls are in the {name!r} format, not {format!r}. Pass format={name!r}.")
    if read is None:
        raise ValueError(
            f"This {type(reply).__name__} is not a reply in the {format!r} format. "
            "Pass the whole response or its assistant message; assemble a stream first."
        )
    return read


def write_results(pairs: Sequence[tuple[Call, Result]], format: str) -> list[Json]:
    """The messages that answer a reply's calls."""
    write = _format(format).write
    return write(pairs) if pairs else []


def _export(tools: Sequence[Tool], name: str, strict: bool) -> tuple[list[Json], list[Problem]]:
    format = _format(name)
    walker = Walker(format.strict_rules if strict and format.strict_rules else format.rules)
    return [format.define(tool, walker.spell(tool), strict) for tool in tools], list(walker.audit.problems)


def _format(name: str) -> Format:
    if name not in _FORMATS:
        raise ValueError(f"Unknown format {name!r}. Use one of: {', '.join(FORMATS)}.")
    return _FORMATS[name]
