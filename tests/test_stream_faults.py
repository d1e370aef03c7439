"""tenon stream with programs that fail, hang, flood or stop reading."""

import signal
from pathlib import Path

import pytest
from conftest import wait_until

ROLES = ["-mapper", "-combiner", "-reducer"]
TEXT = "".join(f"{n:06}\tvalue\n" for n in range(50_000))
JOB = ["stream", "-input", "in", "-output", "out", "--stats", "stats.json"]


def run(tenon, role, script, *arguments, text=TEXT, **options):
    tenon.write({"in": text, "task.sh": script})
    return tenon(*JOB, role, "sh task.sh", *arguments, **options)


def fail(tenon, role, script, *arguments):
    result = run(tenon, role, script, *arguments, status=1)
    assert not [name for name in tenon.listing() if name.startswith(("out", "."))]
    return result.err


@pytest.mark.parametrize("role", ROLES)
def test_a_failure_is_tried_four_times_and_shown(tenon, role):
    script = "cat; echo $mapreduce_task_attempt_id >> attempts; echo it broke >&2; exit 3"
    error = fail(tenon, role, script)
    assert f"4 attempts: the {role[1:]} 'sh task.sh' exited with status 3\n  | it broke" in error
    assert [name[-2:] for name in tenon.read("attempts").split()] == ["_0", "_1", "_2", "_3"]


@pytest.mark.parametrize(
    ("role", "arguments"),
    [*((role, []) for role in ROLES), ("-mapper", ["-numReduceTasks", 0])],
)
def test_a_failed_attempt_leaves_nothing(tenon, role, arguments):
    script = """echo reporter:counter:g,n,1 >&2
        case $mapreduce_task_attempt_id in *_2) exec cat;; esac
        sed s/value/wrong/; printf half; kill -9 $$"""
    env = {} if role == "-combiner" else {"TENON_QUOTA": "128K"}
    result = run(tenon, role, script, *arguments, env=env)
    assert tenon.read("out/part-00000") == TEXT
    stats = tenon.stats()
    assert (stats["failed_attempts"], stats["counters"]) == (2, {"g": {"n": 1}})
    assert stats["rows_out"] == stats["inputs"][0]["rows"] == 50_000
    assert "succeeded at attempt 3" in result.err


def test_a_combiner_that_fails_while_the_mapper_runs(tenon):
    script = "case $mapreduce_task_attempt_id in *_0) exit 1;; esac; cat"
    run(tenon, "-combiner", script, "-mapper", "cat", env={"TENON_QUOTA": "1M"})
    assert tenon.read("out/part-00000") == TEXT


@pytest.mark.parametrize("role", ROLES)
def test_one_that_stops_reading_fails(tenon, role):
    lenient = ["-D", "stream.non.zero.exit.is.failure=false"]
    assert "before it had read all of its input" in fail(tenon, role, "head -n 1", *lenient)


def test_where_hadoop_lets_a_program_stop_reading(tenon):
    assert "did not read all" in run(tenon, "-mapper", "echo a", text="short\n").err
    enough = ["-D", "stream.minRecWrittenToEnableSkip_=1", "--overwrite"]
    run(tenon, "-mapper", "head -n 1", *enough)
    assert tenon.read("out/part-00000") == "000000\tvalue\n"


def test_an_exit_status_can_be_ignored_but_not_a_signal(tenon):
    lenient = ["-D", "stream.non.zero.exit.is.failure=false"]
    assert "signal 9" in fail(tenon, "-mapper", "cat; kill -9 $$", *lenient)
    run(tenon, "-mapper", "grep absent", *lenient)
    assert tenon.read("out/part-00000") == ""


@pytest.mark.parametrize("script", ["sleep 1000", "exec <&- >&- 2>&-; sleep 1000", "yes >&2"])
def test_one_that_hangs_is_killed(tenon, script):
    limits = ["-D", "mapreduce.task.timeout=100", "-D", "mapred.map.max.attempts=1"]
    assert "mapreduce.task.timeout" in fail(tenon, "-mapper", script, *limits)


def test_a_flood_of_standard_error_is_cut_short(tenon):
    result = run(tenon, "-mapper", "seq 300000 >&2; cat")
    assert tenon.read("out/part-00000") == TEXT
    assert len(result.err.splitlines()) == 101
    assert "-verbose" in result.err


def test_an_endless_line_is_refused(tenon):
    error = fail(tenon, "-mapper", "cat /dev/zero", "--memory", "32M")
    assert "line 1 of the output of the mapper 'sh task.sh' is over the limit" in error


def test_a_program_that_cannot_start(tenon):
    assert "'absent' could not be started" in fail(tenon, "-mapper", "cat", "-reducer", "absent")


def test_a_status_is_seen_though_the_parent_ignored_sigchld(tenon):
    tenon.write({"in": "a\n"})
    job = ["env", "--ignore-signal=CHLD", "tenon", *JOB, "-mapper", "false"]
    assert "exited with status 1" in tenon.program(job, status=1).err


def test_a_pipe_is_not_tried_again(tenon):
    script = "sh -c 'cat; case $mapreduce_task_attempt_id in *_0) exit 1;; esac'"
    job = ["stream", "-input", "-", "-output", "out", "-mapper", script]
    assert "a pipe cannot be read again" in tenon(*job, stdin="a\n", status=1).err


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_tenon(tenon, number):
    script = "trap '' TERM; sleep 1000 & echo $$ $! > new; mv new pids; wait"
    tenon.write({"in": "a\n", "task.sh": script})
    with tenon.start(["tenon", *JOB, "-mapper", "sh task.sh"]) as job:
        wait_until((tenon.folder / "pids").exists)
        job.send_signal(number)
    assert job.returncode == -number
    wait_until(lambda: all(map(has_ended, tenon.read("pids").split())))
    assert "out" not in tenon.listing()
