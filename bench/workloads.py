"""What is timed. A new workload is one more entry, and its inputs a line each in data.TABLES."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from bench import diffs, imports
from bench.contenders import (
    OUTPUT,
    Contender,
    built,
    calamine,
    duckdb,
    hadoop,
    over_and_over,
    polars,
    pyarrow,
    python_script,
    rapidfuzz,
    real,
    sort_and_join,
    sql_peer,
    sql_peers,
    tenon,
    tenon_hive,
    tenon_sql,
)
from bench.data import LINEITEM
from bench.hadoop import STREAMING
from bench.machine import BENCH, BUILD, CORES
from bench.measure import ordered_digest_of
from bench.tpc.suite import Query


@dataclass(frozen=True)
class Workload:
    summary: str
    inputs: list[str]
    tenon: Contender
    peers: list[Contender]
    scale: float = 1  # of its inputs, beside the usual sizes
    has_fractions: bool = False  # computed ones, whose last digits may differ
    has_floor: bool = True
    serve: Callable[[list[Path]], AbstractContextManager[object]] = nullcontext  # given its inputs
    digest: Callable[[Path], pl.DataFrame] | None = None  # of an output, if the usual will not do


def sql_join(left: str, right: str, on: str, how: str = "inner", drop: str = "EXCEPT") -> str:
    """`left` and `right` are as they stand after FROM."""
    pairs = [pair.split("=") for pair in on.split(",")]
    return f"""SELECT l.*, r.* {drop} ({", ".join(theirs for _, theirs in pairs)})
        FROM {left} l {how} JOIN {right} r
        ON {" AND ".join(f"l.{ours} = r.{theirs}" for ours, theirs in pairs)}"""


def duckdb_join(left: str, right: str, on: str, how: str = "inner") -> str:
    """DuckDB joins fastest if it parses integers, and leaves the other columns as text."""
    left, right = (f"read_csv('{f}', auto_type_candidates=['BIGINT'])" for f in (left, right))
    return sql_join(left, right, on, how, drop="EXCLUDE")


def join(summary: str, left: str, right: str, on: str, how: str = "inner") -> Workload:
    """`on` is LEFT=RIGHT, or a comma list of such."""
    keys = on.replace("=", ",").split(",")
    return Workload(
        summary,
        [left, right],
        tenon("join", left, right, "--on", on, "--how", how),
        [
            duckdb(duckdb_join(left, right, on, how)),
            polars("join", left, right, how, *on.split(",")),
            *sql_peers(sql_join(f"'{left}'", f"'{right}'", on, how), keys=keys),
        ],
    )


TOTAL = """SELECT id, name, sum(amount) AS total
    FROM '{}' JOIN 'customers.csv' ON customer_id = id GROUP BY id, name"""


def total(summary: str, orders: str, reader: str) -> Workload:
    """tenon gets the query as people write it. The peers get it rewritten to sum first."""
    rewritten = """SELECT id, name, total FROM 'customers.csv' JOIN
        (SELECT customer_id AS id, sum(amount) AS total FROM {} GROUP BY 1) t USING (id)"""
    return Workload(
        summary,
        [orders, "customers.csv"],
        tenon("sql", TOTAL.format(orders)),
        [
            duckdb(rewritten.format(f"{reader}('{orders}')")),
            polars("total_first", orders, "customers.csv"),
            *sql_peers(rewritten.format(f"'{orders}'")),
        ],
        has_fractions=True,
    )


def given(contender: Contender, *arguments: str) -> Contender:
    return replace(contender, command=lambda scratch: [*contender.command(scratch), *arguments])


BY_CUSTOMER, BY_ORDER = "customer_id=id", "order_id=order_id"
BIG = join("10M orders joined to 9M shipments", "orders.csv", "shipments.csv", BY_ORDER)
SKEW = join(
    "tight, with half of the orders on one key", "skewed_orders.csv", "shipments.csv", BY_ORDER
)
TIGHT = given(BIG.tenon, "--memory", "64M")

MEAN = """SELECT city, country, avg(temperature) AS mean
    FROM 'readings.csv' FULL JOIN 'cities.csv' USING (city) GROUP BY city, country"""
REWRITTEN_MEAN = """SELECT coalesce(c.city, r.place) AS city, country, mean FROM 'cities.csv' c
    FULL JOIN (SELECT city AS place, avg(temperature) AS mean FROM 'readings.csv' GROUP BY 1) r
    ON c.city = r.place"""

# DataFusion does not merge the two keys of a full join's USING.
COALESCED_MEAN = """SELECT place AS city, country, avg(temperature) AS mean
    FROM (SELECT coalesce(r.city, c.city) AS place, country, temperature
        FROM 'readings.csv' r FULL JOIN 'cities.csv' c ON r.city = c.city) t GROUP BY 1, 2"""

CAT_JOB = ["-input", "orders.txt", "-output", OUTPUT, "-mapper", "cat", "-reducer", "cat"]
CAT_JOB += ["-numReduceTasks", str(CORES)]

STAFF = ["employees.dat", "salaries.dat"]

# One reducer gives the one sorted file that tenon does. Short splits let all cores map.
SHORT_SPLITS = ["-D", f"mapreduce.input.fileinputformat.split.maxsize={32 << 20}"]

SORTED = "SELECT * FROM {} ORDER BY name, id"

RUNNING = """SELECT order_id, sum(amount) OVER w AS total, lag(amount, 1, 0) OVER w AS previous
    FROM 'orders.csv'
    WINDOW w AS (PARTITION BY {key} ORDER BY order_id ROWS UNBOUNDED PRECEDING)"""


def running(key: str, each: str) -> Workload:
    query = RUNNING.format(key=key)
    return Workload(
        f"a running sum and a lag over 5M orders, for each {each}",
        ["orders.csv"],
        tenon("sql", query),
        [duckdb(query), polars("running", "orders.csv", key), *sql_peers(query)],
        scale=0.5,
        has_fractions=True,
    )


MAIN = {
    "enrich": join("10M orders joined to 1M customers", "orders.csv", "customers.csv", BY_CUSTOMER),
    "big": BIG,
    "tight": Workload(
        "big, in 64 MB",
        BIG.inputs,
        TIGHT,
        [
            sort_and_join("orders.csv", "shipments.csv", 64),
            duckdb(duckdb_join("orders.csv", "shipments.csv", BY_ORDER), memory="64MiB"),
        ],
    ),
    "quoted": join(
        "enrich, with text keys, and quoted commas and line breaks",
        "quoted_orders.csv",
        "quoted_customers.csv",
        BY_CUSTOMER,
    ),
    "sum": total("the total of 10M orders for each customer", "orders.csv", "read_csv"),
    "avg": Workload(
        "20M readings full-joined to 10,000 cities, the mean of each",
        ["readings.csv", "cities.csv"],
        tenon("sql", MEAN),
        [
            duckdb(REWRITTEN_MEAN),
            polars("mean_first", "readings.csv", "cities.csv"),
            *sql_peers(REWRITTEN_MEAN),
        ],
        has_fractions=True,
    ),
    "sort": Workload(
        "5M customers in the order of their names",
        ["customers.csv"],
        tenon("sql", SORTED.format("'customers.csv'")),
        [
            duckdb(SORTED.format("read_csv('customers.csv', auto_type_candidates=['BIGINT'])")),
            polars("sort", "customers.csv"),
            *sql_peers(SORTED.format("'customers.csv'"), keys=["id"]),
        ],
        scale=5,
        digest=ordered_digest_of,
    ),
    "running": running("customer_id", "customer"),
    "running-few": running("status", "of six statuses"),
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


def as_written(name: str, query: str, polars_query: str, portable: str = "") -> Workload:
    work = MAIN[name]
    peers = [duckdb(query), polars(polars_query, *work.inputs), *sql_peers(portable or query)]
    return replace(work, summary=f"{name}, with the same query for all", peers=peers)


PLAIN = {
    "plain-sum": as_written("sum", TOTAL.format("orders.csv"), "total"),
    "plain-avg": as_written("avg", MEAN, "mean", COALESCED_MEAN),
}

PARQUET_FILES = ["orders.parquet", "shipments.parquet"]
PARQUET_JOIN = partial(sql_join, "'orders.parquet'", "'shipments.parquet'", BY_ORDER)
ORC_FILES = ["orders.orc", "shipments.orc"]
ORC_JOIN = sql_join("'orders.orc'", "'shipments.orc'", BY_ORDER)
ALL_ORDERS = "SELECT * FROM 'orders.csv'"
ORC_SCAN = """SELECT status, max(order_id) AS order_id_max, max(customer_id) AS customer_id_max,
    sum(amount) AS amount_sum, max(ordered) AS ordered_max FROM 'orders.orc' GROUP BY status"""


def tpch_query(number: int) -> Workload:
    def query() -> str:
        return Query("tpch", f"q{number}").text.replace("lineitem", f"'{LINEITEM}'")

    return Workload(
        f"TPC-H Q{number} on Parquet, at scale 1",
        [LINEITEM],
        tenon_sql(query),
        [duckdb(query), polars(f"tpch_{number}", LINEITEM), *sql_peers(query)],
        has_fractions=True,
    )


COLUMNAR = {
    "parquet-join": Workload(
        "5M orders joined to 5M shipments, from Parquet to Parquet",
        PARQUET_FILES,
        tenon("join", *PARQUET_FILES, "--on", BY_ORDER, "--to", "parquet"),
        [
            duckdb(PARQUET_JOIN(drop="EXCLUDE"), "parquet"),
            polars("join", *PARQUET_FILES, "inner", BY_ORDER, kind="parquet"),
            *sql_peers(PARQUET_JOIN(), "parquet"),
        ],
    ),
    "tpch-1": tpch_query(1),
    "tpch-6": tpch_query(6),
    "to-parquet": Workload(
        "10M orders from CSV to Parquet, with their types detected",
        ["orders.csv"],
        tenon_sql(ALL_ORDERS, "parquet"),
        [
            duckdb(ALL_ORDERS, "parquet"),
            polars("convert", "orders.csv", kind="parquet"),
            *sql_peers(ALL_ORDERS, "parquet"),
        ],
    ),
    "orc-join": Workload(
        "parquet-join, from ORC to ORC",
        ORC_FILES,
        tenon("join", *ORC_FILES, "--on", BY_ORDER, "--to", "orc"),
        [
            sql_peer("ClickHouse", ORC_JOIN, "orc"),
            pyarrow("join", *ORC_FILES, "order_id"),
        ],
    ),
    "orc-scan": Workload(
        "every column of 5M orders in ORC, aggregated by status",
        ["orders.orc"],
        tenon_sql(ORC_SCAN),
        [sql_peer("ClickHouse", ORC_SCAN), pyarrow("scan", "orders.orc")],
        has_fractions=True,
    ),
}

CLAIMS = ["claims/part-0.txt", "policies/part-0.txt"]
HIVE_JOB = ["--hivevar", f"output={OUTPUT}", "-f", str(BENCH / "reference/top-claims.hql")]
PIG_JOB = ["-param", f"output={OUTPUT}", str(BENCH / "reference/top-claims.pig")]
TOP_CLAIMS = "the top 10 of 10M claims in each state, through 1M policies"


def top_claims_in_sql(amount: str) -> Contender:
    """The scripts' work. A cast in the query is faster than the read option `types`."""
    query = f"""SELECT p.c3 AS state, c.c1 AS claim, c.c3::{amount} AS amount
        FROM read_csv('claims', header=false) c
        JOIN read_csv('policies', header=false) p ON c.c2 = p.c1
        QUALIFY row_number() OVER (PARTITION BY state ORDER BY amount DESC, claim) <= 10
        ORDER BY state, amount DESC, claim"""
    command = built("tenon", "sql", query, "--quiet", "--write", "header=false", "-o", f"{OUTPUT}/")
    return replace(command, name="tenon sql")


HIVE = Workload(
    f"in HiveQL, {TOP_CLAIMS}", CLAIMS, tenon_hive(*HIVE_JOB), [real("hive", *HIVE_JOB)]
)
PIG = Workload(
    f"in Pig Latin, {TOP_CLAIMS}", CLAIMS, built("tenon", "pig", *PIG_JOB), [real("pig", *PIG_JOB)]
)
SCRIPTS = {
    "hive": HIVE,
    "pig": PIG,
    "hive-sql": replace(
        HIVE, summary="hive, beside SQL", peers=[top_claims_in_sql("DECIMAL(9,2)")]
    ),
    "pig-sql": replace(PIG, summary="pig, beside SQL", peers=[top_claims_in_sql("DOUBLE")]),
}

IMPORT = imports.Import()
DATABASES = {
    "import": Workload(
        "10M orders from PostgreSQL to Parquet",
        ["orders.csv"],
        IMPORT.tenon(),
        [IMPORT.sqoop(), IMPORT.connectorx()],
        has_floor=False,
        serve=IMPORT.serve,
        digest=imports.digest_of,
    ),
}

# The join queries of the H2O db-benchmark, but from file to file.
H2O = {
    "h2o-1": join("10M rows and 10, on an integer", "x.csv", "small.csv", "id1=id1"),
    "h2o-2": join("10M rows and 10,000, on an integer", "x.csv", "medium.csv", "id2=id2"),
    "h2o-3": join("h2o-2 as a left join", "x.csv", "medium.csv", "id2=id2", "left"),
    "h2o-4": join("10M rows and 10,000, on text", "x.csv", "medium.csv", "id5=id5"),
    "h2o-5": join("10M rows and 10M, on an integer", "x.csv", "large.csv", "id3=id3"),
}

VARIATIONS = {
    name: replace(join(f"a fifth of {summary}", *arguments), scale=0.2)
    for name, (summary, *arguments) in {
        "uuid": ("enrich, on 36-byte keys", "uuid_orders.csv", "uuid_customers.csv", BY_CUSTOMER),
        "composite": (
            "big, on a number and a date",
            *("dated_orders.csv", "dated_shipments.csv", f"{BY_ORDER},day=day"),
        ),
        "reordered": (
            "enrich, with the customers first and the keys last",
            *("reversed_customers.csv", "reversed_orders.csv", "id=customer_id"),
        ),
        "sparse": ("enrich, where 1 in 20 match", "orders.csv", "few_customers.csv", BY_CUSTOMER),
        "outer": ("sparse, as a left join", "orders.csv", "few_customers.csv", BY_CUSTOMER, "left"),
        "sorted": ("big, both in key order", "sorted_orders.csv", "sorted_shipments.csv", BY_ORDER),
        "wide": ("1M orders of 65 columns", "wide_orders.csv", "customers.csv", BY_CUSTOMER),
    }.items()
}


def yardstick(contender: Contender, name: str) -> Contender:
    return replace(contender, name=name, is_compared=False)


def on_two_threads(name: str) -> Workload:
    work = MAIN[name]
    one = yardstick(given(work.tenon, "--threads", "1"), "1 thread")
    return Workload(
        f"{name}, on 2 threads", work.inputs, given(work.tenon, "--threads", "2"), [one]
    )


LEAST = given(BIG.tenon, "--memory", "32M")
TINY = ["tiny_orders.csv", "tiny_customers.csv"]

# tenon beside itself.
SCALING = {
    "skew": replace(
        SKEW,
        tenon=given(SKEW.tenon, "--memory", "64M"),
        peers=[
            replace(yardstick(TIGHT, "tight"), other_inputs=BIG.inputs),
            replace(SKEW.peers[0], is_timed=False),
        ],
    ),
    **{f"threads-{name}": on_two_threads(name) for name in ("enrich", "big", "sum")},
    "rows": Workload(
        "big, in 32 MB",
        BIG.inputs,
        LEAST,
        [replace(yardstick(LEAST, "a tenth of it"), scale=0.1)],
    ),
    "tiny": Workload(
        "1,000 joins of two files of 10 rows",
        TINY,
        over_and_over("tenon", 1000, str(BUILD / "tenon"), "join", *TINY, "--on", BY_CUSTOMER),
        [yardstick(over_and_over("cat", 1000, "cat", *TINY), "cat")],
        has_floor=False,
    ),
}

TIMED, RANGED = ["trades.csv", "quotes.csv"], ["visits.csv", "blocks.csv"]
ASOF = """SELECT t.*, since, price FROM read_csv('trades.csv', all_varchar=true) t
    ASOF LEFT JOIN read_csv('quotes.csv', all_varchar=true) q
    ON t.symbol = q.symbol AND t."at"::TIMESTAMP >= since::TIMESTAMP"""
BETWEEN = "FROM 'visits.csv' JOIN 'blocks.csv' ON address BETWEEN low AND high"


def with_limits(name: str, work: Workload) -> dict[str, Workload]:
    """The workload, the same under a memory cap, and the same beside a tenth of its rows."""
    return {
        name: work,
        f"{name}-tight": replace(
            work,
            summary=f"{name}, in 64 MB",
            tenon=given(work.tenon, "--memory", "64M"),
            peers=[yardstick(work.tenon, "no cap")],
        ),
        f"{name}-rows": replace(
            work, summary=name, peers=[replace(yardstick(work.tenon, "a tenth of it"), scale=0.1)]
        ),
    }


RANGES = with_limits(
    "asof",
    Workload(
        "5M trades, each with the last of 2.5M quotes of its symbol",
        TIMED,
        tenon("join", *TIMED, "--on", "symbol", "--asof", "at=since", "--how", "left"),
        [duckdb(ASOF), polars("asof", *TIMED)],
        has_floor=False,
    ),
) | with_limits(
    "between",
    Workload(
        "5M addresses in 400,000 ranges",
        RANGED,
        tenon("join", *RANGED, "--between", "address=low,high"),
        [duckdb(BETWEEN), polars("between", *RANGED)],
        has_floor=False,
    ),
)

DIFF = tenon("diff", diffs.OLD, diffs.NEW, "--on", diffs.KEY)
DIFFS = {
    name: Workload(summary, [diffs.OLD, diffs.NEW], own, peers, has_floor=False)
    for name, summary, own, peers in [
        ("diff", "two files of 5M orders, 2% of which differ", DIFF, diffs.peers()),
        (
            "diff-tight",
            "diff, in 64 MB",
            given(DIFF, "--memory", "64M"),
            [yardstick(DIFF, "no cap")],
        ),
        ("diff-rows", "diff", DIFF, [replace(yardstick(DIFF, "a tenth of it"), scale=0.1)]),
    ]
}

NEAR = "SELECT l.*, r.* FROM '{}' l JOIN 'register.csv' r ON levenshtein(name, title) <= 2"


def on_a_sample(contender: Contender, step: int) -> Contender:
    """It tries every pair, so its time is in proportion to the names that it is given."""
    return replace(
        contender,
        name=f"{contender.name} (1/{step})",
        other_inputs=[f"signups_{step}.csv", "register.csv"],
        times=step,
        is_compared=False,
    )


def near_peers(left: str) -> list[Contender]:
    return [
        duckdb(NEAR.format(left)),
        sql_peer("DataFusion", NEAR.format(left)),
        sql_peer("ClickHouse", NEAR.format(left).replace("levenshtein", "editDistance")),
    ]


NAMES = Workload(
    "200,000 names against 200,000, within two edits. The peers' times are from a sample, scaled",
    ["signups.csv", "register.csv"],
    tenon_sql(NEAR.format("signups.csv")),
    [
        on_a_sample(rapidfuzz("signups_10.csv", "register.csv"), 10),
        *(on_a_sample(peer, 2000) for peer in near_peers("signups_2000.csv")),
    ],
)

FUZZY = {
    "names": NAMES,
    "names-64m": replace(
        NAMES,
        summary="names, in 64 MB",
        tenon=given(NAMES.tenon, "--memory", "64M"),
        peers=[replace(NAMES.tenon, name="uncapped")],
    ),
    "names-few": replace(
        NAMES,
        summary="5,000 names against 5,000, which the peers finish, so that results are compared",
        peers=[rapidfuzz(*NAMES.inputs), *near_peers("signups.csv")],
        scale=0.025,
    ),
}


def in_python(name: str, job: str, *arguments: str) -> Contender:
    script = [*python_script("python_jobs.py"), job, OUTPUT, *arguments]
    return Contender(name, lambda _: script, prints_seconds=True)


def through_python(name: str, job: str, *arguments: str) -> Workload:
    work = MAIN[name]
    return replace(
        work,
        summary=f"{name}, through Python",
        tenon=in_python("tenon", job, *arguments),
        peers=[replace(work.tenon, name="the command")],
        has_floor=False,
    )


def on_frames(name: str) -> Contender:
    return in_python(name, "frames", name, *BIG.inputs, "order_id")


PYTHON = {
    "python-enrich": through_python("enrich", "join", *MAIN["enrich"].inputs, BY_CUSTOMER),
    "python-big": through_python("big", "join", *BIG.inputs, BY_ORDER),
    "python-tight": through_python("tight", "join", *BIG.inputs, BY_ORDER, "64M"),
    "python-sum": through_python("sum", "sql", TOTAL.format("orders.csv")),
    "frames": Workload(
        "big, from Arrow tables in memory to another",
        BIG.inputs,
        on_frames("tenon"),
        [on_frames(name) for name in ("DuckDB", "Polars", "DataFusion", "ClickHouse", "PyArrow")],
        scale=BIG.scale,
        has_fractions=True,
        has_floor=False,
    ),
}

SHEETS = {
    "xlsx": Workload(
        "a workbook of 1M orders, copied to CSV",
        ["orders.xlsx"],
        tenon("sql", "FROM 'orders.xlsx'"),
        [calamine("orders.xlsx")],
        has_fractions=True,
        has_floor=False,
    ),
}

GROUPS = {
    "main": MAIN,
    "plain": PLAIN,
    "columnar": COLUMNAR,
    "scripts": SCRIPTS,
    "databases": DATABASES,
    "ranges": RANGES,
    "diffs": DIFFS,
    "sheets": SHEETS,
    "fuzzy": FUZZY,
    "python": PYTHON,
    "h2o": H2O,
    "variations": VARIATIONS,
    "scaling": SCALING,
}
WORKLOADS = {name: work for group in GROUPS.values() for name, work in group.items()}
