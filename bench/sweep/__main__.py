"""Times each function, format, feature and interface beside DuckDB, and lists the worst first."""

import argparse
import fnmatch
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.machine import BUILD
from bench.sweep import cases, functions, timing

TINY_ROWS, LARGE_ROWS = 100, 2_000_000


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float
    peer_seconds: float  # 0 if there is no peer

    def ratio(self) -> float:
        return self.seconds / self.peer_seconds if self.peer_seconds else 0

    def line(self) -> str:
        peer = f"{self.ratio():6.2f} {self.peer_seconds * 1000:9.1f}" if self.ratio() else ""
        return f"{peer:16} {self.seconds * 1000:9.1f}  {self.name}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.sweep", description=__doc__)
    add = parser.add_argument
    add("work", nargs="*", default=["*"], help="starts of names, such as sql or '*function/reg'")
    add("--scale", type=float, default=1, help=f"a factor for the {LARGE_ROWS:,} large rows")
    add("--size", choices=("tiny", "large"), help="by default both")
    add("--cpu", action="store_true", help="compare processor time, as on a busy machine")
    add("--repeats", type=int, default=3, help="the least time of so many runs counts")
    add("--seed", type=int, default=1)
    add("--data", type=Path, default=BUILD / "sweep", help="where inputs are kept")
    return parser.parse_args()


def enter(data: Path, rows: int, seed: int) -> None:
    folder = data / f"rows-{rows}-seed-{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    timing.write_inputs(cases.TENON, rows, seed)
    Path("totals.sql").write_text(cases.copy(cases.TOTALS))


def measure(case: timing.Case, size: str, timer: timing.Timer) -> Result:
    """tenon's time is that of its process. DuckDB's includes connecting only on the tiny input."""
    database = timing.connect() if size == "large" else None
    started = time.perf_counter()
    own = timer.least(partial(timing.run_tenon, case))
    patience = 1 + 2 * (time.perf_counter() - started)  # by then the peer has clearly lost
    peer = case.peer and timer.least(partial(timing.run_peer, case, database, patience))
    return Result(f"{case.name}, {size}", own, peer or 0)


def main() -> int:
    options = parse_arguments()
    data = options.data.resolve()
    wanted = re.compile("|".join(fnmatch.translate(f"{start}*") for start in options.work))
    timer = timing.Timer(timing.cpu_seconds if options.cpu else time.perf_counter, options.repeats)
    enter(data, TINY_ROWS, options.seed)
    chosen = [case for case in cases.fixed() if wanted.match(case.name)]
    chosen += functions.find(wanted)
    sizes = {"tiny": TINY_ROWS, "large": int(LARGE_ROWS * options.scale)}
    results, failures = [], []
    for size in [options.size] if options.size else sizes:
        enter(data, sizes[size], options.seed)
        for case in chosen:
            try:
                results.append(measure(case, size, timer))
                print(results[-1].line(), file=sys.stderr, flush=True)
            except subprocess.CalledProcessError as error:
                failures.append(f"{case.name}, {size}: {error.stderr.decode().strip()[:300]}")
    results.sort(key=lambda result: (result.ratio(), result.seconds), reverse=True)
    print(" ratio DuckDB ms  tenon ms", *map(Result.line, results), *failures, sep="\n")
    slower = sum(result.ratio() > 1 for result in results)
    print(f"{len(results)} timed, {slower} slower than DuckDB, {len(failures)} failed")
    return bool(failures) or not results


if __name__ == "__main__":
    sys.exit(main())
