"""From a callable to a definition: marks, signature, docstring and types."""

from deftool.define.annotations import resolve
from deftool.define.defaults import contradiction, shown_default
from deftool.define.docstrings import has_main_mark, read_docstring
from deftool.define.hidden import from_state, llm_tool_call, run_context, runnable_config, tool_context
from deftool.define.marks import HOW_TO_MARK, is_marked, locate, mark_of, module_tools, object_tools, tool
from deftool.define.parameters import EMPTY, Parameter, parameters_schema
from deftool.define.signature import Signature, is_model, read_signature
from deftool.define.types import JsonType, json_type, with_titles

__all__ = [
    "EMPTY", "HOW_TO_MARK", "JsonType", "Parameter", "Signature", "contradiction", "from_state", "has_main_mark",
    "is_marked", "is_model", "json_type", "llm_tool_call", "locate", "mark_of", "module_tools", "object_tools",
    "parameters_schema", "read_docstring", "read_signature", "resolve", "run_context", "runnable_config",
    "shown_default", "tool", "tool_context", "with_titles",
]  # fmt: skip
