"""tenon sqoop job: the store, and incremental imports that get each row once."""

import itertools
import json
import shlex
import signal

import pytest
from conftest import BUILD, TENON
from test_oozie import action, flow, run
from test_sqoop import Shop

IMPORT = "import --connect jdbc:sqlite:shop --table pay --columns id"
INCREMENT = f"{IMPORT} --incremental append --check-column id"
META = "--meta-connect jdbc:hsqldb:hsql://metastore.invalid:16000/sqoop"


@pytest.fixture
def shop(tenon):
    return Shop(tenon)


@pytest.fixture
def job(shop):
    return lambda words, **options: shop.tenon("sqoop", "job", *shlex.split(words), **options)


def ids(shop, folder="pay"):
    parts = (shop.tenon.folder / folder).glob("part-*")
    return sorted(int(word) for part in parts for word in part.read_text().split())


def test_a_job_goes_on_from_its_last_value(shop, job):
    job(f"--create 'a/b c' -- {INCREMENT} --last-value 1")
    assert "--delete" in job(f"--create 'a/b c' -- {IMPORT}", status=1).err
    job("--exec 'a/b c'")
    assert "no new rows" in job("--exec 'a/b c'").err
    shop.sql("INSERT INTO pay (id) VALUES (7)")
    job("--exec 'a/b c' -- --target-dir other")
    shop.sql("INSERT INTO pay (id) VALUES (8)")
    job("--exec 'a/b c' --threads 1")
    assert (ids(shop), ids(shop, "other")) == ([2, 3, 8], [7])
    assert "incremental.last.value = 8\n" in job("--show 'a/b c'").out
    assert job("--list").out == "Available jobs:\n  a/b c\n"
    job("--delete 'a/b c'")
    assert job("--list").out == "Available jobs:\n"


def test_a_file_of_version_1_opens(shop, job):
    flags = {"connect": "jdbc:sqlite:shop", "table": "pay", "columns": "id", "append": True}
    saved = {"version": 1, "tool": "import", "flags": flags, "settings": {}}
    shop.tenon.write({"sqoop-jobs/default/j.json": json.dumps(saved)})
    job("--exec j")
    assert ids(shop) == [1, 2, 3]
    for text, message in [(json.dumps({**saved, "version": 2}), "newer tenon"), ("{", "damaged")]:
        shop.tenon.write({"sqoop-jobs/default/j.json": text})
        assert message in job("--exec j", status=1).err
    job("--delete j")


def test_a_failed_import_keeps_the_last_value(shop, job):
    job(f"--create j -- {INCREMENT}")
    shop.sql("UPDATE pay SET v = 'many' WHERE id = 3")
    job("--exec j -- --columns id,v", status=1)
    job("--exec j")
    assert ids(shop) == [1, 2, 3]


def test_a_missing_job_says_how_to_save_it_and_stores_are_apart(shop, job):
    job(f"--create j -- {IMPORT} --where id=1")
    assert "--meta-connect URL --create NAME -- import" in job(f"--exec j {META}", status=1).err
    assert "not checked" in job(f"--exec j {META} --check").err
    job(f"{META} --create j -- {IMPORT} --where id=2")
    job(f"--exec j {META} --check")
    job(f"--exec j {META}")
    assert ids(shop) == [2]


def test_no_password_is_saved(shop, job):
    meta = "--meta-connect 'jdbc:hsqldb:hsql://h/s;password=hidden'"
    words = f"{meta} --create j -- {IMPORT} --password hidden -D sqoop.x.password=hidden"
    assert "--password-file" in job(words).err
    url = "--connect jdbc:mysql://127.0.0.1/shop?password=hidden"
    error = job(f"--create k -- list-tables {url}", status=2).err
    assert "--password-file" in error
    job(f"{meta} --exec j -- --password hidden --incremental append --check-column id")
    (saved,) = (shop.tenon.folder / "sqoop-jobs").glob("*/*")
    assert "hidden" not in f"{saved} {saved.read_text()} {error}"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "takes one of"),
        ("--list --show j", "takes one of"),
        ("--create k", "needs a tool"),
        ("--create k -- import --table t", "needs --connect"),
        ("--exec j -- --export-dir x", "import takes no --export-dir"),
        ("--exec j --check -- --delete-target-dir", "--incremental"),
    ],
)
def test_refusals(job, words, named):
    job(f"--create j -- {INCREMENT}")
    assert named in job(words, status=2).err


@pytest.mark.parametrize(
    "target", ["--target-dir 'p[a]y'", "--hive-import", "--hcatalog-table pay"]
)
def test_each_row_arrives_once_after_a_kill_before_any_rename(shop, job, target):
    tenon = shop.tenon
    if "hcatalog" in target:
        tenon("hive", "-e", "CREATE TABLE pay (id INT) STORED AS ORC")
    job(f"--create j -- {INCREMENT} -m 2 {target}")
    job("--exec j")
    argv = [BUILD / "tests/faults/faulty_tenon", "sqoop", "job", "--exec", "j"]
    for n in itertools.count(1):
        shop.sql(f"INSERT INTO pay (id) VALUES ({2 * n + 2}), ({2 * n + 3})")
        result = tenon.program(argv, status=None, env={"FAULT": f"kill {n}"})
        assert result.status in (0, -signal.SIGKILL)
        job("--exec j")
        if result.status == 0:
            break
    assert n > 3
    if "dir" in target:
        found = ids(shop, "p[a]y")
    else:
        found = [
            int(id) for id in tenon("hive", "-e", "FROM pay SELECT id ORDER BY id").out.split()
        ]
    assert found == list(range(1, 2 * n + 4))


def test_the_next_append_undoes_one_that_was_killed(shop):
    words = ["sqoop", *IMPORT.split(), "-m", "3", "--append", "--target-dir"]
    was_cut = False
    for n in itertools.count(1):
        shop.tenon(*words, f"p{n}")
        argv = [BUILD / "tests/faults/faulty_tenon", *words, f"p{n}"]
        if shop.tenon.program(argv, status=None, env={"FAULT": f"kill {n}"}).status == 0:
            break
        was_cut |= 3 < len(ids(shop, f"p{n}")) < 6
        shop.tenon(*words, f"p{n}")
        assert ids(shop, f"p{n}") == [1, 1, 2, 2, 3, 3]
        assert not list((shop.tenon.folder / f"p{n}").glob(".sqoop*"))
    assert was_cut


def test_appends_side_by_side_leave_each_other_alone(shop):
    words = ["sqoop", *IMPORT.split(), "-m", "3", "--append"]
    shop.tenon(*words)
    children = [shop.tenon.start([TENON, *words]) for _ in range(6)]
    assert [(child.communicate(), child.returncode)[1] for child in children] == [0] * 6
    assert ids(shop) == sorted([1, 2, 3] * 7)


def test_runs_side_by_side_import_each_row_once(shop, job):
    job(f"--create j -- {INCREMENT}")
    children = [shop.tenon.start([TENON, "sqoop", "job", "--exec", "j"]) for _ in range(4)]
    assert [(child.communicate(), child.returncode)[1] for child in children] == [0] * 4
    assert ids(shop) == [1, 2, 3]


def test_a_workflow_runs_a_job(shop, job):
    command = f"job {META} --exec j -- --target-dir hdfs://nn/in"
    workflow = flow(action("a", f"<sqoop><command>{command}</command></sqoop>"))
    run(shop.tenon, workflow, "--check")
    job(f"{META} --create j -- {INCREMENT}")
    run(shop.tenon, None)
    run(shop.tenon, None)
    assert ids(shop, "hdfs/in") == [1, 2, 3]
