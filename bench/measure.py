"""One timed run, and what its output holds."""

import mmap
import os
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import polars.selectors as cs
import pyarrow.orc
from polars.testing import assert_frame_equal

from bench.contenders import OUTPUT, Contender
from bench.machine import CORES

BLOCK = 1 << 20


class RunError(Exception):
    pass


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_rss: int  # of the largest process, in bytes


def warm_memory(size: int) -> None:
    """Touches that much, and frees it for the next run.

    The host of a virtual machine may take back memory that has lain unused, and then needs seconds
    to supply each gigabyte. Whichever program ran after a pause would pay for that.
    """
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, size, mmap.PAGESIZE):
            memory[offset] = 1


def run(contender: Contender, data: Path, scratch: Path) -> Sample:
    """Writes `scratch/output`. GNU time gives the peak: a child of ours would inherit our own."""
    output, peak = scratch / "output", scratch / "peak"
    command = [word.replace(OUTPUT, str(output)) for word in contender.command(scratch)]
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "--format=%M", f"--output={peak}", *command],
        cwd=data,
        env={**os.environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RunError(done.stderr.strip()[-1000:] or f"exit status {done.returncode}")
    if contender.prints_seconds:
        seconds = float(done.stdout)
    return Sample(seconds, int(peak.read_text()) * 1024)


def files_of(output: Path) -> list[Path]:
    return sorted(output.glob("[!._]*")) if output.is_dir() else [output]


def typed_rows(output: Path) -> pl.LazyFrame | None:
    """Of a Parquet or ORC file. Programs differ in their names and types for the same numbers."""
    if not output.is_file():  # a glob
        return None
    with output.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        rows = pl.scan_parquet(output)
    elif magic.startswith(b"ORC"):
        rows = pl.DataFrame(pyarrow.orc.read_table(output)).lazy()
    else:
        return None
    rows = rows.with_columns(cs.numeric().cast(pl.Float64).round(6))
    return rows.rename({name: str(n) for n, name in enumerate(rows.collect_schema())})


def digest_of(output: Path) -> pl.DataFrame:
    """The number of rows, and a sum of their hashes, which is the same in any order.

    The columns of a file go by position. A folder has Hadoop's part files, and a line must be in
    the right one.
    """
    if output.is_dir():
        files = enumerate(files_of(output))
        rows = pl.concat(pl.scan_lines(path).with_columns(part=n) for n, path in files)
    elif (typed := typed_rows(output)) is not None:
        rows = typed
    else:
        rows = pl.scan_csv(output, has_header=False, skip_rows=1, infer_schema=False)
    hashes = rows.select(pl.struct(pl.all()).hash().alias("hash"))
    return hashes.select(pl.len(), pl.col("hash").sum()).collect(engine="streaming")


def ordered_digest_of(output: Path) -> pl.DataFrame:
    """The same for a CSV file whose order matters."""
    rows = pl.scan_csv(output, infer_schema=False).with_row_index()
    return rows.select(pl.struct(pl.all()).hash().sum()).collect()


def rows_of(output: Path) -> pl.DataFrame:
    """The rows of a CSV file in a fixed order, with numbers last: their last digits may differ."""
    rows = pl.scan_csv(output, infer_schema_length=None)
    rows = rows.select(~cs.numeric(), cs.numeric().cast(pl.Float64))
    return rows.sort(pl.all()).collect(engine="streaming")


def agree(ours: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    try:
        # DataFusion cuts a mean of decimals short after six places.
        assert_frame_equal(ours, theirs, rel_tol=1e-9, abs_tol=1e-6)
    except AssertionError:
        return False
    return True


def floor(inputs: Sequence[Path], output_size: int, scratch: Path) -> float:
    """The seconds that all cores take just to read the inputs and write that many bytes."""

    def move_share(core: int) -> None:
        block = bytearray(BLOCK)
        for path in inputs:
            with path.open("rb") as file:
                for offset in range(core * BLOCK, path.stat().st_size, CORES * BLOCK):
                    os.preadv(file.fileno(), [block], offset)
        for offset in range(core * BLOCK, output_size, CORES * BLOCK):
            os.pwrite(output.fileno(), block, offset)

    start = time.perf_counter()
    with (scratch / "output").open("wb") as output, ThreadPoolExecutor(CORES) as threads:
        list(threads.map(move_share, range(CORES)))
    return time.perf_counter() - start
