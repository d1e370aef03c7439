"""`tenon hive` and `tenon pig` give the answers recorded from the real programs."""

import re
from subprocess import CompletedProcess

import pytest
import recorded
from conftest import ROOT

HIVE_OPERATORS = {"and", "between", "case", "div", "in", "like", "not", "or", "regexp", "rlike"}

# `negate` is tenon's name for the unary minus. The recording Pig has no HCatalog.
UNRECORDED = {"HCatLoader", "HCatStorer"}


@pytest.mark.parametrize("script", recorded.all_scripts(), ids=lambda script: script.name)
def test_a_script_gives_the_recorded_answer(tenon, script):
    def run(arguments):
        warehouse = {"TENON_WAREHOUSE": tenon.folder / "warehouse", "TZ": "UTC"}
        result = tenon(recorded.PROGRAMS[script.suffix], *arguments, status=None, env=warehouse)
        assert result.status in (0, 1, 2), result.err
        return CompletedProcess(arguments, result.status, result.stdout, result.err.encode())

    answer, errors = recorded.answer(script, tenon.folder, run)
    expected = script.with_suffix(".out").read_bytes()
    assert answer.decode("latin-1") == expected.decode("latin-1"), errors.decode()
    if answer.endswith(recorded.FAILED):
        cause = re.search(r"^-- Fails: (.+)", script.read_text(), re.MULTILINE)
        assert cause, "a script that fails must say why, or any error would pass"
        assert cause[1] in errors.decode()


def code_of(suffix):
    """The text of all the scripts in one language, without their comments."""
    texts = (script.read_text() for script in recorded.all_scripts() if script.suffix == suffix)
    return re.sub(r"(?m)^\s*--.*", "", "\n".join(texts))


def test_each_function_of_hive_is_in_a_script(tenon):
    listed = set(tenon("hive", "-e", "SHOW FUNCTIONS").out.split())
    code = code_of(".hql").lower()
    used = set(re.findall(r"(\w+)`?\s*\(", code)) | HIVE_OPERATORS & set(re.findall(r"\w+", code))
    assert "from_unixtime" in listed
    assert sorted(listed - used - UNRECORDED) == []


def test_each_function_of_pig_is_in_a_script():
    cells = re.findall(r"(?m)^\| (.*?) \|", (ROOT / "docs/pig-functions.md").read_text())
    listed = set(re.findall(r"`(?:\w+\.)*([A-Z]\w*)[(`]", " ".join(cells)))
    assert "TOKENIZE" in listed
    used = set(re.findall(r"\w+", code_of(".pig")))
    assert sorted(listed - used - UNRECORDED) == []
