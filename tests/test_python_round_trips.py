"""Property tests: values of every type come back from tenon as they went, through each library.

Tables are sliced, and their buffers are copies of the exact size, so that AddressSanitizer sees a
read past their ends.
"""

import ctypes
import weakref
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROUNDS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from python_package import tenon

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]

MOMENTS = st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1))
SECONDS = MOMENTS.map(lambda moment: moment.replace(microsecond=0))


def integers(kind):
    least = -(1 << kind.bit_width - 1) if pa.types.is_signed_integer(kind) else 0
    return st.integers(least, least + (1 << kind.bit_width) - 1)


def decimals(digits, places):
    return st.integers(1 - 10**digits, 10**digits - 1).map(
        lambda units: Decimal(f"{units}e-{places}")
    )


def nullable(values):
    return st.none() | values


SHORT_INTEGERS = nullable(st.integers(-9, 9))
WHOLE = [
    pa.int8(),
    pa.int16(),
    pa.int32(),
    pa.int64(),
    pa.uint8(),
    pa.uint16(),
    pa.uint32(),
    pa.uint64(),
]
VALUES = {
    pa.null(): st.none(),
    pa.bool_(): st.booleans(),
    **{kind: integers(kind) for kind in WHOLE},
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.decimal128(9, 2): decimals(9, 2),
    pa.decimal128(38, 10): decimals(38, 10),
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], st.text(max_size=40)),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], st.binary(max_size=40)),
    pa.binary(3): st.binary(min_size=3, max_size=3),
    pa.dictionary(pa.int8(), pa.string()): st.sampled_from(["", " a", "007"]),
    **dict.fromkeys([pa.date32(), pa.date64()], MOMENTS.map(datetime.date)),
    pa.time32("s"): SECONDS.map(datetime.time),
    pa.time64("us"): MOMENTS.map(datetime.time),
    pa.timestamp("s"): SECONDS,
    pa.timestamp("us"): MOMENTS,
    pa.timestamp("ns"): MOMENTS,
    pa.timestamp("ms", "Asia/Tokyo"): SECONDS.map(lambda moment: moment.replace(tzinfo=UTC)),
    pa.duration("us"): st.timedeltas(timedelta(days=-9999), timedelta(days=9999)),
    pa.list_(pa.int32()): st.lists(SHORT_INTEGERS, max_size=4),
    pa.large_list(pa.list_(pa.string())): st.lists(
        nullable(st.lists(st.text(max_size=3), max_size=2)), max_size=3
    ),
    pa.list_(pa.int64(), 2): st.lists(SHORT_INTEGERS, min_size=2, max_size=2),
    pa.struct({"n": pa.int64(), "s": pa.string()}): st.fixed_dictionaries(
        {"n": SHORT_INTEGERS, "s": nullable(st.text(max_size=3))}
    ),
    pa.map_(pa.string(), pa.int64()): st.dictionaries(
        st.text(max_size=2), SHORT_INTEGERS, max_size=3
    ).map(lambda entries: list(entries.items())),
}


class Memory:
    def __init__(self, data):
        self.address = libc.malloc(len(data))
        ctypes.memmove(self.address, data, len(data))
        weakref.finalize(self, libc.free, self.address)


def exact_copy(buffer):
    if not buffer:
        return buffer
    memory = Memory(buffer.to_pybytes())
    return pa.foreign_buffer(memory.address, buffer.size, memory)


def unpadded(array):
    kind = array.type
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(unpadded(array.indices), unpadded(array.dictionary))
    if pa.types.is_struct(kind):
        children = [unpadded(array.field(i)) for i in range(kind.num_fields)]
    else:
        children = [unpadded(array.values)] if kind.num_fields else None
    own = array.buffers()[: kind.num_buffers] if children else array.buffers()
    return pa.Array.from_buffers(kind, len(array), [exact_copy(b) for b in own], children=children)


def comparable(values):
    """NaN equals itself here, and -0.0 is not 0.0."""
    return [value.hex() if isinstance(value, float) else value for value in values]


@pytest.mark.parametrize("kind", VALUES, ids=str)
@settings(
    max_examples=5 * ROUNDS,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_values_come_back(kind, data):
    values = data.draw(st.lists(nullable(VALUES[kind]), min_size=12, max_size=24))
    start = data.draw(st.integers(0, len(values)))
    cut = data.draw(st.integers(start, len(values)))
    whole = pa.table({"i": range(len(values)), "v": unpadded(pa.array(values, kind))})
    table = pa.concat_tables([whole[start:cut], whole[cut:]])
    wanted = comparable(values[start:])

    def joined(source):
        return tenon.sql("SELECT u.v FROM t JOIN t AS u USING (i) ORDER BY i", t=source)

    assert comparable(joined(table).to_arrow()["v"].to_pylist()) == wanted
    frame = joined(table.to_pandas(types_mapper=pd.ArrowDtype)).to_pandas(
        types_mapper=pd.ArrowDtype
    )
    assert comparable(pa.table(frame)["v"].to_pylist()) == wanted
    frame = pl.DataFrame(whole)[start:]
    if kind == pa.date64():  # which Polars takes for a timestamp
        frame = frame.cast({"v": pl.Date})
    assert comparable(joined(frame).to_polars()["v"].to_list()) == comparable(frame["v"].to_list())
