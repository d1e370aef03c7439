"""What the tests on real clusters share. `make test-cluster` starts those; see bench/clusters."""

import getpass
import json
import os
import random
import shlex
import string
import sys
import time
import uuid
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from conftest import ROOT, TENON, Tenon, parse_csv

TIME_LIMIT_S = 600
ENGINES = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("hadoop", "spark")]


def web(server, path, method="GET", body=None):
    url = f"http://{os.environ[f'TEST_{server}_PAGES']}{path}" if server else path
    url = quote(url, safe=string.punctuation)
    request = Request(url, body, {"Content-Type": "application/octet-stream"}, method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=TIME_LIMIT_S) as response:
        return response.read()


def wait_for(condition):
    deadline = time.monotonic() + TIME_LIMIT_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


class Hdfs:
    """A new folder in HDFS, reached by its web interface, which needs no JVM to start."""

    def __init__(self):
        self.root = f"/tests/{uuid.uuid4().hex}"

    def uri(self, name):
        return f"hdfs://{self.root}/{name}"

    def ask(self, name, operation, method="GET"):
        path = quote(f"{self.root}/{name}".rstrip("/"))
        user = getpass.getuser()
        return web("HDFS", f"/webhdfs/v1{path}?user.name={user}&op={operation}", method)

    def write(self, files):
        for name, content in files.items():
            node = json.loads(self.ask(name, "CREATE&overwrite=true&noredirect=true", "PUT"))
            web(
                None,
                node["Location"],
                "PUT",
                content.encode() if isinstance(content, str) else content,
            )

    def read(self, name):
        return self.ask(name, "OPEN")

    def entries(self, folder=""):
        """{name: whether it is a folder}, hidden ones too."""
        try:
            found = json.loads(self.ask(folder, "LISTSTATUS"))["FileStatuses"]["FileStatus"]
        except HTTPError as error:
            if error.code != 404:
                raise
            return {}
        return {entry["pathSuffix"]: entry["type"] == "DIRECTORY" for entry in found}

    def tree(self, folder):
        """{path below the folder: content}."""
        files = {}
        for name, is_folder in self.entries(folder).items():
            if is_folder:
                below = self.tree(f"{folder}/{name}")
                files |= {f"{name}/{path}": content for path, content in below.items()}
            else:
                files[name] = self.read(f"{folder}/{name}")
        return files


class Cluster(Tenon):
    """Runs the command on one engine, with splits so small that every job has several tasks."""

    time_limit_s = TIME_LIMIT_S

    def __init__(self, folder, engine):
        super().__init__(folder)
        self.engine = engine
        self.hdfs = Hdfs()
        self.settings = {
            "tenon.split.size": "64K",
            "tenon.reducers": 2,
            "tenon.broadcast.size": 0,
            "tenon.scratch": self.hdfs.uri("scratch"),
        }

    def put(self, files):
        """Into HDFS, and here for the local engine."""
        self.write(files)
        self.hdfs.write(files)

    def uris(self, *names):
        return [self.hdfs.uri(name) for name in names]

    def options(self):
        settings = (f"--conf={name}={value}" for name, value in self.settings.items())
        return ["--engine", self.engine, *settings]

    def submit(self, *arguments, **options):
        result = self(*arguments, *self.options(), "--stats", "stats.json", **options)
        assert "\tat " not in result.err
        assert "Exception" not in result.err
        assert not self.hdfs.entries("scratch")
        return result

    def inject(self, fault):
        """Has tasks meet a fault of faulty_task.py. Returns where they leave marks of it."""
        marks = self.folder / "marks"
        marks.mkdir()
        relay = shlex.join(
            map(str, [sys.executable, ROOT / "tests/faulty_task.py", fault, marks, TENON])
        )
        self.write({"faulty": f'#!/bin/sh\nexec {relay} "$@"\n'})
        (self.folder / "faulty").chmod(0o755)
        self.settings["tenon.program"] = self.folder / "faulty"
        return marks

    def rows(self, folder):
        """The header and the sorted rows of a committed folder of CSV files in HDFS."""
        files = self.hdfs.tree(folder)
        assert files.pop("_SUCCESS") == b""
        assert all(name.startswith("part-") for name in files)
        return merged(files.values())

    def history(self, job):
        """Hadoop's own record of a job that has ended."""

        def ask():
            try:
                return json.loads(web("HISTORY", f"/ws/v1/history/mapreduce/jobs/{job}"))["job"]
            except HTTPError:
                return None

        return wait_for(ask)

    def assert_several_tasks_ran(self):
        """By tenon's counters, which on Hadoop are checked against the cluster's."""
        jobs = self.stats()["cluster"]["jobs"]
        widest = max(jobs, key=lambda job: (job["reduce_tasks"], job["map_tasks"]))
        assert widest["map_tasks"] > 1
        assert widest["reduce_tasks"] > 1
        if self.engine == "hadoop":
            record = self.history(widest["id"])
            assert record["mapsCompleted"] == widest["map_tasks"]
            assert record["reducesCompleted"] == widest["reduce_tasks"]

    def running_jobs(self):
        if self.engine == "spark":
            return json.loads(web("SPARK", "/json/"))["activeapps"]
        answer = json.loads(web("YARN", "/ws/v1/cluster/apps?finalStatus=UNDEFINED"))
        return (answer["apps"] or {}).get("app", [])


def merged(files):
    """The one header of some CSV files, and all their rows, sorted."""
    tables = [parse_csv(content.decode()) for content in files]
    (header,) = {tuple(table[0]) for table in tables}
    return header, sorted(row for table in tables for row in table[1:])


def table(header, rows):
    return "".join(f"{','.join(map(str, row))}\n" for row in [[header], *rows])


def orders_and_customers():
    """Two splits and one. Each has keys that repeat, that the other lacks, and that are NULL."""
    dice = random.Random(1)
    orders = (
        (n, dice.choice([dice.randrange(1500)] * 30 + [""]), f"{dice.randrange(9999) / 100:.2f}")
        for n in range(7000)
    )
    customers = ((dice.randrange(500, 2000), f"né {n}", f"city{n % 37}") for n in range(1500))
    return {
        "orders.csv": table("order_id,id,amount", orders),
        "customers.csv": table("id,name,city", [*customers, ("", "nobody", "")]),
    }


def assert_join_agrees(cluster, names, *options):
    expected = merged([cluster("join", *names, *options, "--stats", "local.json").stdout])
    cluster.submit("join", *cluster.uris(*names), *options, "-o", cluster.hdfs.uri("out/"))
    assert expected[1]
    assert cluster.rows("out") == expected
    assert sorted(cluster.hdfs.entries().keys() - {"scratch"}) == sorted([*names, "out"])
    cluster.assert_several_tasks_ran()

    ours, local = cluster.stats(), cluster.stats("local.json")
    assert ours["rows_out"] == len(expected[1])
    assert ours["cluster"]["engine"] == cluster.engine
    assert ours["cluster"]["shuffled_bytes"] > 0
    for name in ("rows", "unmatched", "rejected", "files_read"):
        assert [i[name] for i in ours["inputs"]] == [i[name] for i in local["inputs"]], name
