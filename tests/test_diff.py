"""tenon diff."""

import random
import sqlite3
from contextlib import closing

import pytest
from conftest import MB, TENON, measures_memory
from mock_cluster import SHUFFLED, Cluster
from terminal import Terminal

OLD = "id,name,v\n1,a,10.50\n2,b,\n3,c,1\n10,d,2\n"
NEW = '{"v":10.5,"id":1,"name":"a"}\n{"id":2,"name":"B","v":4}\n{"id":4}\n{"id":10,"name":"d"}\n'


def diff(tenon, old, new, *options, **checks):
    tenon.write({"old.csv": old, "new.csv": new})
    return tenon("diff", "old.csv", "new.csv", *options, **checks)


def test_changes_are_listed_in_the_order_of_their_keys(tenon):
    tenon.write({"old.csv": OLD, "new.jsonl": NEW})
    assert tenon("diff", "old.csv", "new.jsonl", "--on=id").out == (
        "change,id,column,old,new\n"
        "changed,2,name,b,B\nchanged,2,v,,4\nremoved,3,,,\nadded,4,,,\nchanged,10,v,2,\n"
    )
    assert tenon("diff", "old.csv", "new.jsonl", "--on=id", "--summary").out == (
        "change,column,rows\nadded,,1\nremoved,,1\nchanged,name,1\nchanged,v,2\n"
    )


@pytest.mark.parametrize("options", [[], ["--summary"], ["-o", "out.parquet"]])
def test_the_exit_code(tenon, options):
    diff(tenon, OLD, OLD, "--on=id", "--exit-code", *options)
    diff(tenon, OLD, OLD + "5,e,\n", "--on=id", "--exit-code", *options, status=3)
    diff(tenon, OLD, OLD + "5,e,\n", "--on=id", *options)


@pytest.mark.parametrize("name", ["t.parquet", "t.orc", "t.avro", "t.jsonl.gz", "t.db"])
def test_a_table_equals_its_copy_in_another_format(tenon, name):
    tenon.write({"t.csv": "k,zip,v,day,ok\n1,007,1.50,2024-01-31,true\n2,,2,,false\n,9,3,,\n"})
    tenon("sql", "FROM 't.csv'", "-o", name, *["--write=table=t"] * name.endswith(".db"))
    assert tenon("diff", "t.csv", name, "--on=k", "--exit-code").rows == []
    assert tenon("diff", name, "t.csv", "--on=k,zip", "--exit-code").rows == []


def test_values_that_cannot_be_compared_differ(tenon):
    with closing(sqlite3.connect(tenon.folder / "t.db")) as db:
        db.executescript("CREATE TABLE t (k INT, n INT); INSERT INTO t VALUES (1, 5), (2, 6);")
    tenon.write({"t.csv": "k,n\n1,five\n2,6.0\nx,7\n"})
    result = tenon("diff", "t.db", "t.csv", "--on=k")
    assert result.rows == [["changed", "1", "n", "5", "five"], ["added", "x", "", "", ""]]
    tenon("sql", "SELECT 1 AS k, DATE '2024-01-01' AS n", "-o", "d.parquet")
    assert tenon("diff", "t.db", "d.parquet", "--on=k").rows[0][3:] == ["5", "2024-01-01"]


def test_a_tolerance_is_exact_and_leaves_words_alone(tenon):
    old, new = "k,v\n1,1.00\n2,1.00\n3,a\n4,1\n5,x\n", "k,v\n1,1.01\n2,1.011\n3,b\n4,\n5,x\n"
    rows = diff(tenon, old, new, "--on=k", "--tolerance=0.01").rows
    assert [row[1] for row in rows] == ["2", "3", "4"]
    assert "from 0 up" in diff(tenon, old, new, "--on=k", "--tolerance=-1", status=2).err


def test_columns_pair_by_name(tenon):
    old, new = "id,A,gone,at\n1,x,0,5\n", "at,a,key,fresh\n6,y,1,0\n"
    result = diff(tenon, old, new, "--on=id=key", "--ignore=at")
    assert result.rows == [["changed", "1", "A", "x", "y"]]
    assert "only old.csv has the column 'gone'" in result.err
    assert "only new.csv has the column 'fresh'" in result.err
    assert not diff(tenon, old, new, "--on=id=key", "--ignore=gone,fresh").err
    assert "column 'att'" in diff(tenon, old, new, "--on=id=key", "--ignore=att", status=2).err


@pytest.mark.parametrize("options", [[], ["--strategy=reduce-side"]])
@pytest.mark.parametrize("more", ["1,a,10.50\n", "77,x,\n77,x,\n", ",x,\n,y,\n"])
@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("padding", [0, 500])
def test_a_repeated_key_is_an_error(tenon, options, more, side, padding):
    tables = {"old": OLD + "".join(f"{n + 100},p,\n" for n in range(padding)), "new": OLD}
    tables[side] += more
    result = diff(tenon, *tables.values(), "--on=id", *options, status=1)
    assert f"is repeated in {side}.csv" in result.err
    assert more.split(",")[0] in result.err
    assert result.out == ""


def test_a_key_that_all_rows_share_is_refused_at_once(tenon):
    table = "k,v\n" + "".join(f"a,{n}\n" for n in range(300_000))
    assert "'a' is repeated" in diff(tenon, table, table, "--on=k", status=1).err


@pytest.mark.parametrize(
    "files",
    [
        {"part-00000": "", "part-00001": "1\ta\t10.50\n2\tb\t\n", "part-00002": "3\tc\t7\n"},
        {"part-r-00000": "1,a,10.50\n2,b,\n3,c,7\n", ".part-r-00000.crc": "x"},
        {"000000_0": "1\x01a\x0110.50\n2\x01b\x01\\N\n3\x01c\x017\n"},
        {"000000_0": "1,a,10.50\n2,b,\\N\n3,c,7\n"},
        {"part-00000.csv": "v,id,name\n10.50,1,a\n,2,b\n7,3,c\n"},
    ],
)
def test_a_jobs_folder_is_read_as_it_stands(tenon, files):
    tenon.write({f"job/{name}": text for name, text in {**files, "_SUCCESS": ""}.items()})
    tenon.write({"t.csv": "id,name,v\n1,a,10.50\n2,b,\n3,c,1\n"})
    assert tenon("diff", "job", "t.csv", "--on=id").rows == [["changed", "3", "v", "7", "1"]]
    assert tenon("diff", "t.csv", "job/", "--on=id").rows == [["changed", "3", "v", "1", "7"]]


def test_a_jobs_partitions_take_no_name_of_a_field(tenon):
    tenon.write({"job/day=5/part-00000": "1\ta\n", "t.csv": "id,day,name\n1,5,b\n"})
    assert tenon("diff", "job", "t.csv", "--on=id").rows == [["changed", "1", "name", "a", "b"]]


def test_two_jobs_folders_have_numbered_columns(tenon):
    tenon.write({"a/part-00000": "x\t1\ny\t2\n", "b/part-00000": "y\t3\nx\t1\n"})
    assert tenon("diff", "a", "b", "--on=c1").rows == [["changed", "y", "c2", "2", "3"]]


def versions(seed, rows):
    rng = random.Random(seed)

    def cell():
        return rng.choice(["", "p", "q", "1"])

    old = {(n % 7 or "", n): [cell(), cell()] for n in range(rows)}
    new = {
        key: [cell() if rng.random() < 0.2 else value for value in old.get(key, "pp")]
        for key in [*old, *((1, -n) for n in range(1, rows // 10))]
        if rng.random() < 0.9
    }
    wanted = [["removed", *key, "", "", ""] for key in old if key not in new]
    wanted += [["added", *key, "", "", ""] for key in new if key not in old]
    for key in old.keys() & new.keys():
        cells = zip("xy", old[key], new[key], strict=True)
        wanted += [["changed", *key, *cell] for cell in cells if cell[1] != cell[2]]
    texts = [
        "a,b,x,y\n" + "".join(",".join(map(str, [*k, *v])) + "\n" for k, v in table.items())
        for table in (old, new)
    ]
    return *texts, sorted([str(part) for part in row] for row in wanted)


@pytest.mark.parametrize(("threads", "quota"), [(1, "1G"), (4, "1G"), (1, "16K"), (3, "64K")])
def test_it_agrees_with_a_model(tenon, threads, quota):
    old, new, wanted = versions(threads, 20_000)
    result = diff(tenon, old, new, "--on=a,b", f"--threads={threads}", env={"TENON_QUOTA": quota})
    assert sorted(result.rows) == wanted


@pytest.mark.parametrize("quota", ["1G", "16K"])
@pytest.mark.parametrize("extra", [0, 3000])
def test_only_a_columns_own_counterpart_makes_a_row_the_same(tenon, quota, extra):
    """The extra rows change which side is built, and reverse the roles where it spills."""
    long = "x" * 300
    same = "".join(f"{k},p{k},p{k}\n" for k in range(10, 400))
    old = f"k,a,b\n1,p,q\n2,p,q\n3,,\n4,p,\n5,{long}1,\n6,{long},\n7,pq,r\n" + same
    new = f"k,b,a\n1,p,q\n2,q,p\n3,,\n4,,\n5,,{long}2\n6,,{long}\n7,qr,p\n" + same
    old += "".join(f"{k},r,r\n" for k in range(1000, 1000 + extra))
    rows = diff(tenon, old, new, "--on=k", env={"TENON_QUOTA": quota}).rows
    changed = [row[1] + row[2] for row in rows if row[0] == "changed"]
    assert (changed, len(rows)) == (["1a", "1b", "4a", "5a", "7a", "7b"], 6 + extra)


def test_on_a_cluster(tenon):
    old, new, wanted = versions(0, 2000)
    tenon.write({"old.csv": old, "new.csv": new})
    words = ["diff", "old.csv", "new.csv", "--on=a,b", "--exit-code"]
    assert sorted(Cluster(tenon)(*words, conf=SHUFFLED, status=3).rows) == wanted


def test_on_a_terminal(tenon):
    tenon.write({"old.csv": OLD, "new.jsonl": NEW})
    words = [TENON, "diff", "old.csv", "new.jsonl", "--on=id"]
    shown = Terminal(tenon, words).finish()
    assert "\x1b[31mb\x1b[m" in shown
    assert "\x1b[32mB\x1b[m" in shown
    assert shown.endswith("1 row added, 1 removed, 3 cells changed\n  name  1\n  v     2\n")
    assert "\x1b[3" not in Terminal(tenon, words, NO_COLOR="1").finish()


@measures_memory
def test_within_the_cap(tenon):
    tenon("sql", "SELECT n AS k, n AS v FROM range(2000000) t(n)", "-o", "a.csv")
    tenon("sql", "SELECT n AS k, n // 2 * 2 AS v FROM range(2000000) t(n)", "-o", "b.csv")
    result = tenon.measure("tenon diff a.csv b.csv --on k --summary --memory 32M")
    assert result.rows == [["changed", "v", "1000000"]]
    assert result.peak_rss < 32 * MB


def test_a_nested_field_as_the_key(tenon):
    tenon.write({"a.jsonl": '{"o":{"k":1},"v":1}\n', "b.jsonl": '{"o":{"k":1},"v":2}\n'})
    assert tenon("diff", "a.jsonl", "b.jsonl", "--on=o.k").rows == [["changed", "1", "v", "1", "2"]]


def test_outer_spaces_do_not_tell_a_table_from_its_copy(tenon):
    tenon.write({"t.csv": "k,v\na ,x \n b, y\n", "u.csv": "k,v\na ,x\n b, y\n"})
    tenon("sql", "FROM 't.csv'", "-o", "t.parquet")
    assert tenon("diff", "t.csv", "t.parquet", "--on=k").rows == []
    assert tenon("diff", "t.parquet", "t.csv", "--on=k").rows == []
    assert [row[2:] for row in tenon("diff", "t.parquet", "u.csv", "--on=k").rows] == [
        ["v", "x ", "x"]
    ]


def test_a_job_quotes_nothing(tenon):
    table = 'k,v\n1,"""a"\n2,"b,c,d"""\n'
    tenon.write({"job/part-m-00000": '1\t"a\n2\tb,c,d"\n', "t.csv": table})
    assert tenon("diff", "job", "t.csv", "--on=k").rows == []


def test_the_advice_for_sparks_output_works(tenon):
    tenon.write({"job/part-00000-ab12-c000.csv": '1,"a,b"\n2,c\n', "t.csv": 'k,v\n1,"a,b"\n2,d\n'})
    words = ["diff", "job", "t.csv", "--on=k"]
    assert "--read 1:header=false" in tenon(*words, status=1).err
    assert tenon(*words, "--read=1:header=false").rows == [["changed", "2", "v", "c", "d"]]
