"""A seeded sample of BFCL v4 (Gorilla team, Apache-2.0) as cases for deftool's own scorer."""

import json
import random
import re

from deftool import Tool, Toolbox
from deftool.calls import read_arguments
from deftool.core import InvalidArguments, explain
from deftool.evaluation import Case, ExpectedCall
from deftool.schema import foreign_parameters

SHARES = {"simple_python": 2, "multiple": 1, "parallel": 1, "irrelevance": 2}
IGNORED = r"[\s,./\-_*^?!'\"]"  # BFCL compares text without case, spaces and punctuation.


class Described(Tool):
    """A function that BFCL only describes."""

    confirm, hints, path, line, output_schema = False, {}, "", 0, None
    run = arun = None

    def __init__(self, function):
        self.name, self.description = function["name"].replace(".", "_"), function["description"]
        self.parameters = foreign_parameters(
            json.loads(json.dumps(function["parameters"]).replace('"tuple"', '"array"'))
        )

    def check(self, arguments, limits):
        try:
            return read_arguments(arguments, self.parameters, limits)
        except InvalidArguments as error:
            return explain(self.name, error, [])


def sample(folder, size, *, tuning):
    """Each kind, toolbox and case. Tuning sees the odd lines, and figures come from the last of the even ones."""
    for kind, share in SHARES.items():
        file = f"BFCL_v4_{kind}.json"
        answers = [] if kind == "irrelevance" else read_lines(folder / "possible_answer" / file)
        right = {row["id"]: row["ground_truth"] for row in answers}
        rows = read_lines(folder / file)[int(tuning) :: 2]
        random.Random(0).shuffle(rows)
        for row in (rows if tuning else rows[::-1])[: size * share // sum(SHARES.values())]:
            calls = tuple(
                ExpectedCall(name=name.replace(".", "_"), arguments=wanted(arguments))
                for call in right.get(row["id"], [])
                for name, arguments in call.items()
            )
            tools = Toolbox(list(map(Described, row["function"])))
            yield kind, tools, Case(say=row["question"][0][-1]["content"], calls=calls)


def wanted(value):
    """BFCL lists the accepted values of each key, with "" for one that may be left out."""
    if isinstance(value, dict):
        return {key: {"one_of": [wanted(each) for each in accepted]} for key, accepted in value.items()}
    if isinstance(value, list):
        return [wanted(each) for each in value]
    if isinstance(value, str) and value:
        letters = map(re.escape, re.sub(IGNORED, "", value))
        return {"pattern": f"{IGNORED}*".join(["^", *letters, "$"])}
    return {"one_of": [{"json": "null"}, ""]} if value in ("", None) else value


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
