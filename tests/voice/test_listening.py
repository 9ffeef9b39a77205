import asyncio
import struct
import subprocess
import sys
import wave

import av
import numpy as np
import pytest
from support.speech import recognizer, recording, say, synthesizer, write_wav

from deftool.assistant.language.wake import words
from deftool.assistant.voice import audio
from deftool.assistant.voice.audio import RATE, AudioError, read_wav, to_pcm, to_samples
from deftool.assistant.voice.listening import Listener
from deftool.assistant.voice.synthesizer import Synthesizer

pytestmark = pytest.mark.models


def heard(pcm, piece=3001):
    async def listen():
        listener, utterances = Listener(recognizer()), []
        for start in range(0, len(pcm), piece):
            utterances += await listener.hear(pcm[start : start + piece])
        return [" ".join(words(utterance.text)) for utterance in utterances + await listener.finish()]

    return asyncio.run(listen())


def test_pauses_end_utterances_and_so_does_the_end_of_the_stream():
    assert heard(recording("Good morning.", 1, "Open the window.")) == ["good morning", "open the window"]


def test_a_pause_to_think_does_not():
    assert heard(recording("Set a timer for", 1, "an hour.")) == ["set a timer for an hour"]


def test_quiet_speech_is_heard():
    assert heard(to_pcm(say("Open the window.") / 40)) == ["open the window"]


def test_silence_noise_and_hum_are_not_speech():
    noise = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    assert heard(to_pcm(np.concatenate([np.zeros(RATE), noise, np.sin(np.arange(RATE) / 20)]))) == []


def test_a_bang_has_no_words():
    bang = np.random.default_rng(1).normal(0, 0.1, 5000) * np.exp(-np.arange(5000) / 1500)
    assert recognizer().transcribe(np.pad(bang, 4000).astype(np.float32)) == ""


def test_knowing_the_name_does_not_turn_smiles_into_it():
    clean = np.pad(say("Smiles make the world a better place."), 4000)
    noise = np.random.default_rng(1).normal(0, clean.std() / 3, len(clean))
    assert words(recognizer().transcribe((clean + noise).astype(np.float32)))[0] == "smiles"


def test_speech_longer_than_any_window_is_whole():
    things = ["window", "garden", "kitchen", "picture", "mountain", "river", "letter", "bottle", "table", "doctor"]
    speech = [say(f"After that we talked for a very long time about the {thing}.") for thing in things]
    assert sum(map(len, speech)) > 30 * RATE
    text = recognizer().transcribe(np.concatenate(speech))
    assert [word for word in words(text) if word in things] == things


def write_tone(path, codec, rate, layout):
    with av.open(str(path), "w", format="wav") as file:
        stream = file.add_stream(codec, rate, layout=layout)
        tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
        channels = np.tile(tone, (stream.layout.nb_channels, 1)).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), "flt", layout)
        frame.rate = rate
        file.mux(stream.encode(frame) + stream.encode(None))


@pytest.mark.parametrize(
    ("codec", "rate", "layout"),
    [
        ("pcm_u8", 11025, "mono"),
        ("pcm_mulaw", 8000, "mono"),
        ("pcm_alaw", 8000, "stereo"),
        ("pcm_s16le", 44100, "stereo"),
        ("pcm_s24le", 96000, "5.1"),
        ("pcm_s32le", 22050, "quad"),
        ("pcm_f32le", 16000, "7.1"),
        ("pcm_f64le", 192000, "stereo"),
    ],
)
def test_any_usual_wav_is_read(tmp_path, codec, rate, layout):
    write_tone(tmp_path / "tone.wav", codec, rate, layout)
    samples = to_samples(read_wav(tmp_path / "tone.wav"))
    assert len(samples) == pytest.approx(RATE, abs=2)
    assert np.abs(np.fft.rfft(samples, RATE)).argmax() == 440
    assert samples.std() == pytest.approx(0.5 / 2**0.5, rel=0.05)


@pytest.mark.parametrize("channels", [3, 10])
def test_channels_need_no_layout(tmp_path, channels):
    path = write_wav(tmp_path / "many.wav", "Good morning.", rate=48000, channels=channels)
    assert heard(read_wav(path)) == ["good morning"]


@pytest.mark.parametrize("content", [b"", b"Hello, this is text.", b"RIFF\0\0\0\0WAVEfmt ", b"ID3" + bytes(5000)])
def test_a_file_that_is_not_a_wav_is_named(tmp_path, content):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(AudioError, match=r"bad\.wav is not a WAV file"):
        read_wav(tmp_path / "bad.wav")


def test_missing_empty_and_endless_files(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "LONGEST_FILE_MINUTES", 2)
    with pytest.raises(AudioError, match=r"Cannot read .*gone\.wav: No such file"):
        read_wav(tmp_path / "gone.wav")
    for seconds, message in [(0, "holds no sound"), (130, "longer than 2 minutes")]:
        with wave.open(str(tmp_path / "odd.wav"), "wb") as file:
            file.setparams((1, 1, 1000, 0, "NONE", ""))
            file.writeframes(bytes(1000 * seconds))
        with pytest.raises(AudioError, match=message):
            read_wav(tmp_path / "odd.wav")


def test_speech_starts_before_the_reply_ends():
    async def pieces():
        yield "It is **21°C**. And"
        await asyncio.Event().wait()

    async def first():
        return await anext(synthesizer().speak(pieces()))

    speech = asyncio.run(first())
    assert speech.text == "It is 21 degrees Celsius."
    assert speech.wav().endswith(speech.pcm) and len(speech.pcm) > speech.rate


@pytest.mark.parametrize(("voice", "message"), [("Bob", "must be a Piper name"), ("gone.onnx", "not a Piper voice")])
def test_a_bad_voice_is_named(voice, message):
    with pytest.raises(AudioError, match=message):
        Synthesizer(voice)


def test_a_wav_whose_tags_are_not_utf8_is_read(tmp_path):
    sound, tags = bytes(3200), b"INFOINAM" + struct.pack("<I", 6) + b"Caf\xe9\0\0"
    chunks = {b"fmt ": struct.pack("<HHIIHH", 1, 1, 16000, 32000, 2, 16), b"LIST": tags, b"data": sound}
    body = b"WAVE" + b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks.items())
    (tmp_path / "tagged.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert read_wav(tmp_path / "tagged.wav") == sound


def test_speech_works_when_installed_under_a_path_that_espeak_cannot_read(tmp_path):
    program = """import shutil, sys, piper.phonemize_espeak as espeak
espeak.ESPEAK_DATA_DIR = __import__("pathlib").Path(shutil.copytree(espeak.ESPEAK_DATA_DIR, sys.argv[1]))
from deftool.assistant.voice.synthesizer import Synthesizer
print(len(Synthesizer().say("Good morning.").pcm))"""
    folder = tmp_path / ("Åsa" * 50) / "espeak-ng-data"
    assert int(subprocess.run([sys.executable, "-c", program, folder], stdout=subprocess.PIPE).stdout) > 10_000
