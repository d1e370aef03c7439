"""Zip archives, read as folders."""

import gzip
import io
import struct
import zipfile
import zlib

import pyarrow as pa
import pytest
from conftest import MB, measures_memory
from mock_cluster import Cluster
from mock_store import Reply, Store
from pyarrow import orc, parquet

TREE = {
    "top.csv": "k\n1\n",
    "d/a.csv": "k\n2\n",
    "d/b.jsonl": '{"k": 3}\n',
    "d/e/c.csv.gz": gzip.compress(b"k\n4\n"),
    "d/.hidden.csv": "k\n90\n",
    "d/a.csv.bak": "k\n91\n",
    "d/_SUCCESS": "",
    "__MACOSX/d/._a.csv": b"\0\5\x16\7",
    "p/year=2023/x.csv": "k\n5\n",
    "p/year=2024/x.csv": "k\n6\n",
    "odd[1].csv": "k\n7\n",
}


class Unseekable(io.BytesIO):
    """Makes zipfile put sizes after the data, as macOS and Java do."""

    def seek(self, *_):
        raise OSError


def archive(files, method=zipfile.ZIP_DEFLATED, stream=io.BytesIO, zip64=False):
    out = stream()
    with zipfile.ZipFile(out, "w", method) as made:
        for name, content in files.items():
            with made.open(name, "w", force_zip64=zip64) as member:
                member.write(content.encode() if isinstance(content, str) else content)
    return out.getvalue()


def patched(data, offset, value):
    """Sets a field of the only member's directory entry."""
    at = data.rindex(b"PK\1\2") + offset
    return data[:at] + value + data[at + len(value) :]


def keys(run, path, **options):
    return sorted(int(k) for (k,) in run("sql", f"SELECT k FROM '{path}'", **options).rows)


@pytest.mark.parametrize(
    "inner",
    ["", "/", "/d", "/d/", "/top.csv", "/./d//a.csv", "/d/*.csv", "/*/*.csv", "/**/*.csv", "/d/**/",
     "/{top,d/a}.csv", "/d/{a*,*v}", "/p", "/p/year=2024", "/p/*/x.csv", "/p/year=2024/x.csv",
     "/d/.*.csv", "/d/*.bak", "/odd[1].csv", "/*"],
)  # fmt: skip
def test_an_archive_reads_as_its_folder_does(tenon, inner):
    tenon.write({"t.zip": archive(TREE), **{f"t/{name}": data for name, data in TREE.items()}})
    packed, plain = (
        tenon("sql", f"SELECT * FROM '{top}{inner}' ORDER BY k") for top in ("t.zip", "t")
    )
    assert packed.rows
    assert packed.out == plain.out
    assert packed.err.replace("t.zip", "t") == plain.err


@pytest.mark.parametrize(
    "options",
    [{"method": zipfile.ZIP_STORED}, {"method": zipfile.ZIP_BZIP2}, {"stream": Unseekable}],
)
@pytest.mark.parametrize("zip64", [False, True])
def test_ways_to_store_a_member(tenon, options, zip64):
    text = "k\n" + "".join(f"{n}\n" for n in range(60000))
    tenon.write({"a.ZIP": archive({"t.csv": text, "none.csv": ""}, zip64=zip64, **options)})
    assert keys(tenon, "a.ZIP") == list(range(60000))


def test_archives_of_info_zip(tenon):
    tenon.write({"d/é.csv": "k\n1\n", "d/e/b.csv": "k\n" + "2\n" * 100})
    tenon.shell("""zip -qr a.zip d; zip -qr -fz b.zip d; zip -qr - d | cat > c.zip
        echo note | zip -qz a.zip; (echo '#!/bin/sh'; cat a.zip) > e.zip; zip -qA e.zip
        zip -qP word secret.zip d/e/b.csv; ln -s é.csv d/link.csv; zip -qy link.zip d/link.csv""")
    assert keys(tenon, "?.zip") == [1] * 4 + [2] * 400
    assert keys(tenon, "a.zip/d/é.csv") == [1]
    assert "secret.zip/d/e/b.csv is encrypted" in tenon("schema", "secret.zip", status=1).err
    assert "is a symbolic link" in tenon("schema", "link.zip", status=1).err


def test_names_from_windows(tenon):
    data = archive({"d\\caf_.csv": "k\n1\n"}).replace(b"caf_", b"caf\x82")
    named = zipfile.ZipInfo("x.csv")
    field = struct.pack("<BI", 1, zlib.crc32(b"x.csv")) + "я.csv".encode()
    named.extra = struct.pack("<HH", 0x7075, len(field)) + field
    tenon.write({"a.zip": patched(data, 5, b"\0"), "b.zip": archive({named: "k\n2\n"})})
    assert tenon(
        "sql", "SELECT filename FROM read_csv('*.zip', filename=true) ORDER BY k"
    ).rows == [
        ["a.zip/d/café.csv"],
        ["b.zip/я.csv"],
    ]


def test_names_that_climb_stay_inside(tenon):
    tenon.write({"in/a.zip": archive({"../up.csv": "k\n1\n", "/root.csv": "k\n2\n"})})
    found = tenon("sql", "SELECT filename FROM read_csv('in', filename=true) ORDER BY k").rows
    assert found == [["in/a.zip/up.csv"], ["in/a.zip/root.csv"]]
    assert tenon.listing() == ["in", "in/a.zip"]


def test_an_archive_within_another_is_refused(tenon):
    inner = archive({"t.csv": "k\n1\n"})
    tenon.write({"outer.zip": archive({"inner.zip": inner}), "inner.zip": inner})
    assert "unzip the outer one" in tenon("sql", "FROM 'outer.zip'", status=1).err
    assert tenon("sql", "FROM 'inner.zip'").rows == [["1"]]


def test_several_archives(tenon):
    for n in (1, 2):
        members = {"t.csv": f"k\n{n}\n", "u.csv": f"k\n{n}0\n"}
        tenon.write({f"all/day={n}/a.zip": archive(members)})
    tenon.write({"all/day=3/a.zip/t.csv": "k\n3\n", "all/day=3/b.csv": "k\n4\n"})
    assert keys(tenon, "all") == [1, 2, 3, 4, 10, 20]
    assert keys(tenon, "all/*/*.zip/t.csv") == [1, 2, 3]
    assert keys(tenon, "all/**/*.zip/u.*") == [10, 20]
    assert keys(tenon, "all/**/*.csv") == [3, 4]
    assert keys(tenon, "all/day=3/a.zip/t.csv") == [3]
    assert tenon("sql", "SELECT k FROM 'all/*/a.zip/t.csv' WHERE day = 2").rows == [["2"]]


def test_columnar_members(tenon):
    files = {"a.parquet": io.BytesIO(), "b.orc": io.BytesIO()}
    parquet.write_table(pa.table({"k": [1, 2]}), files["a.parquet"])
    orc.write_table(pa.table({"k": [3]}), files["b.orc"])
    tenon.write({"a.zip": archive({name: out.getvalue() for name, out in files.items()})})
    assert keys(tenon, "a.zip") == [1, 2, 3]
    assert tenon("join", "a.zip/a.parquet", "a.zip", "--on=k").rows.count(["2"]) == 1


def test_workbooks_and_arrow_files_as_members(tenon):
    tenon.shell("""tenon sql 'SELECT 1 AS k' -o a.xlsx; tenon sql 'SELECT 2 AS k' -o b.arrow
        tenon sql 'SELECT 3 AS k' -o c.arrows; zip -q t.zip a.xlsx b.arrow c.arrows""")
    assert keys(tenon, "t.zip") == [1, 2, 3]


ONE = archive({"t.csv": "k\n" + "1\n" * 50})
STORED = archive({"t.csv": "k\n1\n"}, zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    ("data", "path", "message"),
    [
        (ONE[:-30], "a.zip", "a.zip has no zip directory at its end: it is cut short"),
        (b"k\n1\n", "a.zip", "a.zip has no zip directory"),
        (b"", "a.zip", "a.zip is empty"),
        (STORED.replace(b"k\n1", b"k\n2"), "a.zip", "a.zip/t.csv is corrupt: its checksum"),
        (ONE[:35] + b"\xff" + ONE[36:], "a.zip", "a.zip/t.csv is corrupt: its compressed data"),
        (patched(ONE, 24, b"\1"), "a.zip", "a.zip/t.csv is corrupt: its size"),
        (patched(ONE, 3, b"\7"), "a.zip", "zip directory"),
        (patched(ONE, 22, b"\1"), "a.zip", "a.zip/t.csv is corrupt: it lies outside"),
        (patched(ONE, 10, b"\x09"), "a.zip", "Deflate64"),
        (archive({"t.csv": "k\n1\n"}, zipfile.ZIP_LZMA), "a.zip", "neither deflate nor bzip2"),
        (archive({"t.csv": "k\n1\n", "./t.csv": "k\n2\n"}), "a.zip", "in its archive twice"),
        (archive({"t.csv": "k\n1\n2,3\n"}), "a.zip", "a.zip/t.csv, line 3"),
        (archive({"j/_temporary/0": "", "j/p": "k\n1\n"}), "a.zip", "the glob 'a.zip/j/*'"),
        (archive({"in.zip": ONE}), "a.zip", "a.zip/in.zip is a"),
        (ONE, "a.zip/T.csv", "no such file; it has, for example, t.csv"),
        (ONE, "a.zip/*.json", "no file matches a.zip/*.json"),
        (ONE, "b.zip/t.csv", "cannot open b.zip/t.csv"),
    ],
)
def test_errors(tenon, data, path, message):
    tenon.write({"a.zip": data})
    assert message in tenon("sql", f"SELECT * FROM '{path}'", status=1).err


def test_an_archive_with_no_members_is_an_empty_folder(tenon):
    tenon.write({"d/a.zip": archive({}), "d/t.csv": "k\n1\n"})
    assert keys(tenon, "d") == [1]


@pytest.mark.parametrize("copy", ["d/t.csv", "d/a/t.csv"])
def test_an_archive_beside_its_own_files_is_refused(tenon, copy):
    tenon.write({"d/a.zip": STORED, copy: "k\n1\n"})
    assert f"{copy} looks like an unpacked copy" in tenon("schema", "d", status=1).err
    assert tenon("sql", f"SELECT k FROM read_csv(['d/a.zip', '{copy}'])").rows == [["1"], ["1"]]


@pytest.mark.parametrize("path", ["a.zip", "b.zip", "b.csv.zip", "b.zip/", "b.zip/t.csv"])
def test_no_archive_is_written(tenon, path):
    tenon.write({"a.zip": ONE, "b.zip": ONE})
    assert ".zip" in tenon("sql", "SELECT 1", "-o", path, status=None).err
    assert (tenon.listing(), (tenon.folder / "b.zip").read_bytes()) == (["a.zip", "b.zip"], ONE)


def test_remote_archives(tenon):
    with Store() as store:
        store.objects["d/a.zip"] = data = archive(TREE)
        env = store.environment()
        web = f"{env['AWS_ENDPOINT_URL']}/web/d/a.zip"
        assert keys(tenon, "s3://b/d/*.zip/d", env=env) == [2, 3, 4]
        assert keys(tenon, f"{web}/top.csv?token=1", env=env) == [1]
        store.get = lambda *_: Reply(200, data)  # a server without ranges
        assert keys(tenon, web, env=env) == [1, 2, 3, 4, 5, 6, 7]


def test_tasks_read_members(tenon):
    cluster = Cluster(tenon)
    tenon.write({"t.zip": archive(TREE)})
    assert keys(cluster, "t.zip") == [1, 2, 3, 4, 5, 6, 7]
    assert cluster.stats["cluster"]["jobs"]
    assert keys(cluster, cluster.uri("t.zip/d")) == [2, 3, 4]


def test_a_script_runs_again_when_the_archive_changes(tenon):
    tenon.write({"s.sql": "COPY (SELECT k FROM 'a.zip/t.csv') TO 'out.csv';"})
    for text in ("k\n1\n", "k\n2\n"):
        tenon.write({"a.zip": archive({"t.csv": text})})
        tenon("run", "s.sql")
        assert tenon.read("out.csv") == text


@measures_memory
def test_large_and_many_members_keep_to_the_cap(tenon):
    many = {f"{n}.csv": "k\n1\n" for n in range(3000)}
    tenon.write({"a.zip": archive({"big.csv": "k\n" + ("1" * 99 + "\n") * 800000, **many})})
    result = tenon.measure(
        """ulimit -n 64; tenon sql "SELECT count(k) FROM 'a.zip'" --memory 32M"""
    )
    assert (result.rows, result.peak_rss < 48 * MB) == ([["803000"]], True)
