"""Expressions of many parts, and functions with a loop of their own for arrays, beside DuckDB."""

import csv
import json

import duckdb
import pytest

TABLE = """SELECT n, nullif(n * 7919 % 1009, 7) AS i, n % 50 AS g, nullif((n - 1200) / 7, 0) AS x,
    TIMESTAMP '1599-12-25' + to_hours(n * 1777) + to_seconds(n) AS ts, md5(n::VARCHAR) AS s
    FROM range(2500) AS rows(n)"""


def each(template, count, between=", "):
    return between.join(template.format(n=n) for n in range(count))


def as_numbers(row):
    """NULL becomes a number that no query here gives."""
    return [float(cell) if cell not in ("", None) else -0.125 for cell in row]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    "select",
    [
        f"n, CASE {each('WHEN i < {n}0 THEN {n}', 90, ' ')} END",
        f"n, CASE {each('WHEN i < {n}0 THEN g + {n}', 90, ' ')} ELSE -n END",
        f"n, CASE {each('WHEN g = {n} AND i > 500 OR i = {n} THEN {n}', 60, ' ')} ELSE 0.5 END",
        f"n, CASE {each('WHEN i < {n}0 THEN 1 WHEN contains(s, {n}::TEXT) THEN 2', 9, ' ')} END",
        f"n % 3, {each('sum(CASE WHEN i = {n} THEN x END)', 100)}",
        f"n % 3, {each('sum(CASE WHEN g = {n} THEN i ELSE 0 END)', 60)}",
        "n, abs(x), -x, abs(500 - i), -i, floor(x), ceil(x), trunc(x), cos(x), sqrt(i)",
        "n, x::DOUBLE::BIGINT, (x::DOUBLE * 7.5)::INT, (n::DOUBLE * 1e15)::BIGINT",
        "n, year(ts), month(ts), day(ts), hour(ts), second(ts), week(ts), dayofyear(ts)",
        "n, list_min([i, g, 9]), list_max([x, -x]), list_sort([n * 987654321, -n * 100000, i])[2]",
        "g, arg_max(n, n * 7919 % 2503 * -1000000007), stddev(x), corr(x, i), skewness(i)",
        "n, epoch(date_trunc('month', ts)), epoch(date_trunc('quarter', ts))",
        "g, min(abs(x)), max(sin(x)), ascii(min(s)), bool_or(i > 990)::INT, bool_and(i > 9)::INT",
    ],
    ids=lambda select: select[:40],
)
def test_results_are_duckdbs(tenon, kind, select):
    path = tenon.folder / f"t.{kind}"
    duckdb.execute(f"COPY ({TABLE}) TO '{path}'")
    query = f"SELECT {select} FROM '{path}' GROUP BY ALL ORDER BY 1"
    found = list(csv.reader(tenon("sql", query).out.splitlines()[1:]))
    wanted = duckdb.execute(query).fetchall()
    assert len(found) == len(wanted)
    for own, other in zip(found, wanted, strict=True):
        assert as_numbers(own) == pytest.approx(as_numbers(other), rel=1e-9)


def test_hive_reads_microseconds_as_its_nanoseconds(tenon):
    times = ["1969-12-31 23:59:59.999999", "2024-02-29 13:45:00.5", "9999-01-01 00:00:00"]
    for name, chosen in (("near", times[:2]), ("far", times)):
        (tenon.folder / name).mkdir()
        rows = f"SELECT unnest({chosen})::TIMESTAMP AS ts"
        duckdb.execute(f"COPY ({rows}) TO '{tenon.folder / name}/t.parquet'")
        script = f"""CREATE EXTERNAL TABLE {name} (ts TIMESTAMP) STORED AS PARQUET
            LOCATION '{tenon.folder / name}'; SELECT ts, year(ts) FROM {name}"""
        assert tenon("hive", "-e", script).out == "".join(f"{t}\t{t[:4]}\n" for t in chosen)


def test_a_decided_row_does_not_take_the_fault_of_a_later_condition(tenon):
    tenon.write({"t.csv": "k,v\n1,junk\n" + "2,5\n" * 20})
    case = "CASE WHEN k = 1 THEN 1 WHEN v::INT > 9 THEN 2 WHEN v::INT > 1 THEN 3 END"
    assert tenon("sql", f"SELECT sum({case}) AS n FROM 't.csv'").out == "n\n61\n"
    undecided = case.replace("k = 1", "k = 0")
    assert "junk" in tenon("sql", f"SELECT sum({undecided}) FROM 't.csv'", status=1).err


def test_many_members_of_an_object_are_those_that_each_gives_alone(tenon):
    objects = [
        {"a": 1, "B": 2, "b": 3, "c": {"d": "x,:}"}, "é": None, 'q"': [1]},
        {" A ": 4, "A": 5, "B": 6, "É": 7},
        {},
        [1, 2],
        None,
        "text",
    ]
    lines = [json.dumps({"o": each}) for each in objects] + ['{"o": {"a": 8, "a": 9}}']
    tenon.write({"t.jsonl": "\n".join(lines) + "\n"})
    parts = ["o.a", "o.b", "o['B']", "o.c.d", "o['é']", "o['q\"']", "o ->> 'A'", "o ->> '$.b'"]

    def select(chosen):
        columns = ", ".join(f"{part} AS c{n}" for n, part in enumerate(chosen))
        out = tenon("sql", f"SELECT {columns} FROM 't.jsonl'", "--to", "jsonl").out
        return [list(json.loads(line).values()) for line in out.splitlines()]

    together = select(parts)
    assert together[:2] == [
        [1, 3, 2, "x,:}", None, [1], None, 3],
        [4, 6, 6, None, 7, None, 5, None],
    ]
    for n, part in enumerate(parts):
        assert [[row[n]] for row in together] == select([part])
