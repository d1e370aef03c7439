"""Python's values as the library's tn_parameter."""

import numbers
from collections.abc import Sequence, Set
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import TypeAlias

Parameter: TypeAlias = (
    "bool | int | float | Decimal | str | bytes | date | time | timedelta"
    " | Sequence[Parameter] | Set[Parameter] | None"
)
Encoded: TypeAlias = "tuple[str, int, bytes, Sequence[Encoded]]"

# As in tn_parameter_type.
NULL, BOOLEAN, NUMBER, DOUBLE, VARCHAR, BLOB, DATE, TIME, TIMESTAMP, TIMESTAMPTZ = range(10)
INTERVAL, LIST = range(10, 12)


def typed_text(value: object) -> tuple[int, str] | None:
    match value:
        case None:
            return NULL, ""
        case bool():
            return BOOLEAN, "true" if value else "false"
        case str():
            return VARCHAR, value
        case numbers.Integral():
            return NUMBER, str(int(value))
        case Decimal() if value.is_finite():
            return NUMBER, format(value, "f")
        case Decimal() | numbers.Real():
            return DOUBLE, repr(float(value))
        case datetime() if value != value:  # pandas' NaT
            return NULL, ""
        case datetime() if value.utcoffset() is not None:
            return TIMESTAMPTZ, value.astimezone(UTC).isoformat()
        case datetime():
            return TIMESTAMP, value.isoformat()
        case date():
            return DATE, value.isoformat()
        case time() if value.tzinfo is None:
            return TIME, value.isoformat()
        case timedelta():
            microseconds = value.seconds * 1_000_000 + value.microseconds
            return INTERVAL, f"{value.days} days {microseconds} microseconds"
    return None


def encode(name: str, value: object) -> Encoded:
    if getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M") and hasattr(
        value, "flat"
    ):
        # NumPy would give nanoseconds as a plain integer.
        value = value.astype(f"{value.dtype.kind}8[us]").tolist()  # type: ignore[attr-defined]
    if type(value).__name__ == "NAType":  # pandas' NA
        value = None
    if scalar := typed_text(value):
        return name, scalar[0], scalar[1].encode(), ()
    if isinstance(value, bytes | bytearray | memoryview):
        return name, BLOB, bytes(value), ()
    if isinstance(value, Sequence | Set):
        return name, LIST, b"", [encode(name, item) for item in value]
    for method in ("to_pylist", "as_py", "to_list", "tolist"):  # arrays, series and their scalars
        if hasattr(value, method):
            return encode(name, getattr(value, method)())
    raise TypeError(f"the parameter {name} is a {type(value).__name__}, which SQL has no value for")
