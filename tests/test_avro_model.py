"""Random schemas and data, both ways between tenon and fastavro."""

import json
import random
import uuid

import pytest
from avro_model import Model, agree, parse_jsonl, records_of, written
from conftest import ROUNDS

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SEEDS = range(60 * ROUNDS)


def sample(tenon, seed):
    """Writes t.avro, and gives the same records in a file that fastavro can read."""
    model = Model(random.Random(seed))
    schema = model.record()
    records = [model.value(schema) for _ in range(model.random.choice([1, 10, 60]))]
    block_size = model.random.choice([1, 300, 16000])
    tenon.write({"t.avro": written(schema, records, CODECS[seed % len(CODECS)], block_size)})
    return model, schema, written(schema, records)


def select(tenon, model, columns, *options):
    """In the file's order, though several threads read it."""
    query = f"SELECT {columns} FROM t"
    knobs = {"TENON_SPLIT_SIZE": model.random.choice([1, 500, 1 << 20])}
    return tenon("sql", query, "-t", "t=t.avro", "--threads", 1, *options, env=knobs)


def assert_agree(result, records):
    printed = parse_jsonl(result.out)
    assert len(printed) == len(records)
    for row, record in zip(printed, records, strict=True):
        assert agree(row, record), f"{row}\n{record}"


@pytest.mark.parametrize("seed", SEEDS)
def test_reads_what_fastavro_wrote(tenon, seed):
    model, schema, data = sample(tenon, seed)
    records = records_of(data)
    assert_agree(select(tenon, model, "*", "--to", "jsonl"), records)

    names = [field["name"] for field in schema["fields"]]
    some = model.random.sample(names, model.random.randint(1, min(3, len(names))))
    picked = [{name: record[name] for name in some} for record in records]
    assert_agree(select(tenon, model, ", ".join(some), "--to", "jsonl"), picked)


@pytest.mark.parametrize("seed", SEEDS)
def test_resolves_a_later_schema_as_fastavro_does(tenon, seed):
    model, schema, data = sample(tenon, seed)
    later = model.evolve(schema)
    tenon.write({"later.avsc": json.dumps(later)})
    result = select(tenon, model, "*", "--to", "jsonl", "--read", "schema=later.avsc")
    assert_agree(result, records_of(data, later))


def is_kept(got, value):
    """What has no Avro type of its own in the output is a string, as tenon would print it."""
    if repr(got) == repr(value) or (type(got) is type(value) and got == value):
        return True
    if isinstance(value, dict | list) or type(value).__name__ == "Decimal":
        return agree(parse_jsonl(got)[0], value)
    return isinstance(got, str) and not isinstance(value, int | float | bytes) and agree(got, value)


@pytest.mark.parametrize("seed", SEEDS)
def test_fastavro_reads_what_tenon_wrote(tenon, seed):
    model, schema, data = sample(tenon, seed)
    copies = records_of(select(tenon, model, "*", "--to", "avro").stdout)
    for copy, record in zip(copies, records_of(data), strict=True):
        assert list(copy) == list(record)
        for field in schema["fields"]:
            got, value = copy[field["name"]], record[field["name"]]
            assert is_kept(got, value), f"{field}: {got!r}, {value!r}"
            if not isinstance(field["type"], list) and not isinstance(
                value, dict | list | uuid.UUID
            ):
                assert type(got) is type(value)
