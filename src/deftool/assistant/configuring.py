"""Changing a running assistant's settings, and keeping the change for later runs."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace

from deftool.assistant.conversation import Conversation
from deftool.assistant.models.base import Model, ModelError, Request
from deftool.assistant.models.hosted import HostedModel
from deftool.assistant.settings import CHANGEABLE, SettingsError, checked_changes, save_changes
from deftool.assistant.turn import user_message
from deftool.core import mask

FIRST_WORD_SECONDS = 180  # A server may have to load the model first.


def changeable_settings(conversation: Conversation) -> dict[str, str]:
    """Their values as they may be shown."""
    values = {key: getattr(conversation.settings, key) for key in CHANGEABLE}
    return values | {"model": mask(conversation.model_name)}


async def configure(conversation: Conversation, changes: Mapping[str, str]) -> None:
    """Make all of the changes or none, and save them if the conversation has a settings file.

    Raises SettingsError or ModelError.
    """
    values = checked_changes(changes)
    if "model" in values:
        await conversation.use(values["model"], check=_ask_for_a_word)
    conversation.settings = replace(conversation.settings, **values)
    if conversation.settings_file and values:
        try:
            await asyncio.to_thread(save_changes, conversation.settings_file, values)
        except (SettingsError, OSError) as error:
            raise SettingsError(f"The change holds for this run, but was not saved. {error}") from error


async def _ask_for_a_word(model: Model) -> None:
    """A service says that it has no such model, or refuses the key, only when it is asked for a reply."""
    if isinstance(model, HostedModel):
        request = Request(system="Be brief.", messages=[user_message("Say OK.")])
        try:
            async with asyncio.timeout(FIRST_WORD_SECONDS), aclosing(model.reply(request)) as pieces:
                await anext(pieces)
        except TimeoutError:
            raise ModelError(f"{model.service} did not answer within {FIRST_WORD_SECONDS} seconds.") from None
