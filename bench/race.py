"""One workload: its contenders run in turn, round after round, and their results are compared."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from bench import measure
from bench.contenders import Contender
from bench.workloads import Workload


@dataclass
class Score:
    name: str
    seconds: list[float] = field(default_factory=list)
    peak_rss: int = 0
    agrees: bool | None = None  # with tenon; None if that was not checked
    failure: str = ""
    may_fail: bool = False


@dataclass
class Outcome:
    scores: list[Score]  # tenon's first
    rows: int = 0
    output_bytes: int = 0
    floor_seconds: list[float] = field(default_factory=list)

    def speedup(self) -> tuple[float, str] | None:
        """The time of the fastest peer over tenon's, and that peer."""
        ours, *peers = self.scores
        times = [(median(peer.seconds), peer.name) for peer in peers if peer.seconds]
        if not times or not ours.seconds:
            return None
        seconds, name = min(times)
        return seconds / median(ours.seconds), name

    def is_sound(self) -> bool:
        return all(s.agrees is not False and (s.may_fail or not s.failure) for s in self.scores)


class Race:
    """Each run has a new folder, so none pays for replacing an older output."""

    def __init__(self, workload: Workload, contenders: list[Contender], data: Path) -> None:
        self.inputs = [data / name for name in workload.inputs]
        self.contenders = contenders
        self.data = data
        self.outcome = Outcome([Score(c.name, may_fail=c.may_fail) for c in contenders])
        self.our_rows: pl.DataFrame | None = None

    def run(self, rounds: int) -> Outcome:
        self.time_floor()  # brings the inputs into the page cache
        for number in range(rounds):
            for contender, score in zip(self.contenders, self.outcome.scores, strict=True):
                if not score.failure and (contender.is_timed or number == 0):
                    self.time(contender, score, is_first=number == 0)
            self.outcome.floor_seconds.append(self.time_floor())
        return self.outcome

    def time_floor(self) -> float:
        with TemporaryDirectory(dir=self.data) as scratch:
            return measure.floor(self.inputs, self.outcome.output_bytes, Path(scratch))

    def time(self, contender: Contender, score: Score, is_first: bool) -> None:
        with TemporaryDirectory(dir=self.data) as scratch:
            try:
                sample = measure.run(contender, self.data, Path(scratch))
            except measure.RunError as error:
                score.failure = str(error)
                return
            if contender.is_timed:
                score.seconds.append(sample.seconds)
                score.peak_rss = max(score.peak_rss, sample.peak_rss)
            if is_first and contender.is_compared:
                self.examine(Path(scratch) / "output", score)

    def examine(self, output: Path, score: Score) -> None:
        if score is self.outcome.scores[0]:
            self.outcome.output_bytes = sum(f.stat().st_size for f in measure.files_of(output))
            if len(self.contenders) > 1:
                self.our_rows = measure.rows_of(output)
                self.outcome.rows = len(self.our_rows)
        elif self.our_rows is not None:
            score.agrees = measure.agree(self.our_rows, measure.rows_of(output))
