"""What is timed. A new workload is one more entry, and its inputs a line each in data.TABLES."""

from dataclasses import dataclass, replace

from bench.contenders import OUTPUT, Contender, built, duckdb, hadoop, polars, sort_and_join, tenon
from bench.hadoop import STREAMING
from bench.machine import BENCH, CORES


@dataclass(frozen=True)
class Workload:
    summary: str
    inputs: list[str]
    tenon: Contender
    peers: list[Contender]


def for_join(path: str) -> str:
    """DuckDB joins fastest if it parses integers, and leaves the other columns as text."""
    return f"read_csv('{path}', auto_type_candidates=['BIGINT'])"


def enrich(summary: str, orders: str, customers: str) -> Workload:
    query = f"""SELECT * EXCLUDE (id)
        FROM {for_join(orders)} JOIN {for_join(customers)} ON customer_id = id"""
    return Workload(
        summary,
        [orders, customers],
        tenon("join", orders, customers, "--on", "customer_id=id"),
        [duckdb(query), polars("enrich", orders, customers)],
    )


def total(summary: str, orders: str, reader: str) -> Workload:
    """tenon gets the query as people write it. The peers get it rewritten to sum first."""
    plain = f"""SELECT id, name, sum(amount) AS total
        FROM '{orders}' JOIN 'customers.csv' ON customer_id = id GROUP BY id, name"""
    tuned = f"""SELECT id, name, total FROM 'customers.csv' JOIN
        (SELECT customer_id AS id, sum(amount) AS total FROM {reader}('{orders}') GROUP BY 1)
        USING (id)"""
    return Workload(
        summary,
        [orders, "customers.csv"],
        tenon("sql", plain),
        [duckdb(tuned), polars("total", orders, "customers.csv")],
    )


def shipped(orders: str) -> str:
    return f"SELECT * FROM {for_join(orders)} JOIN {for_join('shipments.csv')} USING (order_id)"


BIG = ["orders.csv", "shipments.csv"]
SKEWED = ["skewed_orders.csv", "shipments.csv"]
TIGHT = tenon("join", *BIG, "--on", "order_id", "--memory", "64M")

MEAN = """SELECT city, country, avg(temperature) AS mean
    FROM 'readings.csv' FULL JOIN 'cities.csv' USING (city) GROUP BY city, country"""
TUNED_MEAN = """SELECT city, country, mean FROM 'cities.csv' FULL JOIN
    (SELECT city, avg(temperature) AS mean FROM 'readings.csv' GROUP BY 1) USING (city)"""

CAT_JOB = ["-input", "orders.txt", "-output", OUTPUT, "-mapper", "cat", "-reducer", "cat"]
CAT_JOB += ["-numReduceTasks", str(CORES)]

STAFF = ["employees.dat", "salaries.dat"]

# One reducer gives the one sorted file that tenon does. Short splits let all cores map.
SHORT_SPLITS = ["-D", f"mapreduce.input.fileinputformat.split.maxsize={32 << 20}"]

WORKLOADS = {
    "enrich": enrich("10M orders joined to 1M customers", "orders.csv", "customers.csv"),
    "big": Workload(
        "10M orders joined to 9M shipments",
        BIG,
        tenon("join", *BIG, "--on", "order_id"),
        [duckdb(shipped("orders.csv")), polars("big", *BIG)],
    ),
    "tight": Workload(
        "big, in 64 MB",
        BIG,
        TIGHT,
        [sort_and_join(BIG[0], BIG[1], 64), duckdb(shipped("orders.csv"), memory="64MiB")],
    ),
    "quoted": enrich(
        "enrich, with text keys, and quoted commas and line breaks",
        "quoted_orders.csv",
        "quoted_customers.csv",
    ),
    "skew": Workload(
        "tight, with half of the orders on one key",
        SKEWED,
        tenon("join", *SKEWED, "--on", "order_id", "--memory", "64M"),
        [
            replace(TIGHT, name="tenon's tight", is_compared=False, also_reads=["orders.csv"]),
            replace(duckdb(shipped("skewed_orders.csv")), is_timed=False),
        ],
    ),
    "sum": total("the total of 10M orders for each customer", "orders.csv", "read_csv"),
    "avg": Workload(
        "20M readings full-joined to 10,000 cities, the mean of each",
        ["readings.csv", "cities.csv"],
        tenon("sql", MEAN),
        [duckdb(TUNED_MEAN), polars("mean", "readings.csv", "cities.csv")],
    ),
    "avro": total("sum, with the orders as snappy Avro", "orders.avro", "read_avro"),
    "jsonl": total("sum, with the orders as JSON Lines", "orders.jsonl", "read_json"),
    "salaries": Workload(
        "1M employees and the total of their 10M salaries, with callbacks",
        STAFF,
        built("examples/salaries", *STAFF, OUTPUT),
        [hadoop("Salaries", *SHORT_SPLITS, *STAFF, OUTPUT, source=BENCH / "Salaries.java")],
    ),
    "stream": Workload(
        "10M lines through Streaming, with cat as mapper and reducer",
        ["orders.txt"],
        built("tenon", "stream", *CAT_JOB),
        [hadoop(STREAMING, *CAT_JOB)],
    ),
}
