"""The result of a join, a diff or a query."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

from tenon import _native
from tenon._inputs import Path, Table
from tenon._options import Setting, pairs, text, texts
from tenon._reports import Audit, UsageError, decode
from tenon._run import ProgressOption, Reports, Run

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from tenon._display import Preview
    from tenon._native import Call

T = TypeVar("T")

# pandas' types that have a NULL, by the names of Arrow's.
NULLABLE_DTYPES = {"bool": "boolean"} | {
    name.lower(): name for bits in (8, 16, 32, 64) for name in (f"Int{bits}", f"UInt{bits}")
}


class _Capsule:
    def __init__(self, run: Run) -> None:
        self._run = run

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.export_stream(self._run, True)


def _import(module: str, method: str) -> Any:
    try:
        return __import__(module)
    except ImportError as error:
        raise ImportError(f"{method} needs {module}: pip install {module}", name=module) from error


def _read_table(rows: _Capsule) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.RecordBatchReader.from_stream(rows).read_all()


class Result:
    """Rows that are not computed yet. Each use runs the job, on its inputs as they are then."""

    __module__ = "tenon"

    def __init__(
        self,
        call: "Call",
        options: dict[str, object],
        tables: Sequence[Table],
        progress: ProgressOption,
        has_pipe: bool,
    ) -> None:
        self._call: Call = call
        self._options = options
        self._tables = tables
        self._progress = progress
        self._reports: Reports | None = None  # of the latest complete run
        self._has_pipe = has_pipe
        self._is_copy = False

    def write(
        self,
        path: Path,
        *,
        format: str | None = None,
        partition_by: str | Sequence[str] | None = None,
        overwrite: bool = False,
        sync: bool = False,
        **options: Setting,
    ) -> None:
        """Writes a file, a folder (a path that ends in `/`) or a database, whole or not at all.

        The format goes by the path's suffix. `options` are write options, such as `header=False`,
        `compression="zstd"` or `table="t"`. A file is always replaced; a folder only with
        `overwrite`.
        """
        self._perform(
            output=text(os.path.expanduser(path)),
            format=text(format),
            partition_by=texts(partition_by),
            overwrite=overwrite,
            sync=sync,
            write=pairs(options),
        )

    def to_arrow(self) -> "pyarrow.Table":
        _import("pyarrow", "to_arrow")
        return self._convert(_read_table)

    def to_polars(self) -> "polars.DataFrame":
        """It does not need pyarrow."""
        read: type[polars.DataFrame] = _import("polars", "to_polars").DataFrame
        return self._convert(read, durations=True)

    def to_pandas(self, **options: Any) -> "pandas.DataFrame":
        """`options` go to pyarrow's `Table.to_pandas`.

        An integer or boolean column with NULLs gets pandas' nullable type, and never turns into
        floats, which would round large keys.
        """
        pandas = _import("pandas", "to_pandas")
        _import("pyarrow", "to_pandas")
        table = self._convert(_read_table, durations=True)
        frame = table.to_pandas(**options)
        for place, column in enumerate(table.columns if "types_mapper" not in options else ()):
            name = str(column.type)
            if column.null_count and name in NULLABLE_DTYPES:
                dtype = pandas.api.types.pandas_dtype(NULLABLE_DTYPES[name])
                frame.isetitem(place, dtype.__from_arrow__(column))
        return frame

    def batches(self) -> Iterator["pyarrow.RecordBatch"]:
        """The rows as they are made, within the memory cap. Closing the iterator stops the job."""
        pyarrow = _import("pyarrow", "batches")
        with closing(self._start(self._progress, streams=True)) as run:
            yield from pyarrow.RecordBatchReader.from_stream(_Capsule(run))
        if run.failure:
            raise run.failure

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The Arrow PyCapsule interface. The stream has the result's own types."""
        return _native.export_stream(self._start(self._progress, streams=True), False)

    def head(self, count: int = 10) -> "Result":
        """The first rows."""
        from tenon._commands import sql

        return self._sharing_settings(sql("FROM r LIMIT ${n}", r=self, params={"n": count}))

    def explain(self) -> str:
        """The plan, as `--explain` prints it."""
        return decode(self._inspect(self._call, explain=True).plan)

    @property
    def stats(self) -> dict[str, Any]:
        """Of the latest complete run, as `--stats` has them. If there was none, it runs the job."""
        return (self._reports or self._perform(output=text(os.devnull))).stats

    @property
    def audit(self) -> Audit:
        """How well each join matches. Unless a run had `audit=True`, it runs the job again."""
        if self._call == "diff":
            raise UsageError("a diff has no audit")
        audit = self._reports.audit if self._reports else None
        if audit is None:
            audit = self._perform(output=text(os.devnull), audit=True, min_match=None).audit
        return audit or Audit(report="No join to audit")

    def __repr__(self) -> str:
        return self._shown().text

    def _repr_html_(self) -> str:
        return self._shown().html

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """IPython asks for this first, so a cell runs the job once for both forms."""
        shown = self._shown()
        return {"text/plain": shown.text, "text/html": shown.html}

    def _shown(self) -> "Preview":
        from tenon import _display

        if self._is_copy:
            return _display.note(f"{self.stats['rows_out']:,} rows written")
        if not self._is_repeatable:
            return _display.note("not shown, as an input is a stream that can be read only once")
        return _display.preview(self._untyped())

    def _untyped(self) -> "Result":
        """Its first rows come at once, as no text column is read to its end to find a type."""
        options = self._options | {"write": pairs({"types": "text"})}
        return Result(self._call, options, self._tables, self._progress, self._has_pipe)

    @property
    def _is_repeatable(self) -> bool:
        return not self._has_pipe and all(
            table.source._is_repeatable if isinstance(table.source, Result) else table.is_repeatable
            for table in self._tables
        )

    def _sharing_settings(self, other: "Result") -> "Result":
        other._options |= {key: self._options[key] for key in ("memory_size", "temp_dir")}
        other._progress = self._progress
        return other

    def _run_if_copy(self) -> None:
        if self._inspect("check").is_copy:
            self._perform()
            self._is_copy = True

    def _inspect(self, call: "Call", **options: object) -> Reports:
        """A call that makes no rows, and so leaves `stats` as they are."""
        reports: list[Reports] = []
        with closing(Run(self._options, False, reports.append)) as run:
            if call != "check":
                self._add_inputs(run)
            run.perform(call, self._options | options, False)
        return reports[0]

    def _perform(self, **options: object) -> Reports:
        self._start(self._progress, streams=False, **options)
        assert self._reports
        return self._reports

    def _convert(self, read: Callable[[_Capsule], T], **options: object) -> T:
        with closing(self._start(self._progress, streams=True, **options)) as run:
            try:
                converted = read(_Capsule(run))
            except Exception:
                if not run.failure:
                    raise
        if run.failure:
            raise run.failure
        return converted

    def _start(self, progress: ProgressOption, streams: bool, **options: object) -> Run:
        if self._is_copy:
            raise UsageError("a COPY has written its rows already; read them from its output")
        run = Run(self._options, progress, lambda reports: setattr(self, "_reports", reports))
        try:
            self._add_inputs(run)
            run.perform(self._call, self._options | options, streams)
        except BaseException:
            run.close()
            raise
        return run

    def _add_inputs(self, run: Run) -> None:
        """A DuckDB connection has one open result at a time, so all but the last are read now."""
        relations = [table for table in self._tables if table.is_relation]
        for table in self._tables:
            if isinstance(table.source, Result):
                run.feed_from(table.path, table.source._start(self._progress, streams=True))
            elif table in relations[:-1]:
                run.job.add_input(
                    table.path, table.source.to_arrow_table().__arrow_c_stream__(), True
                )
            else:
                run.job.add_input(table.path, table.export(), table.is_in_memory)
