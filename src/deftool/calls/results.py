"""What a function returned or raised, as a Result."""

import dataclasses
import enum
import io
import marshal
import math
import sys
from collections.abc import Iterable, Mapping, Sequence, Set, ValuesView
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from deftool.core import Image, Limits, Result, ToolError, fit, too_large

_UNLIMITED = Limits(result_bytes=sys.maxsize)
_IMAGE_STARTS = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}


def encode(value: Any, actions: list[str], limits: Limits) -> Result:
    """Raises ToolError for a value that is too large or has no JSON form."""
    images: tuple[Image, ...] = ()
    if type(value) is str:
        text = value
    elif (data := _plain_json(value)) is not None:
        text = data.decode()
    else:
        converter = _Converter(limits)
        plain = converter.convert_whole(value)
        images = tuple(converter.images)
        is_text = isinstance(value, str | bytes | bytearray) and not isinstance(value, enum.Enum)
        text = plain if is_text or (images and isinstance(plain, str)) else to_json(plain).decode()
        value = plain if converter.drained else value
    size = len(text)
    if not text.isascii():
        data = text.encode(errors="replace")  # half a surrogate pair would break every protocol downstream
        text, size = data.decode(), len(data)
    if size > limits.result_bytes:
        raise too_large(limits)
    return Result(text=fit(text, limits), value=value, actions=actions, images=images)


def as_json(value: Any) -> Any:
    """The JSON data behind a successful Result's value."""
    return _Converter(_UNLIMITED).convert_whole(value)


def _plain_json(value: Any) -> bytes | None:
    """The quick way, for built-in data. marshal refuses all else at C speed, before a generator could be used up."""
    try:
        marshal.dumps(value)
        data = to_json(value)
    except ValueError:
        return None
    return None if b"NaN" in data or b"Infinity" in data or isinstance(value, bytes | bytearray) else data


def _as_image(value: Any) -> Image | None:
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(value, pillow.Image):
        (value.convert("RGB") if value.mode in ("CMYK", "YCbCr", "HSV", "F") else value).save(
            file := io.BytesIO(), "PNG"
        )
        value = file.getvalue()
    data = value.data if isinstance(value, Image) else value
    if isinstance(data, bytes | bytearray):
        known = (kind for start, kind in _IMAGE_STARTS.items() if data.startswith(start))
        if kind := next(known, "image/webp" if data[:4] + data[8:12] == b"RIFFWEBP" else None):
            return Image(data=bytes(data), media_type=kind)
    return value if isinstance(value, Image) else None


class _NotJson(Exception):
    place = ""


class _Converter:
    """Turns any value into JSON data, setting images aside. It counts as it goes, so an endless generator ends."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.room = limits.result_bytes
        self.images: list[Image] = []
        self.drained = False  # whether converting has used up a part of the value

    def convert_whole(self, value: Any) -> Any:
        try:
            return self.convert(value, 0)
        except _NotJson as error:
            place = error.place if len(error.place) < 80 else error.place[:80] + "…"
            raise ToolError(
                f"The tool ran, but result{place} has no JSON form: it {error}. Return plain data."
            ) from None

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
            if kind is float and not math.isfinite(value):
                raise _NotJson(f"is {value}")
            self.spend(value.bit_length() // 4 + 1 if kind is int else 3)
            return value
        if depth > 200:
            raise _NotJson("contains itself, or is nested too deeply")
        self.spend(2)
        if kind is dict:
            return {self.key(key): self.convert_part(key, item, depth) for key, item in value.items()}
        if kind is list:
            return self.convert_items(value, depth)
        return self.convert_object(value, depth + 1)

    def convert_items(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [self.convert_part(index, item, depth) for index, item in enumerate(items)]

    def convert_part(self, step: Any, item: Any, depth: int) -> Any:
        try:
            return self.convert(item, depth + 1)
        except _NotJson as error:
            error.place = f"[{step!r}]{error.place}"
            raise

    def key(self, key: Any) -> str:
        return key if type(key) is str else str(next(iter(self.by_pydantic({key: None}, key))))

    def convert_object(self, value: Any, depth: int) -> Any:
        if image := _as_image(value):
            self.spend(len(image.data))
            self.images.append(image)
            return f"[image {len(self.images)}: {image.media_type}]"
        if isinstance(value, enum.Enum):
            return self.convert(value.value, depth)
        if isinstance(value, bytes | bytearray):
            try:
                return self.convert(value.decode(), depth)
            except UnicodeDecodeError:
                raise _NotJson(f"is {len(value):,} bytes that are neither text nor an image") from None
        if hasattr(value, "__pydantic_serializer__") or isinstance(value, str):
            plain = self.by_pydantic(value, value)
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            plain = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        elif isinstance(value, Mapping) or type(value).__name__ == "Row":  # sqlite3's rows have keys too
            plain = dict(value) if hasattr(value, "keys") else list(value)
        elif hasattr(value, "tolist") and not isinstance(value, type):  # arrays and NumPy's numbers
            plain = value.tolist()
        elif hasattr(value, "__next__") or isinstance(value, Sequence | Set | ValuesView):
            self.drained |= hasattr(value, "__next__")
            return self.convert_items(value, depth)
        else:
            plain = self.by_pydantic(value, value)
        if (data := _plain_json(plain)) is None or not hasattr(value, "__pydantic_serializer__"):
            return self.convert(plain, depth)
        self.spend(len(data))
        return plain

    def by_pydantic(self, value: Any, culprit: Any) -> Any:
        try:
            return to_jsonable_python(value)
        except (ValueError, TypeError):
            raise _NotJson(f"is of type {type(culprit).__name__}") from None
