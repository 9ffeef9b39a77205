"""`timeout` and `serial` in the caller's own process, and the limits that must hold early."""

import asyncio
import logging
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from pydantic_settings import BaseSettings
from support.core import call, taking

from deftool import Call, Toolbox, tool


def test_a_timeout_stops_what_can_be_stopped():
    ended = []

    @tool(timeout=0.05)
    def spins():
        try:
            while True:
                pass
        finally:
            ended.append(1)

    @tool(timeout=0.05)
    async def waits():
        try:
            await asyncio.sleep(1000)
        finally:
            ended.append(1)

    for function in (spins, waits):
        box = Toolbox([function])
        for result in (box.call(box.names[0]), asyncio.run(box.acall(box.names[0]))):
            assert result.error == "timeout"
    while len(ended) < 4:
        time.sleep(0.01)


def test_a_timeout_says_so_when_the_function_goes_on_and_its_turn_lasts():
    release = threading.Event()

    @tool(timeout=0.05, serial=True)
    def waits():
        release.wait()

    box = Toolbox([waits])
    assert "may still be running" in box.call("waits").text
    assert "was not run" in box.call("waits").text
    release.set()
    while not box.call("waits").ok:
        pass


def test_a_timeout_that_is_met_changes_nothing():
    assert call(tool(lambda n=1: [n], name="f", timeout=30), {"n": "2"}).value == [2]
    assert call(tool(lambda: 1 / 0, name="f", timeout=30)).text == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": "5"}, {"timout": 5}])
def test_a_bad_option_is_the_authors_mistake(options):
    with pytest.raises((TypeError, ValueError), match="timeout"):
        tool(**options)


def test_serial_calls_never_overlap_whoever_makes_them():
    inside, seen = [], []

    def miles():
        """Main Function: Yes"""
        inside.append(1)
        time.sleep(0.002)
        seen.append(len(inside))
        inside.pop()

    @tool(serial=True)
    async def later():
        inside.append(1)
        await asyncio.sleep(0.002)
        seen.append(len(inside))
        inside.pop()

    @tool(serial=True)
    def nested():
        return box.call("miles").ok

    async def many():
        return await asyncio.gather(*(box.acall(name) for name in box.names * 5))

    box = Toolbox([miles, later, nested])
    with ThreadPoolExecutor(8) as pool:
        together = pool.submit(asyncio.run, many())
        assert all(result.ok for result in [*pool.map(box.call, box.names * 5), *together.result()])
    assert seen == [1] * 30


def test_a_cancelled_serial_call_keeps_its_turn_until_its_function_ends():
    release, order = threading.Event(), []

    @tool(serial=True)
    def step(n: int):
        order.append(n)
        release.wait()
        order.append(n)

    async def main():
        first, second, third = (asyncio.create_task(box.acall("step", {"n": n})) for n in range(3))
        while not order:
            await asyncio.sleep(0.01)
        first.cancel(), second.cancel()
        await asyncio.sleep(0.05)
        release.set()
        await third

    box = Toolbox([step])
    asyncio.run(main())
    assert order == [0, 0, 2, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize(
    "value",
    [
        "[{'customer': text} for _ in range(100_000)]",
        "{'rows': functools.reduce(lambda part, _: [part, part], range(60), 1)}",
        "functools.reduce(lambda part, _: (part, part), range(60), 1)",
        "Model(parts=[Model(parts=[1] * 10_000)] * 100_000)",
        "[datetime.date.today(), [text] * 100_000]",
    ],
)
def test_a_small_value_with_enormous_json_is_refused_before_that_is_built(value):
    program = f"""
import datetime, functools, resource, pydantic, deftool
resource.setrlimit(resource.RLIMIT_AS, (1500 << 20,) * 2)
Model, text = pydantic.create_model("Model", parts=(list, ...)), "x" * 20_000
print(deftool.Toolbox([deftool.tool(lambda: {value}, name="f")]).call("f").text)
"""
    assert "over the limit" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout


def test_many_choices_and_many_items_are_repaired_without_searching():
    class Counted(str):
        comparisons = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Counted.comparisons += 1
            return str.__eq__(self, other)

    from deftool.schema import repair

    names = [Counted(f"v{number}") for number in range(2000)]
    tagged = [{"type": "object", "properties": {"kind": {"const": name}}, "required": ["kind"]} for name in names]
    for items, values in [
        ({"enum": names}, list(map(str, names))),
        ({"anyOf": [{"const": name} for name in names]}, list(map(str, names))),
        ({"anyOf": tagged}, [{"kind": str(name)} for name in names]),
    ]:
        Counted.comparisons = 0
        assert repair(values, {"type": "array", "items": items}) == values
        assert Counted.comparisons < 10 * len(names)
    assert "one of" in call(taking(list[Literal[tuple(map(str, names))]]), {"x": ["nope"] * 2000}).text


def test_the_log_gets_no_control_character_and_no_secret_from_a_dotenv_file(tmp_path, caplog):
    (tmp_path / "shop.env").write_text('export SHOP_KEY="made-up value" # the key\nDB=postgres://me:made%20up2@db/x')

    class Shop(BaseSettings, env_file=tmp_path / "shop.env", extra="ignore"):
        shop_key: str

    def fails(text: str):
        raise ValueError(f"{text} {Shop().shop_key} made up2")

    with caplog.at_level(logging.WARNING):
        assert call(fails, {"text": "\x1b[2J\r"}).text == "ValueError: \x1b[2J\r *** ***"
    assert "\\x1b[2J\\r *** ***" in caplog.text and "made-up" not in caplog.text


def test_a_serial_call_waits_for_one_that_is_stopping():
    @tool(timeout=0.1, serial=True)
    def f(is_slow: bool):
        try:
            while is_slow:
                time.sleep(0.01)
        finally:
            time.sleep(0.2 * is_slow)

    calls = [Call(name="f", arguments={"is_slow": is_slow}) for is_slow in (True, False)]
    first, second = asyncio.run(Toolbox([f]).acall_all(calls))
    assert (first.error, "was not run" in second.text) == ("timeout", False)


def test_async_tools_may_make_sync_calls_at_any_depth():
    async def count(n: int):
        return n and box.call("count", {"n": n - 1}).value + 1

    box = Toolbox([count])
    assert box.call("count", {"n": 3}).value == 3
