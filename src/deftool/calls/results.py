"""What a function returned, as a Result."""

import dataclasses
import enum
import marshal
import math
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Set, ValuesView
from functools import partial
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from deftool.calls.media import Parts, as_media, unwrap
from deftool.calls.tables import Table, as_data
from deftool.core import File, Image, Limits, Result, ToolError, fit, success, too_large

_UNLIMITED = Limits(result_bytes=sys.maxsize // 4)
_PLAIN = {dict, list, tuple, int, float, bool, type(None)}
_TINY_BYTES = 150  # however it repeats its parts, a value that marshals to less has only a few megabytes of JSON


def encode(value: Any, actions: list[str], limits: Limits) -> Result:
    """Raises ToolError for a value that is too large or has no JSON form."""
    if type(value) is str:
        return success(_bounded(value, limits), value, actions)
    if type(value) in _PLAIN and (data := _plain_json(value, limits.result_bytes, limits)) is not None:
        return success(_bounded(data.decode(), limits), value, actions)
    converter, simple = _Converter(limits), unwrap(value)
    plain = converter.convert_whole(simple)
    has_media = bool(converter.images or converter.files)
    is_textual = isinstance(simple, str | bytes | bytearray | Parts) and not isinstance(simple, enum.Enum)
    is_text = isinstance(plain, str) and (is_textual or has_media)
    text = _bounded(plain if is_text else to_json(plain, inf_nan_mode="null").decode(), limits)
    if converter.drained or (simple is not value and not has_media):
        value = simple.value if isinstance(simple, Parts) and simple.value is not None else plain
    if is_text or has_media or isinstance(value, str):
        return Result(text=text, value=value, actions=actions, images=(*converter.images,), files=(*converter.files,))
    return success(text, value, actions)


def as_json(value: Any) -> Any:
    """The JSON data behind a successful Result's value."""
    return _Converter(_UNLIMITED).convert_whole(value)


async def drain(generator: Any, limits: Limits) -> list[Any]:
    """An async generator's items, counted as they come, so that an endless one ends."""
    items, counter = [], _Converter(limits)
    async for item in generator:
        counter.drained = False
        plain = counter.convert_whole(item)
        items.append(plain if counter.drained else item)
    return items


def _bounded(text: str, limits: Limits) -> str:
    size = len(text)
    if size <= limits.result_bytes and not text.isascii():
        data = text.encode(errors="replace")  # half a surrogate pair would break every protocol downstream
        text, size = data.decode(), len(data)
    if size > limits.result_bytes:
        raise too_large(limits)
    return fit(text, limits)


def _plain_json(value: Any, room: int, limits: Limits) -> bytes | None:
    """The quick way, for built-in data. All else is refused at C speed, before a generator could be used up."""
    try:
        if type(value) is list or len(marshal.dumps(value)) > _TINY_BYTES:
            _Meter(room, limits).dump(value)
        return to_json(value, inf_nan_mode="null")
    except (ValueError, RecursionError):
        return None


class _Meter(pickle.Pickler):
    """Measures a value without building its text. With shared parts, a small value's JSON can be enormous."""

    def __init__(self, room: int, limits: Limits) -> None:
        super().__init__(_Counter(3 * room + 1000, limits))  # a pickle is never three times as long as the JSON
        self.fast = True  # writes a shared part each time it occurs

    def reducer_override(self, value: Any) -> Any:
        raise ValueError("not built-in data")


class _ModelMeter(_Meter):
    """Also looks inside pydantic's models, and takes any other object as small."""

    def reducer_override(self, value: Any) -> Any:
        if value is list:
            return NotImplemented
        fields = getattr(type(value), "__pydantic_fields__", {})
        return list, (), None, (vars(value).get(name) for name, field in fields.items() if not field.exclude)


class _Counter:
    def __init__(self, room: int, limits: Limits) -> None:
        self.room, self.limits = room, limits

    def write(self, data: Any) -> None:
        self.room -= len(data)
        if self.room < 0:
            raise too_large(self.limits)


class _NotJson(Exception):
    place = ""


class _Converter:
    """Turns any value into JSON data, setting media aside. It counts as it goes, so an endless generator ends."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.room = limits.result_bytes
        self.images: list[Image] = []
        self.files: list[File] = []
        self.drained = False  # whether converting has used up a part of the value

    def convert_whole(self, value: Any) -> Any:
        try:
            return self.convert(value, 0)
        except _NotJson as error:
            place = error.place if len(error.place) < 80 else error.place[:80] + "…"
            fix = "Return plain data, or a deftool.File."
            raise ToolError(f"The tool ran, but result{place} has no JSON form: it {error}. {fix}") from None

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise too_large(self.limits)

    def convert(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            self.spend(len(value) + 1)
            return value if value.isascii() else value.encode(errors="replace").decode()
        if value is None or kind in (int, bool, float):
            self.spend(value.bit_length() // 4 + 1 if kind is int else 3)
            return None if kind is float and not math.isfinite(value) else value
        if depth > 200:
            raise _NotJson("contains itself, or is nested too deeply")
        self.spend(2)
        if kind is dict:
            return {self.key(key): self.convert_part(key, item, depth) for key, item in value.items()}
        if kind is list:
            return self.convert_items(value, depth)
        return self.convert_object(unwrap(value), depth + 1)

    def convert_items(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [self.convert_part(index, item, depth) for index, item in enumerate(items)]

    def convert_part(self, step: Any, item: Any, depth: int) -> Any:
        try:
            return self.convert(item, depth + 1)
        except _NotJson as error:
            error.place = f"[{step!r}]{error.place}"
            raise

    def key(self, key: Any) -> str:
        if type(key) is str:
            return key
        simple = as_data(key) if type(key).__module__.startswith(("numpy", "pandas")) else key
        return str(next(iter(self.by_pydantic({simple: None}, key))))

    def convert_object(self, value: Any, depth: int) -> Any:
        if media := as_media(value):
            self.spend(len(media.data))
            if isinstance(media, Image):
                self.images.append(media)
                return f"[image {len(self.images)}: {media.media_type}]"
            self.files.append(media)
            return self.convert(f"[file {len(self.files)}: {media.name}, {media.media_type}]", depth)
        if isinstance(value, Parts):
            parts = self.convert_items(value.items, depth)
            return "\n".join(part if isinstance(part, str) else to_json(part).decode() for part in parts if part != "")
        if isinstance(value, enum.Enum):
            return self.convert(value.value, depth)
        if isinstance(value, bytes | bytearray):
            try:
                return self.convert(value.decode(), depth)
            except UnicodeDecodeError:
                raise _NotJson(f"is {len(value):,} bytes that are neither text nor an image") from None
        if isinstance(value, Table):
            return self.convert_table(value, depth)
        if (data := as_data(value)) is not value:
            return self.convert(data, depth)
        if hasattr(value, "__pydantic_serializer__") and not isinstance(value, type):
            return self.convert_model(value, depth)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self.convert({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
        if isinstance(value, Mapping):
            return self.convert(dict(value), depth)
        is_iterator = hasattr(value, "__next__")
        if is_iterator or (isinstance(value, Sequence | Set | ValuesView) and not isinstance(value, str)):
            self.drained |= is_iterator
            return self.convert_items(value, depth)
        return self.convert(self.by_pydantic(value, value), depth)

    def convert_model(self, model: Any, depth: int) -> Any:
        try:
            _ModelMeter(self.room, self.limits).dump(model)
        except (ValueError, RecursionError):
            raise _NotJson("contains itself, or is nested too deeply") from None
        return self.convert_quickly(self.by_pydantic(model, model, partial(self.convert, depth=depth)), depth)

    def convert_table(self, table: Table, depth: int) -> Any:
        """The names are written once, as the model pays for each token."""
        if 2 * table.length * len(table.names) > self.room:
            raise too_large(self.limits)
        columns = [self.convert_quickly(column, depth) for column in table.columns]
        return {"columns": self.convert(table.names, depth), "rows": list(map(list, zip(*columns, strict=True)))}

    def convert_quickly(self, plain: Any, depth: int) -> Any:
        data = _plain_json(plain, self.room, self.limits)
        if data is None or b"null" in data:  # which may stand for a NaN that has yet to be replaced
            return self.convert(plain, depth)
        self.spend(len(data))
        return plain

    def by_pydantic(self, value: Any, culprit: Any, fallback: Callable[[Any], Any] | None = None) -> Any:
        """`fallback` gets the parts that pydantic does not know, such as a NumPy number in a model's field."""
        try:
            return to_jsonable_python(value, fallback=fallback)
        except (ValueError, TypeError):
            raise _NotJson(f"is of type {type(culprit).__name__}") from None
