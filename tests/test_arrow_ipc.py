"""Arrow IPC files and streams, beside pyarrow and Polars."""

import gzip
import io
import random
import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pytest
from conftest import MB, measures_memory
from mock_cluster import Cluster
from pyarrow import ipc

WORDS = ["", "é", "short", "a text that is too long to be inline", "another long text, ü"]
LISTS = [[], [1], [None, 2, 3]]
SAMPLES = {
    pa.null(): [None],
    pa.bool_(): [True, False],
    pa.int8(): [-128, 127],
    pa.uint16(): [0, 65535],
    pa.int32(): [-(2**31), 5],
    pa.int64(): [-(2**63), 2**63 - 1],
    pa.uint64(): [0, 2**64 - 1],
    pa.float32(): [0.5, float("inf")],
    pa.float64(): [0.1, -1e300],
    pa.decimal128(5, 2): [Decimal("-999.99"), Decimal("0.10")],
    pa.decimal128(38, 3): [Decimal("1" * 25 + ".123")],
    pa.decimal256(20, 1): [Decimal("-1.5")],
    pa.date32(): [date(1, 1, 1), date(2024, 2, 29)],
    pa.date64(): [date(1969, 12, 31)],
    pa.time32("s"): [time(23, 59, 59)],
    pa.time64("us"): [time(1, 2, 3, 4)],
    pa.timestamp("ms"): [datetime(1900, 1, 2, 3, 4, 5, 6000)],
    pa.timestamp("ns", "Asia/Tokyo"): [datetime(2024, 1, 2, tzinfo=UTC)],
    pa.string(): WORDS,
    pa.large_string(): WORDS,
    pa.string_view(): WORDS,
    pa.binary(): [b"\xff\0", b""],
    pa.binary_view(): [b"\xff" * 20, b"\0"],
    pa.binary(2): [b"ab", b"\0\xff"],
    pa.dictionary(pa.int8(), pa.string()): WORDS,
    pa.list_(pa.int64()): LISTS,
    pa.large_list(pa.list_(pa.int32())): [LISTS, [None]],
    pa.list_view(pa.int64()): LISTS,
    pa.list_(pa.bool_(), 3): [[True, None, False]],
    pa.list_(pa.dictionary(pa.int32(), pa.string())): [WORDS, [None]],
    pa.map_(pa.string(), pa.float64()): [[], [("a", None), ("b", 1.5)]],
    pa.struct({"a": pa.int16(), "b": pa.struct({"c": pa.string_view(), "d": pa.bool_()})}): [
        {"a": 1, "b": None},
        {"a": None, "b": {"c": WORDS[3], "d": None}},
        {"a": 2, "b": {"c": None, "d": True}},
    ],
    pa.run_end_encoded(pa.int32(), pa.string()): WORDS[:2],
}


def every_type(rows):
    rng = random.Random(rows)
    return pa.table(
        {
            f"c{n}": pa.array(rng.choices([*values, None], k=rows), kind)
            for n, (kind, values) in enumerate(SAMPLES.items())
        }
    )


def encode(table, new=ipc.new_file, chunk=None, **options):
    out = io.BytesIO()
    with new(out, table.schema, options=ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, chunk)
    return out.getvalue()


def decode(data):
    table = (ipc.open_file if data.startswith(b"ARROW1") else ipc.open_stream)(data).read_all()
    table.validate(full=True)
    return table


def copied(tenon, data, *words, is_piped=False):
    tenon.write({"t": data})
    query = "FROM '-'" if is_piped else "FROM 't'"
    return decode(tenon("sql", query, *(words or ["--to=arrows"]), stdin=data * is_piped).stdout)


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@pytest.mark.parametrize(
    ("new", "is_piped", "chunk"),
    [(ipc.new_file, False, None), (ipc.new_stream, False, 701), (ipc.new_stream, True, None)],
)
def test_every_type_comes_back(tenon, new, is_piped, chunk, compression):
    table = every_type(2500)
    data = encode(table, new, chunk, compression=compression)
    form = "arrow" if new is ipc.new_file else "arrows"
    words = ["--to", form, "--write", f"compression={compression or 'none'}", "--memory=32M"]
    found = copied(tenon, data, *words, is_piped=is_piped)
    assert found.to_pydict() == table.to_pydict()
    kept = [kind for kind in found.schema.types if kind in SAMPLES]
    assert {pa.int8(), pa.uint64(), pa.float32(), pa.binary(2), pa.time32("s")} <= set(kept)


def test_older_streams_and_other_ways_in(tenon):
    table = pa.table({"k": [1, None], "s": ["a", "b"]})
    old = {"use_legacy_format": True, "metadata_version": ipc.MetadataVersion.V4}
    tenon.write({"old.arrows": encode(table, ipc.new_stream, **old)})
    tenon.write({"t.feather.gz": gzip.compress(encode(table)), "none.ipc": encode(table[:0])})
    rows = [["1", "a"], ["", "b"]]
    assert (
        tenon("sql", "FROM 'old.arrows'").rows == tenon("sql", "FROM 't.feather.gz'").rows == rows
    )
    assert tenon("sql", "FROM '-'", stdin=encode(table)).rows == rows
    assert tenon("sql", "FROM 'none.ipc'").out == "k,s\n"
    twice = "SELECT count(*) FROM '-' a, '-' b"
    assert tenon("sql", twice, stdin=encode(table, ipc.new_stream)).rows == [["4"]]


def test_text_that_starts_like_a_file_is_text(tenon):
    assert tenon("sql", "FROM '-'", stdin="ARROW1,b\n1,2\n").rows == [["1", "2"]]


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view(), pa.list_(pa.bool_())], ids=str)
@pytest.mark.parametrize(
    ("new", "deltas"), [(ipc.new_file, True), (ipc.new_stream, True), (ipc.new_stream, False)]
)
def test_dictionaries_that_change(tenon, kind, new, deltas):
    entries = [[n % 3 == 0, None] if pa.types.is_list(kind) else f"{n}" * n for n in range(40)]
    entries[13] = None
    parts = [
        pa.DictionaryArray.from_arrays(
            pa.array([n - 1, None, 0]), pa.array(entries[:n] if deltas else entries[-n:], kind)
        )
        for n in range(3, 40, 3)
    ]
    table = pa.table({"d": pa.chunked_array(parts)})
    data = encode(table, new, emit_dictionary_deltas=deltas)
    found = copied(tenon, data, "--to=arrow", "--threads=3", is_piped=new is ipc.new_stream)
    assert found.to_pydict() == table.to_pydict()


def test_beside_polars(tenon):
    frame = pl.DataFrame(
        {
            "k": pl.Series(range(5000), dtype=pl.Int128),
            "s": [f"{n} is a text that is not inline" for n in range(5000)],
            "c": pl.Series(WORDS * 1000, dtype=pl.Categorical),
            "l": [[None, n] for n in range(5000)],
        }
    ).sample(fraction=1, shuffle=True, seed=1)
    frame.write_ipc(tenon.folder / "t.arrow")
    frame.write_ipc_stream(tenon.folder / "t.arrows", compression="zstd")
    tenon("sql", "FROM 't.arrows'", "-o", "out.feather", "--write", "compression=lz4")
    piped = tenon("sql", "FROM 't.arrow'", "--to=arrows").stdout
    assert pl.read_ipc(tenon.folder / "out.feather").rows() == frame.rows()
    assert pl.read_ipc_stream(piped).rows() == frame.rows()


def test_untyped_columns_get_types(tenon):
    tenon.write({"t.csv": "n,d,zip\n1,2024-01-31,007\n,2024-02-01,1\n"})
    query = "SELECT *, INTERVAL 2 DAY AS i FROM 't.csv'"
    found = decode(tenon("sql", query, "--to=arrow").stdout)
    assert found.schema.types[:3] == [pa.int64(), pa.date32(), pa.string()]
    assert found["i"].to_pylist() == [timedelta(days=2)] * 2
    assert decode(tenon("sql", f"{query} LIMIT 0", "--to=arrow").stdout).shape == (0, 4)


def test_durations_and_intervals_keep_their_types(tenon):
    hour = timedelta(hours=1)
    table = pa.table(
        {
            "took": [hour, None, -99 * hour],
            "term": [None, pa.MonthDayNano([14, 3, 5000]), pa.MonthDayNano([-1, 0, 0])],
            "laps": [[hour, None], None, []],
            "in": [None, {"d": None}, {"d": hour}],
        }
    )
    tenon.write({"t.arrow": encode(table)})
    assert decode(tenon("sql", "FROM 't.arrow'", "--to=arrow").stdout).equals(table)
    tenon("sql", "COPY (FROM 't.arrow') TO 'copy.arrow'")
    assert decode((tenon.folder / "copy.arrow").read_bytes()).equals(table)


def test_a_uuid_meets_its_text(tenon):
    key = UUID("0123abcd-4567-89ef-a0b1-c2d3e4f5ff00")
    table = pa.table({"id": pa.array([None, key.bytes], pa.uuid())})
    tenon.write({"t.arrow": encode(table), "t.csv": f"id,n\n{key},1\n"})
    assert tenon("join", "t.arrow", "t.csv", "--on=id").rows == [[str(key), "1"]]


def test_folders_and_clusters(tenon):
    table = pa.table({"k": range(3000), "p": [n % 2 for n in range(3000)]})
    tenon.write(
        {"t.arrow": encode(table, chunk=100), "t.arrows": encode(table, ipc.new_stream, 99)}
    )
    cluster = Cluster(tenon)
    for name in ("t.arrow", "t.arrows"):
        assert cluster("sql", f"SELECT count(*), sum(k) FROM '{name}'").rows == [
            ["3000", "4498500"]
        ]
        assert cluster.shapes[0][0]
    cluster("sql", "FROM 't.arrow'", "-o", cluster.uri("parts/"), "--to=arrow")
    tenon("sql", "FROM 'parts'", "-o", "by/", "--to=arrows", "--partition-by=p")
    assert tenon("sql", "SELECT count(*), min(k) FROM 'by' WHERE p = 1").rows == [["1500", "1"]]


def test_a_column_that_is_not_selected_is_not_read(tenon):
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    data = encode(pa.table({"u": union, "s": ["text"], "k": [7]})).replace(b"text", b"\xff" * 4)
    tenon.write({"t.arrow": data})
    assert tenon("sql", "SELECT k FROM 't.arrow'").rows == [["7"]]
    assert "a union" in tenon("sql", "SELECT u FROM 't.arrow'", status=1).err
    assert "not UTF-8" in tenon("sql", "SELECT s FROM 't.arrow'", status=1).err


TEXTS = pa.table({"s": ["abc", "defgh"]})
FILE, STREAM = encode(TEXTS), encode(TEXTS, ipc.new_stream)
OFFSETS = struct.pack("<3i", 0, 3, 8)
CODED = encode(pa.table({"d": pa.array(["a", "b", "b"]).dictionary_encode()}))
# A message and its schema, each after its vtable. The schema has only its endianness.
MESSAGE = struct.pack("<iiI6HihbxI", -1, 44, 16, 10, 12, 4, 6, 8, 0, 12, 4, 1, 12)
BIG_ENDIAN = MESSAGE + struct.pack("<4Hihxx", 6, 8, 4, 0, 8, 1)
INDICES = struct.pack("<3i", 0, 1, 1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FILE[:-1], "cut short or still being written"),
        (STREAM[:-12], "is cut short"),
        (STREAM + STREAM, "more follows the end of its stream"),
        (FILE.replace(OFFSETS, struct.pack("<3i", 0, 9, 8)), "offsets are out of order"),
        (FILE.replace(OFFSETS, struct.pack("<3i", 0, 3, 99)), "a buffer is too short"),
        (CODED.replace(INDICES, struct.pack("<3i", 0, 1, 2)), "outside its dict"),
        (encode(TEXTS, compression="zstd").replace(b"\x28\xb5", b"xx"), "buffer is damaged"),
        (BIG_ENDIAN, "big-endian"),
        (b"FEA1\0\0\0\0", "Feather file of version 1"),
        (b"a,b\n1,2\n", "is not Arrow data"),
    ],
)  # fmt: skip
def test_errors(tenon, data, message):
    tenon.write({"t.arrow": data})
    err = tenon("sql", "FROM 't.arrow'", status=1).err
    assert message in err
    assert "t.arrow" in err


def test_a_stream_that_stops_between_messages_is_remarked_on(tenon):
    result = tenon("sql", "FROM '-'", stdin=STREAM[:-8])
    assert (result.rows, "lacks the end marker" in result.err) == ([["abc"], ["defgh"]], True)


@measures_memory
@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_a_batch_may_be_larger_than_the_cap(tenon, compression):
    texts = pa.concat_arrays([pa.repeat("x" * 200, 300000), pa.array(["y" * MB, None])])
    table = pa.table({"k": range(len(texts)), "s": texts})
    tenon.write({"t": encode(table, ipc.new_stream, compression=compression)})
    query = "SELECT sum(k), sum(length(s)), count(s) FROM '-'"
    result = tenon.measure(f'q() {{ tenon sql "{query}" --memory 32M; }}; q < t; cat t | q')
    expected = [str(sum(range(300002))), str(200 * 300000 + MB), "300001"]
    assert (result.rows[::2], result.peak_rss < 48 * MB) == ([expected] * 2, True)
