"""Runs SQL expressions over rows, for the tests of values and functions."""

import csv
import datetime as dt
import io


def spell(value):
    """As tenon prints it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dt.datetime):
        return value.isoformat().rstrip("0") if value.microsecond else value.isoformat()
    return "" if value is None else str(value)


def select(tenon, header, rows, expressions):
    """The expressions' results for each row, in order."""
    table = io.StringIO()
    csv.writer(table).writerows((number, *row) for number, row in enumerate(rows))
    tenon.write({"rows.csv": f"place,{header}\r\n{table.getvalue()}"})
    query = f"SELECT place, {', '.join(expressions)} FROM 'rows.csv'"
    return [row[1:] for row in sorted(tenon("sql", query).rows, key=lambda row: int(row[0]))]


def check(tenon, header, rows, models, read=lambda value: value):
    """Holds each expression to its model, which is given a row's values as `read` makes them."""
    for row, results in zip(rows, select(tenon, header, rows, models), strict=True):
        values = [read(value) for value in row]
        for (expression, model), result in zip(models.items(), results, strict=True):
            assert result == spell(model(*values)), (expression, row)
