"""Gemini, through the Developer API's generateContent."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, cast

from deftool.assistant.models.base import Message, Request
from deftool.assistant.models.hosted import HostedModel, Json
from deftool.core import Call
from deftool.extras import needs

with needs("gemini"):
    import httpx
    from google.genai import Client, types

TIMEOUT_MILLISECONDS = 600_000  # As in the other vendors' SDKs. This one has none by default.
# What Gemini documents for a call that it did not write. Signatures are base64, and this text reads as that.
NO_SIGNATURE = "skip_thought_signature_validator"


class GeminiModel(HostedModel):
    format = "gemini"
    key_variable = "GEMINI_API_KEY"

    def __init__(self, model: str) -> None:
        super().__init__(f"gemini:{model}", "Gemini")
        self._model = model
        key = self._key("GOOGLE_API_KEY")
        self._http = httpx.AsyncClient(follow_redirects=False)
        options = types.HttpOptions(httpx_async_client=self._http, timeout=TIMEOUT_MILLISECONDS)
        self._client = Client(api_key=key, vertexai=False, http_options=options)

    async def close(self) -> None:
        await self._http.aclose()

    async def _stream(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]:
        config = types.GenerateContentConfig(
            system_instruction=request.system,
            tools=[types.Tool.model_validate(tool) for tool in tools] or None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        contents: Any = [types.Content.model_validate(content) for content in self._history(request.messages)]
        stream = await self._client.aio.models.generate_content_stream(
            model=self._model, contents=contents, config=config
        )
        parts: list[Json] = []
        text, reason = "", None
        async with aclosing(cast(AsyncGenerator[types.GenerateContentResponse, None], stream)) as chunks:
            async for chunk in chunks:
                candidate = chunk.candidates[0] if chunk.candidates else types.Candidate()
                reason = candidate.finish_reason or getattr(chunk.prompt_feedback, "block_reason", None) or reason
                for part in (candidate.content and candidate.content.parts) or ():
                    if part.text or part.function_call or part.thought_signature:
                        parts.append(part.model_dump(mode="json", by_alias=True, exclude_none=True))
                    if part.text and not part.thought:
                        text += part.text
                        yield part.text
        if reason is None:
            raise self._dropped()
        yield self._message(text, {"candidates": [{"content": {"parts": parts}, "finishReason": reason}]}, parts)

    def _user(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}

    def _assistant(self, text: str, calls: Sequence[Call], native: Any) -> list[Json]:
        said: list[Json] = [{"text": text}] if text else []
        called = [
            {"functionCall": {"id": c.id, "name": c.name, "args": c.arguments}, "thoughtSignature": NO_SIGNATURE}
            for c in calls
        ]
        return [{"role": "model", "parts": native or said + called}]
