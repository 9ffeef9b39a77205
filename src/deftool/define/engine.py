"""Asking pydantic for an annotation's schemas."""

import json
import re
from typing import Any, Literal

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import CoreSchema

from deftool.core import Schema
from deftool.define.defaults import shown_default
from deftool.define.rewrite import rewrite
from deftool.schema import DECIMAL_PATTERN, neutral

_KEY_PATTERNS = {"integer": "^(0|-?[1-9][0-9]*)$", "number": DECIMAL_PATTERN}


def build_schemas(annotation: Any, output: bool, *, titles: bool = False) -> tuple[Schema, CoreSchema]:
    """The neutral schema of an argument or a result, and what validates it."""
    adapter = TypeAdapter(rewrite(annotation, {}))
    mode: Literal["serialization", "validation"] = "serialization" if output else "validation"
    return neutral(adapter.json_schema(schema_generator=_Generator, mode=mode), titles=titles), adapter.core_schema


def explain_refusal(error: Exception) -> str:
    text = str(error).partition("\n")[0]
    if found := re.search(r"schema for (?:<class '(?:[\w.<>]*\.)?(\w+)'>|(\S+?))\. ", text):
        return f"{found[1] or found[2]} is not JSON data"
    if "is not fully defined" in text:
        return "it mentions a name that does not exist at run time"
    if text.startswith("Error building"):
        text = str(error).splitlines()[-1]
    return "it is not JSON data" if "Cannot generate a JsonSchema" in text else text.strip(". ")


class _Generator(GenerateJsonSchema):
    """Closes the gaps between what pydantic's schemas admit and what its validators accept."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def is_subclass_schema(self, schema: Any) -> Schema:
        raise TypeError("a class is not JSON data")

    def default_schema(self, schema: Any) -> Schema:
        result = super().default_schema(schema)
        if "default" in result:
            result["default"] = shown_default("", result["default"], "")
        return result

    def decimal_schema(self, schema: Any) -> Schema:
        result = super().decimal_schema(schema)
        for branch in result.get("anyOf", ()):
            if branch["type"] == "string":
                branch["pattern"] = DECIMAL_PATTERN
        return result

    def dict_schema(self, schema: Any) -> Schema:
        result = super().dict_schema(schema)
        if patterns := result.pop("patternProperties", None):
            (result["additionalProperties"],) = patterns.values()
        keys = self.resolve_ref_schema(self.generate_inner(schema.get("keys_schema", {"type": "any"})))
        choices = [True, False] if keys.get("type") == "boolean" else [keys["const"]] if "const" in keys else None
        result.pop("propertyNames", None)
        if self.mode == "serialization":
            return result
        if choices := choices or keys.get("enum"):
            core = schema["keys_schema"]
            if core["type"] in ("literal", "enum") and not core.get("sub_type") and keys.get("type") != "string":
                raise TypeError("pydantic cannot read this model's map keys from JSON. Make them an IntEnum or text")
            result["propertyNames"] = {
                "enum": [each if isinstance(each, str) else json.dumps(each) for each in choices]
            }
        elif keys.get("type") in _KEY_PATTERNS:
            result["propertyNames"] = {"pattern": _KEY_PATTERNS[keys["type"]]}
        elif keys.get("type") in ("array", "object"):
            raise TypeError("the keys of a JSON object can only be text or numbers")
        elif keys.get("type") == "string" and len(keys) > 1:
            result["propertyNames"] = {key: value for key, value in keys.items() if key != "type"}
        return result
