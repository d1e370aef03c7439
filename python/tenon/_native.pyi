from typing import Literal, Protocol, TypeAlias, final

Call: TypeAlias = Literal["join", "diff", "query", "check"]

version: str

@final
class Job:
    """A tn_job. The dicts hold fields of the library's structs, with bytes for their texts."""

    def __new__(cls, settings: dict[str, object], /) -> Job: ...
    def add_input(self, path: str, capsule: object, is_in_memory: bool, /) -> None: ...
    def run(self, call: Call, options: dict[str, object], streams: bool, /) -> int:
        """Gives a tn_status. With `streams`, it returns once the job is planned.

        The option `durations` calls tn_job_give_durations.
        """
    def await_batch(self, seconds: float, /) -> bool: ...
    def get_schema(self, address: int, /) -> bool:
        """Fills an ArrowSchema, or with 0 only tells whether there is one."""
    def get_next(self, address: int, /) -> bool:
        """Fills an ArrowArray. False at the end of the stream, and on failure."""
    def cancel(self) -> None: ...
    def finish(self) -> int:
        """Once the stream has ended or failed, gives the run's tn_status."""
    def progress(self) -> tuple[int, int, int, int]:
        """A tn_job_progress, with -1 for an unknown size."""
    def notice(self, index: int, /) -> bytes | None: ...
    def error(self) -> tuple[bytes, bytes | None, int, bytes | None, int]:
        """The message, and the fields of tn_error_place."""
    def reports(self) -> tuple[bytes, bytes, bytes, bool]:
        """The statistics, the audit, the plan, and whether a checked query is a COPY."""

class _Source(Protocol):
    failure: BaseException | None

    def get_schema(self, address: int, /) -> None: ...
    def get_next(self, address: int, /) -> None: ...
    def close(self) -> None: ...

def export_stream(source: _Source, is_owned: bool, /) -> object:
    """The capsule of an ArrowArrayStream, which keeps what `source` raises in its `failure`.

    With `is_owned`, a failure looks like the end of the stream, and the caller must raise it.
    """
