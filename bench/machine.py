"""Where things are, and what they run on."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / os.environ.get("TENON_BUILD", "build")
CORES = len(os.sched_getaffinity(0))


def describe() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{CORES} cores of {next(models, os.uname().machine)}"
