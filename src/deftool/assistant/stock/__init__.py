"""The assistant's own tools. Each file without a leading underscore is an ordinary plugin."""

import logging
from pathlib import Path

import deftool
from deftool.assistant.settings import Settings
from deftool.assistant.stock._ringing import due_timers
from deftool.assistant.stock._shared import state_for

__all__ = ["due_timers", "load_stock"]


def load_stock(settings: Settings) -> deftool.Toolbox:
    """The stock tools, in workers. Close the toolbox to end them."""
    names = ["clock", "calculator", "memory", "weather", "wikipedia"]
    if settings.home_assistant_url and settings.home_assistant_token:
        names.append("home")
    elif settings.home_assistant_url:
        logging.getLogger("deftool").warning("Home Assistant is left out: HOME_ASSISTANT_TOKEN is not set.")
    return deftool.load([Path(__file__).with_name(f"{name}.py") for name in names], state=state_for(settings))
