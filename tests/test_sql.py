"""The language: what SQLite's random queries do not reach, and the message for each wrong query."""

import json

import pytest

FILES = {
    "c.csv": "id,name,city\n1,Ann,Oslo\n2,Bo,Rome\n3,Cy,Oslo\n4,Di,\n",
    "o.csv": "id,item,amount\n1,pen,1.50\n1,ink,10\n2,pen,1.5\n9,map,7\n,cap,\n",
}


@pytest.fixture
def sql(tenon):
    tenon.write(FILES)
    return lambda query, *more, **how: tenon(
        "sql", query, "--table=c=c.csv", "--table=o=o.csv", *more, **how
    )


ANSWERS = {
    "SELECT 1 + 1, 'a' AS \"x y\", NULL `n`;": "1 + 1,x y,n|2,a,",
    "SELECT 1 AS a WHERE false": "a",
    "SELECT position('b' IN 'abc') p, trim(LEADING 'x' FROM 'xax') l, trim('xax', 'x') t, "
    "trim(FROM ' a') f, date_sub(DATE '2024-03-31', INTERVAL 1 MONTH) d": (
        "p,l,t,f,d|2,ax,a,a,2024-02-29"
    ),
    "FROM c LIMIT 1": "id,name,city|1,Ann,Oslo",
    "select NAME, -- who\n /* a /* nested */ note */ FROM C limit 1, 2": "name|Bo|Cy",
    "SELECT c.name FROM 'c.csv' OFFSET 3": "name|Di",
    "SELECT * FROM c t(a, b) WHERE a = 2": "a,b,city|2,Bo,Rome",
    "SELECT o.*, c.* EXCLUDE city FROM c JOIN o USING (id) WHERE id = 2": (
        "id,item,amount,id_2,name|2,pen,1.5,2,Bo"
    ),
    "SELECT * FROM c FULL JOIN o USING (id) WHERE id > 3 ORDER BY id": (
        "id,name,city,item,amount|4,Di,,,|9,,,map,7"
    ),
    "SELECT * EXCLUDE (c.city, amount) FROM c RIGHT JOIN o USING (id) WHERE id = 9": (
        "id,name,item|9,,map"
    ),
    "SELECT * FROM c LEFT SEMI JOIN o USING (id) ORDER BY 1": "id,name,city|1,Ann,Oslo|2,Bo,Rome",
    "SELECT name FROM c ANTI JOIN o ON c.id = o.id AND amount > 2 ORDER BY 1": "name|Bo|Cy|Di",
    "SELECT name FROM c ANTI JOIN o ON c.id = o.id AND city = 'Rome' ORDER BY 1": "name|Ann|Cy|Di",
    "SELECT count(*) n FROM c CROSS JOIN o": "n|20",
    "SELECT count(*) n FROM c a JOIN c b ON a.city IS NOT DISTINCT FROM b.city": "n|6",
    "SELECT count(item) n FROM c a LEFT JOIN (c b JOIN o USING (id)) ON a.city = b.city": "n|5",
    "SELECT name, one FROM c LEFT JOIN (SELECT id, 1 AS one FROM o) USING (id) WHERE id = 3": (
        "name,one|Cy,"
    ),
    "SELECT amount * 2 AS d, d + 1 AS e FROM o WHERE d > 15": "d,e|20,21",
    "SELECT sum(amount) AS amount FROM o GROUP BY id HAVING amount > 7": "amount|11.50",
    "SELECT -id AS id FROM c ORDER BY id LIMIT 1": "id|-4",
    "SELECT name FROM c ORDER BY city DESC NULLS FIRST, id DESC": "name|Di|Bo|Cy|Ann",
    "SELECT city, name FROM c ORDER BY ALL DESC LIMIT 2": "city,name|Rome,Bo|Oslo,Cy",
    "SELECT lower(city) || '!' AS t, count(*) n FROM c GROUP BY lower(city) ORDER BY 1": (
        "t,n|oslo!,2|rome!,1|,1"
    ),
    "SELECT city t, 'x' x, max(name) m FROM c GROUP BY ALL ORDER BY count(*) DESC LIMIT 1": (
        "t,x,m|Oslo,x,Cy"
    ),
    "SELECT count(*) n, sum(id) s FROM c WHERE id > 9": "n,s|0,",
    "SELECT count(*) n FROM c WHERE id > 9 GROUP BY city": "n",
    "SELECT count(DISTINCT amount::TEXT) texts, sum(DISTINCT amount) = 18.5 numbers FROM o": (
        "texts,numbers|4,true"
    ),
    "SELECT string_agg(DISTINCT item, '+' ORDER BY item DESC) s, count(*) n FROM o": (
        "s,n|pen+map+ink+cap,5"
    ),
    "SELECT DISTINCT city FROM c WHERE id < 4 ORDER BY lower(city) DESC": "city|Rome|Oslo",
    "SELECT item, rank() OVER (ORDER BY count(*) DESC) r FROM o GROUP BY 1 QUALIFY r < 2": (
        "item,r|pen,1"
    ),
    "SELECT name, row_number() OVER (ORDER BY id) r FROM c QUALIFY id NOT IN (SELECT 1) AND "
    "rank() OVER (PARTITION BY city ORDER BY id) = 2": "name,r|Cy,3",
    "SELECT name FROM c WHERE id NOT IN (SELECT id FROM o)": "name",
    "SELECT id IN (SELECT id FROM o) AS has FROM c WHERE id IN (2, 3) ORDER BY id": 'has|true|""',
    "SELECT city FROM c GROUP BY city HAVING count(*) IN (SELECT 2)": "city|Oslo",
    "SELECT count(*) n FROM c WHERE EXISTS (SELECT 1 FROM o WHERE o.id = c.id LIMIT 1)": "n|2",
    "SELECT count(*) n FROM c WHERE EXISTS (SELECT 1 FROM o LIMIT 0)": "n|0",
    "WITH t(x) AS (SELECT id FROM c), u AS (SELECT max(x) m FROM t) FROM t, u WHERE x = m": (
        "x,m|4,4"
    ),
    "CREATE VIEW v AS SELECT name FROM c; SELECT * FROM v LIMIT 1": "name|Ann",
    "(SELECT id FROM c LIMIT 1) UNION ALL SELECT 0.5 UNION ALL SELECT NULL": 'id|1|0.5|""',
    "SELECT id FROM c UNION SELECT id FROM o ORDER BY id + 0 DESC LIMIT 2": "id|9|4",
    "SELECT id FROM o EXCEPT SELECT id FROM c ORDER BY id": 'id|9|""',
    "SELECT id FROM o INTERSECT SELECT id FROM o WHERE item <> 'pen' ORDER BY 1": 'id|1|9|""',
    "SELECT 1 a UNION ALL SELECT 1 UNION ALL SELECT 2 INTERSECT SELECT 3": "a|1|1",
    "VALUES (1), (1), (2) EXCEPT SELECT 2 UNION ALL SELECT 1 ORDER BY 1": "col0|1|1",
    "SELECT name, w FROM c JOIN (VALUES (2, 'x'), (7, NULL)) v(id, w) USING (id)": "name,w|Bo,x",
    "SELECT (SELECT name FROM c WHERE id = 2) a, (SELECT id FROM c WHERE false) b": "a,b|Bo,",
    "SELECT item FROM o GROUP BY 1 HAVING sum(amount) > (SELECT sum(amount) / 2 FROM o) - 1": (
        "item|ink"
    ),
    "SELECT arg_max(item, amount) a, min_by(amount + 1, item) b, median(amount) m FROM o": (
        "a,b,m|ink,11,4.25"
    ),
    "SELECT filename f, id FROM read_csv('?.csv', filename=true, union_by_name=1) WHERE id > 3": (
        "f,id|c.csv,4|o.csv,9"
    ),
    "SELECT name FROM c WHERE id IN ((SELECT min(id) FROM o), 3) ORDER BY 1": "name|Ann|Cy",
    "DESCRIBE SELECT name, count(*) n FROM c GROUP BY 1": (
        "column_name,column_type|name,UNTYPED|n,BIGINT"
    ),
}


@pytest.mark.parametrize("query", ANSWERS)
def test_answers(sql, query):
    assert "|".join(sql(query).out.splitlines()) == ANSWERS[query]


# The caret must stand under what follows `@`.
REFUSALS = {
    "SELECT @nmae FROM c": "there is no column 'nmae'; did you mean 'name'?",
    "SELECT c.@citty FROM c": "'c' has no column 'citty'; did you mean 'city'?",
    "SELECT @cc.* FROM c": "no table here is called 'cc'; did you mean 'c'?",
    "SELECT * FROM @oo": "did you mean 'o'?",
    "SELECT @lenght(name) FROM c": "did you mean length?",
    "SELECT @summ(id) FROM c": "did you mean sum?",
    'SELECT 1 FROM c WHERE city = @"Oslo"': "text goes in single quotes",
    "SELECT @id FROM c, o": "ambiguous; write c.id or o.id",
    "SELECT c.@id FROM c, c": "give each table an alias",
    "SELECT @item FROM c SEMI JOIN o USING (id)": "no column 'item'",
    "SELECT 1 FROM c JOIN o USING (@name)": "no column 'name'",
    "SELECT * EXCLUDE (@cty) FROM c": "did you mean 'city'?",
    "SELECT @* EXCLUDE (id, name, city) FROM c": "leaves no column",
    "SELECT @*": "needs a FROM",
    "SELECT * FROM c t(a, b, c, @d)": "more names than the table's 3 columns",
    "SELECT upper(@name), count(*) FROM c GROUP BY id": "'name' must be in GROUP BY",
    "SELECT @* FROM c GROUP BY id": "'name' must be in GROUP BY",
    "SELECT 1 FROM c WHERE @count(*) > 1": "use HAVING",
    "SELECT sum(@max(id)) FROM c": "in another aggregate",
    "SELECT @count(*) FROM c GROUP BY 1": "cannot stand in GROUP BY",
    "SELECT 1 FROM c WHERE @rank() OVER () = 1": "use QUALIFY",
    "SELECT @rank() FROM c": "OVER",
    "SELECT @lower(DISTINCT name) FROM c": "not an aggregate",
    "SELECT name FROM c ORDER BY @2": "from 1 to 1",
    "SELECT name FROM c ORDER BY @'name'": "double quotes",
    "SELECT DISTINCT city FROM c ORDER BY @name": "only what is selected",
    "SELECT name FROM c LIMIT @-1": "0 or more",
    "SELECT id FROM c UNION ALL @SELECT id, item FROM o": "2 here, and 1 in the first",
    "SELECT 1 UNION ALL @SELECT DATE '2024-01-01'": "DATE",
    "SELECT 1 FROM c WHERE id IN (@SELECT * FROM o)": "one column, but has 3",
    "SELECT name @FORM 'c.csv'": "expected FROM",
    "SELECT name FROM c WHERE city = @'Oslo": "never closed",
    "SELECT name FROM c WHERE city = @\u2018Oslo\u2019": "curly",
    "SELECT 1; @SELECT 2": "tenon run",
    "@RUN 'true'": "tenon run",
    "SELECT @upper(id) OVER () FROM c": "'upper' with OVER is not supported",
    "@INSERT INTO c SELECT 1": "INSERT is not supported",
}


@pytest.mark.parametrize("marked", REFUSALS)
def test_refusals(sql, marked):
    query = marked.replace("@", "")
    result = sql(f"\r\n{query}", status=2)
    reason, shown, caret = result.err.splitlines()
    assert result.out == ""
    assert "line 2: " in reason
    assert REFUSALS[marked] in reason
    assert shown[caret.index("^") :].startswith(marked.split("@")[1][:8])


def doubling(first, step, last):
    return first + "".join(step.format(n=n, m=n - 1) for n in range(1, 60)) + last


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ("SELECT " + "(" * 300 + "1" + ")" * 300, "256"),
        ("SELECT 1 FROM c" + ", c" * 300, "256"),
        ("SELECT " + "CASE " * 60 + "1" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END" * 60, "1000000"),
        (doubling("SELECT id a0", ", a{m} + a{m} a{n}", " FROM c"), "1000000"),
        (doubling("WITH t0 AS (FROM c)", ", t{n} AS (FROM t{m}, t{m})", " FROM t9"), "256"),
        (
            doubling(
                "WITH t0 AS (SELECT 1)", ", t{n} AS (FROM t{m} UNION ALL FROM t{m})", " FROM t59"
            ),
            "4096",
        ),
    ],
    ids=range(6),
)
def test_a_query_past_a_limit_is_refused(sql, query, limit):
    assert limit in sql(query, status=2).err


def test_a_query_near_the_limits_runs(sql):
    assert sql("SELECT count(*) FROM " + "(FROM " * 250 + "c" + ")" * 250).rows == [["4"]]
    joins = "".join(f" JOIN c t{n} USING (id)" for n in range(250))
    assert sql(f"SELECT count(*) FROM c{joins}").rows == [["4"]]
    numbers = ",".join(map(str, range(3, 15_000)))
    assert sql(f"SELECT count(*) FROM c WHERE id IN ({numbers})").rows == [["2"]]


def test_a_query_comes_from_a_file_as_an_editor_saved_it(tenon):
    tenon.write({**FILES, "q.sql": "\ufeff-- who\r\nSELECT name\r\nFROM 'c.csv' LIMIT 1;\r\n"})
    assert tenon("sql", "-f", "q.sql").out == "name\nAnn\n"
    assert tenon("sql", "-f", "-", stdin="SELECT 1 AS a").out == "a\n1\n"
    tenon.write({"q.sql": "SELECT\n  nope FROM 'c.csv'"})
    assert "q.sql, line 2: " in tenon("sql", "-f", "q.sql", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a query"),
        ([" ; "], "no query"),
        (["SELECT", "1"], "one query"),
        (["SELECT 1", "-t", "c.csv"], "NAME=PATH"),
        (["SELECT 1", "-t", "c=a", "-t", "C=b"], "twice"),
        (["SELECT 1", "--read", "c:header=false"], "-t"),
        (["COPY (SELECT 1) TO 'a.csv'", "-o", "b.csv"], "its own output"),
    ],
)
def test_a_wrong_command_line(tenon, arguments, message):
    assert message in tenon("sql", *arguments, status=2).err


def test_read_options_reach_only_their_table(sql):
    query = "SELECT c2, item FROM c JOIN o ON c1 = id WHERE id = 2"
    assert sql(query, "--read", "c:header=false").rows == [["Bo", "pen"]]
    query = "SELECT count(b) FROM read_csv('c.csv', names=['a', 'b', 'c'], nullstr=['Bo', 'Cy'])"
    assert sql(query).rows == [["2"]]


def test_a_pipe_is_a_table(sql):
    assert sql("SELECT sum(a) FROM '-'", stdin="a\n1\n2\n").rows == [["3"]]
    assert sql("SELECT x.a + y.a FROM '-' x, '-' y", stdin="a\n1\n").rows == [["2"]]


def test_a_json_field_seen_late_is_found_among_several_tables(sql, tenon):
    early = '{"id": 0}\n' * 100_000
    tenon.write({"a.jsonl": early + '{"id": 1, "name": "Bo"}', "b.jsonl": early + '{"x": 5}'})
    assert sql("SELECT max(x) FROM 'b.jsonl'").rows == [["5"]]
    assert sql("SELECT x FROM 'a.jsonl' a JOIN 'b.jsonl' b ON a.name = 'Bo' AND x > 0").rows == [
        ["5"]
    ]
    query = "SELECT id FROM c WHERE name IN (SELECT name FROM 'a.jsonl')"
    assert sql(query).rows == [["2"]]
    assert "nope" in sql("SELECT max(nope) FROM 'a.jsonl'", status=None).err


def test_a_group_shows_its_key_trimmed_and_with_its_type(sql, tenon):
    tenon.write({"t.csv": "k,j\n a,\u00ff\na\t,\u00ff\n,\u00ff\n", "t.jsonl": '{"k":1}\n{"k":1}\n'})
    query = "SELECT k, j, count(*) FROM 't.csv' GROUP BY ALL ORDER BY k"
    assert sql(query).rows == [["a", "\u00ff", "2"], ["", "\u00ff", "1"]]
    assert json.loads(sql("SELECT DISTINCT k FROM 't.jsonl'", "--to", "jsonl").out) == {"k": 1}


def test_a_subquery_for_a_value_has_one_row_at_most(sql):
    assert "more than one row" in sql("SELECT (SELECT id FROM c)", status=1).err


def test_a_path_may_start_at_home(sql, tenon):
    sql("COPY (FROM '~/c.csv') TO '~/copy.csv'", env={"HOME": tenon.folder})
    assert tenon.read("copy.csv") == FILES["c.csv"]


def test_an_index_into_plain_text_is_an_error(sql):
    assert "substr" in sql("SELECT name[1] FROM c", status=1).err


def test_a_file_in_place_of_a_query(tenon):
    assert "with -f" in tenon("sql", "report.sql", status=2).err


def test_a_name_of_two_words_without_its_quotes(tenon):
    tenon.write({"t.csv": "Customer ID,v\n1,2\n"})
    assert "double quotes" in tenon("sql", "SELECT Customer ID FROM 't.csv'", status=2).err
