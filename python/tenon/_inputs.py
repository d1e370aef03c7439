"""The kinds of input: paths, and objects that give an Arrow C stream."""

import os
import stat
import sys
import weakref
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from tenon._frames import from_pandas, from_polars
from tenon._reports import UsageError


class ArrowStream(Protocol):
    """A pandas or Polars frame, a pyarrow table or reader, a DuckDB relation, or the like."""

    def __arrow_c_stream__(self, requested_schema: Any = ..., /) -> object: ...


class LazyFrame(Protocol):
    def collect_batches(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = Path | Sequence[Path] | ArrowStream | LazyFrame

STREAM_FILES = (stat.S_IFIFO, stat.S_IFCHR, stat.S_IFSOCK)

_spent_readers: weakref.WeakSet[Any] = weakref.WeakSet()  # by any result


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


def is_pipe(path: bytes) -> bool:
    try:
        return path == b"-" or stat.S_IFMT(os.stat(path).st_mode) in STREAM_FILES
    except (OSError, ValueError):  # a URL, a glob, or a fault that the run will report
        return False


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
        is_reader = is_instance(self.source, "pyarrow", "RecordBatchReader")
        if self._is_spent or (is_reader and self.source in _spent_readers):
            raise UsageError(
                f"{self.path} is a stream, and an earlier run has read it;"
                " convert or write the result once, and use that"
            )
        self._is_spent = not self.is_repeatable
        if is_reader:
            _spent_readers.add(self.source)
        source = self.source.collect_batches() if self._is_lazy else self.source
        if is_instance(source, "pandas", "DataFrame"):
            source = from_pandas(source)
        elif is_instance(source, "polars", "DataFrame"):
            source = from_polars(source)
        return source.__arrow_c_stream__()
