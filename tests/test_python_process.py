"""The Python package in a process of its own: Ctrl-C, the end of Python, and missing libraries."""

import os
import signal
import sys

import pytest
from conftest import SANITIZED, TIME_LIMIT_S

pytestmark = pytest.mark.skipif(SANITIZED, reason="Python is not sanitized")

ENDLESS = """
import os, tenon
def tell(progress, told=[]):
    if not told:
        told.append(os.write(1, b"running\\n"))
endless = tenon.sql("SELECT sum(range % 7) AS n FROM range(1000000000000000)", progress=tell)
"""
ENDLESS_READER = """
import numpy, pyarrow, tenon
def batches():
    while True:
        yield pyarrow.record_batch({"n": numpy.arange(1000)})
reader = pyarrow.RecordBatchReader.from_batches(next(batches()).schema, batches())
"""


def python(here, script):
    return here.program([sys.executable, "-c", script])


def interrupt(here, setup, use):
    script = (
        f"{setup}\ntry:\n    {use}\nexcept KeyboardInterrupt:\n    print(*sorted(os.listdir()))"
    )
    with here.start([sys.executable, "-c", script]) as child:
        try:
            assert child.stdout.readline() == b"running\n"
            child.send_signal(signal.SIGINT)
            out, err = child.communicate(timeout=TIME_LIMIT_S)
        finally:
            child.kill()
    assert (child.returncode, err) == (0, b"")
    return out.decode().split()


@pytest.mark.parametrize(
    "use",
    [
        "endless.write('out.csv')",
        "endless.to_polars()",
        "import pyarrow; pyarrow.table(endless)",
        "tenon.sql('FROM e', e=endless, progress=tell).write('out.csv')",
    ],
)
def test_ctrl_c_stops_a_run_and_keeps_the_old_output(here, use):
    here.write({"out.csv": "old\n"})
    assert interrupt(here, ENDLESS, use) == ["out.csv"]
    assert here.read("out.csv") == "old\n"


def test_ctrl_c_ends_the_wait_for_a_pipe(here):
    os.mkfifo(here.folder / "pipe")
    assert interrupt(
        here, ENDLESS, "tenon.sql('FROM p', p='pipe', progress=tell).write('out.csv')"
    ) == ["pipe"]


def test_other_threads_run_meanwhile(here):
    os.mkfifo(here.folder / "pipe")
    script = """
import pathlib, threading, tenon
threading.Thread(target=pathlib.Path("pipe").write_text, args=["n\\n" + "1\\n" * 500_000]).start()
tenon.sql("SELECT sum(n) AS n FROM 'pipe'").write("out.csv")"""
    python(here, script)
    assert here.read("out.csv") == "n\n500000\n"


@pytest.mark.parametrize(
    "leave",
    [
        "left = tenon.sql('FROM r', r=reader).batches(); next(left)",
        "left = pyarrow.RecordBatchReader.from_stream(tenon.sql('FROM r', r=reader))",
        """import threading
running = threading.Event()
result = tenon.sql('SELECT max(n) FROM r', r=reader, progress=lambda _: running.set())
threading.excepthook = lambda _: None
threading.Thread(target=result.write, args=['out.csv'], daemon=True).start()
running.wait()""",
    ],
    ids=["iterator", "reader", "daemon thread"],
)
def test_python_ends_cleanly_amid_a_run(here, leave):
    assert python(here, ENDLESS_READER + leave).err == ""
    assert here.listing() == []


def test_it_needs_no_other_package(here):
    script = """
import sys
sys.modules.update(dict.fromkeys(["pyarrow", "pandas", "numpy"]))
import tenon
assert "polars" not in sys.modules
result = tenon.sql("SELECT 1 AS n")
assert "<td>1</td>" in result._repr_html_()
print(tenon.sql("SELECT n + 1 FROM t", t=result.to_polars()).to_polars().rows())
try:
    result.to_arrow()
except ImportError as error:
    print(error)"""
    assert python(here, script).out == "[(2,)]\nto_arrow needs pyarrow: pip install pyarrow\n"


def test_the_bar_shows_and_is_removed(here):
    script = """
import tenon._progress as p
p.QUIET_SECONDS = 0
bar = p.Bar()
bar(p.Progress(5_000_000, 20_000_000, 1234, 0))
bar.clear()"""
    _, line, blanks, rest = python(here, script).err.split("\r")
    assert line.startswith("█" * 5 + "░" * 15 + "  25%")
    assert line.endswith("5 MB read  1,234 rows")
    assert (blanks, rest) == (" " * len(line), "")


def test_a_forked_child_may_drop_its_parents_stream(here):
    script = """
import os, pyarrow, tenon
result = tenon.sql("FROM range(5000000)")
reader = pyarrow.RecordBatchReader.from_stream(result)
if not os.fork():
    try:
        reader.read_next_batch()
    except OSError as error:
        print(error)
    del reader
    print(result.head(2).to_arrow().num_rows, flush=True)
    os._exit(0)
os.wait()
print(reader.read_all().num_rows)
"""
    refusal, *counts = python(here, script).stdout.decode().splitlines()
    assert "belongs to the parent process" in refusal
    assert counts == ["2", "5000000"]
