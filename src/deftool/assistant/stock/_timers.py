"""Naming and finding timers, alarms and reminders."""

import math
import re
import time
from contextlib import suppress
from datetime import date, datetime

from deftool import ToolError
from deftool.assistant.language.times import (
    LENGTH,
    normalized,
    read_length,
    read_when,
    say_length,
    say_moment,
    split_length,
)
from deftool.assistant.language.words import key_words, listed, words
from deftool.assistant.store import Timer

# How long "it" means the one that was last set or changed.
RECENT_SECONDS = 300
KINDS = {
    "timer": "timer countdown minuteur minuterie temporizador cronometro",
    "alarm": "alarm alarme reveil alarma despertador wecker sveglia",
    "reminder": "reminder rappel recordatorio erinnerung erinnerungen promemoria lembrete",
}
KIND_OF = {word: kind for kind, names in KINDS.items() for word in key_words(names)}
EVERY = {"all", "both", "everything", "tous", "toutes", "todos", "todas", "tutti", "tutte"}
LATEST = {"it", "that", "last", "latest", "newest"}
# The first line says nothing of which timer is meant. The second is "the" and "my" in the other languages.
FILLER = EVERY | LATEST | key_words("every about on them current running")
FILLER |= key_words("le la les mon mes el los las mi mis der die das den meine meinen il o os meu")


def title(timer: Timer) -> str:
    """What to call it after "your", such as "5 minute pasta timer"."""
    if timer.kind == "timer":
        length = [f"{number} {unit}" for number, unit in split_length(timer.seconds)]
        return " ".join(filter(None, [*length, timer.label, "timer"]))
    when = timer.repeat.say() if timer.repeat else say_moment(timer.due, time.time())
    return f"{short_title(timer)} {when}"


def short_title(timer: Timer) -> str:
    return f'reminder "{timer.label}"' if timer.kind == "reminder" else f"{timer.label} {timer.kind}".strip()


def titles(timers: list[Timer], conjunction: str = "and") -> str:
    return listed([f"the {title(timer)}" for timer in timers], conjunction)


def schedule(timer: Timer) -> str:
    """When it rings, such as "every day at 8:00 AM, starting tomorrow at 8:00 AM"."""
    first = say_moment(timer.due, time.time())
    if not timer.repeat:
        return first
    is_usual_time = timer.repeat.rule and not timer.repeat.zone and first.partition(" at ")[2] in timer.repeat.say()
    return f"{timer.repeat.say()}, starting {first.partition(' at ')[0] if is_usual_time else first}"


def time_left(timer: Timer) -> str:
    return say_length(max(0, math.ceil(timer.due - time.time())))


def kinds_in(name: str) -> set[str]:
    return {KIND_OF[word] for word in key_words(name) if word in KIND_OF}


def means_all(name: str) -> bool:
    said = words(name)
    return bool(EVERY & set(said[:1])) or (said[:1] in (["every"], ["alle"]) and bool(kinds_in(" ".join(said[1:2]))))


def points_back(name: str) -> bool:
    return bool(LATEST & set(words(name))) and not particulars(name)


def particulars(name: str) -> set[str]:
    """The words that pick among timers of one kind."""
    return _key_words(_named(name)) - {*KIND_OF} - FILLER - ({"alle"} if means_all(name) else set())


def matching(name: str, timers: list[Timer]) -> list[Timer]:
    """Those that answer to a name: a kind, a label, a length, a time, or some of their words."""
    if exact := [timer for timer in timers if timer.label and words(timer.label) == words(name) and particulars(name)]:
        return exact
    if kinds := kinds_in(name):
        timers = [timer for timer in timers if timer.kind in kinds]
    if not (wanted := particulars(name)):
        return timers
    if labelled := [timer for timer in timers if particulars(timer.label) == wanted]:
        return labelled
    text = normalized(_named(name))
    if length := re.search(rf"{LENGTH}\b", text):
        with suppress(ToolError):
            seconds = round(read_length(length[0]).total)
            wanted = particulars(text.replace(length[0], ""))
            return [timer for timer in timers if timer.seconds == seconds and wanted <= _key_words(timer.label)]
    found = [timer for timer in timers if _rings_then(_without(name, timer), timer)]
    return found or [timer for timer in timers if wanted <= _key_words(title(timer))]


def names_next_day(name: str, timer: Timer) -> bool:
    """Whether the name picks only the coming ring of one that repeats, as "tomorrow's alarm" does."""
    with suppress(ToolError):
        return bool(timer.repeat) and bool(read_when(_without(name, timer), time.time()).days)
    return False


def is_length(text: str) -> bool:
    with suppress(ToolError):
        return bool(read_length(text).total)
    return False


def meant(name: str, timers: list[Timer], *, by_length: bool = False) -> Timer:
    """The one to change. With no particulars, that is the one that was just set or changed."""
    found = matching(name, timers)
    if means_all(name) and len(found) > 1:
        raise ToolError(f"I can change one at a time. Do you mean {titles(found, 'or')}?")
    if particulars(name) or not found:
        return only(found, name, timers)
    latest = max(found, key=lambda timer: (timer.changed, timer.id))
    is_fresh = time.time() - latest.changed < RECENT_SECONDS
    if latest.kind != "timer" and not kinds_in(name):
        # A model leaves out the name of "the timer", so no other kind is taken for it without a reason.
        has_rival = by_length and not points_back(name) and any(timer.kind == "timer" for timer in found)
        if has_rival or not is_fresh:
            raise ToolError(f"Do you mean {titles(found, 'or')}?")
    return latest if is_fresh else only(found, name, timers)


def only(found: list[Timer], name: str, timers: list[Timer]) -> Timer:
    """The one that is meant, or else a question."""
    if not timers:
        raise ToolError(none_set(name))
    if not found:
        raise ToolError(f"{lack(name)}You have {titles(timers)}.")
    if len({title(timer) for timer in found}) > 1:
        raise ToolError(f"Do you mean {titles(found, 'or')}?")
    return found[-1]  # Of twins, the later is the one set by mistake.


def none_set(name: str) -> str:
    return f"You have no {'alarms' if kinds_in(name) == {'alarm'} else 'timers or reminders'}."


def lack(name: str) -> str:
    """The sentence that says that nothing answers to the name, and a space."""
    if particulars(name):
        return f'Nothing matches "{name}". '
    return f"No {listed(sorted(kinds_in(name)), 'or')} is set. "


def _without(name: str, timer: Timer) -> str:
    """What the name says besides the timer's kind and label."""
    known = {*KIND_OF} | _key_words(timer.label) | (FILLER - {"every"})
    said = [word for word in _named(name).split() if word.lower() not in ("my", "the")]
    return " ".join(word for word in said if not _key_words(word) & known)


def _rings_then(text: str, timer: Timer) -> bool:
    try:
        when = read_when(text, time.time())
    except ToolError:
        return False
    due = datetime.fromtimestamp(timer.due)
    if when.wait or when.exact or timer.kind == "timer":
        return False
    if when.repeat and not (timer.repeat and timer.repeat.words == when.repeat.words):
        return False
    if when.days and date.fromtimestamp(timer.due) not in when.days:
        return False
    if when.clock and when.clock.is_vague:
        return abs(due.hour - when.clock.hours[0]) <= 4 and (due.hour < 12) == (when.clock.hours[0] < 12)
    minutes = [(hour * 60 + when.clock.minutes) % 1440 for hour in when.clock.hours] if when.clock else []
    return not minutes or due.hour * 60 + due.minute in minutes


def _key_words(text: str) -> set[str]:
    return key_words(re.sub(r"(?<=\d)(?=[a-zA-Z])", " ", text))


def _named(name: str) -> str:
    """The "one" of "the pasta one" is no number, as that of "timer one" is."""
    return re.sub(r"(?i)(?<!timer)(?<!alarm)(?<!number) ones?$", "", name)
