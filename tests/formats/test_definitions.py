import copy
from dataclasses import dataclass, make_dataclass
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import pytest
from pydantic import BaseModel, Field
from support.provider_rules import Refused, check_tools

from deftool import DefinitionError, Toolbox, tool
from deftool.formats import FORMATS, definitions, problems
from deftool.schema import neutral

REQUIRED = object()


def taking(annotation, default=REQUIRED, name="take"):
    @tool(name=name)
    def take(x: annotation):
        """Take it."""
        return x

    take.__defaults__ = None if default is REQUIRED else (default,)
    return take


def spelled(annotation, format, default=REQUIRED):
    box = Toolbox([taking(annotation, default)])
    return check_tools(format, box.definitions(format, strict=True))["take"]["properties"]["x"]


def refusal(functions, format, strict=True):
    box = Toolbox(functions)
    with pytest.raises(DefinitionError) as caught:
        box.definitions(format, strict=strict)
    return caught.value.problems


@dataclass
class Node:
    name: str
    children: list["Node"]


class Entry(TypedDict):
    key: str
    value: int


class Open(BaseModel, extra="allow"):
    a: int


class Corner(Enum):
    ORIGIN = (0, 0)
    FAR = (1, 1)


def test_openai_shares_the_neutral_schema():
    (take,) = Toolbox([taking(dict[str, Any])]).tools
    (entry,) = definitions([take], "openai")
    function = {"name": "take", "description": "Take it.", "parameters": take.parameters}
    assert entry == {"type": "function", "function": function}
    assert entry["function"]["parameters"] is take.parameters


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("strict", [False, True])
def test_no_tools_no_parameters_and_no_description(format, strict):
    def ping():
        pass

    assert Toolbox().definitions(format, strict=strict) == []
    assert list(check_tools(format, Toolbox([ping]).definitions(format, strict=strict))) == ["ping"]


def test_exporting_leaves_the_neutral_schema_alone():
    tools = Toolbox([taking(Annotated[dict[str, tuple[Node, Literal[1, "a"]]], "Things."], {})]).tools
    before = copy.deepcopy(tools[0].parameters)
    for format in FORMATS:
        problems(tools, format, strict=True)
    assert tools[0].parameters == before


def test_unknown_format():
    with pytest.raises(ValueError, match=r"'claude'.*anthropic"):
        Toolbox().definitions("claude")


def test_formats_without_a_strict_flag():
    box = Toolbox([taking(dict[str, int])])
    for format in "gemini", "mcp":
        assert box.definitions(format, strict=True) == box.definitions(format)
    (legacy,) = box.definitions("openai-functions", strict=True)
    assert legacy | {"strict": True} == box.definitions("openai", strict=True)[0]["function"]


def test_the_rules_refuse_a_neutral_schema_marked_strict():
    (entry,) = Toolbox([taking(dict[str, int])]).definitions("anthropic")
    with pytest.raises(Refused):
        check_tools("anthropic", [entry | {"strict": True}])


@pytest.mark.parametrize(
    ("format", "annotation", "note"),
    [
        ("anthropic", Annotated[int, Field(le=14, description="Days.")], "Days. (maximum: 14)"),
        ("anthropic", Annotated[list[int], Field(min_length=2)], "(minItems: 2)"),
        ("anthropic", Annotated[dict[str, int], Field(max_length=2)], "(maxItems: 2)"),
        ("bedrock", Annotated[str, Field(pattern="^a{1,500}$")], '(pattern: "^a{1,500}$")'),
        ("openai", Annotated[str, Field(pattern=r"^\p{L}$")], r'(pattern: "^\\p{L}$")'),
        ("openai", set[int], "(uniqueItems: true)"),
        ("openai", Path, '(format: "path")'),
        ("gemini", Annotated[float, Field(gt=0)], "(exclusiveMinimum: 0)"),
        ("gemini", Literal[True], "(choices: [true])"),
    ],
)
def test_what_cannot_be_carried_moves_into_the_description(format, annotation, note):
    assert spelled(annotation, format)["description"] == note


def test_a_moved_constraint_is_still_enforced():
    box = Toolbox([taking(Annotated[dict[str, int], Field(max_length=1)])])
    assert box.call("take", {"x": [{"key": k, "value": 1} for k in "ab"]}).error == "invalid_arguments"


def test_defaults():
    nullable = {"anyOf": [{"type": "integer"}, {"type": "null"}], "description": "(default: 3)"}
    assert spelled(int, "openai", 3) == spelled(int | None, "openai", 3) == nullable
    assert spelled(int, "anthropic", 3) == {"type": "integer", "default": 3}
    assert spelled(dict[str, int], "anthropic", {"a": 1})["description"] == '(default: {"a": 1})'


def test_a_tag_with_a_default_cannot_be_null():
    class Cat(BaseModel):
        kind: Literal["cat"] = "cat"

    class Dog(BaseModel):
        kind: Literal["dog"] = "dog"

    assert [member["properties"]["kind"]["const"] for member in spelled(Cat | Dog, "openai")["anyOf"]] == ["cat", "dog"]


def test_mixed_choices_each_get_a_type():
    assert spelled(Literal["a", 1, None], "openai")["anyOf"] == [
        {"type": "string", "enum": ["a"]},
        {"type": "integer", "enum": [1]},
        {"type": "null"},
    ]


def test_a_named_tuple_keeps_its_defaults():
    class Span(NamedTuple):
        start: int
        unit: str = "s"

    assert spelled(Span, "anthropic")["required"] == ["item_0"]
    assert spelled(Span, "openai")["required"] == ["item_0", "item_1"]
    assert Toolbox([taking(Span)]).call("take", {"x": {"item_0": 1, "item_1": None}}).value == Span(1)


def test_gemini_recursion_goes_through_optional_properties():
    node = check_tools("gemini", Toolbox([taking(Node)]).definitions("gemini"))["take"]["$defs"]["Node"]
    assert node["required"] == ["name"]
    assert node["properties"]["children"]["description"] == "(required: true)"


def nested(levels):
    return make_dataclass("Level", [("inner", nested(levels - 1))]) if levels else int


@pytest.mark.parametrize(
    ("format", "annotation", "code"),
    [
        ("openai", Any, "strict-untyped"),
        ("openai", dict, "strict-untyped"),
        ("anthropic", list[Any], "strict-untyped"),
        ("openai", Open, "strict-open-object"),
        ("openai", Corner, "strict-choices"),
        ("anthropic", Node, "strict-recursive"),
        ("bedrock", list[Node], "strict-recursive"),
        ("openai", tuple[int, int] | dict[str, int], "strict-ambiguous-union"),
        ("openai", dict[str, int] | list[Entry], "strict-ambiguous-union"),
        ("anthropic", list[dict[str, int]] | list[list[Entry]], "strict-ambiguous-union"),
        ("openai", nested(10), "strict-schema-limit"),
        ("openai", Literal[tuple(range(1001))], "strict-schema-limit"),
        ("openai", Literal[tuple(f"{n:060}" for n in range(251))], "strict-schema-limit"),
    ],
)
def test_what_strict_mode_cannot_spell_names_the_place_and_the_way_out(format, annotation, code):
    function = taking(annotation)
    (problem,) = refusal([function], format)
    take = Toolbox([function])["take"]
    assert (problem.code, problem.path, problem.line) == (code, take.path, take.line)
    assert problem.message.startswith("take, parameter 'x") and "without strict" in problem.message
    check_tools(format, Toolbox([function]).definitions(format))


@pytest.mark.parametrize(
    "annotation",
    [nested(9), Literal[tuple(range(1000))], list[Node] | dict[str, int], Node | tuple[int, int], tuple[()]],
)
def test_what_is_just_within_the_rules(annotation):
    assert spelled(annotation, "openai")


@pytest.mark.parametrize(
    ("limit", "annotation", "what"),
    [(20, int, "20 tools"), (16, int | str, "16 parameters with union"), (12, None, "24 optional")],
)
def test_request_wide_limits(limit, annotation, what):
    annotation = annotation or TypedDict("Two", {"a": int, "b": int}, total=False)
    functions = [taking(annotation, name=f"t{n}") for n in range(limit + 2)]
    check_tools("anthropic", Toolbox(functions[:limit]).definitions("anthropic", strict=True))
    (problem,) = refusal(functions, "anthropic")
    assert problem.message.startswith(f"t{limit}") and what in problem.message


@pytest.mark.parametrize(
    ("format", "name"), [("anthropic", "größe"), ("bedrock", "a" * 65), ("gemini", "from-date"), ("gemini", "1st")]
)
def test_parameter_names_at_any_depth(format, name):
    function = taking(dict[str, list[TypedDict("Inner", {name: int})]])
    (problem,) = refusal([function], format, strict=False)
    assert problem.code == "parameter-name" and f"x.{name}" in problem.message and "alias" in problem.message
    check_tools("openai", Toolbox([function]).definitions("openai"))


def test_all_faults_are_reported_at_once():
    found = refusal([taking(Any, name="a"), taking(int, name="b"), taking(Node, name="c")], "anthropic")
    assert [problem.message[0] for problem in found] == ["a", "c"]


def test_warnings_are_logged_and_do_not_stop_the_export(caplog):
    many = Toolbox([taking(int, name=f"t{n}") for n in range(130)])
    assert len(many.definitions("openai")) == 130
    assert [problem.code for problem in problems(many.tools, "openai")] == ["too-many-tools"]
    assert spelled(dict[str, int] | list[int], "openai")
    assert "too-many-tools" in caplog.text and "empty-map" in caplog.text


def foreign(schema):
    return SimpleNamespace(name="far", description="", parameters=schema, path="server", line=0)


@pytest.mark.parametrize(("format", "strict"), [("openai", True), ("anthropic", True), ("gemini", False)])
@pytest.mark.parametrize(
    ("schema", "kept"),
    [
        ({"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}}, "prefixItems"),
        ({"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]}, "ipv6"),
        ({"type": "string", "not": {"const": "root"}, "x-unit": "metres"}, "metres"),
        ({"type": ["integer", "null"], "exclusiveMinimum": 77}, "77"),
        ({"properties": {"inner": {"enum": [0.5, 1, "many"]}}}, "many"),
    ],
)
def test_schemas_from_other_servers(schema, kept, format, strict):
    far = foreign(neutral({"type": "object", "properties": {"x": schema}, "required": []}))
    assert kept in str(check_tools(format, definitions([far], format, strict)))


@pytest.mark.parametrize(("levels", "names"), [(60, "ab"), (2000, "a")])
def test_expansion_is_bounded(levels, names):
    schema = {"type": "integer"}
    for _ in range(levels):
        schema = {"type": "object", "properties": dict.fromkeys(names, schema), "required": []}
    assert [problem.code for problem in problems([foreign(schema)], "gemini")] == ["schema-too-large"]
