"""tenon stream: lines, keys, partitions, order, splits, and what a task is given."""

import bz2
import gzip
import lzma
import random
import zlib
from collections import Counter
from decimal import Decimal

import pytest
from conftest import MB, ROOT, ROUNDS, measures_memory

LIB = "org.apache.hadoop.mapred.lib."
BY_FIELDS = ["-partitioner", LIB + "KeyFieldBasedPartitioner"]
CATS = ["-mapper", "cat", "-reducer", "cat"]
SUM = """awk -F '\t' '{ n[$1] += $2 } END { for (k in n) print k "\t" n[k] }'"""


def settings(*assignments):
    return [word for assignment in assignments for word in ("-D", assignment)]


def sorted_by(options):
    return settings(
        f"mapreduce.job.output.key.comparator.class={LIB}KeyFieldBasedComparator",
        f"mapreduce.partition.keycomparator.options={options}",
    )


def parts(tenon, folder="out"):
    return [path.read_bytes() for path in sorted((tenon.folder / folder).glob("part-*"))]


def stream(tenon, text, *arguments, **options):
    """The part files of a job on one input."""
    tenon.write({"in": text})
    tenon("stream", "-input", "in", "-output", "out", "--overwrite", *arguments, **options)
    return parts(tenon)


def lines(*texts):
    return "".join(f"{text}\n" for text in texts).encode()


def test_lines_end_in_any_way_and_gain_a_tab(tenon):
    text = b"\xef\xbb\xbfb\t1\t2\r\n\xff\x00\ra\n\nc\t"
    assert stream(tenon, text, *CATS) == [b"\t\na\t\nb\t1\t2\nc\t\n\xff\x00\t\n"]
    assert tenon.listing() == ["in", "out", "out/_SUCCESS", "out/part-00000"]


def test_a_programs_lines_end_in_any_way(tenon):
    mapper = r"""sh -c 'cat; printf "b\r"; sleep 0.05; printf "\nc\rd"'"""
    assert stream(tenon, "a", "-mapper", mapper) == [lines("a\t", "b\t", "c\t", "d\t")]


@pytest.mark.parametrize(
    ("assignments", "expected"),
    [
        (["stream.map.output.field.separator=.", "stream.num.map.output.key.fields=2"], "a.b\tc.d"),
        (["stream.map.output.field.separator=.b."], "a\tc.d"),
        (["stream.reduce.input.field.separator=+"], "a.b.c.d+\t"),
        (["stream.reduce.output.field.separator=.", "mapred.textoutputformat.separator=--"],
         "a--b.c.d\t"),
        (["stream.map.output=keyonlytext"], "a.b.c.d\t(null)"),
        (["stream.reduce.input=keyonlytext", "stream.reduce.output=keyonlytext"], "a.b.c.d"),
    ],
)  # fmt: skip
def test_separators(tenon, assignments, expected):
    assert stream(tenon, "a.b.c.d\n", *settings(*assignments), *CATS) == [lines(expected)]


def test_keyed_input(tenon):
    job = ["-inputformat", "org.apache.hadoop.mapred.KeyValueTextInputFormat"]
    job += settings("key.value.separator.in.input.line=,", "stream.map.input.field.separator=:")
    assert stream(tenon, "b,1,2\na\n", *job, "-mapper", "cat") == [b"a:\t\nb:1,2\t\n"]
    assert stream(tenon, "b,1,2\na\n", *job, "-mapper", LIB + "IdentityMapper") == [
        b"a\t\nb\t1,2\n"
    ]


def java_hash(data, start):
    for byte in data:
        start = (31 * start + byte - (byte > 127) * 256) % 2**32
    return start % 2**31


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_against_a_model(tenon, seed):
    """A secondary sort over many splits, in so little memory that it spills."""
    dice = random.Random(seed)
    words = ["", "a", "a\0", "a\1", "ab", "é", "東京", "x" * 70, *map(str, range(40))]
    numbers = ["0", "-0.0", "7", "007", "7.50", "-7.5", "-10", ".05", "0.5", "1" * 40, "100"]
    rows = [(dice.choice(words), dice.choice(numbers), str(n)) for n in range(30_000)]
    text = "".join("\t".join(row) + dice.choice(["\n", "\r\n", "\r"]) for row in rows)
    reduces = dice.choice([1, 3, 300])
    job = [*BY_FIELDS, *sorted_by("-k1,1 -k2,2nr"), "-numReduceTasks", reduces, "-mapper", "cat"]
    job += settings("stream.num.map.output.key.fields=2", "num.key.fields.for.partition=1")
    job += settings(f"mapreduce.job.maps={dice.randint(2, 20)}")
    job += ["--threads", dice.randint(1, 4), "--stats", "stats.json"]

    expected = [[] for _ in range(reduces)]
    for row in sorted(rows, key=lambda row: (row[0].encode(), -Decimal(row[1]))):
        expected[java_hash(row[0].encode(), 0) % reduces].append("\t".join(row))
    found = stream(tenon, text, *job, env={"TENON_QUOTA": "256K"})
    assert found == [lines(*part) for part in expected]
    assert tenon.stats()["spilled_bytes"] > 0
    assert tenon.stats()["inputs"] == [{"path": "in", "files_read": 1, "rows": len(rows)}]


@pytest.mark.parametrize(
    ("key", "job", "partition"),
    [
        ("101", [], 3),
        ("11\t12\t1\t2", [*BY_FIELDS, "-D", "mapred.text.key.partitioner.options=-k1,1"], 0),
        ("101\t0", [*BY_FIELDS, "-D", "num.key.fields.for.partition=1"], 4),
        ("\tb", [*BY_FIELDS, "-D", "num.key.fields.for.partition=1"], 0),
        ("😀", BY_FIELDS, 2),
    ],
)
def test_partitions(tenon, key, job, partition):
    found = stream(tenon, key, "-D", "stream.map.output=keyonlytext", "-numReduceTasks", 7, *job)
    assert found == [lines(key) * (n == partition) for n in range(7)]


@pytest.mark.parametrize(
    ("options", "ordered"),
    [
        ("-n", ["-10", "-9.5x", "none", "0.09", "007", "8", "10"]),
        ("-rn", ["10", "9", "-1"]),
        ("-r", ["b", "ab", "a", ""]),
        ("-k2", ["z", "y,a,1", "x,a,2"]),
        ("-k2.2,2.3", ["x,zab9", "x,aac1"]),
        ("-r -k1,1 -k2,2n", ["b,9", "b,10", "a,1"]),
    ],
)
def test_orders(tenon, options, ordered):
    job = settings("stream.map.output=keyonlytext", "map.output.key.field.separator=,")
    found = stream(tenon, lines(*reversed(ordered)), *job, *sorted_by(options))
    assert found == [lines(*ordered)]


def test_every_split_boundary(tenon):
    text = b"\xef\xbb\xbfab\r\n\r\nc\rd\n\n\ref"
    for maps in (2, 3, 5, len(text)):
        job = ["-D", f"mapreduce.job.maps={maps}", "--stats", "stats.json", "-mapper", "cat"]
        assert stream(tenon, text, *job) == [b"\t\n\t\n\t\nab\t\nc\t\nd\t\nef\t\n"]
        assert tenon.stats()["map_tasks"] >= maps


def test_map_only_parts_are_largest_first_and_unsorted(tenon):
    tenon.write({"a": "z\n", "b": "y\nx\n", "empty": ""})
    job = ["stream", "-input", "a,empty", "b", "-mapper", "cat", "-reducer", "NONE"]
    tenon(*job, "-output", "out")
    assert parts(tenon) == [b"y\t\nx\t\n", b"z\t\n", b""]
    tenon(*job, "-output", "lazy", "-lazyOutput")
    assert parts(tenon, "lazy") == [b"y\t\nx\t\n", b"z\t\n"]


def test_inputs_of_every_kind(tenon):
    packed = {"d/1.gz": gzip.compress(b"1\n"), "d/2.bz2": bz2.compress(b"2\n")}
    tenon.write({**packed, "d/_SUCCESS": "no", "3.xz": lzma.compress(b"3"), "a,b": "4", "g5": "5"})
    inputs = ["d,3.xz", "a,b", f"file://{tenon.folder}/{{g,h}}*", "-"]
    tenon("stream", "-input", *inputs, "-output", "out", *CATS, stdin="6")
    assert parts(tenon) == [lines(*(f"{n}\t" for n in range(1, 7)))]


@pytest.mark.parametrize(
    ("codec", "suffix", "module"),
    [("GzipCodec", "gz", gzip), ("BZip2Codec", "bz2", bz2), ("DefaultCodec", "deflate", zlib)],
)
def test_compressed_output(tenon, codec, suffix, module):
    job = settings(
        "mapred.output.compress=true",
        f"mapred.output.compression.codec=org.apache.hadoop.io.compress.{codec}",
    )
    text = lines(*(f"a\t{n}" for n in range(50_000)))
    found = stream(tenon, text, *job, "-numReduceTasks", 2)
    assert [module.decompress(part) for part in found] == [text, b""]
    assert f"out/part-00001.{suffix}" in tenon.listing()
    tenon("stream", "-input", "out", "-output", "again", *CATS)
    assert parts(tenon, "again") == [text]


def test_a_mapper_for_each_input(tenon):
    tenon.write({"a": "1\n", "b": "2\n", "c": "3\n"})
    job = ["-input", "a", "-input", "b", "-mapper", "sed s/^/x/", "-input", "c", "-mapper", "cat"]
    tenon("stream", *job, "-output", "out")
    assert parts(tenon) == [b"3\t\nx1\t\nx2\t\n"]


@pytest.mark.parametrize("quota", ["64K", "64M"])
def test_a_combiner_shrinks_what_reducers_get(tenon, quota):
    words = [f"w{n * n % 23}" for n in range(10_000)] + ["long" * 30_000]
    text = lines(*(f"{word}\t1" for word in words))
    job = ["-mapper", "cat", "-combiner", SUM, "-numReduceTasks", 2]
    found = b"".join(stream(tenon, text, *job, env={"TENON_QUOTA": quota})).decode().splitlines()
    totals = Counter()
    for word, count in map(str.split, found):
        totals[word] += int(count)
    assert totals == Counter(words)
    assert len(found) < len(words) / 10


AGGREGATES = [
    ("DoubleValueSum:big", ["1e7", "2345678.5"], "1.23456785E7"),
    ("DoubleValueSum:plain", ["100", "-0.25", "0.25"], "100.0"),
    ("DoubleValueSum:small", ["-0.001"], "-0.001"),
    ("DoubleValueSum:tiny", ["0.0001"], "1.0E-4"),
    ("DoubleValueSum:zero", ["0"], "0.0"),
    ("LongValueMax:n", ["-5", "-3", "-4"], "-3"),
    ("LongValueMin:n", ["5", "+3", "4"], "3"),
    ("LongValueSum:a:b", ["-9223372036854775808", "8"], "-9223372036854775800"),
    ("StringValueMax:s", ["b", "c", "a"], "c"),
    ("StringValueMin:s", ["b", "a", "c"], "a"),
    ("UniqValueCount:u", ["x", "", "y", "x", "xx"], "4"),
    ("ValueHistogram:h", ["a", "b\t4", "c", "a", "d\t2", "d\t3"],
     "4\t1\t4\t5\t3.0\t1.5811388300841898"),
]  # fmt: skip
AGGREGATE_INPUT = lines(*(f"{key}\t{v}" for key, values, _ in AGGREGATES[::-1] for v in values))


def test_aggregate(tenon):
    expected = lines(*(f"{key.partition(':')[2]}\t{result}" for key, _, result in AGGREGATES))
    assert stream(tenon, AGGREGATE_INPUT, "-mapper", "cat", "-reducer", "aggregate") == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sum:a\t1", "'Sum:a' does not start with a function"),
        ("LongValueSum:a\t1.5", "'1.5' of 'LongValueSum:a' is not a 64-bit integer"),
        ("LongValueSum:a\t9223372036854775807\nLongValueSum:a\t1", "past 64 bits"),
        ("DoubleValueSum:a\tx", "is not a number"),
    ],
)
def test_aggregate_refuses(tenon, text, message):
    job = ["stream", "-input", "-", "-output", "out", "-reducer", "aggregate"]
    assert message in tenon(*job, stdin=text, status=1).err
    assert tenon.listing() == []


def test_the_environment(tenon):
    tenon.write({"d/real": "x\n", "env.sh": "cat; env"})
    (tenon.folder / "link").symlink_to("d/real")
    job = ["-input", "./d/../link", "-output", "out", "-mapper", "sh env.sh", "-reducer", "NONE"]
    job += ["-Dmy.own-setting=a=b", "-jobconf", "mapred.job.name=x y", "-cmdenv", "HOME=/h o"]
    tenon("stream", *job, "-D", "mapred.child.env=A=1,B=2", "-D", "mapreduce.map.memory.mb=4096")
    assert set(tenon.read("out/part-00000").split("\t\n")) >= {
        f"mapreduce_map_input_file=file:{tenon.folder}/link",
        f"map_input_file=file:{tenon.folder}/link",
        *["mapreduce_task_ismap=true", "mapred_task_is_map=true", "mapreduce_task_partition=0"],
        *["my_own_setting=a=b", "mapreduce_job_name=x y", "mapred_job_name=x y"],
        *["HOME=/h o", "B=2", "mapreduce_map_memory_mb=4096"],
    }


def test_reducers_know_their_number_and_an_idle_one_prints_nothing(tenon):
    reducer = "sh -c 'cat; echo $mapreduce_task_ismap $mapred_task_partition/$mapred_reduce_tasks'"
    found = stream(tenon, "b\n", "-reducer", reducer, "-numReduceTasks", 2)
    assert found == [b"", b"b\t\nfalse 1/2\t\n"]


def test_shipped_files(tenon):
    script = "touch scratch; cat - table tree/leaf; ls"  # no #! line, and not executable
    tenon.write({"src/map": script, "t.txt": "t\n", "tree/leaf": "l\n", "tmp/.keep": ""})
    job = ["-files", "t.txt#table,tree/", "-file", "src/map", "-mapper", "map", "-reducer", "NONE"]
    found = stream(tenon, "i\n", *job, "--temp-dir", "tmp")
    assert found[0].decode().split() == ["i", "t", "l", "map", "scratch", "table", "tree"]
    assert not (tenon.folder / "src/map").stat().st_mode & 0o111
    assert [name for name in tenon.listing() if name.startswith("tmp/")] == ["tmp/.keep"]


def test_a_program_named_by_the_path_that_it_was_shipped_from(tenon):
    tenon.write({"src/map": "#!/bin/sh\nsed s/^/$1/", "src/reduce": "#!/bin/sh\ntr a-z A-Z"})
    reducer = tenon.folder / "src/reduce"
    job = ["-file", "src/map", "-mapper", "./src/map x", "-file", reducer, "-reducer", reducer]
    assert stream(tenon, "a\n", *job) == [b"XA\t\n"]


def test_many_threads_need_few_descriptors(tenon):
    slow = "sh -c 'sleep 0.02; cat'"
    job = f'-mapper "{slow}" -combiner cat -reducer "{slow}" -numReduceTasks 3 --threads 32'
    job += " -D mapred.map.tasks=16"
    tenon.shell(f"seq 1000 > in; ulimit -n 64; tenon stream -input in -output out {job}")
    assert sorted(map(int, b"".join(parts(tenon)).split())) == list(range(1, 1001))


def test_counters_and_standard_error(tenon):
    reports = ["counter:g,b,2", "counter:g,a,-1", "counter:g,b,3", "status:busy", "counter:g,b"]
    script = "".join(f"echo reporter:{report} >&2\n" for report in reports) + "echo hi >&2; cat"
    tenon.write({"in": "a\n", "talk.sh": script})
    job = ["-mapper", "sh talk.sh", "-reducer", "sh talk.sh", "--stats", "stats.json"]
    result = tenon("stream", "-input", "in", "-output", "out", *job)
    assert tenon.stats()["counters"] == {"g": {"a": -2, "b": 10}}
    assert result.err.endswith("hi\nhi\ng\n  a=-2\n  b=10\n")
    assert "not 'g,b'" in result.err
    assert "busy" not in result.err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["-mapper", "com.example.Tokenizer"], "com.example.Tokenizer"),
        (["-reducer", LIB + "LongSumReducer"], "LongSumReducer"),
        (["-partitioner", "com.example.HashPartitioner"], "com.example.HashPartitioner"),
        (["-inputformat", LIB + "NLineInputFormat"], "NLineInputFormat"),
        (["-outputformat", LIB + "MultipleTextOutputFormat"], "MultipleTextOutputFormat"),
        (["-io", "typedbytes"], "typedbytes"),
        (["-archives", "env.tgz#env"], "-archives"),
        (["-fs", "hdfs://name"], "-fs"),
        (["-input", "hdfs://name/x"], "hdfs://name/x"),
        (["-D", "textinputformat.record.delimiter=;"], "textinputformat.record.delimiter"),
        (["-D", "stream.map.input.ignoreKey=false"], "ignoreKey"),
        (["-D", "mapred.output.compress=yes"], "true or false"),
        (settings("mapred.output.compress=true", "mapred.output.compression.codec=Lz4"), "Lz4"),
        (["-D", "mapreduce.job.inputformat.class=a.B"], "mapreduce.job.inputformat.class"),
        (["-D", "stream.map.streamprocessor=rev"], "stream.map.streamprocessor"),
        (["-input", "-,-"], "only one input"),
        (["-D", "novalue"], "NAME=VALUE"),
        (["-numReduceTasks", "-1"], "'-1'"),
        (sorted_by("-k0"), "'-k0'"),
        (sorted_by("-k1,1 -f"), "'-f'"),
        (["-mapper", "python3", "map.py"], "'map.py' belongs to no flag"),
        (["-mapper", "cat", "-mapper", "cat"], "one after each -input"),
        (["-files", "in,./in"], "two shipped files"),
        (["-files", "in#../x"], "not a name for a shipped file"),
        (["-output", ".", "--overwrite"], "holds the input"),
    ],
)
def test_refusals(tenon, arguments, named):
    tenon.write({"in": "a\n"})
    assert named in tenon("stream", "-input", "in", "-output", "out", *arguments, status=2).err
    assert tenon.listing() == ["in"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["-input", "absent"], "absent"),
        (["-input", "x.snappy"], ".snappy"),
        (["-file", "absent"], "absent"),
        (["-output", "old"], "--overwrite"),
    ],
)
def test_files_that_will_not_do(tenon, arguments, named):
    tenon.write({"in": "a\n", "x.snappy": "?", "old/kept": ""})
    assert named in tenon("stream", "-input", "in", "-output", "out", *arguments, status=1).err
    assert tenon.listing() == ["in", "old", "old/kept", "x.snappy"]


@measures_memory
def test_the_memory_cap_holds(tenon):
    """With lines at the limit among the rest, and more threads than can be had."""
    long_line = "head -c 2000000 /dev/zero | tr '\\0' x; echo"
    job = "-mapper cat -combiner cat -reducer 'wc -l' -numReduceTasks 4 -D mapreduce.job.maps=8"
    result = tenon.measure(
        f"for n in 1 2 3 4 5 6 7 8; do seq 300000; {long_line}; done > in\n"
        f"tenon stream -input in -output out {job} --memory 32M --threads 64 --stats stats.json"
    )
    assert result.peak_rss < 48 * MB
    assert tenon.stats()["spilled_bytes"] > 0
    assert sum(map(int, parts(tenon))) == 8 * 300_001


def test_the_example(tenon):
    result = tenon.program([ROOT / "examples/streaming/join.sh", "out"])
    assert sorted(b"".join(parts(tenon)).decode().splitlines()) == [
        "Amara Okafor\tkettle\t34.50",
        "Amara Okafor\ttea towels\t8.25",
        "Jonas Müller\tlamp\t59.90",
        "Lucía Romero\trug\t220.75",
        "Tanaka, Yui\tchair\t129.00",
        "Tanaka, Yui\tdesk, oak\t410.00",
    ]
    assert "Orders without a customer=1" in result.err


def test_a_mapper_that_is_not_executable(tenon):
    tenon.write({"t.txt": "x\n", "map.sh": "cat\n"})
    result = tenon("stream", "-input", "t.txt", "-output", "out", "-mapper", "map.sh", status=1)
    assert "chmod +x" in result.err
