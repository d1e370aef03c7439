"""Runs a job with its Nth call of some kind failing. tests/faults/inject.c does the failing."""

import gzip
import io
import itertools
import json
import shutil
from collections import Counter
from dataclasses import dataclass, field

import cramjam
import openpyxl
import pyarrow.ipc
import pyarrow.orc
import pyarrow.parquet
from avro_model import records_of
from conftest import BUILD, ROUNDS, SANITIZED, parse_csv

TENON = BUILD / "tests/faults/faulty_tenon"
MARK = "[fault]"
OLD = b"the earlier output\n"

CUSTOMERS = [(n, f"name {n}".ljust(900, "."), f"city{n % 3}") for n in range(24)]
ORDERS = [(n * 7 % 30, n, f"note {n}".ljust(600, "-")) for n in range(36)]
PAIRS = [(c, o) for c in CUSTOMERS for o in ORDERS if c[0] == o[0]]


def as_csv(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows]).encode()


def as_jsonl(names, rows):
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows).encode()


def table(header, rows):
    return header.split(","), Counter(tuple(map(str, row)) for row in rows)


def decode(name, data):
    """What a file says, whatever the order of its rows."""
    if name.endswith(".gz"):
        return decode(name[:-3], gzip.decompress(data))
    if name.endswith(".zst"):
        return decode(name[:-4], bytes(cramjam.zstd.decompress(data)))
    if name.endswith(".avro"):
        return sorted(records_of(data), key=str)
    if name.endswith((".parquet", ".orc")):
        reader = pyarrow.orc if name.endswith(".orc") else pyarrow.parquet
        return reader.read_table(pyarrow.BufferReader(data)).num_rows
    if name.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(io.BytesIO(data)).active.values
        return table(",".join(header), rows)
    if name.endswith(".arrow"):
        read = pyarrow.ipc.open_file(data).read_all()
        return table(",".join(read.column_names), (row.values() for row in read.to_pylist()))
    if name.endswith(".csv"):
        header, *rows = parse_csv(data.decode())
        return table(",".join(header), rows)
    if name.endswith(".json"):
        stats = json.loads(data)
        parts = [stats, *stats["inputs"], *stats.get("steps", [])]
        return stats["rows_out"], [len(part) for part in parts]
    return "state" if name.endswith(".state") else data


@dataclass
class Job:
    """Reads `../in`, and writes in its working folder."""

    argv: list
    inputs: dict
    outputs: dict  # each entry of the folder, as `decode` gives it. A dict is a folder
    earlier: dict = field(default_factory=dict)  # the files that are there before
    env: dict = field(default_factory=dict)


def contents(path):
    """A file's bytes, or a folder's files and empty folders."""
    if path.is_file():
        return path.read_bytes()
    leaves = (each for each in path.rglob("*") if each.is_file() or not any(each.iterdir()))
    return {str(each.relative_to(path)): contents(each) for each in leaves}


class Trial:
    """Runs a job again and again, each time from the same start."""

    def __init__(self, tenon, job, threads=1):
        self.tenon, self.job, self.threads = tenon, job, threads
        tenon.write({f"in/{name}": data for name, data in job.inputs.items()})
        tenon.folder /= "work"
        self.restore()
        self.before = self.look()

    def restore(self):
        shutil.rmtree(self.tenon.folder, ignore_errors=True)
        self.tenon.folder.mkdir()
        self.tenon.write(self.job.earlier)

    def look(self):
        return {entry.name: contents(entry) for entry in self.tenon.folder.iterdir()}

    def is_right(self, name, found):
        if isinstance(found, dict):
            return {n: decode(n, data) for n, data in found.items()} == self.job.outputs.get(name)
        return decode(name, found) == self.job.outputs.get(name)

    def run(self, fault):
        """Each output must be right. After an error, it may instead be as it was."""
        env = {"FAULT": fault, "FAULT_THREADS": self.threads, "TMPDIR": ".", **self.job.env}
        result = self.tenon.program(self.job.argv, status=None, env=env)
        story = f"FAULT='{fault}' gave status {result.status}: {result.err}"
        assert result.status in (0, 1), story
        after = self.look()
        assert after.keys() >= (self.before if result.status else self.job.outputs).keys(), story
        for name, found in after.items():
            if not result.status or found != self.before.get(name):
                assert name in self.job.outputs, f"{name} is left behind. {story}"
                assert self.is_right(name, found), f"{name} is wrong. {story}"
        if after != self.before:
            self.restore()
        return result, story

    def sweep(self, kind, first=1, step=1, persists=False):
        """Gives the result of failing each call in turn."""
        for n in itertools.count(first, step):
            result, story = self.run(f"{kind} {n}{'+' * persists}")
            if MARK not in result.err:
                assert result.status == 0, story
                assert n > first, f"there is no call to {kind}"
                return
            yield result, story


def stride(plain, sanitized):
    """A run under a sanitizer is slow, so there it takes more rounds to reach every call."""
    return max((sanitized if SANITIZED else plain) // ROUNDS, 1)


CAUSES = {
    "read": "Input/output error",
    "write": "No space left",
    "rename": "Input/output error",
    "sync": "Input/output error",
    "flip": "corrupt",  # which also shows that each job spills
}
