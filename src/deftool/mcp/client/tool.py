"""A server's tool as one of ours."""

import asyncio
from dataclasses import replace
from typing import Any

import mcp_types as types
from pydantic_core import to_json

from deftool.calls import read_arguments, read_block
from deftool.core import (
    HINTS,
    Arguments,
    Context,
    File,
    Image,
    InvalidArguments,
    Limits,
    Result,
    Schema,
    Tool,
    explain,
    failure,
    fit,
    too_large,
)
from deftool.formats import CONFIRM_MARK
from deftool.mcp.client.connection import ServerConnection
from deftool.schema import ParameterNames, foreign_parameters, foreign_result
from deftool.threads import wait


class RemoteTool(Tool):
    """`listed` is its entry in the server's list, of which nothing but the name has been checked."""

    def __init__(self, name: str, listed: dict[str, Any], connection: ServerConnection) -> None:
        def field(key: str, kind: type) -> Any:
            return listed[key] if isinstance(listed.get(key), kind) else kind()

        self._remote_name, self._connection = listed["name"], connection
        self._names = ParameterNames(foreign_parameters(listed.get("inputSchema") or {}))
        self._returns = field("outputSchema", dict)
        self._wrapped = _wraps_result(self._returns)
        self.confirm = self._server_asks = bool(field("_meta", dict).get(CONFIRM_MARK))
        self.name, self.parameters = name, self._names.schema
        self.description = (field("description", str) or field("title", str)).encode(errors="replace").decode()
        annotations = field("annotations", dict)
        self.hints = {hint: annotations[key] for hint, key in HINTS.items() if isinstance(annotations.get(key), bool)}
        self.path, self.line = connection.server.path, connection.server.line

    @property
    def output_schema(self) -> Schema | None:
        """None, as nothing here holds a server to its word."""
        return None

    @property
    def declared_result(self) -> Schema | None:
        return foreign_result(self._returns)

    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        try:
            return read_arguments(arguments, self.parameters, limits)
        except InvalidArguments as error:
            return explain(self.name, error, [])

    def run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        return self._closed() or wait(self._call(arguments, context, limits), self._connection.thread.loop())

    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        if refusal := self._closed():
            return refusal
        call = self._call(arguments, context, limits)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self._connection.thread.loop()))

    def _closed(self) -> Result | None:
        if self._connection.closed:
            return failure("failed", f"{self.name} did not run: its toolbox is closed.")
        return None

    async def _call(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        if isinstance(checked := self.check(arguments, limits), Result):
            return checked
        answer = await self._connection.call(
            self._remote_name, self._names.restore(checked), context, approved=self._server_asks
        )
        result = answer if isinstance(answer, Result) else self._read(answer, limits)
        return replace(result, text=fit(result.text, limits), actions=context.actions)

    def _read(self, answer: types.CallToolResult, limits: Limits) -> Result:
        parts = [read_block(block) for block in answer.content]
        images = tuple(part for part in parts if isinstance(part, Image))
        files = tuple(part for part in parts if isinstance(part, File))
        text = "\n".join(part for part in parts if isinstance(part, str) and part)
        value = answer.structured_content
        if self._wrapped and isinstance(value, dict) and value.keys() == {"result"}:
            value = value["result"]
        data = b"" if value is None else to_json(value)
        size = max(len(text.encode(errors="replace")), len(data))  # the text usually repeats the data
        size += sum(len(each.data) for each in images) + sum(len(each.data) for each in files)
        if size > limits.result_bytes:
            return explain(self.name, too_large(limits), [])
        if answer.is_error:
            return failure("failed", self._connection.server.mask(text or data.decode()) or "The tool failed.")
        notes = [
            *(f"[image: {each.media_type}]" for each in images),
            *(f"[file: {each.name}, {each.media_type}]" for each in files),
        ]
        shown = text or data.decode() or " ".join(notes)
        if value is None and text:
            value = text
        return Result(text=shown, value=value, images=images, files=files)


def _wraps_result(schema: Schema) -> bool:
    """Before 2026 a result had to be an object, so servers send any other value as {"result": value}."""
    shapes = [schema, *(schema["anyOf"] if isinstance(schema.get("anyOf"), list) else ())]
    return any(isinstance(shape, dict) and [*(shape.get("properties") or ())] == ["result"] for shape in shapes)
