"""Hive's functions, beyond the answers recorded in tests/scripts."""

import collections
import json
import random
import re
import statistics
from datetime import datetime, timedelta

import pytest
from conftest import ROOT
from mock_cluster import Cluster


def hive(tenon, script, *flags, **options):
    env = {"TENON_WAREHOUSE": tenon.folder / "warehouse", **options.pop("env", {})}
    return tenon("hive", *flags, "-e", script, env=env, **options)


def rows_of(result):
    return [line.split("\t") for line in result.stdout.decode().splitlines()]


def table(tenon, columns, rows):
    """The statement that declares these rows as the table `t`."""
    folder = tenon.folder / "t"
    folder.mkdir()
    (folder / "rows").write_text("".join("\x01".join(map(str, row)) + "\n" for row in rows))
    return f"create external table t ({columns}) location '{folder}';"


def test_the_examples_in_the_reference(tenon):
    page = (ROOT / "docs" / "hive-functions.md").read_text().partition("## Aggregates")[0]
    examples = re.findall(r"^\| `(.+?)` \| `(.+?)` \|", page, re.MULTILINE)
    assert len(examples) == page.count("\n| `") > 0
    script = "".join(f"select {example};" for example, _ in examples)
    assert rows_of(hive(tenon, script)) == [[shown] for _, shown in examples]


@pytest.mark.parametrize("name", ["reflect", "java_method", "strftime", "list_sort", "median"])
def test_a_function_that_hive_on_tenon_lacks_is_refused_by_name(tenon, name):
    assert name in hive(tenon, f"select {name}(1)", status=2).err


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("split('a', '(')", "not a regular expression"),
        ("regexp_extract('a', 'a', 1)", "no group 1"),
        ("regexp_replace('a', 'a', '$')", r"write \$"),
        ("encode('€', 'ISO-8859-1')", "character set"),
        ("xpath_string('<a>', 'a')", "is not XML"),
        ("xpath_string('<a/>', 'a[')", "is not an XPath"),
        ("format_number(1, '0.0E0')", "pattern like"),
        ("map(1)", "a value after each key"),
        ("sort_array_by(array(1), 'a')", "array of structs"),
    ],
)
def test_a_wrong_call_is_explained(tenon, call, reason):
    result = hive(tenon, f"select {call}", status=None)
    assert result.status in (1, 2)
    assert reason in result.err


def test_xpath_reads_no_external_entity(tenon):
    other = tenon.folder / "other.txt"
    other.write_text("elsewhere")
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "file://{other}">]><a>x&e;</a>'
    assert rows_of(hive(tenon, f"select xpath_string('{xml}', 'a')")) == [["x"]]


@pytest.mark.parametrize("quota", [{}, {"TENON_QUOTA": "256K"}], ids=["in memory", "spilled"])
def test_collected_items_keep_the_order_of_the_file(tenon, quota):
    rng = random.Random(1)
    rows = [(rng.randrange(40), rng.randrange(300)) for _ in range(20000)]
    script = table(tenon, "g int, v int", rows)
    script += "select g, collect_list(v), collect_set(v) from t group by g order by g"
    lists = collections.defaultdict(list)
    for group, value in rows:
        lists[group].append(value)
    found = rows_of(hive(tenon, script, env={"TENON_SPLIT_SIZE": "4096", **quota}))
    assert [[json.loads(field) for field in row] for row in found] == [
        [group, items, list(dict.fromkeys(items))] for group, items in sorted(lists.items())
    ]


def test_collected_items_keep_the_order_of_a_sorted_subquery(tenon):
    rng = random.Random(2)
    rows = [(rng.randrange(30), "k" * rng.randrange(9) + str(i)) for i in range(3000)]
    script = table(tenon, "v int, k string", rows)
    script += "select collect_list(v), collect_set(v) from (select * from t sort by k desc) s"
    items = [value for value, _ in sorted(rows, key=lambda row: row[1], reverse=True)]
    [found] = rows_of(hive(tenon, script, env={"TENON_SPLIT_SIZE": "1024"}))
    assert [json.loads(field) for field in found] == [items, list(dict.fromkeys(items))]


def test_a_variance_of_large_close_values_does_not_cancel(tenon):
    values = [1e9 + step for step in (3, 1, 3, 10)]
    script = table(tenon, "x double", [[value] for value in values]) + "select variance(x) from t"
    [[found]] = rows_of(hive(tenon, script))
    assert float(found) == pytest.approx(statistics.pvariance(values), rel=1e-6)


def test_dates_are_formatted_and_parsed_as_python_does(tenon):
    rng = random.Random(3)
    seconds = [rng.randrange(-(10**10), 10**11) for _ in range(500)]
    pattern = "'EEEE d MMMM yyyy, D, hh:mm:ss a'"
    script = table(tenon, "s bigint", [[second] for second in seconds])
    text = f"from_unixtime(s, {pattern})"
    script += f"select s, {text}, unix_timestamp({text}, {pattern}) from t order by s"
    moments = [(s, datetime(1970, 1, 1) + timedelta(seconds=s)) for s in sorted(seconds)]
    assert rows_of(hive(tenon, script)) == [
        [str(s), f"{moment:%A %-d %B %Y, %-j, %I:%M:%S %p}", str(s)] for s, moment in moments
    ]


def test_a_seed_gives_the_same_values_however_the_rows_are_split(tenon):
    hive(tenon, table(tenon, "i int", [[i] for i in range(5000)]))
    query = "select rand(5) r from t order by r"
    whole = rows_of(hive(tenon, query))
    assert len({row[0] for row in whole}) == 5000
    assert rows_of(hive(tenon, query, env={"TENON_SPLIT_SIZE": "512"})) == whole


def test_aggregates_and_settings_reach_a_cluster(tenon):
    rng = random.Random(4)
    rows = [(rng.randrange(5), rng.randrange(50), rng.choice("abc")) for _ in range(2000)]
    hive(tenon, table(tenon, "g int, v int, w string", rows))
    script = """set hive.local.time.zone=Asia/Tokyo; set hive.datetime.formatter=SIMPLE;
        select g, collect_set(v), percentile_approx(v, 0.5), round(stddev(v), 6),
            ngrams(array(w, 'x'), 2, 1), max(from_unixtime(v, 'u HH:mm:ss'))
        from t group by g order by g"""
    alone = hive(tenon, script)
    assert rows_of(alone)[0][-1] == "4 09:00:49"
    assert Cluster(tenon)("hive", "-e", script).out == alone.out
