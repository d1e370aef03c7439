"""Submission and the task modes give what a local run gives. adapter_peer.py plays the adapter."""

import gzip
import random

import pytest
from conftest import BUILD, MB, ROUNDS, SANITIZED, TENON
from mock_cluster import MANY, ORDERS, PEOPLE, SHUFFLED, Cluster
from notations import column
from sql_generator import COLUMNS, Generator, random_tables


@pytest.fixture
def cluster(tenon):
    return Cluster(tenon)


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
def test_a_shuffled_join(cluster, how):
    cluster.agrees("join", "p.csv", "o.csv", "--on", "id", "--how", how, conf=SHUFFLED)
    cluster.counts_agree("rows", "files_read", "unmatched")
    assert cluster.shapes == [(True, 3)]
    assert cluster.stats["cluster"]["shuffled_bytes"] > len(ORDERS)


@pytest.mark.parametrize(("how", "reducers"), [("inner", 0), ("left", 0), ("anti", 0), ("full", 3)])
def test_a_small_side_is_broadcast_unless_its_own_rows_are_kept(cluster, how, reducers):
    cluster.agrees("join", "o.csv", "p.csv", "--on", "id", "--how", how)
    cluster.counts_agree("rows", "files_read")
    assert cluster.shapes == [(True, reducers)]
    assert ("unmatched" in cluster.stats["inputs"][0]) == bool(reducers)


def test_three_formats_are_each_read_by_many_tasks(tenon, cluster):
    wide = "SELECT id, amount, lpad(amount, 400, 'x') AS pad FROM 'o.csv'"
    tenon("sql", wide, "-o", "o.avro", env={"TENON_SPLIT_SIZE": "1K"})
    tenon("sql", "SELECT * FROM 'o.csv'", "-o", "o.jsonl")
    for name in ("o.avro", "o.jsonl"):
        cluster.agrees("sql", f"SELECT * FROM '{name}'", collect=list)
        assert cluster.stats["cluster"]["map_tasks"] > 2
    cluster.agrees("join", "p.csv", "o.avro", "o.jsonl", "--on", "id", conf=SHUFFLED)
    cluster.counts_agree("rows", "unmatched")


@pytest.mark.parametrize("survey_size", ["1G", "0"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_quoted_text_that_looks_like_rows_is_never_cut(tenon, cluster, ending, survey_size):
    rng = random.Random(ending)
    notes = [f"{n},x\n" * rng.choice([0, 1, 3, 300]) + '""' * (n % 2) for n in range(40)]
    text = "id,note\n" + "".join(f'{n},"{note}"\n' for n, note in enumerate(notes))
    tenon.write({"q.csv": text.replace("\n", ending)})
    conf = {"tenon.split.size": 701, "tenon.survey.size": survey_size}
    query = "FROM read_csv('q.csv', skip_footer=0)"  # or else its last 32 KB are one piece
    cluster.agrees("sql", query, conf=conf, collect=list)
    assert cluster.shapes == [(True, 0)] * (2 if survey_size == "0" else 1)


@pytest.mark.parametrize("survey_size", ["1G", "0"])
@pytest.mark.parametrize(
    ("name", "text", "query"),
    [
        ("a.csv", "k,v\n" + '1,"a\nb"\n' * 2000 + "1,2,3\n", "SELECT * FROM 'a.csv'"),
        ("a.jsonl", '{"k":1}\n' * 4000 + "{]\n", "SELECT k FROM 'a.jsonl'"),
        ("a.csv", "k,v\n" + "1,2\n" * 4000 + "1,x\n", "SELECT k, sum(v) FROM 'a.csv' GROUP BY k"),
        ("a.csv", "k,v\n" + "1,2\n" * 2000 + '1,"\n' + "1,2\n" * 2000, "SELECT * FROM 'a.csv'"),
        ("a.jsonl", '{"k":1}\n' * 4000, "SELECT kk FROM 'a.jsonl'"),
    ],
    ids=["long row", "bad json", "not a number", "open quote", "unseen field"],
)
def test_an_error_is_the_local_one(tenon, cluster, name, text, query, survey_size):
    tenon.write({name: text})
    local = tenon("sql", query, status=None)
    conf = {**MANY, "tenon.survey.size": survey_size}
    assert local.status
    assert cluster("sql", query, "--quiet", conf=conf, status=local.status).err == local.err


@pytest.mark.parametrize(("survey_size", "jobs"), [("1G", 1), ("0", 4)])
def test_fields_that_come_late_are_found_in_order(tenon, cluster, survey_size, jobs):
    late = {2500: '{"z":1,"b":2}', 3900: '{"a":3,"Z":4}'}
    lines = "".join(late.get(n, f'{{"k":{n}}}') + "\n" for n in range(4000))
    tenon.write({"t/a.jsonl": lines, "t/b.csv": "k,c\n1,2\n"})
    conf = {**MANY, "tenon.survey.size": survey_size}
    result = cluster("sql", f"FROM '{cluster.uri('t')}'", conf=conf)
    assert result.header == ["k", "c", "z", "b", "a"]
    assert result.out == tenon("sql", "FROM 't'").out
    assert len(cluster.shapes) == jobs
    assert cluster.stats["inputs"][0]["rows"] == 4001


def test_a_damaged_avro_block_is_named_as_locally(tenon, cluster):
    tenon(
        "sql",
        "SELECT lpad(amount, 400, id) FROM 'o.csv'",
        "-o",
        "o.avro",
        env={"TENON_SPLIT_SIZE": "1K"},
    )
    data = (tenon.folder / "o.avro").read_bytes()
    tenon.write({"o.avro": data[:-30]})
    query = ("sql", "SELECT * FROM 'o.avro'", "--quiet")
    assert cluster(*query, status=1).err == tenon(*query, status=1).err


@pytest.mark.parametrize("conf", [MANY, SHUFFLED], ids=["broadcast", "shuffled"])
def test_skipped_rows_are_counted_and_listed_once(tenon, cluster, conf):
    tenon.write({"p.csv": PEOPLE + "1,2,3\n", "o.csv": ORDERS + "4,5,6\n"})
    join = ("join", "o.csv", "p.csv", "--on", "id", "--read", "ignore_errors=true")
    local = tenon(*join, "--rejects", "local.csv", "--stats", "stats.json")
    result = cluster(*join, "--rejects", "own.csv", "--quiet", conf=conf)
    assert sorted(result.err.splitlines()) == sorted(local.err.splitlines())
    assert cluster.rows_of("own.csv") == cluster.rows_of("local.csv") != []
    cluster.counts_agree("rows", "rejected")


def test_a_join_is_validated_and_advised_on(tenon, cluster):
    validated = ("join", "p.csv", "o.csv", "--on", "id", "--validate")
    cluster.agrees(*validated, "1:m")
    assert "is repeated in o.csv, on 3 rows" in cluster(*validated, "1:1", status=1).err
    tenon.write({"z.csv": "id\n007\n008\n"})
    for conf in (MANY, SHUFFLED):
        assert "--numeric" in cluster.agrees("join", "p.csv", "z.csv", "--on", "id", conf=conf).err


@pytest.mark.parametrize(
    ("query", "shapes"),
    [
        ("SELECT * FROM o LIMIT 7 OFFSET 900", [(True, 1)]),
        ("SELECT count(*), sum(amount) FROM o", [(True, 1)]),
        ("SELECT * FROM o ORDER BY id DESC LIMIT 20", [(True, 1)]),
        ("SELECT * FROM o ORDER BY id", [(True, 0), (True, 3)]),
        ("SELECT id FROM p UNION ALL SELECT 'end'", [(True, 0)]),
        (
            "SELECT name, sum(amount) AS s FROM p JOIN o USING (id) GROUP BY id, name "
            "ORDER BY s, name LIMIT 5",
            [(True, 3), (False, 1)],
        ),
    ],
)
def test_order_is_kept_across_tasks_and_jobs(cluster, query, shapes):
    cluster.agrees("sql", query, "--table=p=p.csv", "--table=o=o.csv", conf=SHUFFLED, collect=list)
    assert cluster.shapes == shapes


def test_text_with_escapes_is_not_cut(tenon, cluster):
    tenon.write({"e.csv": "k,v\n" + '1,"a\\"\n2,b"\n' * 1000})
    for survey_size in ("1G", "0"):
        conf = {**MANY, "tenon.survey.size": survey_size}
        result = cluster.agrees("sql", "FROM 'e.csv'", "--read", "escape=\\", conf=conf)
        assert result.rows == [["1", 'a"\n2,b']] * 1000


@pytest.mark.parametrize("command", ["sql", "run"])
def test_home_is_the_submitters(tenon, cluster, command):
    query = "COPY (SELECT count(*) AS n FROM '~/p.csv') TO '~/n.csv'"
    tenon.write({"s.sql": query, "away": f'#!/bin/sh\nHOME=/home/ exec "{TENON}" "$@"\n'})
    (tenon.folder / "away").chmod(0o755)
    cluster.env["HOME"] = tenon.folder
    cluster(command, query if command == "sql" else "s.sql", conf={"tenon.program": "away"})
    assert tenon.read("n.csv") == "n\n401\n"


def test_a_uri_that_exists_is_no_glob(tenon, cluster):
    tenon.write({"copy [1]/year=1/_a.csv": "k\n2\n"})
    assert cluster("sql", f"FROM '{cluster.uri('copy [1]/year=1/_a.csv')}'").out == "k\n2\n"


def test_two_stars_in_a_uri_match_any_depth(tenon, cluster):
    names = ["t/a.csv", "t/x/b.csv", "t/x/y/c.csv", "t/x/d.txt", "t/_old/e.csv"]
    tenon.write({name: f"k\n{number}\n" for number, name in enumerate(names)})
    query = f"FROM '{cluster.uri('t')}/**/*.csv' ORDER BY k"
    assert cluster("sql", query).out == "k\n0\n1\n2\n"


def test_a_warning_follows_from_what_all_tasks_saw(tenon, cluster):
    tenon.write({"n.jsonl": '{"k":1.50,"o":{"a":1}}\n' * 500 + '{"k":2,"o":{"late":1}}\n'})
    error = cluster.agrees("sql", "SELECT o.late, o['never'] FROM 'n.jsonl'", conf=SHUFFLED).err
    assert "'never' has no value" in error
    assert error.count("warning") == 1


@pytest.mark.parametrize("survey_size", ["1G", "0"])
def test_only_the_last_piece_of_a_file_has_a_footer(tenon, cluster, survey_size):
    rows = "k,v\n" + "".join(f"{n},1\n" + "\n" * (n % 3 == 0) for n in range(9000))
    tenon.write({"f.csv": rows + "\nFor internal use\n" * 99, "t.csv": rows + "Total,9000\n"})
    conf = {"tenon.split.size": 4001, "tenon.survey.size": survey_size}
    query = "SELECT sum(v) FROM read_csv('{}.csv'{})"
    assert cluster("sql", query.format("f", ""), conf=conf).rows == [["9000"]]
    assert cluster.shapes[-1][0]
    assert "skip_footer=1" in cluster("sql", query.format("t", ""), conf=conf, status=1).err
    assert cluster("sql", query.format("t", ", skip_footer=1"), conf=conf).rows == [["9000"]]


def test_many_tasks_warn_once_of_a_file(tenon, cluster):
    tenon.write({"twice.csv": PEOPLE * 5})
    assert cluster("sql", "FROM 'twice.csv'").err.count("repeat the header") == 1


def test_a_job_that_finds_fields_says_nothing_of_rows(tenon, cluster):
    tenon.write({"j.jsonl": "{]\n" + '{"k":1}\n' * 2000})
    words = ("sql", f"FROM '{cluster.uri('j.jsonl')}'", "--read=ignore_errors=true", "--quiet")
    error = cluster(*words, "--rejects=r.csv", conf={**MANY, "tenon.survey.size": 0}).err
    assert error == f"tenon: warning: {cluster.uri('j.jsonl')}: skipped 1 bad row\n"


def test_a_sort_gives_even_parts_in_order(tenon, cluster):
    cluster("sql", "SELECT amount FROM 'o.csv' ORDER BY amount DESC", "-o", cluster.uri("out/"))
    parts = [tenon.read(f"out/part-0000{n}.csv").split()[1:] for n in range(3)]
    amounts = [int(amount) for part in parts for amount in part]
    assert amounts == sorted([*range(1500), 1, 2], reverse=True)
    assert all(450 < len(part) < 550 for part in parts)


def test_rows_without_a_key_form_one_group(cluster):
    query = "SELECT o.id, count(*) FROM 'o.csv' o LEFT JOIN 'p.csv' p USING (id) GROUP BY 1"
    cluster.tenon.write({"o.csv": "id,amount\n" + ",1\n5,2\n" * 2000})
    assert ["", "2000"] in cluster.agrees("sql", query, conf=SHUFFLED).rows


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_random_queries_agree(tenon, cluster, seed):
    tables = random_tables(random.Random(seed))
    for name, rows in tables.items():
        lines = (
            ",".join("" if cell is None else str(cell) for cell in r) for r in [COLUMNS, *rows]
        )
        tenon.write({f"{name}.csv": "\n".join(lines)})
    generator = Generator(seed)
    for number in range(12):
        query = generator.query()
        conf = {**(SHUFFLED if number % 2 else MANY), "tenon.split.size": 60}
        collect = list if query.is_ordered else sorted
        named = [f"-t{name}={name}.csv" for name in tables]
        cluster.agrees("sql", query.text, *named, conf=conf, collect=collect)


def test_a_sort_with_a_giant_row_spills_within_a_task(tenon, cluster):
    hot = "".join(f"1,{n:x<2000}\n" for n in range(30_000))
    tenon.write({"hot.csv": f"id,pad\n{hot}2,{'x' * 900_000}\n"})
    query = "SELECT id, pad FROM 'hot.csv' ORDER BY id DESC, pad DESC"
    measured = f'exec "{BUILD}/tests/peak_rss" "{TENON}" "$@" 2>> "{tenon.folder}/peaks"'
    tenon.write({"measured": f"#!/bin/sh\n{measured}\n"})
    (tenon.folder / "measured").chmod(0o755)
    conf = {"tenon.split.size": "16M", "tenon.reducers": 2, "tenon.program": "measured"}
    assert cluster("sql", query, "--memory", "32M", conf=conf).stdout == tenon("sql", query).stdout
    assert cluster.stats["spilled_bytes"]
    peaks = [int(peak) for peak in tenon.read("peaks").split("peak_rss=")[1:]]
    assert SANITIZED or max(peaks) < 48 * MB


@pytest.mark.parametrize("frames", [1, 4, 6])
def test_killed_attempts_lose_and_double_nothing(cluster, frames):
    cluster.agrees("join", "p.csv", "o.csv", "--on", "id", conf={**SHUFFLED, "peer.kill": frames})
    cluster.counts_agree("rows", "unmatched")


def test_partitions_are_pruned_before_submission(tenon, cluster):
    tenon.write(
        {
            "t/year=1/a.csv": "k\n1\n",
            "t/year=1/_hidden.csv": "k\n0\n",
            "t/year=1/b.csv.gz": gzip.compress(b"k,more\n2,x\n"),
            "t/year=2/a.csv": b"PAR1 is never opened",
        }
    )
    for path in ("t", "t/year=*/", "t/*/*.csv*"):
        result = cluster("sql", f"SELECT * FROM '{cluster.uri(path)}' WHERE year = 1")
        assert [result.header, *result.rows] == [
            ["k", "more", "year"],
            ["1", "", "1"],
            ["2", "x", "1"],
        ]
        assert cluster.stats["inputs"][0]["files_read"] == 2


def test_an_input_that_is_rewritten_before_its_task_runs(tenon, cluster):
    rewrite = f"printf 'v\\n9\\n' > {tenon.folder}/t.csv; touch -d @1 {tenon.folder}/t.csv"
    tenon.write({"t.csv": "v\n1\n", "bin/task": f'#!/bin/sh\n{rewrite}\nexec {TENON} "$@"\n'})
    (tenon.folder / "bin/task").chmod(0o755)
    conf = {"tenon.program": tenon.folder / "bin/task"}
    assert "changed while" in cluster("sql", "FROM 't.csv'", "-o", "out", conf=conf, status=1).err
    assert "out" not in tenon.listing()


@pytest.mark.parametrize(
    "values", [["03/04/2024", "04/25/2024"], ["950", "1.200,5"], ["7", "8.50"]]
)
def test_tasks_read_a_column_by_its_notation(tenon, cluster, values):
    tenon.write({"t.csv": column(*values[:1] * 2000, values[1])})
    cluster.agrees("sql", "SELECT v, count(*) FROM 't.csv' GROUP BY v ORDER BY v", collect=list)


@pytest.mark.parametrize(
    ("values", "query", "option", "answer"),
    [
        (["1.200", "0,5"], "SELECT sum(v) FROM t", "v.decimal_separator=,", "2400000.5"),
        (["1.1", "1.10"], "SELECT count(DISTINCT v) FROM t", "types=v:VARCHAR", "2"),
        (
            ["1", "NULL"],
            "SELECT count(*) FROM t a SEMI JOIN t b USING (v)",
            "v.nullstr=NULL",
            "2000",
        ),
    ],
)
def test_what_one_task_finds_late_stops_the_job(tenon, cluster, values, query, option, answer):
    tenon.write({"t.csv": column(*values[:1] * 2000, values[1])})
    words = ["sql", query, "-t", "t=t.csv"]
    assert option in cluster(*words, conf=SHUFFLED, status=1).err
    assert cluster(*words, "--read", option, conf=SHUFFLED).rows == [[answer]]


def test_schema_looks_at_the_clusters_files(tenon, cluster):
    result = tenon("schema", cluster.uri("o.csv"), *cluster.words({}), env=cluster.env)
    assert result.out == tenon("schema", "o.csv").out
