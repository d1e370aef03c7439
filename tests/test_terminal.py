"""What a person at a terminal sees: the table, the progress bar and the summary."""

import re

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
        "id │ city │ sum",
        "───┼──────┼────",
        " 1 │ 東京 │ 5.5",
        "22 │ Ulm  │",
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
    header, rule, row, note, *_ = Terminal(tenon, JOIN, width=40).finish().splitlines()
    assert max(map(len, (header, rule, row))) == 40
    assert row.endswith("… │ 5.5")
    assert "--to csv" in note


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
