"""The submitter starts and stops the adapter, and reports its failures."""

import shutil
import signal

import pytest
from conftest import BUILD, TENON, wait_until
from mock_cluster import SHUFFLED, Cluster


@pytest.fixture
def cluster(tenon):
    return Cluster(tenon)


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


def test_an_adapter_of_another_release_is_named(cluster):
    result = cluster("sql", "FROM 'p.csv'", conf={"peer.old": 1}, status=1)
    assert "bin/adapter is from another release" in result.err


def test_a_program_finds_the_adapter_of_the_installed_command(tenon, cluster):
    tenon.write({"share/tenon/tenon-cluster.jar": "", "bin/tenon": ""})
    (tenon.folder / "bin/tenon").chmod(0o755)
    (tenon.folder / "own/project/bin").mkdir(parents=True)
    program = shutil.copy(BUILD / "tests/cluster_jobs", tenon.folder / "own/project/bin")
    launcher(tenon, "hadoop", "exit 1")
    argv = [program, "totals", "p.csv", "o.csv", "out/", "hadoop"]
    tenon.program(argv, env={**cluster.env, "TENON_ADAPTER": ""}, status=1)
    assert tenon.read("words").split("\n")[1].endswith("/bin/../share/tenon/tenon-cluster.jar")
