"""Whether a transcript speaks to the assistant or only holds its name.

The comma in "Miles, set a timer" is often not heard, and "miles away" starts the same way. So the words after the
name decide: a request starts with a question or a plain verb, and a mention goes on as a statement does.
"""

import re
import unicodedata


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


GREETINGS = _set("hey hi hello yo ok okay")
FILLERS = _set("um uh oh so and now well please good morning afternoon evening excuse me")
OPENERS = _set("""
    what what's whats when when's where where's who who's why how how's which whose please i i'm i'd i'll i've you we
    let's don't yes no thanks thank hello hi good any add answer ask calculate call cancel change check clear
    close compute convert count create decrease define delete describe dim divide draw email explain find flip forget
    get give help increase list lock look lower make multiply mute next note open pause pick play put raise read
    remember remind remove repeat resume roll save say search send set show skip spell split start stop subtract
    suggest switch take tell text translate try turn unlock use wake weather write
""")
AUXILIARIES = _set("""
    am is are was were do does did has have had can could will would shall should may might must
    isn't aren't wasn't doesn't didn't hasn't can't couldn't won't wouldn't shouldn't
""")
DETERMINERS = _set("a an the my our your this that these those some any every me us")
# Words that carry a noun on into a statement.
LINKS = _set(
    "away apart ahead behind upon per of from or not later long wide high deep below above beyond further farther"
)
WEAK_LINKS = _set("""
    and to in on at by with for as than after before into over under down up out back across along around through
    that but off all never north south east west better more too also just always often still really once already
""")
PAST = _set("""
    said told went came took gave got made ran saw knew thought left felt kept won lost wrote sang spoke met bought
    brought found began became drove flew grew sat stood slept ate fell broke paid sent sold held heard built lay
    threw caught taught wore chose drew rode spent cost
""")
STATES = _set("on off open shut up down ready done home full empty running working playing")
PEOPLE = "brother|son|cousin|nephew|uncle|father|dad|husband|partner|friend|neighbou?r|colleague|boss|dog|cat"

_WORD = re.compile(r"\w+(?:['’]\w+)*")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def sound(text: str) -> str:
    """A key that the spellings of a name share: Miles and Myles, Sara and Sarah, Zoe and Zoë."""
    key = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.lower())))
    for spelling, same in (("ph", "f"), ("c(?![eih])", "k"), ("y", "i"), (r"(.)\1", r"\1"), ("(?<=[aeiou])h$", "")):
        key = re.sub(spelling, same, key)
    return key


def find_name(name: str, text: str) -> list[tuple[int, int]]:
    """Where `name` starts and ends in `text`, however it is spelled or split into words."""
    key, found = sound(name), list(_WORD.finditer(text))
    spans = [(first.start(), last.end()) for at, first in enumerate(found) for last in found[at : at + 4]]
    return [(start, end) for start, end in spans if sound(text[start:end]) == key]


def request_to(name: str, text: str) -> str | None:
    """What `text` asks of `name`: empty for the name alone, and None if it is not said to `name`."""
    for start, end in find_name(name, text):
        *earlier, lead = (words(sentence) for sentence in re.split(r"[.!?]\s", text[:start]))
        if not set(lead) <= GREETINGS | FILLERS:
            continue
        greeted = not GREETINGS.isdisjoint(lead)
        rest = text[end:].lstrip(" ,.!?:;'’…—–-")
        if not rest:
            # "How far is it? Miles." is an answer.
            if greeted or not any(earlier):
                return ""
        elif _is_request(rest, paused=text[end : end + 1] not in " '’-", greeted=greeted):
            return rest[0].upper() + rest[1:]
    return None


def _is_request(rest: str, *, paused: bool, greeted: bool) -> bool:
    sentence = re.split(r"(?<=[.!?])\s", rest)[0]
    said = words(sentence)
    first, second = [*said, "", ""][:2]
    if said[:2] == ["never", "mind"]:
        return True
    if first in LINKS or _is_aside(sentence):
        return False
    if first in AUXILIARIES:
        return paused or _is_question(sentence)
    if first in OPENERS:
        return paused or second not in ("his", "her", "their")  # "Miles put his coat on"
    if _is_past(first) or (rest[0].isupper() and (not paused or _is_finite(second))):
        return False  # "Miles called", "Miles Davis"
    if paused:
        return True
    if first in WEAK_LINKS:
        return False
    if 2 <= len(said) <= 4 and said[-1] in ("on", "off", "please") and not _is_past(second):
        return True  # "Miles lights off"
    # Any other verb shows itself by its object: "Miles defrost the car".
    return not _is_finite(first) and (greeted or second in DETERMINERS or first.isdigit() or second.isdigit())


def _is_past(word: str) -> bool:
    return word in PAST or bool(re.search(r"..[^e]ed$", word))


def _is_finite(word: str) -> bool:
    """Whether this looks like the verb of a statement: was, played, plays."""
    return word in AUXILIARIES or _is_past(word) or bool(re.search(r"..[^su]s$", word))


def _is_aside(sentence: str) -> bool:
    """As in "Miles, my cousin, lives there", whose second comma is often not heard."""
    aside = re.match(rf"(?:my|our|your|his|her|the|an?|who)\b(?:[^,]*,|(?: \w+)? (?:{PEOPLE})) (\w+)[^?]*$", sentence)
    return aside is not None and _is_finite(aside[1]) and OPENERS.isdisjoint(re.findall(r"[,;] (\w+)", sentence))


def _is_question(sentence: str) -> bool:
    """Tells "Miles is the door locked" from "Miles is the best"."""
    verb, subject, *others = [*words(sentence), ""]
    others = others[:-1]
    if subject in ("i", "you", "we", "they", "he", "she") or (verb, subject) == ("do", "me"):
        return True
    if subject in ("it", "there"):
        return bool(others) and (verb not in ("did", "has", "had") or sentence.endswith("?"))
    if sentence.endswith("?"):
        return len(others) > 1 or subject in DETERMINERS
    if verb not in ("is", "are") or subject not in ("the", "my", "our", "all") or not 2 <= len(others) <= 4:
        return False
    has_clause = not {"i", "we", "you", "who", "that", "they"}.isdisjoint(others)
    return not has_clause and (others[-1] in STATES or others[-1].endswith("ed"))
