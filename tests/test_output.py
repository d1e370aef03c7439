"""Where rows go: files, folders, partitions and streams, and what a failure leaves behind."""

import gzip
import json
import os
import random
import signal
import stat
import struct
from urllib.parse import unquote

import pytest
from conftest import MB, TENON, measures_memory, parse_csv, wait_until
from terminal import Terminal

# Gives the rows of t.csv as they are, since no key of theirs is in none.csv.
COPY = ["join", "t.csv", "none.csv", "--on", "n", "--how", "anti"]
COPY_TEXT = "tenon " + " ".join(COPY)


def table(tenon, count, key=lambda n: n % 3, filler="x"):
    rows = [[str(n), str(key(n)), filler] for n in range(count)]
    text = "n,k,text\n" + "".join(",".join(row) + "\n" for row in rows)
    tenon.write({"t.csv": text, "none.csv": "n\n-1\n"})
    return sorted(rows)


def body(text):
    header, *rows = parse_csv(text)
    assert header == ["n", "k", "text"]
    return sorted(rows)


def drafts(tenon):
    return list(tenon.folder.glob(".tenon-draft-*"))


def start_stalled(tenon, *options):
    """Starts a join that has made its draft, and waits for more input."""
    child = tenon.start([TENON, "join", "-", *COPY[2:], *options])
    child.stdin.write(b"n,k,text\n" + b"1,2,three\n" * 300_000)
    child.stdin.flush()
    wait_until(lambda: drafts(tenon), child)
    return child


@pytest.mark.parametrize("count", [0, 60_000])
def test_codecs(tenon, count):
    rows = table(tenon, count)
    tenon(*COPY, "-o", "out.csv.gz", "--threads", 4)
    assert body(gzip.decompress((tenon.folder / "out.csv.gz").read_bytes()).decode()) == rows
    assert body(gzip.decompress(tenon(*COPY, "--to", "csv.gz").stdout).decode()) == rows
    tenon(*COPY, "-o", "out.csv.zst", "--threads", 4)
    assert (tenon.folder / "out.csv.zst").read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    assert body(tenon("join", "out.csv.zst", *COPY[2:]).out) == rows


@pytest.mark.parametrize("count", [0, 80_000])
def test_a_folder_has_parts_with_headers_and_a_marker(tenon, count):
    rows = table(tenon, count)
    tenon(*COPY, "-o", "a/b/", "--threads", 4, "--sync")
    marker, *parts = sorted(os.listdir(tenon.folder / "a/b"))
    assert marker == "_SUCCESS"
    assert parts
    assert sorted(row for part in parts for row in body(tenon.read(f"a/b/{part}"))) == rows


def test_a_folder_is_replaced_only_on_request(tenon):
    table(tenon, 3)
    tenon.write({"out/old.csv": "old"})
    assert "--overwrite" in tenon(*COPY, "-o", "out/", status=1).err
    assert tenon.read("out/old.csv") == "old"
    tenon(*COPY, "-o", "out/", "--overwrite")
    assert sorted(os.listdir(tenon.folder / "out")) == ["_SUCCESS", "part-00000.csv"]
    assert not drafts(tenon)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["-o", "./", "--overwrite"], 2, "holds the input"),
        (["-o", "t.csv/", "--overwrite"], 2, "t.csv"),
        (["-o", "."], 1, "it is a folder"),
        (["-o", "missing/out.csv"], 1, "missing/out.csv"),
        (["-o", "out.ods"], 2, ".ods"),
        (["-o", "out.ods.gz"], 2, ".ods"),
        (["-o", "out.XML", "--to", ".gz"], 2, ".xml"),
        (["-o", "out.db"], 2, "table="),
        (["-o", "out.csv.lzo", "--to", "csv"], 2, ".lzo"),
        (["-o", "out.tar.gz"], 2, ".tar"),
        (["-o", "out.zst", "--to", "csv.gz"], 2, "same codec"),
        (["-o", "out.csv", "--rejects", "bad.csv.xz"], 2, "only as .gz"),
        (["-o", "out.csv.xz"], 2, "only as .gz"),
        (["-o", "a/out/", "--to", "table"], 2, "folder"),
        (["-o", "out.csv", "--partition-by", "k"], 2, "ends in /"),
        (["-o", "out/", "--partition-by", "txet"], 2, "'text'"),
        (["-o", "out/", "--partition-by", "k,K"], 2, "twice"),
        (["-o", "out/", "--partition-by", "n,k,text"], 2, "every column"),
        (["-o", "a/out/", "--partition-by", "text"], 1, "too long"),
        (["-o", "out.csv", "--rejects", "./out.csv"], 2, "--rejects"),
        (["-o", "out/", "--rejects", "out/bad.csv"], 2, "--rejects"),
        (["-o", "/dev/full"], 1, "No space left"),
    ],
)
def test_a_refusal_leaves_nothing(tenon, options, status, message):
    table(tenon, 3, filler="x" * 300)
    assert message in tenon(*COPY, *options, status=status).err
    assert tenon.listing() == ["none.csv", "t.csv"]


def test_a_replaced_file_keeps_its_mode_and_its_link(tenon):
    rows = table(tenon, 3)
    tenon.write({"real.csv": "old"})
    (tenon.folder / "real.csv").chmod(0o640)
    (tenon.folder / "link.csv").symlink_to("real.csv")
    tenon(*COPY, "-o", "link.csv")
    assert (tenon.folder / "link.csv").is_symlink()
    assert not drafts(tenon)
    assert stat.S_IMODE((tenon.folder / "real.csv").stat().st_mode) == 0o640
    assert body(tenon.read("real.csv")) == rows


def test_an_input_can_be_the_output(tenon):
    rows = table(tenon, 1000)
    tenon(*COPY, "-o", "t.csv")
    assert body(tenon.read("t.csv")) == rows


@pytest.mark.parametrize(
    "script",
    [
        "mkfifo pipe; cat pipe & {} -o pipe; wait; test -p pipe",
        "{} -o >(cat)",
        "{} -o /dev/stdout > out.csv; cat out.csv",
    ],
)
def test_streams_are_written_directly(tenon, script):
    rows = table(tenon, 20_000)
    assert body(tenon.shell(script.format(COPY_TEXT)).out) == rows


def test_a_closed_output_ends_the_run_quietly(tenon):
    table(tenon, 50_000)
    result = tenon.shell(f"{COPY_TEXT} | head -1")
    assert (result.out, result.err) == ("n,k,text\n", "")


@pytest.mark.parametrize("output", ["old.csv", "old/", "old/ --partition-by k"])
def test_a_full_disk_leaves_the_earlier_output(tenon, output):
    table(tenon, 50_000)
    tenon.write({"old.csv": "old", "old/part-0": "old"})
    before = tenon.listing()
    result = tenon.shell(f"ulimit -f 64; {COPY_TEXT} --overwrite -o {output}", status=1)
    assert "cannot write old" in result.err
    assert tenon.listing() == before
    assert tenon.read("old.csv") == tenon.read("old/part-0") == "old"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("output", ["old.csv", "old/"])
def test_a_signal_leaves_the_earlier_output(tenon, stop, output):
    table(tenon, 3)
    tenon.write({"old.csv": "old", "old/part-0": "old"})
    with start_stalled(tenon, "-o", output, "--overwrite") as child:
        child.send_signal(stop)
        assert child.wait() == -stop
    assert tenon.read("old.csv") == tenon.read("old/part-0") == "old"
    assert len(drafts(tenon)) == (stop == signal.SIGKILL)
    tenon(*COPY, "-o", "other.csv")
    assert not drafts(tenon)


def test_another_run_spares_a_draft_in_use(tenon):
    table(tenon, 3)
    with start_stalled(tenon, "-o", "out.csv") as child:
        tenon(*COPY, "-o", "out.csv")
        child.stdin.close()
        assert child.wait() == 0
    assert tenon.read("out.csv").count("\n") == 300_001


def test_rejects_hold_the_skipped_rows(tenon):
    tenon.write({"t.csv": 'n,k\n1,a\n2,b,"c,d"\n3,e\n4\n', "none.csv": "n\n-1\n"})
    result = tenon(*COPY, "--read", "ignore_errors=true", "--rejects", "bad.csv")
    assert result.rows == [["1", "a"], ["3", "e"]]
    header, *rows = parse_csv(tenon.read("bad.csv"))
    assert header == ["file", "line", "reason", "text"]
    assert [(file, line, text) for file, line, _, text in rows] == [
        ("t.csv", "3", '2,b,"c,d"'),
        ("t.csv", "5", "4"),
    ]


def partitioned(folder):
    """The rows under a folder that is partitioned by k, read without tenon."""
    rows = []
    for path in folder.glob("k=*/*"):
        header, *own = parse_csv(path.read_text())
        assert header == ["n", "text"]
        assert path.name == "part-00000.csv"
        rows += [[n, unquote(path.parent.name[2:]), text] for n, text in own]
    return sorted(rows)


def test_no_value_leaves_the_folder(tenon):
    values = ["..", "../..", "/etc", "a/b", "a%2Fb", "a=b", "é ü", "\x1b[0m", "_x", "*"]
    rows = table(tenon, 40, lambda n: values[n % len(values)])
    tenon(*COPY, "-o", "out/", "--partition-by", "k")
    assert partitioned(tenon.folder / "out") == rows
    assert sorted(os.listdir(tenon.folder)) == ["none.csv", "out", "t.csv"]


@pytest.mark.parametrize("form", ["csv", "jsonl.gz", "avro"])
def test_nested_partitions_read_back(tenon, form):
    rng = random.Random(1)
    values = ["", "__HIVE_DEFAULT_PARTITION__", "007", "a/b"]
    rows = table(tenon, 30_000, lambda _: rng.choice(values))
    env = {"TENON_QUOTA": "200K", "TENON_SPLIT_SIZE": "8K"}
    options = ["--partition-by", "k,text", "--to", form, "--stats", "stats.json"]
    tenon(*COPY, "-o", "out/", *options, "--threads", 3, env=env)
    assert tenon.stats()["spilled_bytes"] > 0
    assert (tenon.folder / f"out/k=007/text=x/part-00000.{form}").exists()
    assert body(tenon("join", "out/", *COPY[2:], "--select", "n,k,text").out) == rows


def test_a_partition_keeps_the_order_of_its_rows(tenon):
    table(tenon, 60_000)
    query = "SELECT n, k FROM 't.csv' ORDER BY n DESC"
    env = {"TENON_QUOTA": "300K"}
    tenon("sql", query, "-o", "out/", "--partition-by", "k", "--threads", 4, env=env)
    assert tenon.read("out/k=0/part-00000.csv").split() == ["n", *map(str, range(59_997, -1, -3))]


@measures_memory
@pytest.mark.parametrize(("count", "width"), [(25_000, 2000), (26, 1_900_000)])
def test_thousands_of_partitions_keep_to_the_limits(tenon, count, width):
    rows = table(tenon, count, lambda n: n * 7919 % 2000, "x" * width)
    options = "-o out/ --partition-by k --memory 32M --threads 64"
    assert tenon.measure(f"ulimit -n 64; {COPY_TEXT} {options}").peak_rss < 48 * MB
    assert partitioned(tenon.folder / "out") == rows


@pytest.mark.parametrize("option", ["--stats", "--rejects"])
def test_a_report_does_not_replace_an_input(tenon, option):
    tenon.write({"kept.csv": "a\n1\n"})
    assert "the input" in tenon("sql", "FROM 'kept.csv'", option, "./kept.csv", status=2).err
    assert tenon.read("kept.csv") == "a\n1\n"


@pytest.mark.parametrize("count", [0, 1, 60_000])
@pytest.mark.parametrize("output", ["o.json", "o.json.gz", "o.json/"])
def test_json_is_one_array(tenon, count, output):
    rows = table(tenon, count)
    tenon(*COPY, "-o", output, "--threads", 4)
    found = []
    for path in tenon.folder.glob(output + "part-*" * output.endswith("/")):
        data = path.read_bytes()
        found += json.loads(gzip.decompress(data) if output.endswith("gz") else data)
    assert sorted(list(row.values()) for row in found) == rows
    assert tenon("sql", f"SELECT count(*) FROM '{output}'").rows == [[str(count)]]


def test_a_sorted_array_that_spills(tenon):
    table(tenon, 90_000)
    query = "SELECT n FROM 't.csv' ORDER BY n DESC"
    out = tenon("sql", query, "--to", "json", "--threads", 4, env={"TENON_QUOTA": "300K"}).out
    assert [int(row["n"]) for row in json.loads(out)] == list(range(89_999, -1, -1))


@pytest.mark.parametrize("output", ["o.csv", "o/", "o/ --partition-by k"])
@pytest.mark.parametrize("report", ["--stats", "--rejects"])
def test_a_report_that_fails_replaces_nothing(tenon, output, report):
    table(tenon, 3)
    old = dict.fromkeys(["o.csv", "o/part", "other"], "old")
    tenon.write(old)
    before = tenon.listing()
    other = "--rejects" if report == "--stats" else "--stats"
    tenon.shell(f"{COPY_TEXT} --overwrite -o {output} {report} /dev/full {other} other", status=1)
    assert tenon.listing() == before
    assert {name: tenon.read(name) for name in old} == old


def test_a_streaming_job_whose_stats_fail_replaces_nothing(tenon):
    tenon.write({"in": "a\n", "o/part": "old"})
    job = "tenon stream -input in -output o -mapper cat --overwrite --stats /dev/full"
    tenon.shell(job, status=1)
    assert tenon.listing() == ["in", "o", "o/part"]


def test_a_report_that_nobody_reads_fails_the_run(tenon):
    table(tenon, 3)
    reader, writer = os.pipe()
    os.close(reader)
    with tenon.start([TENON, *COPY, "-o", "o.csv", "--stats", "-"], stdout=writer) as child:
        os.close(writer)
        assert child.wait() == 1
    assert tenon.listing() == ["none.csv", "t.csv"]


def test_another_hosts_draft_is_left_alone(tenon):
    table(tenon, 3)
    with start_stalled(tenon, "-o", "out/") as child:
        child.kill()
    (ours,) = drafts(tenon)
    _, _, host, number = ours.name.split("-")
    theirs = ours.with_name(f".tenon-draft-{int(host, 16) ^ 1:08x}-{number}")
    theirs.mkdir()
    tenon(*COPY, "-o", "out/")
    assert drafts(tenon) == [theirs]


ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"


def give_acl(path, name, user):
    """Lets one more user read, and the file's group do nothing."""
    entries = [(1, 7, -1), (2, 5, user), (4, 0, -1), (16, 5, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, name, acl)
    except OSError:
        pytest.skip("this file system has no ACLs")


def permissions(path):
    about = path.stat()
    acls = {name: os.getxattr(path, name) for name in os.listxattr(path) if "acl" in name}
    return about.st_uid, about.st_gid, about.st_mode, acls


@pytest.mark.parametrize("has_acl", [True, False])
def test_a_replaced_file_keeps_its_acl_or_its_lack_of_one(tenon, has_acl):
    table(tenon, 3)
    tenon.write({"d/out.csv": "old"})
    path = tenon.folder / "d/out.csv"
    if has_acl:
        give_acl(path, ACCESS, 1234)
    give_acl(path.parent, DEFAULT, 4321)
    before = permissions(path)
    tenon(*COPY, "-o", path)
    assert permissions(path) == before


def test_a_replaced_folder_passes_on_its_default_acl(tenon):
    table(tenon, 3)
    tenon.write({"out/old": "old"})
    folder = tenon.folder / "out"
    give_acl(folder, ACCESS, 1234)
    give_acl(folder, DEFAULT, 4321)
    (folder / "probe").touch()
    before = permissions(folder), permissions(folder / "probe")
    tenon(*COPY, "-o", "out/", "--overwrite")
    assert (permissions(folder), permissions(folder / "part-00000.csv")) == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give files away")
def test_owners_and_a_setgid_folders_group_are_kept(tenon):
    table(tenon, 3)
    tenon.write({"out/k=0/part-00000.csv": "old"})
    folder, part = tenon.folder / "out", tenon.folder / "out/k=0/part-00000.csv"
    for path, mode in ((folder, 0o2770), (part, 0o600)):
        os.chown(path, 1234, 4321)
        path.chmod(mode)
    before = permissions(folder), permissions(part)
    tenon(*COPY, "-o", "out/", "--overwrite", "--partition-by", "k")
    assert (permissions(folder), permissions(part)) == before
    assert {path.stat().st_gid for path in folder.glob("k=[12]/*")} == {4321}


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl", "json", "excel", "table"])
@pytest.mark.parametrize("output", ["-", "/dev/stderr"])
def test_no_format_sends_controls_to_a_terminal(tenon, form, output):
    tenon.write({"t.csv": 'n,k\x1b[2J\n1,"é\x1b]0;x\x07\x9b\x7f\rz"\n'})
    argv = [TENON, "sql", "FROM 't.csv'", "--quiet", "--to", form, "-o", output]
    shown = Terminal(tenon, argv).finish().replace("\r\n", "\n")
    assert "é" in shown
    assert "\\x9B" in shown
    assert not set(shown) & set("\x1b\x07\x9b\x7f\r")


def test_a_terminal_takes_no_binary_output_by_any_name(tenon):
    argv = [TENON, "sql", "COPY (SELECT 1) TO '/dev/stderr' (FORMAT avro)"]
    assert "is a terminal" in Terminal(tenon, argv).finish(status=2)
