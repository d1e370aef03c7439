"""SQLite files as inputs and outputs. tests/test_database_servers.py has the servers."""

import datetime
import os
import signal
import sqlite3
from contextlib import closing
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest
from conftest import MB, TENON, measures_memory, wait_until
from mock_cluster import Cluster

PAY = """CREATE TABLE pay (id INTEGER PRIMARY KEY, who TEXT, v INT);
    INSERT INTO pay VALUES (1, 'a', 5), (2, '007', 6), (3, 'b', NULL);"""
PAID = [(1, "a", 5), (2, "007", 6), (3, "b", None)]


def make(tenon, script):
    with closing(sqlite3.connect(tenon.folder / "shop.db")) as db:
        db.executescript(script)


def ask(tenon, query):
    with closing(sqlite3.connect(tenon.folder / "shop.db")) as db:
        return db.execute(query).fetchall()


def write(tenon, query, *settings, **options):
    return tenon("sql", query, "-o", "shop.db", *(f"--write={s}" for s in settings), **options)


def test_a_table_joins_a_file(tenon):
    make(tenon, PAY + "CREATE TABLE other (x);")
    tenon.write({"n.csv": "who,name\na,Ada\n007,Bond\n"})
    result = tenon("join", "shop.db", "n.csv", "--read=1:table=PAY", "--on=who", "--select=id,name")
    assert sorted(result.rows) == [["1", "Ada"], ["2", "Bond"]]


def test_a_query_and_a_table_in_sql(tenon):
    make(tenon, PAY)
    query = """SELECT pay.id, n FROM read_db('shop.db', table='pay')
        JOIN read_db('shop.db', query='SELECT max(v) AS v, count(*) AS n FROM pay; ') USING (v)"""
    assert tenon("sql", query).rows == [["2", "3"]]
    assert tenon("sql", "SELECT count(*) FROM 'shop.db'").rows == [["3"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "has the tables other, pay; to name one, use"),
        (["--read=table=pai"], "has no table 'pai'; it has other, pay"),
        (["--read=table=pay", "--read=query=SELECT 1"], "not both"),
        (["--read=query=SELECT nope FROM pay"], "no such column: nope"),
        (["--read=query=SELECT 1; SELECT 2"], "one statement"),
        (["--read=query=DELETE FROM pay RETURNING id"], "readonly"),
        (["--read=query=DROP TABLE pay"], "gives no columns"),
    ],
)
def test_a_wrong_choice_is_refused(tenon, options, message):
    make(tenon, PAY + "CREATE TABLE other (x);")
    result = tenon("sql", "FROM 'shop.db'", *options, status=None)
    assert result.status
    assert message in result.err
    assert ask(tenon, "SELECT * FROM pay") == PAID


def test_a_text_file_with_the_suffix_is_still_text(tenon):
    tenon.write({"a.db": "k,v\n1,2\n"})
    assert tenon("sql", "FROM 'a.db'").rows == [["1", "2"]]


def test_values_that_break_their_declaration(tenon):
    make(tenon, "CREATE TABLE t (n INT, d DATE); INSERT INTO t VALUES (1, '2024-01-31'), ('', '');")
    query = "SELECT n + 1, d::DATE + 1 FROM 'shop.db'"
    assert tenon("sql", query).rows == [["2", "2024-02-01"], ["", ""]]
    assert tenon("sql", "SELECT count(*) FROM 'shop.db' WHERE n IS NULL").rows == [["1"]]
    make(tenon, "INSERT INTO t VALUES (1.5, NULL), ('x', NULL)")
    error = tenon("sql", "FROM 'shop.db'", status=1).err
    assert "column 'n' has 1.5, which is not a valid BIGINT" in error
    result = tenon("sql", f"SELECT n FROM {error.split(', use ')[1].strip()}")
    assert result.out.split() == ["n", "1", '""', "1.5", "x"]


def test_filters_on_numbers_reach_the_database_and_those_on_text_do_not(tenon):
    make(tenon, "CREATE TABLE t (n INT, s TEXT COLLATE NOCASE);")
    make(tenon, "INSERT INTO t VALUES (1, 'a'), (2, 'B'), (3, 'b'), (NULL, 'c');")

    def rows(condition):
        result = tenon("sql", f"SELECT s FROM 'shop.db' WHERE {condition}", "--stats=stats.json")
        return [row[0] for row in result.rows], tenon.stats()["inputs"][0]["rows"]

    assert "row groups" not in tenon("sql", "EXPLAIN FROM 'shop.db' WHERE n = 1").out
    assert rows("n >= 2 AND n <> 3") == (["B"], 1)
    assert rows("n IN (1, 3) OR n < -4") == (["a", "b"], 2)
    assert rows("s < 'a'") == (["B"], 4)
    assert rows("n = 1 OR s = 'c'") == (["a", "c"], 4)


def test_each_type_comes_back(tenon):
    moment = datetime.datetime(2024, 2, 29, 1, 2, 3, 456789)
    table = pa.table(
        {
            "b": [True, None],
            "i": [-(2**63), 2**63 - 1],
            "d": [0.1 + 0.2, float("inf")],
            "money": pa.array([Decimal("1.50"), None], pa.decimal128(9, 2)),
            "wide": pa.array([Decimal("1234567890123456789012.000001"), 0], pa.decimal128(38, 6)),
            'odd "name"; --': ["007", "it's\n'); DROP TABLE t; --"],
            "empty": ["", None],
            "raw": [b"\x00\xff", b""],
            "day": [moment.date(), None],
            "at": [moment, None],
        }
    )
    pyarrow.parquet.write_table(table, tenon.folder / "t.parquet")
    write(tenon, "FROM 't.parquet'", 'table=a "b"')
    tenon("sql", "FROM 'shop.db'", "-o", "back.parquet")
    assert (
        pyarrow.parquet.read_table(tenon.folder / "back.parquet").to_pylist() == table.to_pylist()
    )


def test_untyped_text_gets_types_or_takes_the_tables(tenon):
    tenon.write({"t.csv": 'n,zip,v,amount\n1,007,x,"1.299,50"\n2,010,1.10,"3,25"\n'})
    write(tenon, "FROM 't.csv'", "table=t")
    write(tenon, "SELECT amount, v, n FROM 't.csv' WHERE n = 2", "table=T", "mode=append")
    assert ask(tenon, "SELECT * FROM t") == [
        (1, "007", "x", 1299.5),
        (2, "010", "1.10", 3.25),
        (2, None, "1.10", 3.25),
    ]


def test_a_late_value_of_another_type_starts_the_write_again(tenon):
    tenon.write({"t.csv": "n\n" + "1\n" * 200_000 + "x\n"})
    write(tenon, "FROM 't.csv'", "table=t")
    assert ask(tenon, "SELECT count(*), max(n), min(typeof(n)) FROM t") == [(200_001, "x", "text")]


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        ("upsert", [(1, "a", 5), (2, "007", 60), (3, "b", None), (4, None, 40)]),
        ("update", [(1, "a", 5), (2, "007", 60), (3, "b", None)]),
        ("replace", [(2, 60), (4, 40)]),
    ],
)
def test_modes(tenon, mode, wanted):
    make(tenon, PAY + "CREATE VIEW paid AS SELECT * FROM pay;")
    write(tenon, "FROM (VALUES (2, 60), (4, 40)) t(id, v)", "table=pay", f"mode={mode}", "key=id")
    assert ask(tenon, "SELECT * FROM paid ORDER BY id") == wanted
    assert ask(tenon, "SELECT name FROM sqlite_master WHERE type = 'table'") == [("pay",)]


@pytest.mark.parametrize(
    ("query", "settings", "message"),
    [
        ("SELECT 4 AS id", [], "has a table 'pay' already"),
        ("SELECT 4 AS idd", ["mode=append"], "no column 'idd'; did you mean 'id'?"),
        ("FROM range(4, 0, -1) t(id)", ["mode=append"], "UNIQUE"),
        ("FROM (VALUES (9), (9)) t(id)", ["mode=upsert", "key=id"], "have the key '9'"),
        ("SELECT 4 AS id", ["mode=upsert"], "--write key=id"),
        ("SELECT 4 AS id", ["mode=upsert", "key=k"], "the key 'k' is not a column"),
        ("SELECT 4 AS id", ["mode=merge"], "takes create, append"),
        ("SELECT 4 AS id", ["delim=;"], "delim"),
        (
            "SELECT (n || CASE WHEN n > 9000 THEN 'x' ELSE '' END)::INT FROM range(9999) t(n)",
            ["mode=replace"],
            "x",
        ),
    ],
)
def test_a_failed_write_changes_nothing(tenon, query, settings, message):
    make(tenon, PAY)
    result = write(tenon, query, "table=pay", *settings, status=None)
    assert result.status
    assert message in result.err
    assert ask(tenon, "SELECT * FROM pay") == PAID
    assert tenon.listing() == ["shop.db"]


def test_a_failed_write_leaves_no_new_file(tenon):
    tenon.write({"t.csv": "n\nx\n"})
    write(tenon, "SELECT n::INT FROM 't.csv'", "table=t", status=1)
    assert "--write table=t" in write(tenon, "SELECT 1", status=2).err
    assert tenon.listing() == ["t.csv"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_write_changes_nothing(tenon, ending):
    make(tenon, PAY)
    words = ["sql", "SELECT n::INT AS id FROM '-'", "-o", "shop.db", "--write=table=pay"]
    with tenon.start([TENON, *words, "--write=mode=replace"]) as child:
        child.stdin.write(b"n\n" + b"7\n" * 2_000_000)
        child.stdin.flush()
        wait_until((tenon.folder / "shop.db-journal").exists, child)
        child.send_signal(ending)
        assert child.wait()
    assert ask(tenon, "SELECT * FROM pay") == PAID


@measures_memory
@pytest.mark.parametrize("limit", ["", "LIMIT 300000"])
def test_a_table_replaces_itself_within_the_cap(tenon, limit):
    write(tenon, "SELECT n, repeat('x', 150) AS s FROM range(400000) t(n)", "table=t")
    query = f"SELECT n + 1 AS n, s FROM 'shop.db' {limit}"
    result = tenon.measure(
        f'tenon sql "{query}" -o shop.db --write table=t --overwrite --memory 32M'
    )
    assert result.peak_rss < 32 * MB
    rows = 300_000 if limit else 400_000
    assert ask(tenon, "SELECT min(n), max(n), count(*) FROM t") == [(1, rows, rows)]


def test_on_a_cluster_the_submitter_reads_and_writes_a_database(tenon):
    make(tenon, PAY)
    cluster = Cluster(tenon)
    query = f"SELECT name, v FROM '{cluster.uri('p.csv')}' JOIN 'shop.db' USING (id) ORDER BY id"
    expected = "name,v\nperson 1,5\nperson 2,6\nperson 3,\n"
    cluster("sql", query, "-o", cluster.uri("one.csv"))
    assert (tenon.folder / "one.csv").read_text() == expected
    assert cluster.shapes == []

    cluster("sql", query, "-o", cluster.uri("out/"), "--partition-by", "v")
    assert (tenon.folder / "out/v=5/part-00000.csv").read_text() == "name\nperson 1\n"
    assert "--overwrite" in cluster("sql", query, "-o", cluster.uri("out/"), status=1).err
    cluster("sql", query, "-o", cluster.uri("out/"), "--overwrite")
    assert sorted(os.listdir(tenon.folder / "out")) == ["_SUCCESS", "part-00000.csv"]
    assert not list(tenon.folder.glob(".tenon*"))

    cluster("sql", f"FROM '{cluster.uri('out/')}'", "-o", "shop.db", "--write", "table=back")
    assert ask(tenon, "SELECT * FROM back") == [
        ("person 1", 5),
        ("person 2", 6),
        ("person 3", None),
    ]
    assert (
        cluster("join", cluster.uri("o.csv"), "shop.db", "--on=id", "--read=table=pay").rows == []
    )


def test_a_run_without_a_database_loads_no_client_library(tenon):
    def loaded(query):
        return tenon("sql", query, env={"LD_DEBUG": "files"}).err

    make(tenon, PAY)
    assert "libsqlite3" in loaded("FROM 'shop.db'")
    assert not any(name in loaded("SELECT 1") for name in ("libsqlite3", "libpq", "libmariadb"))
