"""Frames as people have them: mixed objects, odd labels, indexes, and readers that are shared."""

import os
from datetime import date, datetime, timedelta
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from python_package import rows, tenon

NOON = datetime(2024, 1, 1, 12)


def objects(*values):
    return pd.Series(values, dtype=object)


@pytest.mark.parametrize(
    ("column", "wanted"),
    [
        (objects(1, "a", None, float("nan")), ["1", "a", None, None]),
        (objects(NOON, 5), ["2024-01-01 12:00:00", "5"]),
        (objects(date(2024, 1, 2), NOON, None), [datetime(2024, 1, 2), NOON, None]),
        (objects(date(2024, 1, 2), None), [date(2024, 1, 2), None]),
        (objects(1, 2.5), [1, 2.5]),
        (objects(2**70, 1), [str(2**70), "1"]),
        (objects([1], (2, 3), None), [[1], [2, 3], None]),
        (objects("ab", [1]), ["ab", "[1]"]),
        (objects(UUID(int=255)), [str(UUID(int=255))]),
        (pd.Categorical([1, "a", None]), ["1", "a", None]),
        (pd.PeriodIndex(["2024-01", None], freq="M"), ["2024-01", None]),
        (pd.Categorical(pd.PeriodIndex(["2024Q1"], freq="Q")), ["2024Q1"]),
        (pd.arrays.SparseArray([0, 1]), [0, 1]),
    ],
)
def test_a_pandas_column_keeps_its_values(column, wanted):
    assert [v for (v,) in rows(tenon.sql("FROM t", t=pd.DataFrame({"v": column})))] == wanted


def test_polars_objects_are_text():
    frame = pl.DataFrame({"v": pl.Series([UUID(int=1), None], dtype=pl.Object)})
    assert rows(tenon.sql("FROM t", t=frame)) == [(str(UUID(int=1)),), (None,)]


def test_a_mixed_key_meets_a_file(here):
    here.write({"t.csv": "id,n\n1,x\nA7,y\n"})
    frame = pd.DataFrame({"id": objects(1, "A7", 3)})
    assert sorted(rows(tenon.join(frame, "t.csv", on="id"))) == [("1", "x"), ("A7", "y")]


@pytest.mark.parametrize(
    ("frame", "names"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ["a", "a_2"]),
        (pd.DataFrame({"g": [1], "a": [2]}).groupby("g").agg(["sum"]), ["g", "a_sum"]),
        (pd.DataFrame({"a": [1]}, index=[NOON]), ["index", "a"]),
        (pd.DataFrame({"a": [1]}, index=[7]), ["a"]),
        (pd.DataFrame({"a": [1]}, index=[["x"], [7]]), ["level_0", "a"]),
        (pd.DataFrame({"a": [1]}).set_index("a", drop=False), ["a"]),
    ],
)
def test_labels_and_indexes(frame, names):
    assert tenon.sql("FROM t", t=frame).to_arrow().column_names == names


@pytest.mark.parametrize("on", [0, [0], {0: 0}, pd.Index([0])])
def test_a_key_may_be_an_integer_label(on):
    left, right = pd.DataFrame([[1, 2], [3, 4]]), pd.DataFrame([[3, 5]])
    assert rows(tenon.join(left, right, on=on)) == [(3, 4, 5)]


def test_a_selected_name_may_have_a_comma():
    frame = pa.table({"id": [1], "x,y": [2]})
    assert rows(tenon.join(frame, frame, on="id", select=["x,y", "id"])) == [(2, 1)]


def test_a_frame_gets_no_advice_on_delimiters():
    frame = pa.table({"id": [1]})
    with pytest.raises(tenon.UsageError, match=r"the columns are 'id'$"):
        tenon.join(frame, frame, on="other").to_arrow()


def test_a_reader_joins_itself_and_is_then_spent():
    reader = pa.table({"a": [1, 2, 3]}).to_reader(1)
    assert sorted(rows(tenon.join(reader, reader, on="a"))) == [(1,), (2,), (3,)]
    with pytest.raises(tenon.UsageError, match="is a stream"):
        tenon.sql("FROM t", t=reader).to_arrow()


def test_showing_a_result_leaves_a_pipe_unread():
    out, into = os.pipe()
    os.write(into, b"a\n1\n")
    os.close(into)
    result = tenon.sql("FROM t", t=f"/dev/fd/{out}")
    assert "only once" in repr(result)
    assert rows(result) == [(1,)]
    os.close(out)


def test_a_result_shows_its_input_as_it_is_now(here):
    here.write({"t.csv": "a\nold\n"})
    result = tenon.sql("FROM 't.csv'")
    assert "old" in repr(result)
    here.write({"t.csv": "a\nnew\n"})
    assert all("new" in form for form in result._repr_mimebundle_().values())


def test_showing_a_result_reads_only_its_start(here):
    here.write({"t.csv": "a,b\n" + "1,2\n" * 8_000_000 + "1,2,3\n"})
    assert "the first 20 rows" in repr(tenon.sql("FROM 't.csv'", threads=1, memory="32M"))


@pytest.mark.filterwarnings("error")
def test_a_shown_table_fits_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    shown = repr(tenon.sql("SELECT 1 AS id, repeat('ab', 50) AS long"))
    assert 30 < max(map(len, shown.splitlines())) <= 40


@pytest.mark.parametrize("width", [0, "wide", "80x", 1 << 20])
def test_a_wrong_width_is_refused(here, width):
    with pytest.raises(tenon.UsageError, match="`width` takes a number"):
        tenon.sql("SELECT 1").write("out.txt", format="table", width=width)


def test_polars_takes_a_computed_duration_by_itself():
    frame = pa.table({"a": [NOON], "b": [datetime(2024, 1, 3)]})
    query = "SELECT b - a AS d, b - a + INTERVAL 1 HOUR, sum(b - a) FROM t GROUP BY ALL ORDER BY 1"
    wanted = tuple(timedelta(hours=hours) for hours in (36, 37, 36))
    assert pl.DataFrame(tenon.sql(query, t=frame)).rows() == [wanted]
