"""Tool lists and results in a form that strict clients accept."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import mcp_types as types
from mcp.shared.exceptions import MCPError
from pydantic_core import to_json

from deftool import formats
from deftool.core import DefinitionError, Limits, Result, Tool, logger
from deftool.formats import CONFIRM_MARK, Json, call_result, output_schema
from deftool.schema import Misfit, repair

# Some clients read only the first page, so pages are large; the SDK's client drops an event over 1 MiB.
PAGE_BYTES = 900_000
_BEYOND_SHAPE = re.compile(rb'"(?:m(?:in|ax|ul)\w+|exclusive\w+|pattern\w*|uniqueItems|propertyNames|allOf|not)":')


def define(tools: Sequence[Tool]) -> Iterator[tuple[int, Json]]:
    """Each tool's position and definition. One that has none is logged, and costs no other its place."""
    for position, tool in enumerate(tools):
        try:
            [entry] = formats.definitions([tool], "mcp")
        except DefinitionError as error:
            logger().error("%s", error)
        else:
            yield position, entry | {"_meta": {CONFIRM_MARK: True}} if tool.confirm else entry


def page(tools: Sequence[Tool], cursor: str | None) -> Json:
    """A ListToolsResult. A cursor is the position of a page's first tool."""
    if cursor and not (cursor.isdecimal() and len(cursor) < 10):
        raise MCPError(types.INVALID_PARAMS, "This cursor did not come from this server.")
    start, size = int(cursor or 0), 0
    listing: Json = {"tools": [], "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    for position, entry in define(tools[start:]):
        size += len(to_json(entry))
        if size > PAGE_BYTES and position:
            return listing | {"nextCursor": str(start + position)}
        listing["tools"].append(entry)
    return listing


class Replies:
    """Writes CallToolResults whose structured content keeps to the output schema."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._validators: dict[str, tuple[Tool, _OutputValidator | None]] = {}

    def write(self, result: Result, listed: Tool | None) -> Json:
        """`listed` is the tool whose definition the client will hold the reply against."""
        validator = self._validator(listed) if listed and result.ok else None
        is_cut = len(result.text) >= self._limits.text_characters
        if validator is None:
            return _reply(result, structured=isinstance(result.value, dict) and not is_cut)
        # Many clients give the model the structured content, so text is cut there too. Data cannot be.
        is_cut_text = is_cut and isinstance(result.value, str)
        reply = _reply(replace(result, value=result.text) if is_cut_text else result, structured=True)
        if fault := validator.fault(reply.get("structuredContent")):
            # Only an error may lack the structured content that an output schema promises.
            text = f"The tool ran, but its result does not match its return type ({fault}). As text:\n{result.text}"
            return _reply(replace(result, error="failed", text=text), structured=False)
        return reply

    def _validator(self, tool: Tool) -> "_OutputValidator | None":
        known, validator = self._validators.get(tool.name, (None, None))
        if known is not tool:
            schema = output_schema(tool.output_schema or {})
            validator = _OutputValidator(schema) if schema else None
            self._validators[tool.name] = tool, validator
        return validator


class _OutputValidator:
    def __init__(self, schema: Json) -> None:
        self._schema = schema
        self._shape_is_all = "anyOf" not in schema and not _BEYOND_SHAPE.search(to_json(schema))

    def fault(self, value: object) -> str | None:
        """jsonschema would cost more than most tools do, so it is asked only when the shape does not settle it."""
        with suppress(Misfit):
            if self._shape_is_all and repair(value, self._schema) is value:
                return None
        from jsonschema import Draft202012Validator

        return next((error.message[:200] for error in Draft202012Validator(self._schema).iter_errors(value)), None)


def _reply(result: Result, *, structured: bool) -> Json:
    return call_result(result, structured=structured) | {"resultType": "complete"}
