"""The cases of a sweep, other than those of single functions. timing.py has the tables."""

import importlib
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bench.machine import BUILD
from bench.sweep.timing import FIELDS, FLAT, Case

TENON = str(BUILD / "tenon")


def copy(query: str, options: str = "FORMAT csv") -> str:
    return f"COPY ({query}) TO 'out' ({options})"


def command(name: str, peer: str, *arguments: str) -> Case:
    return Case(name, [TENON, *arguments], peer and copy(peer))


def sql(name: str, query: str) -> Case:
    return command(name, query, "sql", query, "--quiet", "-o", "out")


def hive(name: str, script: str, peer: str = "") -> Case:
    return command(name, peer, "hive", "--warehouse", "warehouse", "-e", script)


def each(template: str, count: int, between: str = ", ") -> str:
    return between.join(template.format(n=n) for n in range(count))


def words(count: int) -> str:
    dice = random.Random(count)
    return "|".join("".join(dice.choices("abcdefghilnorstu", k=6)) for _ in range(count))


# Each runs on Parquet and on CSV, which `{t}` stands for.
QUERIES = {
    "filter": "SELECT id, s FROM {t} WHERE x < 0.1 AND d > DATE '2000-01-01'",
    "like": "SELECT count(*) FROM {t} WHERE s LIKE '%ab%c_d%' OR s ILIKE '%GHI%'",
    "in-list": f"SELECT count(*) FROM {{t}} WHERE i IN ({each('{n}7', 2000)})",
    "arithmetic": "SELECT sum(i * k + g), sum(x * x / k), sum(m * k), max(i % k) FROM {t}",
    "to-text": "SELECT max(i::VARCHAR || x::VARCHAR || d::VARCHAR || ts::VARCHAR) FROM {t}",
    "group-few": "SELECT k, count(*), sum(m), avg(x), min(s) FROM {t} GROUP BY k",
    "group-many": "SELECT w, count(*), sum(i) FROM {t} GROUP BY w",
    "distinct": "SELECT DISTINCT g, d FROM {t}",
    "count-distinct": "SELECT k, count(DISTINCT i), count(DISTINCT w) FROM {t} GROUP BY k",
    "cube": "SELECT k, g, b, sum(i) FROM {t} GROUP BY CUBE (k, g, b)",
    "ordered-aggregate": "SELECT g, string_agg(w, ',' ORDER BY i) FROM {t} GROUP BY g",
    "sort-number": "SELECT id, x FROM {t} ORDER BY x",
    "sort-text": "SELECT id, s FROM {t} ORDER BY s",
    "top": "SELECT id, s FROM {t} ORDER BY x DESC LIMIT 100",
    "distinct-on": "SELECT DISTINCT ON (g) g, s FROM {t} ORDER BY g, x",
    "join": "SELECT a.id, c.s FROM {t} a JOIN {t} c ON a.g = c.id",
    "full-join": "SELECT count(*), max(c.i) FROM {t} a FULL JOIN {t} c ON a.s = c.s",
    "asof-join": "SELECT sum(c.i) FROM {t} a ASOF JOIN {t} c ON a.g = c.g AND a.ts > c.ts",
    "not-in": "SELECT count(*) FROM {t} WHERE i NOT IN (SELECT id FROM {t})",
    "correlated": "SELECT count(*) FROM {t} a WHERE x > (SELECT avg(x) FROM {t} WHERE g = a.g)",
    "except": "SELECT i FROM {t} EXCEPT SELECT id FROM {t}",
    "rank": "SELECT id FROM {t} QUALIFY row_number() OVER (PARTITION BY g ORDER BY x) <= 3",
    "lag": "SELECT id, lag(w) OVER (PARTITION BY k ORDER BY ts) FROM {t}",
    "moving-sum": "SELECT sum(i) OVER (ORDER BY id ROWS 100 PRECEDING) FROM {t}",
    "moving-median": "SELECT median(x) OVER (ORDER BY id ROWS 100 PRECEDING) FROM {t}",
    "pivot": "PIVOT {t} ON k USING sum(i) GROUP BY g",
    "unpivot": "UNPIVOT (SELECT id, i, k, g FROM {t}) ON i, k, g",
    "unnest": "SELECT id, unnest(string_split(s, ' ')) FROM {t}",
    "case-equal": f"SELECT max(CASE g {each('WHEN {n} THEN i + {n}', 2000, ' ')} END) FROM {{t}}",
    "case-range": f"SELECT sum(CASE {each('WHEN i < {n}00 THEN {n}', 2000, ' ')} END) FROM {{t}}",
    "case-pairs": "SELECT sum(CASE "
    + each("WHEN g = {n} AND k > 2 THEN {n}", 1000, " ")
    + " END) FROM {t}",
    "sums-of-cases": f"SELECT {each('sum(CASE WHEN g = {n} THEN i ELSE 0 END)', 1000)} FROM {{t}}",
    "grouped-cases": f"SELECT k, {each('sum(CASE WHEN g = {n} THEN x END)', 1000)} FROM {{t}} "
    "GROUP BY k",
}
PATTERNS = {
    "stars": "regexp_matches(s, 'abc.*b.*[xy]')",
    "classes": r"regexp_matches(s, '[a-f]+ \d{3} [g-u]+$')",
    "words": f"regexp_matches(s, '{words(2000)}')",
    "extract-words": f"regexp_extract(s, '{words(2000)}')",
    "fifty": each("regexp_matches(s, 'a.{n}+b')::INT", 50, " + "),
    "groups": r"regexp_extract(s, '^(\S+) (\S+) (\d+) (.*)$', 3)",
    "replace": r"regexp_replace(s, '(\w+) (\d+)', '\2 \1', 'g')",
    "split": r"len(string_split_regex(s, '\s+'))",
}
READS = {
    "types": "SELECT sum(i), sum(m), max(d) FROM read_csv('t.csv', "
    "types={'i': 'BIGINT', 'm': 'DECIMAL(12,2)', 'd': 'DATE'})",
    "casts": "SELECT sum(i::BIGINT), sum(m::DECIMAL(12,2)), max(d::DATE) FROM 't.csv'",
    "nested-jsonl": "SELECT sum(o.i), max(o.at.w), sum(l[2]) FROM 'nested.jsonl'",
    "wide-jsonl": f"SELECT {each('sum(o.f{n})', FIELDS)} FROM 'wide.jsonl'",
    "nested-parquet": "SELECT l, p FROM 't.parquet'",
}
# DuckDB has no ORC or Avro of its own, so its time for Parquet stands in.
INPUTS = {name: name for name in ("t.csv", "t.csv.gz", "t.csv.zst", "t.jsonl", "t.json")}
INPUTS |= dict.fromkeys(("flat.parquet", "t.orc", "t.avro"), "flat.parquet")
OUTPUTS = {"csv": "csv", "tsv": "csv", "jsonl": "json", "json": "json, ARRAY"}
OUTPUTS |= dict.fromkeys(("parquet", "orc", "avro"), "parquet")

TYPES = {"id": "long", "i": "long", "k": "int", "g": "int", "x": "double", "m": "double"}
TYPES |= dict.fromkeys(("d", "ts", "b", "w", "s"), "chararray")
HIVE_TEXT = r"""CREATE TEMPORARY EXTERNAL TABLE t (id BIGINT, i BIGINT, k INT, g INT, x DOUBLE,
    m DECIMAL(12,2), d DATE, ts TIMESTAMP, b BOOLEAN, w STRING, s STRING)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LOCATION '${system:user.dir}/text';"""
PIG_TYPED = f"t = LOAD 'text' AS ({', '.join(f'{name}:{kind}' for name, kind in TYPES.items())});"
ALL = "SELECT * FROM 't.csv'"
TOTALS = "SELECT g, count(*), sum(i) FROM 't.csv' GROUP BY g"
JOIN = "SELECT * FROM 't.csv' JOIN 'u.csv' USING (id)"
CHANGES = f"{JOIN.replace('JOIN', 'a FULL JOIN').replace('USING', 'c USING')} WHERE a != c"
WORD_COUNTS = """SELECT w, count(*) FROM read_csv('text/t.tsv', names=['l'], delim='|',
    header=false), unnest(string_split(replace(l, chr(9), ' '), ' ')) u(w) GROUP BY w ORDER BY w"""


def pig(name: str, script: str, peer: str) -> Case:
    return command(f"pig/{name}", peer, "pig", "-e", f"{script} STORE u INTO 'out';")


def package() -> Any:
    sys.path.append(str(BUILD / "python"))
    return importlib.import_module("tenon")


def interfaces() -> Iterator[Case]:
    group = "r = GROUP t BY $3; u = FOREACH r GENERATE group, COUNT(t), SUM(t.$1);"
    files = ("t.csv", "u.csv", "--on", "id", "--quiet", "-o", "out")
    cats = ("-input", "text", "-output", "out", "-mapper", "cat", "-reducer", "cat")
    yield command("join/csv", JOIN, "join", *files)
    yield command("diff/csv", CHANGES, "diff", *files)
    yield hive("hive/all", HIVE_TEXT + "SELECT * FROM t", ALL)
    yield hive("hive/group", HIVE_TEXT + TOTALS.replace("'t.csv'", "t"), TOTALS)
    yield hive("hive/sort", HIVE_TEXT + "SELECT * FROM t ORDER BY x", f"{ALL} ORDER BY x")
    yield pig("all", f"{PIG_TYPED} u = FILTER t BY k > 0;", ALL)
    yield pig("group", f"{PIG_TYPED} {group}", TOTALS)
    yield pig("group-untyped", f"t = LOAD 'text'; {group}", TOTALS)
    yield pig("join", f"{PIG_TYPED} v{PIG_TYPED[1:]} u = JOIN t BY id, v BY id;", JOIN)
    yield pig("sort", f"{PIG_TYPED} u = ORDER t BY x;", f"{ALL} ORDER BY x")
    yield command("stream/cat", f"{ALL} ORDER BY id::VARCHAR", "stream", *cats)
    yield command("run/totals", TOTALS, "run", "totals.sql", "--force", "--quiet")
    yield Case("python/totals", [], copy(TOTALS), lambda: package().sql(TOTALS).write("out"))
    yield Case(
        "python/join", [], copy(JOIN), lambda: package().join(*files[:2], on="id").write("out")
    )
    yield Case("library/words", [f"{BUILD}/examples/wordcount", "text", "out"], copy(WORD_COUNTS))


def fixed() -> Iterator[Case]:
    for kind in ("parquet", "csv"):
        for name, query in QUERIES.items():
            yield sql(f"sql/{name}/{kind}", query.replace("{t}", f"'t.{kind}'"))
    for size, file in (("short", "t"), ("long", "long")):
        for name, call in PATTERNS.items():
            yield sql(f"regex/{name}/{size}", f"SELECT max({call}) FROM '{file}.parquet'")
    for name, query in READS.items():
        yield sql(f"read/{name}", query)
    for own, other in INPUTS.items():
        query = "SELECT max(COLUMNS(*)) FROM '{}'"
        yield replace(sql(f"read/{own}", query.format(own)), peer=copy(query.format(other)))
    for own, other in OUTPUTS.items():
        for source, query in (("parquet", FLAT), ("csv", ALL)):
            arguments = [*sql("", query).command, "--to", own]
            yield Case(f"write/{own}/from-{source}", arguments, copy(query, f"FORMAT {other}"))
    yield from interfaces()
