"""The memory cap, on the inputs that strain it, and the stated limits on either side."""

import pytest
from conftest import MB, measures_memory

CAP = 32 * MB
RECORD_LIMIT = CAP // 16
JOIN = "tenon join --on k --memory 32M --threads 8 --stats stats.json --temp-dir ."


def table(first, rows):
    """A command that prints rows of a kilobyte, with keys that count up from `first`."""
    loop = f"for (k = {first}; k < {first + rows}; k++) print k text"
    return f"awk -v text=,{'x' * 1000} 'BEGIN {{ print \"k,v\"; {loop} }}'"


def run_within_cap(tenon, arguments):
    result = tenon.measure(f"ulimit -n 64; {JOIN} {arguments} -o /dev/null")
    assert result.peak_rss < CAP + 16 * MB
    return tenon.stats()


@measures_memory
def test_a_pipe_twenty_times_the_cap(tenon):
    large, small = 20 * CAP // 1000, 2 * CAP // 1000
    stats = run_within_cap(tenon, f"<({table(1, large)}) <({table(-9, small)}) --how right")
    assert stats["rows_out"] == small
    assert [each["unmatched"] for each in stats["inputs"]] == [large - small + 10, 10]
    assert stats["spilled_bytes"] > CAP


@measures_memory
def test_millions_of_tiny_rows(tenon):
    tenon.shell("(echo k; seq 2000000) > l.csv")
    stats = run_within_cap(tenon, "l.csv l.csv --validate 1:1")
    assert stats["rows_out"] == 2_000_000
    assert stats["spilled_bytes"] > 0


@measures_memory
def test_a_small_file_that_unpacks_large(tenon):
    tenon.shell(f"{table(1, 60_000)} | gzip -1 > l.csv.gz")
    stats = run_within_cap(tenon, "l.csv.gz l.csv.gz")
    assert stats["rows_out"] == 60_000
    assert stats["spilled_bytes"] > 0


@measures_memory
def test_one_key_larger_than_the_cap_on_both_sides(tenon):
    rows = 40
    tenon.write({"l.csv": "k,v\n" + f"hot,{'x' * MB}\n" * rows + "cold,y\n"})
    stats = run_within_cap(tenon, "l.csv l.csv --how full")
    assert stats["rows_out"] == rows * rows + 1
    assert stats["spilled_bytes"] > CAP


@measures_memory
@pytest.mark.parametrize(("kind", "rows"), [("semi", 1_000_000), ("anti", 0)])
def test_a_hot_key_does_not_make_semi_joins_quadratic(tenon, kind, rows):
    tenon.write({"l.csv": "k,v\n" + f"hot,{'x' * 40}\n" * 1_000_000})
    assert run_within_cap(tenon, f"l.csv l.csv --how {kind}")["rows_out"] == rows


@measures_memory
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_very_wide_rows(tenon, form):
    header = ",".join(f"w{n}" for n in range(8000))
    tenon.write({"l.csv": f"k,{header}\n" + "".join(f"{n}{',ab' * 8000}\n" for n in range(600))})
    assert run_within_cap(tenon, f"l.csv l.csv --to {form}")["rows_out"] == 600


@measures_memory
@pytest.mark.parametrize("inputs", ["l.csv l.csv", "<(cat l.csv) <(cat l.csv) l.csv --to tsv"])
def test_records_at_the_limit(tenon, inputs):
    field = '"' + 'quotes "" and\n' * ((RECORD_LIMIT - 10) // 14) + '"'
    tenon.write({"l.csv": "k,v\n" + "".join(f"{n},{field}\n" for n in range(20))})
    assert run_within_cap(tenon, inputs)["rows_out"] == 20


@pytest.mark.parametrize("ending", ["\n", "\r\n", ""])
@pytest.mark.parametrize("rows_before", [0, 200])
def test_the_limit_on_a_record(tenon, rows_before, ending):
    def join(size, status):
        tenon.write({"l.csv": "k,v\n" + "2,y\n" * rows_before + "1,".ljust(size, "x") + ending})
        return tenon("join", "l.csv", "r.csv", "--on=k", "--memory=32M", status=status)

    tenon.write({"r.csv": "k\n1\n"})
    assert join(RECORD_LIMIT, 0).rows == [["1", "x" * (RECORD_LIMIT - 2)]]
    error = join(RECORD_LIMIT + 1, 1).err
    assert f"l.csv, line {rows_before + 2}" in error
    assert "--memory" in error


@pytest.mark.parametrize("start", ["", "k,v\\n", "k,v\\n1,a\\n2,\\042"])
def test_an_endless_record_is_refused(tenon, start):
    tenon.write({"r.csv": "k\n1\n"})
    endless = f"<(printf '{start}'; yes | tr -d '\\n')"
    assert "limit of 2" in tenon.shell(f"{JOIN} {endless} r.csv", status=1).err


def test_the_limit_on_columns(tenon):
    def join(columns, status):
        names = ["k", *(f"w{n}" for n in range(1, columns))]
        tenon.write({"l.csv": f"{','.join(names)}\n1{',x' * (columns - 1)}\n", "r.csv": "k\n1\n"})
        return tenon("join", "l.csv", "r.csv", "--on=k", "--memory=32M", status=status)

    assert join(16_384, 0).rows == [["1"] + ["x"] * 16_383]
    assert "16,384" in join(16_385, 1).err


def test_the_least_memory(tenon):
    tenon.write({"l.csv": "k\n1\n"})
    assert tenon("join", "l.csv", "l.csv", "--on=k", "--memory", CAP).rows == [["1"]]
    assert "32M" in tenon("join", "l.csv", "l.csv", "--on=k", "--memory", CAP - 1, status=2).err


@pytest.mark.parametrize(
    ("kind", "hot", "rows"),
    [
        ("LEFT", "7", [["7", "400000"]]),
        ("LEFT", "", [["", "200000"]]),
        ("FULL", "7", [["7", "400000"], ["x", "0"]]),
    ],
)
def test_threads_share_a_hot_key_without_repeating_rows_or_groups(tenon, kind, hot, rows):
    keys = "".join(f"{n},1\n" for n in range(100, 3100))
    tenon.write({"l.csv": "k,v\n" + f"{hot},1\n" * 200_000 + keys, "r.csv": "k,w\n7,1\n7,2\nx,1\n"})
    query = f"SELECT k, count(v) FROM 'l.csv' {kind} JOIN 'r.csv' USING (k) GROUP BY k"
    query += " HAVING count(coalesce(w, v)) <> 1 OR count(v) = 0 ORDER BY k"
    flags = ["--strategy", "reduce-side", "--threads", "4", "--stats", "stats.json"]
    result = tenon("sql", query, *flags, env={"TENON_QUOTA": "1M", "TENON_SPLIT_SIZE": "4096"})
    assert result.rows == rows
    assert tenon.stats()["spilled_bytes"] > 0


def test_a_hot_key_on_the_held_side_is_spilled_once(tenon):
    def spilled(key):
        held = "".join(f"{key(n)},{n:040}\n" for n in range(300_000))
        stream = "".join(f"{n},{n:060}\n" for n in range(300_000))
        tenon.write({"l.csv": "k,v\n" + held, "r.csv": "k,w\n" + stream})
        options = ["--on=k", "--threads=1", "--memory=32M", "--stats=stats.json", "-o", "out.csv"]
        tenon("join", "l.csv", "r.csv", *options, env={"TENON_QUOTA": "8M"})
        assert tenon.stats()["rows_out"] == 300_000
        return tenon.stats()["spilled_bytes"]

    assert 0 < spilled(lambda n: n if n % 2 else 100_000) < 1.05 * spilled(lambda n: n)
