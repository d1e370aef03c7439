"""Workbooks as outputs, and both directions with LibreOffice."""

from datetime import datetime, time

import openpyxl
import pytest
from conftest import MB, measures_memory, parse_csv
from workbooks import new_book, saved

TEXT = """id,zip,big,price,day,at,note
1,007,123456789012345678,10.50,2024-01-31,2024-01-31T09:30:00,=1+1
2,10,123456789012,3.00,1899-12-31,2024-02-01T00:00:00.25," <a> & _x0041_ é"
"""


def load(tenon, name="o.xlsx"):
    return openpyxl.load_workbook(tenon.folder / name).active


def values(sheet):
    return [list(cells) for cells in sheet.iter_rows(values_only=True)]


def test_cells_have_types_and_the_header_is_frozen(tenon):
    tenon.write({"t.csv": TEXT})
    tenon("sql", "FROM 't.csv'", "-o", "o.xlsx", "--write", "sheet=Q1 & Q2")
    sheet = load(tenon)
    first, second = values(sheet)[1:]
    assert first[:5] == [1, "007", "123456789012345678", 10.5, datetime(2024, 1, 31)]
    assert first[5:] == [datetime(2024, 1, 31, 9, 30), "=1+1"]
    assert second[:6] == [
        2,
        "10",
        123456789012,
        3,
        "1899-12-31",
        datetime(2024, 2, 1, 0, 0, 0, 250000),
    ]
    assert (sheet.title, sheet.freeze_panes, sheet["A1"].font.b) == ("Q1 & Q2", "A2", True)
    assert (sheet["G2"].data_type, sheet["G2"].number_format) == ("s", "@")
    assert [sheet[name].number_format for name in ("C3", "D2")] == ["0", "0.00"]
    assert sheet.column_dimensions["F"].width > len("2024-01-31T09:30:00")
    back = TEXT.replace("10.50", "10.5").replace("3.00", "3")
    assert tenon("sql", "FROM 'o.xlsx'").rows == parse_csv(back)[1:]


def test_typed_values_and_control_characters(tenon):
    query = """SELECT true a, 0.1::DOUBLE b, 'inf'::DOUBLE c, TIME '09:30:00' d, NULL e, [1, 2] f,
        '12' g, TIMESTAMP '2024-01-01T00:00:00.000001' h, chr(1) || chr(13) || chr(65535) i"""
    tenon("sql", query, "-o", "o.xlsx")
    want = [True, 0.1, "inf", time(9, 30), None, "[1,2]", "12", "2024-01-01T00:00:00.000001"]
    assert values(load(tenon))[1][:-1] == want
    assert tenon("sql", "SELECT i FROM 'o.xlsx'").rows == [["\x01\r\uffff"]]


def test_options_pipes_and_no_rows(tenon):
    tenon.write({"t.csv": "a,b\n1,x\n"})
    tenon("sql", "FROM 't.csv'", "-o", "o.xlsx", "--write", "types=text", "--write", "header=false")
    assert values(load(tenon)) == [["1", "x"]]
    assert tenon.shell("tenon sql \"FROM 't.csv'\" --to xlsx | tenon sql \"FROM '-'\"").rows == [
        ["1", "x"]
    ]
    tenon("sql", "COPY (FROM 't.csv' LIMIT 0) TO 'o.xlsx' (SHEET 'Sheet1')")
    assert values(load(tenon)) == [["a", "b"]]


def test_a_late_value_decides_the_type_and_order_is_kept(tenon):
    tenon.write({"t.csv": "n,k\n" + "".join(f"{n},{n}\n" for n in range(5000)) + "5000,007\n"})
    tenon("sql", "FROM 't.csv' ORDER BY n", "-o", "o.xlsx")
    assert values(load(tenon))[1:] == [[n, str(n)] for n in range(5000)] + [[5000, "007"]]


@measures_memory
def test_the_most_rows_fit_in_little_memory(tenon):
    result = tenon.measure("tenon sql 'FROM range(1048575) t(n)' -o o.xlsx --memory 32M")
    assert result.peak_rss < 48 * MB
    assert tenon("sql", "SELECT count(*), max(n) FROM 'o.xlsx'").rows == [["1048575", "1048574"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["SELECT NULL AS n FROM range(1048576)"], "1,048,575 rows"),
        (["SELECT repeat('😀', 16384) AS s"], "cell A2"),
        (["SELECT 1", "--write", "sheet=a/b", "--overwrite"], "sheet's name"),
    ],
)
def test_what_is_past_excels_limits_leaves_the_old_file(tenon, arguments, message):
    tenon("sql", "SELECT repeat('é', 32767) AS s", "-o", "o.xlsx")
    result = tenon("sql", *arguments, "-o", "o.xlsx", status=None)
    assert result.status in (1, 2)
    assert message in result.err
    assert tenon.listing() == ["o.xlsx"]
    assert values(load(tenon)) == [["s"], ["é" * 32767]]


def test_other_sheets_are_not_lost(tenon):
    tenon.write({"o.xlsx": saved(new_book(A=[[1]], B=[[2]])), "one.xlsx": saved(new_book(A=[[1]]))})
    assert "--overwrite" in tenon("sql", "SELECT 5 a", "-o", "o.xlsx", status=2).err
    assert "'A'" in tenon("sql", "SELECT 5 a", "-o", "one.xlsx", "--write", "sheet=B", status=2).err
    tenon("sql", "SELECT 5 a", "-o", "o.xlsx", "--overwrite")
    tenon("sql", "SELECT 5 a", "-o", "one.xlsx")
    assert values(load(tenon)) == values(load(tenon, "one.xlsx")) == [["a"], [5]]
    assert "one file" in tenon("sql", "SELECT 5", "-o", "d/", "--to", "xlsx", status=2).err


@pytest.mark.connectors
def test_with_libreoffice(tenon):
    """It loads tenon's workbook and one with formulas, and saves each as a workbook of its own."""
    days = [datetime(2024, 1, 31), datetime(1850, 6, 1)]
    book = new_book(Data=[["k", "v"], ["a", "=0.1+0.2"], ["b", '="x"&"y"'], ["c", "=1/0"]])
    for cells in (["d", "=1<2"], ["e", "=DATE(1900,1,15)"], ["f", days[0]], ["g", days[1]]):
        book["Data"].append(cells)
    book["Data"]["B6"].number_format = "yyyy-mm-dd"
    tenon.write({"t.csv": TEXT, "f.xlsx": saved(book)})
    tenon("sql", "FROM 't.csv'", "-o", "o.xlsx")
    profile = f"-env:UserInstallation={(tenon.folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    tenon.program(["soffice", profile, *convert, "o.xlsx", "f.xlsx"])
    assert tenon("sql", "FROM 'saved/o.xlsx'").out == tenon("sql", "FROM 'o.xlsx'").out
    assert [value for _, value in tenon("sql", "FROM 'saved/f.xlsx'").rows] == [
        *("0.3", "xy", "#DIV/0!", "true", "1900-01-15"),
        *(day.isoformat() for day in days),
    ]
