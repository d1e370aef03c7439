"""The kinds of input: paths, and objects that give an Arrow C stream."""

import os
import sys
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from tenon._reports import UsageError


class ArrowStream(Protocol):
    """A pandas or Polars frame, a pyarrow table or reader, a DuckDB relation, or the like."""

    def __arrow_c_stream__(self, requested_schema: Any = ..., /) -> object: ...


class LazyFrame(Protocol):
    def collect_batches(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = Path | Sequence[Path] | ArrowStream | LazyFrame


def is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_table(value: object) -> bool:
    return hasattr(type(value), "__arrow_c_stream__") or is_instance(value, "polars", "LazyFrame")


def paths_of(name: str, value: object) -> list[bytes]:
    items: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    if not items:
        raise UsageError(f"{name} is an empty list of paths")
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise TypeError(
                f"{name} must be a path, a list of paths, or an object with __arrow_c_stream__,"
                f" not {'a list of ' if items is value else ''}{type(item).__name__}"
            )
    return [os.fsencode(os.path.expanduser(item)) for item in items]


def without_index(frame: Any) -> Any:
    """The named levels of a pandas index become the first columns, and the others are dropped."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if isinstance(frame.index, sys.modules["pandas"].RangeIndex) and frame.index.name is None:
        return frame
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


class Table:
    """An object that is an input, under the path that the library and its messages know it by."""

    def __init__(self, path: str, source: Any) -> None:
        self.path = path
        self.source = source
        self.is_relation = is_instance(source, "duckdb", "DuckDBPyRelation")
        self._is_lazy = is_instance(source, "polars", "LazyFrame")
        has_size = hasattr(type(source), "__len__")
        self.is_in_memory = has_size and not self.is_relation
        self.is_repeatable = has_size or self._is_lazy
        self._is_spent = False

    def export(self) -> object:
        """The capsule of a new stream. A spent reader would give one too, but with no rows."""
        if self._is_spent:
            raise UsageError(
                f"{self.path} is a stream, and an earlier use of this result has read it;"
                " convert or write the result once, and use that"
            )
        self._is_spent = not self.is_repeatable
        source = self.source.collect_batches() if self._is_lazy else self.source
        if is_instance(source, "pandas", "DataFrame"):
            source = without_index(source)
        return source.__arrow_c_stream__()
