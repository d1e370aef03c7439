"""Tables that are read as declared. The scripts in tests/scripts compare with the real programs;
these tests are of splits, files that other programs wrote, limits and errors."""

import datetime
import decimal
import gzip
import json
import random
import struct

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from mock_cluster import Cluster
from test_sequence_file import sequence_file

COMMAS = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
OPENX = "ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'"
SERDE = "ROW FORMAT SERDE 'org.apache.hadoop.hive."


def properties(word="TBLPROPERTIES", **values):
    pairs = (f"'{key.replace('_', '.')}'='{value}'" for key, value in values.items())
    return f"{word} ({', '.join(pairs)})"


def table(tenon, columns, storage="", name="t", **values):
    tail = properties(**values) if values else ""
    place = f"LOCATION '{tenon.folder / name}'"
    return f"CREATE EXTERNAL TABLE {name} ({columns}) {storage} {place} {tail};"


def hive(tenon, script, *options, **how):
    result = tenon("hive", "-e", script, *options, **how)
    return [line.split("\t") for line in result.stdout.decode().splitlines()]


@pytest.mark.parametrize("storage", [COMMAS, COMMAS + r" ESCAPED BY '\\'"])
@pytest.mark.parametrize("split", [97, 1 << 20])
def test_ragged_rows_in_any_split(tenon, storage, split):
    dice = random.Random(1)
    rows = [
        [str(dice.randrange(99)) for _ in range(dice.choice([1, 2, 3, 3, 40]))] for _ in range(5000)
    ]
    ends = ["\n", "\r\n", "\r"]
    tenon.write({"t/a": "\ufeff" + "".join(",".join(row) + dice.choice(ends) for row in rows)})
    script = table(tenon, "a INT, b STRING, c DOUBLE", storage) + "SELECT c, a, b FROM t"
    expected = [[f"{r[2]}.0" if r[2:] else "NULL", r[0], r[1] if r[1:] else "NULL"] for r in rows]
    assert hive(tenon, script, "--threads", 3, env={"TENON_SPLIT_SIZE": split}) == expected


def test_which_files_are_read(tenon):
    files = {"a": "1", "b.bak": "2", "c/d.gz": gzip.compress(b"3"), "empty": ""}
    hidden = {"_x": "8", ".y": "8", "_temporary/z": "8"}
    tenon.write({f"t/{name}": data for name, data in (files | hidden).items()})
    script = table(tenon, "n INT") + table(tenon, "n INT", name="u")
    assert hive(tenon, script + "SELECT sum(n) FROM t; SELECT count(*) FROM u") == [["6"], ["0"]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_headers_and_footers_of_each_file(tenon, pack):
    body = "".join(f"{n}\r\n" for n in range(30000))
    texts = [f"7\r\n7\r\n{body}7\r\n7", "7\n7\n7\n", "7"]
    tenon.write({f"t/{n}": pack(text.encode()) for n, text in enumerate(texts)})
    script = table(tenon, "n INT", skip_header_line_count=2, skip_footer_line_count=2)
    assert hive(tenon, script + "SELECT count(*), sum(n) FROM t") == [["30000", "449985000"]]


def test_a_table_that_skips_lines_keeps_the_rows_inserted(tenon):
    script = table(tenon, "n INT", skip_header_line_count=1, skip_footer_line_count=1)
    assert hive(tenon, script + "INSERT INTO t VALUES (1), (2); SELECT * FROM t") == [["1"], ["2"]]


def test_an_encoding_is_read_and_written(tenon):
    script = table(tenon, "s STRING", serialization_encoding="ISO-8859-1")
    assert hive(tenon, script + "INSERT INTO t VALUES ('é€!'); SELECT * FROM t") == [["é?!"]]
    assert [path.read_bytes() for path in tenon.folder.glob("t/0*")] == [b"\xe9?!\n"]


def test_the_last_column_takes_the_rest(tenon):
    tenon.write({"t/a": "1,a,b,,\n2\n"})
    script = table(tenon, "n INT, s STRING", COMMAS, serialization_last_column_takes_rest="true")
    assert hive(tenon, script + "SELECT * FROM t") == [["1", "a,b,,"], ["2", "NULL"]]


def test_a_join_filters_text_before_the_other_columns_are_decoded(tenon):
    rows = "".join(f"{n},{n}\2x,{n}.5,{'' if n % 2 else n}\n" for n in range(60000))
    tenon.write({"t/a": rows, "u/a": "7\n50000\n"})
    script = table(tenon, "k INT, a ARRAY<STRING>, d DECIMAL(30,2), e INT", COMMAS)
    script += table(tenon, "k INT", name="u") + "SELECT a, d, e FROM t JOIN u USING (k) ORDER BY d"
    assert hive(tenon, script) == [
        ['["7","x"]', "7.50", "NULL"],
        ['["50000","x"]', "50000.50", "50000"],
    ]


def test_long_collections_fit_a_small_budget(tenon):
    keys = "\2".join(f"{n % 5000}\3" for n in range(9000))
    tenon.write({"t/a": (keys + "\1" + "\2" * 30000 + "\n") * 100})
    script = table(tenon, "m MAP<INT,STRING>, a ARRAY<STRING>")
    query = "SELECT DISTINCT size(m), size(a) FROM t"
    assert hive(tenon, script + query, "--memory", "32M") == [["5000", "30001"]]


def test_malformed_json_is_an_error_that_can_be_turned_off(tenon):
    tenon.write({"t/a": '{"n": 1}\n{"n": 2, oops}\n\n{"n": "x"}\n'})
    failed = tenon("hive", "-e", table(tenon, "n INT", OPENX) + "SELECT * FROM t", status=1)
    assert "t/a, line 2: the JSON is malformed" in failed.err
    assert "ignore.malformed.json" in failed.err
    script = f"ALTER TABLE t SET {properties('SERDEPROPERTIES', ignore_malformed_json='true')};"
    assert hive(tenon, script + "SELECT * FROM t") == [["1"], ["NULL"], ["NULL"], ["NULL"]]


def test_the_properties_of_the_openx_serde(tenon):
    record = {"Time": 1700000000, "a.b": "x", "s": {"TIME": 1700000000123}, "m": {"K": [1]}}
    tenon.write({"t/a": json.dumps(record)})
    columns = "at TIMESTAMP, a_b ARRAY<STRING>, s STRUCT<at:TIMESTAMP>, m MAP<STRING,STRING>"
    storage = (
        f"{OPENX} WITH {properties('SERDEPROPERTIES', mapping_at='time', dots_in_keys='true')}"
    )
    assert hive(tenon, table(tenon, columns, storage) + "SELECT * FROM t") == [
        ["2023-11-14 22:13:20", '["x"]', '{"at":"2023-11-14 22:13:20.123"}', '{"k":"[1]"}']
    ]


def test_a_regex_table_is_written_by_its_format_string(tenon):
    layout = properties(
        "SERDEPROPERTIES", input_regex="(.*)=(.*)%", output_format_string="%1$s=%2$s%%"
    )
    script = table(tenon, "k STRING, v STRING", f"{SERDE}contrib.serde2.RegexSerDe' WITH {layout}")
    assert hive(tenon, script + "INSERT INTO t VALUES ('a', 'b'); SELECT * FROM t") == [["a", "b"]]


@pytest.mark.parametrize(
    ("storage", "values", "words"),
    [
        ("", {"skip_header_line_count": "x"}, "skip.header.line.count"),
        ("", {"textinputformat_record_delimiter": "|"}, "line feed"),
        (f"{SERDE}serde2.RegexSerDe'", {"input_regex": "(a)(b)"}, "2 groups"),
        (f"{SERDE}serde2.RegexSerDe'", {"input_regex": "(a"}, "not a regular expression"),
        (f"{SERDE}serde2.MultiDelimitSerDe'", {}, "field.delim"),
    ],
)
def test_wrong_properties_are_refused(tenon, storage, values, words):
    tenon.write({"t/a": "1\n"})
    script = table(tenon, "s STRING", storage, **values) + "SELECT * FROM t"
    assert words in tenon("hive", "-e", script, status=2).err


def test_a_sequence_file_needs_its_storage_declared(tenon):
    tenon.write({f"{name}/a": sequence_file([(1, "1\1a\nb")], "BLOCK") for name in "tu"})
    failed = tenon("hive", "-e", table(tenon, "n INT") + "SELECT * FROM t", status=1)
    assert "STORED AS SEQUENCEFILE" in failed.err
    script = table(tenon, "n INT, s STRING", "STORED AS SEQUENCEFILE", name="u")
    assert hive(tenon, script + "SELECT n, length(s) FROM u") == [["1", "3"]]


STORED = pa.table(
    {
        "N": pa.array([1, 300, None]),
        "s": ["abcd", "a ", "12"],
        "d": [decimal.Decimal("1.25"), decimal.Decimal("100.00"), None],
        "p": [{"x": 1, "Y": "a"}, None, {"x": 2, "Y": None}],
        "at": pa.array([datetime.datetime(2024, 1, 31, 12)] * 3, pa.timestamp("ms")),
    }
)
WRITERS = {"PARQUET": pyarrow.parquet.write_table, "ORC": pyarrow.orc.write_table}


def store(tenon, kind, data=STORED):
    (tenon.folder / "t").mkdir()
    WRITERS[kind](data, tenon.folder / "t/a")


@pytest.mark.parametrize("kind", WRITERS)
def test_stored_values_take_the_declared_types(tenon, kind):
    store(tenon, kind)
    columns = "n TINYINT, s VARCHAR(2), d DECIMAL(3,1), p STRUCT<y:STRING,z:INT,x:DOUBLE>"
    script = table(tenon, columns + ", at TIMESTAMP, more INT", f"STORED AS {kind}")
    noon = "2024-01-31 12:00:00"
    assert hive(tenon, script + "SELECT * FROM t") == [
        ["1", "ab", "1.3", '{"y":"a","z":null,"x":1.0}', noon, "NULL"],
        ["NULL", "a ", "NULL", "NULL", noon, "NULL"],
        ["NULL", "12", "NULL", '{"y":null,"z":null,"x":2.0}', noon, "NULL"],
    ]
    # The file's statistics are of other values, and must not be used to skip it.
    assert hive(tenon, "SELECT count(*) FROM t WHERE s = 'ab' AND d = 1.3") == [["1"]]


@pytest.mark.parametrize(
    ("kind", "values", "names", "expected"),
    [
        ("PARQUET", {}, "ab", ["2", "1"]),
        ("PARQUET", {"parquet_column_index_access": "true"}, "ab", ["1", "2"]),
        ("ORC", {}, "ab", ["1", "2"]),
        ("ORC", {"orc_force_positional_evolution": "false"}, "ab", ["2", "1"]),
        ("ORC", {"orc_force_positional_evolution": "false"}, ["_col0", "_col1"], ["1", "2"]),
    ],
)
def test_columns_match_by_name_or_position(tenon, kind, values, names, expected):
    store(tenon, kind, pa.table([[1], [2], [3]], names=[*names, "_col2"]))
    script = table(tenon, "b INT, a INT", f"STORED AS {kind}", **values)
    assert hive(tenon, script + "SELECT * FROM t") == [expected]


def test_a_nested_column_is_no_number(tenon):
    store(tenon, "PARQUET")
    script = table(tenon, "p INT", "STORED AS PARQUET") + "SELECT * FROM t"
    assert "stores column 'p' as STRUCT" in tenon("hive", "-e", script, status=1).err


@pytest.mark.parametrize("kind", ["TEXTFILE", "SEQUENCEFILE", "JSONFILE", "ORC", "AVRO"])
def test_a_cluster_reads_each_storage(tenon, kind):
    tenon.write({"t/a": "".join(f"{n}\1{n % 7}\n" for n in range(5000))})
    script = f"CREATE TABLE u (n INT) PARTITIONED BY (p INT) STORED AS {kind};"
    hive(
        tenon, table(tenon, "n INT, p INT") + script + "INSERT INTO u PARTITION (p) SELECT * FROM t"
    )
    result = Cluster(tenon)(
        "hive", "-e", "SELECT p, sum(n) FROM u WHERE p > 4 GROUP BY p ORDER BY p"
    )
    assert result.stdout.decode() == "".join(f"{p}\t{sum(range(p, 5000, 7))}\n" for p in (5, 6))


def test_doubles_print_their_shortest_digits_at_every_exponent(tenon):
    dice = random.Random(2)
    reals = [
        struct.unpack("d", struct.pack("Q", dice.getrandbits(63) % (2047 << 52)))[0]
        for _ in range(3000)
    ]
    reals += [2.0**power for power in range(-1074, 1024)]
    pyarrow.parquet.write_table(pa.table({"r": reals}), tenon.folder / "r.parquet")
    assert tenon("sql", "FROM 'r.parquet'").rows == [[repr(real)] for real in reals]


def test_avro_is_written_with_the_tables_own_schema(tenon):
    colour = {"type": "enum", "name": "colour", "symbols": ["red", "blue"]}
    point = {"type": "record", "name": "point", "fields": [{"name": "x", "type": "int"}]}
    types = {"n": "int", "s": ["string", "null"], "c": colour, "p": [point, "null"]}
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    schema = {"type": "record", "name": "row", "fields": fields}
    script = f"CREATE TABLE t STORED AS AVRO {properties(avro_schema_literal=json.dumps(schema))};"
    hive(tenon, script + "INSERT INTO t SELECT 1, NULL, 'blue', named_struct('x', 2)")
    with (tenon.folder / "warehouse/t/000000_0").open("rb") as file:
        reader = fastavro.reader(file)
        assert reader.writer_schema == schema
        assert list(reader) == [{"n": 1, "s": None, "c": "blue", "p": {"x": 2}}]
    for row in ["NULL, s, c, p", "n, s, 'green', p"]:
        failed = tenon("hive", "-e", f"INSERT INTO t SELECT {row} FROM t", status=1)
        assert "schema does not allow it" in failed.err


@pytest.mark.parametrize("kind", ["ORC", "PARQUET", "TEXTFILE"])
def test_a_timestamp_column_holds_both_nanoseconds_and_far_years(tenon, kind):
    times = ["0001-01-01 00:00:00", "1969-12-31 23:59:58.123456789", "9999-12-31 23:59:59.999"]
    tenon.write({"t/a": "\n".join([*times, "\\N"])})
    script = f"CREATE TABLE u STORED AS {kind} AS SELECT at, array(at) AS a FROM t;"
    rows = hive(tenon, table(tenon, "at TIMESTAMP") + script + "SELECT at, a[0] FROM u")
    assert rows == [[time, time] for time in [*times, "NULL"]]
    assert hive(tenon, "SELECT count(*) FROM u WHERE at > '9000-01-01 00:00:00'") == [["1"]]


def test_avro_has_the_marks_that_hive_reads_and_writes(tenon):
    hive(tenon, "CREATE TABLE u STORED AS AVRO AS SELECT CAST('a' AS CHAR(2)) AS c, 1 AS n")
    with (tenon.folder / "warehouse/u/000000_0").open("rb") as file:
        reader = fastavro.reader(file)
    types = [field["type"][1] for field in json.loads(reader.metadata["avro.schema"])["fields"]]
    assert types == [{"type": "string", "logicalType": "char", "maxLength": 2}, "int"]
    assert reader.metadata["writer.proleptic"] == "true"

    day = {"name": "d", "type": {"type": "int", "logicalType": "date"}}
    schema = {"type": "record", "name": "r", "fields": [day]}
    with (tenon.folder / "old.avro").open("wb") as file:
        fastavro.writer(
            file, schema, [{"d": -719164}, {"d": 1}], metadata={"writer.proleptic": "false"}
        )
    assert tenon("sql", "FROM 'old.avro'").rows == [["0001-01-01"], ["1970-01-02"]]


def test_a_few_escapes_among_plain_rows(tenon):
    odd = {7: r"a\,b", 30000: r"x\N", 50000: r"\N"}
    tenon.write({"t/a": "".join(f"{n},{odd.get(n, n)},{n}\n" for n in range(60000))})
    tenon.write({"u/a": "7\n8\n30000\n50000\n"})
    script = table(tenon, "k INT, s STRING, n INT", COMMAS + r" ESCAPED BY '\\'")
    script += table(tenon, "k INT", name="u") + "SELECT s, n FROM t JOIN u USING (k) ORDER BY n"
    assert hive(tenon, script) == [["a,b", "7"], ["8", "8"], ["xN", "30000"], ["NULL", "50000"]]
