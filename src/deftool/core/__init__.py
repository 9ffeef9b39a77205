"""What every layer shares: tools, calls, results, errors, names and secrets."""

from deftool.core.context import MAX_ACTIONS, Context
from deftool.core.errors import DefinitionError, InvalidArguments, Problem, ToolError
from deftool.core.failures import STOP_SECONDS, UNWIND_SECONDS, describe, explain, fit, shorten, timed_out, too_large
from deftool.core.log import logger
from deftool.core.names import TOOL_NAME, bare_name, class_names, is_server_list, nearest, new_call_id, quote, quote_all
from deftool.core.records import (
    Action,
    Approver,
    Arguments,
    Call,
    ErrorKind,
    File,
    Image,
    Limits,
    Listener,
    Middleware,
    Progress,
    Result,
    Schema,
    failure,
    is_success,
    success,
)
from deftool.core.secrets import Setting, could_be_secret, mask, mask_dotenv_of, read_dotenv
from deftool.core.text import plain
from deftool.core.tool import HINTS, Tool

__all__ = [
    "HINTS", "MAX_ACTIONS", "STOP_SECONDS", "TOOL_NAME", "UNWIND_SECONDS", "Action", "Approver", "Arguments", "Call",
    "Context", "DefinitionError", "ErrorKind", "File", "Image", "InvalidArguments", "Limits", "Listener", "Middleware",
    "Problem", "Progress", "Result", "Schema", "Setting", "Tool", "ToolError", "bare_name", "class_names",
    "could_be_secret", "describe", "explain", "failure", "fit", "is_server_list", "is_success", "logger", "mask",
    "mask_dotenv_of", "nearest", "new_call_id", "plain", "quote", "quote_all", "read_dotenv", "shorten", "success",
    "timed_out", "too_large",
]  # fmt: skip
