"""One reader for MILES, Google, NumPy and Sphinx docstrings.

Libraries find entries by indentation and blank lines, which people get wrong. This reader knows the
function's real parameter names, so it can find them in any layout. Every pattern is anchored to the
start of a line, which keeps the time linear.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

_SECTIONS = {
    "parameters": "args|arg|arguments|argument|parameters|parameter|params|param|inputs|input|options|kwargs|fields"
    "|attributes|keyword args|keyword arguments|keyword parameters|other parameters|optional parameters"
    "|optional args|optional arguments|required args|required arguments|positional arguments|parameter descriptions"
    "|参数|参数说明|参数列表|输入参数|入参|參數|參數說明|引数|パラメータ",
    "returns": "returns|return|yields|yield|return value|output|outputs|返回|返回值|返回结果|输出|回傳|回傳值|戻り値",
    "raises": "raises|raise|throws|exceptions|warns|return type|异常|抛出|抛出异常|異常|例外",
    "examples": "example|examples|usage|example usage|示例|例子|用法|範例|使用例",
    "note": "note|notes|warning|warnings|caution|important|attention|danger|tip|see also|references"
    "|注意|注意事项|备注|警告|備註",
}
_SECTION_OF = {title: kind for kind, titles in _SECTIONS.items() for title in titles.split("|")}

_LABEL = re.compile(
    r"(?:[-*] )?(?:description ?: ?(?P<summary>.*)"
    r"|parameter description(?: for)? ?[{`'\"]? ?\**(?P<miles>\w+) ?[}`'\"]? ?(?:\((?P<miles_type>[^:]*)\) ?)?[:-]? ?"
    r"|required parameters? ?:(?P<required>.*)"
    r"|(?P<mark>main[ _]?function|confirm) ?[:=] ?[{\"']? ?(?P<answer>yes|no|true|false)\b ?[}\"']?[.,;]? ?"
    r"|[:@](?P<field>[a-z]+)(?: (?P<subject>[^:]*))?(?::(?!`) ?|$))",
    re.I,
)
_MAIN_MARK = re.compile(r"main[ _]{0,9}function\s{0,9}[:=：]\s{0,9}[{\"']? ?(?:yes|true)\b")
_RUN_ON_LABEL = re.compile(
    r"(?<=[.!?}]) (?=main function ?:|confirm ?: ?yes|required parameters ?:|parameter description for)", re.I
)
_ENTRY = re.compile(
    r"(?:[-*•] )?[{`*\\]{0,4}(?P<names>\w+(?:, ?\w+)*+)[}`*]{0,2}"
    r"(?: ?[(\[](?P<type>.*?)[)\]])?(?P<colon> ?:(?:\*\*)? ?| (?:--?|–|—) |$)"
)
_TYPE_WORDS = re.compile(
    r"(?:(?:str|int|float|bool|list|dict|tuple|set|any|string|integer|boolean|number|optional|array.like)"
    r"(?:$|,| or | of (?:str|int|float|bool|list|dict|tuple)| \|| \()|[\w.]+(?:$|\[|, optional|, default)|\{)",
    re.I,
)
_ODD_SPACE = re.compile(r"[^\S\r\n\t]")
_WIDE_LABEL = re.compile(r"(?m)^([ \t]*(?:[-*•] )?)([^：（\n]{1,80}?) ?(?:（([^）\n]{1,80})）)? ?：")
_PARAMETER_FIELDS = {"param", "parameter", "arg", "argument", "key", "keyword", "ivar", "var"}


@dataclass(frozen=True, kw_only=True, slots=True)
class Docstring:
    description: str
    parameters: dict[str, str]
    types: dict[str, str]
    required: list[str] | None
    returns: str
    confirm: bool
    is_main: bool  # whether it has `Main Function: Yes`


class _Line:
    __slots__ = ("after_blank", "indent", "text")

    def __init__(self, indent: int, text: str, after_blank: bool) -> None:
        self.indent, self.text, self.after_blank = indent, text, after_blank


_END = _Line(0, "", True)


def read_docstring(text: str, names: Collection[str] = ()) -> Docstring:
    """Read a docstring of any style. `names` are the function's real parameters."""
    reader = _Reader(text, names)
    reader.read()
    returns = _join(reader.returns)
    return Docstring(
        description=_join(reader.prose) or returns,
        parameters={name: "".join(parts).strip() for name, parts in reader.parameters.items()},
        types=reader.types,
        required=reader.required,
        returns=returns,
        confirm="confirm" in reader.marks,
        is_main="main" in reader.marks,
    )


def has_main_mark(text: str) -> bool:
    """Whether `Main Function: Yes` starts a line or a sentence. Far quicker than reading the whole docstring."""
    text = text.lower().replace("\xa0", " ")
    before = (text[max(found.start() - 200, 0) : found.start()] for found in _MAIN_MARK.finditer(text))
    return any(each.rstrip(" \t-*")[-1:] in "\r\n.!?}。" for each in before)


def _join(parts: list[str]) -> str:
    return "".join(parts).strip()


def _narrow(found: re.Match[str], names: Collection[str]) -> str:
    """`参数：` and `city（str）：` as `参数:` and `city (str):`. A full-width colon in a sentence stays."""
    margin, label, type_ = found.groups()
    is_label = label in names or label in _SECTION_OF or (label.isascii() and ": " not in label)
    return f"{margin}{label}{f' ({type_})' if type_ else ''}: " if is_label else found[0]


def _split(text: str, names: Collection[str]) -> list[_Line]:
    if "unction" in text or "UNCTION" in text or "onfirm" in text:
        text = _RUN_ON_LABEL.sub("\n", text)
    if not text.isascii():
        text = _ODD_SPACE.sub(" ", text.encode(errors="replace").decode())
        text = _WIDE_LABEL.sub(lambda found: _narrow(found, names), text)
    lines, after_blank = [], False
    for raw in text.expandtabs(4).splitlines():
        if line := raw.strip():
            lines.append(_Line(raw.find(line[0]), " ".join(line.split()) if "  " in line else line, after_blank))
        after_blank = not line
    return [*lines, _END]


class _Reader:
    """Sends each line to the description, to a parameter, or to a section that a model does not need."""

    def __init__(self, text: str, names: Collection[str]) -> None:
        self.lines = _split(text, names)
        self.names = names
        self.lowered: dict[str, str] = {}
        self.prose: list[str] = []
        self.returns: list[str] = []
        self.parameters: dict[str, list[str]] = {}
        self.types: dict[str, str] = {}
        self.required: list[str] | None = None
        self.marks: list[str] = []
        self.at = 0
        self.section = ""
        self.section_indent = 0
        self.underlined = False
        self.target = self.prose  # where a line that continues the last one goes
        self.target_indent = 0

    def read(self) -> None:
        lines = self.lines
        while (line := lines[self.at]) is not _END:
            self.at += 1
            if (found := _LABEL.match(line.text)) and self.label(found, line):
                continue
            may_be_entry = self.section == "parameters" or ": " in line.text
            if not ((may_be_entry and self.entry(line)) or self.heading(line)):
                self.text(line)

    def following(self) -> _Line:
        return self.lines[self.at]

    def real_name(self, written: str) -> str | None:
        if written in self.names:
            return written
        self.lowered = self.lowered or {name.lower(): name for name in self.names}
        return self.lowered.get(written.lower())

    def open(self, target: list[str], line: _Line, text: str = "") -> None:
        self.target, self.target_indent = target, line.indent
        if text:
            target.append(("\n\n" if target is self.prose else " ") + text)

    def describe(self, names: list[str], type_: str | None, line: _Line, text: str) -> None:
        parts: list[str] = []
        for written in names:
            name = self.real_name(written) or written
            parts = self.parameters.setdefault(name, parts)
            if type_:
                self.types[name] = type_
        self.open(parts, line, text)

    def label(self, found: re.Match[str], line: _Line) -> bool:
        """MILES labels and Sphinx fields, which mean the same wherever they stand."""
        rest = line.text[found.end() :]
        if found["miles"]:  # Parameter Description for {city}: Where.
            self.describe([found["miles"]], found["miles_type"], line, rest)
        elif found["field"]:  # :param city: Where.
            return self.field(found["field"].lower(), found["subject"] or "", line, rest)
        elif found["required"] is not None:  # Required Parameters: {city}
            return self.requirement(found["required"], line)
        elif found["mark"]:  # Main Function: Yes
            if rest and self.real_name(found["mark"]):  # confirm: yes to go ahead (a parameter's entry)
                return False
            if found["answer"].lower() in ("yes", "true"):
                self.marks.append("confirm" if found["mark"].lower() == "confirm" else "main")
            self.open(self.prose, line, rest)
        elif self.real_name("description") and (self.section == "parameters" or self.parameters):
            return False  # description: What it is for. (a parameter's entry)
        else:  # Description: Finds the weather.
            self.section = ""
            self.open(self.prose, line, found["summary"])
        return True

    def field(self, field: str, subject: str, line: _Line, rest: str) -> bool:
        if field in _PARAMETER_FIELDS and subject:  # :param str city: Where.
            type_, _, name = subject.strip().rpartition(" ")
            first, _, after = subject.partition(" ")
            if (self.real_name(first) and not self.real_name(name.strip("{}\\*"))) or (
                not rest and first in self.names
            ):
                type_, name, rest = "", first, f"{after}: {rest}" if rest else after  # :param city Where.
            self.describe([name.strip("{}\\*")], type_, line, rest)
        elif field in ("type", "vartype"):  # :type city: str
            self.types[self.real_name(subject.strip()) or subject] = rest
            self.open([rest], line)
        elif _SECTION_OF.get(field) == "returns":  # :returns: The forecast.
            self.open(self.returns, line, f"{subject} {rest}".strip())
        elif field in ("rtype", "meta") or _SECTION_OF.get(field) == "raises":  # :raises KeyError: No such city.
            self.open([rest], line)
        elif _SECTION_OF.get(field) == "note":  # :warning: Slow.
            self.open(self.prose, line, f"{field.capitalize()}: {rest}".strip())
        else:
            return False
        return True

    def requirement(self, listed: str, line: _Line) -> bool:
        while (after := self.following().text) and self.lists_names(after):  # "- city" on the next line
            listed += " " + after
            self.at += 1
        if not listed.strip():  # "Required Parameters:", then "city: Where."
            self.section, self.section_indent, self.underlined = "parameters", line.indent, False
        self.required = self.required or []
        if not re.match(r"\W*(none|n/a|no |nothing)", listed, re.I) or self.real_name("none"):  # not "None"
            words = re.findall(r"\w+", re.sub(r"\([^()]*:[^()]*\)|(?<=[\w}]) ?\([^()]*\)", "", listed))
            self.required += [self.real_name(word) or word for word in words if word != "and"]
        self.open(self.prose, line)
        return True

    def lists_names(self, text: str) -> bool:
        words = re.findall(r"[\w:]+", text)
        return all(word in self.names for word in words) and self.following().text[0] not in "=~"

    def entry(self, line: _Line, inline: bool = False) -> bool:
        """`name (type): text` and its relatives."""
        found = _ENTRY.match(line.text)
        if not found:
            return False
        written, type_, colon = found.groups()
        names = written.replace(" ", "").split(",") if "," in written else [written]
        rest = line.text[found.end() :]
        if not (inline or self.starts_entry(line, names[0], colon, rest)):
            return False
        if (self.underlined or colon[:2] == " :") and ":" in colon and not (type_ or rest.endswith(".")):
            after = self.following()  # NumPy's "city : str", then an indented "Where."
            hangs = self.underlined and colon[0] == " " and after.indent > line.indent
            if hangs or (_TYPE_WORDS.match(rest) and (self.underlined or after.indent > line.indent)):
                type_, rest = rest, ""
        self.describe(names, type_, line, rest)
        return True

    def starts_entry(self, line: _Line, written: str, colon: str, rest: str) -> bool:
        name = self.real_name(written)
        if name in self.parameters:  # a second line that starts "city:" is a mention
            return False
        if self.section != "parameters":  # "city: Where." with no "Args:" above it
            is_heading = written != name and written.lower() in _SECTION_OF
            return bool(name and rest and ":" in colon and self.at > 1) and not (
                self.section or is_heading or self.has_heading
            )
        in_entry = self.target is not self.prose
        nested = in_entry and line.indent > self.target_indent
        if written != name and written.lower() in _SECTION_OF and not line.text.startswith(("*args", "**kwargs")):
            return bool(name and rest) and line.indent > self.section_indent and not nested  # Note: What to add.
        if name is None:  # "ctiy: Where." is a misspelt entry; "Default: Oslo" and "https://…" are not
            return ":" in colon and not (nested or written[0].isupper() or rest.startswith("/") or written.isdigit())
        if nested:  # "days: How long." indented under the entry for city
            outermost = line.indent <= self.outermost.get(name.lower(), line.indent)
            return bool(colon) and outermost and not _join(self.target[-1:]).endswith(":")
        return bool(colon) or self.underlined or self.following().indent > line.indent  # "city: Where.", or "city"

    @cached_property
    def has_heading(self) -> bool:
        return any(_SECTION_OF.get(line.text.strip("#*: ").lower()) == "parameters" for line in self.lines)

    @cached_property
    def outermost(self) -> dict[str, int]:
        """The least indent at which each name starts a line. It tells a misplaced entry from a mention in another."""
        entries = ((_ENTRY.match(line.text), line.indent) for line in sorted(self.lines, key=lambda line: -line.indent))
        return {found["names"].lower(): indent for found, indent in entries if found and found["colon"]}

    def heading(self, line: _Line) -> bool:
        title, colon, rest = line.text.partition(":")
        title, after = title.strip("#*. "), self.following()
        if not (kind := _SECTION_OF.get(title.lower())) and after.text[:1] not in "-=~":
            return False
        rest = rest.lstrip("*: ")
        underlined = not rest and len(after.text) > 1 and not after.text.strip("-=~")
        if not (kind or underlined) or not (colon or underlined or self.stands_alone(line, after)):
            return False
        in_entry = self.target is not self.prose and not underlined
        if in_entry and (rest or kind in ("examples", "note")):  # "Example: Oslo" inside the entry for city
            hanging = line.indent > self.target_indent
            if hanging or (kind == "examples" and rest and not line.after_blank and not self.dedented(line)):
                return False
        first = _ENTRY.match(rest) if kind == "parameters" else None
        inline = bool(first and first["colon"] and self.real_name(first["names"]))
        if kind == "parameters" and rest and not inline and rest.lower().rstrip(".") != "none":
            return False  # Input: any text.
        if kind == "parameters" and not rest and title.lower() in ("options", "fields", "input", "inputs"):
            below = _ENTRY.match(self.lines[self.at + underlined].text)
            if not (below and self.real_name(below["names"])):  # "Options:", then "- fast"
                return False
        self.at += underlined
        self.section, self.section_indent, self.underlined = kind or "note", line.indent, underlined
        if kind == "parameters":  # Args:
            self.open(self.prose, line)
            if inline:  # Args: city: Where.
                self.entry(_Line(line.indent, rest, False), inline=True)
        elif kind == "returns":  # Returns: The forecast.
            self.open(self.returns, line, rest)
        elif kind == "raises" or (kind == "examples" and (rest or self.following().text).startswith(">>>")):
            self.open([], line, rest)  # "Raises:", or "Example: >>> weather()"
        else:  # Warning: Slow.
            self.open(self.prose, line, f"{title[:1].upper()}{title[1:]}: {rest}".strip())
        return True

    def stands_alone(self, line: _Line, after: _Line) -> bool:
        """Whether a heading with no colon is more than the last word of a wrapped sentence."""
        return line.text[-1] != "." and (not line.text[0].islower() or after.indent > line.indent)

    def dedented(self, line: _Line) -> bool:
        return bool(self.section) and line.indent <= self.section_indent < self.target_indent

    def text(self, line: _Line) -> None:
        if self.section == "parameters" and not self.parameters and line.text.rstrip(".").lower() == "none":
            return  # "Args:", then "None"
        if self.target is not self.prose and not self.continues(line):  # a paragraph after the last entry
            self.open(self.prose, line, line.text)
        elif line.text[:2] in ("- ", "* ", "• ", "1.", "2.", "3."):  # - an item of a list
            self.target.append("\n" + line.text)
        else:  # the rest of a wrapped sentence
            paragraph = line.after_blank and self.target is self.prose
            self.target.append(("\n\n" if paragraph else " ") + line.text)

    def continues(self, line: _Line) -> bool:
        """Whether a line belongs to the open entry or section, rather than being prose that follows it."""
        if line.indent > self.target_indent:  # indented under "city: Where."
            return True
        if self.dedented(line):  # level with "Args:"
            return False
        if not self.target or (self.underlined and self.following().indent > line.indent):
            return True  # NumPy's "str" under "Returns"
        if self.section == "examples":  # the output under ">>> weather()"
            return not line.after_blank or line.text.startswith(">>>")
        if self.lines[self.at - 2].indent > line.indent and not self.underlined:  # after an indented entry
            return False
        unfinished = not self.target[-1].endswith((".", "!", "?", "。"))
        return not line.after_blank or (unfinished and line.text[0].islower())
