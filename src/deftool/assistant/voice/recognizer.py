"""Speech to text, with Whisper."""

import os
from itertools import pairwise
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel  # type: ignore[import-untyped]

from deftool import hub
from deftool.assistant.language.wake import sound, words
from deftool.assistant.voice import conversion
from deftool.assistant.voice.audio import RATE, Samples

MODEL = "openai/whisper-base.en"
# Whisper was trained on 30 s windows, and its work grows with the window. A shorter one serves if it ends in silence.
FULL_WINDOW = 30 * RATE
SHORT_WINDOW = 8 * RATE
SILENT_END = 4 * RATE
TOKENS_A_SECOND = 8  # More than anyone says.
NOT_SPEECH = 0.6  # Above this chance, the words are made up from a cough or a bang.


def whisper_folder() -> Path:
    def build(target: Path) -> None:
        conversion.convert(hub.fetch(MODEL, conversion.FILES, what="the speech recogniser"), target)

    return hub.prepared(f"{MODEL}-int8-v1", build)


class Recognizer:
    """Making one loads the model, and downloads it the first time. `name` is a word that it should know."""

    def __init__(self, name: str) -> None:
        self.name = name
        threads = min(4, os.cpu_count() or 1)
        self._whisper = WhisperModel(str(whisper_folder()), device="cpu", compute_type="int8", cpu_threads=threads)
        self._tokenizer = self._whisper.hf_tokenizer
        self._plain = self._tokens("<|startoftranscript|><|notimestamps|>")
        # Whisper follows the spelling and the punctuation of what it takes for earlier speech.
        self._primed = self._tokens(f"<|startofprev|> Hey {name}, hello.") + self._plain
        self.transcribe(np.ones(1, np.float32))  # The first run is slow, so it should not be the user's.

    def transcribe(self, samples: Samples) -> str:
        """The words in `samples`, of any length, at RATE."""
        if len(samples) > FULL_WINDOW - RATE:
            cut = _quietest(samples, FULL_WINDOW // 2, FULL_WINDOW - 2 * RATE)
            return f"{self.transcribe(samples[:cut])} {self.transcribe(samples[cut:])}".strip()
        if not samples.any():
            return ""
        most = 12 + TOKENS_A_SECOND * len(samples) // RATE
        window = min(FULL_WINDOW, max(SHORT_WINDOW, len(samples) + SILENT_END))
        text = self._read(samples, window, most)
        return self._read(samples, FULL_WINDOW, most) if window < FULL_WINDOW and _loops(text) else text

    def _read(self, samples: Samples, window: int, most: int) -> str:
        padded = np.pad(samples / np.abs(samples).max(), (0, window - len(samples)))
        encoded = self._whisper.encode(self._whisper.feature_extractor(padded, padding=0))
        text = self._decode(encoded, self._primed, most)
        # Primed, Whisper also hears "Miles," in "Smiles" and "Miles Morales". A few plain tokens settle it.
        starts_with_name = sound(text.partition(" ")[0]) == sound(self.name)
        if starts_with_name and _is_more_than(self.name, self._decode(encoded, self._plain, 3)):
            return self._decode(encoded, self._plain, most)
        return text

    def _decode(self, encoded: object, prompt: list[int], most: int) -> str:
        # CTranslate2 writes at most half of max_length, and counts the prompt in the whole.
        length = min(448, most + max(most, len(prompt)))
        [result] = self._whisper.model.generate(
            encoded, [prompt], beam_size=1, max_length=length, return_no_speech_prob=True
        )
        if result.no_speech_prob > NOT_SPEECH:
            return ""
        return str(self._tokenizer.decode(result.sequences_ids[0])).strip()

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _is_more_than(name: str, text: str) -> bool:
    """Whether `text` starts with a longer word that ends in `name`, or with `name` and a surname."""
    first, _, rest = text.partition(" ")
    if sound(first) == sound(name):
        return first.isalpha() and rest[:1].isupper() and words(rest)[:1] != ["i"]
    return sound(first).endswith(sound(name))


def _loops(text: str) -> bool:
    """In a short window Whisper sometimes misses the end, and says it all again."""
    pairs = list(pairwise(words(text)))
    return len(set(pairs)) < 0.7 * len(pairs)


def _quietest(samples: Samples, start: int, end: int) -> int:
    step = RATE // 5
    return min(range(start, end, step // 2), key=lambda at: float(np.abs(samples[at : at + step]).sum())) + step // 2
