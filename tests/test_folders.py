"""Folders, globs and Hive partitions as inputs."""

import gzip

import pytest
from conftest import MB, measures_memory

BROKEN = b'\xff"'


def select(tenon, path, *options, what="*", where="true", **how):
    sql = f"SELECT {what} FROM t WHERE {where}"
    return tenon("sql", sql, "-t", f"t={path}", "--threads", "1", *options, **how)


def test_files_of_any_format_are_stacked_by_name(tenon):
    tenon.write(
        {
            "t/part-2": "k,a\n1,x\n",
            "t/part-3": "",
            "t/part-4.gz": gzip.compress(b""),
            "t/part-5": "k,a\n",
            "t/part-10": gzip.compress(b"b;A ;K\nq;y;2\n"),
            "t/sub/more.jsonl": '{"k":3,"c":[1]}\n',
        }
    )
    assert select(tenon, "t").out == "k,a,b,c\n1,x,,\n2,y,q,\n3,,,[1]\n"


def test_marker_files_are_never_read(tenon):
    markers = ["t/_metadata", "t/.p.crc", "t/_temporary/0/p", "t/.staging/p"]
    tenon.write({"t/p": "k\n1\n", **dict.fromkeys(markers, BROKEN)})
    assert "may be unfinished" in select(tenon, "t").err
    tenon.write({"t/_SUCCESS": ""})
    for path in ("t", "t/", "t/*", "t/**/*"):
        result = select(tenon, path)
        assert (result.out, result.err) == ("k\n1\n", "")


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("t/*.csv", "127"),
        ("t/?.csv", "12"),
        ("t/[b-z].*", "23"),
        ("t/{a*,*a.csv,c.tsv}", "13"),
        ("t/s*", "45"),
        ("t/**/*.csv", "12457"),
        ("**/e.csv", "5"),
        ("t/_*", "6"),
        ("t/[x].csv", "7"),
    ],
)
def test_globs(tenon, path, keys):
    names = ["a.csv", "b.csv", "c.tsv", "sub/d.csv", "sub/deep/e.csv", "_f.csv", "[x].csv"]
    tenon.write({f"t/{name}": f"k\n{k}\n" for k, name in enumerate(names, 1)})
    assert "".join(sorted(k for (k,) in select(tenon, path).rows)) == keys


def test_paths_that_give_no_files(tenon):
    (tenon.folder / "t").mkdir()
    assert "t is empty" in select(tenon, "t", what="k").err
    assert "no file matches t/*.csv" in select(tenon, "t/*.csv", status=1).err
    assert "no local path" in select(tenon, "s3://bucket/*.csv", status=1).err
    assert "cannot follow **" in select(tenon, "**/a/**/*.csv", status=2).err
    (tenon.folder / "t/loop").symlink_to(".")
    assert "link to a folder that holds it" in select(tenon, "t", status=1).err


def test_files_without_headers_get_a_warning(tenon):
    tenon.write({"t/a": "1,x\n2,y\n", "t/b": "3,z\n4,w\n"})
    assert "--no-header" in select(tenon, "t").err
    assert len(select(tenon, "t", "--no-header").rows) == 4


def test_an_error_names_the_file_in_the_folder(tenon):
    tenon.write({"t/a": "k\n1\n", "t/b": '{"k":2}\n\n{"k":"lots"}\n'})
    assert "t/b, line 3" in select(tenon, "t", what="sum(k)", status=1).err
    assert "t/b, line 3" in select(tenon, "t", "--read", "types=k:BIGINT", status=1).err


def test_partition_values(tenon):
    values = {
        "007": "007",
        "a%2Fb%3Dc": "a/b=c",
        "c++ é": "c++ é",
        "50%": "50%",
        "x=y": "x=y",
        "__HIVE_DEFAULT_PARTITION__": "",
    }
    tenon.write({f"t/p={folder}/f": f"k\n{k}\n" for k, folder in enumerate(values)})
    assert [p for _, p in sorted(select(tenon, "t").rows)] == list(values.values())
    assert select(tenon, "t", what="k", where="p IS NULL").rows == [["5"]]


def test_partitions_start_where_the_table_does(tenon):
    tenon.write({"run=1/t/year=2024/month=2/f": "month,k\nstale,1\n"})
    for path in ("run=1/t", "run=1/t/year=2024", "run=1/t/*/*/f"):
        assert select(tenon, path).out == "month,k,year\n2,1,2024\n"


@pytest.mark.parametrize(
    "where", ["month >= 10", "month IN (10, 11) AND k > 0", "month LIKE '1_'", "month + 1 > 10"]
)
def test_pruned_files_are_never_opened(tenon, where):
    tenon.write({"t/month=9/f": BROKEN, "t/month=10/f": "k\n1\n", "t/month=11/f": "k\n2\n"})
    result = select(tenon, "t", "--stats", "stats.json", where=where)
    assert result.rows == [["1", "10"], ["2", "11"]]
    assert tenon.stats()["inputs"][0]["files_read"] == 2
    assert "pruned" in select(tenon, "t", "--explain", where=where).out


def test_a_result_with_every_file_pruned_keeps_its_columns(tenon):
    tenon.write({"t/month=9/f": "k\n1\n"})
    assert select(tenon, "t", where="month = 1").out == "k,month\n"


def test_a_column_that_only_pruned_files_have_is_null(tenon):
    tenon.write({"t/month=1/f": "k\n1\n", "t/month=2/f": "k\n2\n", "t/month=3/f": "k,new\n3,x\n"})
    assert select(tenon, "t", what="k, new", where="month = 1").rows == [["1", ""]]
    assert "'new'" in select(tenon, "t", what="neww", where="month = 1", status=2).err
    tenon.write({"j/month=1/f": '{"k":1}\n' * 5000, "j/month=2/f": '{"new":2}'})
    assert select(tenon, "j", what="count(new)", where="month = 1").rows == [["0"]]


def test_hive_text_tables(tenon):
    tenon.write({"t/day=1/000000_0": '1\x01"a, b\x01\\N\n2\x01c\x01d\n'})
    rows = [["1", '"a, b', "", "1"], ["2", "c", "d", "1"]]
    assert select(tenon, "t", "--read", "format=hive").rows == rows
    assert select(tenon, "t", "--no-header", "--null", "\\N", "--read", "quote=").rows == rows


MANY_FILES = """ulimit -n 64
    tenon sql "SELECT count(*), sum(k), sum(p), count(late) FROM 't'" --memory 32M --threads 32"""


def write_many_files(tenon, count):
    kinds = [b"k\n%d\n".__mod__, b'{"k":%d}'.__mod__, lambda k: gzip.compress(b"a,k\n,%d\n" % k)]
    tenon.write({f"t/p={k % 2}/{k}": kinds[k % 3](k) for k in range(count)})
    tenon.write({"t/p=2/last": "late\nx\n"})
    return [[str(count + 1), str(sum(range(count))), str(count // 2 + 2), "1"]]


def test_many_files_need_few_descriptors(tenon):
    totals = write_many_files(tenon, 300)
    assert tenon.shell(MANY_FILES).rows == totals


@measures_memory
def test_thousands_of_files_fit_the_cap(tenon):
    totals = write_many_files(tenon, 2000)
    result = tenon.measure(MANY_FILES)
    assert result.rows == totals
    assert result.peak_rss < 48 * MB


def test_a_stray_file_is_named(tenon):
    tenon.write({"t/a.csv": "k,v\n1,2\n", "t/notes.txt": "Read me\n"})
    assert "such as t/notes.txt" in tenon("sql", "FROM 't'").err
