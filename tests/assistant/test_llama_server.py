"""A URL model against a real llama.cpp server, which has a small model and a smaller context than is assumed."""

import asyncio
import subprocess
import sys

import pytest
from support.small_model import small_model

from deftool.assistant.conversation import Conversation

SERVER = """
import sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.hostnames, params.api_keys = sys.argv[1], ["127.0.0.1"], ["right-key"]
params.n_ctx, params.n_parallel, params.n_predict = 1024, 1, 4
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = params.verbosity = 1
params.offline, params.ui, params.warmup = True, False, False
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
sys.stdin.read()
"""


@pytest.mark.models
def test_a_wrong_key_a_streamed_reply_and_a_full_context(monkeypatch):
    async def talk(key, *requests):
        monkeypatch.setenv("DEFTOOL_API_KEY", key)
        async with Conversation(model=url) as conversation:
            return [await conversation.answer(request) for request in requests]

    line = [sys.executable, "-c", SERVER, small_model()]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert "refused the key" in asyncio.run(talk("wrong-key", "Hello"))[0].error
            turns = asyncio.run(talk("right-key", "Hello", "Count: " + "word " * 2000, "Hello again"))
        finally:
            server.kill()
    assert turns[0].reply and "larger context" in turns[1].error and turns[2].reply
