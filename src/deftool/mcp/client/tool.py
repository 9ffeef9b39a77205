"""A server's tool as one of ours."""

import asyncio
import base64
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

import mcp_types as types
from pydantic_core import to_json

from deftool.calls import read_arguments
from deftool.core import (
    HINTS,
    Arguments,
    Context,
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
from deftool.schema import ParameterNames, foreign_parameters

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class RemoteTool(Tool):
    def __init__(self, name: str, listed: types.Tool, connection: ServerConnection, *, confirm: bool) -> None:
        self._remote_name = listed.name
        self._connection = connection
        self._names = ParameterNames(foreign_parameters(listed.input_schema))
        self._wrapped = _wraps_result(listed.output_schema or {})
        self._server_asks = bool((listed.meta or {}).get(CONFIRM_MARK))
        annotations = listed.annotations.model_dump(by_alias=True, exclude_none=True) if listed.annotations else {}
        self.name = name
        self.description = listed.description or listed.title or ""
        self.parameters = self._names.schema
        self.confirm = confirm or self._server_asks
        self.hints = {hint: annotations[key] for hint, key in HINTS.items() if key in annotations}
        self.path, self.line = connection.server.path, connection.server.line

    @property
    def output_schema(self) -> Schema | None:
        """None, as nothing here holds a server to its word."""
        return None

    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        try:
            return read_arguments(arguments, self.parameters, limits)
        except InvalidArguments as error:
            return explain(self.name, error, [])

    def run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        running = self._start(arguments, context, limits)
        try:
            return running.result()
        finally:
            running.cancel()  # After Ctrl-C.

    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        return await asyncio.wrap_future(self._start(arguments, context, limits))

    def _start(self, arguments: Arguments, context: Context, limits: Limits) -> Future[Result]:
        if not self._connection.closed:
            return asyncio.run_coroutine_threadsafe(self._call(arguments, context, limits), self._connection.loop)
        refused: Future[Result] = Future()
        refused.set_result(failure("failed", f"{self.name} did not run: its toolbox is closed."))
        return refused

    async def _call(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        if isinstance(checked := self.check(arguments, limits), Result):
            return checked
        answer = await self._connection.call(
            self._remote_name, self._names.restore(checked), context, approved=self._server_asks
        )
        result = answer if isinstance(answer, Result) else self._read(answer, limits)
        return replace(result, text=fit(result.text, limits), actions=context.actions)

    def _read(self, answer: types.CallToolResult, limits: Limits) -> Result:
        parts = [_read_block(block) for block in answer.content]
        images = tuple(part for part in parts if isinstance(part, Image))
        text = "\n".join(part for part in parts if isinstance(part, str) and part)
        value = answer.structured_content
        if self._wrapped and isinstance(value, dict) and value.keys() == {"result"}:
            value = value["result"]
        data = b"" if value is None else to_json(value)
        if max(len(text.encode()), len(data)) + sum(len(image.data) for image in images) > limits.result_bytes:
            return explain(self.name, too_large(limits), [])
        if answer.is_error:
            return failure("failed", self._connection.server.mask(text or data.decode()) or "The tool failed.")
        shown = text or data.decode() or " ".join(f"[image: {image.media_type}]" for image in images)
        return Result(text=shown, value=text or None if value is None else value, images=images, actions=[])


def _wraps_result(schema: Schema) -> bool:
    """Before 2026 a result had to be an object, so servers send any other value as {"result": value}."""
    return any(list(shape.get("properties", ())) == ["result"] for shape in (schema, *schema.get("anyOf", ())))


def _read_block(block: types.ContentBlock) -> str | Image:
    """Text and pictures as they are; of anything else, a note that it was there."""
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}]({block.uri}) {block.description or ''}".strip()
    if isinstance(block, types.EmbeddedResource):
        if isinstance(block.resource, types.TextResourceContents):
            return block.resource.text
        data, media_type = block.resource.blob, block.resource.mime_type
    else:
        data, media_type = block.data, block.mime_type
    if media_type in IMAGE_TYPES:
        with suppress(ValueError):
            return Image(data=base64.b64decode(data), media_type=media_type)
    return f"[Content of type {media_type} that cannot be shown]"
