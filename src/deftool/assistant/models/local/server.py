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
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil

from deftool import hub
from deftool.assistant.models.base import ContextFull, ModelError

CONTEXT_TOKENS = 5120
# Each slot remembers its last prompt, and reads only what differs in the next.
CALLING_SLOT, TALKING_SLOT, CHECKING_SLOT = SLOTS = range(3)
ENGINE = [sys.executable, "-P", str(Path(__file__).with_name("engine.py"))]
SAVED_BYTES = 1_500_000_000
REMEMBERED_TEXTS = 1_000


class ChatMessage(NamedTuple):
    role: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """The model's reading of `prefix` is kept on disk, so it must hold nothing of a conversation. `+` adds text."""

    slot: int
    prefix: str
    rest: str = ""

    def __add__(self, text: str) -> "Prompt":
        return replace(self, rest=self.rest + text)


class Token(NamedTuple):
    """The probabilities are as they were before the grammar ruled any token out."""

    text: str
    probability: float
    likeliest: dict[str, float]


class Filled(NamedTuple):
    text: str
    tokens: list[Token]
    line_ended: bool


class CutOff(Exception):
    """The model ran out of tokens before it had finished."""


def check_engine() -> None:
    """Raises ModelError if llama.cpp cannot run on this machine."""
    tried = subprocess.run(ENGINE, input="", capture_output=True, text=True, errors="replace")
    if tried.returncode:
        reason = (
            " ".join(tried.stderr.split()) or f"it ended with code {tried.returncode}. Does the processor have AVX2?"
        )
        advice = " Installing Microsoft's Visual C++ Redistributable often mends that." if "DLL" in reason else ""
        raise ModelError(f"The local model's engine, xllamacpp, does not load here: {reason}{advice}")


class LlamaServer:
    """The model in a process of its own, which keeps its noise and its crashes away from ours."""

    def __init__(self, model: Path, threads: int | None = None) -> None:
        self.context_tokens = CONTEXT_TOKENS
        self._model = model
        self._threads = threads or psutil.cpu_count(logical=False) or 1
        self._prefixes = hub.models_folder() / "prefixes"
        self._prefixes.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._harmless: set[str] = set()  # Digests.
        self._slots = [asyncio.Lock() for _ in SLOTS]
        self._prefix_in: dict[int, str] = {}
        self._key = secrets.token_hex(16)
        self._client = httpx.AsyncClient(
            # A kept connection may be closed by the server just as it is used again.
            headers={"Authorization": f"Bearer {self._key}", "Connection": "close"},
            timeout=None,
            trust_env=False,
        )
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            ENGINE,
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
        with suppress(OSError, ValueError):  # It has ended already, and the reason follows.
            self._process.stdin.write(json.dumps(options).encode() + b"\n")
        if not (address := (await asyncio.to_thread(self._process.stdout.readline)).decode().strip()):
            await asyncio.to_thread(check_engine)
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

    async def around_request(self, turns: Sequence[ChatMessage]) -> tuple[str, str]:
        """What the chat template puts before and after the text of a request that follows these turns."""
        mark = "\N{OBJECT REPLACEMENT CHARACTER}"
        before, _, after = (await self.render([*turns, ChatMessage("user", mark)])).rpartition(mark)
        return before, after

    async def read(self, prompt: Prompt) -> None:
        """Have the model read a prompt now, so that one that starts in the same way is answered sooner."""
        await self._complete(prompt, n_predict=1)

    def has_read(self, prompt: Prompt) -> bool:
        """Whether the reading of its prefix is on disk."""
        return self._saved(prompt.prefix)[1].exists()

    async def next_tokens(self, prompt: Prompt, *, keep: bool = False) -> dict[str, float]:
        """The likeliest tokens to follow `prompt`, with their probabilities. With `keep`, they are saved on disk."""
        if not keep:
            answer = await self._complete(prompt, n_predict=1, n_probs=40)
            return next((token.likeliest for token in _tokens(answer)), {})
        saved = self._saved(prompt.prefix + prompt.rest)[1].with_suffix(".json")
        with suppress(OSError, ValueError):
            return dict(json.loads(saved.read_bytes()))
        tokens = await self.next_tokens(prompt)
        with suppress(OSError):
            saved.write_bytes(json.dumps(tokens).encode())
        return tokens

    async def fill(self, prompt: Prompt, grammar: str, *, limit: int) -> Filled:
        """The likeliest text that `grammar` admits, up to a line's end. Raises CutOff after `limit` tokens."""
        answer = await self._complete(prompt, n_predict=limit, n_probs=20, grammar=grammar, stop=["\n"])
        if answer["stop_type"] == "limit":
            raise CutOff
        return Filled(answer["content"], _tokens(answer), answer["stop_type"] == "word")

    async def generate(self, prompt: Prompt, *, limit: int, **sampling: Any) -> AsyncGenerator[str, None]:
        """The likeliest text to follow `prompt`, as it comes. Raises CutOff after `limit` tokens."""
        async with self._completing(prompt, n_predict=limit, stream=True, **sampling) as response:
            async for line in response.aiter_lines():
                if line.startswith("data: "):
                    event = _checked(line.removeprefix("data: "))
                    if event["content"]:
                        yield event["content"]
                    if event.get("stop_type") == "limit":
                        raise CutOff

    async def _complete(self, prompt: Prompt, **options: Any) -> Any:
        async with self._completing(prompt, **options) as response:
            return _checked(await response.aread())

    @asynccontextmanager
    async def _completing(self, prompt: Prompt, **options: Any) -> AsyncIterator[httpx.Response]:
        # Between reading a prefix and saving it, another conversation's words must not enter the slot.
        async with self._slots[prompt.slot]:
            if self._prefix_in.get(prompt.slot) != prompt.prefix:
                await self._prime(prompt.slot, prompt.prefix)
            body = {"prompt": prompt.prefix + prompt.rest, "id_slot": prompt.slot, "temperature": 0, **options}
            async with self._open("/completion", body) as response:
                yield response

    def _saved(self, prefix: str) -> tuple[str, Path]:
        """What the names of this prompt's files start with, whatever its tools, and the file for this very prefix."""
        file = self._model.stat()
        family = f"{_digest(repr((self._model, file.st_size, file.st_mtime_ns)))}-{_digest(prefix[:100])}"
        return family, self._prefixes / f"{family}-{_digest(prefix)}.bin"

    async def _prime(self, slot: int, prefix: str) -> None:
        """Bring the slot to the end of `prefix`: from its file, or else by reading it, and then save that file."""
        family, saved = self._saved(prefix)
        self._prefix_in.pop(slot, None)
        # llama.cpp checks a file's version. A stale or damaged one only costs time.
        with suppress(ModelError, OSError, IndexError):
            # With other tools, the latest reading of the same prompt is still right as far as the first that differs.
            start = saved if saved.exists() else _newest_first(self._prefixes.glob(f"{family}-*.bin"))[0]
            await self._ask(f"/slots/{slot}?action=restore", {"filename": start.name})
            os.utime(start)
            if start == saved:
                self._prefix_in[slot] = prefix
                return
        await self._ask("/completion", {"prompt": prefix, "id_slot": slot, "n_predict": 1})
        self._prefix_in[slot] = prefix
        partial = saved.with_suffix(f".{self._process.pid}")
        try:
            with suppress(ModelError, OSError):
                await self._ask(f"/slots/{slot}?action=save", {"filename": partial.name})
                partial.replace(saved)
                files = _newest_first(self._prefixes.iterdir())
                for old, total in zip(files, accumulate(each.stat().st_size for each in files), strict=True):
                    if total > SAVED_BYTES:
                        old.unlink()
        finally:
            partial.unlink(missing_ok=True)

    async def defuse(self, text: str) -> str:
        """Break up the model's control tokens, so that text cannot end its turn or speak as another role."""
        if _digest(text) in self._harmless:
            return text
        body = {"content": text, "with_pieces": True}
        with_control = (await self._ask("/tokenize", body | {"parse_special": True}))["tokens"]
        without = {token["id"] for token in (await self._ask("/tokenize", body | {"parse_special": False}))["tokens"]}
        suspects = {str(token["piece"]) for token in with_control if token["id"] not in without}
        if not suspects:
            if len(self._harmless) > REMEMBERED_TEXTS:
                self._harmless.clear()
            self._harmless.add(_digest(text))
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
        if self._client.is_closed:
            raise ModelError("The local model was closed. Ask again to restart it.")
        try:
            async with self._client.stream("POST" if body else "GET", path, content=content or None) as response:
                if response.is_error:
                    _checked(await response.aread())
                yield response
        except httpx.TransportError as error:
            raise ModelError("The local model stopped, perhaps for lack of memory. Ask again to restart it.") from error


def _tokens(answer: Any) -> list[Token]:
    return [
        Token(
            step["token"],
            math.exp(step["logprob"]),
            {each["token"]: math.exp(each["logprob"]) for each in reversed(step["top_logprobs"])},
        )
        for step in answer.get("completion_probabilities") or ()
    ]


def _checked(text: str | bytes) -> Any:
    answer = json.loads(text)
    if error := answer.get("error"):
        kind = ContextFull if error["type"] == "exceed_context_size_error" else ModelError
        raise kind(f"The local model refused the request: {' '.join(error['message'].split())}")
    return answer


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _newest_first(files: Iterable[Path]) -> list[Path]:
    return sorted(files, key=lambda file: -file.stat().st_mtime)
