"""A Python function is a tool. A Python file is a plugin."""

from typing import TYPE_CHECKING, Any

from deftool.core import (
    Action,
    Call,
    Context,
    DefinitionError,
    File,
    Image,
    Limits,
    Middleware,
    Problem,
    Progress,
    Result,
    Tool,
    ToolError,
)
from deftool.define import tool
from deftool.formats import FormatName
from deftool.toolbox import Toolbox

if TYPE_CHECKING:
    from deftool.plugins import load
else:

    def __getattr__(name: str) -> Any:
        """Workers need `subprocess`, `socket` and `logging`, which most users of a Toolbox never load."""
        if name != "load":
            raise AttributeError(f"module 'deftool' has no attribute {name!r}")
        from deftool.plugins import load

        return load


__all__ = [
    "Action",
    "Call",
    "Context",
    "DefinitionError",
    "File",
    "FormatName",
    "Image",
    "Limits",
    "Middleware",
    "Problem",
    "Progress",
    "Result",
    "Tool",
    "ToolError",
    "Toolbox",
    "load",
    "tool",
]
