"""The .deb, the tarball and the wheel of `make package`, away from the checkout."""

import gzip
import re
import shutil
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

pytestmark = pytest.mark.package

UNPACK = {
    "deb": f"dpkg-deb --extract {BUILD}/dist/tenon_*.deb . && mv usr prefix",
    "tarball": f"tar -xzf {BUILD}/dist/tenon-*.tar.gz && mv tenon-* prefix",
}
JOIN = ["prefix/bin/tenon", "join", "l.csv.gz", "r.csv", "--on", "k"]
MEMBERS = gzip.compress(b"k,a\n" + b"1,x\n" * 200_000) + gzip.compress(b"2,y\n")


@pytest.fixture(params=UNPACK)
def installed(request, tenon):
    tenon.shell(UNPACK[request.param])
    tenon.write({"l.csv.gz": MEMBERS, "r.csv": "k,b\n2,z\n"})
    return tenon


def test_it_joins_and_streams(installed):
    assert installed.program(JOIN).out == "k,a,b\n2,y,z\n"
    installed.shell("PATH=prefix/bin:$PATH prefix/share/doc/tenon/examples/streaming/join.sh out")
    assert installed.shell("cat out/part-* | wc -l").out == "6\n"
    assert list(installed.folder.glob("prefix/share/man/man1/tenon-join.1*"))
    assert (installed.folder / "prefix/share/tenon/tenon-cluster.jar").is_file()


@pytest.mark.parametrize(
    "damaged", [MEMBERS[:-5], MEMBERS[:-8] + bytes(8)], ids=["cut", "checksum"]
)
def test_it_refuses_damaged_gzip(installed, damaged):
    installed.write({"l.csv.gz": damaged})
    assert "l.csv.gz" in installed.program(JOIN, status=1).err


def test_the_tarball_needs_no_library(tenon):
    headers = tenon.shell(f"{UNPACK['tarball']}; readelf --program-headers prefix/bin/tenon").out
    assert "LOAD" in headers
    assert "DYNAMIC" not in headers


def test_the_deb_has_the_library_and_names_its_needs(tenon):
    assert "libzstd1" in tenon.shell(f"dpkg-deb --field {BUILD}/dist/tenon_*.deb Depends").out
    result = tenon.shell(
        f"""{UNPACK["deb"]}
        export PKG_CONFIG_PATH=$(dirname $(find $PWD -name tenon.pc))
        cc prefix/share/doc/tenon/examples/wordcount.c $(pkg-config --cflags --libs tenon) -o count
        echo a b a > words; ./count words counts; cat counts/part-*"""
    )
    assert result.out.split() == ["a", "2", "b", "1"]


PYTHON_JOIN = """
import importlib.metadata, importlib.resources, importlib.util
import polars, tenon

assert not importlib.util.find_spec("pyarrow")
assert importlib.metadata.version("tenon") == tenon.__version__
assert importlib.resources.files("tenon").joinpath("py.typed").is_file()
polars.DataFrame({"k": [2, 3], "c": [20, 30]}).write_parquet("c.parquet")
frame = polars.DataFrame({"k": [1, 2], "d": ["one", "two"]})
print(tenon.join(frame, "r.csv", "c.parquet", on="k").to_polars().rows())
"""
PYTHON_FORMATS = """
import tenon
tenon.sql("FROM 'l.csv.gz' WHERE k = 2").write("from_python.xlsx")
tenon.join("from_python.xlsx", "r.zip", on="k").write("-")
"""
COMMAND_FORMATS = """
prefix/bin/tenon sql "FROM 'l.csv.gz' WHERE k = 2" -o from_command.xlsx
prefix/bin/tenon join from_command.xlsx r.zip --on k
"""
CODECS = "brotli|bz2|deflate|expat|isal|jansson|lz4|lzma|nettle|xxhash|zip|zstd"


def try_in_a_new_venv(tenon, requirement, env=None):
    tenon.time_limit_s = 1200
    tenon.write({"l.csv.gz": MEMBERS, "r.csv": "k,b\n2,z\n"})
    tenon.program([sys.executable, "-m", "venv", "prefix"])
    polars = f"polars=={version('polars')}"
    tenon.program(["prefix/bin/pip", "install", "--no-compile", requirement, polars], env=env)
    assert tenon.program(["prefix/bin/python", "-c", PYTHON_JOIN]).out == "[(2, 'two', 'z', 20)]\n"
    assert (tenon.folder / "prefix/bin/tenon").read_bytes()[:4] == b"\x7fELF"
    assert tenon.program(JOIN).out == "k,a,b\n2,y,z\n"


def loaded_codecs(result):
    found = re.findall(rf"calling init: (\S*/lib(?:{CODECS})[^/\s]*)$", result.err, re.MULTILINE)
    return {Path(path).resolve() for path in found}


def test_the_wheel_brings_its_own_libraries(tenon):
    (wheel,) = (BUILD / "dist").glob("tenon-*-cp311-abi3-manylinux*.whl")
    try_in_a_new_venv(tenon, wheel)
    with zipfile.ZipFile(tenon.folder / "r.zip", "w") as archive:
        archive.write(tenon.folder / "r.csv", "r.csv")
    # What Python itself needs is loaded before tenon is, and may be the system's.
    python, traced = "prefix/bin/python", {"LD_DEBUG": "libs"}
    own = loaded_codecs(tenon.program([python, "-c", "pass"], env=traced))
    for argv in ([python, "-c", PYTHON_FORMATS], ["sh", "-ec", COMMAND_FORMATS]):
        result = tenon.program(argv, env=traced)
        assert result.out == "k,a,b\n2,y,z\n"
        loaded = loaded_codecs(result) - own
        assert {"libisal.so.2", "libzip.so.4"} <= {path.name for path in loaded}
        assert [path for path in loaded if not path.is_relative_to(tenon.folder)] == []


@pytest.mark.timeout(1500)
def test_pip_builds_from_a_git_url(tenon):
    """Unoptimised, to be quick."""
    left_out = shutil.ignore_patterns(".*", "build", "build-*", "target", "__pycache__")
    shutil.copytree(ROOT, tenon.folder / "clone", ignore=left_out)
    tenon.shell("""cd clone; git init -q; git add .
        git -c user.name=test -c user.email=test@example.org commit -qm Copy""")
    try_in_a_new_venv(
        tenon, f"git+file://{tenon.folder}/clone", {"SKBUILD_CMAKE_BUILD_TYPE": "None"}
    )
