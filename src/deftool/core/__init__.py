"""What every layer shares: tools, calls, results, errors, names and secrets."""

from deftool.core.context import MAX_ACTIONS, Context
from deftool.core.errors import DefinitionError, InvalidArguments, Problem, ToolError
from deftool.core.failures import describe, explain, fit, too_large
from deftool.core.names import TOOL_NAME, nearest, new_call_id, quote, quote_all
from deftool.core.records import (
    Action,
    Approver,
    Arguments,
    Call,
    Image,
    Limits,
    Listener,
    Progress,
    Result,
    Schema,
    failure,
)
from deftool.core.secrets import could_be_secret, mask
from deftool.core.text import plain
from deftool.core.tool import Tool

__all__ = [
    "MAX_ACTIONS", "TOOL_NAME", "Action", "Approver", "Arguments", "Call", "Context", "DefinitionError", "Image",
    "InvalidArguments", "Limits", "Listener", "Problem", "Progress", "Result", "Schema", "Tool", "ToolError",
    "could_be_secret", "describe", "explain", "failure", "fit", "mask", "nearest", "new_call_id", "plain", "quote",
    "quote_all", "too_large",
]  # fmt: skip
