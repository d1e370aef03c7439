"""Times tenon beside Spark SQL and beside plain MapReduce, on the clusters that are running."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from bench import data, hadoop, machine, measure
from bench.clusters.daemons import fetch_json
from bench.machine import BUILD, CORES

PEERS = BUILD / "cluster-peers"
OUTPUT = "hdfs:///bench/output"
SHUFFLED = "REDUCE_SHUFFLE_BYTES"

# Spark SQL is told the columns, and parses only the keys and the amounts that it adds up.
ORDERS = "order_id BIGINT, customer_id {}, amount {}, ordered STRING, status STRING"
SHIPMENTS = "order_id BIGINT, carrier STRING, tracking STRING, shipped STRING, weight STRING"
CUSTOMERS = "id BIGINT, name STRING, city STRING, segment STRING, joined STRING"

# As in bench/workloads.py: tenon gets the query as people write it, and its peer sums first.
PLAIN_SUM = """SELECT id, name, sum(amount) AS total
    FROM '{}' JOIN '{}' ON customer_id = id GROUP BY id, name"""
TUNED_SUM = """SELECT /*+ SHUFFLE_HASH(r) */ id, name, total FROM r JOIN
    (SELECT customer_id AS id, sum(amount) AS total FROM l GROUP BY 1) USING (id)"""
TUNED_BIG = "SELECT /*+ SHUFFLE_HASH(r) */ * FROM l JOIN r USING (order_id)"

Command = Callable[[str, str], list[str]]  # given the two inputs


@dataclass(frozen=True)
class Workload:
    engine: str
    inputs: tuple[str, str]
    tenon: Command
    peer_name: str
    peer: Command


@dataclass(frozen=True)
class Sample:
    seconds: float
    shuffled_bytes: int


def run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise measure.RunError(done.stderr[-3000:])


def build_peer(name: str, jars: str) -> str:
    source, jar = Path(__file__).with_name(f"{name}.java"), PEERS / f"{name}.jar"
    hadoop.javac(source, jars, PEERS / name)
    run("jar", "--create", "--file", jar, "-C", PEERS / name, ".")
    return str(jar)


def spark_sql(query: str, left_columns: str, right_columns: str) -> Command:
    def command(left: str, right: str) -> list[str]:
        jar = build_peer("SparkSql", f"{os.environ['SPARK_HOME']}/jars/*")
        tuning = ["--conf", f"spark.sql.shuffle.partitions={4 * CORES}"]
        tables = ["l", left, left_columns, "r", right, right_columns]
        return ["spark-submit", *tuning, "--class", "SparkSql", jar, OUTPUT, query, *tables]

    return command


def java_totals(orders: str, customers: str) -> list[str]:
    tuning = ["-D", f"mapreduce.job.reduces={CORES}", "-D", "mapreduce.task.io.sort.mb=256"]
    jar = build_peer("Totals", hadoop.classpath())
    return ["hadoop", "jar", jar, "Totals", *tuning, orders, customers, OUTPUT]


def tenon_big(orders: str, shipments: str) -> list[str]:
    return ["join", orders, shipments, "--on", "order_id"]


def tenon_sum(orders: str, customers: str) -> list[str]:
    return ["sql", PLAIN_SUM.format(orders, customers)]


BIG_INPUTS, SUM_INPUTS = ("orders.csv", "shipments.csv"), ("orders.csv", "customers.csv")
SPARK_BIG = spark_sql(TUNED_BIG, ORDERS.format("STRING", "STRING"), SHIPMENTS)
SPARK_SUM = spark_sql(TUNED_SUM, ORDERS.format("BIGINT", "DECIMAL(8, 2)"), CUSTOMERS)
WORKLOADS = {
    "spark-big": Workload("spark", BIG_INPUTS, tenon_big, "Spark SQL", SPARK_BIG),
    "spark-sum": Workload("spark", SUM_INPUTS, tenon_sum, "Spark SQL", SPARK_SUM),
    "hadoop-sum": Workload("hadoop", SUM_INPUTS, tenon_sum, "Java", java_totals),
}


def spark_shuffles() -> dict[str, int]:
    """The bytes that each application has shuffled, from Spark's event logs."""
    totals = {}
    for log in Path(os.environ["TEST_SPARK_EVENTS"]).iterdir():
        events = map(json.loads, log.read_text().splitlines())
        tasks = (event["Task Metrics"] for event in events if "Task Metrics" in event)
        totals[log.name] = sum(t["Shuffle Write Metrics"]["Shuffle Bytes Written"] for t in tasks)
    return totals


def hadoop_shuffles() -> dict[str, int]:
    """The bytes that each job has shuffled, from Hadoop's counters."""
    applications = fetch_json(os.environ["TEST_YARN_PAGES"], "/ws/v1/cluster/apps")["apps"] or {}
    totals = {}
    for application in applications.get("app", []):
        job = application["id"].replace("application", "job")
        page = f"/ws/v1/history/mapreduce/jobs/{job}/counters"
        groups = fetch_json(os.environ["TEST_HISTORY_PAGES"], page)["jobCounters"]
        counters = (c for group in groups.get("counterGroup", []) for c in group["counter"])
        totals[job] = sum(c["totalCounterValue"] for c in counters if c["name"] == SHUFFLED)
    return totals


SHUFFLES = {"spark": spark_shuffles, "hadoop": hadoop_shuffles}


def time_once(engine: str, command: Sequence[str]) -> Sample:
    """From the start of the command to its end, so starting JVMs counts for both."""
    run("hadoop", "fs", "-rm", "-r", "-f", OUTPUT)
    before = SHUFFLES[engine]()
    start = time.perf_counter()
    run(*command)
    seconds = time.perf_counter() - start
    return Sample(seconds, sum(n for job, n in SHUFFLES[engine]().items() if job not in before))


def digest_of_output() -> pl.DataFrame:
    with TemporaryDirectory(dir=BUILD) as folder:
        run("hadoop", "fs", "-get", f"{OUTPUT}/part-*", folder)
        return measure.digest_of(Path(folder) / "part-*")


def provide(names: Sequence[str], options: argparse.Namespace) -> list[str]:
    """Puts the inputs into HDFS, the first time. Returns their URIs."""
    folder = options.data / f"scale-{options.scale:g}-seed-1"
    uris = [f"hdfs:///bench/{folder.name}/{name}" for name in names]
    data.provide(folder, names, data.Dice(options.scale, 1))
    run("hadoop", "fs", "-mkdir", "-p", f"hdfs:///bench/{folder.name}")
    for name, uri in zip(names, uris, strict=True):
        if subprocess.run(["hadoop", "fs", "-test", "-e", uri], capture_output=True).returncode:
            run("hadoop", "fs", "-put", folder / name, uri)
    return uris


def race(work: Workload, options: argparse.Namespace) -> bool:
    """Prints the outcome. Returns whether the results agree."""
    inputs = provide(work.inputs, options)
    ours = [str(BUILD / "tenon"), *work.tenon(*inputs), "--engine", work.engine, "-o", f"{OUTPUT}/"]
    commands = {"tenon": ours, work.peer_name: work.peer(*inputs)}
    samples: dict[str, list[Sample]] = {name: [] for name in commands}
    digests = []
    for number in range(options.repeats):
        for name, command in commands.items():
            samples[name].append(time_once(work.engine, command))
            if number == 0:
                digests.append(digest_of_output())

    medians = [median(sample.seconds for sample in runs) for runs in samples.values()]
    for (name, runs), seconds in zip(samples.items(), medians, strict=True):
        each = " ".join(f"{sample.seconds:.1f}" for sample in runs)
        print(f"  {name:10}{seconds:6.1f} s {runs[0].shuffled_bytes / 2**20:6.0f} MB   ({each})")
    if not digests[0].equals(digests[1]):
        print("  THE RESULTS DIFFER")
        return False
    ratio, rows = medians[1] / medians[0], digests[0].item(0, 0)
    print(f"  {ratio:.2f} times as fast as {work.peer_name}; the {rows:,} rows agree")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.clusters.race", description=__doc__)
    parser.add_argument("work", nargs="*", help=f"by default all: {', '.join(WORKLOADS)}")
    parser.add_argument("--scale", type=float, default=1, help="a factor for the numbers of rows")
    parser.add_argument("--repeats", type=int, default=3, help="the timed runs of each program")
    parser.add_argument("--data", type=Path, default=BUILD / "bench", help="where inputs are kept")
    options = parser.parse_args()
    if unknown := set(options.work) - WORKLOADS.keys():
        parser.error(f"there is no workload {unknown.pop()}")
    print(f"{machine.describe()}. Median wall time, bytes shuffled, and each run's time.")
    verdicts = []
    for name in options.work or WORKLOADS:
        print(f"\n{name}", flush=True)
        verdicts.append(race(WORKLOADS[name], options))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
