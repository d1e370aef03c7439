"""Arrow streams as inputs and results: order, laziness, failures, settled types and memory."""

import gc
import itertools
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from conftest import MB, measures_memory
from python_package import rows, tenon

SCHEMA = pa.schema({"i": pa.int64(), "s": pa.string()})


def batch(first, count):
    numbers = pa.array(np.arange(first, first + count))
    return pa.record_batch([numbers, numbers.cast(pa.string())], SCHEMA)


def stream(count, size=1000):
    return pa.RecordBatchReader.from_batches(SCHEMA, (batch(i * size, size) for i in range(count)))


@pytest.mark.parametrize("threads", [1, 4])
def test_one_large_batch_is_shared_and_keeps_its_order(threads):
    table = pa.Table.from_batches([batch(0, 400_000)])
    result = tenon.sql("FROM t", t=table, threads=threads).to_arrow()
    assert result.equals(table)
    assert result["i"].num_chunks > 2
    descending = tenon.sql("FROM t ORDER BY i DESC", t=table, threads=threads, memory="32M")
    assert np.array_equal(descending.to_arrow()["i"], np.arange(400_000)[::-1])


def test_an_endless_stream_is_pulled_only_as_needed():
    endless = pa.RecordBatchReader.from_batches(SCHEMA, (batch(i, 1) for i in itertools.count()))
    assert rows(tenon.sql("SELECT i FROM t WHERE i > 9 LIMIT 2", t=endless)) == [(10,), (11,)]


def test_releasing_a_result_ends_an_endless_job_and_its_batches_outlive_it():
    batches = tenon.sql("FROM t", t=stream(1 << 60)).batches()
    first = next(batches)
    batches.close()
    del batches
    gc.collect()
    assert first.equals(batch(0, len(first)))


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT count(*), max(u.s) FROM t JOIN t u USING (i)", [(50_000, "9999")]),
        ("SELECT count(*) FROM t WHERE i >= (SELECT max(i) - 1 FROM t)", [(2,)]),
        ("SELECT count(*) FROM (FROM t UNION ALL FROM t UNION ALL FROM t)", [(150_000,)]),
        ("PIVOT (SELECT i % 2 AS odd FROM t) ON odd USING count(*)", [(25_000, 25_000)]),
    ],
)
def test_a_stream_can_be_read_twice(query, wanted):
    assert rows(tenon.sql(query, t=stream(50), memory="32M")) == wanted


def test_streams_can_be_audited_and_compared():
    joined = tenon.join(stream(5), stream(4), on="i", audit=True)
    assert joined.to_arrow().num_rows == 4000
    assert "4,000" in str(joined.audit)
    assert tenon.diff(stream(5), stream(4), on="i").to_arrow().num_rows >= 1000


def test_an_error_names_the_row_of_the_stream():
    batches = [batch(0, 5), batch(5, 5), pa.record_batch([[1], ["x"]], SCHEMA)]
    source = pa.RecordBatchReader.from_batches(SCHEMA, batches)
    with pytest.raises(tenon.Error, match="record 11"):
        tenon.sql("FROM t", t=source, read={"types": "s:BIGINT"}).to_arrow()


@pytest.mark.parametrize("good", [0, 9])
def test_a_failure_of_the_input_reaches_the_reader(good):
    def failing():
        yield from (batch(0, 10) for _ in range(good))
        raise ValueError("the well is dry")

    with pytest.raises(Exception, match="the well is dry"):
        pa.table(tenon.sql("FROM t", t=pa.RecordBatchReader.from_batches(SCHEMA, failing())))


def test_a_late_failure_is_never_taken_for_the_end():
    query = "SELECT CAST(CASE WHEN i < 299999 THEN s ELSE 'oops' END AS BIGINT) FROM t"
    with pytest.raises(OSError, match="oops"):
        pa.RecordBatchReader.from_stream(tenon.sql(query, t=stream(30, 10_000))).read_all()


def test_untyped_columns_get_types_that_hold_their_last_rows(here):
    lines = "".join(f"{i},{i},{i},2024-01-31\n" for i in range(60_000))
    here.write({"t.csv": f"a,b,c,d\n{lines}7,0.25,n/a7,\n"})
    result = tenon.sql("FROM 't.csv'", memory="32M").to_arrow()
    assert result.slice(59_999).to_pydict() == {
        "a": [59_999, 7],
        "b": [Decimal("59999.00"), Decimal("0.25")],
        "c": ["59999", "n/a7"],
        "d": [date(2024, 1, 31), None],
    }


def test_read_options_apply_to_a_stream():
    typed = tenon.sql(
        "SELECT sum(n) FROM t", t=stream(4, 5), read={"names": "i,n", "types": "n:BIGINT"}
    )
    assert rows(typed) == [(190,)]


def test_long_lists_come_a_few_rows_at_a_time():
    lists = pa.FixedSizeListArray.from_arrays(np.ones(5_000_000, np.int8), 5000)
    total = tenon.sql("SELECT sum(len(v)) FROM t", t=pa.table({"v": lists}), memory="32M")
    assert rows(total) == [(5_000_000,)]


def test_the_planner_knows_the_size_of_a_table():
    table = pa.table({"k": np.arange(50_000) % 10})
    plan = tenon.sql("SELECT k, count(*) FROM t GROUP BY k", t=table).explain()
    assert "(~50,000 rows)" in plan
    assert "(~10 rows)" in plan


STREAMS_THROUGH = """
import resource, numpy, pyarrow, tenon
def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
def fresh():
    return pyarrow.record_batch({"i": numpy.arange(100_000), "j": numpy.arange(100_000)})
schema, before = fresh().schema, peak()
source = pyarrow.RecordBatchReader.from_batches(schema, (fresh() for _ in range(100)))
result = tenon.sql("FROM t UNION ALL FROM t", t=source, memory="32M")
print(sum(len(batch) for batch in result.batches()), peak() - before)
"""


@measures_memory
def test_streams_keep_to_the_memory(here):
    count, growth = map(int, here.program([sys.executable, "-c", STREAMS_THROUGH]).out.split())
    assert count == 20_000_000
    assert growth < 48 * MB


def test_a_wrong_estimate_restarts_no_job_whose_rows_have_left():
    numbers = np.arange(400_000)
    passes = " AND ".join(f"abs(v) - v + {i} = {i}" for i in range(4))
    query = f"""SELECT -1 UNION ALL SELECT k FROM t JOIN u USING (k) WHERE {passes}
        UNION ALL SELECT k FROM unread WHERE k * k = 7"""
    result = tenon.sql(
        query,
        t=pa.table({"k": numbers, "v": numbers}),
        u=pa.table({"k": numbers[:1000]}),
        unread=pa.table({"k": np.zeros(4_000_000, np.int8)}),
    )
    assert sorted(rows(result)) == [(k,) for k in range(-1, 1000)]
