"""Programs that link the library run their jobs on a mock cluster."""

import pytest
from conftest import BUILD
from mock_cluster import Cluster


@pytest.fixture
def cluster(tenon):
    return Cluster(tenon)


def test_salaries_runs_its_callbacks_in_tasks(tenon, cluster):
    staff = "".join(f"{n},name {n},f,m,s\n" for n in range(600))
    tenon.write({"staff.csv": staff, "pay.csv": "".join(f"{n % 700},{n}\n" for n in range(3000))})
    program = [BUILD / "examples/salaries", "staff.csv", "pay.csv"]
    settings = ["hadoop", "tenon.split.size=4K", "peer.kill=4"]
    tenon.program([*program, "local"])
    for name, output in (("near", "near"), ("far", cluster.uri("far"))):
        tenon.program([*program, output, *settings], env=cluster.env)
        assert tenon.read(f"{name}/part-r-00000") == tenon.read("local/part-r-00000")
    tenon.program([*program, "two", *settings, "tenon.reducers=2"], env=cluster.env)
    halves = [tenon.read(f"two/part-r-0000{n}").splitlines() for n in range(2)]
    assert all(halves)
    assert sorted(halves[0] + halves[1]) == sorted(tenon.read("local/part-r-00000").splitlines())
    tenon.write({"pay.csv": "1,2\n" * 3000 + "1,many\n"})
    failed = tenon.program([*program, "none", *settings], env=cluster.env, status=1)
    assert failed.err == tenon.program([*program, "none"], status=1).err
    assert "none" not in tenon.listing()


def library_job(tenon, cluster, mode, output, engine, status=0):
    settings = ["tenon.split.size=4K", "peer.kill=5"] if engine != "local" else []
    argv = [BUILD / "tests/cluster_jobs", mode, "p.csv", "o.csv", output, engine, *settings]
    return tenon.program(argv, env=cluster.env, status=status)


@pytest.mark.parametrize("mode", ["totals", "names", "query"])
def test_library_jobs_give_the_local_parts_and_counters(tenon, cluster, mode):
    local = library_job(tenon, cluster, mode, "local/", "local")
    assert library_job(tenon, cluster, mode, cluster.uri("out/"), "hadoop").out == local.out
    own, wanted = (
        {path.name: path.read_text() for path in sorted((tenon.folder / name).iterdir())}
        for name in ("out", "local")
    )
    if mode == "names":
        assert len(own) > 3
        own = {"_SUCCESS": "", "part-m-00000": "".join(own.values())}
    assert own == wanted
    assert ("large-r-00002" in own, "people=401" in local.out) == (
        mode == "totals",
        mode != "query",
    )


def test_a_library_join_has_the_local_audit(tenon, cluster):
    local = library_job(tenon, cluster, "audit", "local.csv", "local")
    assert "matched" in local.out
    assert library_job(tenon, cluster, "audit", "out.csv", "hadoop").out == local.out
    assert sorted(tenon.read("out.csv").split("\n")) == sorted(tenon.read("local.csv").split("\n"))


@pytest.mark.parametrize(
    ("mode", "message"), [("early", "named output"), ("twice", "this job first")]
)
def test_what_a_program_cannot_do_on_a_cluster_is_refused(tenon, cluster, mode, message):
    assert message in library_job(tenon, cluster, mode, "out", "hadoop", status=1).err
    assert "second" not in tenon.listing()
