"""ORDER BY, LIMIT and ranks agree with a stable sort in Python, however the work is divided."""

import random
from itertools import groupby

import pytest
from conftest import MB, ROUNDS, measures_memory

ROWS = 8000
SETUPS = [
    pytest.param(1, {}, id="alone"),
    pytest.param(4, {"TENON_SPLIT_SIZE": "3K"}, id="small-splits"),
    pytest.param(3, {"TENON_SPLIT_SIZE": "5K", "TENON_QUOTA": "200K"}, id="small-quota"),
]


def make_rows(tenon, seed):
    """Writes t.csv: a row's number, its group, and a value. Some of the last two are NULL."""
    rng = random.Random(seed)
    groups, spread = rng.choice([3, 200, 5000]), rng.choice([4, 100, 10**9])
    stem = rng.choice(["g", "g", "g" * 70, "g" * 300])
    values = [rng.randrange(-spread, spread) for _ in range(ROWS)]
    if rng.random() < 0.4:
        values.sort()
    rows = [
        (
            str(n),
            f"{stem}{group}" if (group := rng.randrange(groups)) else "",
            str(v) if n % 50 else "",
        )
        for n, v in enumerate(values)
    ]
    tenon.write({"t.csv": "n,g,v\n" + "".join(",".join(row) + "\n" for row in rows)})
    return rows


def descending(row):
    return (0, -int(row[2])) if row[2] else (1, 0)


def ranked(rows):
    """Yields each row's number, then its row_number, rank and dense_rank within its group."""
    for _, members in groupby(sorted(rows, key=lambda r: (r[1], descending(r))), lambda r: r[1]):
        number = 0
        for dense, (_, peers) in enumerate(groupby(members, descending), 1):
            rank = number + 1
            for row in peers:
                number += 1
                yield int(row[0]), number, rank, dense


def numbers(result):
    return [tuple(map(int, row)) for row in result.rows]


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
@pytest.mark.parametrize(("threads", "env"), SETUPS)
def test_order_by_is_a_stable_sort(tenon, seed, threads, env):
    expected = [list(row) for row in sorted(make_rows(tenon, seed), key=descending)]
    for limit, part in [
        ("LIMIT 1", slice(1)),
        ("LIMIT 40 OFFSET 7", slice(7, 47)),
        ("LIMIT 6000", slice(6000)),
        ("OFFSET 7000", slice(7000, None)),
        ("", slice(None)),
    ]:
        query = f"SELECT * FROM 't.csv' ORDER BY v DESC {limit}"
        result = tenon("sql", query, "--threads", threads, "--stats", "stats.json", env=env)
        assert result.rows == expected[part], limit
    assert (tenon.stats()["spilled_bytes"] > 0) == ("TENON_QUOTA" in env)


@pytest.mark.parametrize("seed", range(10, 10 + 4 * ROUNDS))
@pytest.mark.parametrize(("threads", "env"), SETUPS)
def test_ranks_and_the_best_of_each_group(tenon, seed, threads, env):
    rows = make_rows(tenon, seed)
    window = "OVER (PARTITION BY g ORDER BY v DESC)"
    if seed % 4 == 0:
        rows, window = [(n, "", v) for n, _, v in rows], "OVER (ORDER BY v DESC)"
    expected = sorted(ranked(rows))

    def ask(query):
        return sorted(numbers(tenon("sql", query, "--threads", threads, env=env)))

    functions = [f"{name}() {window}" for name in ("row_number", "rank", "dense_rank")]
    assert ask(f"SELECT n, {', '.join(functions)} FROM 't.csv'") == expected
    for at, function in enumerate(functions, 1):
        best = [(row[0], row[at]) for row in expected if row[at] <= 3]
        assert ask(f"SELECT n, {function} AS r FROM 't.csv' QUALIFY r <= 3") == best, function


def test_ties_keep_the_order_of_a_union(tenon):
    halves = [range(3000), range(3000, 6000)]
    tenon.write(
        {f"{i}.csv": "n,v\n" + "".join(f"{n},1\n" for n in h) for i, h in enumerate(halves)}
    )
    query = "SELECT n FROM (SELECT * FROM '0.csv' UNION ALL SELECT * FROM '1.csv') ORDER BY v"
    result = tenon("sql", query, "--threads", 4, env={"TENON_SPLIT_SIZE": "1K"})
    assert numbers(result) == [(n,) for n in range(6000)]


def test_top_rows_do_not_spill_even_when_each_beats_the_last(tenon):
    tenon.write({"t.csv": "n\n" + "".join(f"{n}\n" for n in range(100_000))})
    query = "SELECT n FROM 't.csv' ORDER BY n DESC LIMIT 2"
    result = tenon("sql", query, "--stats", "stats.json", env={"TENON_QUOTA": "400K"})
    assert numbers(result) == [(99_999,), (99_998,)]
    assert tenon.stats()["spilled_bytes"] == 0


@measures_memory
@pytest.mark.parametrize(("count", "width"), [(100_000, 500), (26, 1_900_000)])
def test_a_sort_keeps_to_the_cap(tenon, count, width):
    lines = [f"{n * 7919 % count:07}{'x' * width}\n" for n in range(count)]
    tenon.write({"t.csv": "k\n" + "".join(lines)})
    query = "SELECT * FROM 't.csv' ORDER BY k"
    result = tenon.measure(f'tenon sql "{query}" --memory 32M --threads 8 -o out.csv')
    assert result.peak_rss < 48 * MB
    assert tenon.read("out.csv") == "k\n" + "".join(sorted(lines))
