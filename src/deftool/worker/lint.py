"""Slips that leave a tool working but mislead the model, or leave a function unmarked."""

import ast
import difflib
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Literal

from deftool.calls import FunctionTool
from deftool.core import Problem, nearest
from deftool.define import EMPTY, contradiction, read_docstring, read_signature, shown_default
from deftool.schema import object_unions, overlap
from deftool.worker.source import Marks, definitions

_LABELS = {
    "main function": "Main Function: Yes",
    "confirm": "Confirm: Yes",
    "description": "Description:",
    "required parameters": "Required Parameters:",
    "parameter description for": "Parameter Description for {name}:",
    "parameters": "Parameters:",
    "arguments": "Arguments:",
    "args": "Args:",
}
_LABELLED = re.compile(r"\s*([A-Za-z][A-Za-z _-]{1,30}?)(\s*\{.*?\}|(?<= for) \w+)?\s*([:=;-]|(?= yes\b))\s*(.*)", re.I)
_MILES_LABEL = re.compile(r"^[ \t]*(?:description ?:|parameter description for|required parameters ?:)", re.I | re.M)
_Finding = tuple[Literal["error", "warning"], str, str]


def lint_tool(tool: FunctionTool) -> list[Problem]:
    return [
        Problem(path=tool.path, line=tool.line, code=code, message=f"{tool.name}: {message}", severity=severity)
        for severity, code, message in _findings(tool)
    ]


def _findings(tool: FunctionTool) -> Iterator[_Finding]:
    signature = read_signature(tool.function)
    docstring, shown = signature.docstring, [parameter for parameter in signature.parameters if parameter.type]
    real = [
        *signature.declared,
        *(parameter.wire_name for parameter in shown if parameter.wire_name not in signature.declared),
    ]
    if not tool.description:
        yield "warning", "no-description", "the model is not told what it does. Say so in a docstring."
    for name in dict.fromkeys([*docstring.parameters, *(docstring.required or [])]):
        if name not in real and name not in ("args", "kwargs", "self") and not isinstance(tool.function, partial):
            yield (
                "error",
                "unknown-parameter",
                f"the docstring has {name!r}, which is not a parameter; {nearest(name, real)}",
            )
    titled = tool.titled_parameters
    for members in object_unions(titled) if titled is not tool.parameters else ():
        for one, other in combinations(members, 2):
            if overlap(one, other, titled.get("$defs", {})):
                names = f"{one.get('title', 'one')} and {other.get('title', 'another')}"
                fix = 'Give each a required field of its own, such as kind: Literal["cat"].'
                yield (
                    "warning",
                    "ambiguous-union",
                    f"the same value can fit both {names}, so it may get the wrong one. {fix}",
                )
    for parameter in shown:
        schema, listed = (
            tool.parameters["properties"][parameter.wire_name],
            parameter.name in (docstring.required or []),
        )
        if not schema.get("description"):
            yield (
                "warning",
                "no-description",
                f"parameter {parameter.name!r} is not described. Add it to the docstring.",
            )
        if signature.declared[parameter.name].annotation is EMPTY and not schema.keys() - {"description", "default"}:
            yield "warning", "no-type", f"parameter {parameter.name!r} takes any value. Give it a type hint."
        if listed and parameter.default is not EMPTY:
            fix = "Remove the default, or take it off that list."
            yield (
                "warning",
                "required-mismatch",
                f"{parameter.name!r} is in Required Parameters, so its default is unused. {fix}",
            )
        elif docstring.required is not None and parameter.required and not listed:
            fix = "Add it to that list, or give it a default."
            yield (
                "warning",
                "required-mismatch",
                f"{parameter.name!r} has no default, but is not in Required Parameters. {fix}",
            )
        default = shown_default(parameter.name, parameter.default, "") if parameter.default is not EMPTY else None
        if (default is not None or parameter.default is EMPTY) and (
            stated := contradiction(parameter.description, default)
        ):
            actual = "it has none" if parameter.default is EMPTY else f"it is {default!r}"
            yield (
                "warning",
                "default-mismatch",
                f"the default of {parameter.name!r} is given as {stated}, but {actual}. Change one.",
            )


def lint_source(path: Path, source: bytes) -> list[Problem]:
    """Find mistyped labels and marks. It runs nothing, so it also serves files that mark no tool."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []
    problems, marks = [], Marks(tree, path)
    for definition in definitions(tree.body):
        names = {
            node.arg.lower() for node in ast.walk(getattr(definition, "args", ast.Pass())) if isinstance(node, ast.arg)
        }
        lines = (ast.get_docstring(definition, clean=False) or "").split("\n")
        for number, line in enumerate(lines, definition.body[0].lineno):
            if label := _intended_label(line, names):
                message = f"{definition.name}: {line.strip()[:50]!r} is not understood. Write `{label}`."
                problems.append(Problem(path=str(path), line=number, code="mistyped-label", message=message))
        is_reported = bool(problems) and problems[-1].line >= definition.lineno
        if _lacks_only_the_mark("\n".join(lines)) and not (is_reported or marks.on(definition)):
            message = f"{definition.name} is no tool. Add `Main Function: Yes` to its docstring, or `No` for a helper."
            problems.append(
                Problem(
                    path=str(path), line=definition.lineno, code="missing-mark", message=message, severity="warning"
                )
            )
    return problems


def _lacks_only_the_mark(docstring: str) -> bool:
    return bool(_MILES_LABEL.search(docstring)) and not re.search(r"main[\W_]*function", docstring, re.I)


@cache
def _closest_labels(written: str) -> list[str]:
    return difflib.get_close_matches(written, _LABELS, n=1, cutoff=0.8 if len(written) > 4 else 0.74)


def _intended_label(line: str, names: set[str]) -> str | None:
    found = _LABELLED.match(line[:200])
    if not found or (written := found[1].lower()) in names:
        return None
    bare = written.replace("_", " ")
    close = _closest_labels(bare)
    if not close or (found[3] in ("-", ";") and close != ["main function"]):
        return None
    is_mark, text = _LABELS[close[0]].endswith("Yes"), line.strip()
    if is_mark and len(found[4].split()) > 1:  # a sentence that happens to start with the word
        return None
    if close[0] in ("parameters", "arguments", "args") and (found[4] or close[0] == bare):
        return None
    # A label that the reader understands does not end up in the description.
    understood = not read_docstring(f"{text}\n    x: y", ["x"]).description.startswith(" ".join(text.split()))
    return None if understood else _LABELS[close[0]]
