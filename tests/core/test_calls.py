import asyncio
import dataclasses
import datetime as dt
import enum
import io
import itertools
import json
import sqlite3
import sys
import threading
from decimal import Decimal
from typing import Any, Literal

import numpy
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel
from support.core import call, taking

from deftool import Call, Image, Limits, Toolbox, ToolError, tool


class Frame(BaseModel):
    width: float
    colour: str = "oak"


class Open(BaseModel, extra="allow"):
    a: int


class Tree(BaseModel):
    child: "Tree | None" = None


@pytest.mark.parametrize(
    ("annotation", "sent", "value"),
    [
        (int, '"5"', 5),
        (int, "5.0", 5),
        (int, "12345678901234567891.0", 12345678901234567891),
        (float, '"0.5"', 0.5),
        (bool, '"False"', False),
        (Literal[1, 2], '"2"', 2),
        (Literal["up"], r'"\"up\""', "up"),
        (list[int], '"[1, \\"2\\"]"', [1, 2]),
        (Frame, '"{\\"width\\": 3}"', Frame(width=3)),
        (Frame, '{"width": 3, "colour": null}', Frame(width=3)),
        (Open, '{"a": 1, "b": 2}', Open(a=1, b=2)),
        (str | None, '"[1]"', "[1]"),
        (str | list[int], '"[1]"', "[1]"),
        (dict[str, int], '[{"key": "a", "value": 1}]', {"a": 1}),
        (tuple[int, str], '{"item_0": 1, "item_1": "a"}', (1, "a")),
        (dict[str, int] | tuple[int, str], '{"item_0": 1, "item_1": "5"}', (1, "5")),
        (Decimal, "0.1234567890123456789012", Decimal("0.1234567890123456789012")),
        (Any, '"NaN"', "NaN"),
    ],
)
def test_what_has_one_meaning_is_repaired(annotation, sent, value):
    f = taking(annotation)
    assert call(f, f'{{"x": {sent}}}').ok
    assert (f.seen, type(f.seen)) == (value, type(value))


@pytest.mark.parametrize(
    ("annotation", "text", "message"),
    [
        (int, '{"x": true}', "x: expected an integer, got true"),
        (int, '{"x": 7.5}', "x: expected an integer, got 7.5"),
        (int, '{"x": "1_000"}', "expected an integer"),
        (float, '{"x": true}', "expected a number"),
        (float, '{"x": NaN}', "NaN"),
        (float, '{"x": "NaN"}', "expected a number"),
        (float, '{"x": 1e999}', "finite"),
        (Frame, '{"x": {"width": -Infinity}}', "finite"),
        (Frame, '{"x": {"width": 1%s}}' % ("0" * 400), "expected a number"),
        (dict, '{"x": {"a": NaN}}', "finite"),
        (bool, '{"x": 1}', "expected true or false"),
        (bool, '{"x": "yes"}', "expected true or false"),
        (str, '{"x": 5}', "expected a string"),
        (dt.datetime, '{"x": "2024"}', "a date and time such as"),
        (Literal["up", "down"], '{"x": "left"}', 'expected one of "up", "down"'),
        (int, '{"x": 1, "xx": 2}', 'xx: unknown name; did you mean "x"?'),
        (list[Frame], '{"x": [{"width": 1, "color": "red"}]}', 'x[0].color: unknown name; did you mean "colour"?'),
        (dict[str, int], '{"x": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]}', "twice"),
        (int, '{"x": 1', "not valid JSON"),
        (str, '{"x": "cut', "not valid JSON"),
        (str, '{"x": "\\ud800"}', "not JSON data"),
        (int, "[1]", "expected an object"),
        (int, "", "x: missing; expected an integer"),
        (Any, '{"x": %s}' % ("[" * 101 + "]" * 101), "100 levels"),
        (Any, '{"x": %s}' % ("[" * 10_000 + "]" * 10_000), "100 levels"),
        (Tree, '{"x": %s}' % ('{"child":' * 120 + "null" + "}" * 120), "100 levels"),
        (str, '{"x": "%s"}' % ("é" * 2_200_000), "limit is 4,194,304"),
        (list[int], json.dumps({"x": ["a" * 1000] * 1000}), "and more"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_rest_is_refused_before_the_function_runs(annotation, text, message):
    f = taking(annotation)
    result = call(f, text)
    assert result.error == "invalid_arguments"
    assert message in result.text
    assert len(result.text) < 700
    assert not hasattr(f, "seen")


def test_the_deepest_arguments_allowed_are_repaired_too():
    assert call(taking(Tree), '{"x": %s}' % ('{"child":' * 98 + '"{}"' + "}" * 98)).ok


def test_null_means_the_default_only_where_none_is_excluded():
    for annotation, value in ((int, 3), (int | None, None)):
        f = taking(annotation, 3)
        assert call(f, {"x": None}).ok
        assert f.seen == value


@pytest.mark.parametrize("arguments", [None, "", " ", "null", "{}", {}, b"{}", '"{}"'])
def test_empty_arguments(arguments):
    assert Toolbox([taking(int, 3)]).call("f", arguments).ok


def test_a_mapping_is_checked_like_text():
    box, loop = Toolbox([taking(Any)]), []
    loop.append(loop)
    for bad in (float("nan"), object(), loop):
        assert box.call("f", {"x": bad}).error == "invalid_arguments"


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["width", "key", "value", "item_0"]), inner),
)


@given(
    st.text() | st.binary() | st.dictionaries(st.sampled_from("abcde"), json_values).map(json.dumps), st.integers(0, 3)
)
def test_no_arguments_make_call_raise(text, cut):
    def f(a: int = 0, b: Frame | None = None, c: tuple[int, Decimal] = (), d: dict[str, Tree] = {}, e: Any = 0): ...

    assert Toolbox([f]).call("f", text[: len(text) - cut]).error in (None, "invalid_arguments")


def test_unknown_tools():
    box = Toolbox([tool(lambda: 1, name="weather")])
    assert box.call("wether").text == 'There is no tool called "wether"; did you mean "weather"?'
    assert box.call(["x"]).error == box.call("x" * 10**6).error == "unknown_tool"


def returning(value, **options):
    return Toolbox([tool(lambda: value, name="f")], **options).call("f")


class State(enum.StrEnum):
    PAID = "paid"


@dataclasses.dataclass
class Bill:
    due: dt.date
    state: State


def rows():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("select 1 as a").fetchall()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('say "é"', 'say "é"'),
        ("", "(empty)"),
        (None, "null"),
        ("half \ud800", "half ?"),
        (b"text", "text"),
        ({"a": {1}, 2: (Decimal("1.10"), "NaN")}, '{"a":[1],"2":["1.10","NaN"]}'),
        (
            {dt.date(2025, 3, 1): Bill(dt.date(2025, 3, 1), State.PAID)},
            '{"2025-03-01":{"due":"2025-03-01","state":"paid"}}',
        ),
        ([Frame(width=1), range(2), {"a": 1}.keys(), iter([1])], '[{"width":1.0,"colour":"oak"},[0,1],["a"],[1]]'),
        ({"mean": numpy.float32(0.5), "all": numpy.arange(2)}, '{"mean":0.5,"all":[0,1]}'),
        (rows(), '[{"a":1}]'),
    ],
)
def test_results_are_text_or_json(value, text):
    assert returning(value).text == text


def circular():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"a": [object()]}, "result['a'][0] has no JSON form: it is of type object"),
        (b"\xff\xfe", "neither text nor an image"),
        (circular(), "contains itself"),
        (Frame, "no JSON form"),
        (itertools.repeat("x" * 1000), "over the limit"),
        ("x" * (17 * 2**20), "over the limit of 16,777,216 bytes"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_result_with_no_json_form_is_a_clear_failure(value, message):
    result = returning(value)
    assert (result.error, result.value) == ("failed", None)
    assert message in result.text


def test_long_text_is_cut_with_a_note():
    result = returning("x" * 200_000)
    assert (result.ok, len(result.text), len(result.value)) == (True, 100_000, 200_000)
    assert result.text.endswith("200,000 characters.]")
    assert len(returning("x" * 500, limits=Limits(text_characters=100)).text) == 100


def test_images_stay_images():
    picture = PIL.Image.new("RGB", (2, 2))
    picture.save(jpeg := io.BytesIO(), "JPEG")
    assert returning(picture).images[0].media_type == "image/png"
    assert returning(jpeg.getvalue()).images == returning(Image(data=jpeg.getvalue())).images
    result = returning({"chart": jpeg.getvalue()})
    assert (result.text, result.images[0].data) == ('{"chart":"[image 1: image/jpeg]"}', jpeg.getvalue())


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ValueError("no such city"), "ValueError: no such city"),
        (ToolError("Ask again."), "Ask again."),
        (SystemExit(3), "SystemExit: the code called exit(3)"),
        (asyncio.CancelledError(), "CancelledError"),
        (Unprintable(), "Unprintable"),
        (ExceptionGroup("tasks", [KeyError("a")]), "ExceptionGroup: KeyError: 'a'"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_failure_is_a_result(error, text):
    def f():
        raise error

    async def g():
        raise error

    assert (call(f).error, call(f).text) == (call(g).error, call(g).text) == ("failed", text)


def test_secrets_are_masked_in_the_result_and_the_log(monkeypatch, caplog):
    monkeypatch.setenv("WEATHER_API_KEY", "s3cr/et+val")
    secrets = ["s3cr/et+val", "s3cr%2Fet%2Bval", "hunter2", "abcdef1", "tok.en1234"]

    def f():
        raise OSError("{} {} postgres://me:{}@db/x https://a.test/?q=Oslo&apiKey={} Bearer {}".format(*secrets))

    text = call(f).text
    assert "q=Oslo" in text
    assert "Traceback" in caplog.text
    assert not [secret for secret in secrets if secret in text + caplog.text]


def test_ctrl_c_and_cancellation_pass_through():
    def interrupted():
        raise KeyboardInterrupt

    async def slow():
        await asyncio.sleep(100)

    box = Toolbox([interrupted, slow])
    with pytest.raises(KeyboardInterrupt):
        box.call("interrupted")
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(box.acall("slow"), 0.01))


async def agree(call):
    return True


@pytest.mark.parametrize(
    ("approve", "error"),
    [
        (None, "denied"),
        (lambda call: "no", "denied"),
        (lambda call: 1 / 0, "denied"),
        (lambda call: True, None),
        (agree, None),
    ],
)
def test_approval(approve, error):
    f = tool(taking(int), confirm=True)
    assert call(f, {"x": 1}, approve=approve).error == error
    assert hasattr(f, "seen") == (error is None)


def test_the_approver_sees_checked_arguments_only():
    asked = []
    box = Toolbox([tool(taking(int), confirm=True)], approve=asked.append)
    assert box.call("f", '{"x": "a"}').error == "invalid_arguments"
    box.call("f", '{"x": "5"}', call_id="c")
    assert asked == [Call(name="f", arguments={"x": 5}, id="c")]


def test_acall_runs_sync_tools_side_by_side_off_the_loop():
    barrier = threading.Barrier(8, timeout=30)
    box = Toolbox([tool(lambda: barrier.wait(), name="f")])
    results = asyncio.run(box.acall_all([Call(name="f", arguments="")] * 8))
    assert sorted(result.value for result in results) == list(range(8))


def test_sync_calls_of_async_tools_share_a_loop_and_work_inside_one():
    async def inner():
        return id(asyncio.get_running_loop())

    async def outer():
        return box.call("inner").ok

    box = Toolbox([inner, outer])
    assert box.call("inner").value == box.call("inner").value
    assert box.call("outer").value is asyncio.run(outer()) is True


def test_a_toolbox_leaves_stdout_alone(capsys):
    before = sys.stdout
    assert Toolbox([tool(lambda: print("[Miles is here]"), name="f")]).call("f").actions == []
    assert (sys.stdout, capsys.readouterr().out) == (before, "[Miles is here]\n")
