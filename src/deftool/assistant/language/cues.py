"""Words that show how a request is meant, in the local model's languages."""

import re

from deftool.assistant.language.numbers import with_digits
from deftool.assistant.language.times import WEEKDAYS
from deftool.assistant.language.words import unaccented, words
from deftool.search import STOP_WORDS

_REFERRING = re.compile(
    r"^(?:oh|ok|okay|and|no|not|yes|yeah|sorry|actually|wait|fine|or|also|plus|then|now|but|what about|how about|"
    r"et|y|und|e|non|nein|nao)\b|"
    r"\b(?:it|them|him|her|she|he|they|there|those|(?:that|this)(?! [a-z]+ [a-z])|that (?:between|in|to|by|for|with|as|"
    r"one|off|on|up|down|day|night)|again|same|too|also|as well|instead|another|then|meant|make that|"
    r"aussi|encore|plutot|tambien|otra vez|auch|wieder|lieber|anche|ancora|invece|tambem)\b"
)
_WHETHER = re.compile(r"\b(?:ask|see|check|know|wonder\w*)(?: \w+)? if\b")
_CONDITION = re.compile(
    r"\b(?:if(?! you (?:can|could|would|like|want|dont mind|get|have a)| poss| thats)|unless|wenn|falls|"
    r"(?:when|once|as soon as) (?:i|im|we|he|she|they)|after (?:i|we|breakfast|lunch|dinner|work|dark))\b"
)
_PROHIBITION = re.compile(
    r"(?<!why )(?<!if you )\b(?:dont|do not|never|no need to|neednt)"
    r"(?: ever| you| (?:go|bother)(?= \w+ing))? (?!forget|let me forget)(\w+)"
)
_LATER = re.compile(
    r"\b(?:tomorrow|demain|manana|(?<!guten )morgen|domani|amanha|tonight|later|daily|weekdays|"
    rf"(?:every|each) (?:other|\d+|hour|day|morning|afternoon|evening|night|week\w*|month|year|{'|'.join(WEEKDAYS)})|"
    rf"this (?:afternoon|evening|weekend)|next (?:week|month|year)|at (?:noon|midday|midnight|one$)|"
    rf"{'|'.join(WEEKDAYS)}|"
    r"in (?:half )?an? (?:few |couple of )?(?:hour|day|week|month)s?|in a (?:few|couple of) minutes|"
    r"\d+(?:st|nd|rd|th)? (?:of )?(?:jan|feb|march|april|june|july|august|sept|octo|nove|dece)\w*)\b"
)
_JOINING = re.compile(r"(?<!\band),?\s(?=(?:and|then|et|puis|y|luego|und|dann|e|poi|depois)\s)", re.I)
_PAST = re.compile(
    r"\b(?:yesterday|last (?:night|week|month|year|time)|ago|was|were|used to|already|earlier|once|"
    r"gestern|ayer|ieri|ontem)\b"
)
_SWITCHING = {
    True: re.compile(r"\b(?:enable|activate|(?:turn|switch|put|stick) on|on(?! (?:the|my|our|an?)\b))\b"),
    False: re.compile(r"\b(?:off|disable|deactivate)\b"),
}
# A sentence in which the assistant speaks of its own deeds or memory, or reports one as a log would.
_DEED = re.compile(
    r"(?<!should )(?<!shall )(?<!can )(?<!do )"
    r"\b(?:ive|ill|i (?:have|will|just|wont|remember|\w+ed|set|put|sent|made)|im (?:now )?\w+ing|let me(?! know))\b"
    r"(?! (?:no|not|be|never)\b)|\b(?:has|have) been\b|\b(?:is|are) now\b"
    r"|^(?:\w+ing (?:to|the|your|it|on|off|up|down|that|now)|done|noted|understood|got it)\b"
)
_QUESTION = re.compile(r"^(?:what|whats|how|hows|when|where|which|who|why|is|are|am|do|does|did|has|have|will|any)\b")


def leans_on_earlier(text: str) -> bool:
    """Whether it goes on from the turn before, as "and the hall" and "turn it off again" do."""
    return bool(_REFERRING.search(" ".join(words(text))) or re.search(r"(?:\d|some) more\b", with_digits(text)))


def has_condition(text: str) -> bool:
    return bool(_CONDITION.search(_WHETHER.sub("", " ".join(words(text)))))


def has_a_subject(text: str) -> bool:
    """Whether it starts as a statement does."""
    return bool(re.match(r"(?:i|he|she|we|they|it|there|my|our|the|\w+'s)\b", unaccented(text)))


def is_question(text: str) -> bool:
    return text.rstrip().endswith("?") or bool(_QUESTION.search(" ".join(words(text))))


def speaks_of_a_deed(sentence: str) -> bool:
    return bool(_DEED.search(" ".join(words(sentence))))


def is_plainly_english(text: str) -> bool:
    return len(STOP_WORDS.intersection(word for word in words(text) if len(word) > 1)) > 1


def forbidden(text: str) -> str:
    """The verbs of any prohibitions: "open" in "no need to open the blinds"."""
    return " ".join(_PROHIBITION.findall(" ".join(words(text))))


def clauses(text: str) -> list[str]:
    """The text, cut before each "and" or "then"."""
    return _JOINING.split(text)


def phrases(text: str) -> list[str]:
    """The text, cut at each comma and before each "so". In loose speech, most of these are asides."""
    return re.split(r",? (?=so )|, ", text)


def later_times(text: str) -> list[str]:
    """The phrases that put something off or repeat it, but for the times that are told by a number."""
    return _LATER.findall(" ".join(words(text)))


def tells_of_the_past(text: str) -> bool:
    return bool(_PAST.search(" ".join(words(text))))


def on_or_off(text: str) -> bool | None:
    """True for on and False for off, if the text says just one of them."""
    found = [state for state, pattern in _SWITCHING.items() if pattern.search(" ".join(words(text)))]
    return found[0] if len(found) == 1 else None
