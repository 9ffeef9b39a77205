"""One OpenTelemetry span for each call, if the application has set that up. Nothing is imported until it has."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from pydantic_core import to_json

from deftool.core import Call, Result, Tool, mask

CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_MOST_CHARACTERS = 10_000


def is_tracing() -> bool:
    # Libraries import the API whether or not it is set up, and asking it in the public way takes as long as a call.
    # The name is also missing while another thread is importing it.
    return getattr(sys.modules.get("opentelemetry.trace"), "_TRACER_PROVIDER", None) is not None


class Span:
    """A call's span, by the GenAI conventions for `execute_tool`. It is the current one inside the `with` block."""

    def __init__(self, call: Call, tool: Tool | None) -> None:
        trace, self._context = sys.modules["opentelemetry.trace"], sys.modules["opentelemetry.context"]
        name = call.name[:64]
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
        if call.id:
            attributes["gen_ai.tool.call.id"] = str(call.id)
        if tool and tool.description:
            attributes["gen_ai.tool.description"] = tool.description
        self._content = os.environ.get(CONTENT_VARIABLE, "").lower() in ("true", "span_only", "span_and_event")
        if self._content:
            text = call.arguments if isinstance(call.arguments, str) else _as_json(call.arguments)
            attributes["gen_ai.tool.call.arguments"] = mask(text)[:_MOST_CHARACTERS]
        # A model can invent any number of names, which must not each become a kind of span.
        title = f"execute_tool {name}" if tool else "execute_tool"
        self._trace, self._span = trace, _tracer().start_span(title, attributes=attributes)

    def __enter__(self) -> "Span":
        self._token = self._context.attach(self._trace.set_span_in_context(self._span))
        return self

    def record(self, result: Result) -> Result:
        if result.error:
            self._fail(result.error)
        if self._content:
            self._span.set_attribute("gen_ai.tool.call.result", mask(result.text)[:_MOST_CHARACTERS])
        return result

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self._fail(kind.__name__)
        self._context.detach(self._token)
        self._span.end()

    def _fail(self, kind: str) -> None:
        self._span.set_attribute("error.type", kind)
        self._span.set_status(self._trace.StatusCode.ERROR)  # with no message, as that may quote the arguments


def trace_headers() -> dict[str, str]:
    """What another process needs to continue the current trace, if there is one."""
    headers: dict[str, str] = {}
    current_span = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    if current_span and current_span().get_span_context().is_valid:
        _propagator().inject(headers)
    return headers


@contextmanager
def continue_trace(headers: Mapping[str, Any]) -> Iterator[None]:
    """Make the span that these headers name the parent of those begun inside the block."""
    try:
        from opentelemetry import context
    except ImportError:
        yield
        return
    token = context.attach(_propagator().extract({k: v for k, v in headers.items() if isinstance(v, str)}))
    try:
        yield
    finally:
        context.detach(token)


def _as_json(value: Any) -> str:
    try:
        return to_json(value or {}, fallback=str).decode()
    except ValueError:
        return ""


@cache
def _tracer() -> Any:
    return sys.modules["opentelemetry.trace"].get_tracer("deftool")


@cache
def _propagator() -> Any:
    """W3C's trace context alone. Baggage is the application's own data, and must not go to other people's servers."""
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()
