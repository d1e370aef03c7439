"""`tenon join`: its columns, options, messages and inputs."""

import pytest
from conftest import ROOT

JOIN = ("join", "l.csv", "r.csv")


@pytest.fixture(autouse=True)
def _inputs(tenon):
    tenon.write({"l.csv": "id,v\n1,a\n2,b\n", "r.csv": "v,key,id\np,2,x\nq,3,y\n"})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--on", "id=key"], "id,v,v_2,id_2\n2,b,p,x\n"),
        (["--on= ID = Key "], "id,v,v_2,id_2\n2,b,p,x\n"),
        (["--on", "id=key", "--how", "RIGHT"], "id,v,v_2,id_2\n2,b,p,x\n3,,q,y\n"),
        (["--on", "id=key", "--select", "v_2 AS mine, id"], "mine,id\np,2\n"),
        (["--on", "id=key", "--select", "v", "--select", "v as again"], "v,again\nb,b\n"),
        (["--on", "id=key", "--on", "v", "--how", "anti"], "id,v\n1,a\n2,b\n"),
        (["--on", "id=key", "--to", "tsv"], "id\tv\tv_2\tid_2\n2\tb\tp\tx\n"),
        (["--on", "id=key", "--how", "full", "--select", "v"], 'v\na\nb\n""\n'),
        (["--on", "id=key", "--null", "p", "--read", "1:nullstr=b"], "id,v,v_2,id_2\n2,,,x\n"),
        (["--on", "n=key", "--read", "1:names=n,m", "--select", "m"], "m\nb\n"),
    ],
)
def test_columns(tenon, options, expected):
    assert tenon(*JOIN, *options).out == expected


def test_the_example_files_join(tenon):
    data = ROOT / "examples" / "data"
    result = tenon("join", data / "customers.csv", data / "orders.csv", "--on", "id=customer_id")
    assert len(result.rows) == 6


def test_an_input_of_keys_alone_still_multiplies_rows(tenon):
    tenon.write({"l.csv": "k\n1\n1\n2\n", "r.csv": "k\n1\n1\n3\n"})
    assert tenon(*JOIN, "--on", "k", "--how", "full").out == "k\n1\n1\n1\n1\n2\n3\n"


def test_a_header_alone_is_a_table_without_rows(tenon):
    tenon.write({"r.csv": "id,w"})
    assert tenon(*JOIN, "--on", "id", "--how", "left").out == "id,v,w\n1,a,\n2,b,\n"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], ["--on"]),
        (["--on"], ["--on needs a value"]),
        (["--on", "--how", "left"], ["--on needs a value"]),
        (["--on", "idd"], ["idd", "l.csv", "'id'"]),
        (["--on", "id=key=id"], ["id=key=id", "2 inputs"]),
        (["--on", "id", "--hwo", "left"], ["--hwo", "did you mean --how?"]),
        (["--on", "id", "--encoding", "latin1"], ["did you mean --read encoding=VALUE?"]),
        (["--on", "id", "--set"], ["'--set'; --help"]),
        (["--on", "id", "--delim", ";"], ["no column 'id'", "--delim"]),
        (["--on", "id", "--how", "outer"], ["'outer'", "full"]),
        (["--on", "id", "--numeric=yes"], ["--numeric takes no value"]),
        (["--on", "id", "--select", "vv"], ["--select", "vv"]),
        (["--on", "id", "--validate", "2:1"], ["--validate", "m:1"]),
        (["--on", "id", "--memory", "lots"], ["--memory", "'lots'"]),
        (["--on", "id", "--threads", "0"], ["--threads", "'0'"]),
        (["--on", "id", "--to", "xml"], ["xml", "csv"]),
        (["--on", "id", "--read", "header"], ["KEY=VALUE"]),
        (["--on", "id", "--read", "haeder=false"], ["haeder", "header"]),
        (["--on", "id", "--read", "3:header=false"], ["'3'", "not an input"]),
        (["--on", "id", "-o", ""], ["-o", "empty"]),
        (["l.csv", "--on", "key=key=id"], ["key", "l.csv"]),
        (["l.csv", "--on", "id=key=key"], ["key", "tenon sql"]),
    ],
)
def test_a_wrong_command_line_exits_with_2(tenon, options, words):
    result = tenon(*JOIN, *options, status=2)
    assert result.out == ""
    assert [word for word in words if word not in result.err] == [], result.err


@pytest.mark.parametrize(
    ("left", "words"),
    [
        ("id,v,w\n1,a,a\n2,b,b\n3,c\n", ["line 4", "'3,c'", "'w'", "null_padding"]),
        ('id,v\n1,"a\nb"\n2,b\n3,c,surplus\n', ["line 5", "'surplus'", "ignore_errors"]),
        ('id,v\r\n1,a\r\n2,"b"c\r\n', ["line 3", "'v'", '"b"c', "quote"]),
        ('id,v\n1,a\n2,"b\n3,c\n', ["line 3", "'v'", "quote"]),
        (b"id,v\n1,Z\xfcrich\n", ["line 2", "'v'", "rich", "encoding"]),
        ("id,v\n1,a\n".encode("utf-16"), ["encoding"]),
        ("id,v\n1,a\n2,b\n3,c,\x1b[2J\n", ["line 4", "[2J"]),
    ],
)
def test_bad_data_names_its_place_and_remedy(tenon, left, words):
    tenon.write({"l.csv": left, "out.csv": "earlier"})
    result = tenon(*JOIN, "--on", "id=key", "-o", "out.csv", status=1)
    assert [word for word in ["l.csv", *words] if word not in result.err] == [], result.err
    assert "\x1b" not in result.err
    assert tenon.read("out.csv") == "earlier"
    assert tenon.listing() == ["l.csv", "out.csv", "r.csv"]


def test_skipped_rows_are_counted_and_kept(tenon):
    tenon.write({"l.csv": "id,v\n1,a\n9,too,long\n2,b\n3,c\nshort\n"})
    options = ["--read", "ignore_errors=true", "--rejects", "bad.csv", "--stats", "stats.json"]
    result = tenon(*JOIN, "--on", "id=key", "--select", "v", "--quiet", *options)
    assert result.out == "v\nb\nc\n"
    assert "warning" in result.err
    assert tenon.stats()["inputs"][0]["rejected"] == 2
    rejects = tenon.program(["cat", "bad.csv"])
    assert rejects.header == ["file", "line", "reason", "text"]
    assert [(row[1], row[3]) for row in rejects.rows] == [("3", "9,too,long"), ("6", "short")]


@pytest.mark.parametrize(
    ("left", "right", "hint"),
    [("007", "7", "--numeric"), ("Ulm", "ULM", "--ignore-case"), ("Ulm", "Bonn", None)],
)
def test_no_match_at_all_gets_a_warning(tenon, left, right, hint):
    tenon.write({"l.csv": f"k\n{left}\n", "r.csv": f"k\n{right}\n"})
    warning = tenon(*JOIN, "--on", "k", "--quiet").err
    assert left in warning
    assert right in warning
    assert [each for each in ("--numeric", "--ignore-case") if each in warning] == [hint] * bool(
        hint
    )


def test_dates_of_two_spellings_match_as_dates(tenon):
    tenon.write({"l.csv": "day\n31/01/2024\n", "r.csv": "day\n2024-01-31\n"})
    options = ["--on", "day", "--read", "1:dateformat=%d/%m/%Y"]
    assert tenon(*JOIN, *options, "--read", "types=day:DATE").rows == [["2024-01-31"]]


def test_explain_runs_nothing(tenon):
    result = tenon(*JOIN, "--on", "id=key", "--explain", "-o", "out.csv", "--stats", "stats.json")
    assert "map-side" in result.out
    assert tenon.listing() == ["l.csv", "r.csv"]


def test_a_forced_map_side_join_that_cannot_fit_is_an_error(tenon):
    rows = "id\n" + "".join(f"{n}\n" for n in range(50_000))
    tenon.write({"l.csv": rows, "r.csv": rows})
    result = tenon(*JOIN, "--on=id", "--strategy=map-side", env={"TENON_QUOTA": "64K"}, status=1)
    assert "map-side" in result.err


@pytest.mark.parametrize(
    "inputs",
    ["- r.csv < l.csv", "- <(cat r.csv) < <(cat l.csv)", "<(gzip < l.csv) /dev/stdin <r.csv"],
)
def test_pipes(tenon, inputs):
    assert tenon.shell(f"tenon join --on id=key --select v,v_2 {inputs}").out == "v,v_2\nb,p\n"


def test_a_pipe_is_read_once_whatever_is_counted(tenon):
    command = "tenon join <(cat l.csv) <(cat r.csv) <(cat l.csv) --on id=key=id --validate 1:1"
    assert len(tenon.shell(f"{command} --stats stats.json").rows) == 1
    assert [each["unmatched"] for each in tenon.stats()["inputs"]] == [0, 1, 0]


def test_a_closed_output_ends_the_run_quietly(tenon):
    tenon.write({"l.csv": "k\n" + "1\n" * 100_000})
    result = tenon.shell("tenon join l.csv l.csv --on k | head -n 2")
    assert (result.out, result.err) == ("k\n1\n", "")


@pytest.mark.parametrize(
    ("script", "cause"),
    [("{} > /dev/full", "No space"), ("ulimit -f 8; {} -o out.csv", "too large")],
)
def test_a_failed_write_is_an_error(tenon, script, cause):
    tenon.write({"l.csv": "k\n" + "1\n" * 300, "out.csv": "earlier"})
    result = tenon.shell(script.format("tenon join l.csv l.csv --on k"), status=1)
    assert cause in result.err
    assert tenon.read("out.csv") == "earlier"
    assert tenon.listing() == ["l.csv", "out.csv", "r.csv"]


def test_the_limit_on_inputs(tenon):
    tenon.write({"a.csv": "k\n1\n"})
    options = ["--on=k", "--indicator=in", "--explain"]
    assert tenon("join", *["a.csv"] * 2048, "--how=full", *options).out.count("Scan") == 2048
    assert "at most 2,048 inputs" in tenon("join", *["a.csv"] * 2049, *options, status=2).err
