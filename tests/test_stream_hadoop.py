"""The same jobs through tenon and through Hadoop's Streaming jar in local mode."""

import gzip
import random
import zlib

import pytest
from conftest import ROOT
from test_stream import AGGREGATE_INPUT, BY_FIELDS, CATS, LIB, lines, settings, sorted_by

from bench import hadoop

pytestmark = pytest.mark.hadoop

WORDS = """awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'"""
SUM = """awk '$1 "" != k { if (NR > 1) print k "\t" n; k = $1 ""; n = 0 } { n += $2 }
    END { print k "\t" n }'"""
DESCRIBE = """cat
    env | grep -E '^(map(reduce_map)?_input_|mapred(uce)?_task_(is|part)|my_|MY)' | sort"""
KEYS_ONLY = settings("stream.map.output=keyonlytext")

# Hadoop leaves the order of a key's values open, so each job has distinct keys, or sums them.
# Its generic options must come first.
JOBS = {
    "word count": [
        "-input", "words", "-mapper", WORDS, "-combiner", SUM, "-reducer", SUM,
        "-numReduceTasks", 3,
    ],
    "odd bytes and line ends": ["-input", "odd", *CATS, "-numReduceTasks", 7],
    "key fields with no options": ["-input", "odd", *CATS, *BY_FIELDS, "-numReduceTasks", 7],
    "key fields with odd bytes": [
        *settings("mapred.text.key.partitioner.options=-k1.2,1.6"),
        "-input", "odd", *CATS, *BY_FIELDS, "-numReduceTasks", 7,
    ],
    "secondary sort": [
        *settings("stream.num.map.output.key.fields=3", "num.key.fields.for.partition=1"),
        *sorted_by("-k1,1r -k2,2nr -k3"),
        "-input", "table", *CATS, *BY_FIELDS, "-numReduceTasks", 4,
    ],
    "separators": [
        *settings(
            "stream.map.output.field.separator=.", "stream.num.map.output.key.fields=3",
            "map.output.key.field.separator=.", "mapreduce.partition.keypartitioner.options=-k2,3",
            "stream.reduce.input.field.separator=::", "stream.reduce.output.field.separator=.",
            "stream.num.reduce.output.key.fields=2", "mapred.textoutputformat.separator=|",
            "mapred.reduce.tasks=3",
        ),
        "-input", "table", "-mapper", "tr '\t' .", "-reducer", "cat", *BY_FIELDS,
    ],
    "an empty separator": [
        *settings("mapreduce.output.textoutputformat.separator="), "-input", "odd", *CATS,
    ],
    "keys only": [
        *KEYS_ONLY,
        *settings("stream.reduce.input=keyonlytext", "stream.reduce.output=keyonlytext"),
        "-input", "table", *CATS, "-numReduceTasks", 2,
    ],
    "keys only, to a reducer of values": [*KEYS_ONLY, "-input", "table", *CATS],
    "keys only, map-only": [*KEYS_ONLY, "-input", "odd", "-mapper", "cat", "-reducer", "NONE"],
    "splits": [
        *settings("fs.local.block.size=40000", "my.setting=a b"),
        "-input", "table,odd", "-input", "words/*", "-cmdenv", "MY=1", "-mapper", "sh describe.sh",
        "-numReduceTasks", 0,
    ],
    "keyed input": [
        *settings("key.value.separator.in.input.line=;", "stream.map.input.field.separator=="),
        "-input", "odd", "-inputformat", "org.apache.hadoop.mapred.KeyValueTextInputFormat",
        "-mapper", "cat", "-reducer", LIB + "IdentityReducer",
    ],
    "aggregate": [
        "-input", "aggregates", "-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", 2,
    ],
    "lazy, compressed output": [
        *settings(
            "mapred.output.compress=true",
            "mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec",
        ),
        "-input", "odd", "-mapper", "grep -a é", "-numReduceTasks", 50, "-lazyOutput",
    ],
    "the default codec": [
        *settings("mapred.output.compress=true"), "-input", "numbers.deflate", *CATS,
        "-numReduceTasks", 2,
    ],
    "a shipped program, by its path": [
        "-input", "odd", "-file", "bin/map.sh", "-mapper", "bin/map.sh", "-reducer", "NONE",
    ],
}  # fmt: skip


def make_inputs():
    dice = random.Random(1)
    alphabet = b"ab;\x00\x80\x90\xa0\xbf\xc3\xa9\xe0\xe6\xed\xf0\xf4\xff"
    keys = {b"k" + bytes(dice.choices(alphabet, k=6)) for _ in range(2000)}
    keys |= {"é".encode(), "😀".encode(), b""}
    ends = [b"\n", b"\r\n", b"\tv\r", b"\t\n", b"\ta\tb\n"]
    prose = [" ".join(f"w{dice.randrange(300)}" for _ in range(9)) for _ in range(3000)]
    table = (f"k{dice.randrange(50)}\t{dice.randint(-999, 999)}\t{n}\tv" for n in range(20_000))
    return {
        "odd": b"\xef\xbb\xbf" + b"".join(key + dice.choice(ends) for key in sorted(keys)) + b"z",
        "words/a": lines(*prose[:1000]),
        "words/b.gz": gzip.compress(lines(*prose[1000:])),
        "words/_SUCCESS": "",
        "table": lines(*table),
        "numbers.deflate": zlib.compress(lines(*map(str, range(200_000)))),
        "bin/map.sh": "#!/bin/sh\ncat",
        "aggregates": AGGREGATE_INPUT,
        "describe.sh": DESCRIBE,
    }


def contents(folder):
    """Hadoop adds hidden checksum files."""
    codecs = {".gz": gzip.decompress, ".deflate": zlib.decompress}
    return {
        path.name: codecs.get(path.suffix, bytes)(path.read_bytes())
        for path in folder.glob("[!.]*")
    }


@pytest.mark.parametrize("name", JOBS)
def test_the_part_files_agree(tenon, name):
    tenon.write(make_inputs())
    job = JOBS[name]
    tenon.program(hadoop.command(hadoop.STREAMING, [*job, "-output", "theirs"], tenon.folder))
    tenon("stream", *job, "-output", "ours")
    theirs = contents(tenon.folder / "theirs")
    assert any(theirs.values())
    assert contents(tenon.folder / "ours") == theirs


def test_the_example_runs_on_both(tenon):
    example = ROOT / "examples/streaming/join.sh"
    java = " ".join(hadoop.command(hadoop.STREAMING, [], tenon.folder))
    tenon.program(["sh", "-f", example, "theirs"], env={"STREAM": java})
    tenon.program([example, "ours"])
    ours, theirs = (
        {name: sorted(text.splitlines()) for name, text in contents(tenon.folder / side).items()}
        for side in ("ours", "theirs")
    )
    assert ours == theirs
    assert sum(map(len, ours.values())) == 6
