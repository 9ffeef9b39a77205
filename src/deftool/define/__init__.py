"""From a callable to a definition: marks, signature, docstring and types."""

from deftool.define.annotations import resolve
from deftool.define.defaults import contradiction, shown_default
from deftool.define.docstrings import has_main_mark, read_docstring
from deftool.define.marks import HOW_TO_MARK, locate, module_tools, object_tools, tool
from deftool.define.parameters import EMPTY, Parameter, parameters_schema
from deftool.define.signature import Signature, is_model, read_signature
from deftool.define.types import JsonType, json_type

__all__ = [
    "EMPTY", "HOW_TO_MARK", "JsonType", "Parameter", "Signature", "contradiction", "has_main_mark", "is_model",
    "json_type", "locate", "module_tools", "object_tools", "parameters_schema", "read_docstring", "read_signature",
    "resolve", "shown_default", "tool",
]  # fmt: skip
