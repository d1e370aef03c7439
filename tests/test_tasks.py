"""Submission and the task modes give what a local run gives. adapter_peer.py plays the adapter."""

import gzip
import random
import shutil
import signal

import pytest
from conftest import BUILD, MB, ROUNDS, SANITIZED, TENON, wait_until
from mock_cluster import MANY, ORDERS, PEOPLE, SHUFFLED, Cluster
from notations import column
from sql_generator import COLUMNS, Generator, random_tables


@pytest.fixture
def cluster(tenon):
    return Cluster(tenon)


def rows_of(tenon, path):
    return sorted(tenon("sql", f"SELECT * FROM '{path}'").rows)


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
    assert rows_of(tenon, "own.csv") == rows_of(tenon, "local.csv") != []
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


@pytest.mark.parametrize("scheme", ["file:", "file://", "file://localhost"])
def test_a_file_uri_does_not_hide_an_input_in_the_output(tenon, cluster, scheme):
    tenon.write({"x/a.csv": "k\n1\n"})
    words = ("sql", f"FROM '{scheme}{tenon.folder}/x/a.csv'", "-o", "x/", "--overwrite")
    assert "holds the input" in cluster(*words, status=2).err
    assert tenon.read("x/a.csv") == "k\n1\n"


def test_a_folder_in_use_is_never_replaced(tenon, cluster):
    for uri, held in ((f"file://{tenon.folder}/", "working"), (cluster.uri("tmp/"), "scratch")):
        result = tenon(
            "sql",
            "SELECT 1",
            "-o",
            uri,
            "--overwrite",
            *cluster.words({}),
            env=cluster.env,
            status=2,
        )
        assert f"holds the {held} folder" in result.err
    assert tenon.read("p.csv") == PEOPLE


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


@pytest.mark.parametrize("output", ["out/", "out.jsonl.gz/", "out.avro", "deep/out.csv.zst"])
@pytest.mark.parametrize("is_remote", [False, True])
def test_every_kind_of_output(tenon, cluster, output, is_remote):
    cluster(
        "sql",
        "SELECT * FROM 'o.csv'",
        "-o",
        cluster.uri(output) if is_remote else output.replace("deep/", ""),
    )
    assert rows_of(tenon, output if is_remote else output.replace("deep/", "")) == rows_of(
        tenon, "o.csv"
    )
    assert (tenon.folder / output / "_SUCCESS").exists() == output.endswith("/")
    assert not [name for name in tenon.listing() if ".tenon" in name]


def test_tasks_write_partitioned_output(tenon, cluster):
    query = ("sql", "SELECT amount, amount % 3 AS r FROM 'o.csv'", "--partition-by", "r", "-o")
    tenon(*query, "local/")
    cluster(*query, cluster.uri("out/"))
    assert rows_of(tenon, "out") == rows_of(tenon, "local")
    assert {"out/r=0/part-00000.csv", "out/r=2/part-00001.csv"} < set(tenon.listing())


def test_an_empty_result_keeps_its_header(tenon, cluster):
    cluster("sql", "SELECT * FROM 'o.csv' WHERE amount < 0", "-o", cluster.uri("out/"))
    assert [n for n in tenon.listing() if "out/" in n] == ["out/_SUCCESS", "out/part-00000.csv"]
    assert tenon.read("out/part-00000.csv") == "id,amount\n"


def test_earlier_output_goes_only_for_a_whole_new_one(tenon, cluster):
    tenon.write({"out/old.csv": "k\n1\n", "bad.csv": ORDERS + "1,2,3\n", "cluster.json": ""})
    before, out = tenon.listing(), ("-o", cluster.uri("out/"))
    assert "--overwrite" in cluster("sql", "FROM 'o.csv'", *out, status=1).err
    assert "line 1504" in cluster("sql", "FROM 'bad.csv'", *out, "--overwrite", status=1).err
    spelt_otherwise = f"FROM 'hdfs://peer{tenon.folder}/out/old.csv'"
    assert "holds the input" in cluster("sql", spelt_otherwise, *out, "--overwrite", status=2).err
    assert tenon.listing() == before
    cluster("sql", "FROM 'o.csv'", *out, "--overwrite")
    assert rows_of(tenon, "out") == rows_of(tenon, "o.csv")
    assert not [name for name in tenon.listing() if ".tenon" in name]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("command", ["sql", "run"])
def test_a_stopped_submitter_has_the_driver_clean_up(tenon, cluster, stop, command):
    tenon.write({"s.sql": f"COPY (FROM 'o.csv') TO '{cluster.uri('out/')}'"})
    words = cluster.words({"peer.hang": tenon.folder / "started"})
    script = ["-f", "s.sql"] if command == "sql" else ["s.sql"]
    with tenon.start([TENON, command, *script, *words], cluster.env) as child:
        wait_until((tenon.folder / "started").exists)
        child.send_signal(stop)
        assert child.wait() == -stop
    if stop == signal.SIGKILL:
        wait_until(lambda: not list(tenon.folder.glob(".tenon*")))
    else:
        assert not [name for name in tenon.listing() if ".tenon" in name]
    assert "out" not in tenon.listing()


def test_a_pipeline_runs_its_queries_and_then_skips_them(tenon, cluster):
    script = """
        COPY (SELECT sum(total) FROM '${at}mid/') TO 'total.csv';
        COPY (SELECT id, sum(amount) AS total FROM 'o.csv' WHERE amount > ${least} GROUP BY id)
            TO '${at}mid/';
        RUN 'cp total.csv copy.csv' (INPUTS ['total.csv'], OUTPUTS ['copy.csv']);"""
    tenon.write({"s.sql": script, "mid/foreign.csv": "k\n"})
    run = ("run", "s.sql", "--set", "least=1000", "--set", f"at={cluster.uri('')}")
    assert "this pipeline did not write" in cluster(*run, status=1).err
    cluster(*run, "--overwrite")
    assert tenon.read("copy.csv").split()[1] == str(sum(range(1001, 1500)))
    cluster(*run)
    assert [step["outcome"] for step in cluster.stats["steps"]] == ["skipped"] * 3
    tenon.write({"mid/part-00000.csv": "id,total\n"})
    cluster(*run)
    assert [step["outcome"] for step in cluster.stats["steps"]] == ["ran"] * 3


def test_a_pipeline_links_two_spellings_of_one_place(tenon, cluster):
    script = """
        COPY 'hdfs://node:8020/a/' TO 'hdfs://other/b/';
        COPY 'hdfs://backup/c/' TO 'hdfs:///c/';
        COPY 'o.csv' TO 'hdfs:/a/';"""
    tenon.write({"s.sql": script})
    lines = cluster("run", "s.sql", "--explain").out.splitlines()
    assert [line.split() for line in lines if "after" in line] == [["after", "hdfs:/a/"]]


def test_an_output_keeps_the_mode_of_the_one_that_it_replaces(tenon, cluster):
    tenon.write({"out/old.csv": "", "out.csv": ""})
    for name in ("out/", "out.csv"):
        (tenon.folder / name).chmod(0o710)
        cluster("sql", "FROM 'p.csv'", "-o", cluster.uri(name), "--overwrite")
        assert (tenon.folder / name).stat().st_mode & 0o777 == 0o710
    assert tenon.read("out.csv").count("person") == 400


def test_salaries_runs_its_callbacks_in_tasks(tenon, cluster):
    staff = "".join(f"{n},name {n},f,m,s\n" for n in range(600))
    tenon.write({"staff.csv": staff, "pay.csv": "".join(f"{n % 700},{n}\n" for n in range(3000))})
    program = [BUILD / "examples/salaries", "staff.csv", "pay.csv"]
    settings = ["hadoop", "tenon.split.size=4K", "peer.kill=4"]
    tenon.program([*program, "local"])
    for name, output in (("near", "near"), ("far", cluster.uri("far"))):
        tenon.program([*program, output, *settings], env=cluster.env)
        assert tenon.read(f"{name}/part-r-00000") == tenon.read("local/part-r-00000")
    tenon.program([*program, "two", *settings, "tenon.reducers=2"], env=cluster.env)
    halves = [tenon.read(f"two/part-r-0000{n}").splitlines() for n in range(2)]
    assert all(halves)
    assert sorted(halves[0] + halves[1]) == sorted(tenon.read("local/part-r-00000").splitlines())
    tenon.write({"pay.csv": "1,2\n" * 3000 + "1,many\n"})
    failed = tenon.program([*program, "none", *settings], env=cluster.env, status=1)
    assert failed.err == tenon.program([*program, "none"], status=1).err
    assert "none" not in tenon.listing()


def library_job(tenon, cluster, mode, output, engine, status=0):
    settings = ["tenon.split.size=4K", "peer.kill=5"] if engine != "local" else []
    argv = [BUILD / "tests/cluster_jobs", mode, "p.csv", "o.csv", output, engine, *settings]
    return tenon.program(argv, env=cluster.env, status=status)


@pytest.mark.parametrize("mode", ["totals", "names", "query"])
def test_library_jobs_give_the_local_parts_and_counters(tenon, cluster, mode):
    local = library_job(tenon, cluster, mode, "local/", "local")
    assert library_job(tenon, cluster, mode, cluster.uri("out/"), "hadoop").out == local.out
    own, wanted = (
        {path.name: path.read_text() for path in sorted((tenon.folder / name).iterdir())}
        for name in ("out", "local")
    )
    if mode == "names":
        assert len(own) > 3
        own = {"_SUCCESS": "", "part-m-00000": "".join(own.values())}
    assert own == wanted
    assert ("large-r-00002" in own, "people=401" in local.out) == (
        mode == "totals",
        mode != "query",
    )


def test_a_library_join_has_the_local_audit(tenon, cluster):
    local = library_job(tenon, cluster, "audit", "local.csv", "local")
    assert "matched" in local.out
    assert library_job(tenon, cluster, "audit", "out.csv", "hadoop").out == local.out
    assert sorted(tenon.read("out.csv").split("\n")) == sorted(tenon.read("local.csv").split("\n"))


@pytest.mark.parametrize(
    ("mode", "message"), [("early", "named output"), ("twice", "this job first")]
)
def test_what_a_program_cannot_do_on_a_cluster_is_refused(tenon, cluster, mode, message):
    assert message in library_job(tenon, cluster, mode, "out", "hadoop", status=1).err
    assert "second" not in tenon.listing()


@pytest.mark.parametrize(
    ("conf", "message"),
    [
        ({**SHUFFLED, "peer.double": 1}, "lost or doubled a block of map task"),
        ({"peer.version": 1}, "speaks version 1 of the task protocol"),
    ],
)
def test_a_faulty_adapter_is_caught(cluster, conf, message):
    assert message in cluster("join", "p.csv", "o.csv", "--on", "id", conf=conf, status=1).err


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["sql", "FROM '-'"], 2, "standard input is a stream"),
        (["sql", "FROM 'hdfs:///no/such'"], 1, "cannot open hdfs:///no/such"),
        (["sql", "FROM 'hdfs:///no/**/b'"], 1, "no file matches hdfs:///no/**/b"),
        (["sql", "SELECT 1", "-o", "hdfs://host/"], 2, "needs a name"),
        (["sql", "SELECT 1", "--rejects", "hdfs:///r.csv"], 2, "--rejects takes a local path"),
        (["sql", "SELECT 1", "--conf", "tenon.splits=2"], 2, "no setting 'tenon.splits'"),
        (["sql", "SELECT 1", "--conf", "queue"], 2, "KEY=VALUE"),
        (
            ["join", "p.csv", "o.csv", "--on=id", "--how=full", "--strategy=map-side"],
            2,
            "--strategy auto",
        ),
        (["stream", "-input", "a", "-output", "b"], 1, "`mapred`"),
    ],
)
def test_what_a_cluster_cannot_do_is_refused_by_name(cluster, words, status, message):
    assert message in cluster(*words, status=status).err


def test_standard_input_is_refused_even_from_a_file(tenon, cluster):
    for path in ("-", "/dev/fd/0"):
        script = f"{TENON} sql \"FROM '{path}'\" --engine hadoop < o.csv"
        assert "is a stream" in tenon.shell(script, env=cluster.env, status=2).err


def test_a_local_run_refuses_what_needs_a_cluster(tenon):
    assert "--engine" in tenon("sql", "FROM 'hdfs:///a'", status=1).err
    assert "--engine" in tenon("sql", "SELECT 1", "-o", "hdfs:///a/", status=2).err
    assert "hadoop or spark" in tenon("sql", "SELECT 1", "--conf", "a=b", status=2).err
    assert tenon.listing() == []


def test_a_missing_launcher_or_adapter_says_how_to_get_it(tenon, cluster):
    query = ("sql", "SELECT 1", "--engine")
    bare = {"PATH": "", "SPARK_HOME": "", "HADOOP_HOME": ""}
    assert "pip install pyspark" in tenon(*query, "spark", env=bare, status=1).err
    assert "hadoop.apache.org" in tenon(*query, "hadoop", env=bare, status=1).err
    assert "Values: 1 row" in tenon(*query, "spark", "--explain", env=bare).out
    lost = {**bare, "HADOOP_HOME": tenon.folder, "TENON_ADAPTER": "gone.jar"}
    assert "make adapter" in tenon(*query, "hadoop", env=lost, status=1).err


def launcher(tenon, name, script):
    tenon.write({f"bin/{name}": f'#!/bin/sh\nprintf "%s\\n" "$@" >> words\n{script}\n'})
    (tenon.folder / "bin" / name).chmod(0o755)


def test_a_launcher_that_dies_is_quoted_without_its_stack(tenon, cluster):
    launcher(tenon, "spark-submit", "printf 'No such queue\\n\\tat a.B(B.java)\\n' >&2; exit 1")
    words = (
        "sql",
        "SELECT 1",
        "--engine",
        "spark",
        "--conf",
        "a=b c",
        "--conf",
        "tenon.reducers=2",
    )
    error = tenon(*words, env=cluster.env, status=1).err
    assert error.endswith("spark-submit ended before its work was done\n  | No such queue\n")
    assert tenon.read("words").split("\n")[4:7] == [
        "--conf",
        "a=b c",
        f"{tenon.folder}/bin/adapter",
    ]


STREAM = ["stream", "-input", "in", "-mapper", "cut -f1", "-output", "out", "--engine", "hadoop"]


def test_a_stream_is_handed_over_with_generic_options_first(tenon, cluster):
    log = r"INFO Counters: 2\n\tFramework\n\t\tReduce output records=7\n\tMine\n\t\ta=b=3\n"
    launcher(tenon, "mapred", f"printf '{log}' >&2")
    more = ["-numReduceTasks", "2", "-libjars", "x.jar", "-file", "a", "b", "--conf", "q=r"]
    tenon(*STREAM, *more, "--stats", "stats.json", env=cluster.env)
    assert "|".join(tenon.read("words").splitlines()) == (
        "streaming|-D|q=r|-libjars|x.jar|-files|a,b|-input|in|-output|out|-mapper|cut -f1|"
        "-numReduceTasks|2"
    )
    assert tenon.stats()["rows_out"] == 7
    assert tenon.stats()["counters"]["Mine"] == {"a=b": 3}


def test_an_interrupted_stream_kills_its_job(tenon, cluster):
    launcher(tenon, "mapred", '[ "$1" = job ] || { echo "INFO Running job: job_1_2"; sleep 600; }')
    with tenon.start([TENON, *STREAM], cluster.env) as child:
        assert b"job_1_2" in child.stderr.readline()
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
    assert tenon.read("words").endswith("job\n-kill\njob_1_2\n")


def test_a_folder_is_checked_as_in_a_local_run(tenon, cluster):
    tenon.write({"t/a": "k,v\n1,5\n", "t/a.bak": "k,v\n1,5\n", "t/d/b": "k,val\n2,7\n"})
    table = ("-t", f"t={cluster.uri('t')}")
    assert cluster("sql", "SELECT sum(k) FROM t", *table).rows == [["3"]]
    assert "union_by_name" in cluster("sql", "SELECT sum(v) FROM t", *table, status=1).err
    allowed = cluster("sql", "SELECT sum(v) FROM t", *table, "--read", "union_by_name=true")
    assert allowed.rows == [["5"]]
    tenon.write({"t/d/_temporary/0/c": ""})
    assert "t/d has _temporary" in cluster("sql", "SELECT k FROM t", *table, status=1).err


def test_an_input_that_is_rewritten_before_its_task_runs(tenon, cluster):
    rewrite = f"printf 'v\\n9\\n' > {tenon.folder}/t.csv; touch -d @1 {tenon.folder}/t.csv"
    tenon.write({"t.csv": "v\n1\n", "bin/task": f'#!/bin/sh\n{rewrite}\nexec {TENON} "$@"\n'})
    (tenon.folder / "bin/task").chmod(0o755)
    conf = {"tenon.program": tenon.folder / "bin/task"}
    assert "changed while" in cluster("sql", "FROM 't.csv'", "-o", "out", conf=conf, status=1).err
    assert "out" not in tenon.listing()


def test_tasks_take_write_options_and_records(tenon, cluster):
    tenon.write({"t.json": '{"d":[{"a":1,"b":null}]}'})
    options = ("--read=records=d", "--write=nullstr=-", "--write=compression=gzip")
    cluster("sql", "FROM 't.json'", "-o", cluster.uri("out/"), *options)
    assert gzip.decompress((tenon.folder / "out/part-00000.csv.gz").read_bytes()) == b"a,b\n1,-\n"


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


def test_an_adapter_of_another_release_is_named(cluster):
    result = cluster("sql", "FROM 'p.csv'", conf={"peer.old": 1}, status=1)
    assert "bin/adapter is from another release" in result.err


@pytest.mark.parametrize("output", ["one.csv", "parts/", "typed.parquet/"])
@pytest.mark.parametrize(("limit", "rows"), [("", 501), ("LIMIT 7", 7)])
def test_few_rows_are_sorted_without_a_job(tenon, cluster, output, limit, rows):
    query = f"SELECT id, sum(amount) AS s FROM 'o.csv' GROUP BY id ORDER BY s DESC, id {limit}"
    cluster("sql", query, "-o", cluster.uri(output), conf={"tenon.reducers": 3})
    assert (cluster.shapes, cluster.stats["rows_out"]) == ([(False, 3)], rows)
    assert tenon("sql", f"FROM '{output}'").rows == tenon("sql", query).rows
    assert not list(tenon.folder.glob(".tenon*"))


def test_schema_looks_at_the_clusters_files(tenon, cluster):
    result = tenon("schema", cluster.uri("o.csv"), *cluster.words({}), env=cluster.env)
    assert result.out == tenon("schema", "o.csv").out


def test_a_program_finds_the_adapter_of_the_installed_command(tenon, cluster):
    tenon.write({"share/tenon/tenon-cluster.jar": "", "bin/tenon": ""})
    (tenon.folder / "bin/tenon").chmod(0o755)
    (tenon.folder / "own/project/bin").mkdir(parents=True)
    program = shutil.copy(BUILD / "tests/cluster_jobs", tenon.folder / "own/project/bin")
    launcher(tenon, "hadoop", "exit 1")
    argv = [program, "totals", "p.csv", "o.csv", "out/", "hadoop"]
    tenon.program(argv, env={**cluster.env, "TENON_ADAPTER": ""}, status=1)
    assert tenon.read("words").split("\n")[1].endswith("/bin/../share/tenon/tenon-cluster.jar")
