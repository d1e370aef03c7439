"""The SQL shell, as typed at."""

import os
import signal

import pytest
from terminal import Terminal

PROMPT = "tenon> "


class Shell(Terminal):
    def __init__(self, tenon, *words):
        env = {"NO_COLOR": "1", "HOME": str(tenon.folder), "EDITRC": "/dev/null", "LC_ALL": "C"}
        super().__init__(tenon, ["tenon", *words], 200, is_typed_at=True, **env)
        self.answer("", PROMPT)

    def run(self, keys):
        """Enters a line, and returns what follows its echo."""
        return self.answer(keys + "\n", "\n" + PROMPT).partition("\n")[2].removesuffix(PROMPT)

    def leave(self):
        os.write(self.screen, b"\x04")
        return self.finish()


@pytest.fixture
def shell(tenon):
    tenon.write({"data/orders.csv": "order_id,first name,größe,group\n1,Ann,5,a\n2,Bo,7,b\n"})
    shell = Shell(tenon)
    shell.run(".mode csv")
    yield shell
    if shell.child.poll() is None:
        shell.leave()


def test_off_a_terminal_there_is_no_shell(tenon):
    assert tenon(status=2, stdin="SELECT 1;").err.startswith("Usage: tenon COMMAND")
    assert "needs a terminal" in tenon("shell", status=2).err


def test_a_statement_may_span_lines_and_a_line_may_hold_several(shell):
    shell.answer("SELECT 'a;\n", "... ")
    shell.answer("b' AS t -- no end;\n", "... ")
    assert shell.run("; SELECT 2 AS n;") == 't\n"a;\nb"\n1 row\nn\n2\n1 row\n'


def test_views_last_for_the_session(shell):
    shell.answer("CREATE VIEW o AS FROM 'data/orders.csv' -- all\n", "... ")
    assert shell.run(";") == ""
    assert shell.run("SELECT sum(größe) AS s FROM o;") == "s\n12\n1 row\n"
    assert shell.run(".tables") == shell.run("SHOW TABLES;") == "o\n"
    assert "first name" in shell.run(".schema o")
    assert "error: line 1" in shell.run("CREATE VIEW o AS SELECT nope FROM o;")
    assert "2 rows written to out.csv" in shell.run("COPY o TO 'out.csv';")
    assert shell.run("DROP VIEW o;") == ""
    assert "error" in shell.run("FROM o;")


def test_an_error_has_a_caret_and_ends_only_its_line(shell):
    shell.run("CREATE VIEW v AS SELECT 1 AS n;")
    first, line, caret = shell.run("SELECT nope FROM v; SELECT 5;").splitlines()
    assert first.startswith("tenon: error: line 1: ")
    assert caret.index("^") == line.index("nope")
    assert shell.run("FROM v;") == "n\n1\n1 row\n"


def test_an_interrupt_stops_the_query_and_not_the_shell(shell, tenon):
    os.mkfifo(tenon.folder / "pipe")
    shell.answer("FROM 'pipe';\n", "\n")
    with (tenon.folder / "pipe").open("w"):
        shell.child.send_signal(signal.SIGINT)
        assert "cancelled" in shell.answer("", "\n" + PROMPT)
    assert shell.run("SELECT 1 AS n;") == "n\n1\n1 row\n"


def test_ctrl_c_drops_what_was_typed(shell):
    shell.answer("SELECT\n", "... ")
    shell.answer("'half\x03", PROMPT)
    assert shell.run("SELECT 1 AS n;") == "n\n1\n1 row\n"


@pytest.mark.parametrize("words", [".quit", ".exit", "quit;", "\\q"])
def test_ways_to_leave(shell, words):
    os.write(shell.screen, f"{words}\n".encode())
    assert "error" not in shell.finish()


def test_commands(shell):
    assert ".schema" in shell.run(".help")
    assert "distinct" in shell.run(".schema 'data/orders.csv'")
    assert ".help lists" in shell.run(".nope")
    assert ".mode takes" in shell.run(".mode parquet")
    shell.run(".mode box")
    assert ".maxrows all" in shell.run("FROM range(50);")
    shell.run(".maxrows all")
    shell.run(".timer on")
    assert shell.run("FROM range(50);").splitlines()[52].startswith("50 rows in ")


def test_a_script_can_be_read(shell, tenon):
    tenon.write({"views.sql": "CREATE VIEW a AS SELECT 1 AS n;\nFROM a"})
    assert shell.run(".read views.sql") == "n\n1\n1 row\n"


def test_options_apply_to_the_session(tenon):
    tenon.write({"t.csv": "n\nNA\n3\n"})
    shell = Shell(tenon, "shell", "-t", "t=t.csv", "--null", "NA")
    assert shell.run("SELECT sum(n) AS s FROM t;").splitlines()[2] == "3"
    shell.leave()


@pytest.mark.parametrize(
    ("typed", "completed", "result"),
    [
        ("SELECT count(*) FROM 'da\tor\t", "ders.csv'", "2"),
        ("FROM 'data/orders.csv' SELECT 1 + order_\t", "id", "2"),
        ("FROM 'data/orders.csv' o SELECT o.grö\t", "ße", "5"),
        ("FROM 'data/orders.csv' o SELECT o.fi\t", 'name"', "Ann"),
        ("FROM 'data/orders.csv' o SELECT o.gro\t", 'up"', "a"),
        ("SELECT 1 WHE\t", "RE", "1"),
        ("SELECT levensh\t", "tein(", "1"),
    ],
)
def test_completion(shell, typed, completed, result):
    shell.answer(typed, completed)
    rest = {"RE": "true", "tein(": "'a', 'b')"}.get(completed, "")
    assert shell.run(rest + ";").splitlines()[1] == result


def test_columns_complete_from_a_file_after_the_cursor(shell):
    shell.answer(" FROM 'data/orders.csv';\x01SELECT order_\t", "id")
    assert shell.run("").splitlines()[:2] == ["order_id", "1"]


def test_several_matches_are_listed_and_names_stay_harmless(shell, tenon):
    tenon.write({"data/one.csv": "", "data/o\x1b]0;x\x07": ""})
    shown = shell.answer("FROM 'data/o\t", "orders.csv")
    assert "one.csv" in shown
    assert "]0;x" not in shown
    shell.answer("\x03", "^C\r\n" + PROMPT)


def test_pasted_tabs_are_text(shell):
    assert shell.run("\tSELECT\tlength('d\t')\tAS\tn;") == "n\n2\n1 row\n"


def test_history_is_private_and_holds_no_password(shell, tenon):
    path = tenon.folder / ".tenon_history"
    path.chmod(0o644)
    shell.run("SELECT length('postgresql://ann:hunter2@db/shop') + length('a password=hunter2');")
    shell.answer("SELECT\n", "... ")
    shell.run("42 AS n;")
    shell.leave()
    assert path.stat().st_mode & 0o777 == 0o600
    assert "postgresql" in path.read_text()
    assert "hunter2" not in path.read_text()
    later = Shell(tenon)
    assert "\n42\n" in later.run("\x10")
    later.leave()
