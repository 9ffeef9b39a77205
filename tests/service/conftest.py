import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

PROVIDER, EXPORTER = TracerProvider(), InMemorySpanExporter()
PROVIDER.add_span_processor(SimpleSpanProcessor(EXPORTER))


@pytest.fixture
def spans(monkeypatch):
    """Sets OpenTelemetry up for one test, and gives the spans of the calls made so far."""
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", PROVIDER)  # the public way works only once in a process
    EXPORTER.clear()
    return lambda: [span for span in EXPORTER.get_finished_spans() if span.name.startswith("execute_tool")]
