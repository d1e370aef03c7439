"""One workload: its contenders run in turn, round after round, and their results are compared."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from bench import data, measure
from bench.contenders import Contender
from bench.results import Outcome, Score
from bench.workloads import Workload


@dataclass(frozen=True)
class Rules:
    data: Path
    scale: float
    seed: int
    repeats: int
    patience: float  # a program that has used this many seconds is not run again
    tenon_only: bool


class Race:
    """Each run has a new folder, so none pays for replacing an older output."""

    def __init__(self, workload: Workload, rules: Rules) -> None:
        self.workload = workload
        self.rules = rules
        self.contenders = [workload.tenon, *([] if rules.tenon_only else workload.peers)]
        scores = [Score(c.name, may_fail=c.may_fail) for c in self.contenders]
        self.outcome = Outcome(workload.summary, scores)
        self.our_rows: pl.DataFrame | None = None

    def scale(self, contender: Contender) -> float:
        return self.rules.scale * self.workload.scale * contender.scale

    def folder(self, contender: Contender) -> Path:
        return self.rules.data / f"scale-{self.scale(contender):g}-seed-{self.rules.seed}"

    def inputs(self, contender: Contender) -> list[Path]:
        """Makes them, the first time."""
        folder = self.folder(contender)
        names = contender.other_inputs or self.workload.inputs
        data.provide(folder, names, data.Dice(self.scale(contender), self.rules.seed))
        return [folder / name for name in names]

    def run(self) -> Outcome:
        with self.workload.serve(self.inputs(self.workload.tenon)):
            return self.run_rounds()

    def run_rounds(self) -> Outcome:
        for inputs in {tuple(self.inputs(contender)) for contender in self.contenders}:
            self.time_floor(list(inputs))  # brings them into the page cache
        for number in range(self.rules.repeats):
            for contender, score in zip(self.contenders, self.outcome.scores, strict=True):
                is_worth_repeating = score.seconds and sum(score.seconds) < self.rules.patience
                if number == 0 or (is_worth_repeating and not score.failure):
                    self.time(contender, score, is_first=number == 0)
            if self.workload.has_floor:
                self.outcome.floor_seconds.append(self.time_floor(self.inputs(self.workload.tenon)))
        return self.outcome

    def time_floor(self, inputs: list[Path]) -> float:
        with TemporaryDirectory(dir=self.rules.data) as scratch:
            return measure.floor(inputs, self.outcome.output_bytes, Path(scratch))

    def time(self, contender: Contender, score: Score, is_first: bool) -> None:
        if self.rules.scale >= 1:
            measure.warm_memory(score.peak_rss + (2 << 30))  # and room for the files that it writes
        with TemporaryDirectory(dir=self.rules.data) as scratch:
            try:
                sample = measure.run(contender, self.folder(contender), Path(scratch))
            except measure.RunError as error:
                score.failure = str(error)
                return
            if contender.is_timed:
                score.seconds.append(sample.seconds * contender.times)
                score.peak_rss = max(score.peak_rss, sample.peak_rss)
            if is_first and contender.is_compared:
                self.examine(Path(scratch) / "output", score)

    def examine(self, output: Path, score: Score) -> None:
        usual = measure.rows_of if self.workload.has_fractions else measure.digest_of
        read = self.workload.digest or usual
        if score is self.outcome.scores[0]:
            self.outcome.output_bytes = sum(f.stat().st_size for f in measure.files_of(output))
            if any(peer.is_compared for peer in self.contenders[1:]):
                self.our_rows = read(output)
        elif self.our_rows is not None:
            score.agrees = measure.agree(self.our_rows, read(output))
