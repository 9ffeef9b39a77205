"""What the adapters have in common."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from deftool.core import File, Image, Result
from deftool.extras import MissingExtra
from deftool.formats import with_files
from deftool.toolbox import Toolbox


def state_for(box: Toolbox, name: str, theirs: Any) -> Any:
    """The framework's own per-run data is the call's state, unless the toolbox has a state."""
    return theirs if name in box and box.policy(name).state is None else None


def split(result: Result) -> tuple[str, list[Image | File]]:
    """The text, and the pictures and PDFs, which are what every provider behind these frameworks takes."""
    text, documents = with_files(result)
    return text, [*result.images, *documents]


def encoded(media: Image | File) -> str:
    return base64.b64encode(media.data).decode()


@contextmanager
def needs_package(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(f"This adapter needs {name}. Install it: pip install {name}") from error
