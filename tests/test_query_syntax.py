"""The smaller parts of DuckDB's query syntax, and the parts that are refused by name."""

import pytest
from beside_duckdb import Pair

STRUCTS = "(SELECT id, {'p': b, 'q': {'r': a}} AS s FROM t) n"
NAMED = [
    "SELECT * REPLACE (b + 1 AS b, upper(a) AS a) FROM t",
    "SELECT * EXCLUDE x REPLACE 1 AS b RENAME (a AS name, t.c AS day) FROM t",
    "SELECT * EXCEPT (id, x) FROM t",
    "SELECT * EXCLUDE (id, b, c) REPLACE (sum(x) AS x) FROM t GROUP BY a",
    "SELECT * LIKE '%d' FROM t",
    "SELECT * NOT ILIKE '_' FROM t",
    f"SELECT id, s.* EXCLUDE (q) FROM {STRUCTS}",
    "SELECT max(COLUMNS(*)) FROM t",
    "SELECT COLUMNS('^[ab]'), count(COLUMNS(['x', 'id'])) FROM t GROUP BY ALL",
    r"SELECT min(COLUMNS('^(i)d')) AS 'least_\1', max(COLUMNS(* EXCLUDE id)) AS 'top_\0' FROM t",
    "SELECT COLUMNS('b|x') + COLUMNS('b|x') FROM t",
    "FROM t WHERE COLUMNS(['b', 'x']) > 5",
    "SELECT coalesce(*COLUMNS(['b', 'id'])) AS v FROM t",
    "FROM t NATURAL JOIN (SELECT a, b, id AS other FROM u)",
    "FROM (SELECT a, id FROM t) NATURAL FULL JOIN (SELECT x, a FROM u WHERE id < 3)",
    "FROM t NATURAL LEFT JOIN (SELECT DISTINCT b FROM u) NATURAL ANTI JOIN (SELECT 'k1' AS a)",
    "SELECT j.id FROM (t JOIN u USING (id, a, b, c, x)) j",
    "SELECT n: id + 1, m: z.a FROM z: t",
    "FROM t ORDER BY id OFFSET 2 ROWS FETCH NEXT 3 ROWS ONLY",
    "FROM t ORDER BY id FETCH FIRST ROW ONLY",
    "FROM t ORDER BY id LIMIT 2 * 3 OFFSET 7 % 4",
    "SELECT a, b FROM t ORDER BY ALL DESC",
    "SELECT a, b FROM t ORDER BY *",
    "WITH w AS MATERIALIZED (FROM t), v AS NOT MATERIALIZED (TABLE w) TABLE v",
    "SELECT id FROM t WHERE a ISNULL OR (b NOTNULL AND x NOT NULL AND (c IS NULL) IS NOT UNKNOWN)",
    "SELECT id FROM t WHERE b IN [5, 10] AND a NOT IN ['k1']",
    "SELECT t.a.upper().replace('K', ' ').trim() AS v, x.sum() AS s FROM t GROUP BY a",
    "VALUES (1, 'a'), (2.5, NULL) ORDER BY 1 DESC",
    "FROM VALUES (1), (2) AS v(n)",
    "FROM (VALUES (1, NULL), (NULL, NULL)) v(n)",
    "SELECT id, n FROM t, (VALUES (id + 1), ((SELECT 7))) v(n)",
    "SELECT id FROM t WHERE b IN (VALUES (5), (10))",
    f"SELECT sum(col0) AS s FROM (VALUES {', '.join(f'({n})' for n in range(3000))})",
]


@pytest.mark.parametrize("part", range(3))
def test_rows_and_names_are_duckdbs(tenon, part):
    pair = Pair(tenon)
    for query in NAMED[part::3]:
        pair.agree(query, names=True)


def test_the_fields_of_a_nested_struct(tenon):
    result = tenon("sql", "SELECT n.s.q.* FROM (SELECT {'q': {'r': 1, 't': 2}} AS s) n")
    assert result.out == "r,t\n1,2\n"


@pytest.mark.parametrize(
    "query",
    [
        "FROM (SELECT * REPLACE (y + 1 AS y) FROM 'p') WHERE y = 2",
        "SELECT v AS y, 2 FROM (SELECT * RENAME (y AS v, v AS y) FROM 'p') WHERE y = 5",
        "SELECT v, y FROM (SELECT v, s.* FROM (SELECT v, {'y': y + 1} AS s FROM 'p')) WHERE y = 2",
    ],
)
def test_a_changed_star_does_not_prune_by_the_old_column(tenon, query):
    tenon.write({"p/y=1/a.csv": "v\n5\n", "p/y=2/a.csv": "v\n6\n"})
    assert tenon("sql", query).rows in ([["5", "2"]], [["1", "2"]])


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT * REPLACE (1 AS z) FROM 't.csv'", "no column 'z'"),
        ("SELECT a.* FROM 't.csv'", "is for tables and structs"),
        ("SELECT COLUMNS('z') FROM 't.csv'", "picks no column"),
        ("SELECT COLUMNS('a') + COLUMNS('b') FROM 't.csv'", "the same columns"),
        ("FROM 't.csv' NATURAL JOIN (SELECT 1 AS z)", "share no column"),
        ("VALUES (1), (2, 3)", "differ in their columns"),
    ],
)
def test_mistakes(tenon, query, reason):
    tenon.write({"t.csv": "a,b\n1,2\n"})
    assert reason in tenon("sql", query, status=2).err


def test_hives_minus(tenon):
    assert tenon("sql", "VALUES (1), (2) MINUS SELECT 2").rows == [["1"]]
    assert tenon("sql", "SELECT 1 minus").header == ["minus"]


# Each is valid in DuckDB or in Hive.
UNSUPPORTED = {
    "ALTER TABLE t ADD COLUMN c INT": "ALTER",
    "CHECKPOINT": "CHECKPOINT",
    "COMMENT ON TABLE t IS 'x'": "COMMENT",
    "CREATE UNIQUE INDEX i ON t (a)": "CREATE INDEX",
    "CREATE OR REPLACE TEMP MACRO f(x) AS x": "CREATE MACRO",
    "CREATE EXTERNAL TABLE u (a INT)": "CREATE TABLE",
    "CREATE VIEW IF NOT EXISTS v AS FROM t": "IF NOT EXISTS",
    "DETACH d": "DETACH",
    "EXPORT DATABASE 'x'": "EXPORT",
    "PREPARE q AS SELECT 1": "PREPARE",
    "SHOW TABLES": "SHOW",
    "MSCK REPAIR TABLE t": "MSCK",
    "COPY t FROM 'x.csv'": "COPY ... FROM",
    "COPY FROM DATABASE a TO b": "COPY FROM DATABASE",
    "COPY t TO STDOUT": "STDOUT",
    "FROM t INSERT OVERWRITE TABLE u SELECT a": "INSERT",
    "WITH w AS (FROM t) INSERT INTO u FROM w": "INSERT",
    "EXPLAIN (FORMAT json) FROM t": "EXPLAIN with options",
    "EXPLAIN EXTENDED SELECT * FROM t": "EXPLAIN EXTENDED",
    "DESCRIBE FORMATTED t": "DESCRIBE FORMATTED",
    "FROM main.t": "name with a dot",
    "FROM t AT (VERSION => 1)": "AT (VERSION",
    "FROM t ASOF FULL JOIN t u USING (a)": "ASOF",
    "FROM t POSITIONAL JOIN t u": "POSITIONAL JOIN",
    "FROM t RIGHT SEMI JOIN t u USING (a)": "RIGHT SEMI",
    "FROM t JOIN t u WHERE t.a = u.a": "JOIN without ON",
    "FROM t LATERAL VIEW explode(a) x AS y": "LATERAL VIEW",
    "FROM t SORT BY a": "SORT BY",
    "FROM t DISTRIBUTE BY a": "DISTRIBUTE BY",
    "FROM t CLUSTER BY a": "CLUSTER BY",
    "FROM t MATCH_RECOGNIZE (ORDER BY a PATTERN (x))": "MATCH_RECOGNIZE",
    "SELECT a FROM t FOR UPDATE": "FOR UPDATE",
    "FROM t TABLESAMPLE (BUCKET 1 OUT OF 2 ON a)": "BUCKET",
    "FROM glob('*')": "table function 'glob'",
    "FROM read_csv('t.csv') WITH ORDINALITY": "WITH ORDINALITY",
    "FROM read_csv('t' || '.csv')": "an expression instead",
    "FROM t INTERSECT BY NAME FROM t": "BY NAME",
    "FROM t LIMIT 10%": "percentage",
    "FROM t FETCH FIRST 1 ROWS WITH TIES": "WITH TIES",
    "FROM t ORDER BY a USING <": "ORDER BY ... USING",
    "SELECT a FROM t GROUP BY DISTINCT ROLLUP (a)": "GROUP BY DISTINCT",
    "SELECT a INTO u FROM t": "INTO",
    "SELECT TRANSFORM (a) USING 'cat' AS (x) FROM t": "TRANSFORM",
    "FROM t MAP a USING 'cat'": "MAP",
    "SELECT explode(a) FROM t": "explode",
    "SELECT explode(a) AS (x, y) FROM t": "list of aliases",
    "SELECT #1 FROM t": "position with #",
    "SELECT ?": "parameter",
    "SELECT $1": "parameter",
    "SELECT $$x$$": "dollar-quoted",
    "SELECT E'a'": "prefix E",
    "SELECT 0x1F": "0x",
    "SELECT INT '1'": "a type before",
    "SELECT COLUMNS(c -> c = 'a') FROM t": "lambda",
    "SELECT a COLLATE nocase FROM t": "COLLATE",
    "SELECT * SIMILAR TO 'x' FROM t": "SIMILAR TO",
    "SELECT a GLOB 'x' FROM t": "GLOB",
    "WITH RECURSIVE r AS (FROM t) SEARCH DEPTH FIRST BY a SET o FROM r": "SEARCH",
    "WITH RECURSIVE r AS (FROM t) CYCLE a SET o USING p FROM r": "CYCLE",
    "SELECT a LIKE ANY (SELECT 'x') FROM t": "ANY after this operator",
    "SELECT 5!": "operator !",
    "SELECT @ -1": "operator with @",
    "SELECT 1 BETWEEN SYMMETRIC 2 AND 0": "SYMMETRIC",
    "SELECT overlay('abc' PLACING 'x' FROM 1)": "overlay",
    "SELECT round(1.5, decimals := 1)": "named argument",
    "SELECT GROUPING__ID FROM t GROUP BY ROLLUP (a)": "GROUPING__ID",
    "FROM ROWS FROM (range(3))": "ROWS FROM",
    "SELECT [1, 2]::INT[2]": "an array of fixed size",
    "SELECT {'a': 1}.*": ".*",
    "SELECT [1, 2, 3][1:3:2]": "slice with a step",
    "SELECT 'a'::ENUM('a')": "ENUM",
    "SELECT 1::UNION(a INT)": "type UNION",
}


def test_what_is_lacking_is_refused_by_name(tenon):
    tenon.write({"t.csv": "a,b\n1,2\n"})
    reasons = {
        query: tenon("sql", query, "--table=t=t.csv", status=None).err.partition("\n")[0]
        for query in UNSUPPORTED
    }
    assert not {
        query: reason
        for query, reason in reasons.items()
        if UNSUPPORTED[query] not in reason or "not supported" not in reason
    }


@pytest.mark.parametrize("word", ["for", "export_state", "grouping__id"])
def test_words_of_rare_clauses_are_still_names(tenon, word):
    query = f"SELECT {word}, 2 {word} FROM (SELECT 1 {word})"
    assert tenon("sql", query).out == f"{word},{word}_2\n1,2\n"
    assert tenon("sql", f"SELECT 1 {word}").header == [word]
