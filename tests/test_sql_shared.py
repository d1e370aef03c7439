"""A view or a part of WITH has the same rows wherever one query names it."""

import random

import pytest
from mock_cluster import MANY, SHUFFLED, Cluster

GROUPED = "FROM (SELECT DISTINCT k, g, x FROM 't.csv')"

# Each gives unique values of `id`.
VOLATILE = [
    f"SELECT k AS id, row_number() OVER () AS v {GROUPED}",
    f"SELECT k AS id, row_number() OVER (PARTITION BY g ORDER BY g) AS v {GROUPED}",
    f"SELECT k AS id, x AS v {GROUPED} LIMIT 700",
    f"SELECT g AS id, any_value(k) AS v {GROUPED} GROUP BY g",
    f"SELECT g AS id, string_agg(k) AS v {GROUPED} GROUP BY g",
    f"SELECT g AS id, arg_max(k, g) AS v {GROUPED} GROUP BY g",
    f"SELECT g AS id, sum(x::DOUBLE) + avg(x::DOUBLE) + stddev(x) AS v {GROUPED} GROUP BY g",
]
COMPARED = (
    "SELECT count(*) > 0, count(*) FILTER (WHERE NOT a.v <=> b.v) FROM w a FULL JOIN w b USING (id)"
)


def write_table(tenon, rows):
    rng = random.Random(0)
    lines = (f"u{n}x,{n % 97},{rng.random() * 10 ** rng.randint(0, 9):f}\n" for n in range(rows))
    tenon.write({"t.csv": "k,g,x\n" + "".join(lines)})


@pytest.mark.parametrize("part", VOLATILE)
def test_a_volatile_part_runs_once(tenon, part):
    write_table(tenon, 200_000)
    query = f"WITH w AS ({part}) {COMPARED}"
    result = tenon("sql", query, "--threads=4", "--memory=48M", "--stats=stats.json")
    assert result.rows == [["true", "0"]]
    assert len(tenon.stats()["inputs"]) == 1


@pytest.mark.parametrize("conf", [MANY, SHUFFLED])
@pytest.mark.parametrize("part", [VOLATILE[0], VOLATILE[2], VOLATILE[-1]])
def test_on_a_cluster(tenon, part, conf):
    write_table(tenon, 1000)
    result = Cluster(tenon)("sql", f"CREATE VIEW w AS {part}; {COMPARED}", conf=conf)
    assert result.rows == [["true", "0"]]


def test_the_greatest_of_some_sums_of_doubles_is_among_them(tenon):
    write_table(tenon, 200_000)
    query = """WITH w AS (SELECT g, sum(x::DOUBLE) AS total FROM 't.csv' GROUP BY g)
        SELECT count(*) FROM w WHERE total = (SELECT max(total) FROM w)"""
    assert tenon("sql", query, "--threads=4").rows == [["1"]]


def test_stored_rows_keep_their_order_and_spill(tenon):
    write_table(tenon, 200_000)
    query = """WITH w AS (FROM 't.csv' OFFSET 1), twice AS (FROM w UNION ALL FROM w OFFSET 1)
        FROM twice UNION ALL SELECT k, g, x FROM twice WHERE g = 5"""
    result = tenon("sql", query, "--threads=4", "--memory=32M", "--stats=stats.json")
    rows = [line.split(",") for line in tenon.read("t.csv").splitlines()[2:]]
    twice = (rows + rows)[1:]
    assert result.rows == twice + [row for row in twice if row[1] == "5"]
    assert tenon.stats()["spilled_bytes"] > 0


def test_a_later_use_names_the_line_of_junk(tenon):
    tenon.write({"t.csv": "k,v\n1,5\n2,junk\n"})
    query = "WITH w AS (FROM 't.csv' LIMIT 5) SELECT sum(b.v) FROM w a JOIN w b USING (k)"
    assert "t.csv, line 3, column 'v'" in tenon("sql", query, status=1).err


def test_a_part_that_is_named_twice_is_stored_if_it_is_volatile_or_aggregated(tenon):
    write_table(tenon, 10)

    def is_stored(part, uses):
        return "Spool 1" in tenon("sql", f"EXPLAIN WITH w AS ({part}) {uses}").out

    assert is_stored(VOLATILE[0], COMPARED)
    assert not is_stored(VOLATILE[0], "FROM w")
    assert is_stored("SELECT g AS id, sum(x) AS v FROM 't.csv' GROUP BY g", COMPARED)
    assert not is_stored("SELECT g AS id, x AS v FROM 't.csv'", COMPARED)


def test_a_join_that_is_used_twice_runs_once(tenon):
    write_table(tenon, 1000)
    tenon.write({"d.csv": "g,name\n5,five\n6,six\n7,seven\n"})
    query = """WITH j AS (FROM 't.csv' JOIN 'd.csv' USING (g))
        SELECT count(*) FROM j a, j b WHERE a.name = 'five' AND b.name = 'six'"""
    assert tenon("sql", query, "--stats=stats.json").rows == [["121"]]
    assert len(tenon.stats()["inputs"]) == 2


def test_a_join_that_multiplies_its_rows_is_not_stored(tenon):
    write_table(tenon, 9700)
    query = """WITH j AS (SELECT a.g FROM 't.csv' a JOIN 't.csv' b USING (g))
        SELECT count(*) FROM j UNION ALL SELECT count(*) FROM j WHERE g = 5"""
    assert "Spool" not in tenon("sql", f"EXPLAIN {query}").out
    assert tenon("sql", query).rows == [["970000"], ["10000"]]
    assert Cluster(tenon)("sql", query).rows == [["970000"], ["10000"]]


def test_a_large_aggregate_is_not_stored_if_each_use_filters_its_keys(tenon):
    facts = "SELECT range % 1000 AS k, range // 3000 AS d FROM range(600000)"
    tenon("sql", facts, "-o", "f.parquet")
    tenon("sql", "SELECT range AS k, range % 500 AS kind FROM range(1000)", "-o", "d.parquet")
    use = "SELECT count(*), sum(n) FROM w JOIN 'd.parquet' USING (k) WHERE kind = "

    def query(aggregate, second_use):
        return f"""WITH w AS (SELECT k, d, {aggregate} AS n FROM 'f.parquet' GROUP BY k, d)
            FROM ({use} 1 UNION ALL {second_use}) ORDER BY ALL"""

    def is_stored(text):
        return "Spool" in tenon("sql", f"EXPLAIN {text}").out

    filtered = query("count(*)", f"{use} 2 AND k < 10")
    assert not is_stored(filtered)
    for options in ([], ["--memory=32M"]):
        assert tenon("sql", filtered, *options).rows == [["200", "600"], ["400", "1200"]]
    assert Cluster(tenon)("sql", filtered).rows == [["200", "600"], ["400", "1200"]]
    assert is_stored(query("count(*)", "SELECT count(*), sum(n) FROM w"))
    assert is_stored(query("any_value(d)", f"{use} 2"))
