"""What the library exports, and the check that a change breaks no old program."""

import shutil
import sys

import pytest
from conftest import BUILD, ROOT, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="the interface is that of the plain build")

LIBRARY = BUILD / "libtenon.so"
CHECK = [sys.executable, ROOT / "scripts" / "check_abi.py"]
GROWTH = [
    ("} tn_input;", "tn_bytes later; } tn_input;"),
    ("TN_OK = 0,", "TN_OK = 0, TN_LATER = 99,"),
]


def names_in(tenon, *arguments):
    return tenon.program(["nm", "--defined-only", "--just-symbols", *arguments]).out.split()


def check_edited(tenon, *edits):
    shutil.copytree(ROOT / "include", tenon.folder / "include")
    headers = {path: tenon.read(path) for path in ("include/tenon.h", "include/tenon_avro.h")}
    for old, new in edits:
        assert any(old in text for text in headers.values())
        headers = {path: text.replace(old, new) for path, text in headers.items()}
    tenon.write(headers)
    return tenon.program([*CHECK, LIBRARY, "--headers", "include"], status=None)


def test_only_tn_names_are_exported(tenon):
    for names in (
        names_in(tenon, "--dynamic", LIBRARY),
        names_in(tenon, "--extern-only", BUILD / "libtenon.a"),
    ):
        assert "tn_job_run" in names
        assert [name for name in names if not name.startswith("tn_")] == []


def test_the_interface_is_that_of_the_last_release(tenon):
    result = tenon.program([*CHECK, LIBRARY], status=None)
    assert result.status == 0, result.out + result.err


def test_a_struct_and_an_enum_may_grow(tenon):
    assert check_edited(tenon, *GROWTH).status == 0


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("int tag;  ", "float tag;", "tn_input"),
        ("int tag;  ", "int tag, in_padding;", "in_padding"),
        ("bool overwrite, sync;", "bool sync, overwrite;", "tn_query_options"),
        ("} tn_values;", "int later; } tn_values;", "tn_values"),
        ("TN_CLOSED = 4", "TN_CLOSED = 5", "TN_CLOSED"),
        ("unsigned places", "size_t places", "tn_to_decimal"),
        ("size_t partitions, void", "int partitions, void", "tn_sorting"),
        ("*select, *indicator", "*indicator, *select", "tn_join_options"),
        ("tn_bytes key, tn_group *group", "tn_group *group, tn_bytes key", "tn_reduce_function"),
        ("} tn_avro_member;", "int later; } tn_avro_member;", "tn_avro_member"),
        ("    TN_C_BOOL,", "    TN_C_LATER, TN_C_BOOL,", "TN_C_BOOL"),
    ],
)
def test_a_breaking_change_is_caught_even_beside_growth(tenon, old, new, named):
    result = check_edited(tenon, *GROWTH, (old, new))
    assert result.status != 0
    assert named in result.out


def test_a_removed_function_is_caught(tenon):
    kept = set(names_in(tenon, "--dynamic", LIBRARY)) - {"tn_lookup"}
    tenon.write({"fewer.c": "".join(f"void {name}(void) {{}}\n" for name in kept)})
    tenon.shell("cc -shared fewer.c -o fewer.so")
    result = tenon.program([*CHECK, "fewer.so"], status=None)
    assert result.status != 0
    assert "1 Removed" in result.out
    assert "tn_lookup" in result.out
