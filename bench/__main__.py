"""Times tenon and its peers on the same files, and checks that their results agree."""

import argparse
import json
import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from statistics import median

from bench import data, machine
from bench.race import Outcome, Race, Score
from bench.workloads import WORKLOADS

MB = 1 << 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("work", nargs="*", help=f"any of {', '.join(WORKLOADS)}; by default all")
    add("--scale", type=float, default=1, help="a factor for the numbers of rows")
    add("--repeats", type=int, default=3, help="timed runs of each program")
    add("--seed", type=int, default=1)
    add("--data", type=Path, default=machine.BUILD / "bench", help="where inputs are kept")
    add("--json", type=Path, default=machine.BUILD / "bench.json", help="where results go")
    add("--tenon-only", action="store_true", help="run no peers, and so check no results")
    options = parser.parse_args()
    if unknown := [name for name in options.work if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}; there are {', '.join(WORKLOADS)}")
    if options.scale <= 0 or options.repeats < 1:
        parser.error("--scale and --repeats must be above 0")
    return options


def show_score(score: Score) -> str:
    if score.failure:
        return f"{'did not run' if score.may_fail else 'FAILED'}: {score.failure}"
    verdict = {None: "", True: "agrees", False: "GIVES ANOTHER RESULT"}[score.agrees]
    if not score.seconds:
        return f"{'not timed':>9}{'':30}{verdict}"
    spread = f"({min(score.seconds):.2f}-{max(score.seconds):.2f})"
    return f"{median(score.seconds):7.2f} s  {spread:15}{score.peak_rss / MB:7.0f} MB   {verdict}"


def show(outcome: Outcome) -> None:
    for score in outcome.scores:
        print(f"  {score.name:14}{show_score(score)}".rstrip())
    floor = median(outcome.floor_seconds)
    print(f"  {'floor':14}{floor:7.2f} s  to read, and write {outcome.output_bytes / MB:.0f} MB")
    if speedup := outcome.speedup():
        print(f"  tenon is {speedup[0]:.2f} times as fast as {speedup[1]}")


def main() -> int:
    options = parse_arguments()
    folder = options.data.resolve() / f"scale-{options.scale:g}-seed-{options.seed}"
    setting = {
        "machine": machine.describe(),
        "duckdb": version("duckdb"),
        "polars": version("polars"),
        **{name: getattr(options, name) for name in ("scale", "seed", "repeats")},
    }
    print(", ".join(f"{name}: {value}" for name, value in setting.items()))
    print("Median wall time, its range, and the peak RSS of the largest process.")

    results = {}
    is_sound = True
    for name in options.work or WORKLOADS:
        workload = WORKLOADS[name]
        print(f"\n{name}: {workload.summary}", flush=True)
        contenders = [workload.tenon, *([] if options.tenon_only else workload.peers)]
        files = workload.inputs + [file for c in contenders for file in c.also_reads]
        data.provide(folder, files, data.Dice(options.scale, options.seed))
        outcome = Race(workload, contenders, folder).run(options.repeats)
        show(outcome)
        is_sound &= outcome.is_sound()
        results[name] = {**asdict(outcome), "speedup": outcome.speedup()}
        options.json.write_text(json.dumps({**setting, "workloads": results}, indent=2) + "\n")
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
