"""Arrow's rarer types and encodings, arrays that are sliced at every level, and malformed ones.

Each buffer is a copy of the exact size, and some are unaligned, so that the sanitizers see any read
that relies on padding or alignment.
"""

import ctypes
import random
import weakref
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from conftest import ROUNDS
from python_package import rows, tenon

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]


class Allocation:
    def __init__(self, size):
        self.address = libc.malloc(size)
        weakref.finalize(self, libc.free, self.address)


def exact(data, lead=0):
    """A buffer that ends where its allocation does, and starts `lead` bytes into it."""
    data = bytes(data)
    memory = Allocation(len(data) + lead)
    ctypes.memmove(memory.address + lead, data, len(data))
    return pa.foreign_buffer(memory.address + lead, len(data), memory)


def leaves(r):
    """For each type: how to make a value, and what tenon gives for it if that differs."""

    def text():
        return "".join(r.choices('ab é漢"\\\n', k=r.choice([0, 1, 5, 12, 13, 90])))

    def decimal(digits, places):
        return lambda: Decimal(
            f"{r.randrange(10 ** r.randint(1, digits)) * r.choice([1, -1])}e{-places}"
        )

    def moment(unit):
        return lambda: datetime(1970, 1, 1) + r.randrange(-(10**9), 10**9) * unit

    second, milli, micro = (timedelta(microseconds=n) for n in (10**6, 10**3, 1))
    return {
        pa.null(): lambda: None,
        pa.bool_(): lambda: r.random() < 0.5,
        pa.int8(): lambda: r.randrange(-128, 128),
        pa.uint16(): lambda: r.randrange(1 << 16),
        pa.uint32(): lambda: r.randrange(1 << 32),
        pa.int64(): lambda: r.randrange(-(1 << 63), 1 << 63),
        pa.uint64(): lambda: r.randrange(1 << r.choice([8, 64])),
        pa.float16(): lambda: r.randrange(-2048, 2048) / 16,
        pa.float32(): lambda: float(np.float32(r.random())),
        pa.float64(): lambda: r.choice([r.random(), float("inf"), 1e300]),
        pa.decimal32(9, 2): decimal(9, 2),
        pa.decimal64(18, 18): decimal(18, 18),
        pa.decimal128(38, 3): decimal(38, 3),
        pa.decimal128(5, -3): decimal(5, -3),
        pa.decimal256(30, 4): decimal(30, 4),
        **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], text),
        **dict.fromkeys(
            [pa.binary(), pa.large_binary(), pa.binary_view()], lambda: r.randbytes(r.randrange(30))
        ),
        pa.binary(5): lambda: r.randbytes(5),
        **dict.fromkeys([pa.date32(), pa.date64()], lambda: moment(second)().date()),
        pa.time32("s"): lambda: moment(second)().time(),
        pa.time32("ms"): lambda: moment(milli)().time(),
        pa.time64("ns"): lambda: moment(micro)().time(),
        pa.timestamp("s"): moment(second),
        pa.timestamp("ms"): moment(milli),
        pa.timestamp("ns"): moment(micro),
        pa.duration("s"): lambda: r.randrange(-(10**9), 10**9) * second,
        pa.duration("ns"): lambda: r.randrange(-(10**12), 10**12) * micro,
        pa.month_day_nano_interval(): lambda: pa.MonthDayNano(
            [r.randrange(-99, 99), r.randrange(99), r.randrange(10**9) * 1000]
        ),
    }


class Arrays:
    """Makes random arrays, each with the values that it stands for."""

    def __init__(self, seed):
        self.r = random.Random(seed)
        self.leaves = leaves(self.r)

    def buffer(self, data):
        return None if data is None else exact(data, self.r.choice([0, 0, 1, 3]))

    def numbers(self, values, kind):
        return self.buffer(np.array(values, kind.to_pandas_dtype()).tobytes())

    def mask(self, values):
        """A bitmap, and the values with its NULLs."""
        share = self.r.choice([0, 0.3])
        valid = [self.r.random() >= share for _ in values]
        bits = self.buffer(np.packbits(np.array(valid, bool), bitorder="little").tobytes())
        return bits, [value if keep else None for value, keep in zip(values, valid, strict=True)]

    def leaf(self, count, kind):
        share = self.r.choice([0, 0.3])
        values = [self.leaves[kind]() if self.r.random() >= share else None for _ in range(count)]
        buffers = [self.buffer(buffer) for buffer in pa.array(values, kind).buffers()]
        return pa.Array.from_buffers(kind, count, buffers), values

    def struct(self, count, inner):
        (a, xs), (b, ys) = inner(count), self.make(count, 0)
        bits, values = self.mask([{"a": x, "b": y} for x, y in zip(xs, ys, strict=True)])
        kind = pa.struct({"a": a.type, "b": b.type})
        return pa.Array.from_buffers(kind, count, [bits], children=[a, b]), values

    def list(self, count, inner):
        ends = np.cumsum([self.r.randrange(4) for _ in range(count + 1)])
        child, items = inner(int(ends[-1]))
        bits, values = self.mask([items[ends[i] : ends[i + 1]] for i in range(count)])
        make, width = self.r.choice([(pa.list_, pa.int32()), (pa.large_list, pa.int64())])
        buffers = [bits, self.numbers(ends, width)]
        return pa.Array.from_buffers(make(child.type), count, buffers, children=[child]), values

    def fixed_list(self, count, inner):
        child, items = inner(2 * count)
        bits, values = self.mask([items[2 * i : 2 * i + 2] for i in range(count)])
        return pa.Array.from_buffers(
            pa.list_(child.type, 2), count, [bits], children=[child]
        ), values

    def list_view(self, count, inner):
        child, items = inner(9)
        spans = [(self.r.randrange(7), self.r.randrange(4)) for _ in range(count)]
        bits, values = self.mask([items[start : start + size] for start, size in spans])
        make, width = self.r.choice([(pa.list_view, pa.int32()), (pa.large_list_view, pa.int64())])
        buffers = [bits, *(self.numbers([span[i] for span in spans], width) for i in (0, 1))]
        return pa.Array.from_buffers(make(child.type), count, buffers, children=[child]), values

    def map(self, count, inner):
        child, items = inner(2 * count)
        keys = pa.array(["k", "l"] * count, pa.string())
        entries = pa.StructArray.from_arrays(
            [keys, child], fields=[pa.field("key", keys.type, False), pa.field("value", child.type)]
        )
        bits, values = self.mask(
            [[("k", items[2 * i]), ("l", items[2 * i + 1])] for i in range(count)]
        )
        buffers = [bits, self.numbers(range(0, 2 * count + 1, 2), pa.int32())]
        kind = pa.map_(keys.type, child.type)
        return pa.Array.from_buffers(kind, count, buffers, children=[entries]), values

    def dictionary(self, count, inner):
        entries, meanings = inner(self.r.choice([1, 5, 120]))
        codes = [self.r.randrange(len(entries)) for _ in range(count)]
        bits, values = self.mask([meanings[code] for code in codes])
        width = self.r.choice([pa.int8(), pa.uint16(), pa.int32(), pa.uint64()])
        indices = pa.Array.from_buffers(width, count, [bits, self.numbers(codes, width)])
        return pa.DictionaryArray.from_arrays(indices, entries, safe=False), values

    def runs(self, count, inner):
        ends = sorted({count + 1, *(self.r.randint(1, count + 1) for _ in range(count // 3))})
        child, meanings = inner(len(ends))
        if pa.types.is_run_end_encoded(child.type) or pa.types.is_dictionary(child.type):
            return inner(count)  # which pyarrow cannot nest
        values = [meanings[np.searchsorted(ends, row, "right")] for row in range(count)]
        ends = pa.array(ends, self.r.choice([pa.int32(), pa.int64()]))
        return pa.RunEndEncodedArray.from_arrays(ends, child)[:count], values

    def make(self, count, depth, kind=None):
        lead, trail = self.r.choice([0, 1, 11]), self.r.choice([0, 0, 2])
        kind = kind or self.r.choice(list(self.leaves))
        shapes = [self.struct, self.list, self.fixed_list, self.list_view, self.map]
        shape = self.r.choice([*shapes, self.dictionary, self.runs])
        total = lead + count + trail
        array, values = (
            shape(total, lambda size: self.make(size, depth - 1, kind))
            if depth
            else self.leaf(total, kind)
        )
        return array.slice(lead, count), values[lead : lead + count]


KINDS = list(leaves(None))


@pytest.mark.parametrize("seed", range(len(KINDS) * ROUNDS))
def test_random_arrays_come_back(seed):
    arrays = Arrays(seed)
    count = 2100 if seed % 8 == 7 else 70
    made = [arrays.make(count, depth, KINDS[seed % len(KINDS)]) for depth in (0, 1, 1, 2, 3)]
    columns = {f"c{i}": array for i, (array, _) in enumerate(made)}
    batch = pa.record_batch({"i": range(count), **columns})
    table = pa.Table.from_batches([batch[3:40], batch[:0], batch[40:]])
    stream = pa.RecordBatchReader.from_batches(batch.schema, [batch[3:9], batch[9:20], batch[20:]])
    joined = "SELECT u.* FROM t JOIN t u USING (i) ORDER BY i"
    for query, source in ("FROM t", table), (joined, table), (joined, stream):
        result = tenon.sql(query, t=source).to_arrow()
        result.validate(full=True)
        for name, (array, values) in zip(columns, made, strict=True):
            assert result[name].to_pylist() == values[3:], (query, array.type)


def through(array, select="v"):
    return tenon.sql(f"SELECT {select} FROM t", t=pa.table({"v": array})).to_arrow().column(0)


KEPT = [
    *(pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()),
    *(pa.float32(), pa.decimal128(7, 2), pa.binary(4), pa.time32("s"), pa.time64("ns"), pa.null()),
    *(
        pa.timestamp("s"),
        pa.timestamp("ns", "UTC"),
        pa.duration("us"),
        pa.month_day_nano_interval(),
    ),
    *(pa.list_(pa.int8()), pa.map_(pa.string(), pa.duration("us")), pa.struct({"a": pa.uint8()})),
]
CHANGED = {
    pa.float16(): pa.float32(),
    pa.decimal32(5, 1): pa.decimal128(5, 1),
    pa.decimal128(5, -3): pa.decimal128(8, 0),
    pa.decimal256(39, 0): pa.string(),
    pa.string_view(): pa.string(),
    pa.date64(): pa.date32(),
    pa.timestamp("us", "Asia/Tokyo"): pa.timestamp("us", "UTC"),
    pa.duration("s"): pa.duration("us"),
    pa.dictionary(pa.int8(), pa.string()): pa.string(),
    pa.list_(pa.int8(), 3): pa.list_(pa.int8()),
    pa.uuid(): pa.string(),
    pa.json_(): pa.string(),
}


@pytest.mark.parametrize("count", [0, 2])
def test_the_types_of_a_result(count):
    kinds = {**{kind: kind for kind in KEPT}, **CHANGED}
    table = pa.table({f"c{i}": pa.nulls(count, kind) for i, kind in enumerate(kinds)})
    result = tenon.sql("FROM t", t=table).to_arrow()
    assert result.schema.types == list(kinds.values())
    assert [column.null_count for column in result.columns] == [count] * len(kinds)


def test_long_decimals_are_text_with_every_digit():
    texts = ["-" + "9" * 70 + ".000001", "0.000000", None]
    array = pa.array([text and Decimal(text) for text in texts], pa.decimal256(76, 6))
    assert through(array).to_pylist() == texts
    assert through(pa.array([Decimal("7e30"), 0], pa.decimal128(20, -30))).to_pylist() == [
        "7" + "0" * 30,
        "0",
    ]


def test_text_is_varchar():
    assert rows(tenon.sql("SELECT v, typeof(v) FROM t", t=pa.table({"v": ["007", " 7"]}))) == [
        ("007", "VARCHAR"),
        (" 7", "VARCHAR"),
    ]


def test_the_own_types_of_polars_and_duckdb():
    frame = pl.DataFrame(
        {
            "big": pl.Series([-(10**37), None], dtype=pl.Int128),
            "level": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"])),
            "tag": pl.Series(["x", None], dtype=pl.Categorical),
            "none": [None, None],
        }
    )
    assert rows(tenon.sql("FROM t", t=frame)) == frame.rows()
    relation = duckdb.sql(
        "SELECT 5::HUGEINT, INTERVAL '1 month 2 days', 'a'::ENUM('a'), [1]::INT[1]"
    )
    assert rows(tenon.sql("FROM t", t=relation)) == [(5, (1, 2, 0), "a", [1])]


def test_seconds_and_durations_are_ordinary_values(here):
    table = pa.table(
        {
            "at": pa.array([datetime(2024, 2, 29, 23, 59, 59)], pa.timestamp("s")),
            "clock": pa.array([time(1, 2, 3)], pa.time32("s")),
            "took": pa.array([timedelta(seconds=90)], pa.duration("ms")),
        }
    )
    later = tenon.sql("SELECT t.at + took, (t.at + took)::DATE, epoch(took) FROM t", t=table)
    assert rows(later) == [(datetime(2024, 3, 1, 0, 1, 29), date(2024, 3, 1), 90)]
    for name in ("t.csv", "t.parquet", "t.orc", "t.avro"):
        tenon.join(table, table, on="at", how="semi").write(name)
        assert here("sql", f"FROM '{name}'").rows == [
            ["2024-02-29T23:59:59", "01:02:03", "00:01:30"]
        ]
    assert pq.read_table("t.parquet")["at"].to_pylist() == table["at"].to_pylist()


def test_months_never_pass_for_a_duration():
    table = pa.table({"v": pa.array([timedelta(days=1)], pa.duration("us"))})
    for query in (
        "SELECT v FROM t UNION ALL SELECT INTERVAL 1 MONTH",
        "SELECT CASE WHEN n = 1 THEN v ELSE INTERVAL 1 MONTH END FROM t, (VALUES (1), (2)) u(n)",
        "WITH RECURSIVE r AS (FROM t UNION SELECT INTERVAL 1 MONTH FROM r) FROM r",
    ):
        assert sorted(rows(tenon.sql(query, t=table))) == [((0, 1, 0),), ((1, 0, 0),)]


def raw(kind, count, *buffers, children=None):
    """pyarrow checks the ends of offsets, but nothing between them."""
    data = [
        None,
        *(exact(np.array(b, np.int32).tobytes() if isinstance(b, list) else b) for b in buffers),
    ]
    return pa.Array.from_buffers(kind, count, data, children=children)


def viewed(number, kind):
    return pa.array([number], pa.int64() if kind.bit_width == 64 else pa.int32()).view(kind)


REFUSED = {
    "is finer than the microseconds": lambda: viewed(1001, pa.duration("ns")),
    "past the 292,000 years": lambda: viewed(1 << 62, pa.duration("s")),
    "292 million years": lambda: viewed(1 << 62, pa.timestamp("s")),
    "a date64 with a time of day": lambda: viewed(1, pa.date64()),
    "outside the day": lambda: viewed(-1, pa.time32("s")),
    "more than 2 digits": lambda: viewed(100, pa.decimal32(2, 0)),
    "is not UTF-8": lambda: raw(pa.string(), 2, [0, 1, 2], "é".encode()),
    "offsets are out of order": lambda: raw(pa.string(), 2, [0, 9, 2], b"ab"),
    "lies outside its buffer": lambda: raw(pa.string_view(), 1, [20, 0, 0, 1], b"a" * 20),
    "offsets of a list": lambda: raw(pa.list_(pa.int64()), 2, [0, 9, 1], children=[pa.array([1])]),
    "outside its dictionary": lambda: pa.DictionaryArray.from_arrays([1], ["a"], safe=False),
    "two fields of one name": lambda: pa.StructArray.from_arrays([[1], [2]], ["a", "a"]),
    "holds a union": lambda: pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_column_that_cannot_be_read_is_an_error_only_if_it_is_used(message):
    array = REFUSED[message]()
    table = pa.Table.from_arrays([pa.array(range(len(array))), array], ["i", "v"])
    with pytest.raises(tenon.Error, match=f"column 'v' .*{message}"):
        tenon.sql("FROM t", t=table).to_arrow()
    assert rows(tenon.sql("SELECT min(i) FROM t", t=table)) == [(0,)]


def test_the_advice_for_nanoseconds_works():
    array = viewed(1001, pa.duration("ns"))
    assert through(pc.cast(array, pa.int64())).to_pylist() == [1001]


def test_null_rows_may_hold_anything():
    nulls = exact(b"\x02")
    for kind, buffers, value in (
        (pa.string(), [exact(np.array([0, 1, 2], np.int32)), exact(b"\xffa")], "a"),
        (pa.time32("s"), [exact(np.array([-5, 0], np.int32))], time()),
        (pa.duration("ns"), [exact(np.array([1, 0], np.int64))], timedelta()),
        (pa.string_view(), [exact(np.array([99, 0, 7, 7, 0, 0, 0, 0], np.int32))], ""),
    ):
        assert through(pa.Array.from_buffers(kind, 2, [nulls, *buffers])).to_pylist() == [
            None,
            value,
        ]


def test_a_value_that_arrow_cannot_hold_is_an_error():
    large = pa.array([1 << 62, 1 << 62])
    with pytest.raises(tenon.Error, match=r"9223372036854775808.*CAST"):
        through(large, "sum(v)")
    assert through(large, "CAST(sum(v) AS DECIMAL(38,0))").to_pylist() == [1 << 63]
