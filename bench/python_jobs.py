"""python_jobs.py JOB OUTPUT ARGUMENTS: runs a job of this file, and prints its seconds.

The jobs on files write as the command does, and their seconds include `import tenon`. Those on
frames are timed from two Arrow tables to a third.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / os.environ.get("TENON_BUILD", "build") / "python"))


def join(output: str, left: str, right: str, on: str, memory: str | None = None) -> None:
    import tenon

    tenon.join(left, right, on=on, memory=memory).write(output, format="csv")


def sql(output: str, query: str) -> None:
    import tenon

    tenon.sql(query).write(output, format="csv")


def joiner(peer: str, key: str) -> Callable[[Any, Any], Any]:
    query = f"SELECT * FROM l JOIN r USING ({key})"
    if peer == "tenon":
        import tenon

        return lambda left, right: tenon.join(left, right, on=key).to_arrow()
    if peer == "PyArrow":
        return lambda left, right: left.join(right, key, join_type="inner")
    if peer == "Polars":
        return lambda left, right: left.lazy().join(right.lazy(), on=key).collect()
    if peer == "DuckDB":
        import duckdb

        db = duckdb.connect()
        return lambda left, right: (
            db.register("l", left).register("r", right).sql(query).to_arrow_table()
        )
    if peer == "ClickHouse":
        import chdb

        of_variables = f"SELECT * FROM Python(left) AS l JOIN Python(right) AS r USING ({key})"
        return lambda left, right: chdb.query(of_variables, "ArrowTable")
    import datafusion

    def in_datafusion(left: Any, right: Any) -> Any:
        context = datafusion.SessionContext()
        context.register_record_batches("l", [left.to_batches()])
        context.register_record_batches("r", [right.to_batches()])
        return context.sql(query).to_arrow_table()

    return in_datafusion


def frames(output: str, peer: str, left: str, right: str, key: str) -> float:
    """Polars starts and ends with its own frames, so that it pays for no conversion.

    The second run counts. On a virtual machine, the first is mostly the host's time to supply
    memory that has lain unused.
    """
    import polars
    import pyarrow.csv

    tables = [pyarrow.csv.read_csv(path) for path in (left, right)]
    if peer == "Polars":
        tables = [polars.DataFrame(table) for table in tables]
    run = joiner(peer, key)
    run(*tables)
    start = time.perf_counter()
    joined = run(*tables)
    seconds = time.perf_counter() - start
    polars.DataFrame(joined).write_csv(output)
    return seconds


def main(job: str, *arguments: str) -> None:
    if job == "frames":
        print(frames(*arguments))
        return
    on_files: Callable[..., None] = join if job == "join" else sql
    start = time.perf_counter()
    on_files(*arguments)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
