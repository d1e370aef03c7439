"""Fails the Nth call of each kind, for every N, in jobs of each front end."""

import fcntl
import gzip
import itertools
import lzma
import os
import signal
from collections import Counter, defaultdict
from decimal import Decimal

import pytest
from avro_model import decimal, record, written
from conftest import BUILD
from fault_sweep import (
    CAUSES,
    CUSTOMERS,
    MARK,
    OLD,
    ORDERS,
    PAIRS,
    TENON,
    Job,
    Trial,
    as_csv,
    as_jsonl,
    stride,
    table,
)

AVRO_INPUTS = BUILD / "tests/faults/faulty_avro_inputs"


def spilling_join():
    matched = {order[0] for order in ORDERS}
    rows = [(*c, *o[1:]) for c, o in PAIRS] + [
        (*c, "", "") for c in CUSTOMERS if c[0] not in matched
    ]
    options = "--on id --how left --strategy reduce-side --sync --temp-dir . --stats stats.json"
    return Job(
        [TENON, "join", "../in/c.csv", "../in/o.csv.xz", *options.split(), "-o", "out.csv.gz"],
        {
            "c.csv": as_csv("id,name,city", CUSTOMERS),
            "o.csv.xz": lzma.compress(as_csv("id,amount,note", ORDERS), preset=0),
        },
        {
            "out.csv.gz": table("id,name,city,amount,note", rows),
            "stats.json": (len(rows), [5, 6, 6]),
        },
        {"out.csv.gz": OLD},
    )


def query():
    totals = Counter()
    for (_, name, city), (_, amount, _) in PAIRS:
        totals[city, name.upper()] += amount
    parts = defaultdict(list)
    for (city, name), total in totals.items():
        parts[f"city={city}/part-00000.csv"].append((name, total))
    text = """SELECT city, upper(regexp_replace(name, 'm(e)', 'm\\1')) AS who,
                     sum(list_sort([o.paid.amount::INT, NULL])[1]) AS total
              FROM '../in/c*.csv.gz' c JOIN '../in/orders' o USING (id) GROUP BY ALL ORDER BY who"""
    options = "--partition-by city --overwrite --sync --temp-dir . -o out/"
    orders = [(n, {"amount": amount}, note) for n, amount, note in ORDERS]
    folder = {name: table("who,total", rows) for name, rows in parts.items()}
    return Job(
        [TENON, "sql", text, *options.split()],
        {
            "c.csv.gz": gzip.compress(as_csv("id,name,city", CUSTOMERS)),
            "orders/a.jsonl": as_jsonl(["id", "paid", "note"], orders[:18]),
            "orders/b.jsonl": as_jsonl(["id", "paid", "note"], orders[18:]),
        },
        {"out": {**folder, "_SUCCESS": b""}},
        {"out/city=old/part-00000.csv": OLD},
    )


def avro_job():
    """examples/avro_inputs.c, on the library."""
    customers = [{"id": n, "name": name * 20, "city": city} for n, name, city in CUSTOMERS[:8]]
    line = record("Line", sku="string", quantity="int", price=decimal(6, 1))
    order = record("Order", customer_id="int", lines={"type": "array", "items": line})
    lines = [{"sku": "a", "quantity": 3, "price": Decimal("1.5")}]
    orders = [{"customer_id": n % 4, "lines": lines} for n in range(8)]
    spending = [
        {"customer": c, "orders": 2 * (c["id"] < 4), "spent": Decimal("9.00") * (c["id"] < 4)}
        for c in customers
    ]
    customer = record("Customer", id="long", name="string", city="string")
    return Job(
        [AVRO_INPUTS, "../in/c.avro", "../in/o.avro", "made/above/out"],
        {"c.avro": written(customer, customers, "deflate"), "o.avro": written(order, orders, "xz")},
        {
            "made": {
                "above/out/part-r-00000.avro": sorted(spending, key=str),
                "above/out/_SUCCESS": b"",
            }
        },
    )


def pipeline():
    script = """
        COPY (SELECT id, name FROM '../in/c.csv' WHERE id < ${most} ORDER BY repeat(name, 9))
            TO 'a.csv.zst';
        RUN 'echo id > b.csv; echo 7 >> b.csv' (INPUTS ['a.csv.zst'], OUTPUTS ['b.csv']);
        COPY (SELECT id::BIGINT AS id, name FROM 'a.csv.zst' JOIN 'b.csv' USING (id)) TO 'c.avro';
    """
    options = "--set most=20 --state p.state --threads 1 --temp-dir . --stats stats.json --quiet"
    return Job(
        [TENON, "run", "../in/p.sql", *options.split()],
        {"p.sql": script, "c.csv": as_csv("id,name,city", CUSTOMERS)},
        {
            "a.csv.zst": table("id,name", [row[:2] for row in CUSTOMERS[:20]]),
            "b.csv": table("id", [[7]]),
            "c.avro": [{"id": 7, "name": CUSTOMERS[7][1]}],
            "p.state": "state",
            "stats.json": (21, [6, 5, 5, 5, 5, 5, 5]),
        },
        {"a.csv.zst": OLD, "b.csv": OLD},
    )


def serial_ids():
    """Enough of them that they are grouped in an array."""
    rows = [(n, 1) for n in range(5000)] + [("stray", 1)]
    text = "SELECT id, count(*) AS n FROM '../in/t.csv' GROUP BY id"
    return Job(
        [TENON, "sql", text, "--temp-dir", ".", "-o", "out.csv"],
        {"t.csv": as_csv("id,n", rows)},
        {"out.csv": table("id,n", rows)},
        env={"FAULT_IN_MEMORY": 1},
    )


def columnar():
    """Types are inferred, two files' schemas are merged, and a filter is pushed down."""
    script = """
        COPY (SELECT id, city FROM '../in/c.csv') TO 'a.parquet';
        COPY (SELECT id + 0.5 AS id FROM '../in/c.csv') TO 'a.orc';
        COPY (SELECT id FROM 'a.*' WHERE id IN (1, 2.5)) TO 'out.csv';
    """
    return Job(
        [TENON, "run", "../in/p.sql", "--state", "p.state", "--threads", "1", "--temp-dir", "."],
        {"p.sql": script, "c.csv": as_csv("id,name,city", CUSTOMERS)},
        {"a.parquet": 24, "a.orc": 24, "out.csv": table("id", [[1], [2.5]]), "p.state": "state"},
        env={"FAULT_IN_MEMORY": 1},
    )


def recursion():
    """Its step joins, and what it gives is read by a correlated subquery."""
    text = """WITH RECURSIVE r(n) AS (SELECT 0 UNION SELECT id::INT FROM r JOIN o ON amount = n + 1)
              SELECT n, (SELECT count(*) FROM o WHERE id < n) AS below FROM r"""
    reached, next_id = [0], {amount - 1: id for id, amount, _ in ORDERS}
    while next_id[reached[-1]] not in reached:
        reached.append(next_id[reached[-1]])
    rows = [(n, sum(order[0] < n for order in ORDERS)) for n in reached]
    return Job(
        [TENON, "sql", text, "--table=o=../in/o.csv", "--temp-dir", ".", "-o", "out.csv"],
        {"o.csv": as_csv("id,amount,note", ORDERS)},
        {"out.csv": table("n,below", rows)},
    )


def analytic():
    """An unnest, grouping sets with a quantile, and a window over their rows."""
    text = """SELECT name, median(n)::INT AS middle, sum(count(*)) OVER (ORDER BY name) AS running
              FROM '../in/c.csv', unnest([id::INT, id::INT + 3, 99]) u(n) GROUP BY ROLLUP (name)"""
    by_name = sorted(CUSTOMERS, key=lambda customer: customer[1])
    rows = [(name, id + 3, 3 * n) for n, (id, name, _) in enumerate(by_name, 1)]
    rows.append(("", 19, 144))
    return Job(
        [TENON, "sql", text, "--temp-dir", ".", "-o", "out.csv"],
        {"c.csv": as_csv("id,name,city", CUSTOMERS)},
        {"out.csv": table("name,middle,running", rows)},
    )


JOBS = [spilling_join, query, avro_job, pipeline]


SHARES = 2  # of one sweep, which can run side by side


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("job", [*JOBS, serial_ids, columnar, recursion, analytic])
def test_each_allocation_fails(tenon, job, share):
    step = stride(5 if job in (recursion, analytic) else 1, 31)
    for result, story in Trial(tenon, job()).sweep("allocate", 1 + share * step, SHARES * step):
        assert result.status == 0 or "memory" in result.err, story


@pytest.mark.parametrize("job", JOBS)
def test_memory_runs_out_for_good_among_threads(tenon, job):
    trial = Trial(tenon, job(), threads=3)
    for result, story in trial.sweep("allocate", step=stride(29, 97), persists=True):
        assert result.status == 0 or "memory" in result.err, story


@pytest.mark.parametrize("persists", [False, True])
@pytest.mark.parametrize(
    ("job", "kind"),
    [(job, kind) for job in JOBS for kind in CAUSES if (job, kind) != (avro_job, "sync")],
)
def test_each_call_on_a_file_fails(tenon, job, kind, persists):
    threads = 3 if persists and kind != "flip" else 1
    step = stride(3, 9) if persists else stride(1, 7)
    for result, story in Trial(tenon, job(), threads).sweep(kind, step=step, persists=persists):
        # Sampling is the one read that may fail unseen, since the run reads those bytes again.
        if result.status or persists or kind != "read":
            assert result.status == 1, story
            assert CAUSES[kind] in result.err, story


@pytest.mark.parametrize("kind", ["read", "write", "flip"])
@pytest.mark.parametrize("job", [recursion, analytic])
def test_each_spill_of_an_analytic_query_fails(tenon, job, kind):
    """Some go unseen: a scan can do without its cache, and not every page is read back."""
    runs = list(Trial(tenon, job()).sweep(kind, step=stride(1, 7)))
    assert any(result.status for result, _ in runs)
    for result, story in runs:
        assert result.status == 0 or CAUSES[kind] in result.err, story


@pytest.mark.parametrize(
    ("kind", "cause"), [("open", "Too many open files"), ("start", "temporarily unavailable")]
)
@pytest.mark.parametrize("job", JOBS)
def test_each_file_thread_and_process_is_refused(tenon, job, kind, cause):
    for result, story in Trial(tenon, job(), threads=3).sweep(kind, step=stride(1, 3)):
        assert result.status == 0 or cause in result.err, story


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("job", JOBS)
def test_short_and_interrupted_transfers_change_nothing(tenon, job, threads):
    result, story = Trial(tenon, job(), threads).run("stutter 1+")
    assert (result.status, MARK in result.err) == (0, True), story


def test_a_flipped_bit_in_the_copy_of_a_pipe_is_caught(tenon):
    """Taking all the fields of JSON reads it twice. This flip leaves sound JSON."""
    text = as_jsonl(["v"], [["o" * 2000]] * 200)
    argv = [TENON, "sql", "FROM '-'", "-o", "out.csv"]
    assert "corrupt" in tenon.program(argv, stdin=text, env={"FAULT": "flip 2"}, status=1).err
    assert tenon.listing() == []


def test_a_flipped_bit_in_the_copy_of_a_columnar_pipe_is_caught(tenon):
    data = tenon("sql", "SELECT 1 AS a", "--to", "parquet").stdout
    argv = [TENON, "sql", "FROM '-'"]
    runs = [
        tenon.program(argv, stdin=data, env={"FAULT": f"flip {n}"}, status=None) for n in (1, 2)
    ]
    assert all(run.out == "a\n1\n" or "temporary file" in run.err for run in runs)
    assert any(run.status for run in runs)


def test_each_folder_that_is_made_is_flushed(tenon):
    def flushes(output):
        argv = [TENON, "sql", "SELECT 1", "--sync", "-o"]
        for n in itertools.count(1):
            result = tenon.program([*argv, f"{n}{output}"], status=None, env={"FAULT": f"sync {n}"})
            if result.status == 0:
                return n - 1

    assert flushes("a/b/out/") == flushes("out/") + 2


def test_an_input_under_a_lease_is_waited_for(tenon):
    """As Samba and the NFS server hold one on a file that a client has open."""
    tenon.write({"t.csv": "k\n1\n"})
    fd = os.open(tenon.folder / "t.csv", os.O_RDWR)
    before = signal.signal(signal.SIGIO, lambda *_: os.close(fd))
    fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    assert tenon("sql", "FROM 't.csv'").rows == [["1"]]
    signal.signal(signal.SIGIO, before)
