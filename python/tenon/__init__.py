"""Joins, compares and queries files and data frames of any size, within a memory cap.

>>> tenon.join("orders.csv", frame, on="id", how="left").write("out.parquet")
>>> tenon.sql("SELECT * FROM o JOIN 'big.parquet' USING (id)", o=frame).to_polars()
>>> tenon.diff("old.csv", "new.parquet", on="id").to_pandas()
"""

from tenon._commands import diff, join, sql
from tenon._inputs import ArrowStream, Input
from tenon._native import version as __version__
from tenon._parameters import Parameter
from tenon._progress import Progress
from tenon._reports import Audit, DataWarning, Error, UsageError
from tenon._result import Result

__all__ = [
    "ArrowStream",
    "Audit",
    "DataWarning",
    "Error",
    "Input",
    "Parameter",
    "Progress",
    "Result",
    "UsageError",
    "__version__",
    "diff",
    "join",
    "sql",
]
