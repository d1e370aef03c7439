"""The Python package: inputs, options, results, parameters and errors."""

import doctest
import gc
import math
import re
import shutil
import sqlite3
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT
from python_package import rows, tenon

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PAY = {"id": [1, 2, 4], "pay": [10, 20, 40]}
JOINED = [(1, "Ann", 10), (2, "Bo", 20)]


@pytest.fixture(autouse=True)
def files(here):
    here.write({"people.csv": "id,name\n1,Ann\n2,Bo\n3,Cy\n", "pay.csv": "id,pay\n1,10\n2,20\n"})


def reader_of(batches):
    return pa.RecordBatchReader.from_batches(pa.table(PAY).schema, batches)


def endless():
    while True:
        yield pa.record_batch({"id": [1] * 5000, "pay": range(5000)})


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: "pay.csv", id="text"),
        pytest.param(lambda: Path("pay.csv"), id="path"),
        pytest.param(lambda: pd.DataFrame(PAY), id="pandas"),
        pytest.param(lambda: pd.DataFrame(PAY, index=[7, 5, 9]), id="unnamed index"),
        pytest.param(lambda: pd.DataFrame(PAY).set_index("id"), id="named index"),
        pytest.param(
            lambda: pd.DataFrame({"pay": [10, 20]}, pd.RangeIndex(1, 3, name="id")), id="range"
        ),
        pytest.param(lambda: pd.DataFrame(PAY).set_index("id", drop=False), id="index and column"),
        pytest.param(lambda: pl.DataFrame(PAY), id="polars"),
        pytest.param(lambda: pl.LazyFrame(PAY), id="lazy"),
        pytest.param(lambda: pa.table(PAY), id="table"),
        pytest.param(lambda: pa.record_batch(PAY), id="batch"),
        pytest.param(lambda: duckdb.connect().sql("FROM 'pay.csv'"), id="duckdb"),
        pytest.param(lambda: tenon.sql("FROM 'pay.csv'"), id="result"),
    ],
)
def test_each_kind_of_input_serves_a_result_twice(make):
    result = tenon.join("people.csv", make(), on="id")
    assert sorted(rows(result)) == JOINED
    assert sorted(result.to_polars().rows()) == JOINED


def test_a_list_of_paths_is_one_input(here):
    here.write({"a=b.csv": "id,pay\n3,30\n"})
    paths = ["pay.csv", Path("a=b.csv")]
    assert sorted(rows(tenon.join("people.csv", paths, on="id"))) == [*JOINED, (3, "Cy", 30)]
    assert rows(tenon.sql("SELECT sum(pay) FROM p", p=paths)) == [(60,)]
    assert rows(tenon.diff("pay.csv", paths, on="id")) == [("added", 3, None, None, None)]


def test_a_database_is_an_input_and_an_output():
    tenon.sql("FROM t", t=pl.DataFrame(PAY)).write("shop.db", table="pay")
    assert sqlite3.connect("shop.db").execute("SELECT sum(pay) FROM pay").fetchone() == (70,)
    joined = tenon.join("people.csv", "shop.db", on="id", read={"2:table": "pay"})
    assert sorted(rows(joined)) == JOINED


def test_two_relations_of_one_duckdb_connection():
    db = duckdb.connect()
    joined = tenon.join(db.sql("FROM 'people.csv'"), db.sql("FROM 'pay.csv'"), on="id")
    assert sorted(rows(joined)) == JOINED


def test_duckdb_reads_a_result():
    joined = tenon.join("people.csv", pd.DataFrame(PAY), on="id")  # noqa: F841
    assert duckdb.connect().sql("FROM joined ORDER BY id").fetchall() == JOINED


def test_a_reader_serves_one_use_and_showing_is_none():
    result = tenon.join("people.csv", reader_of(pa.table(PAY).to_batches()), on="id", audit=True)
    assert "only once" in repr(result)
    assert sorted(rows(result)) == JOINED
    assert result.audit[0]["right"]["matched"] == 2
    with pytest.raises(tenon.UsageError, match="is a stream"):
        result.to_arrow()


@pytest.mark.parametrize("consume", [pl.DataFrame, pa.table, pd.DataFrame.from_arrow])
def test_any_consumer_may_wait_for_a_producer_that_needs_the_gil(consume):
    batches = (pa.record_batch({"id": np.arange(1000), "pay": np.arange(1000)}) for _ in range(50))
    assert len(consume(tenon.sql("FROM t WHERE id < 100", t=reader_of(batches)))) == 5000


def test_an_endless_input_streams_and_stops():
    batches = tenon.sql("FROM t", t=reader_of(endless()), memory="32M").batches()
    first = next(batches)
    batches.close()
    gc.collect()
    assert first["pay"][:3].to_pylist() == [0, 1, 2]


def test_a_failing_producer_fails_the_run(here):
    def failing():
        yield pa.record_batch(PAY)
        raise RuntimeError("the source broke")

    with pytest.raises(tenon.Error, match="the source broke"):
        tenon.sql("FROM t", t=reader_of(failing())).write("out.csv")
    assert here.listing() == ["pay.csv", "people.csv"]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        (
            {"on": {"id": "who"}, "how": "left", "indicator": "m"},
            "--on id=who --how left --indicator m",
        ),
        ({"on": ["id=who", "name"], "ignore_case": True}, "--on id=who,name --ignore-case"),
        (
            {"on": "id=who", "suffix": "_b", "where": "low > 1"},
            "--on id=who --suffix _b --where 'low > 1'",
        ),
        ({"on": "id=who", "select": ["id", "low AS l"]}, "--on id=who --select 'id,low AS l'"),
        (
            {"asof": "id=low", "direction": "forward", "within": 0.5},
            "--asof id=low --direction forward --within 0.5",
        ),
        ({"asof": "at", "within": timedelta(minutes=5)}, "--asof at --within 5m"),
        ({"on": "id=who", "how": "outer"}, "--on id=who --how full"),
        ({"between": "id=low,high"}, "--between id=low,high"),
        ({"any": ["id=who", "name"]}, "--any id=who --any name"),
        ({"fuzzy": "name", "edits": 1}, "--fuzzy name --edits 1"),
        ({"on": "id=code", "numeric": True, "validate": "1:1"}, "--on id=code --numeric"),
        (
            {"on": "id=who", "read": {"2:nullstr": ["2", "ann"], "types": {"at": "TIMESTAMP"}}},
            "--on id=who --read 2:nullstr=2 --read 2:nullstr=ann --read types=at:TIMESTAMP",
        ),
    ],
)
def test_join_takes_the_options_of_the_command(here, options, flags):
    here.write(
        {
            "a.csv": "id,name,at\n1,Ann,2024-01-01 10:04\n"
            "2,Bo,2024-01-01 10:06\n3,Cy,2024-01-01 11:00\n",
            "b.csv": "who,code,name,low,high,at\n1,01,ann,1,2,2024-01-01 10:00\n"
            "2,02,Bo,2,3,2024-01-01 11:00\n",
        }
    )
    tenon.join("a.csv", "b.csv", **options).write("out.csv")
    expected = here.shell(f"tenon join a.csv b.csv {flags}")
    assert expected.rows
    assert sorted(here.read("out.csv").splitlines()) == sorted(expected.out.splitlines())


def test_diff_of_a_file_and_a_frame():
    new = pd.DataFrame({"id": [1, 2], "pay": [10.004, 21], "note": ["a", "b"]})
    changes = tenon.diff("pay.csv", new, on="id", tolerance=0.01, ignore="note")
    assert [row[:3] for row in rows(changes)] == [("changed", 2, "pay")]
    assert changes.stats["rows_out"] == 1


def test_write_takes_write_options_and_partitions(here):
    people = tenon.sql("FROM 'people.csv' WHERE id = 1")
    people.write(Path("out.txt"), format="csv", header=False, delim="|")
    assert here.read("out.txt") == "1|Ann\n"
    people.write("parts/", partition_by="name")
    assert Path("parts/name=Ann").is_dir()
    with pytest.raises(tenon.Error, match="overwrite"):
        people.write("parts/")
    people.write("parts/", overwrite=True)
    assert not Path("parts/name=Ann").exists()


def test_a_copy_runs_at_once_and_only_once(here):
    copied = tenon.sql("COPY (FROM 'pay.csv') TO ${path}", params={"path": "out.csv"})
    assert here.read("out.csv") == here.read("pay.csv")
    Path("out.csv").unlink()
    assert "2 rows written" in repr(copied)
    assert not Path("out.csv").exists()


def test_pandas_gets_exact_integers_beside_nulls():
    frame = tenon.sql(
        "FROM (VALUES (9007199254740993, true, 1), (NULL, NULL, 2)) t(a, b, c)"
    ).to_pandas()
    assert [str(dtype) for dtype in frame.dtypes] == ["Int64", "boolean", "int64"]
    assert frame["a"].tolist() == [9007199254740993, pd.NA]


def test_pandas_gets_the_largest_unsigned_integer_beside_a_null():
    table = pa.table({"n": pa.array([2**64 - 1, None], pa.uint64())})
    assert tenon.sql("FROM t", t=table).to_pandas()["n"].tolist() == [2**64 - 1, pd.NA]


def test_frames_get_intervals_as_durations():
    result = tenon.sql("SELECT TIMESTAMP '2024-01-03 01:00' - TIMESTAMP '2024-01-01' AS d")
    assert result.to_polars()["d"][0] == result.to_pandas()["d"][0] == timedelta(hours=49)
    with pytest.raises(tenon.Error, match="CAST"):
        tenon.sql("SELECT INTERVAL 1 MONTH").to_polars()
    assert tenon.sql("SELECT CAST(INTERVAL 1 MONTH AS VARCHAR)").to_polars().item() == "1 month"


def test_statistics_audit_and_plan():
    result = tenon.join("people.csv", "pay.csv", on="id", count_unmatched=True)
    assert [(i["path"], i["rows"], i["unmatched"]) for i in result.stats["inputs"]] == [
        ("people.csv", 3, 1),
        ("pay.csv", 2, 0),
    ]
    assert result.audit[0]["left"]["unmatched"]["examples"] == [{"key": ["3"]}]
    assert "3 rows, 2 matched (66.66%)" in str(result.audit)
    assert "people.csv" in result.explain()
    assert tenon.sql("SELECT 1").audit == []


@pytest.mark.parametrize("least", ["70%", 0.7])
def test_too_few_matches_raise_with_the_audit(here, least):
    with pytest.raises(tenon.Error, match="min-match 70%") as raised:
        tenon.join("people.csv", "pay.csv", on="id", min_match=least).to_polars()
    assert raised.value.audit[0]["left"]["matched"] == 2


def test_a_result_shows_as_an_escaped_table():
    frame = pa.table({"<b>": ["<script>\x1b[2J", None, ""], "n": [1, 2, 3]})
    result = tenon.sql("FROM t", t=frame)
    html = result._repr_html_()
    assert re.findall("<t[hd]>(.*?)</t[hd]>", html)[::2] == [
        "&lt;b&gt;",
        "&lt;script&gt;\x1b[2J",
        "<i>NULL</i>",
        "",
    ]
    assert "<script>" in repr(result)
    assert "\x1b" not in repr(result)
    long = tenon.sql("FROM range(1000000000000)")
    assert long._repr_html_().count("<td>") == 20
    assert repr(long).endswith("(the first 20 rows)")


@pytest.mark.parametrize(
    "value",
    [
        None, True, False, 0, -(2**63) + 1, 10**30, 0.1, -math.inf, 1e300, Decimal("-0.50"),
        Decimal("1E+3"), "", "007", "12", "x' OR 1=1 --", "${v}", "a\0é", b"\0\xff\\x00",
        date(2024, 2, 29), time(9, 30, 0, 5),
        datetime(2024, 1, 2, 3, 4, 5, 6), datetime(2024, 1, 2, tzinfo=timezone(timedelta(hours=2))),
        [], [1, None], [["a"], []],
    ],
    ids=repr,
)  # fmt: skip
def test_a_parameter_comes_back_as_it_went(value):
    assert rows(tenon.sql("SELECT ${v} AS v", params={"v": value})) == [(value,)]


@pytest.mark.parametrize(
    ("value", "same"),
    [
        (np.int32(3), 3),
        (np.bool_(True), True),
        (np.array([1.5]), [1.5]),
        (np.datetime64("2024-01-02T00:00:00.000000000"), datetime(2024, 1, 2)),
        (pd.Timestamp("2024-01-02", tz="UTC"), datetime(2024, 1, 2, tzinfo=UTC)),
        (pd.NaT, None),
        (pd.NA, None),
        (pd.Series([date(2024, 1, 2)]), [date(2024, 1, 2)]),
        (pl.Series(["a"]), ["a"]),
        ({7}, [7]),
    ],
    ids=repr,
)
def test_parameters_from_other_libraries(value, same):
    assert rows(tenon.sql("SELECT ${v} AS v", params={"v": value})) == [(same,)]


@pytest.mark.parametrize(
    ("condition", "value", "ids"),
    [
        ("id IN ${v}", [1, 3], [1, 3]),
        ("id NOT IN (${v})", (1, 3), [2]),
        ("name = ANY(${v})", ["Bo"], [2]),
        ("id IN (${v})", 2, [2]),
        ("id IN ${v}", [], []),
        ("id NOT IN ${v}", [], [1, 2, 3]),
        ("id IN ${v}", range(3, 20_000), [3]),
        ("name LIKE '${v}%'", "A", [1]),
        ("name = ${v}", "Ann' OR '1'='1", []),
        ("DATE '2024-01-01' + id::INT < DATE '2024-01-01' + ${v}", timedelta(hours=25), [1]),
    ],
)
def test_parameters_in_conditions(condition, value, ids):
    query = f"SELECT id FROM 'people.csv' WHERE {condition} ORDER BY id"
    assert [id for (id,) in rows(tenon.sql(query, params={"v": value}))] == ids


def test_a_table_may_have_the_name_of_an_option():
    frame = pl.DataFrame(PAY)
    with pytest.raises(TypeError, match="tables="):
        tenon.sql("FROM memory", memory=frame)
    query = "SELECT count(*) FROM memory, query"
    assert rows(tenon.sql(query, tables={"memory": frame}, query=frame)) == [(9,)]


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: tenon.sql("SELECT ${n}", n=1), TypeError, "params="),
        (lambda: tenon.sql("SELECT ${n}"), tenon.UsageError, "params="),
        (lambda: tenon.sql("SELECT ?"), tenon.UsageError, "params="),
        (lambda: tenon.sql("SELECT $n"), tenon.UsageError, r"Write \${name}"),
        (lambda: tenon.sql("FROM frame"), tenon.UsageError, "name=frame"),
        (lambda: tenon.sql("EXPLAIN SELECT 1").stats, tenon.UsageError, r"\.explain"),
        (lambda: tenon.sql("SELECT 1", memroy="1G"), TypeError, "memroy is neither"),
        (lambda: tenon.sql("SELECT 1", memory="1M"), tenon.UsageError, "the minimum is 32"),
        (lambda: tenon.sql("SELECT 1", threads=0), tenon.UsageError, "threads"),
        (lambda: tenon.sql("SELECT 1\0, 2"), ValueError, "null byte"),
        (lambda: tenon.sql("SELECT ${v}", params={"v": {}}), TypeError, "is a dict"),
        (lambda: tenon.sql("SELECT ${v}", params={"v": 10**40}), tenon.UsageError, "38 digits"),
        (lambda: tenon.sql("FROM ${v}", params={"v": "a\0b"}), tenon.UsageError, "NUL"),
        (lambda: tenon.join("pay.csv", PAY, on="id"), TypeError, "input 2 must be"),
        (lambda: tenon.join("pay.csv", [], on="id"), tenon.UsageError, "empty list"),
        (lambda: tenon.join("pay.csv", "pay.csv").to_arrow(), tenon.UsageError, "--on"),
        (lambda: tenon.join("a", "b", on="id", min_match=99), tenon.UsageError, '"99%"'),
    ],
)
def test_a_wrong_call_is_explained(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


USES = {
    "write": lambda result: result.write("out.parquet"),
    "to_arrow": tenon.Result.to_arrow,
    "to_polars": tenon.Result.to_polars,
    "batches": lambda result: list(result.batches()),
    "head": lambda result: result.head(10**6).to_pandas(),
}


@pytest.mark.parametrize("use", USES)
def test_an_error_far_into_a_file_has_its_place(here, use):
    here.write({"a, b.csv": "id,n\n" + "1,2\n" * 400_000 + "2,x\n"})
    with pytest.raises(tenon.Error) as raised:
        USES[use](tenon.sql("SELECT n::INT AS n FROM 'a, b.csv'"))
    error = raised.value
    assert (error.file, error.line, error.column) == ("a, b.csv", 400_002, "n")
    assert not isinstance(error, tenon.UsageError)


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("SELECT 1,\n  FROM FROM", (None, 2, 8)),
        ("SELECT id,\n nme FROM 'people.csv'", (None, 2, 2)),
        ("FROM 'missing.csv'", ("missing.csv", None, None)),
        ("FROM 'long.csv'", ("long.csv", 3, None)),
    ],
)
def test_other_errors_have_their_places(here, query, place):
    here.write({"long.csv": "a,b\n1,x\n2,y,z\n"})
    with pytest.raises(tenon.Error) as raised:
        tenon.sql(query).to_arrow()
    assert (raised.value.file, raised.value.line, raised.value.column) == place


@pytest.mark.parametrize("use", ["write", "to_arrow", "to_polars", "batches"])
def test_a_notice_is_a_warning_at_the_callers_line(here, use):
    here.write({"titled.csv": "Pay in May\n\nid,pay\n1,10\n2,20\n"})
    with pytest.warns(tenon.DataWarning, match="titled.csv: skipped") as caught:
        USES[use](tenon.sql("FROM 'titled.csv'"))
    assert [warning.filename for warning in caught] == [__file__]


def test_progress_goes_to_a_function(here):
    seen = []
    tenon.join("people.csv", "pay.csv", on="id", progress=seen.append).write("out.csv")
    size = len(here.read("people.csv") + here.read("pay.csv"))
    assert (seen[-1].bytes_in_all, seen[-1].rows_out) == (size, 2)


def test_the_examples_of_the_manual_are_true(here):
    shutil.copytree(ROOT / "examples" / "data", here.folder, dirs_exist_ok=True)
    text = "\n".join(
        re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    )
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert tried > 10
    assert not failed
