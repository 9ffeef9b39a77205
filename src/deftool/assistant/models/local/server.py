"""llama.cpp, as this process sees it: prompts in, text and probabilities out."""

import asyncio
import hashlib
import json
import math
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil

from deftool import hub
from deftool.assistant.models.base import ContextFull, ModelError

CONTEXT_TOKENS = 4096
# Each slot remembers its last prompt, and reads only what differs in the next.
CALLING_SLOT, TALKING_SLOT = SLOTS = range(2)


class ChatMessage(NamedTuple):
    role: str
    text: str


class Filled(NamedTuple):
    text: str
    # Each token's log probability, as it was before the grammar ruled others out, shared among its characters.
    logprobs: list[float]


class CutOff(Exception):
    """The model ran out of tokens before it had finished."""


class LlamaServer:
    """The model in a process of its own, which keeps its noise and its crashes away from ours."""

    def __init__(self, model: Path, threads: int | None = None) -> None:
        self.context_tokens = CONTEXT_TOKENS
        self._model = model
        self._threads = threads or psutil.cpu_count(logical=False) or 1
        self._prefixes = hub.models_folder() / "prefixes"
        self._prefixes.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._harmless: set[str] = set()
        self._primed: set[int] = set()
        self._key = secrets.token_hex(16)
        self._client = httpx.AsyncClient(
            # A kept connection may be closed by the server just as it is used again.
            headers={"Authorization": f"Bearer {self._key}", "Connection": "close"},
            timeout=None,
            trust_env=False,
        )
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("engine.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            # By default its threads spin for long while they wait for each other, which crawls on a busy machine.
            env={"GOMP_SPINCOUNT": "10000", **os.environ},
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    async def load(self) -> None:
        options = {
            "model": str(self._model),
            "key": self._key,
            "slots": len(SLOTS),
            "context": CONTEXT_TOKENS,
            "prefixes": str(self._prefixes),
            "threads": self._threads,
        }
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(json.dumps(options).encode() + b"\n")
        if not (address := (await asyncio.to_thread(self._process.stdout.readline)).decode().strip()):
            self._log.seek(0)
            reason = self._log.readline().decode(errors="replace").rpartition(" E ")[2].strip()
            raise ModelError(f"Could not load {self._model} as a GGUF model: {reason or 'is there enough memory?'}")
        self._client.base_url = httpx.URL(address)
        # Less than we asked for, if the model was trained on less.
        self.context_tokens = (await self._ask("/props"))["default_generation_settings"]["n_ctx"]

    async def close(self) -> None:
        with self._process, self._log:
            self._process.kill()
        await self._client.aclose()

    async def render(self, turns: Sequence[ChatMessage]) -> str:
        """The turns in the model's own chat template, up to where its reply starts."""
        messages = [{"role": role, "content": await self.defuse(text)} for role, text in turns]
        body = {"messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
        return str((await self._ask("/apply-template", body))["prompt"])

    async def prime(self, slot: int, prefix: str) -> None:
        """Have the slot read `prefix`, starting from what an earlier run saved."""
        file = self._model.stat()
        identity = hashlib.sha256(repr((self._model, file.st_size, file.st_mtime_ns)).encode()).hexdigest()[:16]
        saved = f"{identity}-{slot}.bin"
        # llama.cpp checks the file's version. A missing, stale or damaged one only costs time.
        if slot not in self._primed:
            self._primed.add(slot)
            with suppress(ModelError):
                await self._ask(f"/slots/{slot}?action=restore", {"filename": saved})
        read = await self._ask("/completion", {"prompt": prefix, "id_slot": slot, "n_predict": 1})
        if read["timings"]["prompt_n"] > 1:
            partial = self._prefixes / f"{saved}.{self._process.pid}"
            try:
                with suppress(ModelError, OSError):
                    await self._ask(f"/slots/{slot}?action=save", {"filename": partial.name})
                    partial.replace(self._prefixes / saved)
            finally:
                partial.unlink(missing_ok=True)

    async def next_tokens(self, slot: int, prompt: str) -> dict[str, float]:
        """The likeliest tokens to follow `prompt`, with their probabilities."""
        body = {"prompt": prompt, "id_slot": slot, "n_predict": 1, "n_probs": 100, "temperature": 0}
        steps = (await self._ask("/completion", body)).get("completion_probabilities") or [{"top_logprobs": []}]
        return {each["token"]: math.exp(each["logprob"]) for each in reversed(steps[0]["top_logprobs"])}

    async def fill(self, slot: int, prompt: str, grammar: str, *, limit: int) -> Filled:
        """The likeliest text that `grammar` admits after `prompt`. Raises CutOff after `limit` tokens."""
        body = {"prompt": prompt, "id_slot": slot, "n_predict": limit, "n_probs": 1, "temperature": 0}
        answer = await self._ask("/completion", body | {"grammar": grammar})
        if answer["stop_type"] == "limit":
            raise CutOff
        steps = [(len(step["token"]), step["logprob"]) for step in answer["completion_probabilities"]]
        return Filled(answer["content"], [logprob / length for length, logprob in steps for _ in range(length)])

    async def generate(self, slot: int, prompt: str, *, limit: int, **sampling: Any) -> AsyncGenerator[str, None]:
        """The likeliest text to follow `prompt`, as it comes. Raises CutOff after `limit` tokens."""
        body = {"prompt": prompt, "id_slot": slot, "n_predict": limit, "temperature": 0, "stream": True, **sampling}
        async with self._open("/completion", body) as response:
            async for line in response.aiter_lines():
                if line.startswith("data: "):
                    event = _checked(line.removeprefix("data: "))
                    if event["content"]:
                        yield event["content"]
                    if event.get("stop_type") == "limit":
                        raise CutOff

    async def defuse(self, text: str) -> str:
        """Break up the model's control tokens, so that text cannot end its turn or speak as another role."""
        if text in self._harmless:
            return text
        body = {"content": text, "with_pieces": True}
        with_control = (await self._ask("/tokenize", body | {"parse_special": True}))["tokens"]
        without = {token["id"] for token in (await self._ask("/tokenize", body | {"parse_special": False}))["tokens"]}
        suspects = {str(token["piece"]) for token in with_control if token["id"] not in without}
        if not suspects:
            self._harmless.add(text)
        for piece in suspects:
            if re.search(r"\S\S", piece):
                text = text.replace(piece, re.sub(r"\S", "\\g<0>\N{ZERO WIDTH SPACE}", piece, count=1))
        return text

    async def _ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        async with self._open(path, body) as response:
            return _checked(await response.aread())

    @asynccontextmanager
    async def _open(self, path: str, body: dict[str, Any] | None) -> AsyncIterator[httpx.Response]:
        """Leaving the block hangs up, which stops the model."""
        # Half of a surrogate pair has no UTF-8, and llama.cpp refuses its escape.
        content = body and json.dumps(body, ensure_ascii=False).encode(errors="replace")
        try:
            async with self._client.stream("POST" if body else "GET", path, content=content or None) as response:
                if response.is_error:
                    _checked(await response.aread())
                yield response
        except httpx.TransportError as error:
            raise ModelError("The local model stopped, perhaps for lack of memory. Ask again to restart it.") from error


def _checked(text: str | bytes) -> Any:
    answer = json.loads(text)
    if error := answer.get("error"):
        kind = ContextFull if error["type"] == "exceed_context_size_error" else ModelError
        raise kind(f"The local model refused the request: {' '.join(error['message'].split())}")
    return answer
