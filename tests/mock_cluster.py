"""Runs cluster jobs without Hadoop: adapter_peer.py plays the adapter."""

import sys

from conftest import ROOT, TENON

PEER = f'#!/bin/sh\nexec "{sys.executable}" -S "{ROOT}/tests/adapter_peer.py" "$@"\n'
MANY = {"tenon.split.size": "4K", "tenon.reducers": 3}
SHUFFLED = {**MANY, "tenon.broadcast.size": 0}

PEOPLE = "id,name\n" + "".join(f"{n},person {n}\n" for n in range(400)) + ",nobody\n"
ORDERS = "id,amount\n,1\n,2\n" + "".join(f"{n * 7 % 500 + 100},{n}\n" for n in range(1500))


class Cluster:
    """Runs the command with `--engine hadoop`, where `hadoop` is the peer."""

    def __init__(self, tenon):
        self.tenon = tenon
        tenon.write({"bin/hadoop": PEER, "bin/adapter": "", "p.csv": PEOPLE, "o.csv": ORDERS})
        (tenon.folder / "bin/hadoop").chmod(0o755)
        (tenon.folder / "tmp").mkdir()
        self.env = {
            "PATH": f"{tenon.folder}/bin:/usr/bin:/bin",
            "TENON_ADAPTER": "bin/adapter",
            "TMPDIR": tenon.folder / "tmp",
        }

    def uri(self, name):
        return f"hdfs://{self.tenon.folder}/{name}"

    def rows_of(self, path):
        """Sorted, as a local run reads them."""
        return sorted(self.tenon("sql", f"SELECT * FROM '{path}'").rows)

    def words(self, conf):
        settings = {"tenon.program": TENON, **conf}
        return ["--engine", "hadoop", *(f"--conf={key}={value}" for key, value in settings.items())]

    def __call__(self, *arguments, conf=MANY, **options):
        words = [*arguments, *self.words(conf), "--stats", "cluster.json"]
        result = self.tenon(*words, env=self.env, **options)
        assert not list((self.tenon.folder / "tmp").iterdir())
        return result

    @property
    def stats(self):
        return self.tenon.stats("cluster.json")

    @property
    def shapes(self):
        """Whether each job had several map tasks, and its reduce tasks."""
        return [(j["map_tasks"] > 1, j["reduce_tasks"]) for j in self.stats["cluster"]["jobs"]]

    def agrees(self, *arguments, conf=MANY, collect=sorted):
        local = self.tenon(*arguments, "--stats", "stats.json", "--quiet")
        result = self(*arguments, "--quiet", conf=conf)
        assert (result.header, collect(result.rows)) == (local.header, collect(local.rows))
        assert result.err == local.err
        assert self.stats["rows_out"] == len(local.rows)
        return result

    def counts_agree(self, *names):
        local, own = (
            [[entry[name] for name in names] for entry in stats["inputs"]]
            for stats in (self.tenon.stats(), self.stats)
        )
        assert own == local
