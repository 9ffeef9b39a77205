"""OpenAI, through the Responses API: its reasoning models refuse tools in Chat Completions."""

import json
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from deftool.assistant.models.base import Message, Request
from deftool.assistant.models.hosted import HostedModel, Json
from deftool.assistant.models.refusals import Refusal
from deftool.core import Call
from deftool.extras import needs

with needs("openai"):
    import openai


class OpenAIModel(HostedModel):
    format = "openai-responses"
    key_variable = "OPENAI_API_KEY"

    def __init__(self, model: str) -> None:
        super().__init__(f"openai:{model}", "OpenAI")
        self._model = model
        self._client = openai.AsyncOpenAI(
            api_key=self._key(), max_retries=0, http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False)
        )

    async def close(self) -> None:
        await self._client.close()

    async def _stream(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]:
        body: Json = {"instructions": request.system, "input": self._history(request.messages), "tools": tools}
        text, items = "", []
        # With store=False, OpenAI keeps no copy, and reasoning comes back encrypted for the next request.
        stream = await self._client.responses.create(model=self._model, store=False, stream=True, extra_body=body)
        async with stream:
            async for event in stream:
                if event.type in ("response.output_text.delta", "response.refusal.delta"):
                    text += event.delta
                    yield event.delta
                elif event.type == "response.output_item.done":
                    items.append(event.item.to_dict(mode="json", warnings=False))
                elif event.type in ("response.completed", "response.incomplete"):
                    response: Json = event.response.to_dict(mode="json", warnings=False)
                    items = items or response["output"]
                    yield self._message(text, response | {"output": items}, items)
                    return
                elif event.type == "response.failed":
                    raise Refusal(None, event.response.error.message if event.response.error else "it failed")
                elif event.type == "error":
                    raise Refusal(None, event.message)
        raise self._dropped()

    def _assistant(self, text: str, calls: Sequence[Call], native: Any) -> list[Json]:
        said = [{"role": "assistant", "content": text}] if text else []
        return native or said + [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": json.dumps(call.arguments)}
            for call in calls
        ]
