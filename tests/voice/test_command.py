"""The whole command, on files and on a stand-in for the sound card."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.docs import ROOT
from support.scripted import Scripted, call, openai_server
from support.speech import recognizer, recording, write_wav

from deftool.assistant import voice
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Notice
from deftool.assistant.language.wake import words
from deftool.assistant.settings import Settings
from deftool.assistant.voice.audio import RATE, AudioError, Resampler, read_wav, to_samples

pytestmark = pytest.mark.models


def test_speech_reaches_a_plugin_and_speech_comes_back(tmp_path):
    talk = ["Miles, add rice to the shopping list.", "Miles away, it rained.", "Miles, clear the list.", "Yes, please."]
    write_wav(tmp_path / "in.wav", *(part for text in talk for part in (text, 1)), rate=44100, channels=2)

    def heard_item(body):
        return call("add_to_shopping_list", item=words(body["messages"][-1]["content"].split("Add ")[1])[0])

    def result(body):
        return body["messages"][-1]["content"]

    with openai_server(heard_item, result, call("clear_shopping_list"), result) as server:
        command = [sys.executable, "-m", "deftool", "chat", ROOT / "examples/plugin.py", "--model", server.url]
        command += ["--no-stock", "--json", "--voice", "--audio-in", "in.wav", "--audio-out", "out.wav"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    first, second = map(json.loads, ended.stdout.splitlines())
    assert first["calls"] == [{"name": "add_to_shopping_list", "arguments": {"item": "rice"}, "ok": True}]
    assert words(second["heard"]) == ["clear", "the", "list"] and second["calls"][0]["ok"]
    assert "empty" in words(recognizer().transcribe(to_samples(read_wav(tmp_path / "out.wav"))))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.wav", "out.wav"]


class SoundCard:
    """Stands in for sounddevice. Its devices run at 48 kHz, and call back from threads as PortAudio does."""

    class PortAudioError(Exception):
        pass

    def __init__(self, pcm=b"", devices=("input", "output")):
        self.unheard = pcm and Resampler(RATE, 48000)(pcm)
        self.devices, self.played, self.running = devices, bytearray(), 0

    def query_devices(self, kind):
        if kind not in self.devices:
            raise self.PortAudioError("Error querying device -1")
        return {"default_samplerate": 48000.0}

    def RawInputStream(self, rate, frames, *, callback, **_):
        def record():
            block, self.unheard = self.unheard[: 2 * frames], self.unheard[2 * frames :]
            callback(block.ljust(2 * frames, b"\0"), frames, None, None)

        return self.stream(record)

    def RawOutputStream(self, rate, frames, *, callback, **_):
        def play():
            callback(memoryview(block := bytearray(2 * frames)), frames, None, None)
            self.played += block if any(block) else b""

        return self.stream(play)

    @contextmanager
    def stream(self, step):
        def repeat():
            while not closed.wait(0.01):
                step()

        closed, thread = threading.Event(), threading.Thread(target=repeat)
        self.running += 1
        thread.start()
        try:
            yield
        finally:
            closed.set()
            thread.join()
            self.running -= 1


def run(*steps, **options):
    shown = []
    asyncio.run(voice.run(Conversation(model=Scripted(*steps)), Settings(), show=shown.append, **options))
    return " ".join(event.text for event in shown if isinstance(event, Notice))


def test_microphone_to_speaker_leaves_no_file(monkeypatch, tmp_path):
    card = SoundCard(recording("Miles, what time is it?"))
    monkeypatch.setitem(sys.modules, "sounddevice", card)
    monkeypatch.chdir(tmp_path)

    async def talk():
        conversation = Conversation(model=Scripted("Good morning, it is time to get up and go to work."))
        task = asyncio.create_task(voice.run(conversation, Settings()))
        while len(card.played) < 2 * 48000 * 1.5 and not task.done():
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(talk())
    assert "morning" in words(recognizer().transcribe(to_samples(Resampler(48000)(bytes(card.played)))))
    assert card.running == 0
    assert not [*tmp_path.iterdir(), *Path(os.environ["DEFTOOL_HOME"]).iterdir()]


def test_a_microphone_that_gives_only_zeros_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", SoundCard())

    async def notices():
        shown = asyncio.Queue()
        task = asyncio.create_task(voice.run(Conversation(model=Scripted()), Settings(), show=shown.put_nowait))
        while "gives no sound" not in (await asyncio.wait_for(shown.get(), 120)).text:
            assert not task.done()
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(notices())


@pytest.mark.parametrize(
    ("devices", "fix"), [((), "No microphone.*--audio-in"), (("input",), "No speaker.*--audio-out")]
)
def test_a_missing_device_gives_the_fix(monkeypatch, devices, fix):
    monkeypatch.setitem(sys.modules, "sounddevice", SoundCard(devices=devices))
    with pytest.raises(AudioError, match=fix):
        run()


def test_missing_portaudio_gives_the_fix(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(AudioError, match=r"^PortAudio is missing\. Install it: .+$"):
        run()


def test_a_recording_needs_no_speaker_and_says_when_it_asks_nothing(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "sounddevice", SoundCard(devices=()))
    notices = run(audio_in=write_wav(tmp_path / "in.wav", "Good morning."))
    assert "Replies are not spoken" in notices and "No request was heard" in notices


def test_the_output_must_be_another_file_that_can_be_written(tmp_path):
    before = (path := write_wav(tmp_path / "in.wav", 1)).read_bytes()
    with pytest.raises(AudioError, match="would overwrite"):
        run(audio_in=path, audio_out=tmp_path / "." / "in.wav")
    assert path.read_bytes() == before
    with pytest.raises(AudioError, match="Cannot write"):
        run(audio_in=path, audio_out=tmp_path / "no" / "out.wav")
