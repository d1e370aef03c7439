"""The .deb, the tarball and the wheel of `make package`, away from the checkout."""

import gzip
import re
import shutil
import sys
from importlib.metadata import version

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
print(open("/proc/self/maps").read())
"""
SYSTEM_CODEC = re.compile(r"/lib(brotli\w+|bz2|deflate|isal|jansson|lz4|nettle|xxhash|zstd)\.so")


def try_in_a_new_venv(tenon, requirement, env=None):
    """Gives the libraries that Python had loaded, and those of the command."""
    tenon.time_limit_s = 1200
    tenon.write({"l.csv.gz": MEMBERS, "r.csv": "k,b\n2,z\n"})
    tenon.program([sys.executable, "-m", "venv", "prefix"])
    polars = f"polars=={version('polars')}"
    tenon.program(["prefix/bin/pip", "install", "--no-compile", requirement, polars], env=env)
    rows, maps = tenon.program(["prefix/bin/python", "-c", PYTHON_JOIN]).out.split("\n", 1)
    assert rows == "[(2, 'two', 'z', 20)]"
    assert (tenon.folder / "prefix/bin/tenon").read_bytes()[:4] == b"\x7fELF"
    assert tenon.program(JOIN).out == "k,a,b\n2,y,z\n"
    return maps, tenon.program(["ldd", "prefix/bin/tenon"]).out


def test_the_wheel_brings_its_own_libraries(tenon):
    (wheel,) = (BUILD / "dist").glob("tenon-*-cp311-abi3-manylinux*.whl")
    maps, of_command = try_in_a_new_venv(tenon, wheel)
    assert "tenon.libs/libzstd-" in maps
    assert "lib/tenon/libzstd-" in of_command
    of_module = tenon.shell("ldd prefix/lib/*/site-packages/tenon/_native.abi3.so").out
    assert not SYSTEM_CODEC.search(of_module + of_command)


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
