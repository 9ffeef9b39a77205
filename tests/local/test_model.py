"""The conversation loop on the small real model. It is too small to judge by, so the requests are easy ones."""

import asyncio
import json
import subprocess
import sys
from contextlib import aclosing

import psutil
import pytest
from support.docs import ROOT, blocks
from support.small_model import SMALL_MODEL, small_model

from deftool import Call, Result, Toolbox, load
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Text
from deftool.assistant.models.base import Message, ModelError, Request
from deftool.assistant.models.local import LocalModel
from deftool.assistant.models.local.server import LlamaServer

pytestmark = pytest.mark.models
PLUGIN = ROOT / "examples" / "plugin.py"


@pytest.fixture(scope="module")
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture(scope="module")
def box():
    with load(PLUGIN) as box:
        yield box


@pytest.fixture(scope="module")
def model(run):
    model = LocalModel(small_model())
    yield model
    run(model.close())


@pytest.fixture
def talk(box, model):
    return Conversation(box, model)


def made(done):
    return [(each.call.name, each.call.arguments) for each in done.calls]


def engines():
    return [child for child in psutil.Process().children() if "engine.py" in " ".join(child.cmdline())]


def test_a_request_reaches_the_plugin_and_its_sentence_is_the_reply(run, talk):
    done = run(talk.answer("Split 84 between 3 people"))
    assert made(done) == [("split_bill", {"total": 84, "people": 3})]
    assert done.reply == "Each person pays 28.00."


def test_a_follow_up_keeps_the_earlier_arguments(run, talk):
    run(talk.answer("Split 84 between 3 people"))
    assert run(talk.answer("And between 4 people?")).reply == "Each person pays 21.00."


def test_a_finished_turn_is_read_before_the_next_one_needs_it(run, talk, monkeypatch):
    read, next_tokens, ahead, asked = LlamaServer.read, LlamaServer.next_tokens, asyncio.Queue(), []

    async def read_and_tell(self, prompt):
        await read(self, prompt)
        ahead.put_nowait(prompt.rest)

    async def note_and_ask(self, prompt, **options):
        asked.append(prompt.rest)
        return await next_tokens(self, prompt, **options)

    run(talk.answer("Split 84 between 3 people"))
    monkeypatch.setattr(LlamaServer, "read", read_and_tell)
    monkeypatch.setattr(LlamaServer, "next_tokens", note_and_ask)
    history = run(ahead.get())
    run(talk.answer("And between 4 people?"))
    assert "split_bill(total=84, people=3)" in history
    assert asked[0] == f"{history}User: And between 4 people?\nCall:"


@pytest.mark.parametrize("text", ["Hello", "Don't roll a die"])
def test_talk_is_answered_without_a_call(run, talk, text):
    done = run(talk.answer(text))
    assert (done.calls, done.error) == ((), None)
    assert done.reply


def after(box, text, *rounds):
    messages = [Message(role="user", text=text)]
    for call, result in rounds:
        messages += [Message(role="assistant", calls=(call,)), Message(role="tool", results=((call, result),))]
    return Request(system="Be brief.", messages=messages, tools=box.tools, fixed_tools=len(box))


async def reply(model, request):
    return [piece async for piece in model.reply(request)][-1]


def test_the_sentences_of_two_rounds_are_both_said(run, box, model):
    calls = Call(name="split_bill", arguments={"total": 84, "people": 3}), Call(name="roll_die", arguments={})
    rounds = [(call, box.call(call.name, call.arguments)) for call in calls]
    answer = run(reply(model, after(box, "Split 84 between 3 people, then roll a die", *rounds)))
    assert answer.text.startswith("Each person pays 28.00. You rolled")


def test_a_question_from_a_tool_goes_to_the_user(run, box, model):
    question = Result(text="Do you mean the red die or the blue one?", error="failed", actions=[])
    request = after(box, "Roll a die", (Call(name="roll_die", arguments={}), question))
    assert run(reply(model, request)).text == question.text


def test_a_denied_call_is_reported_as_that(run, box, model):
    call = Call(name="clear_shopping_list", arguments={})
    answer = run(reply(model, after(box, "Clear the list", (call, box.call(call.name)))))
    assert answer.text == "All right, I did not do that."


def test_data_is_put_into_words(run, box, model):
    data = Result(text='["milk"]', actions=[])
    request = after(box, "Add milk", (Call(name="add_to_shopping_list", arguments={"item": "milk"}), data))
    answer = run(reply(model, request))
    assert "milk" in answer.text.lower()
    assert answer.text != data.text


def test_with_no_tools_it_only_talks(run, model):
    answer = run(reply(model, after(Toolbox(), "Roll a die")))
    assert answer.text
    assert not answer.calls


def test_a_stopped_turn_leaves_the_model_usable(run, talk):
    async def interrupt():
        async with aclosing(talk.ask("Hello")) as events:
            async for event in events:
                if isinstance(event, Text):
                    break

    run(interrupt())
    run(talk.new())  # So small a model is thrown by any turn before.
    assert run(talk.answer("Split 84 between 3 people")).reply == "Each person pays 28.00."


def test_a_model_that_died_starts_again(run, talk):
    run(talk.warm())
    for engine in engines():
        engine.kill()
        engine.wait()
    assert run(talk.answer("Split 84 between 3 people")).reply == "Each person pays 28.00."


@pytest.mark.parametrize(("name", "message"), [("absent.gguf", "no file"), ("broken.gguf", "Could not load")])
def test_a_bad_file_is_one_line_and_leaves_no_process(run, tmp_path, capfd, name, message):
    (tmp_path / "broken.gguf").write_bytes(b"GGUF" + bytes(9))
    before = engines()
    with pytest.raises(ModelError, match=message) as raised:
        run(LocalModel(str(tmp_path / name)).warm(Request(system="")))
    assert "\n" not in str(raised.value)
    assert engines() == before
    assert capfd.readouterr() == ("", "")


def chat(*options):
    command = [sys.executable, "-m", "deftool", "chat", PLUGIN, "--json", *options]
    ran = subprocess.run(command, input="Split 84 between 3 people\n", capture_output=True, encoding="utf-8")
    assert json.loads(ran.stdout)["reply"] == "Each person pays 28.00."
    return ran.stderr


def test_the_command_prints_nothing_of_llama_cpp():
    stderr = chat("--no-stock", "--model", small_model())
    assert [line.strip() for line in stderr.splitlines() if not line.startswith(("Loading", "Downloading"))] == [
        "split_bill(total=84, people=3)",
        "Miles is splitting 84 between 3…",
    ]


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_the_default_model_answers_through_the_example_plugin():
    assert "Miles is splitting" in chat()


def test_the_example_in_the_docs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    (code,) = blocks("local-model.md")
    assert SMALL_MODEL in code
    exec(code, {})
    assert capsys.readouterr().out == "Each person pays 28.00.\n"
