"""What the tasks of a mock cluster write, and how the submitter commits it."""

import gzip

import pytest
from mock_cluster import ORDERS, PEOPLE, Cluster


@pytest.fixture
def cluster(tenon):
    return Cluster(tenon)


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


@pytest.mark.parametrize("output", ["out/", "out.jsonl.gz/", "out.avro", "deep/out.csv.zst"])
@pytest.mark.parametrize("is_remote", [False, True])
def test_every_kind_of_output(tenon, cluster, output, is_remote):
    cluster(
        "sql",
        "SELECT * FROM 'o.csv'",
        "-o",
        cluster.uri(output) if is_remote else output.replace("deep/", ""),
    )
    assert cluster.rows_of(output if is_remote else output.replace("deep/", "")) == cluster.rows_of(
        "o.csv"
    )
    assert (tenon.folder / output / "_SUCCESS").exists() == output.endswith("/")
    assert not [name for name in tenon.listing() if ".tenon" in name]


def test_tasks_write_partitioned_output(tenon, cluster):
    query = ("sql", "SELECT amount, amount % 3 AS r FROM 'o.csv'", "--partition-by", "r", "-o")
    tenon(*query, "local/")
    cluster(*query, cluster.uri("out/"))
    assert cluster.rows_of("out") == cluster.rows_of("local")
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
    assert cluster.rows_of("out") == cluster.rows_of("o.csv")
    assert not [name for name in tenon.listing() if ".tenon" in name]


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


def test_a_folder_is_checked_as_in_a_local_run(tenon, cluster):
    tenon.write({"t/a": "k,v\n1,5\n", "t/a.bak": "k,v\n1,5\n", "t/d/b": "k,val\n2,7\n"})
    table = ("-t", f"t={cluster.uri('t')}")
    assert cluster("sql", "SELECT sum(k) FROM t", *table).rows == [["3"]]
    assert "union_by_name" in cluster("sql", "SELECT sum(v) FROM t", *table, status=1).err
    allowed = cluster("sql", "SELECT sum(v) FROM t", *table, "--read", "union_by_name=true")
    assert allowed.rows == [["5"]]
    tenon.write({"t/d/_temporary/0/c": ""})
    assert "t/d has _temporary" in cluster("sql", "SELECT k FROM t", *table, status=1).err


def test_tasks_take_write_options_and_records(tenon, cluster):
    tenon.write({"t.json": '{"d":[{"a":1,"b":null}]}'})
    options = ("--read=records=d", "--write=nullstr=-", "--write=compression=gzip")
    cluster("sql", "FROM 't.json'", "-o", cluster.uri("out/"), *options)
    assert gzip.decompress((tenon.folder / "out/part-00000.csv.gz").read_bytes()) == b"a,b\n1,-\n"


@pytest.mark.parametrize("output", ["one.csv", "parts/", "typed.parquet/"])
@pytest.mark.parametrize(("limit", "rows"), [("", 501), ("LIMIT 7", 7)])
def test_few_rows_are_sorted_without_a_job(tenon, cluster, output, limit, rows):
    query = f"SELECT id, sum(amount) AS s FROM 'o.csv' GROUP BY id ORDER BY s DESC, id {limit}"
    cluster("sql", query, "-o", cluster.uri(output), conf={"tenon.reducers": 3})
    assert (cluster.shapes, cluster.stats["rows_out"]) == ([(False, 3)], rows)
    assert tenon("sql", f"FROM '{output}'").rows == tenon("sql", query).rows
    assert not list(tenon.folder.glob(".tenon*"))
