"""A typed output gives each untyped column the narrowest type that holds every value."""

import datetime as dt
import random
import re
from decimal import Decimal

import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from conftest import MB, ROUNDS, measures_memory
from mock_cluster import Cluster

NAMES = {"BIGINT": "int64", "DOUBLE": "double", "DATE": "date32[day]", "VARCHAR": "string"}
NOON = dt.datetime(2024, 1, 31, 12)

# The texts of a column, its type, and its values if they are not the texts.
COLUMNS = [
    (["1", "-20", "0", " 7"], "BIGINT", [1, -20, 0, 7]),
    (["9223372036854775807", "-9223372036854775808"], "BIGINT", [2**63 - 1, -(2**63)]),
    (["9223372036854775808", "1"], "decimal128(38, 0)", [2**63, 1]),
    (["2", "-2.5", ".125"], "decimal128(18, 3)", [2, Decimal("-2.5"), Decimal("0.125")]),
    (["0.1234567890123456789", "5"], "decimal128(38, 19)", [Decimal("0.1234567890123456789"), 5]),
    (["1.5e300", "2", "0.1", "-inf"], "DOUBLE", [1.5e300, 2, 0.1, float("-inf")]),
    (["1e-05", "0.30000000000000004"], "DOUBLE", [1e-05, 0.30000000000000004]),
    (["1e3", "9007199254740993"], "BIGINT", [1000, 2**53 + 1]),
    (["2024-01-31", "0001-01-01"], "DATE", [NOON.date(), dt.date.min]),
    (["1,200.50", "3.25"], "decimal128(18, 2)", [Decimal("1200.50"), Decimal("3.25")]),
    (["2024-01-31T12:00", "2024-01-31"], "timestamp[us]", [NOON, NOON.replace(hour=0)]),
    (["2024-01-31 13:00:00+01:00"], "timestamp[us, tz=UTC]", [NOON.replace(tzinfo=dt.UTC)]),
    *(
        (texts, "VARCHAR", texts)
        for texts in (
            ["1", "007"],
            ["1", "+4930123"],
            ["1", "2."],
            ["12", "1E2"],
            ["1", "NA"],
            ["nan", "inf"],
            ["1" * 39],
            ["1e999"],
            ["1e300", "9007199254740993"],
            ["1", "2024-01-31"],
            ["2024-01-31", "2024-02-30"],
            ["2024-1-5"],
            ["1900-02-29"],
            ["2024-13-01"],
            ["2024-01-00"],
            ["2024-01-31 25:00:00"],
            ["2024-01-31 12:60:00"],
            ["2024-01-31 12:00:00."],
            ["2024-01-31 12:00Z", "2024-01-31 12:00"],
            ["2024-01-31 12:00:00.0123456789"],
            ["9999-01-31 12:00:00.012345678"],
            ["1,200", "3"],
            ["true", "false"],
            [],
        )
    ),
]


def read(tenon, name="t.parquet"):
    return pq.read_table(tenon.folder / name)


def types_of(table):
    return [str(field.type) for field in table.schema]


def test_each_column_gets_the_narrowest_type(tenon):
    rows = [[f'"{t[row]}"' if row < len(t) else "" for t, _, _ in COLUMNS] for row in range(4)]
    header = [f"c{n}" for n in range(len(COLUMNS))]
    tenon.write({"t.csv": "".join(",".join(row) + "\n" for row in [header, *rows])})
    tenon("sql", "FROM read_csv('t.csv', header=true)", "-o", "t.parquet")
    for column, (texts, name, values) in zip(read(tenon).columns, COLUMNS, strict=True):
        assert str(column.type) == NAMES.get(name, name), texts
        assert column.to_pylist() == values + [None] * (4 - len(values))


def test_text_can_be_asked_for(tenon):
    tenon.write({"t.csv": "n\n1\n2.50\n"})
    query = "SELECT n, n * 2 AS twice FROM 't.csv'"
    tenon("sql", query, "-o", "t.parquet", "--write", "types=text")
    assert read(tenon).to_pydict() == {"n": ["1", "2.50"], "twice": [2, 5]}
    assert types_of(read(tenon)) == ["string", "decimal128(18, 2)"]
    refused = tenon("sql", query, "-o", "t.parquet", "--write", "types=narrow", status=2)
    assert "auto or text" in refused.err


def test_json_keeps_its_kinds(tenon):
    tenon.write({"t.jsonl": '{"a": 1E2, "b": true, "c": 1}\n{"a": 3, "b": false, "c": [1]}\n'})
    tenon("sql", "FROM 't.jsonl'", "-o", "t.parquet")
    assert read(tenon).to_pydict() == {"a": [100.0, 3.0], "b": [True, False], "c": ["1", "[1]"]}


@pytest.mark.parametrize("options", ["", ", thousands='.', dateformat='%d/%m/%Y'"])
def test_local_notations_get_types(tenon, options):
    tenon.write({"t.csv": "n;d;zip\n1.200,5;31/01/2024;01067\n2;01/02/2024;10115\n"})
    tenon("sql", f"FROM read_csv('t.csv'{options})", "-o", "t.parquet")
    assert read(tenon).to_pydict() == {
        "n": [Decimal("1200.5"), 2],
        "d": [dt.date(2024, 1, 31), dt.date(2024, 2, 1)],
        "zip": ["01067", "10115"],
    }


ROWS = 120_000
LATE = "zip,n,sparse,pad\n" + "".join(f"94110,{n},,{'x' * 30}\n" for n in range(ROWS))
LATE += "02134,0.5,7,y\n"


@pytest.mark.parametrize(
    "script",
    [
        "tenon sql \"SELECT zip, n FROM 't.csv'\" -o t.parquet",
        "tenon sql \"FROM 't.csv'\" -o t.parquet",
        "tenon sql \"SELECT zip, n FROM 't.csv'\" --to parquet | cat > t.parquet",
        "cat t.csv | tenon sql \"SELECT zip, n FROM '-'\" -o t.parquet",
        "tenon join t.csv k.csv --on zip --select zip,n -o t.parquet",
        "echo \"COPY (SELECT zip, n FROM 't.csv') TO 't.parquet'\" > s.sql; tenon run s.sql",
    ],
)
def test_the_last_row_counts(tenon, script):
    tenon.write({"t.csv": LATE, "k.csv": "zip\n94110\n02134\n"})
    tenon.shell(script)
    table = read(tenon)
    assert types_of(table)[:2] == ["string", "decimal128(18, 1)"]
    rows = list(zip(*(column.to_pylist() for column in table.columns[:2]), strict=True))
    expected = [*(("94110", n) for n in range(ROWS)), ("02134", Decimal("0.5"))]
    assert sorted(rows) == sorted(expected) if "join" in script else rows == expected


def test_a_right_guess_reads_once_and_spools_nothing(tenon):
    tenon.write({"t.csv": LATE.removesuffix("02134,0.5,7,y\n")})
    words = ("--memory", "32M", "--stats", "stats.json")
    tenon("sql", "SELECT zip, n, pad FROM 't.csv'", "-o", "t.parquet", *words)
    assert tenon.stats()["spilled_bytes"] == 0
    assert read(tenon)["n"].to_pylist() == list(range(ROWS))


@measures_memory
def test_a_pipe_is_spooled_within_the_cap(tenon):
    query = "tenon sql \"FROM '-'\" -o t.parquet --memory 32M"
    rows = f"echo n,pad; yes 1,{'x' * 200} | head -400000 || true; echo 0.5,y"
    assert tenon.measure(f"({rows}) | {query}").peak_rss < 48 * MB
    assert pq.read_metadata(tenon.folder / "t.parquet").num_rows == 400_001


def test_all_partitions_have_one_schema_and_keep_their_names(tenon):
    tenon.write({"t.csv": "k,v\n1.5,1\n1.25,2.5\n"})
    tenon("sql", "FROM 't.csv'", "-o", "out/", "--to", "parquet", "--partition-by", "k")
    files = sorted((tenon.folder / "out").glob("*/*.parquet"))
    assert [file.parent.name for file in files] == ["k=1.25", "k=1.5"]
    assert {str(pq.read_schema(file).types[0]) for file in files} == {"decimal128(18, 1)"}


@pytest.mark.parametrize("order", ["", "ORDER BY n"])
def test_all_tasks_write_the_same_types(tenon, order):
    cluster = Cluster(tenon)
    tenon.write({"t.csv": "n,m\n" + "".join(f"{n},{n}\n" for n in range(1500)) + "1500.5,007\n"})
    cluster("sql", f"FROM 't.csv' {order}", "-o", cluster.uri("out/"), "--to", "parquet")
    files = sorted((tenon.folder / "out").glob("*.parquet"))
    assert len(files) > 1
    assert all(types_of(read(tenon, file)) == ["decimal128(18, 1)", "string"] for file in files)
    values = pyarrow.dataset.dataset(files).to_table()["n"].to_pylist()
    assert (values if order else sorted(values)) == [*range(1500), Decimal("1500.5")]
    assert cluster.stats["rows_out"] == 1501


def test_schema_shows_these_types(tenon):
    tenon.write({"t.csv": LATE + "a,bad,row,has,more\n"})
    shown = tenon("schema", "--brief", "t.csv")
    assert shown.out.splitlines()[-4:] == [
        "zip     VARCHAR (untyped)",
        "n       DECIMAL(18,1) (untyped)",
        "sparse  BIGINT (untyped)",
        "pad     VARCHAR (untyped)",
    ]
    assert "skipped 1 bad row" in shown.err


def test_an_early_miss_gives_a_better_guess(tenon):
    numbers = [*range(9000), 0.5, *range(9000), 0.25, *range(400_000)]
    tenon.write({"t.csv": "n\n" + "".join(f"{n}\n" for n in numbers)})
    words = ("--memory", "32M", "--threads", "1", "--stats", "stats.json")
    tenon("sql", "FROM 't.csv'", "-o", "t.parquet", *words)
    assert tenon.stats()["spilled_bytes"] == 0
    assert read(tenon)["n"].cast("double").to_pylist() == numbers


def test_plain_dates_and_times_are_read_as_python_does(tenon):
    step = dt.timedelta(days=367, seconds=3607, microseconds=125_000)
    moments = [dt.datetime(1, 1, 1) + n * step for n in range(9900)]
    lines = (
        f"{m.date()},{m.isoformat(' T'[m.day % 2], 'milliseconds' if m.month % 2 else 'auto')}\n"
        for m in moments
    )
    tenon.write({"t.csv": "d,t\n" + "".join(lines)})
    tenon("sql", "FROM 't.csv'", "-o", "t.parquet")
    assert read(tenon).to_pydict() == {"d": [m.date() for m in moments], "t": moments}


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_numerals_keep_their_values(tenon, seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("0019-.", k=rng.randint(1, 4))) for _ in range(400)]
    texts += [f"{rng.uniform(-1, 1) * 10 ** rng.randrange(20):.{rng.randrange(9)}f}" for _ in texts]
    header = ",".join(f"c{n}" for n in range(len(texts)))
    tenon.write({"t.csv": f"{header}\n{','.join(texts)}\n"})
    tenon("sql", "FROM read_csv('t.csv', header=true)", "-o", "t.parquet")
    number = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?|\.\d+)")
    trailing_minus = re.compile(r"^(\d*\.?\d+)-$")
    plain = [trailing_minus.sub(r"-\1", text) for text in texts]
    expected = [Decimal(p) if number.fullmatch(p) else t for p, t in zip(plain, texts, strict=True)]
    assert [column[0].as_py() for column in read(tenon).columns] == expected


@pytest.mark.parametrize(
    ("form", "read_as"), [("{!r}", float), ("{:.14f}", Decimal), ("{:.0f}", int)]
)
def test_long_numerals_keep_their_values(tenon, form, read_as):
    rng = random.Random(1)
    texts = [form.format(rng.uniform(-1, 1) * 10 ** rng.randrange(-6, 18)) for _ in range(5000)]
    tenon.write({"t.csv": "n\n" + "\n".join(texts)})
    tenon("sql", "FROM 't.csv'", "-o", "t.parquet")
    values = read(tenon)["n"].to_pylist()
    assert (type(values[0]), values) == (read_as, [read_as(text) for text in texts])
