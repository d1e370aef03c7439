"""Folders, globs and Hive partitions as inputs."""

import gzip
import os

import pytest
from conftest import MB, TENON, measures_memory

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
    assert (
        select(tenon, "t", "--read", "union_by_name=true").out
        == "k,a,b,c\n1,x,,\n2,y,q,\n3,,,[1]\n"
    )


def test_a_glob_for_hidden_names_does_not_climb_to_the_parent(tenon):
    tenon.write({"t/.own.csv": "k\n1\n", "t/plain.csv": "k\n2\n", "outside.csv": "k\n3\n"})
    assert select(tenon, "t/.*").out == "k\n1\n"
    assert select(tenon, "t*/../out*").out == "k\n3\n"


def test_marker_files_are_never_read(tenon):
    markers = ["t/_metadata", "t/.p.crc", "t/_temporary/0/p", "t/.staging/p"]
    tenon.write({"t/p": "k\n1\n", **dict.fromkeys(markers, BROKEN)})
    assert "no _SUCCESS" in select(tenon, "t", status=1).err
    assert "'t/*'" in select(tenon, "t/", status=1).err
    assert select(tenon, "t/*").out == "k\n1\n"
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
    assert "not a local path" in select(tenon, "hdfs:///data/*.csv", status=1).err
    assert "cannot follow **" in select(tenon, "**/a/**/*.csv", status=2).err
    (tenon.folder / "t/loop").symlink_to(".")
    assert "link to a folder that holds it" in select(tenon, "t", status=1).err


def test_files_without_headers_are_refused(tenon):
    tenon.write({"t/a": "1,x\n2,y\n", "t/b": "3,z\n4,w\n"})
    assert "header=false" in select(tenon, "t", status=1).err
    assert len(select(tenon, "t", "--read", "header=false").rows) == 4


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
    tenon.write({"run=1/t/year=2024/month=2/f": "month,k\n02,1\n"})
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
    tenon.write({"t/p=2/last": "k,a,late\n,,x\n"})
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


def total(tenon, path="t", *options, **how):
    return select(tenon, path, *options, what="sum(v)", **how)


@pytest.mark.parametrize("stray", ["a.txt", "notes.txt", "about.json"])
def test_a_file_that_shares_no_column_is_refused(tenon, stray):
    text = '{"by":1}' if stray.endswith("json") else "Read me\n"
    tenon.write({"t/b.csv": "k,v\n1,2\n", "t/c.csv": "k,v\n1,3\n", f"t/{stray}": text})
    error = total(tenon, status=1).err
    assert f"t/{stray} shares no column" in error
    assert "union_by_name=true" in error
    assert total(tenon, "t/*.csv").rows == [["5"]]
    assert total(tenon, "t", "--read", "union_by_name=true").rows == [["5"]]


def test_a_later_file_may_link_two_that_share_nothing(tenon):
    tenon.write({"t/1": "k\n1\n", "t/2": "v\n2\n", "t/3": "k,v\n3,4\n"})
    assert select(tenon, "t").out == "k,v\n1,\n,2\n3,4\n"


def test_a_renamed_column_is_refused_where_it_is_used(tenon):
    old, new = "k,v\n1,5\n", "k,val\n2,7\n"
    tenon.write({"t/m=1/a": old, "t/m=1/b": old, "t/m=2/a": new, "t/m=2/b": new})
    for where in ("true", "m = 2"):
        error = total(tenon, where=where, status=1).err
        assert "t/m=2/a lacks the column 'v'" in error
        assert "'val'" in error
        assert "union_by_name=true" in error
    assert total(tenon, where="m = 1").rows == [["10"]]
    assert select(tenon, "t", what="sum(k)").rows == [["6"]]
    both = select(tenon, "t", "--read", "union_by_name=true", what="sum(coalesce(v, val))")
    assert both.rows == [["24"]]


def test_added_columns_and_optional_json_fields_are_no_rename(tenon):
    tenon.write({"t/1": "k\n1\n", "t/2": "k,v\n2,3\n", "t/3": "w,V,k\n4,5,6\n"})
    assert total(tenon).rows == [["8"]]
    tenon.write({"j/1": '{"k":1,"v":2}', "j/2": '{"k":1,"w":2}'})
    assert total(tenon, "j").rows == [["2"]]


def test_backups_are_skipped_with_a_note(tenon):
    names = ["a.csv", "a.csv~", "a.csv.BAK", "b.tmp", "c.csv._COPYING_", "old.bak/a.csv"]
    tenon.write({f"t/{name}": "v\n1\n" for name in names})
    for path in ("t", "t/*", "t/**/*"):
        result = total(tenon, path)
        assert result.rows == [["1"]]
        assert "skipped 5 files" in result.err
    for path in ("t/*.tmp", "t/b.tmp", "t/old.bak", "t/old.bak/*"):
        result = total(tenon, path)
        assert (result.rows, result.err) == ([["1"]], "")
    tenon.write({"p/kind=x.tmp/a": "v\n1\n"})
    assert select(tenon, "p").rows == [["1", "x.tmp"]]


def test_hard_links_in_two_partitions_count_in_each(tenon):
    tenon.write({"t/year=2024/a": "v\n1\n", "t/year=2025/b": "v\n2\n"})
    (tenon.folder / "t/year=2025/a").hardlink_to(tenon.folder / "t/year=2024/a")
    (tenon.folder / "t/year=latest").symlink_to("year=2025")
    assert select(tenon, "t").rows == [["1", "2024"], ["1", "2025"], ["2", "2025"]]


def test_a_file_is_read_once_by_its_own_path(tenon):
    tenon.write({"t/year=2024/a": "v\n1\n", "outside": "v\n2\n"})
    (tenon.folder / "t/latest").symlink_to("year=2024")
    (tenon.folder / "t/year=2024/b").hardlink_to(tenon.folder / "t/year=2024/a")
    (tenon.folder / "t/year=2024/c").symlink_to("../../outside")
    for path in ("t", "t/*"):
        assert select(tenon, path).rows == [["1", "2024"], ["2", "2024"]]


@pytest.mark.parametrize(
    ("folder", "agreeing", "other"),
    [
        ("2024", "2024.0", "1999"),
        ("01", "1", "10"),
        ("true", "True", "false"),
        ("CA", " CA", "NY"),
        ("2024-01-05", "2024-01-05 00:00:00", "2024-01-06"),
        ("__HIVE_DEFAULT_PARTITION__", "", "x"),
    ],
)
@pytest.mark.parametrize("row", ["{},1\n", '{{"p":"{}","v":1}}\n'])
def test_a_column_must_agree_with_its_folder(tenon, folder, agreeing, other, row):
    text = ("p,v\n" if row.startswith("{},") else "") + row.format(agreeing) * 3000 + row.format("")
    tenon.write({f"t/p={folder}/f": text})
    assert select(tenon, "t", what="count(*), count(DISTINCT p) < 2").rows == [["3001", "true"]]
    tenon.write({f"t/p={folder}/f": text + row.format(other)})
    assert f"column 'p' is '{other}'" in select(tenon, "t", status=1).err
    assert select(tenon, f"t/p={folder}/f", what="p").rows[-1] == [other]


@pytest.mark.parametrize("path", ["e.csv", "e.tsv", "e", "e.csv.gz", "-"])
def test_an_input_without_even_a_header_is_refused(tenon, path):
    tenon.write({path: gzip.compress(b"") if path.endswith("gz") else b"", "out.csv": "old\n"})
    error = select(tenon, path, "-o", "out.csv", status=1).err
    assert "is empty" in error
    assert "header=false" in error
    assert tenon.read("out.csv") == "old\n"
    assert select(tenon, path, "--read", "header=false", what="count(*)").rows == [["0"]]


@pytest.mark.parametrize("path", ["o.csv", "o.jsonl", "o.json", "o.jsonl.gz", "o.avro", "o/"])
def test_an_empty_result_reads_back(tenon, path):
    tenon("sql", "SELECT 1 AS v WHERE false", "-o", path)
    assert select(tenon, path, what="count(v)").rows == [["0"]]


def run_around(tenon, change):
    """Sums x.csv, with `change` made after its header is read and before its rows are."""
    query = "SELECT sum(v) FROM (SELECT v FROM '-' UNION ALL SELECT v FROM 'x.csv')"
    with tenon.start([TENON, "sql", query]) as child:
        child.stdin.write(b"v\n" + b"0\n" * 2_000_000)
        child.stdin.flush()
        tenon.shell(change)
        out, err = child.communicate()
    return child.returncode, out.decode(), err.decode()


@pytest.mark.parametrize(
    "change",
    [
        "truncate -s 6 x.csv",
        ": > x.csv",
        "printf 'v\\n100\\n900\\n' > x.csv",
        "printf 'v\\n100\\n900\\n5\\n' > x.csv",
        "printf 'v\\n100\\n900\\n' > y; touch -r x.csv y; cp -p y x.csv",
        "printf 'v\\n100\\n900\\n' > y; mv y x.csv",
    ],
)
def test_an_input_that_changes_during_the_run_is_an_error(tenon, change):
    tenon.write({"x.csv": "v\n100\n200\n"})
    os.utime(tenon.folder / "x.csv", (1, 1))
    status, _, err = run_around(tenon, change)
    assert status == 1
    assert "x.csv changed while it was being read" in err


@pytest.mark.parametrize("change", ["echo 5 >> x.csv", "chmod 600 x.csv; ln x.csv y"])
def test_an_input_that_only_grows_is_read_as_it_was(tenon, change):
    tenon.write({"x.csv": "v\n100\n200\n"})
    assert run_around(tenon, change) == (0, "sum(v)\n300\n", "")
