"""Requests with their right calls: our model-labelled ones, and a sample of BFCL. One scorer serves both."""

import json
import random
import re
import runpy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace

from deftool import Call, Result, Toolbox
from deftool.assistant.models.base import Message
from deftool.assistant.settings import Settings
from deftool.assistant.stock import load_stock
from deftool.schema import neutral

DATA = Path(__file__).with_name("assistant_data")
BFCL_KINDS = {"simple_python": 2, "multiple": 1, "parallel": 1, "irrelevance": 2}  # Shares of the sample.
BFCL_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


@dataclass(frozen=True, kw_only=True)
class Case:
    """`right` holds {tool: {parameter: accepted values}} for each call. An accepted "" means it may be left out."""

    kind: str
    tools: list
    messages: list[Message]
    right: list[dict]

    def accepts(self, calls):
        return len(calls) == len(self.right) and any(
            all(map(self._matches, order, self.right)) for order in permutations(calls)
        )

    def _matches(self, call, right):
        if call.name not in right or not isinstance(call.arguments, dict):
            return False
        schemas = next(tool for tool in self.tools if tool.name == call.name).parameters["properties"]
        # A default is the same whether it is written or left out.
        defaults = {key: schema.get("default") for key, schema in schemas.items()}
        given = {k: v for k, v in call.arguments.items() if k in right[call.name] or v != defaults.get(k, ...)}
        left_out = {k: defaults[k] for k, ok in right[call.name].items() if "" not in ok and k in defaults}
        return same(left_out | given, right[call.name])


def same(value, right):
    """Text is compared without case, spaces and punctuation, as BFCL does. In our labels `*` stands for any words."""
    if isinstance(right, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= right.keys()
            and all(any(same(value.get(key, ""), one) for one in accepted) for key, accepted in right.items())
        )
    if isinstance(right, list):
        return isinstance(value, list) and len(value) == len(right) and all(map(same, value, right))
    if isinstance(right, str) and isinstance(value, str):
        return fnmatchcase(bare(value), bare(right)) if right.startswith("*") else bare(value) == bare(right)
    return value == right and isinstance(value, bool) == isinstance(right, bool)


def bare(text):
    return re.sub(r"[\s,./\-_^?!'\"]", "", text.lower().replace("**", "^"))


def labelled(name):
    """Each plugin of the set `name` is offered after the stock tools, as `deftool chat` offers it."""
    with load_stock(Settings()) as box:
        stock = box.tools
    for plugin in sorted((DATA / name).glob("*.py")):
        defined = runpy.run_path(str(plugin), run_name="plugin").values()
        tools = stock + Toolbox([each for each in defined if getattr(each, "__module__", "") == "plugin"]).tools
        for row in read_lines(plugin.with_suffix(".jsonl")):
            messages = [*earlier_turn(row.get("before")), Message(role="user", text=row["say"])]
            yield Case(kind=row.get("kind", "call"), tools=tools, messages=messages, right=row["calls"])


def earlier_turn(before):
    if before:
        call = Call(name=before["name"], arguments=before["arguments"])
        yield Message(role="user", text=before["say"])
        yield Message(role="assistant", calls=(call,))
        yield Message(role="tool", results=((call, Result(text=before["result"], actions=[])),))
        yield Message(role="assistant", text=before["result"])


def bfcl(folder, size, half):
    """A seeded sample. Tuning looks only at the even lines (`half` 0), and figures come from the odd ones."""
    for kind, share in BFCL_KINDS.items():
        file = f"BFCL_v4_{kind}.json"
        answers = [] if kind == "irrelevance" else read_lines(folder / "possible_answer" / file)
        right = {row["id"]: row["ground_truth"] for row in answers}
        rows = read_lines(folder / file)[half::2]
        random.Random(0).shuffle(rows)
        for row in rows[: size * share // sum(BFCL_KINDS.values())]:
            yield Case(
                kind=kind,
                tools=[bfcl_tool(function) for function in row["function"]],
                messages=[Message(role="user", text=row["question"][0][-1]["content"])],
                right=[
                    {name.replace(".", "_"): values for name, values in call.items()}
                    for call in right.get(row["id"], [])
                ],
            )


def bfcl_tool(function):
    def retyped(schema):
        if isinstance(kind := schema.get("type"), str):
            del schema["type"]
            return schema if kind == "any" else schema | {"type": BFCL_TYPES.get(kind, kind)}
        return schema

    parameters = neutral(json.loads(json.dumps(function["parameters"]), object_hook=retyped))
    name = function["name"].replace(".", "_")
    return SimpleNamespace(name=name, description=function["description"], parameters=parameters)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
