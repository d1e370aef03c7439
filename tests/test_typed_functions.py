"""The fast paths of functions and aggregates on typed columns, beside DuckDB."""

import duckdb
import pytest
from test_dictionary_paths import agree

TABLE = """SELECT n AS id, n % 7 AS g, n * 7919 % 3001 AS i, (n * 31 % 999 - 500) / 8 AS x,
    if(n % 11 > 0, n % 40 - 20, NULL) AS k, DATE '1965-01-01' + (n * 13 % 4000)::INT AS d,
    if(n % 13 > 0, make_timestamp((n - 9000) * 9876543211), NULL) AS ts,
    '@AZ[`az{ ' || n || if(n % 5 = 0, ' Ärger über Öl', '') AS s, [n, NULL, -7, 2 * n] AS l
    FROM range(20000) AS numbers(n)"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("typed") / "t.parquet"
    duckdb.sql(TABLE).write_parquet(str(path))
    return path


@pytest.mark.parametrize(
    "columns",
    [
        "epoch_us(ts), epoch_ns(ts), epoch_us(d), dayname(ts), monthname(d)",
        "d + k::INT, epoch_us(ts + to_hours(k)), date_sub('hour', d, ts)",
        "epoch_us(to_timestamp(x)), epoch_us(epoch_ms(k)), x % 0.75",
        "upper(s), lower(s), length(s), list_sum(l), list_min(l), list_max(l)",
        "ts::DATE, x::BIGINT, isnan(x), [l, [k], l][2][1], [{a: s, b: l}, {a: 'z', b: l}][1].b[4]",
    ],
)
def test_functions(tenon, path, columns):
    agree(tenon, path, f"SELECT id, {columns} FROM t WHERE id % 16 = 0")


def test_aggregates(tenon, path):
    columns = "first(k), last(s), arg_max(id, ts), arg_min(ts, id), corr(x, k), var_pop(k)"
    agree(tenon, path, f"SELECT g, {columns} FROM t GROUP BY g")


def test_keys_of_a_dictionary_with_more_entries_than_a_batch_has_rows(tenon, path):
    assert tenon("sql", f"SELECT arg_max('a', i) FROM '{path}'").rows == [["a"]]


def test_approximate_counts_are_exact_below_512_however_often_values_repeat(tenon, path):
    counts = ", ".join(f"approx_count_distinct(i % {n})" for n in (1, 256, 257, 511, 512, 3001))
    (row,) = tenon("sql", f"SELECT {counts} FROM '{path}'").rows
    assert [int(count) for count in row[:4]] == [1, 256, 257, 511]
    assert [int(count) for count in row[4:]] == pytest.approx([512, 3001], rel=0.05)
