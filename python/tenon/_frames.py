"""Columns of pandas and Polars frames that Arrow would refuse, or would hold as other values."""

import sys
from datetime import date, datetime, time
from typing import Any

# What pandas' infer_dtype calls a column of objects that may be of several types.
MIXED_KINDS = ("mixed", "mixed-integer", "date")


def column_name(label: object) -> str:
    """The levels of a MultiIndex are joined by `_`."""
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(str(part) for part in parts if part != "")


def from_pandas(frame: Any) -> Any:
    """A pyarrow table. The index comes first, but for unnamed integers, which only number rows."""
    import pyarrow

    names = [column_name(label) for label in frame.columns]
    columns = [column for _, column in frame.items()]
    for place, name in reversed(list(enumerate(frame.index.names))):
        level = frame.index.get_level_values(place)
        if name is None and level.dtype.kind not in "iu" and len(level):
            name = "index" if frame.index.nlevels == 1 else f"level_{place}"
        if name is not None and column_name(name) not in names:
            names.insert(0, column_name(name))
            columns.insert(0, sys.modules["pandas"].Series(level, dtype=level.dtype, copy=False))
    return pyarrow.table([_from_series(column) for column in columns], names=names)


def _from_series(column: Any) -> Any:
    import pyarrow

    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.SparseDtype):
        column = column.sparse.to_dense()
    is_categorical = isinstance(column.dtype, pandas.CategoricalDtype)
    values = column.cat.categories if is_categorical else column
    if isinstance(values.dtype, pandas.PeriodDtype):  # Arrow would have their ordinals
        return _as_text(column)
    if values.dtype == object and pandas.api.types.infer_dtype(values) in MIXED_KINDS:
        kinds = set(map(type, values.dropna()))
        has_clock = [issubclass(kind, datetime) for kind in kinds]
        if any(has_clock) and all(issubclass(kind, date) for kind in kinds):
            column = column.astype(object).map(_as_datetime, na_action="ignore")
        elif len(kinds) > 1 and not all(hasattr(kind, "__len__") for kind in kinds):
            return _as_text(column)  # Arrow would take a number among dates for a date
    try:
        return pyarrow.array(column, from_pandas=True)
    except (pyarrow.ArrowException, OverflowError, TypeError):
        return _as_text(column)


def _as_datetime(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime.combine(day, time())


def _as_text(column: Any) -> Any:
    import pyarrow

    cells = zip(column, column.isna(), strict=True)
    texts = [None if is_null else str(value) for value, is_null in cells]
    return pyarrow.array(texts, pyarrow.large_string())


def from_polars(frame: Any) -> Any:
    """Polars would give the addresses of an Object column's values, so they become text."""
    polars = sys.modules["polars"]
    texts = [
        polars.Series(name, [None if v is None else str(v) for v in frame[name]], polars.String)
        for name, kind in frame.schema.items()
        if kind == polars.Object
    ]
    return frame.with_columns(texts) if texts else frame
