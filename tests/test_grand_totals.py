"""A grand total comes from the groups of the same rows, and only if they are the same."""

import pytest
from mock_cluster import Cluster

TABLE = "k,j,x,y\na,1,1.5,10\na,2,2.5,20\nb,1,,30\n,2,4,40\nc,1,8,50\n"
JOINED = "'t.csv' JOIN 'd.csv' USING (j) WHERE name = 'one'"


def beside(total, rows="'t.csv'", aggregate="sum(x)", key="k"):
    return f"SELECT {key}, {aggregate}, ({total}) FROM {rows} GROUP BY {key}"


@pytest.fixture(autouse=True)
def tables(tenon):
    tenon.write(
        {"t.csv": TABLE, "u.csv": TABLE.replace("8", "9"), "d.csv": "j,name\n1,one\n2,two\n"}
    )


@pytest.mark.parametrize(
    ("query", "total", "is_derived"),
    [
        (beside("SELECT sum(x) FROM 't.csv'"), 16, True),
        (beside("SELECT avg(x) FROM 't.csv'", aggregate="avg(x), median(y)"), 4, True),
        (beside("SELECT count(*) FROM 't.csv'", aggregate="count(*)"), 5, True),
        (beside("SELECT count(x) FROM 't.csv'", aggregate="count(x)"), 4, True),
        (beside(f"SELECT sum(x) FROM {JOINED}", JOINED), 9.5, True),
        (beside("SELECT sum(x) FROM 't.csv'") + " HAVING k = 'a'", 16, True),
        (beside("SELECT sum(x) FROM 't.csv'") + " HAVING sum(x) > 5 LIMIT 1", 16, True),
        (beside("(SELECT sum(x) FROM 't.csv') + (SELECT sum(x) FROM 't.csv' s)"), 32, True),
        (beside("SELECT sum(y) FROM 't.csv'"), 150, False),
        (beside("SELECT sum(x) FROM 'u.csv'"), 17, False),
        (beside("SELECT sum(x) FROM read_csv('t.csv', nullstr='8')"), 8, False),
        (beside("SELECT sum(x) FROM 't.csv' WHERE j = 1", "'t.csv' WHERE j = 2"), 9.5, False),
        (beside("SELECT sum(x) FROM 't.csv'", "'t.csv' WHERE j = 2"), 16, False),
        (beside("SELECT sum(DISTINCT j) FROM 't.csv'", aggregate="sum(DISTINCT j)"), 3, False),
        (beside("SELECT sum(x) FROM 't.csv'", "(FROM 't.csv' LIMIT 2)"), 16, False),
    ],
)
def test_the_total_is_that_of_its_own_rows(tenon, query, total, is_derived):
    result = tenon("sql", query)
    assert {float(row[-1]) for row in result.rows} == {total}
    plain = tenon("sql", query, env={"TENON_OPTIMIZER": "off"})
    assert sorted(result.rows) == sorted(plain.rows)
    assert ("Spool" in tenon("sql", f"EXPLAIN {query}").out) == is_derived


def test_a_total_of_no_rows(tenon):
    none = "FROM 't.csv' WHERE j = 3"
    query = f"SELECT count(*), sum(x) {none} UNION ALL SELECT count(*), sum(x) {none} GROUP BY k"
    assert "Spool" in tenon("sql", f"EXPLAIN {query}").out
    assert tenon("sql", query).rows == [["0", ""]]


def test_a_correlated_total_is_left_alone(tenon):
    query = """SELECT k, sum(y), (SELECT sum(y) FROM 't.csv' s WHERE s.k <> t.k)
        FROM 't.csv' t WHERE t.k <> 'c' GROUP BY k ORDER BY k"""
    assert tenon("sql", query).rows == [["a", "30", "80"], ["b", "30", "80"]]


def test_junk_in_a_group_that_is_dropped_still_fails_the_total(tenon):
    tenon.write({"t.csv": TABLE + "z,1,junk,60\n"})
    result = tenon("sql", beside("SELECT sum(x) FROM 't.csv'") + " HAVING k = 'a'", status=1)
    assert "junk" in result.err
    assert "line 7" in result.err


def test_on_a_cluster(tenon):
    query = beside("SELECT sum(y) FROM 't.csv'", aggregate="sum(y)") + " HAVING k = 'a'"
    assert Cluster(tenon)("sql", query).rows == [["a", "30", "150"]]
