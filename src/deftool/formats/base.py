"""What a format is made of, and what the formats have in common."""

import base64
import json
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from deftool.core import Call, File, Image, Limits, Result, Schema, Tool, fit

Json = dict[str, Any]
DOCUMENT_BYTES = 4_500_000  # Bedrock's limit, which is the lowest
Pairs = Sequence[tuple[Call, Result]]


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a provider accepts in a schema. With the defaults, it takes the neutral one as it is."""

    provider: str
    names: re.Pattern[str] | None = None
    most_tools: int | None = None  # Only warned of, since other servers speak these formats too.
    # Keywords to keep whatever their value, and those to keep if it passes a test. The rest join the description.
    keywords: frozenset[str] | None = None
    keywords_if: Mapping[str, Callable[[Any], object]] = field(default_factory=dict)
    strict: bool = False  # Objects are closed, and there are no maps, tuples or untyped values.
    all_required: bool = False
    boolean_choices: bool = True
    recursion: bool = True
    required_recursion: bool = True
    tool_limits: Mapping[str, int] = field(default_factory=dict)
    request_limits: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Reply:
    """The calls in a model's reply. If it was cut off, `cut_off` is the reason, and they must not run."""

    calls: list[Call]
    cut_off: str | None = None
    id_fields: Sequence[tuple[Any, str]] = ()  # the object and the field that hold each call's id


@dataclass(frozen=True, kw_only=True)
class Format:
    """A provider's rules and envelopes. `read` gives None for anything that is not its kind of reply."""

    rules: Rules
    strict_rules: Rules | None = None
    define: Callable[[Tool, Schema, bool], Json]
    gather: Callable[[list[Json]], list[Json]] = list
    read: Callable[[Any], Reply | None]
    write: Callable[[Pairs], list[Json]]


def get(source: Any, *names: str) -> Any:
    """A field of a dict or of an SDK's object, under the first of its spellings that is set."""
    for name in names:
        value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if value is not None:
            return value
    return None


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


def call_from(source: Any, arguments: str, call_id: Any) -> Call:
    return Call(
        name=str(get(source, "name") or ""),
        arguments=get(source, arguments),
        id="" if call_id is None else str(call_id),
    )


def visible(text: str) -> str:
    """Providers refuse a text block that is all white space."""
    return json.dumps(text) if text.isspace() else text


def encoded(media: Image | File) -> str:
    return base64.b64encode(media.data).decode()


def with_files(result: Result, takes: Container[str] = ("application/pdf",)) -> tuple[str, list[File]]:
    """A result's text, and those of its files that a provider `takes`. Each other joins the text, or gets a note."""
    text, documents = result.text, []
    for file in result.files:
        if file.media_type in takes and 0 < len(file.data) <= DOCUMENT_BYTES:
            documents.append(file)
        elif (contents := file.text) is not None:
            text += f"\n\n{file.name}:\n{contents}"
        else:
            text += f"\n[{file.name} has {len(file.data):,} bytes, which cannot be shown to you.]"
    return text if text is result.text else fit(text, Limits()), documents
