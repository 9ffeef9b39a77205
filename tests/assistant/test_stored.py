"""A conversation, its store and its settings file, kept in step."""

import asyncio
import os

import pytest
from support.scripted import HANG, Scripted, call, openai_server

from deftool import Toolbox
from deftool.assistant.assembly import open_assistant
from deftool.assistant.commands import Commands
from deftool.assistant.configuring import changeable_settings, configure
from deftool.assistant.conversation import Conversation
from deftool.assistant.display import Display
from deftool.assistant.events import Done, Text
from deftool.assistant.history import to_record
from deftool.assistant.journal import RESUMED_MESSAGES
from deftool.assistant.models.base import Message, ModelError
from deftool.assistant.replay import replay
from deftool.assistant.settings import Settings, SettingsError, save_changes, settings_file
from deftool.assistant.stock import memory
from deftool.assistant.store import Store, StoreError

FACT = "My door code is 4821"


def run(conversation, work):
    async def main():
        async with conversation:
            return await work()

    return asyncio.run(main())


def said(messages):
    return [message.text for message in messages if message.role == "user"]


@pytest.mark.parametrize("by_another_assistant", [False, True])
def test_a_forgotten_fact_never_reaches_the_model_again(by_another_assistant):
    model = Scripted("Hello.", call("remember", fact=FACT), "Noted.", "A fine number.")
    talk = Conversation(Toolbox([memory]), model, store=Store())

    async def work():
        for text in "Good morning", f"Note this: {FACT}", "Is 4821 prime?":
            await talk.answer(text)
        revision = talk.revision
        if by_another_assistant:
            Store().erase_fact(FACT)
        else:
            model.steps += [call("forget", fact=FACT), f"I forgot: {FACT}"]
            assert FACT in (await talk.answer("Forget my code", approve=lambda call: True)).reply
            assert "4821" not in str(talk.messages)
        await talk.answer("What is my code?")
        await talk.answer("Thanks")
        assert talk.revision == revision + 1

    run(talk, work)
    assert "4821" not in str(model.requests[-2].messages) and b"4821" not in Store().path.read_bytes()
    assert said(talk.messages) == ["Good morning", "Is [forgotten] prime?", "What is my code?", "Thanks"]


def test_any_conversation_is_reopened_or_deleted():
    talk = Conversation(model=Scripted(), store=(store := Store()))

    async def work():
        await talk.answer("First")
        first = talk.id
        await talk.new()
        await talk.answer("Second")
        second = talk.id
        await talk.resume(first)
        await talk.answer("Again")
        assert said(talk.messages) == ["First", "Again"]
        await talk.delete(second)
        with pytest.raises(StoreError, match="no longer stored"):
            await talk.resume(second)
        assert [each.id for each in store.conversations()] == [talk.id] == [first]
        await talk.delete(first)
        assert talk.messages == store.conversations() == [] and talk.id != first

    run(talk, work)


def test_resuming_reads_only_the_latest_turns():
    turns = [Message(role=role, text=str(n)) for n in range(RESUMED_MESSAGES) for role in ("user", "assistant")]
    Store().add_messages("long", map(to_record, turns))
    talk = Conversation(store=Store())
    run(talk, talk.resume)
    assert talk.messages == turns[-RESUMED_MESSAGES:]


def test_a_replay_shows_how_a_turn_ended_without_the_note_for_the_model():
    talk = Conversation(model=Scripted(["Once upon", HANG], ["Twice", ModelError("Lost.")]))

    async def work():
        async for _ in talk.ask("A story"):
            talk.stop()
        await talk.answer("Another")

    run(talk, work)
    shown = [each.stopped if isinstance(each, Done) else getattr(each, "text", each) for each in replay(talk.messages)]
    assert shown == ["A story", "Once upon", True, "Another", "Twice", "This answer was not finished.", False]


def test_new_settings_reach_the_model_and_the_stock_tools_and_the_next_run():
    settings_file().write_text('# Mine.\nname = "Ada"  # After the countess.\n')
    with (
        openai_server(call("calculate", expression="1+1"), "Two.", call("calculate", expression="2+2")) as server,
        open_assistant(Toolbox(), Settings(name="Ada", model=server.url)) as talk,
    ):

        async def work():
            before = await talk.answer("Add")
            await configure(talk, {"name": " Zoë ", "units": "Imperial", "home_town": "Tromsø"})
            return before, await talk.answer("Add")

        before, after = run(talk, work)
    assert [done.calls[0].result.actions[0].split()[0] for done in (before, after)] == ["Ada", "Zoë"]
    assert all(word in server.requests[-1]["messages"][0]["content"] for word in ("Zoë", "imperial", "Tromsø"))
    assert Settings.load() == Settings(name="Zoë", units="imperial", home_town="Tromsø")
    assert settings_file().read_text("utf-8").startswith('# Mine.\nname = "Zoë"  # After the countess.\n')


def test_a_model_that_cannot_answer_is_refused_and_nothing_changes(nowhere):
    talk = Conversation(model=Scripted("Still me."), settings_file=settings_file())
    with openai_server([404, "model 'qwen33' not found"], "OK.", "New me.") as server:

        async def work():
            for wrong, why in (
                ("llama3", "ollama:NAME"),
                (f"{nowhere}#x", "Cannot reach"),
                (f"{server.url}#x", "qwen33"),
            ):
                with pytest.raises(ModelError, match=why):
                    await configure(talk, {"model": wrong, "name": "Ada"})
            assert (await talk.answer("Who?")).reply == "Still me." and not settings_file().exists()
            assert changeable_settings(talk)["name"] == "Miles"
            await configure(talk, {"model": f"{server.url}#right"})
            return [event.text async for event in talk.ask("Who?") if isinstance(event, Text)]

        assert "".join(run(talk, work)) == "New me."
    assert Settings.load().model == f"{server.url}#right"


@pytest.mark.parametrize(
    ("key", "value", "why"),
    [
        ("name", " ", "cannot be empty"),
        ("name", "A\nB", "one line"),
        ("name", "\ud83d", "one line"),
        ("home_town", "x" * 201, "at most 200"),
        ("units", "celsius", '"metric" or "imperial"'),
        ("mcp_servers", "x.json", "cannot be changed here"),
    ],
)
def test_a_wrong_value_is_refused(key, value, why):
    talk = Conversation(settings_file=settings_file())
    with pytest.raises(SettingsError, match=why):
        run(talk, lambda: configure(talk, {key: value}))
    assert talk.settings == Settings() and not settings_file().exists()


@pytest.mark.parametrize("key", ["max_tools", "mcp_servers", "load", "colour"])
def test_emptying_a_setting_that_cannot_be_changed_is_refused(key, capsys):
    talk = Conversation()
    assert not run(talk, lambda: Commands(talk, Display()).obey(f'/set {key} ""'))
    assert "cannot be changed here" in capsys.readouterr().err


def test_a_models_file_is_saved_so_that_it_is_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("deftool.assistant.conversation.open_model", lambda name: Scripted())
    for name in "mine.gguf", "local":
        (tmp_path / name).touch()
    for typed, saved in ("mine.gguf", str(tmp_path / "mine.gguf")), ("local", "local"), ("owner/repo", "owner/repo"):
        asyncio.run(configure(Conversation(settings_file=settings_file()), {"model": typed}))
        assert Settings.load().model == saved


def test_a_file_that_was_broken_meanwhile_is_left_alone():
    settings_file().write_text("name = Ada")
    talk = Conversation(settings_file=settings_file())
    with pytest.raises(SettingsError, match=r"holds for this run, but was not saved.*line 1"):
        run(talk, lambda: configure(talk, {"units": "imperial"}))
    assert (talk.settings.units, settings_file().read_text()) == ("imperial", "name = Ada")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_saving_keeps_the_file_as_its_editor_wrote_it(encoding, end):
    settings_file().write_bytes(f"# Zoë's{end}home_town = 'Oslo' # for now{end}{end}# The end".encode(encoding))
    save_changes(settings_file(), {"home_town": "St John's", "model": 'C:\\my "best".gguf'})
    lines = ["# Zoë's", 'home_town = "St John\'s" # for now', "", "# The end", 'model = "C:\\\\my \\"best\\".gguf"', ""]
    assert settings_file().read_bytes() == end.join(lines).encode(encoding)


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_follows_a_link_keeps_the_mode_and_is_whole_or_absent(tmp_path, monkeypatch):
    (real := tmp_path / "dotfile.toml").write_text('name = "Ada"\n')
    real.chmod(0o640)
    settings_file().symlink_to(real)
    save_changes(settings_file(), {"name": "Al"})

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_changes(settings_file(), {"name": "Bo"})
    assert settings_file().is_symlink() and list(tmp_path.iterdir()) == [real]
    assert (real.read_text(), real.stat().st_mode & 0o777) == ('name = "Al"\n', 0o640)
