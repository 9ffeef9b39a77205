"""Ollama, through its Chat Completions endpoint, which changes a request in ways that this makes up for."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from deftool.assistant.models.base import Request
from deftool.assistant.models.compatible import CompatibleModel, split_url
from deftool.assistant.models.hosted import Json

PORT = 11434
# Ollama's own defaults. Left out of a request to /v1, both become 1.0, whatever the model's file says.
SAMPLING = {"temperature": 0.8, "top_p": 0.9}
# All that Ollama keeps of a parameter's schema.
KEPT_KEYWORDS = ("type", "description", "enum", "items", "anyOf", "properties", "required")


class OllamaModel(CompatibleModel):
    context_tokens = 4_096  # Ollama's default on most machines. It cuts a longer prompt without a word.
    max_tools = 20

    def __init__(self, model: str = "") -> None:
        self._origin = _origin(os.environ.get("OLLAMA_HOST", "").strip())
        super().__init__(f"{self._origin}/v1", model)
        self.name, self.service = f"ollama:{model}", f"Ollama at {self.service}"
        self._sampling = dict(SAMPLING)

    async def warm(self, request: Request) -> None:
        await super().warm(request)
        with suppress(Exception):  # A gateway may serve /v1 alone. Any real fault shows at the first request.
            version: Any = await self._client.get(f"{self._origin}/api/version", cast_to=object)
            if version["version"]:
                body = {"model": self._model}
                shown: Any = await self._client.post(f"{self._origin}/api/show", body=body, cast_to=object)
                own = dict(re.findall(r"^(\w+) +([\d.]+)$", shown.get("parameters", ""), re.M))
                self._sampling = {name: float(own.get(name, default)) for name, default in SAMPLING.items()}
                self.context_tokens = int(own.get("num_ctx", self.context_tokens))

    def _body(self, request: Request, tools: list[Json]) -> Json:
        functions = [tool["function"] for tool in tools]
        spelled = [
            {"type": "function", "function": each | {"parameters": _root(each["parameters"])}} for each in functions
        ]
        return super()._body(request, spelled) | self._sampling


def _origin(host: str) -> str:
    """OLLAMA_HOST may be empty, ":port", a bare host or a URL. It may also be 0.0.0.0, for the server's sake."""
    if not host or host.startswith(":"):
        host = f"127.0.0.1{host}"
    if "://" not in host:
        address = split_url(f"http://{host}")
        port = "" if address.port else f":{PORT}"
        host = f"http://{address.netloc}{port}{address.path}"
    return host.rstrip("/").removesuffix("/v1").replace("//0.0.0.0", "//127.0.0.1")


def _root(schema: Json) -> Json:
    return schema | {"properties": {name: _in_words(part) for name, part in schema.get("properties", {}).items()}}


def _in_words(schema: Any) -> Any:
    """Move what Ollama would drop, such as bounds, formats and defaults, into the description."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key in KEPT_KEYWORDS}
    if "const" in schema:
        kept["enum"] = [schema["const"]]
    if "anyOf" in kept:
        kept["anyOf"] = [_in_words(branch) for branch in kept["anyOf"]]
    dropped = [key for key in schema if key not in (*KEPT_KEYWORDS, "const")]
    if notes := ", ".join(f"{key}: {json.dumps(schema[key], ensure_ascii=False)}" for key in dropped):
        kept["description"] = f"{kept.get('description', '')} ({notes})".lstrip()
    return _root(kept) if "properties" in kept else kept
