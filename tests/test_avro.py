"""Avro through the command: what random schemas do not reach, bad files, and `tenon schema`."""

import json
import random
import re
import zlib
from decimal import Decimal

import cramjam
import pytest
from avro_model import (
    MARKER,
    container,
    decimal,
    enum,
    logical,
    long,
    record,
    records_of,
    schema_of,
    sized,
    written,
)
from conftest import MB, ROUNDS, measures_memory

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
PAIR = record(n="long", text="string")
PAIRS = [{"n": n, "text": f"row {n}"} for n in range(3000)]


def select(tenon, data, *options, query="SELECT * FROM t", reader=None, **more):
    tenon.write({"t.avro": data, "reader.avsc": json.dumps(reader)})
    reads = ["--read", "schema=reader.avsc"] if reader else []
    return tenon("sql", query, "-t", "t=t.avro", *reads, *options, **more)


def one_field(kind, *encoded):
    return container(record(x=kind), [(len(encoded), b"".join(encoded))])


def fixed(size, **more):
    return {"type": "fixed", "name": "F", "size": size, **more}


@pytest.mark.parametrize(
    ("kind", "encoded", "text"),
    [
        (logical("long", "timestamp-nanos"), long(-1), "1969-12-31T23:59:59.999999999Z"),
        (logical("long", "local-timestamp-nanos"), long(10**9), "1970-01-01T00:00:01"),
        (fixed(16, logicalType="uuid"), bytes(range(16)), "00010203-0405-0607-0809-0a0b0c0d0e0f"),
        (fixed(12, logicalType="duration"), b"\1\0\0\0\2\0\0\0\xb9\x0b\0\0", "P1M2DT3.001S"),
        (logical("bytes", "big-decimal"), sized(sized(b"\xfb\x2e") + long(3)), "-1.234"),
        (decimal(38, 2), sized((1 - 10**38).to_bytes(20, "big", signed=True)), f"-{'9' * 36}.99"),
        (decimal(2, 5), sized(b"abc"), "YWJj"),  # invalid, so ignored
        (logical("long", "weeks"), long(3), "3"),
        (logical("string", "date"), sized(b"today"), "today"),
        ({"type": "array", "items": "int"}, long(-2) + sized(b"\2\4") + b"\2\6\0", "[1,2,3]"),
        ({"type": "array", "items": "null"}, long(2) + b"\0", "[null,null]"),
    ],
)
def test_types_that_fastavro_does_not_judge(tenon, kind, encoded, text):
    data = container(record(x=kind, after="int"), [(1, encoded + long(7))])
    assert select(tenon, data).rows == [[text, "7"]]
    assert select(tenon, data, query="SELECT after FROM t").rows == [["7"]]


def test_a_schema_that_is_no_record_is_one_column(tenon):
    assert select(tenon, written(["null", "long"], [1, None])).out == 'value\n1\n""\n'


def test_nested_fields_are_reached_by_name(tenon):
    data = written(record(home=["null", record("A", city="string")]), [{"home": {"city": "Oslo"}}])
    assert select(tenon, data, query="SELECT t.home.city FROM t").rows == [["Oslo"]]


def test_files_and_blocks_with_no_records(tenon):
    assert select(tenon, container(PAIR)).out == "n,text\n"
    blocks = [(0, b""), (1, long(1) + sized(b"a")), (0, b"")]
    assert select(tenon, container(PAIR, blocks)).rows == [["1", "a"]]


def test_schemas_as_other_programs_write_them(tenon):
    text = b"""/* A licence. */ {"type": "record", "name": "", // no name
        "fields": [{"name": "a-b//c", "type": {"type": "double"}, "default": NaN}]}"""
    assert select(tenon, container(text, [(1, bytes(8))])).out == "a-b//c\n0.0\n"
    tenon.write({"r.avsc": b"\xef\xbb\xbf" + text})
    tenon.write({"old.avro": container(record(""), [(1, b"")])})
    result = tenon("sql", "SELECT * FROM read_avro('old.avro', schema='r.avsc')")
    assert result.rows == [["nan"]]


def test_a_default_with_an_exponent_of_many_digits(tenon):
    field = '{"name": "v", "type": "double", "default": -1e-9999999999}'
    tenon.write({"r.avsc": f'{{"type": "record", "name": "R", "fields": [{field}]}}'})
    tenon.write({"old.avro": container(record(), [(1, b"")])})
    assert tenon("sql", "FROM read_avro('old.avro', schema='r.avsc')").rows == [["-0.0"]]


@pytest.mark.parametrize("codec", CODECS)
def test_threads_and_pipes_read_each_record_once(tenon, codec):
    data = written(PAIR, [*PAIRS, {"n": -1, "text": MARKER.decode() * 3}], codec, block_size=2000)
    query = "SELECT count(DISTINCT text), count(*), sum(n) FROM t"
    wanted = [["3001", "3001", str(sum(range(3000)) - 1)]]
    knobs = {"TENON_SPLIT_SIZE": 700}
    assert select(tenon, data, "--threads", 4, query=query, env=knobs).rows == wanted
    assert tenon("sql", query, "-t", "t=-", "--threads", 4, stdin=data, env=knobs).rows == wanted


@pytest.mark.parametrize(
    ("old", "encoded", "new", "text"),
    [
        (decimal(4, 2), sized(b"\x7b"), decimal(9, 4), "1.2300"),
        (decimal(4, 2), sized(b"\x78"), decimal(4, 1), "1.2"),
        (
            logical("long", "timestamp-millis"),
            long(1500),
            logical("long", "timestamp-micros"),
            "1970-01-01T00:00:01.5Z",
        ),
        (logical("int", "time-millis"), long(1000), logical("long", "time-micros"), "00:00:01"),
        ("bytes", sized("é".encode()), "string", "é"),
        ("long", long(2**24 + 1), "float", "16777216.0"),
        ("int", long(5), ["null", "double", "int"], "5"),
        (["null", "int", "string"], long(1) + long(5), "long", "5"),
        (enum("a.E", "X", "Y"), long(0), enum("b.E", "Y", "X"), "X"),
        (enum("Old", "X"), long(0), enum("New", "X", aliases=["Old"]), "X"),
    ],
)
def test_resolution_converts(tenon, old, encoded, new, text):
    (got,) = select(tenon, one_field(old, encoded), reader=record(x=new)).rows[0]
    assert re.sub("0+Z$", "Z", got) == text


@pytest.mark.parametrize(
    ("kind", "default", "text"),
    [
        ("bytes", "\xff\0", "/wA="),
        (fixed(1, logicalType="decimal", precision=2, scale=1), "\xff", "-0.1"),
        (logical("int", "date"), 1, "1970-01-02"),
        (["string", "null"], "a", "a"),
        (record("I", a="int", b=enum("E", "X", "Y")), {"a": 1, "b": "Y"}, '{"a":1,"b":"Y"}'),
    ],
)
def test_defaults_of_every_type(tenon, kind, default, text):
    reader = record(y=kind)
    reader["fields"][0]["default"] = default
    assert select(tenon, one_field("int", b"\0", b"\0"), reader=reader).rows == [[text]] * 2


@pytest.mark.parametrize(
    ("old", "encoded", "new", "words"),
    [
        ("long", long(1), "int", "field 'x': long cannot be read as int"),
        (record("A", a="int"), b"\0", record("A", b="int"), "field 'x': field 'b' was not written"),
        (record("A", a="int"), b"\0", record("B", a="int"), '"aliases"'),
        (fixed(1), b"a", fixed(2), "of 1 bytes cannot be read as one of 2"),
        (logical("long", "timestamp-micros"), long(1), logical("long", "time-micros"), "field 'x'"),
        (["null", "int"], b"\0", "int", "record 1: field 'x': null cannot be read as int"),
        (enum("E", "X", "Y"), long(1), enum("E", "X"), "record 1: field 'x': 'Y' is not a symbol"),
        (decimal(4, 2), sized(b"\x7b"), decimal(4, 1), "does not fit DECIMAL(4,1) exactly"),
        (
            logical("long", "timestamp-micros"),
            long(1),
            logical("long", "timestamp-millis"),
            "record 1: field 'x': 1,",
        ),
        ("bytes", sized(b"\xff"), "string", "is not UTF-8"),
    ],
)
def test_resolution_refuses(tenon, old, encoded, new, words):
    result = select(tenon, one_field(old, encoded), reader=record(x=new), status=1)
    assert "t.avro" in result.err
    assert words in result.err


def test_a_cut_at_any_byte_is_an_error_unless_a_block_ends_there(tenon):
    data = container(record(x="int"), [(2, b"\2\4"), (1, b"\6")])
    ends = {match.end() for match in re.finditer(re.escape(MARKER), data)}
    for size in [*range(1, min(ends), 7), *range(min(ends), len(data))]:
        result = select(tenon, data[:size], status=0 if size in ends else 1)
        assert size in ends or "t.avro" in result.err


def nested(depth):
    return b'{"type":"array","items":' * depth + b'"int"' + b"}" * depth


LIST = {"type": "array", "items": "int"}
BAD_FILES = {
    f"block at byte {len(container(record(x='int')))} is cut off": one_field("int", b"\2")[:-1],
    "sync marker": one_field("int", b"\2")[:-1] + b"!",
    "impossible count or size": container(PAIR, [(-1, b"")]),
    "--memory allows": container(PAIR) + long(1) + long(2**60) + bytes(20),
    "record 2: the Avro block": container(record(x="int"), [(2**30, b"\2")]),
    "1 bytes are left after its last record": container(record(x="int"), [(1, b"\2\2")]),
    "field 'x': a length of 1099511627776": one_field("string", long(2**40)),
    "field 'x': a length of -1": one_field("bytes", long(-1)),
    "field 'x': a count of 1099511627776": one_field(LIST, long(2**40)),
    "take no bytes": one_field({"type": "array", "items": "null"}, long(2**40) + b"\0"),
    "longer than 64 bits": one_field("long", b"\xff" * 11),
    "too large for an int": one_field("int", long(2**31)),
    "2 is not a boolean": one_field("boolean", b"\2"),
    "no branch number 2": one_field(["null", "int"], long(2)),
    "no symbol number -1": one_field(enum("E", "X"), long(-1)),
    "field 'x.s': '\\xFF' is not UTF-8": one_field(record("I", s="string"), sized(b"\xff")),
    "not a time of day": one_field(logical("int", "time-millis"), long(-1)),
    "3 items is impossible with 2 bytes": one_field(
        {"type": "array", "items": "int"}, long(-3) + long(2) + b"\0" * 4
    ),
    "limit of 38 digits": one_field(decimal(50, 0), sized(b"\x7f" * 20)),
    "nesting is past the limit of 256": one_field(["null", "R"], long(1) * 300 + b"\0"),
    "schema: its nesting is past": container(nested(300)),
    "bad Avro schema: its nesting": container(nested(5000)),
    "'Missing' is not defined": container(record(x="Missing")),
    "is not JSON": container(b"{"),
    "codec 'lz4'": container(PAIR, codec="lz4"),
    "checksum is wrong": container(record(x="int"), [(1, b"\1\0\2" + bytes(4))], "snappy"),
    "not an Avro container": b"id,name\n",
    **{f"not {c} data": container(PAIR, [(1, b"\xff" * 30)], c) for c in CODECS[1:]},
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_a_bad_file_is_named_and_gives_nothing(tenon, words):
    result = select(tenon, BAD_FILES[words], "-o", "out.csv", status=1)
    assert "t.avro" in result.err
    assert words in result.err
    assert "out.csv" not in tenon.listing()


def test_the_first_bad_record_is_reported_or_all_are_skipped(tenon):
    blocks = [(1, long(n) + sized(b"\xff" if n % 100 == 49 else b"a")) for n in range(1000)]
    data, knobs = container(PAIR, blocks), {"TENON_SPLIT_SIZE": 200}
    assert "record 50: field 'text'" in select(tenon, data, "--threads", 4, env=knobs, status=1).err
    options = ["--read", "ignore_errors=true", "--rejects", "bad.csv"]
    assert len(select(tenon, data, *options, env=knobs).rows) == 990
    assert "t.avro,950," in tenon.read("bad.csv")


def snappy_element(random, made):
    """Any of the format's spellings, some of which no compressor uses. Adds its bytes to `made`."""
    kind = random.randrange(4) if made else 0
    if kind == 0:
        data = random.randbytes(random.choice([1, 15, 16, 17, 60, 61, 256]))
        made += data
        extra = random.randint(len(data) > 60, 4)
        if not extra:
            return bytes([len(data) - 1 << 2]) + data
        return bytes([59 + extra << 2]) + (len(data) - 1).to_bytes(extra, "little") + data
    size = random.randint(4, 11) if kind == 1 else random.randint(1, 64)
    distance = random.randint(1, min(len(made), random.choice([3, 20, 2047])))
    for _ in range(size):
        made.append(made[-distance])
    if kind == 1:
        return bytes([distance >> 8 << 5 | size - 4 << 2 | 1, distance & 255])
    return bytes([size - 1 << 2 | kind]) + distance.to_bytes(2 * kind - 2, "little")


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_snappy_elements_of_every_kind(tenon, seed):
    dice, made = random.Random(seed), bytearray()
    elements = b"".join(snappy_element(dice, made) for _ in range(3000))
    size = cramjam.snappy.compress_raw(made).read(3)
    assert bytes(cramjam.snappy.decompress_raw(size + elements)) == made

    def stored(body):
        block = size + body + zlib.crc32(made).to_bytes(4, "big")
        return container(record(x=fixed(len(made))), [(1, block)], "snappy")

    assert records_of(select(tenon, stored(elements), "--to", "avro").stdout) == [{"x": made}]
    for bad in (elements[:-1], elements + b"\0a", b"\1\1" + elements):
        assert "not snappy data" in select(tenon, stored(bad), status=1).err


def deflated(data):
    return zlib.compress(data, 1)[2:-4]


@measures_memory
def test_large_blocks_keep_to_the_cap_or_are_refused(tenon):
    row = long(1) + sized(b"x" * 1021)
    fits, too_large = ((n, deflated(row * n)) for n in (7 << 10, 64 << 10))
    files = {"fits.avro": [fits] * 12, "large.avro": [too_large]}
    tenon.write({name: container(PAIR, blocks, "deflate") for name, blocks in files.items()})
    command = "tenon sql \"SELECT * FROM '{}'\" --memory 32M --threads 8 -o out.avro"
    assert (
        tenon.measure(command.format("fits.avro"), env={"TENON_SPLIT_SIZE": 1}).peak_rss < 48 * MB
    )
    assert tenon("sql", "SELECT count(*) FROM 'out.avro'").rows == [[str(12 * fits[0])]]
    refused = tenon.measure(command.format("large.avro"), status=1)
    assert refused.peak_rss < 48 * MB
    assert "--memory" in refused.err


@measures_memory
def test_the_widest_table_is_written_and_read_within_the_cap(tenon):
    row = ",".join(f"c{n}" for n in range(16384))
    tenon.write({"wide.csv": f"{row}\n{row.replace('c', 'v')}\n"})
    command = "tenon sql \"SELECT * FROM 'wide.{}'\" --memory {}M -o {}"
    assert tenon.measure(command.format("csv", 32, "wide.avro")).peak_rss < 48 * MB
    assert tenon.measure(command.format("avro", 64, "back.csv")).peak_rss < 80 * MB
    assert tenon.read("back.csv") == tenon.read("wide.csv")


def test_column_names_become_lawful_and_come_back(tenon):
    tenon.write({"t.csv": "first name,first_name,2024,größe\na,b,,d\n"})
    assert "first_name_2" in tenon("sql", "SELECT * FROM 't.csv'", "-o", "t.avro").err
    wanted = {"first_name_2": "a", "first_name": "b", "_2024": None, "gr__e": "d"}
    assert records_of((tenon.folder / "t.avro").read_bytes()) == [wanted]
    assert tenon("sql", "SELECT * FROM 't.avro'").out == tenon.read("t.csv")


def test_computed_numbers_are_written_exactly_or_not_at_all(tenon):
    tenon.write({"t.csv": "x\n0.10\n0.2\n", "fine.csv": "x\n0.0000000001\n"})
    query = "SELECT sum(x) AS s, count(*) AS n, avg(x) AS mean FROM '{}'"
    data = tenon("sql", query.format("t.csv"), "--to", "avro").stdout
    assert records_of(data) == [{"s": Decimal("0.3"), "n": 2, "mean": 0.15}]
    assert schema_of(data)["fields"][0]["type"] == ["null", decimal(38, 9)]
    error = tenon("sql", query.format("fine.csv"), "-o", "out.avro", status=1).err
    assert "column 's': 0.0000000001 does not fit" in error
    assert "out.avro" not in tenon.listing()


def test_nested_values_keep_their_shape_through_a_join(tenon):
    old = record(id="int", home=record("Address", zip="int", raw="bytes"))
    new = record(id="int", home=record("Address", zip="string", raw="bytes"))
    first, second = {"zip": 1, "raw": b"\xff"}, {"zip": "1", "raw": b""}
    tenon.write({"in/a": written(old, [{"id": 1, "home": first}])})
    tenon.write({"in/b": written(new, [{"id": 1, "home": second}])})

    def avro(*arguments):
        return records_of(tenon(*arguments, "--to", "avro", "--threads", 1).stdout)

    assert avro("join", "in/a", "in/b", "--on", "id") == [
        {"id": 1, "home": first, "home_2": second}
    ]
    joined = "FROM 'in/a' a JOIN 'in/b' b USING (id)"
    assert avro("sql", f"SELECT h FROM (SELECT b.home AS h {joined}) ORDER BY 1") == [{"h": second}]
    as_json = ['{"zip":1,"raw":"/w=="}', '{"zip":"1","raw":""}']
    assert avro("sql", "SELECT home FROM 'in'") == [{"home": text} for text in as_json]
    either = f"SELECT CASE WHEN id = 0 THEN a.home ELSE b.home END AS h {joined}"
    assert avro("sql", either) == [{"h": as_json[1]}]


def test_nested_records_keep_their_names(tenon):
    trip = record("Trip", start=record("Place", zip="int"), end="Place")
    rows = [{"trip": {"start": {"zip": 1}, "end": {"zip": 2}}}]
    tenon.write({"in.avro": written(record(trip=trip), rows)})
    copy = tenon("sql", "SELECT * FROM 'in.avro'", "--to", "avro").stdout
    assert records_of(copy, record("Row", trip=trip)) == rows


def test_nested_values_are_typed_and_differ_among_files(tenon):
    day = {"type": "int", "logicalType": "date"}
    tags = {"type": "map", "values": ["null", "long"]}
    old = record(id="int", home=["null", record("Home", since=day, tags=tags)])
    new = record(id="int", home=record("Home", rooms=LIST, Since=day))
    homes = [None, {"since": 1, "tags": {"k": 1, "K": None}}, None]
    tenon.write({"in/a": written(old, [{"id": i, "home": h} for i, h in enumerate(homes)])})
    tenon.write({"in/b": written(new, [{"id": 3, "home": {"rooms": [10, 9], "Since": 2}}])})
    query = "SELECT home.SINCE + 1, home.tags['k'], list_min(home.rooms), home IS NULL FROM 'in'"
    assert tenon("sql", query).rows == [
        ["", "", "", "true"],
        ["1970-01-03", "1", "", "false"],
        ["", "", "", "true"],
        ["1970-01-04", "", "9", "false"],
    ]
    assert tenon("sql", "SELECT max(home.rooms[2]) FROM 'in'").rows == [["9"]]


def test_a_bad_record_leaves_none_of_its_items_behind(tenon):
    kinds = record(words={"type": "array", "items": "string"}, note="string")
    rows = [{"words": ["a", w], "note": n} for w, n in ("bx", "#x", "c#", "dy")]
    tenon.write({"t.avro": written(kinds, rows).replace(b"\x02#", b"\x02\xff")})
    assert tenon("sql", "FROM read_avro('t.avro', ignore_errors=true)").rows == [
        ['["a","b"]', "x"],
        ['["a","d"]', "y"],
    ]


def test_names_in_structs_become_lawful_and_come_back(tenon):
    query = "SELECT {'a b': 1, 'a_b': MAP {2: 'x'}} AS s"
    tenon("sql", query, "-o", "t.avro")
    found = records_of((tenon.folder / "t.avro").read_bytes())
    assert found == [{"s": {"a_b_2": 1, "a_b": {"2": "x"}}}]
    assert tenon("sql", "FROM 't.avro'").out == tenon("sql", query).out


def test_each_part_of_a_folder_is_a_whole_file(tenon):
    query = "SELECT n % 3 AS k, text FROM t"
    options = ["-o", "out/", "--to", "avro", "--partition-by", "k"]
    select(tenon, written(PAIR, PAIRS), *options, query=query)
    parts = [records_of(path.read_bytes()) for path in tenon.folder.glob("out/k=1/*.avro")]
    assert sorted(r["text"] for part in parts for r in part) == sorted(
        p["text"] for p in PAIRS[1::3]
    )
    assert records_of(select(tenon, container(PAIR), "--to", "avro").stdout) == []


def test_schema_shows_any_input(tenon):
    kinds = record(id="int", amount=["null", decimal(9, 2)], tags=LIST, either=["int", "string"])
    tenon.write({f"in/year={n}/part": written(kinds, [], "snappy") for n in (1, 2)})
    lines = tenon("schema", "--brief", "in").out.splitlines()
    assert lines[:2] == ["format  Avro, codec snappy, record 'R'", "files   2"]
    assert lines[4:] == [
        "column  type",
        "id      BIGINT",
        "amount  DECIMAL(9,2)",
        "tags    BIGINT[]",
        "either  ANY",
        "year    VARCHAR (untyped, partition)",
    ]
    shown = tenon(
        "schema", "--brief", "-", "--read", "types=b:DATE", stdin='"a\x1b[2J";b\n1;\n'
    ).out
    assert shown.splitlines()[-2:] == ["a\\x1B[2J  BIGINT (untyped)", "b         DATE"]
    assert "late" in tenon("schema", "-", stdin='{"a":1}\n' * 5000 + '{"late":2}\n').out
    assert "one input" in tenon("schema", status=2).err


@pytest.mark.parametrize(("precision", "scale"), [(9, "2"), ("9", "2"), (9.0, 2.0)])
def test_a_decimals_scale_in_another_spelling(tenon, precision, scale):
    kind = {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
    assert select(tenon, one_field(kind, sized(b"\x04\xd2"))).rows == [["12.34"]]


def test_a_decimal_with_an_unreadable_scale_is_bytes(tenon):
    kind = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": "two"}
    assert select(tenon, one_field(kind, sized(b"\x04\xd2"))).rows == [["BNI="]]


def test_untyped_text_reads_back_untyped(tenon):
    tenon.write({"t.csv": "v\n8.25\n410.00\nNA\n"})
    tenon("sql", "SELECT v, v::VARCHAR AS s FROM 't.csv'", "-o", "a.avro")
    tenon("sql", "FROM 'a.avro'", "-o", "b.avro")
    data = (tenon.folder / "b.avro").read_bytes()
    assert [field["type"] for field in schema_of(data)["fields"]] == [["null", "string"]] * 2
    query = "SELECT max(v), min(s), count(v), count(s) FROM 'b.avro'"
    assert tenon("sql", query, "--null", "NA").rows == [["410.00", "410.00", "2", "3"]]
