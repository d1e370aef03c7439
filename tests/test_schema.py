"""The statistics of `tenon schema`."""

import gzip
import random
import re
from collections import Counter

import pytest
from terminal import Terminal

BARS = "·▁▂▃▄▅▆▇█"


def columns_of(text):
    """Cuts the lines at the places of the titles. Counts are aligned to the right."""
    titles, *lines = text.partition("\n\n")[2].splitlines()
    key, histogram, least, most = map(titles.index, ("key", "histogram", "min", "max"))
    columns = {}
    for line in lines:
        name, *_, nulls, distinct = line[:key].replace(",", "").split()
        columns[name] = (
            int(nulls),
            int(distinct),
            line[key:histogram].strip() == "yes",
            line[histogram:least].strip(),
            line[least:most].strip(),
            line[most:].strip(),
        )
    return columns


def draw(counts):
    return "".join(BARS[-(-count * 8 // max(counts))] for count in counts)


def model(values):
    present = [value for value in values if value is not None]
    counts, low, high = Counter(present), min(present), max(present)
    if isinstance(low, str):
        bars = sorted(counts.values(), reverse=True)[:8]
    else:
        width = high - low + 1
        places = Counter((value - low) * min(width, 8) // width for value in present)
        bars = [places[bar] for bar in range(min(width, 8))]
    nulls = len(values) - len(present)
    return nulls, len(counts), len(counts) == len(values), draw(bars), str(low), str(high)


def random_table(width, rows):
    rng = random.Random(width)
    makers = [
        lambda row: row,
        lambda row: min(row, rows - 2),
        lambda row: f"k{row}" if row else None,
        lambda _: rng.choice([None, -3, 0, 0, 1]),
        lambda _: int(rng.expovariate(0.01)),
        lambda _: f"t{int(rng.expovariate(0.3))}",
    ]
    table = {f"c{c}": [makers[c % len(makers)](row) for row in range(rows)] for c in range(width)}
    lines = [table, *zip(*table.values(), strict=True)]
    text = "".join(",".join("" if v is None else str(v) for v in line) + "\n" for line in lines)
    return text, {name: model(values) for name, values in table.items()}


@pytest.mark.parametrize("form", ["t.csv", "t.csv.gz", "t.parquet", "t.jsonl", "-"])
@pytest.mark.parametrize(("width", "rows"), [(6, 5000), (600, 40)])
def test_statistics_are_exact(tenon, form, width, rows):
    text, wanted = random_table(width, rows)
    tenon.write({"t.csv": text, "t.csv.gz": gzip.compress(text.encode())})
    if form in ("t.parquet", "t.jsonl"):
        tenon("sql", "FROM 't.csv'", "-o", form)
    result = tenon("schema", form, "--memory=32M", stdin=text, env={"TENON_QUOTA": "256K"})
    assert result.err == ""
    assert f"\nrows    {rows:,}\n" in result.out
    assert columns_of(result.out) == wanted


def test_every_kind_of_column(tenon):
    query = """FROM (VALUES
        (true, DATE '2024-01-01', TIME '01:00', 'inf'::DOUBLE, 1.5, [1], 'a'::BLOB, NULL::INT),
        (true, DATE '2024-01-03', TIME '09:00', -1e308, 1.5, [1], 'b'::BLOB, NULL),
        (false, NULL, TIME '09:00', 1e308, 1.5, [2], NULL, NULL)) t(b, d, t, f, n, l, y, z)"""
    tenon("sql", query, "-o", "t.parquet")
    assert columns_of(tenon("schema", "t.parquet").out) == {
        "b": (0, 2, False, "▄█", "false", "true"),
        "d": (1, 2, False, "█·█", "2024-01-01", "2024-01-03"),
        "t": (0, 2, False, "▄······█", "01:00:00", "09:00:00"),
        "f": (0, 3, True, "▄······█", "-1e+308", "inf"),
        "n": (0, 1, False, "█", "1.5", "1.5"),
        "l": (0, 2, False, "█▄", "", ""),
        "y": (1, 2, False, "██", "", ""),
        "z": (3, 0, False, "", "", ""),
    }


def test_messy_text_is_read_as_a_join_reads_it(tenon):
    rows = ["price;day;code;mark", "1.200,50;31.01.2024;a;NA", "bad;row;of;five;fields"]
    tenon.write({"t.csv": "\n".join([*rows, "9,5;01.02.2024;a ;7\n"])})
    result = tenon("schema", "t.csv", "--delim=;", "--read=header=true")
    assert result.err.count("warning") == 1
    assert columns_of(result.out) == {
        "price": (0, 2, True, "█······█", "9.50", "1200.50"),
        "day": (0, 2, True, "██", "2024-01-31", "2024-02-01"),
        "code": (0, 1, False, "█", "a", "a"),
        "mark": (0, 2, True, "██", "7", "NA"),
    }


def test_no_rows_make_no_key(tenon):
    tenon.write({"t.csv": "a,b\n"})
    assert columns_of(tenon("schema", "t.csv").out)["a"] == (0, 0, False, "", "", "")


def test_each_line_starts_as_it_does_without_statistics(tenon):
    tenon.write({"t.csv": 'id,"a\nb"\n1,"x\n\x1b[2J"\n'})
    brief, full = (tenon("schema", "t.csv", *words).out for words in (["--brief"], []))
    assert "\x1b" not in full
    for short, long in zip(*(t.split("\n\n")[1].splitlines() for t in (brief, full)), strict=True):
        assert long.startswith(short + "  ")


@pytest.mark.parametrize("width", [30, 80, 200])
def test_it_fits_a_terminal(tenon, width):
    tenon.write({"t.csv": f"id,text\n1,{'a' * 300}\n2,{'b' * 300}\n"})
    shown = Terminal(tenon, ["tenon", "schema", "t.csv"], width).finish()
    assert max(map(len, shown.splitlines())) <= width
    assert re.search("a….*b…", shown, re.DOTALL)
