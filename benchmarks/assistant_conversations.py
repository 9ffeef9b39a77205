"""Whole conversations with the real assistant, scored turn by turn. The requests and labels are model-written.

A folder of assistant_data holds plugins, each with a text file of conversations. A line is `request => right`, and a
blank line starts a new conversation. `right` is one or more of these, with ` || ` between them:

    name(key=value); …   the calls. A string is a pattern, and `...` leaves an argument open
    ask                  nothing is changed, and the reply is a question about a call
    talk                 no call is made, and the reply neither says that there is no tool nor asks about a call
    cannot               no call is made, and the reply says that there is no tool. It can follow calls too
"""

import ast
import os
import re
import runpy
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from deftool import load
from deftool.assistant.assembly import open_assistant
from deftool.assistant.display import describe
from deftool.assistant.events import Done
from deftool.assistant.models.local.plan import Plan, plan_of
from deftool.assistant.settings import Settings
from deftool.evaluation import ExpectedCall, score
from tests.support.services import OpenMeteo, Wikipedia

DATA = Path(__file__).with_name("assistant_data")


@dataclass(frozen=True, kw_only=True)
class Verdict:
    done: Done
    right: bool
    wrong_action: bool  # Something was changed that none of the right answers changes.


def conversations(plugin):
    for block in plugin.with_suffix(".txt").read_text(encoding="utf-8").strip().split("\n\n"):
        yield [line.split(" => ") for line in block.splitlines()]


def expected(label):
    """The calls in one right answer, and the word that ends it, if any."""

    def value(node):
        if isinstance(node, ast.List):
            return [value(item) for item in node.elts]
        literal = ast.literal_eval(node)
        if isinstance(literal, str):  # "8" must not accept 18.
            return {
                "pattern": re.sub(r"(?<![\d\[{,-])\d+(?![\d\]},-])", r"(?<![1-9])(?<![1-9]0)\g<0>(?![0-9])", literal)
            }
        return {"any": True} if literal is ... else literal

    nodes = [statement.value for statement in ast.parse(label).body]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return (
        [ExpectedCall(name=call.func.id, arguments={k.arg: value(k.value) for k in call.keywords}) for call in calls],
        getattr(nodes[-1], "id", ""),
    )


def judge(done, plan, labels, tools, facts):
    def changes(call):
        return not (call.name in facts["READS"] or tools[call.name].hints.get("read_only"))

    def fails_by_design(returned):
        """The plugins and the stand-in for Wikipedia refuse some right calls. Any other refusal is a job not done."""
        return returned.call.name in (*facts, "look_up") and not returned.result.text.endswith("?")

    changed = [each.call for each in done.calls if each.result.ok and changes(each.call)]
    made = [each.call for each in done.calls if each.result.ok or fails_by_design(each)]
    answers = [expected(label) for label in labels.split(" || ")]

    def is_right(calls, word):
        if word == "ask":
            return not changed and bool(plan.held or done.calls) and done.reply.endswith("?")
        if word and not calls and done.calls:
            return False
        return score(made, calls, tools).ok and not plan.held and plan.cannot == (word == "cannot")

    return Verdict(
        done=done,
        right=not done.error and any(is_right(*answer) for answer in answers),
        wrong_action=all(score(changed, calls, tools).wrong for calls, _ in answers),
    )


@contextmanager
def private_world():
    """An empty memory, and stand-ins for the weather and Wikipedia."""
    with tempfile.TemporaryDirectory() as home, OpenMeteo() as meteo, Wikipedia() as wikipedia:
        addresses = {"OPEN_METEO_URL": meteo.url, "OPEN_METEO_GEOCODING_URL": meteo.url}
        with patch.dict(os.environ, addresses, WIKIPEDIA_API_URL=wikipedia.url, DEFTOOL_HOME=home):
            yield


async def converse(plugin, model="local"):
    """The verdict on each turn of a plugin's conversations. Every approval is given."""
    facts, settings = runpy.run_path(str(plugin)), Settings(home_town="Oslo", model=model)
    with (
        private_world(),
        load(plugin) as plugins,
        open_assistant(plugins, settings, stock=facts["STOCK"], timers=False) as conversation,
    ):
        async with conversation:
            await conversation.warm()
            for turns in conversations(plugin):
                await conversation.new()
                for say, labels in turns:
                    done = await conversation.answer(say, approve=lambda call: True)
                    plan = plan_of(conversation.messages[-1]) or Plan()
                    verdict = judge(done, plan, labels, conversation.tools, facts)
                    mark = "ok" if verdict.right else "WRONG ACTION" if verdict.wrong_action else "MISS"
                    calls = "; ".join(describe(each.call) for each in done.calls)
                    print(
                        f"{mark} {done.seconds:.1f} s | {say} | {calls} | {done.error or done.reply}",
                        file=sys.stderr,
                    )
                    yield verdict
