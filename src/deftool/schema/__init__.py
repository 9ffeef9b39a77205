"""The neutral dialect of JSON Schema, and fitting values to it."""

from deftool.schema.dialect import children, hoist, neutral
from deftool.schema.fitting import DECIMAL_PATTERN, Fault, Misfit, repair
from deftool.schema.parsing import parse
from deftool.schema.spellings import map_entry, or_null, tuple_as_object
from deftool.schema.unions import admits_null, alternatives, choices, overlap

__all__ = [
    "DECIMAL_PATTERN", "Fault", "Misfit", "admits_null", "alternatives", "children", "choices", "hoist", "map_entry",
    "neutral", "or_null", "overlap", "parse", "repair", "tuple_as_object",
]  # fmt: skip
