"""How far a run has come, and the bar that shows it."""

import sys
import time
from typing import NamedTuple

QUIET_SECONDS = 1
BAR_CELLS = 20


class Progress(NamedTuple):
    bytes_read: int
    bytes_in_all: int | None
    """None if an input is a pipe or a stream."""
    rows_out: int
    spilled_bytes: int


def is_watched() -> bool:
    """Whether standard error is a terminal, or the cell of a notebook."""
    stream = sys.stderr
    return stream is not None and (
        type(stream).__module__.startswith("ipykernel") or stream.isatty()
    )


class Bar:
    """A line on standard error, for a run that lasts. `clear` removes it."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._width = 0

    def __call__(self, now: Progress) -> None:
        seconds = time.monotonic() - self._started
        if seconds < QUIET_SECONDS:
            return
        line = f"{seconds:.0f} s  {now.bytes_read / 1e6:,.0f} MB read  {now.rows_out:,} rows"
        if now.bytes_in_all and now.bytes_read < now.bytes_in_all:
            share = now.bytes_read / now.bytes_in_all
            line = f"{'█' * round(share * BAR_CELLS):░<{BAR_CELLS}} {share:4.0%}  {line}"
        if sys.stderr.isatty():
            import shutil

            line = line[: shutil.get_terminal_size().columns - 1]
        self._draw(line, "")

    def clear(self) -> None:
        if self._width:
            self._draw("", "\r")

    def _draw(self, line: str, end: str) -> None:
        print("\r" + line.ljust(self._width), end=end, file=sys.stderr, flush=True)
        self._width = len(line)
