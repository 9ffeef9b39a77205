"""Text to speech, with Piper."""

import asyncio
import atexit
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncGenerator, AsyncIterable
from functools import cache
from pathlib import Path

import onnxruntime  # type: ignore[import-untyped]
from piper import PiperConfig, PiperVoice, SynthesisConfig
from piper.phonemize_espeak import ESPEAK_DATA_DIR

from deftool import hub
from deftool.assistant.voice.audio import AudioError, Speech
from deftool.assistant.voice.sentences import Sentences

DEFAULT_VOICE = "en_US-john-medium"
VOICES = "rhasspy/piper-voices"
BREATH_SECONDS = 0.15
LONGEST_DATA_PATH = 140


class Synthesizer:
    """Making one loads the voice, a Piper name or an .onnx file. A `steady` one says a text the same way each time."""

    def __init__(self, voice: str = "", *, steady: bool = False) -> None:
        self._piper = _load(_voice_file(voice or DEFAULT_VOICE))
        self._manner = SynthesisConfig(noise_scale=0, noise_w_scale=0) if steady else SynthesisConfig()
        self.rate = self._piper.config.sample_rate

    def say(self, text: str) -> Speech:
        """Speak plain words as they are written."""
        breath = bytes(2 * int(BREATH_SECONDS * self.rate))
        pcm = b"".join(part.audio_int16_bytes + breath for part in self._piper.synthesize(text, self._manner))
        return Speech(text=text, pcm=pcm, rate=self.rate)

    async def speak(self, pieces: AsyncIterable[str]) -> AsyncGenerator[Speech, None]:
        """Speak Markdown as it arrives, each sentence as soon as it is whole."""
        sentences = Sentences()
        async for piece in pieces:
            for sentence in sentences.add(piece):
                yield await asyncio.to_thread(self.say, sentence)
        for sentence in sentences.add("\n"):
            yield await asyncio.to_thread(self.say, sentence)


def _voice_file(voice: str) -> Path:
    if voice.endswith(".onnx"):
        return Path(voice).expanduser()
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
        raise AudioError(f"The voice setting, {voice!r}, must be a Piper name like {DEFAULT_VOICE} or an .onnx file.")
    locale, language, speaker, quality = parts.groups()
    name = f"{language}/{locale}/{speaker}/{quality}/{voice}.onnx"
    return hub.fetch(VOICES, [name, f"{name}.json"], what=f"the voice {voice}") / name


@cache
def _espeak_data(installed: Path) -> Path:
    """eSpeak ends the process if the path of its data is long or, on Windows, not ASCII. A copy then stands in."""

    def is_usable(path: object) -> bool:
        return str(path).isascii() and len(str(path)) <= LONGEST_DATA_PATH

    if is_usable(installed):
        return installed
    # On Windows the temporary folder is under the user's name, which is often the cause.
    for parent in filter(None, (tempfile.gettempdir(), os.environ.get("PUBLIC"))):
        if is_usable(Path(parent, "tmp12345678", installed.name)):
            folder = tempfile.mkdtemp(dir=parent)
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            return shutil.copytree(installed, Path(folder, installed.name))
    raise AudioError(f"The speech engine cannot read {installed}. Install deftool under a short path, in ASCII.")


def _load(path: Path) -> PiperVoice:
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait would take the processor from the language model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    data = _espeak_data(ESPEAK_DATA_DIR)
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
        return PiperVoice(onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]), config, data)
    except Exception as error:  # onnxruntime's errors share no base class.
        raise AudioError(f"{path} is not a Piper voice with its .onnx.json beside it: {error}") from error
