"""A collection of tools, and the one pipeline that runs their calls."""

from deftool.toolbox.collection import Toolbox
from deftool.toolbox.items import define
from deftool.toolbox.tracing import continue_trace, trace_headers

__all__ = ["Toolbox", "continue_trace", "define", "trace_headers"]
