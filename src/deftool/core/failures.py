"""What a model is told when a call fails, and how long any text for it may be."""

import os

from deftool.core.errors import InvalidArguments, ToolError
from deftool.core.log import logger
from deftool.core.records import Limits, Result, failure
from deftool.core.secrets import mask

MAX_ERROR_CHARACTERS = 4_000
STOP_SECONDS = 0.3  # how long the answer to a call that has timed out waits to learn whether the function stopped
UNWIND_SECONDS = 3.0  # for a call that was told to stop to finish its `finally` blocks. After that it is stuck
_PIPELINE = tuple(
    os.path.join(os.path.dirname(os.path.dirname(__file__)), name) for name in ("calls", "frameworks", "toolbox")
)


def fit(text: str, limits: Limits) -> str:
    """Text that a model can take: never blank, and cut at the limit with a note."""
    if len(text) > limits.text_characters:
        note = f"\n[Cut: the whole result has {len(text):,} characters.]"
        return text[: max(limits.text_characters - len(note), 0)] + note
    return text if text and not text.isspace() else "(empty)"


def explain(name: str, error: BaseException, actions: list[str]) -> Result:
    """The Result for an exception. The traceback of an unexpected one goes to the log."""
    if isinstance(error, InvalidArguments):
        return failure("invalid_arguments", shorten(f"Invalid arguments for {name}: {error}"), actions)
    if isinstance(error, ToolError):
        return failure("failed", shorten(str(error).strip() or f"{name} failed"), actions)
    import traceback

    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(_PIPELINE)]
    shown = shorten("".join(trace.format()), 20_000).rstrip()
    logger().warning("%s failed:\n%s", name, shown)
    return Result(text=describe(error), error="failed", actions=actions, traceback=shown)


def timed_out(name: str, seconds: float, *, stopped: bool) -> Result:
    fate = "was stopped. It may have done part of its work" if stopped else "may still be running, and may yet finish"
    return failure("timeout", f"{name} ran past its limit of {seconds:g} seconds, and {fate}.")


def describe(error: BaseException) -> str:
    """An exception's type and message, with secrets masked."""
    try:
        message = "; ".join(map(describe, error.exceptions)) if isinstance(error, BaseExceptionGroup) else str(error)
    except Exception:
        message = ""
    if isinstance(error, SystemExit):
        message = f"the code called exit({message})"
    return shorten(f"{type(error).__name__}: {message}".removesuffix(": "))


def shorten(text: str, length: int = MAX_ERROR_CHARACTERS) -> str:
    # Masking sees well past the cut, so that the cut cannot leave half of a secret.
    text = mask(text[: length * 4]).encode(errors="replace").decode()
    return text if len(text) <= length else text[:length] + "…"


def too_large(limits: Limits) -> ToolError:
    return ToolError(f"The tool ran, but its result is over the limit of {limits.result_bytes:,} bytes. Ask for less.")
