"""The assistant's own tools. Each file without a leading underscore is an ordinary plugin."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

import deftool
from deftool.assistant.settings import Settings
from deftool.assistant.stock._ringing import due_timers
from deftool.assistant.stock._shared import state_for

__all__ = ["due_timers", "load_stock"]


def load_stock(settings: Settings, latest: Callable[[], Settings] | None = None) -> deftool.Toolbox:
    """The stock tools, in workers. Close the toolbox to end them. `latest` gives the settings for each call."""

    async def with_latest(
        call: deftool.Call, proceed: Callable[[deftool.Call], Awaitable[deftool.Result]]
    ) -> deftool.Result:
        return await proceed(replace(call, state=state_for(latest() if latest else settings)))

    names = ["clock", "calculator", "memory", "weather", "wikipedia"]
    if settings.home_assistant_url and settings.home_assistant_token:
        names.append("home")
    elif settings.home_assistant_url:
        logging.getLogger("deftool").warning("Home Assistant is left out: HOME_ASSISTANT_TOKEN is not set.")
    files = [Path(__file__).with_name(f"{name}.py") for name in names]
    return deftool.load(files, state=state_for(settings), middleware=[with_latest] if latest else [])
