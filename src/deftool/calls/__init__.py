"""Running one call in this process: arguments, approval, the function and its result."""

from deftool.calls.approval import aapproval, approval
from deftool.calls.arguments import as_text, read_arguments
from deftool.calls.function import FunctionTool
from deftool.calls.results import as_json

__all__ = ["FunctionTool", "aapproval", "approval", "as_json", "as_text", "read_arguments"]
