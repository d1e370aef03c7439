"""The Python package of the build folder, as `tenon`."""

import importlib
import os
import sys

import pytest
from conftest import PYTHON_PACKAGE, SANITIZED

if SANITIZED and "libasan" not in os.environ.get("LD_PRELOAD", ""):
    pytest.skip("test_python_sanitized.py runs these", allow_module_level=True)

sys.path.insert(0, str(PYTHON_PACKAGE))
tenon = importlib.import_module("tenon")


def rows(result):
    return [tuple(row.values()) for row in result.to_arrow().to_pylist()]
