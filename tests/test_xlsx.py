"""Workbooks as inputs."""

import gzip
import json
import re
import shlex
from datetime import date, datetime, time, timedelta

import pytest
from conftest import MB, measures_memory
from mock_cluster import Cluster
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from workbooks import book_of, links, new_book, number, parts_of, raw_book, row, saved, text, zipped

ALL = "SELECT * FROM 'b.xlsx'"
PAY = [["id", "who", "pay"], [1, "Ann", 10.5], [2, "Bob", 20], [3, "Cy", 7.25]]
PAID = "id,who,pay\n1,Ann,10.5\n2,Bob,20\n3,Cy,7.25\n"
HEADER = row(text("k"), text("v"))


def read(tenon, book, *options, query=ALL, **how):
    tenon.write({"b.xlsx": book})
    return tenon("sql", query, *(w for option in options for w in ("--read", option)), **how)


def follow(tenon, result):
    """The output of each read function that an error advises."""
    calls = re.findall(r"read_xlsx\(.*?\)", result.err)
    return [tenon("sql", f"SELECT * FROM {call}").out for call in calls]


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("is_iso", [False, True])
def test_every_type_that_openpyxl_writes(tenon, is_1904, is_iso):
    cells = [
        (0.1 + 0.2, "0.3"),
        (-5, "-5"),
        (True, "true"),
        (date(2024, 2, 29), "2024-02-29"),
        (datetime(2024, 1, 31, 23, 59, 59), "2024-01-31T23:59:59"),
        (datetime(1999, 12, 31, 1, 2, 3, 450000), "1999-12-31T01:02:03.45"),
        (time(9, 30), "09:30:00"),
        (timedelta(hours=36, seconds=5), "36:00:05"),
        ("007", "007"),
        ("+0", "+0"),
        (' a,"b"\n\\n é ', ' a,"b"\n\\n é '),
        ("#DIV/0!", "#DIV/0!"),
        (None, ""),
    ]
    book = new_book(Data=[["k", "v\nw"], *([n, cell] for n, (cell, _) in enumerate(cells))])
    book.iso_dates = is_iso
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    result = read(tenon, saved(book))
    assert result.header == ["k", "v\nw"]
    assert [value for _, value in result.rows] == [shown for _, shown in cells]


SHOWN = [
    ("0.30000000000000004", 0, "0.3"),
    ("1.1000000000000001", 0, "1.1"),
    ("99.999999999999999", 0, "100"),
    ("-2.9999999999999997E-4", 0, "-0.0003"),
    ("1.2345678901234568E+17", 0, "123456789012346000"),
    ("123456789012345678", 0, "123456789012345678"),
    ("1.5E+300", 0, "1.5e+300"),
    ("1E-20", 0, "1e-20"),
    ("2.0", 0, "2"),
    ("-0", 0, "0"),
    ("1234.5678", "#,##0.00", "1234.5678"),
    ("0.125", 9, "0.125"),
    ("2134", "00000", "02134"),
    ("123456", "00000", "123456"),
    ("21.5", "00000", "21.5"),
    ("21341234", "00000\\-0000", "02134-1234"),
    ("5", "0.00", "5"),
    ("5", '0 "days"', "5"),
    ("5", "[Red]0.0E+00;[$-409]General", "5"),
    ("5", '_("$"* #,##0_)', "5"),
    ("45322", 14, "2024-01-31"),
    ("45322", 31, "2024-01-31"),
    ("45322.5", "dd/mm/yyyy", "2024-01-31T12:00:00"),
    ("45322", "[$-F800]dddd\\,\\ mmmm\\ dd", "2024-01-31"),
    ("45322", "mmm", "2024-01-31"),
    ("45322", 22, "2024-01-31T00:00:00"),
    ("45322.99999999999", 22, "2024-02-01T00:00:00"),
    ("45322.25", "h:mm AM/PM", "2024-01-31T06:00:00"),
    ("0.25", 20, "06:00:00"),
    ("0.0000144675925925926", "mm:ss.00", "00:00:01.25"),
    ("1.5", "h:mm", "36:00:00"),
    ("100.5", "[h]:mm", "2412:00:00"),
    ("-0.0625", 46, "-01:30:00"),
    ("1", 14, "1900-01-01"),
    ("59", 14, "1900-02-28"),
    ("60", 14, "1900-02-29"),
    ("61", 14, "1900-03-01"),
    ("-1", 14, "1899-12-29"),
    ("20240131", 14, "20240131"),
]


def test_numbers_are_read_as_their_formats_mean_and_lose_no_digit(tenon):
    rows = "".join(row(text("x"), number(case[0], n)) for n, case in enumerate(SHOWN, 1))
    result = read(tenon, raw_book(HEADER + rows, formats=[case[1] for case in SHOWN]))
    assert [(*case[:2], got) for case, (_, got) in zip(SHOWN, result.rows, strict=True)] == SHOWN


def test_only_text_cells_have_notations(tenon):
    book = book_of([["n", "t"], [1.234, "1.234"], [1.1, "12,5"], [True, "true"]])
    query = "SELECT sum(n), sum(t) FROM (FROM 'b.xlsx' LIMIT 2)"
    options = "decimal_separator=,", "thousands=.", "skip_footer=1"
    assert read(tenon, book, *options, query=query).rows == [["2.334", "1246.5"]]
    lines = tenon("sql", ALL, "--to", "jsonl").out.splitlines()
    assert [json.loads(lines[n]) for n in (0, 2)] == [
        {"n": 1.234, "t": "1.234"},
        {"n": True, "t": "true"},
    ]


def test_text_cells_stop_a_run_as_in_csv(tenon):
    book = book_of([["k", "n", "t"], ["a", 9, "1,200"], ["b", "#N/A", "950"], ["c", 10, "1"]])
    assert "nullstr" in read(tenon, book, query="SELECT max(n) FROM 'b.xlsx'", status=1).err
    assert read(tenon, book, "nullstr=#N/A", query="SELECT max(n) FROM 'b.xlsx'").rows == [["10"]]
    assert "thousands" in read(tenon, book, query="SELECT sum(t) FROM 'b.xlsx'", status=1).err


def test_numbers_and_dates_join_with_csv(tenon):
    book = book_of([["id", "day", "v"], [7, date(2024, 1, 31), "a"], [2.5, date(2024, 2, 1), "b"]])
    tenon.write({"b.xlsx": book, "c.csv": "id,day,w\n7,2024-01-31,x\n2.50,2024-02-01,y\n"})
    joined = tenon("join", "b.xlsx", "c.csv", "--on", "id,day")
    assert sorted(joined.rows) == [["2.5", "2024-02-01", "b", "y"], ["7", "2024-01-31", "a", "x"]]


def test_strings_of_every_form(tenon):
    strings = (
        "<si><r><rPr><b/></rPr><t>ri</t></r><r><t xml:space='preserve'>ch </t></r></si>"
        "<si><t>東京</t><rPh sb='0' eb='2'><t>トウキョウ</t></rPh><phoneticPr fontId='1'/></si>"
        "<si><t>a_x000D_b_x005F_x0041__xD83D__xDE00_</t></si><si><t/></si>"
        "<si><t><![CDATA[<si>]]>&amp;</t></si>"
    )
    cells = [f'<c t="s"><v>{n}</v></c>' for n in range(5)]
    cells += ['<c t="str"><f>A1</f><v>=x</v></c>', '<c t="str"><f>""</f><v/></c>']
    cells += ['<c t="inlineStr"><is><r><t>in</t></r><r><t>line</t></r></is></c>']
    cells += ["<c><f>1+1</f><v>2</v></c>", '<c t="e"><f>NA()</f><v>#N/A</v></c>']
    rows = "".join(row(text("x"), cell) for cell in cells)
    assert [value for _, value in read(tenon, raw_book(HEADER + rows, strings=strings)).rows] == [
        *("rich ", "東京", "a\rb_x0041_😀", "", "<si>&", "=x", "", "inline", "2", "#N/A")
    ]


@pytest.mark.parametrize(
    "book",
    [
        book_of([["k", "v"], ["a\nb", 1], ["c", "=SUM(1,2)"]]),
        raw_book(
            HEADER + row(text("a\nb"), number(1)) + row(text("c"), "<c><f>1+2</f><v>0</v></c>"),
            settings='<calcPr fullCalcOnLoad="1"/>',
        ),
    ],
)
def test_a_formula_that_was_never_calculated(tenon, book):
    result = read(tenon, book, status=1)
    assert "b.xlsx, sheet 'Data', cell B3: its formula has not been calculated" in result.err
    assert follow(tenon, result) == ['k,v\n"a\nb",1\nc,\n']
    assert tenon("sql", "SELECT k FROM 'b.xlsx'").rows == [["a\nb"], ["c"]]


def test_choosing_a_sheet(tenon):
    book = new_book(Blank=[], Pay=PAY, Secret=[["s"], ["x"]])
    book["Secret"].sheet_state = "hidden"
    result = read(tenon, saved(book))
    assert result.out == PAID
    assert "skipped the hidden sheet 'Secret'" in result.err
    book.create_sheet("1").append(["one"])
    result = read(tenon, saved(book), status=1)
    assert "several sheets with cells: 2 'Pay', 3 'Secret' (hidden), 4 '1';" in result.err
    assert follow(tenon, result) == [PAID]
    for sheet, out in {"pay": PAID, "2": PAID, "Secret": "s\nx\n", "1": "one\n"}.items():
        assert read(tenon, saved(book), f"sheet={sheet}").out == out
    assert "sheets are 1 'Blank', 2 'Pay'" in read(tenon, saved(book), "sheet=9", status=1).err
    assert "no cells" in read(tenon, saved(book), "sheet=Blank", status=1).err


def test_a_chart_sheet_is_no_table(tenon):
    book = new_book(Pay=PAY)
    book.create_chartsheet("Chart", 0)
    assert read(tenon, saved(book)).out == PAID
    assert "no sheet 'Chart' with cells" in read(tenon, saved(book), "sheet=Chart", status=1).err


@pytest.mark.parametrize("indent", [0, 2])
def test_titles_notes_and_empty_rows_around_a_table(tenon, indent):
    table = [[None] * indent + cells for cells in PAY]
    book = new_book(Data=[["Pay in May"], [], [], *table[:3], [], table[3], [], ["Source: HR"]])
    book["Data"].merge_cells("A1:E2")
    book["Data"]["Z40"].number_format = "0.00"
    result = read(tenon, saved(book))
    assert result.out == PAID
    assert "starts at line 4" in result.err
    assert "ends above line 10" in result.err


def test_totals_and_headers_follow_the_rules_of_csv(tenon):
    result = read(tenon, book_of([*PAY, ["Total", None, 37.75]]), status=1)
    assert "sheet 'Data', line 5" in result.err
    assert follow(tenon, result)[0] == PAID
    result = read(tenon, book_of([*PAY, ["Total", None, "=SUM(C2:C4)"]]), status=1)
    assert "read_xlsx('b.xlsx', skip_footer=1)" in result.err
    assert tenon("sql", "FROM read_xlsx('b.xlsx', skip_footer=1)").out == PAID
    result = read(tenon, book_of(PAY[1:]), status=1)
    assert follow(tenon, result)[0] == PAID.replace("id,who,pay", "c1,c2,c3")
    assert read(tenon, book_of([["a", None], ["x", 1], ["y", 2]])).out == "a,c2\nx,1\ny,2\n"
    assert read(tenon, book_of([[], [None, 1], [], [None, 2]]), "header=false").rows == [
        ["1"],
        [""],
        ["2"],
    ]


def test_a_range_and_a_late_cell_outside_the_table(tenon):
    assert read(tenon, book_of([["x"] * 5, *PAY, ["y"] * 5]), "range=A2:C5").out == PAID
    rows = [row(number(n), number(1), *["<c/>", text("see")] * (n == 1500)) for n in range(1600)]
    result = read(tenon, raw_book(HEADER + "".join(rows)), status=1)
    assert "the cell D1502 is outside the table's columns" in result.err
    narrow, wide = follow(tenon, result)
    assert narrow == "k,v\n" + "".join(f"{n},1\n" for n in range(1600))
    assert wide.startswith("k,v,c3,c4\n0,1,,\n")
    assert "\n1500,1,,see\n" in wide


def test_a_merge_that_ends_with_the_table(tenon):
    book = new_book(Data=[["area", "n"], ["East", 1], [None, 2]])
    book["Data"].merge_cells("A2:A3")
    assert "A2:A3 are merged" in read(tenon, saved(book), status=1).err


def test_cells_that_are_merged_across_rows(tenon):
    book = new_book(Data=[["area", "n"], ["East", 1], [None, 2], ["West", 3], [None, 4], [None, 5]])
    book["Data"].merge_cells("A4:A5")
    book["Data"].merge_cells("A2:A3")
    assert follow(tenon, read(tenon, saved(book), status=1)) == [
        "area,n\nEast,1\nEast,2\nWest,3\nWest,4\n,5\n",
        "area,n\nEast,1\n,2\nWest,3\n,4\n,5\n",
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_pieces_of_strict_prefixed_xml_with_few_references(tenon, threads):
    count = 12000
    decoy = "<!-- <row > --><?pi <row ?>"
    rows = "".join(
        row(number(n), f'<c t="s"><v>{count - 1 - n}</v></c>') + decoy for n in range(count)
    )
    strings = "".join(f"<si><t><![CDATA[<si>{n}]]></t></si>" for n in range(count))
    last = (
        f'<row r="{count + 2}"><c r="A{count + 2}"><v>-1</v></c><c r="B{count + 2}"><f/></c></row>'
    )
    parts = parts_of(HEADER + rows + last, strings, before='<dimension ref="A1"/>')
    for name in ("xl/sheet.xml", "xl/s.xml", "xl/workbook.xml"):
        parts[name] = re.sub(r"<(/?)(?=\w)", r"<\1x:", parts[name]).replace("xmlns=", "xmlns:x=")
    strict = "purl.oclc.org/ooxml/officeDocument/"
    parts = {
        k: v.replace("schemas.openxmlformats.org/officeDocument/2006/", strict)
        for k, v in parts.items()
    }
    tenon.write({"b.xlsx": zipped(parts)})
    got = tenon("sql", ALL, "--threads", threads, "--read", "ignore_errors=true").rows
    assert got == [[str(n), f"<x:si>{count - 1 - n}"] for n in range(count)] + [["-1", ""]]
    assert f"cell B{count + 2}:" in tenon("sql", ALL, "--threads", threads, status=1).err


@measures_memory
def test_shared_strings_larger_than_the_cap(tenon):
    count = 30000
    strings = "".join(f"<si><t>{n:06}{'x' * 2000}</t></si>" for n in range(count))
    rows = "".join(
        row(number(n * 7 % count), f'<c t="s"><v>{n * 7 % count}</v></c>') for n in range(count)
    )
    tenon.write({"b.xlsx": raw_book(HEADER + rows, strings=strings)})
    query = "SELECT count(*) FROM 'b.xlsx' WHERE left(v, 6)::INT = k AND length(v) = 2006"
    result = tenon.measure(f"tenon sql {shlex.quote(query)} --memory 32M")
    assert result.rows == [[str(count)]]
    assert result.peak_rss < 48 * MB


def test_pipes_folders_and_other_names(tenon):
    book = book_of(PAY)
    tenon.write({"d/a.xlsx": book, "d/b.xlsm": book, "d/c.csv": PAID, "z": gzip.compress(book)})
    tenon.write({"d/~$a.xlsx": b"\x05owner" + bytes(150)})
    assert tenon("sql", "SELECT * FROM '-'", stdin=book).out == PAID
    twice = "SELECT sum(a.pay) FROM '-' a JOIN '-' b USING (id)"
    assert tenon("sql", twice, stdin=book).rows == [["37.75"]]
    assert tenon("sql", "SELECT * FROM 'z'").out == PAID
    assert tenon("sql", "SELECT sum(pay), count(DISTINCT id) FROM 'd/'").rows == [["113.25", "3"]]
    assert "sheet 'Data', columns A to C" in tenon("schema", "d/a.xlsx").out


def test_on_a_cluster(tenon):
    tenon.write({"b.xlsx": saved(new_book(A=[["x"]], Pay=PAY)), "c.csv": "id,w\n1,x\n3,y\n"})
    cluster = Cluster(tenon)
    query = "SELECT who, w FROM read_xlsx('b.xlsx', sheet='Pay') JOIN 'c.csv' USING (id)"
    cluster.agrees("sql", query)
    cluster("sql", f"{query} ORDER BY who", "-o", "o.xlsx")
    assert tenon("sql", "FROM 'o.xlsx'").out == "who,w\nAnn,x\nCy,y\n"


@pytest.mark.parametrize(
    ("book", "message"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "an .xls workbook or an encrypted one"),
        (zipped({"mimetype": "x", "content.xml": ""}), ".ods"),
        (zipped({"_rels/.rels": links(("officeDocument", "w.bin")), "w.bin": ""}), ".xlsb"),
        (zipped({"a.csv": "a\n1\n"}), "a name that ends in .zip"),
        (book_of(PAY)[:-30], "b.xlsx"),
        (raw_book(HEADER + "<row><c>"), "bad XML"),
        (zipped(parts_of("") | {"xl/sheet.xml": "<!DOCTYPE a []><a/>"}), "a DTD is not allowed"),
        (raw_book(HEADER + row('<c t="s"><v>0</v></c>')), "cell A2: the workbook is damaged"),
        (raw_book(HEADER + '<row r="1"><c><v>1</v></c></row>'), "out of order"),
        (raw_book(HEADER + row('<c r="XFE2"><v>1</v></c>')), "'XFE2' is not a valid place"),
    ],
)
def test_what_is_refused(tenon, book, message):
    assert message in read(tenon, book, status=1).err


def test_text_that_is_named_as_a_workbook(tenon):
    assert "read_csv('b.xlsx', format='csv')" in read(tenon, PAID, status=1).err
    assert tenon("sql", "FROM read_csv('b.xlsx', format='csv')").out == PAID
