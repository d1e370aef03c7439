"""What a person at a terminal sees: the table, the progress bar and the summary."""

import re
import unicodedata

import pytest
from conftest import TIME_LIMIT_S
from terminal import Terminal

JOIN = ["tenon", "join", "l.csv", "r.csv", "--on", "id"]


@pytest.fixture(autouse=True)
def _inputs(tenon):
    tenon.write({"l.csv": "id,city\n1,東京\n22,Ulm\n3,Rome\n", "r.csv": "id,sum\n1,5.5\n22,\n"})


def test_table_and_summary(tenon):
    shown = re.sub(r"in [\d.]+ s", "in 0 s", Terminal(tenon, JOIN).finish())
    assert shown.splitlines() == [
        "id │ city │  sum",
        "───┼──────┼─────",
        " 1 │ 東京 │  5.5",
        "22 │ Ulm  │ \x1b[2mNULL\x1b[m",
        "2 rows in 0 s",
        "  l.csv  3 rows, 1 unmatched, such as '3'",
        "  r.csv  2 rows, none unmatched",
    ]


def test_quiet_leaves_only_the_data(tenon):
    shown = Terminal(tenon, [*JOIN, "--quiet", "--to", "csv"]).finish()
    assert shown == "id,city,sum\n1,東京,5.5\n22,Ulm,\n"


def test_off_a_terminal_nothing_is_said(tenon):
    assert tenon.program([*JOIN, "-o", "out.csv"]).err == ""


def test_data_cannot_drive_the_terminal(tenon):
    tenon.write({"l.csv": 'id,\x1b[1mname\n1,"\x1b]0;x\x07\nb\u202e"\n\x1b[2J\x9b,c\n'})
    shown = Terminal(tenon, JOIN).finish()
    assert "[2J" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_long_text_is_cut_to_fit_with_a_note(tenon):
    tenon.write({"l.csv": f"id,text\n1,{'long ' * 30}\n"})
    header, rule, row, *notes = Terminal(tenon, JOIN, width=40).finish().splitlines()
    assert max(map(len, (header, rule, row))) == 40
    assert row.endswith("… │ 5.5")
    assert "--to csv" in "".join(notes)


def test_many_columns_become_a_list(tenon):
    names = [f"column{n}" for n in range(30)]
    tenon.write({"l.csv": f"id,{','.join(names)}\n1{',x' * 30}\n"})
    shown = Terminal(tenon, JOIN).finish()
    assert re.findall(r"^(\w+) +│ x$", shown, re.MULTILINE) == names


def test_no_row_is_lost_between_pages(tenon):
    tenon.write({"l.csv": "id,n\n" + "".join(f"1,{n}\n" for n in range(2500))})
    shown = tenon.program([*JOIN, "--to", "table"]).out
    assert re.findall(r"^ 1 │ +(\d+) │", shown, re.MULTILINE) == list(map(str, range(2500)))


@pytest.mark.parametrize(("no_color", "start"), [("", "tenon: \x1b["), ("1", "tenon: error: ")])
def test_errors_are_coloured_unless_that_is_declined(tenon, no_color, start):
    assert Terminal(tenon, JOIN[:-2], NO_COLOR=no_color).finish(status=2).startswith(start)


def test_long_work_shows_a_bar_and_erases_it(tenon):
    terminal = Terminal(tenon, ["tenon", "join", "-", "r.csv", "--on=id", "-o", "out.csv"], 40)
    terminal.child.stdin.write(b"id\n")
    for _ in range(TIME_LIMIT_S * 20):
        terminal.child.stdin.write(b"1\n" * 100_000)
        if terminal.read(0.05):
            break
    *frames, summary = terminal.finish().split("\r\x1b[K")
    assert frames
    assert all("█" in frame and len(frame) < 40 for frame in frames)
    assert re.match(r"[\d,]+ rows written to out.csv in ", summary)


@pytest.mark.parametrize("form", ["avro", "csv.gz"])
def test_binary_output_is_kept_from_the_screen(tenon, form):
    assert "not for a terminal" in Terminal(tenon, [*JOIN, "--to", form]).finish(status=2)


def show(tenon, *words, width=80, status=0):
    shown = Terminal(tenon, ["tenon", *words], width, NO_COLOR="1", TENON_SPLIT_SIZE="4K")
    return shown.finish(status)


def cells(line):
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in line)


def numbers(shown):
    return [int(n) for n in re.findall(r"^ *(\d+)$", shown, re.MULTILINE)]


@pytest.mark.parametrize("count", [40, 41, 2049, 30_000])
def test_a_long_result_shows_its_ends_and_its_count(tenon, count):
    tenon.write({"n.csv": "n\n" + "".join(f"{n}\n" for n in range(count))})
    shown = show(tenon, "sql", "FROM 'n.csv' ORDER BY n", "--threads=4")
    assert numbers(shown) == [*range(20), *range(count - 20, count)]
    assert (f"⋮ {count - 40:,} more row" in shown) == (count > 40)
    assert (f"40 of {count:,} rows are shown; --max-rows all" in shown) == (count > 40)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["--max-rows", "all"], range(3000)),
        (["--to", "table"], range(3000)),
        (["--max-rows=1"], [0]),
        (["--max-rows=3"], [0, 1, 2999]),
        (["--max-rows=2500"], [*range(2450), *range(2950, 3000)]),
    ],
)
def test_the_rows_shown_can_be_chosen(tenon, words, wanted):
    assert numbers(show(tenon, "sql", "FROM range(3000) ORDER BY 1", *words)) == list(wanted)


def test_max_rows_never_shortens_data(tenon):
    assert "⋮ 7 more rows" in tenon("sql", "FROM range(9)", "--max-rows=2").out
    for words in (["-o", "out.csv"], ["--to", "csv"]):
        assert "LIMIT" in tenon("sql", "FROM range(9)", "--max-rows=2", *words, status=2).err


def test_a_bad_row_that_is_not_shown_still_fails(tenon):
    tenon.write({"n.csv": "n\n" + "1\n" * 100 + "x\n" + "1\n" * 100})
    assert "'x'" in show(tenon, "sql", "SELECT n::INT FROM 'n.csv'", status=1)


def test_null_differs_from_any_text(tenon):
    query = """FROM (VALUES (NULL), (''), ('NULL'), ('"NULL"')) t(v)"""
    assert show(tenon, "sql", query).splitlines()[2:6] == ["NULL", "", '"NULL"', '""NULL""']


@pytest.mark.parametrize("width", [20, 40, 80, 200])
@pytest.mark.parametrize("columns", [2, 30])
def test_a_table_fits_any_width(tenon, width, columns):
    names = ",".join(f"{'名' * 25}{n}" for n in range(columns))
    row = ",".join(["12345678", *["a東京\x1b" * 30] * (columns - 1)])
    tenon.write({"w.csv": f"{names}\n" + f"{row}\n" * 100})
    shown = show(tenon, "sql", "FROM 'w.csv'", "--quiet", width=width)
    assert max(map(cells, shown.splitlines())) <= width
    assert "12345678" in shown.replace("\n           │ ", "")
    assert "more rows" in shown


def test_limit_does_not_pass_off_rows_read_as_the_size(tenon):
    tenon.write({"n.csv": "n\n" + "1\n" * 100_000})
    assert "read before stopping early" in show(tenon, "sql", "FROM 'n.csv' LIMIT 3")
    assert "read before stopping early" in show(tenon, "sql", "FROM 'n.csv' LIMIT 0")
    assert show(tenon, "sql", "FROM 'n.csv' ORDER BY n LIMIT 3").endswith("n.csv  100,000 rows\n")


def test_markdown_keeps_data_as_text(tenon):
    tenon.write({"m.csv": 'a|b,order_id\n"x|y\r\n<b>*z*\\",_[l](u)_ &lt;\n,NULL\x1b\n'})
    query = "SELECT *, 1 AS n FROM 'm.csv'"
    tenon("sql", query, "-o", "m.md")
    assert tenon.read("m.md").splitlines() == [
        r"| a\|b | order_id | n |",
        "| --- | --- | ---: |",
        r"| x\|y<br>\<b\>\*z\*\\ | \_\[l\](u)\_ \&lt; | 1 |",
        r"| *NULL* | NULL\x1B | 1 |",
    ]
    assert "\n| - | NULL" in tenon("sql", query, "--to", "markdown", "--write", "nullstr=-").out


def test_a_table_can_be_compressed(tenon):
    tenon("sql", "FROM range(3000) ORDER BY 1", "--to", "table", "-o", "t.txt.gz")
    assert numbers(tenon.program(["gzip", "-dc", "t.txt.gz"]).out) == list(range(3000))


@pytest.mark.parametrize("before", [0, 30])
def test_a_caret_points_at_its_word_on_a_narrow_screen(tenon, before):
    query = f"SELECT {'1, ' * before}'東', nope, {'2, ' * 30}3"
    *_, line, caret = show(tenon, "sql", query, width=40, status=2).splitlines()
    assert cells(line) <= 40
    assert cells(line[: line.index("nope")]) == caret.index("^")


def test_gaps_narrow_before_a_table_becomes_a_list(tenon):
    query = "SELECT 'removed' AS change, 1 AS order_id, 'item' AS name, 'a' AS old, 'b' AS new"
    assert show(tenon, "sql", query, width=30).startswith("change │order_id│name│old│new\n")


def test_a_long_wide_result_is_divided_into_panels(tenon):
    columns = ", ".join(f"n + 1000000000 AS c{c}" for c in range(10))
    shown = show(tenon, "sql", f"SELECT {columns} FROM range(100) t(n) ORDER BY n")
    assert re.findall(r"\bc\d\b", shown) == [f"c{c}" for c in range(10)]
    assert shown.count("⋮ 80 more rows") == 2
    assert shown.count("1000000099") == 10
    assert "20 of 100 rows are shown" in shown


def test_a_diff_shows_null_only_for_values(tenon):
    tenon.write({"old.csv": "id,v\n1,a\n2,b\n", "new.csv": "id,v\n2,\n3,c\n"})
    shown = Terminal(tenon, ["tenon", "diff", "old.csv", "new.csv", "--on=id"], NO_COLOR="1")
    lines = shown.finish().splitlines()
    assert [line.replace("│", "").split() for line in lines[2:5]] == [
        ["removed", "1"],
        ["changed", "2", "v", "b", "NULL"],
        ["added", "3"],
    ]
    assert "1 row added, 1 removed, 1 cell changed" in lines


def test_a_long_message_breaks_between_words(tenon):
    argv = ["tenon", "join", "l.csv", "r.csv"]
    whole = Terminal(tenon, argv, width=500, NO_COLOR="1").finish(2)
    narrow = Terminal(tenon, argv, width=30, NO_COLOR="1").finish(2)
    assert max(map(len, narrow.splitlines())) <= 30 < len(whole.splitlines()[0])
    assert narrow.replace("\n  ", " ") == whole
