# /// script
# dependencies = ["deftool", "pulsectl>=24.12"]
# ///
"""This computer's volume, through PulseAudio.

Run it with `deftool chat examples/volume.py`. It works the default output of the server that PULSE_SERVER names, or
else of your session's.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pulsectl

from deftool import ToolError, tool
from deftool.assistant.language.measures import read_adjustment
from deftool.assistant.language.words import limited

STEP = 10


@tool(read_only=False, destructive=False, open_world=False)
def set_volume(level: str | int) -> str:
    """Set the volume, turn it up or down, or mute or unmute it.

    Args:
        level: The level, or how much louder or quieter, in the user's words.
    """
    said = limited(str(level), 100, "A level")
    with _output() as (pulse, sink):
        if muting := re.fullmatch(r"(?i)(un-?)?muted?", said):
            pulse.mute(sink, not muting[1])
        else:
            change, old = read_adjustment(said, in_percent=True), _percent(sink)
            if not 0 <= (change.number or 0) <= 100:
                raise ToolError("The volume goes from 0 to 100 percent.")
            # The user may have gone past 100 by hand, and "louder" must not turn that down.
            pulse.volume_set_all_chans(sink, min(max(change.applied_to(old, STEP), 0), max(old, 100)) / 100)
            if change.direction >= 0:
                pulse.mute(sink, False)
        return _say(pulse.sink_info(sink.index))


@tool(read_only=True, open_world=False)
def get_volume() -> str:
    """Tell how loud the volume is."""
    with _output() as (_, sink):
        return _say(sink)


def _percent(sink: Any) -> int:
    return round(float(sink.volume.value_flat) * 100)


def _say(sink: Any) -> str:
    return "The sound is muted." if sink.mute else f"The volume is {_percent(sink)} percent."


@contextmanager
def _output() -> Iterator[tuple[Any, Any]]:
    try:
        with pulsectl.Pulse("deftool", connect=False) as pulse:
            pulse.connect(autospawn=False)
            if not pulse.sink_list():
                raise ToolError("This computer has no sound output.")
            yield pulse, pulse.get_sink_by_name(pulse.server_info().default_sink_name)
    except (pulsectl.PulseError, pulsectl.PulseDisconnected) as error:
        raise ToolError(f"I can't reach PulseAudio ({error}).") from None
