"""The stock tools as the assistant and the command line run them: in workers."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.docs import blocks
from support.services import HomeAssistant

from deftool.assistant import stock
from deftool.assistant.settings import Settings, settings_file
from deftool.assistant.stock import due_timers, load_stock
from deftool.assistant.store import Store
from deftool.plugins import check


def test_runs_with_the_settings_that_it_is_given(monkeypatch):
    with HomeAssistant() as home:
        home.add("switch.kettle", "Kettle", "off")
        monkeypatch.setenv("HOME_ASSISTANT_TOKEN", home.token)
        with load_stock(Settings(name="Ada", units="imperial", home_town="Oslo", home_assistant_url=home.url)) as box:
            assert [*box.problems, *check(box)] == []
            assert all({"read_only", "open_world"} <= {*each.hints} for each in box.tools)
            weather = box.call("get_weather")
            assert "Fahrenheit" in weather.text
            assert weather.actions == ["Ada is finding the weather in Oslo…"]
            assert box.call("switch_device", {"name": "kettle", "state": "on"}).text == "Kettle is on."
            assert box.call("control_door_or_alarm", {"name": "door", "action": "unlock"}).error == "denied"


def test_a_timer_outlives_its_worker_and_home_assistant_needs_its_token(monkeypatch, caplog):
    monkeypatch.delenv("HOME_ASSISTANT_TOKEN", raising=False)
    with HomeAssistant() as home, load_stock(Settings(home_assistant_url=home.url)) as box:
        assert "switch_device" not in box
        assert "HOME_ASSISTANT_TOKEN" in caplog.text
        assert box.call("set_timer", {"seconds": 1}).ok

    async def first_ring():
        return await anext(due_timers())

    assert asyncio.run(first_ring()).startswith("Your 1 second timer is done.")


@pytest.mark.parametrize(
    ("file", "name", "arguments", "answer"),
    [
        ("calculator.py", "calculate", '{"expression": "6 x 7"}', "The answer is 42."),
        ("weather.py", "get_weather", "{}", "In Oslo, Norway"),
    ],
)
def test_a_copy_of_a_file_is_an_ordinary_plugin(tmp_path, file, name, arguments, answer):
    settings_file().write_text('home_town = "Oslo"')
    (tmp_path / file).write_bytes(Path(stock.__file__).with_name(file).read_bytes())
    command = [sys.executable, "-m", "deftool", "call", tmp_path / file, name, arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"})
    assert done.stdout.startswith(answer), done.stderr
    assert "Miles is " in done.stderr


def test_importing_them_loads_nothing_heavy():
    files = "calculator, clock, home, memory, weather, wikipedia"
    script = f"import sys; from deftool.assistant.stock import {files}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"httpx", "snowballstemmer", "numpy", "pint", "dateutil", "websockets"} & set(loaded)


def test_the_examples_in_the_docs(capsys):
    Store().add_messages("a", [{"role": "user", "text": "Hello"}])
    for example in blocks("stock-tools.md"):
        exec(example, {})
    assert capsys.readouterr().out.startswith("The answer is 12.\nHello ")
