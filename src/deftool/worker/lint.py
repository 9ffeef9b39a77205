"""Slips that leave a tool working but mislead the model, or leave a function unmarked."""

import ast
import difflib
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations
from pathlib import Path

from deftool.calls import FunctionTool
from deftool.core import Problem, Schema, nearest
from deftool.define import EMPTY, Parameter, Signature, contradiction, read_docstring, read_signature, shown_default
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
_Finding = tuple[str, str]  # a code and a message
_ERRORS = ("unknown-parameter", "mistyped-label")


def lint_tool(tool: FunctionTool) -> list[Problem]:
    signature = read_signature(tool.function)
    findings = [*_in_docstring(tool, signature), *_in_unions(tool)]
    for parameter in signature.parameters:
        if parameter.type:
            findings += _in_parameter(parameter, tool.parameters["properties"][parameter.wire_name], signature)
    return [_problem(tool.path, tool.line, code, f"{tool.name}: {message}") for code, message in findings]


def _problem(path: str, line: int, code: str, message: str) -> Problem:
    return Problem(path=path, line=line, code=code, message=message, severity="error" if code in _ERRORS else "warning")


def _in_docstring(tool: FunctionTool, signature: Signature) -> Iterator[_Finding]:
    if not tool.description:
        yield "no-description", "the model is not told what it does. Say so in a docstring."
    docstring, real = signature.docstring, dict.fromkeys([*signature.declared, *tool.parameters["properties"]])
    for name in dict.fromkeys([*docstring.parameters, *(docstring.required or [])]):
        if name not in real and name not in ("args", "kwargs", "self") and not isinstance(tool.function, partial):
            yield "unknown-parameter", f"the docstring has {name!r}, which is not a parameter; {nearest(name, real)}"


def _in_unions(tool: FunctionTool) -> Iterator[_Finding]:
    if (titled := tool.titled_parameters) is tool.parameters:  # it has no union of objects
        return
    fix = 'Give each a required field of its own, such as kind: Literal["cat"].'
    for members in object_unions(titled):
        for one, other in combinations(members, 2):
            if overlap(one, other, titled.get("$defs", {})):
                names = f"{one.get('title', 'one')} and {other.get('title', 'another')}"
                yield "ambiguous-union", f"the same value can fit both {names}, so it may get the wrong one. {fix}"


def _in_parameter(parameter: Parameter, schema: Schema, signature: Signature) -> Iterator[_Finding]:
    name, listed, has_default = parameter.name, signature.docstring.required, parameter.default is not EMPTY
    if not schema.get("description"):
        yield "no-description", f"parameter {name!r} is not described. Add it to the docstring."
    if signature.declared[name].annotation is EMPTY and not schema.keys() - {"description", "default"}:
        yield "no-type", f"parameter {name!r} takes any value. Give it a type hint."
    if listed is not None and name in listed and has_default:
        fix = "Remove the default, or take it off that list."
        yield "required-mismatch", f"{name!r} is in Required Parameters, so its default is unused. {fix}"
    if listed is not None and name not in listed and parameter.required:
        fix = "Add it to that list, or give it a default."
        yield "required-mismatch", f"{name!r} has no default, but is not in Required Parameters. {fix}"
    default = shown_default(name, parameter.default, "") if has_default else None
    is_comparable = default is not None or not has_default
    if is_comparable and (stated := contradiction(parameter.description, default)):
        actual = f"it is {default!r}" if has_default else "it has none"
        yield "default-mismatch", f"the default of {name!r} is given as {stated}, but {actual}. Change one."


def lint_source(path: Path, source: bytes) -> list[Problem]:
    """Find mistyped labels and marks. It runs nothing, so it also serves files that mark no tool."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []
    problems, marks = [], Marks(tree, path)
    for definition in definitions(tree.body):
        parameters = () if isinstance(definition, ast.ClassDef) else ast.walk(definition.args)
        names = {node.arg.lower() for node in parameters if isinstance(node, ast.arg)}
        lines = (ast.get_docstring(definition, clean=False) or "").split("\n")
        for number, line in enumerate(lines, definition.body[0].lineno):
            if label := _intended_label(line, names):
                message = f"{definition.name}: {line.strip()[:50]!r} is not understood. Write `{label}`."
                problems.append(_problem(str(path), number, "mistyped-label", message))
        is_reported = bool(problems) and problems[-1].line >= definition.lineno
        if _lacks_only_the_mark("\n".join(lines)) and not (is_reported or marks.on(definition)):
            message = f"{definition.name} is no tool. Add `Main Function: Yes` to its docstring, or `No` for a helper."
            problems.append(_problem(str(path), definition.lineno, "missing-mark", message))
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
