"""Where sound comes from and goes to: the sound card, or WAV files in its place."""

import asyncio
import io
import sys
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deftool.assistant.voice.audio import RATE, AudioError, Resampler, Speech, wav_writer

BLOCK_SECONDS = 0.032
STALLED_SECONDS = 5
MUTED_SECONDS = 3
MUTED = (
    "The microphone gives no sound at all. Check that it is not muted, and that this terminal may use it "
    "(on macOS and Windows, in the system's privacy settings)."
)


class Microphone:
    """The system's default input. It records while it is iterated, and gives pcm at RATE."""

    def __init__(self) -> None:
        self._rate = _default_rate("input")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        loop = asyncio.get_running_loop()
        blocks: asyncio.Queue[bytes] = asyncio.Queue()
        resample = Resampler(self._rate)

        def deliver(block: Any, *_: object) -> None:
            loop.call_soon_threadsafe(blocks.put_nowait, bytes(block))

        with _stream("input", self._rate, deliver):
            while True:
                try:
                    async with asyncio.timeout(STALLED_SECONDS):
                        block = await blocks.get()
                except TimeoutError:
                    raise AudioError("The microphone has stopped. Plug it in and start again.") from None
                yield resample(block)


class Loudspeaker:
    """The system's default output."""

    def __init__(self) -> None:
        self._rate = _default_rate("output")
        self._unplayed = io.BytesIO()

    @contextmanager
    def opened(self) -> Iterator["Loudspeaker"]:
        with _stream("output", self._rate, self._fill):
            yield self

    async def play(self, speech: Speech) -> None:
        pcm = Resampler(speech.rate, self._rate)(speech.pcm)
        self._unplayed = io.BytesIO(pcm)
        try:
            async with asyncio.timeout(len(pcm) / 2 / self._rate + STALLED_SECONDS):
                while self._unplayed.tell() < len(pcm):
                    await asyncio.sleep(BLOCK_SECONDS / 2)
        except TimeoutError:
            raise AudioError("The speaker has stopped. Plug it in and start again.") from None
        finally:
            self._unplayed = io.BytesIO()

    def _fill(self, block: Any, *_: object) -> None:
        block[:] = self._unplayed.read(len(block)).ljust(len(block), b"\0")


class WavSpeaker:
    """Writes all that is said to a file, which is a whole WAV file after each sentence."""

    def __init__(self, path: Path, rate: int) -> None:
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise AudioError(f"Cannot write {path}: {error.strerror}.") from None
        self._writer = wav_writer(self._file, rate)

    async def play(self, speech: Speech) -> None:
        self._writer.writeframes(speech.pcm)
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self._writer.close()


async def warning_if_muted(sound: AsyncIterable[bytes], warn: Callable[[str], object]) -> AsyncIterator[bytes]:
    """Without permission, a microphone gives zeros. So does one that suppresses noise, so this is only a warning."""
    remaining = MUTED_SECONDS * RATE * 2
    async for pcm in sound:
        if remaining > 0 and any(pcm):
            remaining = 0
        elif remaining > 0 and (remaining := remaining - len(pcm)) <= 0:
            warn(MUTED)
        yield pcm


async def in_blocks(pcm: bytes) -> AsyncIterator[bytes]:
    """A recording, in the pieces that a microphone would give."""
    size = 2 * int(RATE * BLOCK_SECONDS)
    for start in range(0, len(pcm), size):
        yield pcm[start : start + size]
        await asyncio.sleep(0)


def _sounddevice() -> Any:
    try:
        import sounddevice  # type: ignore[import-untyped]
    except OSError:
        # The wheels for macOS and Windows include PortAudio.
        fix = "sudo apt install libportaudio2 (Fedora: sudo dnf install portaudio)"
        if sys.platform != "linux":
            fix = f"{sys.executable} -m pip install --force-reinstall sounddevice"
        raise AudioError(f"PortAudio is missing. Install it: {fix}") from None
    return sounddevice


def _unusable(kind: str, reason: object) -> AudioError:
    device, option = ("microphone", "--audio-in") if kind == "input" else ("speaker", "--audio-out")
    fix = f"Plug one in and make it the system's default, or use {option} FILE.wav."
    return AudioError(f"No {device} can be used ({reason}). {fix}")


def _default_rate(kind: str) -> int:
    """Many devices refuse any rate but their own."""
    sounddevice = _sounddevice()
    try:
        return int(sounddevice.query_devices(kind=kind)["default_samplerate"])
    except (sounddevice.PortAudioError, ValueError):
        raise _unusable(kind, "none was found") from None


@contextmanager
def _stream(kind: str, rate: int, callback: object) -> Iterator[None]:
    sounddevice = _sounddevice()
    stream = sounddevice.RawInputStream if kind == "input" else sounddevice.RawOutputStream
    try:
        with stream(rate, int(rate * BLOCK_SECONDS), channels=1, dtype="int16", latency=0.06, callback=callback):
            yield
    except sounddevice.PortAudioError as error:
        raise _unusable(kind, error) from None
