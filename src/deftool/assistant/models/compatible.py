"""Any server that speaks OpenAI's Chat Completions: Ollama, llama.cpp, vLLM, LM Studio, a gateway."""

import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlsplit

from deftool.assistant.models.base import Message, ModelError, Request
from deftool.assistant.models.hosted import HostedModel, Json
from deftool.assistant.models.refusals import Refusal
from deftool.assistant.models.thinking import WithoutThinking
from deftool.core import Call
from deftool.extras import needs

with needs("openai"):
    import openai

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class CompatibleModel(HostedModel):
    """With no `model`, it takes the first one that the server lists."""

    format = "openai"
    key_variable = "DEFTOOL_API_KEY"
    context_tokens = 32_000
    max_tools = 32

    def __init__(self, url: str, model: str = "") -> None:
        address = split_url(url)
        if address.username or address.password:
            raise ModelError(f"Take the user and password out of the model's URL, and set {self.key_variable}.")
        path = address.path.rstrip("/").removesuffix("/chat/completions") if address.path.strip("/") else "/v1"
        url = f"{address.scheme}://{address.netloc}{path}"
        super().__init__(f"{url}#{model}" if model else url, url)
        self._model = model
        key = os.environ.get(self.key_variable, "").strip() or "none"
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=key,
            default_headers=_no_openai_headers() | {"Authorization": f"Bearer {key}"},
            default_query=dict(parse_qsl(address.query)),
            max_retries=0,
            # A proxy would take what is meant for this machine off it.
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=address.hostname not in LOOPBACK
            ),
        )

    async def warm(self, request: Request) -> None:
        if self._model:
            return
        try:
            names = [model.id for model in (await self._client.models.list()).data or ()]
        except openai.APIConnectionError as error:
            raise self._explained(error) from error
        except (openai.APIError, ValueError, AttributeError):
            names = []  # A server with one model need not list it, and then takes any name.
        self._model = next((name for name in names if "embed" not in name.lower()), "default")
        self.name += self._model if self.name.endswith(":") else f"#{self._model}"

    async def close(self) -> None:
        await self._client.close()

    def _body(self, request: Request, tools: list[Json]) -> Json:
        messages = [{"role": "system", "content": request.system}, *self._history(request.messages)]
        return {"messages": messages} | ({"tools": tools} if tools else {})

    async def _stream(self, request: Request, tools: list[Json]) -> AsyncGenerator[str | Message, None]:
        body: Json = {"messages": [], "extra_body": self._body(request, tools)}
        text, reason = "", None
        calls, reasoning, spoken = _Calls(), _Reasoning(), WithoutThinking()
        # The SDK's own reader hides "[DONE]", which is all that tells some servers' end from a lost connection.
        create = self._client.chat.completions.with_streaming_response.create
        async with create(model=self._model, stream=True, **body) as response, aclosing(_chunks(response)) as chunks:
            async for chunk in chunks:
                if chunk is None:
                    reason = reason or "stop"
                    break
                if chunk.get("error"):
                    raise Refusal(None, chunk)
                for choice in chunk.get("choices") or ():
                    delta = choice.get("delta") or choice.get("message") or {}
                    reason = choice.get("finish_reason") or reason
                    reasoning.add(delta)
                    for piece in delta.get("tool_calls") or ():
                        calls.add(piece)
                    if said := spoken.add(_text_of(delta.get("content") or delta.get("refusal") or "")):
                        text += said
                        yield said
        if reason is None:
            raise self._dropped()
        if said := spoken.finish():
            text += said
            yield said
        whole = {"message": {"role": "assistant", "tool_calls": calls.all}, "finish_reason": reason}
        yield self._message(text, whole, (reasoning.fields, [call.get("extra_content") for call in calls.all]))

    def _assistant(self, text: str, calls: Sequence[Call], native: Any) -> list[Json]:
        """Reasoning goes back beside the calls that it led to, and Gemini's signatures in `extra_content`."""
        reasoning, extras = native or ({}, [None] * len(calls))
        message: Json = {"role": "assistant", "content": text}
        for call, extra in zip(calls, extras, strict=True):
            function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
            entry = {"id": call.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(entry | {"extra_content": extra} if extra else entry)
        return [message | reasoning if calls else message]


class _Reasoning:
    """Joins streamed reasoning, in each field that a server may use for it."""

    def __init__(self) -> None:
        self.fields: Json = {}

    def add(self, delta: Json) -> None:
        for field in ("reasoning_content", "reasoning"):  # DeepSeek's name, and that of Ollama and OpenRouter.
            if isinstance(piece := delta.get(field), str) and piece:
                self.fields[field] = self.fields.get(field, "") + piece
        for piece in delta.get("reasoning_details") or ():
            # OpenRouter sends a block in pieces, and its signature holds only for the whole.
            blocks = self.fields.setdefault("reasoning_details", [])
            joined = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type"))
            if joined and blocks and all(blocks[-1].get(key) == piece.get(key) for key in ("type", "index")):
                whole = (blocks[-1].get(joined) or "") + (piece.get(joined) or "")
                blocks[-1] |= {key: value for key, value in piece.items() if value} | {joined: whole}
            else:
                blocks.append(dict(piece))


class _Calls:
    """Joins streamed pieces. Servers leave out `index` or `id`, or give every call the same index."""

    def __init__(self) -> None:
        self.all: list[Json] = []
        self._open: dict[int | None, Json] = {}

    def add(self, piece: Json) -> None:
        function, index = piece.get("function") or {}, piece.get("index")
        call = self._open.get(index)
        if call is None or _starts_another(piece, call):
            call = self._open[index] = {"id": piece.get("id"), "function": {"name": "", "arguments": ""}}
            self.all.append(call)
        arguments = function.get("arguments") or ""
        call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["extra_content"] = piece.get("extra_content") or call.get("extra_content")


def _text_of(content: str | list[Any]) -> str:
    """Mistral's reasoning models send a list of parts, some of which are thinking."""
    if isinstance(content, str):
        return content
    return "".join(
        part if isinstance(part, str) else part["text"] if part["type"] == "text" else "" for part in content
    )


def _starts_another(piece: Json, call: Json) -> bool:
    if piece.get("id") and call["id"]:
        return bool(piece["id"] != call["id"])
    function = piece.get("function") or {}
    if not function.get("name") or not (function.get("arguments") or piece.get("index") is None):
        return False
    try:  # Some servers name the call in every piece, so only a finished one can be followed by another.
        return isinstance(json.loads(call["function"]["arguments"]), dict)
    except ValueError:
        return False


async def _chunks(response: openai.AsyncAPIResponse[Any]) -> AsyncGenerator[Json | None, None]:
    """The events of a stream, and None for its end mark. A server that cannot stream sends one whole reply."""
    if response.headers.get("content-type", "").startswith("application/json"):
        yield json.loads(await response.read())
        yield None
        return
    async for line in _lines(response.iter_bytes()):
        if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
            yield None if data == b"[DONE]" else json.loads(data)


async def _lines(blocks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The SDK's `iter_lines` would also split at Unicode line separators inside a JSON string."""
    rest = b""
    async for block in blocks:
        *lines, rest = (rest + block).split(b"\n")
        for line in lines:
            yield line
    yield rest


def split_url(url: str) -> SplitResult:
    try:
        address = urlsplit(url)
        if address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise ModelError("The model's URL needs a host and a valid port, as in http://localhost:8080/v1.")


def _no_openai_headers() -> dict[str, Any]:
    """The SDK fills these from OPENAI_ variables, which are for OpenAI alone."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = [*custom, "OpenAI-Organization", "OpenAI-Project"]
    return {name: openai.omit for name in names if name.lower() != "authorization"}
