"""Starts Hadoop and Spark, runs a command with their launchers on its PATH, and stops them."""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys

from bench.clusters import hadoop, spark
from bench.clusters.daemons import LIGHT_JVM, Daemons
from bench.machine import BUILD


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.clusters", description=__doc__)
    parser.add_argument("--full-speed", action="store_true", help="tasks' JVMs optimise fully")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="by default, wait for Ctrl-C")
    options = parser.parse_args()
    task_jvm = "-XX:+UseParallelGC" if options.full_speed else LIGHT_JVM
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))

    folder = BUILD / "clusters"
    shutil.rmtree(folder, ignore_errors=True)
    with Daemons(folder) as daemons:
        hadoop.start(daemons, task_jvm)
        spark.start(daemons, task_jvm)
        exports = (f"export {n}={shlex.quote(v)}\n" for n, v in daemons.environment.items())
        (folder / "environment").write_text("".join(exports))
        print(f"The clusters are up. For a shell: . {folder / 'environment'}", flush=True)
        if not options.command:
            signal.pause()
        return subprocess.call(options.command, env={**os.environ, **daemons.environment})


if __name__ == "__main__":
    sys.exit(main())
