"""--help, and all that must stay true to it: the docs, the man pages and the completions."""

import os
import re
import subprocess

import pytest
from conftest import ROOT, TENON
from terminal import Terminal

SHARE = ROOT / "share"
OVERVIEW = subprocess.run([TENON, "--help"], capture_output=True, text=True, check=True).stdout
COMMANDS = re.findall(r"^  ([a-z]+)  ", OVERVIEW, re.MULTILINE)


def options_in(help_text):
    return re.findall(r"^  (-[-\w]+)", help_text, re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_screen_and_has_examples(tenon, command):
    text = tenon(command, "--help").out
    assert text.startswith(f"Usage: tenon {command} ")
    assert f"tenon {command} " in text.partition("\nExamples:\n")[2]
    assert [line for line in text.splitlines() if len(line) > 80] == []
    assert tenon("help", command).out == text


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_in_the_help_is_taken_and_documented(tenon, command):
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for option in options_in(tenon(command, "--help").out):
        assert "unknown option" not in tenon(command, option, status=None).err
        assert f"`{option}" in docs


def options_declared_in(path):
    """The names in the file's tables of options, and of other spellings for them."""
    return set(re.findall(r'\{"(--?\w[-\w]*)",\s+[."]', path.read_text()))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_that_is_taken_is_in_the_help(tenon, command):
    cli = ROOT / "src" / "cli"
    listed = set(re.findall(r"--?\w[-\w]*", tenon(command, "--help").out))
    assert options_declared_in(cli / f"{command}.c") - listed == set()
    shared = options_declared_in(cli / "options.c")
    assert {"--memory", "-o"} <= shared
    tool = ["import"] * (command == "sqoop")
    for option in shared - listed:
        assert "unknown option" in tenon(command, *tool, option, status=2).err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_points_to_a_page_of_the_manual(tenon, command):
    page = re.search(r"start at (\w+\.md)", tenon(command, "--help").out)
    assert page
    assert (ROOT / "docs" / page[1]).exists()


def test_a_mistyped_or_missing_command(tenon):
    assert "did you mean join?" in tenon("jion", status=2).err
    assert tenon(status=2).err == OVERVIEW


def test_man_pages_say_all_that_the_help_does(tenon):
    tenon.program([SHARE / "manpages", TENON, "."])
    for command in COMMANDS:
        page = tenon.program(["groff", "-man", "-ww", "-Tascii", "-P-cbou", f"tenon-{command}.1"])
        assert page.err == ""
        shown = re.sub(r"\s", "", page.out).lower()
        for line in tenon(command, "--help").out.removeprefix("Usage:").splitlines():
            assert re.sub(r"\s|:$", "", line).lower() in shown
        assert f"tenon\\-{command}(1)" in tenon.read("tenon.1")


SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source {SHARE}/tenon.bash"),
    "zsh": (["zsh", "-f", "-i"], f"fpath+={SHARE}; autoload compinit; compinit -uD"),
}
COMPLETIONS = {
    "jo": "join",
    "help jo": "help join",
    "join --ignore-c": "join --ignore-case",
    "sql --to mark": "sql --to markdown",
    "sql --to jsonl": "sql --to jsonl",
    "join --how an": "join --how anti",
    "join --strategy=re": "join --strategy=reduce-side",
    "join --validate 1:m": "join --validate 1:m",
    "join --validate m": "join --validate m:1",
    "join --numeric sa": "join --numeric sales.csv",
    "join -o sa": "join -o sales.csv",
    "join --temp-dir s": "join --temp-dir spill",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completions(tenon, shell):
    """Types each line and a tab, then turns the line into an echo of what it became."""
    argv, set_up = SHELLS[shell]
    tenon.write({"sales.csv": "", "spill/file": ""})
    lines = "".join(f"tenon {typed}\t\x01>>lines echo \n" for typed in COMPLETIONS)
    terminal = Terminal(tenon, argv, is_typed_at=True, HISTFILE="", EDITOR="", VISUAL="")
    os.write(terminal.screen, f"{set_up}\n{lines}exit\n".encode())
    terminal.finish()
    completed = [
        line.removeprefix("tenon ").rstrip("/") for line in tenon.read("lines").splitlines()
    ]
    assert completed == list(COMPLETIONS.values())
