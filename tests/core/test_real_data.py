"""The data libraries' values as results, and their record classes as parameters."""

import io
import json
import sqlite3
import tempfile
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

import attrs
import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pydantic.v1
import pytest
import sqlalchemy
import sqlmodel
from matplotlib.figure import Figure
from pydantic import BaseModel, Field
from support.core import call, definition, properties, taking
from typing_extensions import TypeAliasType

from deftool import Context, File, Toolbox, tool
from deftool.formats import FORMATS


def returning(value):
    return Toolbox([tool(lambda: value, name="f")]).call("f")


def table(columns, *rows):
    return {"columns": columns, "rows": list(rows)}


@attrs.define
class Crate:
    size: int = attrs.field(validator=attrs.validators.ge(1))
    label: str = "plain"


class Van(msgspec.Struct, tag=True, rename="camel"):
    load_limit: Annotated[int, msgspec.Meta(ge=1, description="In kilos.")]


class Bike(msgspec.Struct, tag=True):
    gears: int = 3


class Parcel(pydantic.v1.BaseModel):
    grams: int = pydantic.v1.Field(ge=1)
    note: str = "none"


class Loan(sqlmodel.SQLModel, table=True):
    id: int | None = sqlmodel.Field(default=None, primary_key=True)
    copies: int = sqlmodel.Field(ge=1)
    due: date


class Basket(BaseModel):
    loans: list[Loan]


SALES = pd.DataFrame({"shop": ["a", "a", "b"], "year": [1, 2, 1], "sum": [1.5, np.nan, 3]})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": [float("nan"), float("inf")]}, {"a": [None, None]}),
        ([date(2030, 1, 2), float("nan")], ["2030-01-02", None]),
        (SALES, table(["shop", "year", "sum"], ["a", 1, 1.5], ["a", 2, None], ["b", 1, 3.0])),
        (SALES[SALES.shop == "b"][["sum"]], table(["index", "sum"], [2, 3.0])),
        (SALES.groupby("shop")["sum"].sum(), {"a": 1.5, "b": 3.0}),
        (SALES.set_index("shop")["year"], table(["shop", "year"], ["a", 1], ["a", 2], ["b", 1])),
        (SALES.groupby(["shop", "year"]).size()[:1], table(["shop", "year", "value"], ["a", 1, 1])),
        (SALES.groupby("shop").agg({"year": ["max"]}), table(["shop", ["year", "max"]], ["a", 2], ["b", 1])),
        (SALES["year"], [1, 2, 1]),
        (SALES.iloc[1], {"shop": "a", "year": 2, "sum": None}),
        (pd.Series([1], pd.to_datetime(["2030-01-02"])), {"2030-01-02": 1}),
        (pd.Series(pd.to_datetime(["2030-01-02 03:04", None])), ["2030-01-02T03:04:00", None]),
        (pd.Series(pd.to_datetime(["2030-01-02"], utc=True)), ["2030-01-02T00:00:00Z"]),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        ({"at": pd.NaT, pd.Timestamp("2030-01-02"): pd.Timedelta(days=1)}, {"at": None, "2030-01-02T00:00:00": "P1D"}),
        (pd.DataFrame(columns=["a"]), table(["a"])),
        (
            pl.DataFrame({"day": [date(2030, 1, 2)], "x": [float("nan")]}).lazy(),
            table(["day", "x"], ["2030-01-02", None]),
        ),
        (np.array(["2030-01-02T03:04", "NaT"], "M8[ns]"), ["2030-01-02T03:04:00", None]),
        ({np.int64(1): np.timedelta64(10**9, "ns"), "x": np.float32(0.1)}, {"1": "PT1S", "x": 0.1}),
        (np.array([(1, "a")], [("n", int), ("s", "U1")]), table(["n", "s"], [1, "a"])),
        (
            [Crate(2), Van(3), Parcel(grams=4)],
            [{"size": 2, "label": "plain"}, {"type": "Van", "loadLimit": 3}, {"grams": 4, "note": "none"}],
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_data_keeps_its_labels(value, expected):
    result = returning(value)
    assert result.ok, result.text
    assert json.loads(result.text) == expected


def test_database_rows_keep_their_columns():
    query = "select 1 as id, 2 as id"
    (plain := sqlite3.connect(":memory:")).row_factory = sqlite3.Row
    assert returning(plain.execute(query).fetchall()).text == '[{"id":1,"id_2":2}]'
    sqlmodel.SQLModel.metadata.create_all(engine := sqlalchemy.create_engine("sqlite://"))
    with sqlmodel.Session(engine) as session:
        assert returning(session.connection().execute(sqlalchemy.text(query))).text == '[{"id":1,"id_2":2}]'
        session.add(loan := Loan(copies=1, due=date(2030, 1, 2)))
        session.commit()  # which empties the object until it is next read
        assert json.loads(returning(loan).text) == {"id": 1, "copies": 1, "due": "2030-01-02"}


def test_a_table_over_the_limit_is_refused_before_it_is_read():
    assert "over the limit" in returning(pd.DataFrame(np.zeros((1_000_000, 10), "int8"))).text


def test_figures_and_buffers():
    (axes := Figure().subplots()).plot([1, 2])
    axes.figure.savefig(buffer := io.BytesIO())
    for value in (axes, axes.figure, buffer, {"chart": buffer}):
        assert [image.media_type for image in returning(value).images] == ["image/png"]
    assert returning(io.StringIO("a\nb")).text == "a\nb"
    assert returning(io.BytesIO(b"%PDF-1.7\xff")).files == (File(data=b"%PDF-1.7\xff", name="file.pdf"),)


def test_a_file_goes_to_each_provider_as_a_document_as_text_or_as_a_note():
    from support.providers import reply

    files = [File(data=b"%PDF-", name="a b.pdf"), File(data="x,é", name="a.csv"), File(data=b"\0", name="a.wav")]
    box = Toolbox([tool(lambda: files, name="f")])
    for format in FORMATS:
        written = str(box.respond({"name": "f"} if format == "mcp" else reply(format, [("f", {})]), format))
        assert "x,é" in written and ("JVBERi0=" in written or "b'%PDF-'" in written)
        assert ("cannot be shown" in written) == (format != "mcp")


@pytest.mark.parametrize(
    ("annotation", "good", "value", "bad"),
    [
        (Crate, {"size": "2"}, Crate(2), [{"size": 0}, {"size": True}, {"size": 1, "other": 1}]),
        (
            list[Van | Bike],
            [{"type": "Van", "loadLimit": 1}, {"type": "Bike"}],
            [Van(1), Bike()],
            [[{"type": "Van", "loadLimit": 0}]],
        ),
        (Parcel, {"grams": "2"}, Parcel(grams=2), [{"grams": 0}, {"grams": True}, {"grams": 1, "other": 1}]),
        (pydantic.v1.conint(le=5), 5, 5, [6]),
    ],
)
def test_other_libraries_records_as_parameters(annotation, good, value, bad):
    assert call(function := taking(annotation), {"x": good}).ok
    assert function.seen == value
    assert [call(function, {"x": each}).error for each in bad] == ["invalid_arguments"] * len(bad)


def test_a_table_model_is_checked_wherever_it_stands():
    good, bad = {"copies": 1, "due": "2030-01-02"}, {"copies": 0, "due": "2030-01-02"}
    assert call(function := taking(Basket), {"x": {"loans": [good]}}).ok
    assert (isinstance(function.seen, Basket), type(loan := function.seen.loans[0]), loan.due) == (
        True,
        Loan,
        date(2030, 1, 2),
    )
    assert call(function, {"x": {"loans": [bad]}}).error == call(Loan, bad).error == "invalid_arguments"


def test_a_pydantic_1_field_as_a_default():
    def f(
        a: int = pydantic.v1.Field(3, le=5, description="How many."), b: list = pydantic.v1.Field(default_factory=list)
    ):
        return [a, b]

    assert properties(f)["a"] == {"type": "integer", "maximum": 5, "description": "How many.", "default": 3}
    assert (call(f).value, call(f, {"a": 6}).error) == ([3, []], "invalid_arguments")
    assert call(Parcel, {"grams": 1}).text == '{"grams":1,"note":"none"}'


def test_aliases_keep_what_they_stand_for():
    T = TypeVar("T")
    Seats = TypeAliasType("Seats", Annotated[int, Field(ge=1), "How many."])
    Some = TypeAliasType("Some", Annotated[list[T], Field(min_length=1), "A few."], type_params=(T,))
    Ctx = TypeAliasType("Ctx", Context[dict])

    def f(a: Seats | None, b: list[Seats], c: Some[Literal["x"]], ctx: Ctx):
        return ctx.state

    found = properties(f)
    assert [found["a"]["description"], found["b"]["items"]["description"], found["c"]["description"]] == [
        "How many."
    ] * 2 + ["A few."]
    assert call(f, {"a": None, "b": [1], "c": ["x"]}, state={"n": 1}).value == {"n": 1}


@pytest.mark.parametrize(
    "docstring",
    [
        "浇水：很快。\n\n参数：\n    x（int）：分钟数：整数\n\n返回值：\n    一句话",
        "浇水：很快。\nArgs：\n  - x ：分钟数：整数",
        "浇水：很快。\n:param x：分钟数：整数\n:return：一句话",
    ],
)
def test_full_width_colons_and_chinese_headings(docstring):
    (function := taking(int)).__doc__ = docstring
    assert (definition(function)["description"], properties(function)["x"]["description"]) == (
        "浇水：很快。",
        "分钟数：整数",
    )


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{}{"x": ["a"]}', ["a"]),
        ('{"x": ["a"]}\n{"x":["a"]}', ["a"]),
        ("{'x': ('it\\'s', \"True\", '\"\\xe9',)}", ["it's", "True", '"é']),
        ('{"x": "None"}', None),
        ('{"x": ["a\tb\nc"]}', ["a\tb\nc"]),
        ('{"x": ["a"]}{"x": ["b"]}', "refused"),
        ('{"x": ["a"]}{"x": ["a"', "refused"),
        ('{"x": ["a"]} done', "refused"),
        ("{'x': ['a' 'b']}", "refused"),
        ("{'x': ['a", "refused"),
        ("{'x': [,]}", "refused"),
        ("{}{'x': ['a']}{'x': ['a',]}", ["a"]),
    ],
)
def test_the_slips_of_real_servers(text, value):
    result = call(function := taking(list[str] | None), text)
    assert (function.seen if result.ok else "refused") == value


NAMES = """functions.f functions.f:0 default_api:f f<|channel|>commentary [TOOL_CALLS]f <function=f> "f"
function<｜tool▁sep｜>f f<|constrain|>json"""


@pytest.mark.parametrize("name", [*NAMES.split(), " f\n", "assistant<|channel|>commentary to=functions.f"])
def test_a_decorated_name_finds_its_tool(name):
    assert Toolbox([taking(int, 1)]).call(name).ok


@pytest.mark.parametrize("name", ["other_server.f", 'f[ARGS]{"x": 2}', 'f<|message|>{"x":2}', "f</call><call>g"])
def test_a_name_that_may_mean_more_runs_nothing(name):
    assert Toolbox([taking(int, 1)]).call(name).error == "unknown_tool"


def test_renaming_changes_nothing_else():
    def greet(name: str = "you") -> str:
        """Greet."""
        return name

    box = Toolbox([tool(greet, name="first", confirm=True), tool(greet, description="Hail.", name="second"), greet])
    assert [(each.name, each.description, each.confirm) for each in box] == [
        ("first", "Greet.", True),
        ("second", "Hail.", False),
        ("greet", "Greet.", False),
    ]
    assert box.call("second").text == "you"


class Report(BaseModel):
    data: Any


def test_data_inside_a_model_and_labels_that_look_like_row_numbers():
    frame = pd.DataFrame({"a": [0, 0, 1]})
    report = Report(data=[np.int64(1), frame.dtypes, pd.Series([0, 0, 1]).value_counts(), frame[:1]])
    assert json.loads(returning(report).text) == {"data": [1, {"a": "int64"}, {"0": 2, "1": 1}, table(["a"], [0])]}
    assert "has no JSON form" in returning(Report(data=object())).text


def test_an_open_file_keeps_its_name_and_type(tmp_path):
    (path := tmp_path / "sales.xlsx").write_bytes(b"PK\x03\x04")
    (sheet,) = returning(path.open("rb")).files
    assert (sheet.name, sheet.media_type.endswith("spreadsheetml.sheet")) == ("sales.xlsx", True)
    with tempfile.NamedTemporaryFile(suffix=".md") as written:
        written.write(b"# One\nTwo")
        assert returning(written).files[0].text == "# One\nTwo"
