"""Workbooks that are laid out for people: titles, headers of several rows, totals and merges."""

from datetime import date

import pytest
from test_xlsx import HEADER, PAID, PAY, follow, read
from workbooks import book_of, links, new_book, number, parts_of, raw_book, row, saved, text, zipped

DAY = date(2024, 1, 31)
PRICES = [["id", "price"], [1, 10.5], [2, 20], [3, 7]]
STAFF = [["name", "team"], ["Ann", "HR"], ["Bob", "IT"], ["Cy", "IT"]]
FIGURES = [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]]


def merged(rows, *ranges):
    book = new_book(Data=rows)
    for cells in ranges:
        book["Data"].merge_cells(cells)
    return saved(book)


def as_text(rows):
    return [["" if cell is None else str(cell) for cell in cells] for cells in rows]


@pytest.mark.parametrize(
    ("titles", "table", "ranges"),
    [
        ([["Prices"]], PRICES, []),
        ([["Staff"]], STAFF, ["A1:B1"]),
        ([["Staff"], []], STAFF, []),
        ([["Pay", None, DAY]], PAY, []),
        ([["Pay", None, None, None, None, DAY]], PAY, []),
        ([["Pay", None, "Printed in May"], []], PAY, []),
        ([["Pay", None, "Date:", DAY]], PAY, []),
        ([[None, None, "Confidential"], ["Pay"], []], PAY, []),
        ([["Pay", None, DAY], []], [["who", 2023, 2024], ["Ann", 1, 2], ["Bob", 3, 4]], []),
        ([["Pay", None, DAY]], [["who", DAY, date(2024, 2, 29)], ["Ann", 1, 2], ["Bob", 3, 4]], []),
        ([["Prices"], ["From:", DAY], ["To:", DAY], []], PRICES, []),
    ],
)
def test_titles_as_wide_as_the_table(tenon, titles, table, ranges):
    result = read(tenon, merged(titles + table, *ranges))
    assert [result.header, *result.rows] == as_text(table)
    assert f"the table starts at line {len(titles) + 1}" in result.err


@pytest.mark.parametrize(
    "above", [[["Prices"], ["From", DAY], ["To", DAY]], [["Shop", "Acme", None, "Month", "May"]]]
)
def test_rows_above_a_header_that_may_be_a_table(tenon, above):
    result = read(tenon, book_of([*above, [], *PRICES]), status=1)
    assert follow(tenon, result)[0] == "id,price\n1,10.5\n2,20\n3,7\n"


def test_a_lone_cell_above_two_columns_of_text(tenon):
    assert follow(tenon, read(tenon, book_of([["Staff"], *STAFF]), status=1)) == [
        "name,team\nAnn,HR\nBob,IT\nCy,IT\n",
        "Staff,c2\nname,team\nAnn,HR\nBob,IT\nCy,IT\n",
    ]


@pytest.mark.parametrize(
    ("header", "rows", "names"),
    [
        ([None, "team"], STAFF[1:], "c1,team"),
        (["Name:", "Team:"], STAFF[1:], "Name:,Team:"),
        (["a", None, "c"], [["x", "y", "z"], ["p", "q", "r"], ["s", "t", "u"]], "a,c2,c"),
        (["id", "a", None], [[None, "x", "y"], ["k", "p", "q"], ["l", "r", "s"]], "id,a,c3"),
    ],
)
def test_a_header_with_gaps_is_no_title(tenon, header, rows, names):
    result = read(tenon, book_of([header, *rows]))
    assert (",".join(result.header), result.rows) == (names, as_text(rows))


@pytest.mark.parametrize("titles", [[], [["Budget"], []]])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([["id", "A", None, "B"], [None, "x", "y", "x", "y"]], "id,A x,A y,B x,B y"),
        ([[None, "A", None, "B"], ["id", "x", "y", "x", "y"]], "id,A x,A y,B x,B y"),
        ([["id", 2024, None, "n", "m"], [None, "x", "y"]], "id,2024 x,2024 y,n,m"),
        ([[None, "A", None, "B"], [None, "x", "y", "x", "y"], ["id"]], "id,A x,A y,B x,B y"),
    ],
)
def test_a_header_of_several_rows(tenon, titles, header, names):
    result = read(tenon, book_of(titles + header + FIGURES))
    assert (",".join(result.header), result.rows) == (names, as_text(FIGURES))
    assert "are one header" in result.err


def test_merged_cells_show_a_header_of_two_rows(tenon):
    rows = [
        ["name", "Home"],
        [None, "city", "street"],
        ["Ann", "Ely", "Fen"],
        ["Bob", "Rye", "Mint"],
    ]
    book = merged(rows, "A1:A2", "B1:C1")
    data = "\nAnn,Ely,Fen\nBob,Rye,Mint\n"
    assert read(tenon, book).out == "name,Home city,Home street" + data
    assert read(tenon, book, "names=who").out == "who,Home city,Home street" + data
    assert read(tenon, book, "header=true").out == "name,Home,c3\n,city,street" + data
    book = merged([["id", "Sales"], [None, 2023, 2024], [1, 5, 6]], "A1:A2", "B1:C1")
    assert read(tenon, book).out == "id,Sales 2023,Sales 2024\n1,5,6\n"


def test_a_header_of_three_rows(tenon):
    header = [["id", "FY"], [None, "A", None, "B"], [None, "x", "y", "x", "y"]]
    book = merged(header + FIGURES, "A1:A3", "B1:E1", "B2:C2", "D2:E2")
    assert read(tenon, book).header == ["id", "FY A x", "FY A y", "FY B x", "FY B y"]


def formula(source, value):
    return f"<c><f>{source}</f><v>{value}</v></c>"


@pytest.mark.parametrize(
    "total",
    [
        [formula("SUBTOTAL(109,[k])", 7), formula("SUBTOTAL(109,Pay[v])", 12)],
        [text("Yhteensä"), formula("SUM($B$2:$B$4)", 12)],
        ["<c/>", "<c><f>SUM(B2:B4)</f></c>"],
    ],
)
def test_a_formula_that_sums_its_column_makes_a_total(tenon, total):
    rows = HEADER + "".join(row(number(n), number(4)) for n in (1, 2, 4)) + row(*total)
    result = read(tenon, raw_book(rows), query="SELECT count(*) FROM 'b.xlsx'", status=1)
    assert "looks like a total" in result.err
    assert "read_xlsx('b.xlsx', skip_footer=1)" in result.err
    assert tenon("sql", "FROM read_xlsx('b.xlsx', skip_footer=1)").out == "k,v\n1,4\n2,4\n4,4\n"


def test_rows_below_a_total_belong_to_it(tenon):
    below = [[None, "Net", "=SUM(C2:C4)"], [None, "Tax", "=C5/5"], [None, "Due", "=C5+C6"]]
    assert "skip_footer=3" in read(tenon, book_of(PAY + below), status=1).err
    assert read(tenon, book_of(PAY + below), "skip_footer=3").out == PAID


def test_other_formulas_are_values(tenon):
    sources = ["SUM(B2:B2)", "SUM(A2:A3)", "SUM(A4:B4)", "SUM(B2:B4)/3"]
    rows = "".join(row(text("=x"), formula(source, -4)) for source in sources)
    assert read(tenon, raw_book(HEADER + rows)).rows == [["=x", "-4"]] * 4
    book = raw_book(HEADER + rows + row(text("y"), formula("SUM(B2:B5)", -16)))
    query = "SELECT min(v) FROM 'b.xlsx'"
    assert read(tenon, book, "skip_footer=0", query=query).rows == [["-16"]]


@pytest.mark.parametrize("path", ["b.xlsx", "d/"])
def test_merged_cells_are_seen_under_a_limit(tenon, path):
    rows = row(text("East"), number(1)) + row("<c/>", number(2))
    rows = HEADER + rows + row(text("x" * 100), number(3)) * 30000
    book = raw_book(rows, after='<mergeCells><mergeCell ref="A2:A3"/></mergeCells>')
    tenon.write({"b.xlsx": book} | {f"d/{n}.xlsx": book for n in range(4)})
    query = f"FROM '{path}' LIMIT 2"
    assert "A2:A3 are merged" in tenon("sql", query, "-o", "o.csv", status=1).err
    assert tenon("sql", query, "--read", "merged=repeat").out == "k,v\nEast,1\nEast,2\n"
    assert read(tenon, raw_book(rows), query="FROM 'b.xlsx' LIMIT 2").out == "k,v\nEast,1\n,2\n"


def test_an_error_gives_a_long_sheet_name_whole(tenon):
    name = "Salaries of the northern region"
    book = saved(new_book(**{name: PAY}))
    result = read(tenon, book, f"sheet={name}", query="SELECT sum(who) FROM 'b.xlsx'", status=1)
    assert f"b.xlsx, sheet '{name}', row 2, column 'who'" in result.err
    assert read(tenon, book).out == PAID


def test_a_format_of_a_million_characters(tenon):
    book = raw_book(HEADER + row(text("x"), number(45322, 1)), formats=["d" * 1000000])
    assert read(tenon, book).rows == [["x", "2024-01-31"]]


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_text_of_many_runs_is_limited_too(tenon, is_shared):
    runs = f"<r><t>{'x' * 1000}</t></r>" * 3000
    cell = '<c t="s"><v>0</v></c>' if is_shared else f'<c t="inlineStr"><is>{runs}</is></c>'
    tenon.write({"b.xlsx": raw_book(HEADER + row(cell, number(1)), strings=f"<si>{runs}</si>")})
    query = "SELECT length(k) FROM 'b.xlsx'"
    assert "a text over the limit" in tenon("sql", query, "--memory", "32M", status=1).err
    assert tenon("sql", query, "--memory", "256M").rows == [["3000000"]]


def test_too_many_relationships(tenon):
    parts = parts_of(HEADER) | {"xl/_rels/workbook.xml.rels": links(*[("image", "a")] * 20001)}
    assert "more than 20000 parts" in read(tenon, zipped(parts), status=1).err


def test_booleans_beside_those_of_an_export(tenon):
    book = book_of([["id", "ok"], [1, True], [2, False]])
    tenon.write({"b.xlsx": book, "b.csv": "id,ok\n1,TRUE\n2,FALSE\n"})
    options = "--on", "id", "--read", "types=ok:BOOLEAN"
    assert tenon("diff", "b.xlsx", "b.csv", *options).rows == []
