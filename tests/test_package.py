"""The .deb and the tarball of `make package`, unpacked away from the checkout."""

import gzip

import pytest
from conftest import BUILD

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
