"""`deftool chat --voice`: opens the devices, loads the models and talks."""

from collections.abc import AsyncIterable
from contextlib import ExitStack, closing
from pathlib import Path

from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Notice
from deftool.assistant.settings import Settings
from deftool.assistant.voice.audio import AudioError, Speech, read_wav
from deftool.assistant.voice.devices import Loudspeaker, Microphone, WavSpeaker, in_blocks, warning_if_muted
from deftool.assistant.voice.dialogue import Dialogue, Show
from deftool.assistant.voice.loading import load_models
from deftool.assistant.voice.playback import Speaker


async def talk(
    conversation: Conversation, settings: Settings, audio_in: Path | None, audio_out: Path | None, show: Show
) -> None:
    # What can be refused quickly comes before any download.
    sound: AsyncIterable[bytes] = in_blocks(read_wav(audio_in)) if audio_in else Microphone()
    if audio_in and audio_out and audio_out.exists() and audio_out.samefile(audio_in):
        raise AudioError(f"--audio-out would overwrite the recording, {audio_in}. Choose another file.")
    if audio_out and not audio_out.parent.is_dir():
        raise AudioError(f"Cannot write {audio_out}: there is no folder {audio_out.parent}.")
    loudspeaker = None
    try:
        loudspeaker = None if audio_out else Loudspeaker()
    except AudioError as error:
        if not audio_in:
            raise
        show(Notice(text=f"Replies are not spoken. {error}"))
    recognizer, synthesizer = await load_models(settings)
    await conversation.warm()
    with ExitStack() as stack:
        speaker: Speaker = stack.enter_context(loudspeaker.opened()) if loudspeaker else _NoSpeaker()
        if audio_out:
            speaker = stack.enter_context(closing(WavSpeaker(audio_out, synthesizer.rate)))
        if not audio_in:
            show(Notice(text=f'Listening. Start with "{settings.name}". Ctrl-C ends.'))
            sound = warning_if_muted(sound, lambda text: show(Notice(text=text)))
        dialogue = Dialogue(conversation, recognizer, synthesizer, speaker, show)
        await dialogue.run(sound, live=not audio_in)
    if not dialogue.turns:
        show(Notice(text=f'No request was heard in {audio_in}. A request starts with "{settings.name}".'))


class _NoSpeaker:
    async def play(self, speech: Speech) -> None:
        """A recording can be answered in print alone."""
