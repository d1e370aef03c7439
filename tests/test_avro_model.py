"""Random schemas and data, both ways between tenon and fastavro."""

import json
import random
import uuid
from decimal import Decimal

import pytest
from avro_model import Model, agree, parse_jsonl, records_of, written
from conftest import ROUNDS

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SEEDS = range(60 * ROUNDS)


def sample(tenon, seed, **options):
    """Writes t.avro, and gives the same records in a file that fastavro can read."""
    model = Model(random.Random(seed), **options)
    schema = model.record()
    records = [model.value(schema) for _ in range(model.random.choice([1, 10, 60]))]
    block_size = model.random.choice([1, 300, 16000])
    tenon.write({"t.avro": written(schema, records, CODECS[seed % len(CODECS)], block_size)})
    return model, schema, written(schema, records)


def select(tenon, model, columns, *options):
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
    model, schema, data = sample(tenon, seed, will_evolve=True)
    later = model.evolve(schema)
    tenon.write({"later.avsc": json.dumps(later)})
    result = select(tenon, model, "*", "--to", "jsonl", "--read", "schema=later.avsc")
    assert_agree(result, records_of(data, later))


def is_kept(got, value):
    """What has no Avro type of its own in the output is a string, as tenon would print it."""
    if isinstance(got, dict) and isinstance(value, dict):
        return list(got) == list(value) and all(is_kept(got[key], value[key]) for key in value)
    if isinstance(got, list) and isinstance(value, list):
        return len(got) == len(value) and all(map(is_kept, got, value))
    if isinstance(got, str) and not isinstance(value, str | int | float | bytes | None):
        is_json = isinstance(value, dict | list | Decimal)
        return agree(parse_jsonl(got)[0] if is_json else got, value)
    return repr(got) == repr(value) or (isinstance(value, Decimal) and got == value)


def has_choice(model, schema, seen=()):
    """Whether it holds a union of more than null and one other."""
    if isinstance(schema, str):
        known = schema in model.named and schema not in seen
        return known and has_choice(model, model.named[schema], (*seen, schema))
    if isinstance(schema, list):
        others = [branch for branch in schema if branch != "null"]
        return len(others) > 1 or any(has_choice(model, branch, seen) for branch in others)
    parts = [f["type"] for f in schema.get("fields", [])]
    parts += [schema[key] for key in ("items", "values") if key in schema]
    return any(has_choice(model, part, seen) for part in parts)


@pytest.mark.parametrize("seed", SEEDS)
def test_fastavro_reads_what_tenon_wrote(tenon, seed):
    model, schema, data = sample(tenon, seed)
    copies = records_of(select(tenon, model, "*", "--to", "avro").stdout)
    plain = [field["name"] for field in schema["fields"] if not has_choice(model, field["type"])]
    for copy, record in zip(copies, records_of(data), strict=True):
        assert is_kept(copy, record), f"{copy}\n{record}"
        for name in plain:
            assert type(copy[name]) is type(record[name]) or isinstance(record[name], uuid.UUID)
