"""Anthropic's Messages API."""

import hashlib
import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import Any

from deftool.assistant.models.base import Message, Request
from deftool.assistant.models.hosted import HostedModel, Json
from deftool.core import Call
from deftool.extras import needs

with needs("anthropic"):
    import anthropic

REPLY_TOKENS = 16_000  # Thinking counts too.
DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class AnthropicModel(HostedModel):
    format = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"

    def __init__(self, model: str) -> None:
        super().__init__(f"anthropic:{model}", "Anthropic")
        self._model = model
        self._client = anthropic.AsyncAnthropic(
            api_key=self._key(), max_retries=0, http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False)
        )

    async def close(self) -> None:
        await self._client.close()

    async def _stream(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]:
        messages = self._history(request.messages)
        prefix = _drop_stale_thinking(request.system, tools, messages)
        body: Json = {"system": request.system, "messages": messages, "cache_control": {"type": "ephemeral"}}
        body |= {"tools": tools} if tools else {}
        blocks: dict[int, Json] = {}
        text, stop_reason = "", None
        async with await self._client.messages.create(
            model=self._model, max_tokens=REPLY_TOKENS, messages=[], stream=True, extra_body=body
        ) as stream:
            async for event in stream:
                if event.type == "content_block_start":
                    blocks[event.index] = event.content_block.to_dict(mode="json", warnings=False)
                elif event.type == "content_block_delta":
                    for field in DELTA_FIELDS:
                        if piece := getattr(event.delta, field, None):
                            blocks[event.index][field] = blocks[event.index].get(field, "") + piece
                    if event.delta.type == "text_delta":
                        text += event.delta.text
                        yield event.delta.text
                elif event.type == "message_delta":
                    stop_reason = event.delta.stop_reason or stop_reason
        if stop_reason is None:
            raise self._dropped()
        content = [_finished(block) for block in blocks.values() if block["type"] != "text" or block["text"].strip()]
        yield self._message(text, {"content": content, "stop_reason": stop_reason}, (content, prefix))

    def _assistant(self, text: str, calls: Sequence[Call], native: Any) -> list[Json]:
        said = [{"type": "text", "text": text}] if text.strip() else []
        called = [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in calls]
        content, prefix = native or (said + called, None)
        content = [block | {"input": {}} if isinstance(block.get("input"), str) else block for block in content]
        return [{"role": "assistant", "content": content, "prefix": prefix}]


def _finished(block: Json) -> Json:
    if arguments := block.pop("partial_json", ""):
        block["input"] = arguments  # If it is not JSON, the toolbox tells the model so.
        with suppress(ValueError):
            block["input"] = json.loads(arguments)
    return block


def _drop_stale_thinking(system: str, tools: list[Json], messages: list[Json]) -> str:
    """Thinking is signed for all that came before it, and refused once the tools or earlier messages differ.

    So each assistant message carries a digest of its prefix, which this checks and removes. Gives the next digest.
    """
    digest = hashlib.sha256(json.dumps([system, tools]).encode())
    for message in messages:
        if message["role"] == "assistant" and message.pop("prefix") != digest.hexdigest():
            message["content"] = [block for block in message["content"] if not block["type"].endswith("thinking")]
        digest.update(json.dumps(message).encode())
    return digest.hexdigest()
