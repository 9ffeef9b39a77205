import base64
import io
import json
import re
import sys
import wave

import pytest
from playwright.sync_api import expect
from support import speech
from support.scripted import call
from support.web import Client

from deftool import tool
from deftool.assistant.voice.audio import Resampler, to_samples

pytestmark = pytest.mark.models

# Keeps each stream that the page opens, to see that it is closed again.
WATCH_STREAMS = """if (navigator.mediaDevices) {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.streams = [];
    navigator.mediaDevices.getUserMedia = async (wanted) => streams[streams.push(await open(wanted)) - 1];
}"""


@pytest.fixture(scope="module")
def browser(launch, tmp_path_factory):
    wav = speech.write_wav(
        tmp_path_factory.mktemp("sound") / "in.wav", 1.5, "What is the weather today?", 3.0, rate=48000
    )
    fake = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream", "--mute-audio"
    with launch(*fake, f"--use-file-for-fake-audio-capture={wav}") as browser:
        yield browser


@pytest.fixture
def steady_voice(monkeypatch):
    """The server says a sentence in the same way on every run, so that it is always heard in the same way."""

    async def load_models(settings):
        return speech.recognizer(settings.name), speech.synthesizer()

    monkeypatch.setattr("deftool.assistant.web.speech.load_models", load_models)


def transcribe(message):
    with wave.open(io.BytesIO(base64.b64decode(message["wav"]))) as file:
        pcm = Resampler(file.getframerate())(file.readframes(file.getnframes()))
    return speech.recognizer().transcribe(to_samples(pcm)).lower()


def test_a_spoken_request_reaches_a_tool_and_is_answered_aloud(serve, visit, steady_voice):
    def weather():
        """Get the weather."""
        return "Sunny."

    received = []
    visit.context.add_init_script(WATCH_STREAMS)
    page = visit(serve([weather], call("weather"), "It is a **sunny** day in the city."))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda text: received.append(json.loads(text))))
    page.reload()
    expect(page.get_by_label("Find a tool")).to_have_attribute("placeholder", "Search 1 tool")
    page.get_by_role("button", name="Microphone").click()
    expect(page.locator(".user")).to_contain_text(re.compile("weather|today", re.I))  # A busy machine drops sound.
    expect(page.locator(".reply")).to_contain_text("It is a sunny day in the city.")
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    [spoken] = [message for message in received if message["type"] == "speech"]
    assert "sunny" in transcribe(spoken)
    assert page.evaluate("streams.map((stream) => stream.active)") == [False]
    expect(page.locator("#toasts")).to_be_empty()


def test_a_missing_extra_is_named_with_its_fix(serve, visit, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    monkeypatch.delitem(sys.modules, "deftool.assistant.voice.recognizer")
    page = visit(serve())
    page.get_by_role("button", name="Microphone").click()
    expect(page.locator("#toasts")).to_contain_text("This needs the voice extra")
    expect(page.locator("#toasts")).to_contain_text("pip install")
    expect(page.get_by_role("button", name="Microphone")).to_have_attribute("aria-pressed", "false")


def test_an_approval_is_asked_aloud_and_only_a_yes_grants_it(serve, steady_voice):
    opened = []

    @tool(confirm=True)
    def unlock(door: str):
        """Unlock a door."""
        opened.append(door)

    def hear(*parts):
        listening, pcm = client.send("listen"), speech.recording(*parts)
        for start in range(0, len(pcm), 3200):
            client.socket.send(pcm[start : start + 3200])
        return client.reply(listening)["value"]

    link = serve(
        [unlock],
        call("unlock", door="front"),
        call("unlock", door="back"),
        "Done.",
        call("unlock", door="side"),
        "Open.",
    )
    with Client(link) as client:
        client.request("load_voice")
        assert hear(11.0) == "muted"
        for words, expects_answer in ("Open the door.", True), ("No, not that one.", True), ("Yes, please.", False):
            assert opened == []
            assert hear(0.5, words, 2.0) == "answer"
            assert client.request("speak")["value"] is expects_answer
        assert opened == ["back"]
        assert "front" in transcribe(next(each for each in client.received if each["type"] == "speech"))

        assert hear(0.5, "Open the side door.", 2.0) == "answer"
        client.request("speak")
        listening = client.send("listen")
        client.request(
            "answer", id=[each for each in client.received if "entry" in each][-1]["entry"]["id"], approved=True
        )
        assert client.reply(listening)["value"] == "answer"
        assert client.request("speak")["value"] is False
        assert opened == ["back", "side"]


def test_a_microphone_that_sends_nothing_is_reported(serve, monkeypatch):
    monkeypatch.setattr("deftool.assistant.web.speech.PATIENCE_SECONDS", 0.1)
    with Client(serve()) as client:
        assert "sent no sound" in client.request("listen")["error"]


def test_a_microphone_that_gives_only_zeros_is_reported(serve, visit):
    visit.context.add_init_script("""if (navigator.mediaDevices) navigator.mediaDevices.getUserMedia = async () => {
        const context = new AudioContext(), nothing = new ConstantSourceNode(context, { offset: 0 });
        nothing.start();
        return nothing.connect(context.createMediaStreamDestination()).stream;
    }""")
    page = visit(serve())
    page.get_by_role("button", name="Microphone").click()
    expect(page.locator("#voice-status")).to_contain_text("gives no sound at all", timeout=90_000)
