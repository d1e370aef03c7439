"""On real Hadoop and Spark clusters: bad records, tasks that die, and runs that are stopped."""

import os
import signal
from pathlib import Path

import pytest
from cluster_support import (
    ENGINES,
    TIME_LIMIT_S,
    Cluster,
    assert_join_agrees,
    orders_and_customers,
    wait_for,
)
from conftest import TENON

pytestmark = pytest.mark.cluster

NAMES = ["orders.csv", "customers.csv"]
EARLIER = {"_SUCCESS": b"", "part-00000.csv": b"earlier\n"}


@pytest.fixture(params=ENGINES)
def cluster(request, tmp_path):
    return Cluster(tmp_path, request.param)


@pytest.fixture
def replacing(cluster):
    """The arguments of a join that is to replace some earlier output."""
    cluster.put(orders_and_customers())
    cluster.hdfs.write({f"out/{name}": content for name, content in EARLIER.items()})
    return ["join", *cluster.uris(*NAMES), "--on", "id", "--overwrite", "-o", *cluster.uris("out/")]


def assert_nothing_changed(cluster):
    assert cluster.hdfs.tree("out") == EARLIER
    assert cluster.hdfs.entries().keys() - {"scratch"} == {*NAMES, "out"}
    assert not cluster.hdfs.entries("scratch")
    wait_for(lambda: not cluster.running_jobs())


def test_tasks_that_die_midway_lose_and_double_no_row(cluster):
    """A map task dies after its first block, a reduce task with its files written, and a JVM."""
    cluster.put(orders_and_customers())
    marks = cluster.inject("once")
    assert_join_agrees(cluster, NAMES, "--on", "id", "--how", "full")
    assert {mark.name for mark in marks.iterdir()} == {"map", "reduce", "jvm"}


def test_a_task_that_always_dies_fails_the_job(cluster, replacing):
    cluster.inject("always")
    cluster.settings |= {"mapreduce.reduce.maxattempts": 1, "spark.task.maxFailures": 1}
    assert "signal 9 in reduce task" in cluster.submit(*replacing, status=1).err
    assert_nothing_changed(cluster)


def test_a_bad_record_is_told_in_tenons_words(cluster, replacing):
    good = orders_and_customers()["orders.csv"]
    cluster.put({"orders.csv": f"{good}7000,1,2.00,one too many\n7001,1,3.00\n"})
    expected = cluster("join", *NAMES, "--on", "id", status=1).err
    assert "7002" in expected
    message = cluster.submit(*replacing, status=1).err
    assert "orders.csv" in message
    assert "7002" in message or str(len(good)) in message
    assert expected.rpartition(": ")[2] in message
    assert_nothing_changed(cluster)


def test_a_missing_input_is_named(cluster, replacing):
    replacing[1] = cluster.hdfs.uri("absent.csv")
    assert "absent.csv" in cluster.submit(*replacing, status=1).err
    assert_nothing_changed(cluster)


def test_ctrl_c_kills_the_job(cluster, replacing):
    marks = cluster.inject("stall")
    with cluster.start([TENON, *replacing, *cluster.options()]) as run:
        wait_for(lambda: any(marks.iterdir()) or run.poll() is not None)
        assert cluster.running_jobs()
        os.killpg(run.pid, signal.SIGINT)
        run.communicate(timeout=TIME_LIMIT_S)
    assert run.returncode == -signal.SIGINT
    assert_nothing_changed(cluster)
    relays = [Path("/proc", mark.read_text().strip(), "cwd") for mark in marks.iterdir()]
    wait_for(lambda: not any(relay.exists() for relay in relays))


@pytest.mark.xdist_group("hadoop")
def test_a_task_whose_jvm_cannot_start_is_explained(tmp_path):
    cluster = Cluster(tmp_path, "hadoop")
    cluster.write({"one.csv": "id\n1\n"})
    cluster.settings |= {"mapreduce.map.maxattempts": 1, "mapreduce.map.java.opts": "-Xmx1k"}
    failed = cluster("sql", "FROM 'one.csv'", *cluster.options(), status=1)
    assert "_m_000000: " in failed.err
    assert "container-launch" in failed.err
