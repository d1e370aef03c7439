"""The programs that are timed. Each runs in the data folder."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import hadoop as real_hadoop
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


def built(program: str, *arguments: str) -> Contender:
    """A program of the build folder, such as `tenon` or `examples/NAME`."""
    return Contender("tenon", lambda _: [str(BUILD / program), *arguments])


def tenon(*arguments: str) -> Contender:
    return built("tenon", *arguments, "--quiet", "-o", OUTPUT)


def duckdb(query: str, memory: str = "") -> Contender:
    peer = [sys.executable, str(BENCH / "duckdb_peer.py"), query, OUTPUT]
    return Contender(
        "DuckDB",
        lambda scratch: [*peer, str(scratch), memory],
        prints_seconds=True,
        may_fail=bool(memory) or "read_avro" in query,
    )


def polars(query: str, *arguments: str) -> Contender:
    peer = [sys.executable, str(BENCH / "polars_peer.py"), OUTPUT, query, *arguments]
    return Contender("Polars", lambda _: peer, prints_seconds=True)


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
