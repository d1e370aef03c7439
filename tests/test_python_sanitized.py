"""Python loads a sanitized module only if the sanitizer's library came first."""

import sys

import pytest
from conftest import BUILD, ROOT

HAS_ASAN = "TENON_SANITIZE:STRING=address" in (BUILD / "CMakeCache.txt").read_text()
FILES = [
    "test_python.py",
    "test_python_round_trips.py",
    "test_arrow_types.py",
    "test_arrow_streams.py",
]


@pytest.mark.skipif(not HAS_ASAN, reason="the build has no AddressSanitizer")
def test_the_python_package_under_asan(tenon):
    tenon.time_limit_s = 500
    preloads = tenon.shell("cc -print-file-name=libasan.so; cc -print-file-name=libstdc++.so").out
    env = {
        "LD_PRELOAD": " ".join(preloads.split()),
        "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",  # Python does not free all at its end
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "PYTHONMALLOC": "malloc",
        "TENON_BUILD": BUILD,
    }
    files = [ROOT / "tests" / name for name in FILES]
    pytest_here = [sys.executable, "-m", "pytest", "-qrsf", "--capture=sys", "--basetemp=scratch"]
    result = tenon.program([*pytest_here, *files], env=env, status=None)
    assert result.status == 0, result.out + result.err
    assert "runs these" not in result.out  # the reason with which python_package.py skips a file
