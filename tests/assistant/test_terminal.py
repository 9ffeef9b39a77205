"""What the terminal shows, its commands, and the ways in which it ends."""

import os
import re
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scripted import HANG, call, openai_server
from support.terminal import CHAT, on_posix, rendered, terminal

from deftool import Call, File, Result
from deftool.assistant.display import Display
from deftool.assistant.events import Done, Returned, Text
from deftool.assistant.settings import Settings, settings_file
from deftool.assistant.store import Store
from deftool.assistant.wrapping import Wrapper

PLUGIN = '''
from deftool import tool

@tool
def pay() -> str:
    """Pay the rent. It is due monthly."""
    return "Paid."

@tool(confirm=True)
def unlock() -> str:
    """Unlock the door."""
    return "Open."
'''
DONE = Done(heard="", reply="", calls=(), seconds=0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(PLUGIN, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONUTF8", "1")


def stored():
    return str(Store().messages(Store().last_conversation()))


@given(st.lists(st.text("abcé", min_size=1, max_size=19), min_size=1, max_size=40), st.integers(1, 30))
def test_no_word_is_split_or_lost_however_the_text_arrives(words, step):
    text, wrapper = " ".join(words), Wrapper(20)
    lines = rendered("".join(wrapper.feed(text[at : at + step]) for at in range(0, len(text), step)), 20)
    assert " ".join(lines).split() == words
    assert lines == Wrapper(20).feed(text).replace(" \n", "\n").split("\n")


def test_an_address_stays_in_one_piece_and_wide_characters_take_two_columns():
    address = "https://example.org/" + "a" * 30
    assert Wrapper(20).feed(f"See {address} now").split() == ["See", address, "now"]
    assert Wrapper(20).feed("日本語" * 4).split("\n") == ["日本語" * 3, "日本語"]
    assert Wrapper(20, indent=2).feed("  one two three four five") == "  one two three \n  four five"


@pytest.mark.parametrize(
    ("pieces", "status"),
    [
        (["Which timer?"], ""),
        (["Which ", "timer?"], ""),
        (["Done. Which timer?"], ""),
        (["Which ", "one?"], "  cancel: Which timer?\n"),
        ([], "  cancel: Which timer?\n"),
    ],
)
def test_a_tools_question_is_printed_once(capsys, pieces, status):
    display, result = Display(), Result(text="Which timer?", error="failed")
    for event in Returned(call=call("cancel"), result=result), *(Text(text=piece) for piece in pieces), DONE:
        display.show(event)
    printed = capsys.readouterr()
    assert (printed.out.strip(), printed.err) == ("".join(pieces), status)


def test_a_file_is_named(capsys):
    result = Result(text="Here.", files=(File(data=bytes(12_345), name="re\x1bport.pdf"),))
    Display().show(Returned(call=Call(name="export", arguments={}), result=result))
    assert capsys.readouterr().err == "  export gave the file re\\x1bport.pdf (application/pdf, 12.3 kB).\n"


@on_posix
def test_the_welcome_a_long_reply_a_typed_yes_and_exit():
    reply = " ".join(f"word{number}" for number in range(60))
    with openai_server(reply, call("unlock"), "It is open.") as server, terminal(server) as screen:
        screen.expect(r"Try:\s+Pay the rent\s+Set a timer.*Plugins:\s.*plugin\.py.*Settings:\s.*settings\.toml")
        screen.say("Talk")
        lines = rendered(screen.expect(r"Miles: .*word59")[0].decode())
        assert len(lines) > 3 and " ".join(lines) == f"Miles: {reply}"
        screen.say("Open up")
        screen.expect("Allow unlock")
        screen.type("Yes, please.\r")
        screen.say("Exit")
        assert screen.process.wait(60) == 0 and len(server.requests) == 3 and "Open." in stored()


@on_posix
def test_conversations_are_listed_reopened_and_deleted():
    for number in range(20):
        Store().add_messages(f"old {number}", [{"role": "user", "text": f"Old talk number {number}"}])
    with openai_server(["Once upon", HANG], "Two.") as server, terminal(server, "--no-stock") as screen:
        screen.say("Tell me a story")
        screen.expect("upon")
        screen.type("\x03")
        screen.say("/new")
        screen.say("/open 1")
        screen.expect("not a number in the list")
        screen.say("/history")
        screen.expect(r" 1 .*Tell me a story.*15 .*number 6\b.*/history more")
        screen.say("/history more")
        screen.expect(r"16 .*number 5\b.*21 .*number 0\b")
        screen.say("/open 1")
        screen.expect("You: Tell me a story.*Once upon.*Stopped.")
        screen.say("Go on")
        screen.expect("Two.")
        assert len(server.requests[-1]["messages"]) == 4 and b"The user stopped" not in screen.all
        for answer, outcome, left in ("\r", "Nothing was erased", 21), ("y\r", "Erased", 19):
            screen.say("/delete 1, 21")
            screen.expect('Erase "Tell me a story", "Old talk number 0"')
            screen.type(answer)
            screen.expect(outcome)
            assert len(Store().conversations()) == left
        screen.say("Hello")
        screen.expect("The script has ended.")
        assert len(server.requests[-1]["messages"]) == 2


@on_posix
def test_settings_are_changed_and_saved_and_a_wrong_model_is_not():
    settings_file().write_text("# Mine.\n")
    with openai_server([404, "No such model"], "Hello.") as server, terminal(server, "--no-stock") as screen:
        for line, outcome in [
            (f"/model {server.url}#typo", "No such model"),
            ("/set name Ada", "name is now Ada. Saved."),
            ('/set home town = "San José"', "home_town is now San José"),
            ("/set units kelvin", '"metric" or "imperial"'),
            ("/set name", "Give the new value"),
            ("/settings", "model .*#scripted.*name +Ada.*units +metric"),
            ("Hi", "Ada: .*Hello."),
            (f"/model {server.url}#right", "Saved."),
        ]:
            screen.say(line)
            screen.expect(outcome)
    assert Settings.load() == Settings(name="Ada", home_town="San José", model=f"{server.url}#right")
    assert settings_file().read_text().startswith("# Mine.\n")


def test_a_script_can_reopen_and_leave_and_its_model_is_not_saved():
    with openai_server("One.", "Two.") as server:
        script = f"First\n/new\n/history\n/open 1\n/model {server.url}#other\nSecond\nexit\nThird\n"
        line = [*CHAT, "--model", server.url, "--no-stock"]
        run = subprocess.run(line, input=script, capture_output=True, encoding="utf-8", timeout=120)
    assert (run.stdout, run.returncode) == ("One.\nTwo.\n", 0) and not settings_file().exists()
    assert (server.requests[-1]["model"], len(server.requests[-1]["messages"])) == ("other", 4)


@on_posix
@pytest.mark.parametrize("how", ["close", "SIGTERM"])
def test_a_running_turn_is_saved_when_the_terminal_closes_or_the_process_is_told_to_end(how):
    status = 128 + (signal.SIGHUP if how == "close" else signal.SIGTERM)
    with openai_server(call("pay"), ["It is", HANG]) as server, terminal(server, "--no-stock", status=status) as screen:
        screen.say("Pay the rent")
        screen.expect("It is")
        screen.close() if how == "close" else screen.process.terminate()
        screen.process.wait(60)
    assert re.search("Pay the rent.*Paid.*It is", stored())


def test_descriptor_0_is_free_while_piped_input_is_awaited():
    program = """
import asyncio, os
from deftool.assistant.console import stdin_lines

async def main():
    async for line in stdin_lines():
        await asyncio.sleep(0.2)
        import numpy
        print(line.strip(), os.read(0, 1), flush=True)

asyncio.run(main())
"""
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], text=True, env=os.environ, **pipes) as process:
        for word in "one", "two":
            print(word, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{word} b''\n"
