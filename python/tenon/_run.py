"""One run of the library's job, watched from Python.

The job works on other threads. The caller's thread waits in short spells, and between them Python
handles signals, and the run passes on progress and warnings.
"""

import atexit
import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tenon import _native
from tenon._progress import Bar, Progress, is_watched
from tenon._reports import ADVICE, Audit, Error, UsageError, decode, warn

if TYPE_CHECKING:
    from tenon._native import Call

SPELL_SECONDS = 0.1
OK, INVALID, CANCELLED = 0, 2, 3  # as in tn_status

ProgressOption = bool | Callable[[Progress], object] | None


class Reports:
    """What a job has to tell once it has ended."""

    def __init__(self, job: _native.Job) -> None:
        self._stats, self._audit, self.plan, self.is_copy = job.reports()

    @property
    def stats(self) -> dict[str, Any]:
        import json

        stats: dict[str, Any] = json.loads(self._stats)
        return stats

    @property
    def audit(self) -> Audit | None:
        return Audit(self.stats["joins"], decode(self._audit)) if self._audit else None


def error_of(job: _native.Job, status: int) -> Error:
    message, file, line, column, character = job.error()
    error = (UsageError if status == INVALID else Error)(decode(message))
    error.file = os.fsdecode(file) if file else None
    error.line = line or None
    error.column = decode(column) if column else character or None
    error.audit = Reports(job).audit
    for words, advice in ADVICE.items():
        if words in str(error):
            error.add_note(advice)
    return error


class Run:
    """Whoever makes one must close it. It is also the source of `_native.export_stream`."""

    def __init__(
        self,
        settings: dict[str, object],
        progress: ProgressOption,
        on_success: Callable[[Reports], None],
    ) -> None:
        self.failure: BaseException | None = None
        self._feeders: list[Run] = []  # the runs of results that are its inputs
        self._job: _native.Job | None = _native.Job(settings)
        self._lock = threading.RLock()  # held for each call of the job but `cancel`
        self._on_success = on_success
        self._is_quiet = bool(settings.get("quiet"))
        self._notice_count = 0
        self._has_ended = False
        shows_bar = progress is True or (progress is None and is_watched())
        self._bar = Bar() if shows_bar else None
        self._progress = progress if callable(progress) else self._bar
        _open_runs.add(self)

    @property
    def job(self) -> _native.Job:
        if self._job is None:
            raise self.failure or Error("this stream is closed")
        return self._job

    def feed_from(self, path: str, feeder: "Run") -> None:
        """Makes another run's stream an input. From now on only this run shows progress."""
        self._feeders.append(feeder)
        feeder._progress = None
        if feeder._bar:
            feeder._bar.clear()
        self.job.add_input(path, _native.export_stream(feeder, False), False)

    def perform(self, call: "Call", options: dict[str, object], streams: bool) -> None:
        """Returns when the run has ended or, with `streams`, when its first rows are ready."""
        outcome: list[int | Exception] = []
        done = threading.Event()

        def work() -> None:
            try:
                with self._lock:
                    outcome.append(self.job.run(call, options, streams))
            except Exception as error:
                outcome.append(error)
            done.set()

        threading.Thread(target=work, name="tenon", daemon=True).start()
        while not done.wait(SPELL_SECONDS):
            self._report()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        if streams and outcome[0] == OK:
            self.get_schema(0)
        else:
            self._conclude(outcome[0])
            self.close()

    def get_schema(self, address: int) -> None:
        if not self._read(lambda job: job.get_schema(address)):
            raise Error("this stream is closed")

    def get_next(self, address: int) -> None:
        if not self._has_ended:
            self._read(lambda job: job.get_next(address))

    def _read(self, call: Callable[[_native.Job], bool]) -> bool:
        try:
            with self._lock:
                while not self.job.await_batch(SPELL_SECONDS):
                    self._report()
                if call(self.job):
                    self._report()
                    return True
                self._conclude(self.job.finish())
                return False
        except BaseException as failure:
            self.failure = failure
            self.close()
            raise

    def _report(self) -> None:
        while not self._is_quiet and (notice := self.job.notice(self._notice_count)) is not None:
            self._notice_count += 1
            if self._bar:
                self._bar.clear()
            warn(notice)
        if self._progress:
            read, size, rows, spilled = self.job.progress()
            self._progress(Progress(read, size if size >= 0 else None, rows, spilled))

    def _conclude(self, status: int) -> None:
        self._report()
        if status != OK:
            causes = (feeder.failure for feeder in self._feeders if feeder.failure)
            raise next(causes, None) or error_of(self.job, status)
        self._has_ended = True
        self._on_success(Reports(self.job))
        if self._bar:
            self._bar.clear()

    def cancel(self) -> None:
        if job := self._job:
            job.cancel()
        for feeder in self._feeders:
            feeder.cancel()

    def close(self) -> None:
        """Stops the job, and waits until it has removed its files and released its inputs."""
        self.cancel()
        with self._lock:
            self._job = None
        for feeder in self._feeders:
            feeder.close()
        if self._bar:
            self._bar.clear()

    def abandon(self) -> None:
        """In the child of a fork, which has none of the job's threads."""
        self.failure = Error("this stream belongs to the parent process; use the result again")
        self._lock = threading.RLock()
        self._job = self._bar = None


_open_runs: weakref.WeakSet[Run] = weakref.WeakSet()


@atexit.register
def _close_open_runs() -> None:
    """A job's thread that asked for the GIL once Python is ending would never get it."""
    for run in list(_open_runs):
        run.close()


def _abandon_open_runs() -> None:
    for run in _open_runs:
        run.abandon()
    _open_runs.clear()


os.register_at_fork(after_in_child=_abandon_open_runs)
