"""The neutral dialect of JSON Schema, and fitting values to it."""

from deftool.schema.dialect import children, hoist, neutral
from deftool.schema.fitting import DECIMAL_PATTERN, Fault, Misfit, repair
from deftool.schema.foreign import foreign_parameters, foreign_result
from deftool.schema.names import ParameterNames, portable
from deftool.schema.parsing import parse
from deftool.schema.spellings import map_entry, or_null, tuple_as_object
from deftool.schema.unions import admits_null, alternatives, choices, object_unions, overlap

__all__ = [
    "DECIMAL_PATTERN", "Fault", "Misfit", "ParameterNames", "admits_null", "alternatives", "children", "choices",
    "foreign_parameters", "foreign_result", "hoist", "map_entry", "neutral", "object_unions", "or_null", "overlap",
    "parse", "portable", "repair", "tuple_as_object",
]  # fmt: skip
