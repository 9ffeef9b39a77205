"""The data libraries' tables, rows and records as plain data, with their labels. No library is imported for it."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from deftool.core import class_names


@dataclass(frozen=True, kw_only=True)
class Table:
    names: list[Any]
    length: int
    columns: Iterable[list[Any]]  # read only if the table can fit in a result


def as_data(value: Any) -> Any:
    """A simpler form of the value, or the value itself if it is none of these libraries'."""
    for name in class_names(type(value)):
        if name in _READERS:
            return _READERS[name](value)
    kind = type(value)
    if hasattr(value, "_sa_instance_state") and hasattr(kind, "__mapper__"):
        # Reading each column also loads those that a commit has expired.
        fields = {column.key: getattr(value, column.key) for column in kind.__mapper__.column_attrs}
        return value if hasattr(value, "__pydantic_serializer__") else fields
    if hasattr(kind, "__attrs_attrs__"):
        return {field.name: getattr(value, field.name) for field in kind.__attrs_attrs__ if field.name[0] != "_"}
    if hasattr(kind, "keys") and kind.__name__ in ("Row", "Record"):  # sqlite3's and asyncpg's
        return _labelled(value.keys(), value)
    return value.tolist() if hasattr(kind, "tolist") else value


def _labelled(names: Iterable[Any], values: Iterable[Any]) -> dict[Any, Any]:
    """A join can give two columns one name, so the second becomes `name_2`."""
    seen, row = Counter[Any](), {}
    for name, value in zip(names, values, strict=True):
        seen[name] += 1
        row[name if seen[name] == 1 else f"{name}_{seen[name]}"] = value
    return row


def _numpy(array: Any) -> Any:
    kind = array.dtype.kind
    if array.dtype.names and array.ndim == 1:
        names = list(array.dtype.names)
        return Table(names=names, length=len(array), columns=(_numpy(array[name]) for name in names))
    if array.dtype.names:
        return list(array) if array.ndim else {name: array[name] for name in array.dtype.names}
    if kind in "Mm" and array.dtype.name.endswith(("[ns]", "[ps]", "[fs]", "[as]")):  # these would give integers
        return array.astype(f"{kind}8[us]").tolist()
    if kind == "f" and array.dtype.itemsize < 8 and not hasattr(array, "mask"):  # 0.1, not 0.10000000149011612
        return array.astype(str).astype(float).tolist()
    return (array.astype(float) if kind == "f" and array.dtype.itemsize > 8 else array).tolist()


def _pandas_column(column: Any) -> list[Any]:
    """Of a Series or an Index."""
    numpy = sys.modules["numpy"]
    if isinstance(column.dtype, numpy.dtype) and column.dtype.kind in "biuf":
        return list(_numpy(column.to_numpy()))
    if isinstance(column.dtype, numpy.dtype) and column.dtype.kind == "M":
        times = column.to_numpy()
        exact_units = (unit for unit in ("D", "s") if ((times == times.astype(f"M8[{unit}]")) | column.isna()).all())
        unit = next(exact_units, "us")
        return [None if text == "NaT" else text for text in numpy.datetime_as_string(times, unit).tolist()]
    return [None if missing else item for item, missing in zip(column.tolist(), column.isna().tolist(), strict=True)]


def _pandas_levels(index: Any) -> list[Any]:
    """An index's columns. One that only numbers the rows from 0 says nothing."""
    numbering = sys.modules["pandas"].RangeIndex  # another index of 0, 1, 2 holds data, as that of `value_counts` does
    if isinstance(index, numbering) and index.name is None and index.equals(numbering(len(index))):
        return []
    return [index.get_level_values(level) for level in range(index.nlevels)]


def _pandas_frame(frame: Any) -> Table:
    levels = _pandas_levels(frame.index)
    names = [*("index" if level.name is None else level.name for level in levels), *frame.columns.tolist()]
    columns = [*levels, *(frame.iloc[:, position] for position in range(frame.shape[1]))]
    return Table(names=names, length=len(frame), columns=map(_pandas_column, columns))


def _pandas_series(series: Any) -> Any:
    if not (levels := _pandas_levels(series.index)):
        return _pandas_column(series)
    if len(levels) == 1 and len(set(map(str, labels := _pandas_column(levels[0])))) == len(labels):
        return dict(zip(labels, _pandas_column(series), strict=True))
    return _pandas_frame(series.to_frame("value" if series.name is None else series.name))


def _polars_column(column: Any) -> list[Any]:
    return list((column.cast(str).cast(float) if str(column.dtype) == "Float32" else column).to_list())


def _polars_frame(frame: Any) -> Table:
    return Table(names=frame.columns, length=frame.height, columns=map(_polars_column, frame.get_columns()))


def _arrow_table(table: Any) -> Table:
    return Table(names=table.column_names, length=table.num_rows, columns=(each.to_pylist() for each in table.columns))


_READERS: dict[str, Callable[[Any], Any]] = {
    "types.SimpleNamespace": vars,
    "numpy.dtype": str,
    "pandas.ExtensionDtype": str,
    "numpy.ndarray": _numpy,
    "numpy.generic": _numpy,
    "pandas.DataFrame": _pandas_frame,
    "pandas.Series": _pandas_series,
    "pandas.MultiIndex": list,
    "pandas.Index": _pandas_column,
    "pandas.NaTType": lambda _: None,
    "pandas.NAType": lambda _: None,
    "pandas.Period": str,
    "pandas.Interval": str,
    "polars.DataFrame": _polars_frame,
    "polars.LazyFrame": lambda frame: _polars_frame(frame.collect()),
    "polars.Series": _polars_column,
    "pyarrow.Table": _arrow_table,
    "sqlalchemy.Row": lambda row: _labelled(row._fields, row),
    "msgspec.Struct": lambda struct: sys.modules["msgspec"].to_builtins(struct),
    "pydantic.v1.BaseModel": lambda model: data.get("__root__", data) if (data := model.dict(by_alias=True)) else {},
}
