"""The programs that are timed. Each runs in the data folder."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import hadoop as real_hadoop
from bench import reference
from bench.machine import BENCH, BUILD, CORES

OUTPUT = "{output}"  # stands in an argument for the file or folder to write


@dataclass(frozen=True)
class Contender:
    name: str
    command: Callable[[Path], list[str]]  # given a folder for temporary files
    prints_seconds: bool = False  # so that starting Python and importing are not held against it
    may_fail: bool = False  # it may lack the memory or a reader
    is_timed: bool = True  # False: it runs once, for a result to compare with
    is_compared: bool = True  # False: it does other work, whose time is the yardstick
    other_inputs: Sequence[str] = ()  # in place of its workload's
    scale: float = 1  # of its inputs, beside its workload's
    times: int = 1  # it does one part in so many of the work, and its time is multiplied


def built(program: str, *arguments: str) -> Contender:
    """A program of the build folder, such as `tenon` or `examples/NAME`."""
    return Contender("tenon", lambda _: [str(BUILD / program), *arguments])


def tenon(*arguments: str) -> Contender:
    return built("tenon", *arguments, "--quiet", "-o", OUTPUT)


# A query that must first be fetched is given as a function. A `kind` is the format of the output.
Query = str | Callable[[], str]


def text_of(query: Query) -> str:
    return query if isinstance(query, str) else query()


def python_script(name: str) -> list[str]:
    return [sys.executable, str(BENCH / name)]


def tenon_sql(query: Query, kind: str = "csv") -> Contender:
    return Contender(
        "tenon", lambda scratch: tenon("sql", text_of(query), "--to", kind).command(scratch)
    )


def duckdb(query: Query, kind: str = "csv", memory: str = "") -> Contender:
    peer = python_script("duckdb_peer.py")
    return Contender(
        "DuckDB",
        lambda scratch: [*peer, text_of(query), OUTPUT, kind, str(scratch), memory],
        prints_seconds=True,
        may_fail=bool(memory) or (isinstance(query, str) and "read_avro" in query),
    )


def polars(query: str, *arguments: str, kind: str = "csv") -> Contender:
    peer = [*python_script("polars_peer.py"), OUTPUT, kind, query, *arguments]
    return Contender("Polars", lambda _: peer, prints_seconds=True)


def pyarrow(query: str, *arguments: str) -> Contender:
    peer = [*python_script("pyarrow_peer.py"), OUTPUT, query, *arguments]
    return Contender("PyArrow", lambda _: peer, prints_seconds=True)


def calamine(workbook: str) -> Contender:
    peer = [*python_script("calamine_peer.py"), workbook, OUTPUT]
    return Contender("calamine", lambda _: peer, prints_seconds=True)


def rapidfuzz(left: str, right: str) -> Contender:
    peer = [*python_script("rapidfuzz_peer.py"), left, right, OUTPUT]
    return Contender("RapidFuzz", lambda _: peer, prints_seconds=True)


def sql_peer(name: str, query: Query, kind: str = "csv", keys: Sequence[str] = ()) -> Contender:
    peer = [*python_script("sql_peers.py"), name]
    return Contender(
        name, lambda _: [*peer, text_of(query), OUTPUT, kind, *keys], prints_seconds=True
    )


def sql_peers(query: Query, kind: str = "csv", keys: Sequence[str] = ()) -> list[Contender]:
    return [sql_peer(name, query, kind, keys) for name in ("DataFusion", "ClickHouse")]


def over_and_over(name: str, times: int, *command: str) -> Contender:
    script = f'for _ in $(seq {times}); do "$@" || exit; done > "$0"'
    return Contender(name, lambda _: ["sh", "-c", script, OUTPUT, *command])


def sort_and_join(left: str, right: str, megabytes: int) -> Contender:
    """On the first column. The two sorts run side by side, in half of the memory each."""
    sort = f"sort -t, -k1,1 -S {megabytes // 2}M --parallel {CORES} --batch-size 256"
    script = f"""export LC_ALL=C
        in_order() {{ {{ head -n 1; {sort}; }} < "$1"; }}
        join -t, --header --nocheck-order <(in_order "$1") <(in_order "$2") > "$3" """
    return Contender("sort + join", lambda _: ["bash", "-c", script, "bash", left, right, OUTPUT])


def hadoop(main_class: str, *arguments: str, source: Path | None = None) -> Contender:
    """`source` is the Java file of a class that is not Hadoop's own."""

    def command(scratch: Path) -> list[str]:
        if source:
            real_hadoop.compile_job(source)
        return real_hadoop.command(main_class, arguments, scratch)

    return Contender("Hadoop", command)


def tenon_hive(*arguments: str) -> Contender:
    program = [str(BUILD / "tenon"), "hive", *arguments]
    return Contender("tenon", lambda scratch: [*program, "--warehouse", str(scratch / "warehouse")])


def real(program: str, *arguments: str) -> Contender:
    """The real `hive` or `pig`."""
    return Contender(
        f"{program.title()} {reference.version(program)}",
        lambda scratch: reference.command(program, arguments, scratch),
    )
