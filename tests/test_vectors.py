"""Random typed expressions give the same values and errors in every encoding of their inputs.

The model is the same table in CSV with declared types, which travels as cells."""

import csv
import operator as op
import random
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from conftest import ROUNDS

ROWS = 2500
DAY, MOMENT = date(1970, 1, 1), datetime(1970, 1, 1)
EXTREMES = [2**63 - 1, -(2**63), 2**53 + 1, 2**31]
COLUMNS = {
    "i": ("BIGINT", pa.int32(), lambda r: r.randrange(-3, 9)),
    "big": ("BIGINT", pa.int64(), lambda r: r.choice(EXTREMES) if r.random() < 0.001 else 7),
    "d": ("DECIMAL(9,2)", pa.decimal128(9, 2), lambda r: Decimal(r.randrange(-99, 400)).scaleb(-2)),
    "wide": (
        "DECIMAL(30,4)",
        pa.decimal128(30, 4),
        lambda r: Decimal(10**24 if r.random() < 0.001 else r.randrange(30000)).scaleb(-4),
    ),
    "x": ("DOUBLE", pa.float64(), lambda r: r.choice([0.0, 0.1, 2.0, -1.5, float("nan"), 1e300])),
    "f": ("FLOAT", pa.float32(), lambda r: r.choice([0.0, 0.5, 2.0, -3.25])),
    "day": ("DATE", pa.date32(), lambda r: DAY + timedelta(r.randrange(-3, 4))),
    "ts": ("TIMESTAMP", pa.timestamp("us"), lambda r: MOMENT + timedelta(r.randrange(-6, 7) / 2)),
    "s": ("VARCHAR", pa.string(), lambda r: r.choice(["a", "b", "ab", "7", "1.5", "a" * 20])),
    "many": ("VARCHAR", pa.string(), lambda r: f"a{r.randrange(900)}"),
    "b": ("BOOLEAN", pa.bool_(), lambda r: r.random() < 0.5),
}
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "<=>")


class Expressions:
    def __init__(self, rng):
        self.rng = rng

    def pick(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def number(self, depth):
        if not depth:
            return self.pick("i", "i", "big", "d", "d", "wide", "x", "f", "2", "0", "0.1", "1.505")
        n = lambda: self.number(self.rng.randrange(depth))  # noqa: E731
        return self.pick(
            n,
            lambda: f"({n()} {self.pick('+', '-', '*')} {n()})",
            lambda: f"({n()} {self.pick('+', '*', '/', '%', '//')} {n()})",
            lambda: f"TRY_CAST({n()} AS {self.pick('DOUBLE', 'BIGINT', 'DECIMAL(4,3)')})",
            lambda: f"CASE WHEN {self.test(depth - 1)} THEN {n()} WHEN b THEN {n()} END",
            lambda: f"CASE WHEN {self.test(depth - 1)} THEN {n()} ELSE {self.pick(n, '3')} END",
            lambda: f"coalesce({n()}, {n()})",
            lambda: self.pick(f"length({self.text()})", "s::DOUBLE", "year(day)"),
        )

    def text(self):
        text = self.pick("s", "many")
        return self.pick(
            text, text, "'ab'", f"upper({text})", f"coalesce({text}, 'b')", "s || many"
        )

    def instant(self):
        return self.pick("day", "ts", "DATE '1969-12-31'", "TIMESTAMP '1969-12-30 12:00:00'")

    def test(self, depth):
        n = lambda: self.number(self.rng.randrange(depth + 1))  # noqa: E731
        t = lambda: self.test(depth - 1) if depth else "b"  # noqa: E731
        compare = self.pick(*COMPARISONS)
        return self.pick(
            lambda: f"({n()} {compare} {n()})",
            lambda: f"({n()} {compare} {self.pick('2', '0.1', '1.505', '1e30', '-1')})",
            lambda: f"({self.instant()} {compare} {self.instant()})",
            lambda: f"({self.text()} {compare} {self.text()})",
            lambda: f"({self.text()} LIKE 'a%1')",
            lambda: f"({n()} IN (0, 2, 1.5{self.pick('', ', NULL')}))",
            lambda: f"({n()} BETWEEN 1 AND {n()})",
            lambda: f"({self.pick(n, self.text, t)} IS NULL)",
            lambda: f"(NOT {t()})",
            lambda: f"({t()} AND {t()} AND {t()})",
            lambda: f"({t()} OR {t()} OR {t()})",
        )


def write_table(tenon, rng):
    columns = {}
    for name, (_, _, draw) in COLUMNS.items():
        nulls = rng.choice((0, 0.2))
        columns[name] = [None if rng.random() < nulls else draw(rng) for _ in range(ROWS)]
    table = pa.table({name: pa.array(columns[name], COLUMNS[name][1]) for name in COLUMNS})
    write = pyarrow.parquet.write_table
    write(table, tenon.folder / "flat.parquet", use_dictionary=False)
    write(table, tenon.folder / "dictionary.parquet", row_group_size=1500)
    pyarrow.orc.write_table(table, tenon.folder / "t.orc", dictionary_key_size_threshold=1.0)
    with open(tenon.folder / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    types = ", ".join(f"'{name}': '{spec[0]}'" for name, spec in COLUMNS.items())
    return [
        f"read_csv('t.csv', types={{{types}}})",
        "'flat.parquet'",
        "'dictionary.parquet'",
        "'t.orc'",
    ]


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_every_encoding_gives_the_same(tenon, seed):
    rng = random.Random(seed)
    model, *others = write_table(tenon, rng)
    make = Expressions(rng)
    for _ in range(12):
        values = [make.number(3) for _ in range(4)] + [make.test(2) for _ in range(6)]
        items = ", ".join(f"try({value}) AS c{i}" for i, value in enumerate(values))
        where = f"WHERE {make.test(2)}" if rng.random() < 0.6 else ""
        expected = tenon("sql", f"SELECT {items} FROM {model} {where}", status=None)
        assert expected.status != 2, expected.err
        rows = expected.rows if expected.status == 0 else []
        for table in others if expected.status == 0 else []:  # statistics may skip a fault
            found = tenon("sql", f"SELECT {items} FROM {table} {where}").rows
            assert len(found) == len(rows), (table, where)
            for pair in zip(found, rows, strict=True):
                assert not [d for d in zip(values, *pair, strict=True) if d[1] != d[2]], table


def test_a_fault_in_a_dictionary_names_its_row_and_counts_only_if_used(tenon):
    table = pa.table({"n": range(3000), "s": ["1"] * 2999 + ["junk"]})
    pyarrow.parquet.write_table(table, tenon.folder / "t.parquet")
    query = "SELECT sum(s::INT) FROM 't.parquet'"
    assert tenon("sql", f"{query} WHERE n % 3000 < 2999").rows == [["2999"]]
    assert "3000, column 's': 'junk'" in tenon("sql", query, status=1).err.replace("3,000", "3000")


def test_constants_between_and_beyond_the_units_of_a_column(tenon):
    tables = write_table(tenon, random.Random(0))
    stored = pyarrow.parquet.read_table(tenon.folder / "flat.parquet").to_pydict()
    stored["day"] = [day and datetime.combine(day, time()) for day in stored["day"]]
    numbers = {text: Decimal(text) for text in ("2", "1.5", "1.505", "-0.001", "1e30", "-1e30")}
    moments = {
        f"TIMESTAMP '{text}'": datetime.fromisoformat(text)
        for text in ("1969-12-31 00:00:00", "1969-12-30 12:00:00", "1970-01-01 00:00:00.000001")
    }
    signs = {"=": op.eq, "<>": op.ne, "<": op.lt, "<=": op.le, ">": op.gt, ">=": op.ge}
    expected = {}
    for name in ("i", "big", "d", "wide", "day", "ts"):
        values = Counter(value for value in stored[name] if value is not None).items()
        constants = moments if name in ("day", "ts") else numbers
        for (text, constant), (sign, holds) in product(constants.items(), signs.items()):
            expected[f"{name} {sign} {text}"] = sum(n for v, n in values if holds(v, constant))
            expected[f"{text} {sign} {name}"] = sum(n for v, n in values if holds(constant, v))
    items = ", ".join(f"count_if({test})" for test in expected)
    for table in tables:
        (counts,) = tenon("sql", f"SELECT {items} FROM {table}").rows
        assert dict(zip(expected, map(int, counts), strict=True)) == expected, table


def test_numbers_as_text_and_differences_of_dates_from_typed_arrays(tenon):
    (tenon.folder / "in.csv").write_text(
        "n,v,a,b\n-9223372036854775807,-0.05,2024-03-01,2024-02-28\n,,,2024-01-01\n"
        "0,1234567890123456.70,1969-12-31,1970-01-01\n"
    )
    typed = "SELECT n::BIGINT n, v::DECIMAL(18,2) v, a::DATE a, b::DATE b FROM 'in.csv'"
    tenon("sql", typed, "-o", "in.parquet")
    query = "SELECT n::VARCHAR, v::VARCHAR, a - b, date_diff('day', a, b) FROM 'in.parquet'"
    assert tenon("sql", query).rows == [
        ["-9223372036854775807", "-0.05", "2", "-2"],
        ["", "", "", ""],
        ["0", "1234567890123456.70", "-1", "1"],
    ]
