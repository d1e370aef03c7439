"""What a run tells besides its rows: errors, warnings and the audit."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

# What to write in Python, where the library's message advises the command's way.
ADVICE = {
    "give --set": 'In Python, give params={"name": value}.',
    "a parameter without braces": "Write ${name}.",
    "a parameter written ?": 'Write ${name}, and give params={"name": value}.',
    "-t NAME=PATH": "In Python, a keyword names a table: sql(query, name=frame).",
    "EXPLAIN is only": "In Python, call sql(query).explain().",
}


class Error(Exception):
    """A file, the data or the run failed. A part of the place that is not known is None."""

    __module__ = "tenon"

    file: str | None = None
    """The input, or None if the fault is in the query's text."""
    line: int | None = None
    """Of the file or the query, from 1."""
    column: str | int | None = None
    """In a file, the column's name. In a query, the character of the line, from 1."""
    audit: "Audit | None" = None
    """Of a join that fell short of `min_match`."""


class UsageError(Error, ValueError):
    """The query or the options are wrong."""

    __module__ = "tenon"


class DataWarning(UserWarning):
    """Doubtful input, such as rows that were skipped, or keys that nearly match."""

    __module__ = "tenon"


class Audit(list[dict[str, Any]]):
    """How well each join matches: a dict for each. It prints as the command's report does."""

    def __init__(self, joins: Iterable[dict[str, Any]] = (), report: str = "") -> None:
        super().__init__(joins)
        self._report = report.rstrip("\n")

    def __repr__(self) -> str:
        return self._report

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self._report)


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def warn(message: bytes) -> None:
    """Names the first line outside this package as the cause."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(decode(message), DataWarning, stacklevel=level)
