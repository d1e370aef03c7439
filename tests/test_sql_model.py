"""Random queries give the rows that SQLite gives, however they are run."""

import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from conftest import ROUNDS
from sql_generator import COLUMNS, Generator, random_tables

QUERIES_PER_SEED = 25

SPILLING = {"TENON_QUOTA": "1", "TENON_SPLIT_SIZE": "64"}
WAYS = {
    "auto": ("auto", {}),
    "map-side": ("map-side", {}),
    "reduce-side": ("reduce-side", {}),
    "auto, spilling": ("auto", SPILLING),
    "reduce-side, spilling": ("reduce-side", SPILLING),
}


def as_text(row):
    return tuple("" if cell is None else str(cell) for cell in row)


def load(tenon, database, tables):
    for name, rows in tables.items():
        tenon.write({f"{name}.csv": "".join(",".join(as_text(r)) + "\n" for r in [COLUMNS, *rows])})
        database.execute(f"CREATE TABLE {name} (k INTEGER, j INTEGER, v INTEGER)")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_random_queries_agree_with_sqlite(tenon, seed):
    tables = random_tables(random.Random(seed))
    named = [f"-t{name}={name}.csv" for name in tables]
    generator, spilled = Generator(seed), 0
    with closing(sqlite3.connect(":memory:")) as database:
        load(tenon, database, tables)
        for _ in range(QUERIES_PER_SEED):
            query = generator.query()
            collect = list if query.is_ordered else Counter
            expected = collect(map(as_text, database.execute(query.for_sqlite)))
            for way, (strategy, env) in WAYS.items():
                options = ["--strategy", strategy, "--stats", "stats.json"]
                result = tenon("sql", query.text, *named, *options, env=env)
                assert collect(map(tuple, result.rows)) == expected, f"{way}: {query.text}"
                spilled += tenon.stats()["spilled_bytes"]
    assert spilled
