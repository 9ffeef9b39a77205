"""Running one call in this process: arguments, approval, the function and its result."""

from deftool.calls.approval import aapproval, approval
from deftool.calls.arguments import as_text, loosely_read, read_arguments, refusal_for
from deftool.calls.function import FunctionTool
from deftool.calls.local import LocalTool, passes_through
from deftool.calls.media import langchain_content, read_block
from deftool.calls.results import as_json

__all__ = [
    "FunctionTool", "LocalTool", "aapproval", "approval", "as_json", "as_text", "langchain_content", "loosely_read",
    "passes_through", "read_arguments", "read_block", "refusal_for",
]  # fmt: skip
