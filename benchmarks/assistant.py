"""The default model: how often it is right, and how soon. The times are for two cores.

python -m benchmarks.assistant conversations   the held-out conversations: about 15 minutes
python -m benchmarks.assistant bfcl FOLDER     a sample of BFCL: about 40 minutes
python -m benchmarks.assistant speed           beside the model's own tool prompt: about 5 minutes
"""

import argparse
import asyncio
import json
import re
import runpy
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import mean, median

import jinja2

from benchmarks import assistant_bfcl
from benchmarks.assistant_conversations import DATA, conversations, converse, expected
from benchmarks.report import Row, show
from deftool import Call, hub, load
from deftool.assistant.language.cues import leans_on_earlier
from deftool.assistant.models.base import Message
from deftool.assistant.models.local import LocalModel
from deftool.assistant.models.local.checks import CHECKS
from deftool.assistant.models.local.files import DEFAULT, gguf_file
from deftool.assistant.models.local.planner import Planner
from deftool.assistant.models.local.rereading import REREADING
from deftool.assistant.models.local.server import TALKING_SLOT, CutOff, LlamaServer, Prompt
from deftool.evaluation import Case, aevaluate

TIMED_REQUESTS = 16


class Planning:
    """The local model without its replies, which no call waits for."""

    name, context_tokens, max_tools = "deftool", LocalModel.context_tokens, LocalModel.max_tools

    def __init__(self, server):
        self.server, self.planner = server, Planner(server)

    async def warm(self, request):
        await self.planner.warm(request)

    async def reply(self, request):
        plan = await self.planner.plan(request)
        yield Message(role="assistant", calls=plan.calls, native=plan.native)


class OwnPrompt(Planning):
    """The publisher's chat template, with the same runtime and prefix cache as ours."""

    name = "its own tool prompt"

    def __init__(self, server):
        self.server = server
        folder = hub.fetch(DEFAULT, ["chat_template.jinja"], what="its template")
        text = (folder / "chat_template.jinja").read_text(encoding="utf-8")
        self.template = jinja2.Template(
            re.sub(r"{%-? (end)?generation -?%}", "", text), trim_blocks=True, lstrip_blocks=True
        )

    def prompt(self, request, text):
        tools = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools]
        before, after = self.template.render(
            messages=[{"role": "user", "content": "\0"}],
            xml_tools=tools,
            enable_thinking=False,
            add_generation_prompt=True,
            strftime_now=time.strftime,
        ).split("\0")
        return Prompt(slot=TALKING_SLOT, prefix=before, rest=text + after)

    async def warm(self, request):
        await self.server.read(self.prompt(request, ""))

    async def reply(self, request):
        text, calls = "", []
        with suppress(CutOff):
            async for piece in self.server.generate(self.prompt(request, request.messages[0].text), limit=100):
                text += piece
        for line in text.splitlines():  # It often leaves out the tags around a call, so they are not required.
            with suppress(TypeError, ValueError, KeyError):
                call = json.loads(re.sub("</?tool_call>", "", line))
                calls.append(Call(name=call["name"], arguments=call["arguments"]))
        yield Message(role="assistant", calls=tuple(calls) * (len(request.messages) == 1))


async def attempt(tools, case, model):
    (made,) = (await aevaluate(tools, [case], model)).attempts
    calls = [(call.name, call.arguments) for call in made.calls]
    print(f"{'ok' if made.ok else 'MISS'} {made.seconds:.1f} s | {model.name} | {case.say} | {calls}", file=sys.stderr)
    return made


async def with_server(measure, *arguments):
    server = LlamaServer(gguf_file(DEFAULT))
    try:
        await server.load()
        for prompt in [REREADING, *[await check.prompt(server) for check in CHECKS]]:
            if not server.has_read(prompt):
                await server.read(prompt)
        return await measure(server, *arguments)
    finally:
        await server.close()


def share(what, verdicts):
    return Row(what=f"{what} ({sum(verdicts)} of {len(verdicts)})", unit="%", ours=100 * mean(verdicts))


async def in_conversation(name):
    verdicts = [each for plugin in sorted((DATA / name).glob("*.py")) async for each in converse(plugin)]
    return [
        share("right turns", [each.right for each in verdicts]),
        share("wrong actions", [each.wrong_action for each in verdicts]),
        Row(what="a whole turn, median", unit="s", ours=median(each.done.seconds for each in verdicts)),
    ]


async def on_bfcl(server, folder, size, tuning):
    model, verdicts = Planning(server), defaultdict(list)
    for kind, tools, case in assistant_bfcl.sample(folder, size, tuning=tuning):
        verdicts[kind].append((await attempt(tools, case, model)).ok)
    none = verdicts.pop("irrelevance")
    calls = [ok for each in verdicts.values() for ok in each]
    return [share("right calls", calls), *map(share, verdicts, verdicts.values()), share("rightly no call", none)]


async def speed(server, name):
    """The first requests that stand alone and want one call, of the plugin that has all of its own tools."""
    plugin = next(path for path in sorted((DATA / name).glob("*.py")) if not runpy.run_path(str(path))["STOCK"])
    cases = [
        Case(say=say, calls=tuple(calls))
        for turns in conversations(plugin)
        for (say, labels), (_, before) in zip(turns, [("", ""), *turns], strict=False)
        if len(calls := expected(labels.split(" || ")[0])[0]) == 1 and not leans_on_earlier(say) and "ask" not in before
    ]
    arms = Planning(server), OwnPrompt(server)
    with load(plugin) as tools:  # In turns, so that both meet the same load.
        pairs = [[await attempt(tools, case, arm) for arm in arms] for case in cases[:TIMED_REQUESTS]]
    both = [pair for pair in pairs if all(each.calls for each in pair)]
    ours, theirs = (median(each.seconds for each in arm) for arm in zip(*both, strict=True))
    right = [sum(each.ok for each in arm) for arm in zip(*pairs, strict=True)]
    peer = OwnPrompt.name
    return [
        Row(what=f"time to the call, median of {len(both)}", unit="s", ours=ours, peer=peer, theirs=theirs),
        Row(what=f"right, of {len(pairs)}", unit="", ours=right[0], peer=peer, theirs=right[1], more_is_better=True),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["conversations", "bfcl", "speed"])
    parser.add_argument("folder", type=Path, nargs="?", help="the folder of BFCL's data")
    parser.add_argument("--size", type=int, default=204, help="how many of BFCL's requests to take")
    parser.add_argument("--tuning", action="store_true", help="use the requests that the prompts may be tuned on")
    options = parser.parse_args()
    name = "tuning" if options.tuning else "held_out"
    if options.what == "bfcl":
        show(asyncio.run(with_server(on_bfcl, options.folder, options.size, options.tuning)))
    else:
        show(asyncio.run(with_server(speed, name) if options.what == "speed" else in_conversation(name)))
