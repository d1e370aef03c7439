"""The inputs of a sweep, and the time that a case takes on them."""

import resource
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

# Each column is random, from the row number `n` and the seed.
TABLE = """SELECT n AS id, r(n, 1, 1000000) AS i, r(n, 2, 9) + 1 AS k, r(n, 3, 1000) AS g,
    (r(n, 4, 999999) + 1) / 1000001 AS x, (r(n, 5, 10000000) / 100)::DECIMAL(12, 2) AS m,
    DATE '1990-01-01' + r(n, 6, 14000)::INT AS d,
    TIMESTAMP '2020-01-01' + to_seconds(r(n, 7, 100000000)) AS ts, r(n, 8, 2) = 0 AS b,
    word(n, 9) AS w, concat_ws(' ', word(n, 10), word(n, 11), r(n, 12, 999), word(n, 13)) AS s,
    json_object('a', r(n, 14, 999), 'b', [word(n, 15), word(n, 16)])::VARCHAR AS j,
    [r(n, 17, 99), r(n, 18, 99), r(n, 19, 9), r(n, 20, 9)] AS l,
    MAP {'a': r(n, 21, 99), 'b': r(n, 22, 99)} AS p
    FROM range($rows) AS rows(n)"""
FLAT = "SELECT id, i, k, g, x, m, d, ts, b, w, s FROM 't.parquet'"
FIELDS = 1000


@dataclass(frozen=True)
class Case:
    name: str
    command: Sequence[str]  # writes to `out`, or to its standard output
    peer: str = ""  # DuckDB's statement, if it can do the same
    call: Callable[[], object] | None = None  # in this process, in place of a command


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(
        config={"autoinstall_known_extensions": False, "enable_external_file_cache": False}
    )
    database.execute("SET enable_progress_bar = false")
    return database


def write_inputs(tenon: str, rows: int, seed: int) -> None:
    """Fills the current folder, the first time."""
    if Path("done").exists():
        return
    database = connect()
    database.execute(f"""
        CREATE MACRO r(n, salt, bound) AS (hash(n * 64 + salt + {seed << 40}) % bound)::BIGINT;
        CREATE MACRO word(n, salt) AS
            translate(left(md5((n * 64 + salt)::VARCHAR), 4 + r(n, salt, 6)), '0123456789',
                      'ghilnorstu')""")
    database.execute(f"COPY ({TABLE}) TO 't.parquet'", {"rows": rows})
    fields = ", ".join(f"f{f}: r(n + {f}, 0, 1000)" for f in range(FIELDS))
    for folder in ("text", "table"):
        Path(folder).mkdir(exist_ok=True)
    shutil.copy("t.parquet", "table")
    database.execute(f"""
        COPY ({FLAT}) TO 't.csv'; COPY ({FLAT}) TO 't.csv.gz'; COPY ({FLAT}) TO 't.csv.zst';
        COPY ({FLAT}) TO 't.jsonl'; COPY ({FLAT}) TO 't.json' (ARRAY);
        COPY ({FLAT}) TO 'flat.parquet'; COPY ({FLAT}) TO 'text/t.tsv' (HEADER false);
        COPY (SELECT * REPLACE (i + (g < 20)::INT AS i) FROM ({FLAT})) TO 'u.csv';
        COPY (SELECT id, {{'i': i, 'at': {{'w': w, 'd': d}}}} AS o, l FROM 't.parquet')
            TO 'nested.jsonl';
        COPY (SELECT {{{fields}}} AS o FROM range({rows // 200 + 1}) AS rows(n)) TO 'wide.jsonl';
        COPY (SELECT 'abc ' || string_agg(s, ' ') AS s FROM 't.parquet' GROUP BY id // 40)
            TO 'long.parquet'""")
    for kind in ("orc", "avro"):
        subprocess.run([tenon, "sql", FLAT, "--quiet", "-o", f"t.{kind}"], check=True)
    Path("done").touch()


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@dataclass(frozen=True)
class Timer:
    clock: Callable[[], float]
    repeats: int

    def least(self, work: Callable[[], object]) -> float:
        """A run of over a second is not repeated."""
        times: list[float] = []
        while len(times) < self.repeats and sum(times) < 1:
            shutil.rmtree("out", ignore_errors=True)
            Path("out").unlink(missing_ok=True)
            start = self.clock()
            work()
            times.append(self.clock() - start)
        return min(times)


def run_peer(case: Case, database: duckdb.DuckDBPyConnection | None, patience: float) -> None:
    """Stops it after that many seconds."""
    database = database or connect()
    alarm = threading.Timer(patience, database.interrupt)
    alarm.start()
    try:
        with suppress(duckdb.InterruptException):
            database.execute(case.peer)
    finally:
        alarm.cancel()


def run_tenon(case: Case) -> None:
    if case.call:
        case.call()
        return
    subprocess.run(case.command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
