"""Images, files and other libraries' result objects, recognised without importing any of those libraries."""

import base64
import io
import mimetypes
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from deftool.core import File, Image, Limits, ToolError, class_names, too_large

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_STARTS = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"%PDF-": "application/pdf",
    b"PK\x03\x04": "application/zip",
    b"ID3\x03": "audio/mpeg",
    b"ID3\x04": "audio/mpeg",
    b"OggS\0": "audio/ogg",
}
_RIFF_TYPES = {b"RIFFWEBP": "image/webp", b"RIFFWAVE": "audio/wav"}
_LARGEST_FILE = 2**26  # an endless stream has to end


@dataclass(frozen=True, kw_only=True)
class Parts:
    """Texts, media and data that a model is to read one after another."""

    items: list[Any]
    value: Any = None  # the data that they stand for, if that is known


def as_media(value: Any) -> Image | File | None:
    if isinstance(value, File):
        return Image(data=value.data, media_type=value.media_type) if value.media_type in IMAGE_TYPES else value
    data = value.data if isinstance(value, Image) else value
    if isinstance(data, bytes | bytearray):
        known = (kind for start, kind in _STARTS.items() if data.startswith(start))
        if kind := next(known, None) or _RIFF_TYPES.get(bytes(data[:4] + data[8:12])):
            return _media(bytes(data), kind)
    return value if isinstance(value, Image) else None


def unwrap(value: Any) -> Any:
    """What another library's result object holds, or the value itself if it is none. A failure raises ToolError."""
    for name in class_names(type(value)):
        if name in _READERS:
            return inner if (inner := _READERS[name](value)) is value else unwrap(inner)
    return value


def read_block(block: Any) -> str | Image | File:
    """One of MCP's content blocks."""
    if block.type == "text":
        return str(block.text)
    if block.type == "resource_link":
        return f"[{block.name}]({block.uri}) {block.description or ''}".strip()
    content = getattr(block, "resource", block)
    kind, name = _field(content, "mime_type", "mimeType"), unquote(str(getattr(content, "uri", ""))).rpartition("/")[2]
    if hasattr(content, "text"):
        return str(content.text)
    try:
        return _media(base64.b64decode(_field(content, "blob", "data")), kind, name)
    except ValueError:
        return f"[Content of type {kind} that is not valid base64]"


def read_tool_result(result: Any) -> Any:
    """MCP's CallToolResult, or FastMCP's ToolResult."""
    parts, data = list(map(read_block, result.content)), _field(result, "structured_content", "structuredContent")
    if _field(result, "is_error", "isError"):
        raise ToolError("\n".join(part for part in parts if isinstance(part, str)))
    if isinstance(data, dict) and data.keys() == {"result"}:  # how MCP has to send what is not an object
        data = data["result"]
    return Parts(items=parts, value=data) if parts or data is None else data


def _field(source: Any, *names: str) -> Any:
    return next((getattr(source, name) for name in names if hasattr(source, name)), None)


def _media(data: bytes, kind: str | None, name: str | None = None) -> Image | File:
    if kind in IMAGE_TYPES:
        return Image(data=data, media_type=kind)
    return File(data=data, name=name or f"file{mimetypes.guess_extension(kind or '') or ''}", media_type=kind or "")


def _from_url(url: str | None, name: str | None = None) -> Any:
    """A `data:` URL's contents. Any other is not fetched, and goes as text."""
    head, found, data = (url or "").partition(";base64,")
    return _media(base64.b64decode(data), head.removeprefix("data:"), name) if found else url


def _pillow(image: Any) -> Image:
    image = image.to_raw() if hasattr(image, "to_raw") else image  # smolagents wraps them
    (image.convert("RGB") if image.mode in ("CMYK", "YCbCr", "HSV", "F") else image).save(file := io.BytesIO(), "PNG")
    return Image(data=file.getvalue())


def _figure(figure: Any) -> Image:
    figure.savefig(file := io.BytesIO(), format="png")
    if pyplot := sys.modules.get("matplotlib.pyplot"):  # which would keep every figure for ever
        pyplot.close(figure)
    return Image(data=file.getvalue())


def _open_file(file: Any) -> Any:
    if "b" not in getattr(file, "mode", "b"):
        return file
    with file:
        if file.writable() and file.seekable():  # the tool has just written it
            file.seek(0)
        if len(data := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
            raise too_large(Limits(result_bytes=_LARGEST_FILE))
    named = File(data=data, name=os.path.basename(file.name) if isinstance(file.name, str) else "file")
    by_content = as_media(data)  # to which an Excel file is a ZIP archive
    is_unknown = named.media_type == "application/octet-stream"
    return by_content if isinstance(by_content, Image) or (by_content and is_unknown) else named


def _agents_file(file: Any) -> Any:
    if file.file_data and ";base64," not in file.file_data:
        return _media(base64.b64decode(file.file_data), None, file.filename)
    return _from_url(file.file_data or file.file_url or file.file_id, file.filename)


def _langchain_message(message: Any) -> Any:
    if getattr(message, "status", None) == "error":
        raise ToolError(str(message.content))
    return langchain_content(message.content)


def langchain_content(content: Any) -> Any:
    """A list of LangChain's content blocks as parts. Anything else stays as it is."""

    def read(block: Any) -> Any:
        kind = block.get("type") if isinstance(block, dict) else None
        if kind == "image_url" and (url := block.get("image_url")):
            return _from_url(url["url"] if isinstance(url, dict) else url)
        is_media = kind in ("image", "file", "audio") and "mime_type" in block
        if is_media and (data := block.get("base64", block.get("data"))):
            return _media(base64.b64decode(data), block["mime_type"], block.get("filename"))
        return block.get("text") if kind == "text" and block.keys() <= {"type", "text", "id", "extras"} else None

    parts = list(map(read, content)) if isinstance(content, list) else []
    return Parts(items=parts) if parts and None not in parts else content


def _with_attachments(value: Any, more: Any) -> Any:
    return Parts(items=[value, *([more] if isinstance(more, str) else more)]) if more else value


_MCP_BLOCKS = ("TextContent", "ImageContent", "AudioContent", "EmbeddedResource", "ResourceLink")
_READERS: dict[str, Callable[[Any], Any]] = {
    "_io.BytesIO": lambda buffer: buffer.getvalue(),
    "_io.StringIO": lambda buffer: buffer.getvalue(),
    **dict.fromkeys(("_io.BufferedReader", "_io.BufferedRandom", "_io.FileIO"), _open_file),
    **dict.fromkeys(("tempfile._TemporaryFileWrapper", "tempfile.SpooledTemporaryFile"), _open_file),
    "PIL.Image": _pillow,
    "matplotlib.Figure": _figure,
    "matplotlib.Axes": lambda axes: axes.figure,
    "seaborn.Grid": lambda grid: grid.figure,
    "IPython.Image": lambda image: image.data or image.url,
    **{f"{package}.{name}": read_block for package in ("mcp", "mcp_types") for name in _MCP_BLOCKS},
    **dict.fromkeys(("mcp.CallToolResult", "mcp_types.CallToolResult", "fastmcp.ToolResult"), read_tool_result),
    **dict.fromkeys(("mcp.Image", "fastmcp.Image"), lambda image: image.to_image_content()),
    **dict.fromkeys(("mcp.Audio", "fastmcp.Audio"), lambda audio: audio.to_audio_content()),
    "fastmcp.File": lambda file: file.to_resource_content(),
    "langchain_core.ToolMessage": _langchain_message,
    "agents.ToolOutputText": lambda output: output.text,
    "agents.ToolOutputImage": lambda output: _from_url(output.image_url or output.file_id),
    "agents.ToolOutputFileContent": _agents_file,
    "pydantic_ai.BinaryContent": lambda content: _media(content.data, content.media_type),
    "pydantic_ai.FileUrl": lambda file: file.url,
    "pydantic_ai.ToolReturn": lambda returned: _with_attachments(returned.return_value, returned.content),
    "smolagents.AgentAudio": lambda audio: _open_file(open(audio.to_string(), "rb")),  # noqa: SIM115
    "llm.ToolOutput": lambda output: _with_attachments(output.output or "", output.attachments),
    "llm.Attachment": lambda each: each.url or _media(each.content_bytes(), each.resolve_type()),
}
