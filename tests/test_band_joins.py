"""Limits on a difference are searched as ranges, and give the rows that trying every pair gives."""

import random
from datetime import datetime, timedelta

import pytest

UNOPTIMIZED = {"TENON_OPTIMIZER": "off"}
NUMBERS = ["", "0", "0.1", "0.2", "0.3", "0.30000000000000004", "1", "2", "2.5", "3", "-1", "-2.5"]
NUMBERS += ["9007199254740993", "9007199254740992", "9007199254740991", "1e3", "1002"]
REALS = [*NUMBERS, "nan", "inf", "-inf", "1.7e308", "-1.7e308", "5e-324"]


def moments(rng):
    starts = [datetime(2024, 2, 25), datetime(1969, 12, 25)]
    steps = [timedelta(seconds=30), timedelta(hours=7), timedelta(days=2)]
    return [str(rng.choice(starts) + rng.choice(steps) * rng.randrange(12)) for _ in range(40)]


def write(tenon, values, limits=("", "0", "1", "2.5", "-1")):
    rng = random.Random(1)
    rows = (f"{n},{v},{rng.choice(limits)}\n" for n, v in enumerate(values * 2))
    rows = "".join(rows)
    tenon.write({"l.csv": "a,p,c\n" + rows, "r.csv": "b,x,d\n" + rows})


def check(tenon, on, typed="*", is_searched=True):
    left, right = (
        f"(SELECT {typed.format(*names)} FROM '{file}.csv')"
        for file, names in (("l", "pc"), ("r", "xd"))
    )
    query = f"""SELECT a, b FROM {left} FULL JOIN {right} ON {on}
        UNION ALL SELECT a, b FROM {left}, {right} WHERE {on}
        UNION ALL SELECT a, NULL FROM {left} WHERE EXISTS (FROM {right} WHERE {on})"""
    assert tenon("sql", query, "--explain").out.count("Range join") == 3 * is_searched
    expected = sorted(tenon("sql", query, env=UNOPTIMIZED).rows)
    assert any(a and b for a, b in expected)
    assert sorted(tenon("sql", query).rows) == expected


@pytest.mark.parametrize(
    "on",
    [
        "abs(p - x) <= 0.1",
        "2 > abs(x - p)",
        "abs(p - x) <= c",
        "abs(p - x) < d * 2",
        "p - x BETWEEN 0.1 AND 2",
        "x - p BETWEEN -1 AND 0",
        "p >= x AND p - x <= 1",
        "abs(p - x) / 10 <= 0.01",
        "abs((p - x) * 0.1) <= 0.1",
    ],
)
@pytest.mark.parametrize("is_real", [False, True])
def test_numbers(tenon, on, is_real):
    if is_real:
        write(tenon, REALS, ("", "0", "1", "-1", "nan", "inf", "-inf"))
        check(tenon, on, "* REPLACE ({0}::DOUBLE AS {0}, {1}::DOUBLE AS {1})")
    else:
        write(tenon, NUMBERS)
        check(tenon, on)


@pytest.mark.parametrize(
    "on",
    [
        *(f"abs(date_diff('{unit}', p, x)) <= 1" for unit in ("minute", "day", "week", "year")),
        "date_diff('week', p, x) BETWEEN 0 AND 0",
        "date_diff('hour', x, p) BETWEEN 7 AND 21",
        "abs(p::DATE - x::DATE) < 2",
        "p - x BETWEEN INTERVAL 30 SECOND AND INTERVAL 1 DAY",
        "p > x AND p - x <= INTERVAL 1 MINUTE",
        "abs(epoch(p) - epoch(x)) <= 60",
        "abs(epoch(p - x)) <= 60",
    ],
)
def test_times(tenon, on):
    write(tenon, ["", *moments(random.Random(2))])
    check(tenon, on)


@pytest.mark.parametrize(
    "on", ["abs(p - x) >= 1", "p - x >= 1 AND p - x > 0", "abs(p - x) <= c + d"]
)
def test_what_is_no_band(tenon, on):
    write(tenon, REALS)
    check(tenon, on, "* REPLACE ({0}::DOUBLE AS {0})", is_searched=False)


def test_a_fault_is_still_raised(tenon):
    write(tenon, [*NUMBERS, "junk"])
    assert "junk" in tenon("sql", "FROM 'l.csv', 'r.csv' WHERE abs(p - x) <= 1", status=1).err


def test_explain_shows_the_bounds(tenon):
    write(tenon, NUMBERS)
    plan = tenon("sql", "FROM 'l.csv', 'r.csv' WHERE abs(p - x) <= 2", "--explain").out
    assert "searches by p <= x + 2.0, and p >= x - 2.0" in plan


def test_a_band_does_not_try_every_pair(tenon):
    """There are 40 billion, which would outlast the limit on a run."""
    query = "SELECT count(*) FROM range(200000) l(p), range(200000) r(x) WHERE abs(p - x) <= 1"
    assert tenon("sql", query).rows == [["599998"]]
