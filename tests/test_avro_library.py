"""tenon_avro.h on random schemas, the headers of `tenon schema --c`, and the example."""

import functools
import json
import random
from decimal import Decimal

import pytest
from avro_model import (
    Model,
    agree,
    container,
    decimal,
    enum,
    long,
    parse_jsonl,
    record,
    records_of,
    schema_of,
    sized,
    written,
)
from conftest import BUILD, ROOT, ROUNDS

JOBS = BUILD / "tests" / "avro_jobs"
STRICT = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror"]
SMALL = {"TENON_SPLIT_SIZE": 500}


def copy_through_structs(tenon, root, *options):
    """Reads t.avro into the structs of t.avsc, and gives the Avro file that they make."""
    header = tenon("schema", "--c", "t.avsc", *options).out
    tenon.write({"t.h": header, "t.c": f'#include "t.h"\nconst tn_avro_type *root = &{root}_type;'})
    tenon.program(["cc", *STRICT, f"-I{ROOT}/include", "-shared", "-fPIC", "t.c", "-o", "t.so"])
    tenon.program([JOBS, "structs", "t.avro", "out.avro", "./t.so"], env=SMALL)
    return (tenon.folder / "out.avro").read_bytes()


def sample(seed, **options):
    model = Model(random.Random(seed), **options)
    schema = model.record(depth=seed % 4)
    return model, schema, [model.value(schema) for _ in range(30)]


@pytest.mark.parametrize("seed", range(20 * ROUNDS))
def test_generated_structs_hold_any_schema(tenon, seed):
    model, schema, records = sample(seed, will_evolve=seed % 3 == 0)
    data = written(schema, records, block_size=300)
    later = model.evolve(schema) if seed % 3 == 0 else schema
    tenon.write({"t.avro": data, "t.avsc": json.dumps(later)})
    copy = copy_through_structs(tenon, "T0")
    if later is schema:
        assert repr(records_of(copy)) == repr(records_of(data))
    tenon.program([JOBS, "generic", "out.avro", "out.jsonl", "t.avsc"])
    assert agree(
        parse_jsonl(tenon.read("out.jsonl")), records_of(data, None if later is schema else later)
    )


@pytest.mark.parametrize("seed", range(40 * ROUNDS))
def test_keys_sort_in_avro_order(tenon, seed):
    model, schema, records = sample(seed, has_maps=False)
    records += model.random.choices(records, k=10)
    data = written(schema, records, block_size=300)
    tenon.write({"t.avro": data})
    tenon.program([JOBS, "sort", "t.avro", "out", "t.avro"], env=SMALL)

    key = functools.cmp_to_key(lambda i, j: model.compare(schema, records[i], records[j]))
    groups = []
    for number in sorted(range(len(records)), key=key):
        if groups and key(groups[-1][0]) == key(number):
            groups[-1].append(number)
        else:
            groups.append([number])
    lines = [line.split("\t") for line in tenon.read("out").split("\n")[:-1]]
    assert [[*map(int, numbers.split())] for numbers, _ in lines] == groups
    decoded = records_of(data)
    for (_, printed), group in zip(lines, groups, strict=True):
        assert agree(parse_jsonl(printed)[0], decoded[group[0]])


def test_equal_keys_meet_however_they_were_encoded(tenon):
    schema = record(items={"type": "array", "items": "long"})
    one_block, with_size = long(2) + b"\2\4\0", long(-2) + sized(b"\2\4") + b"\0"
    two_blocks, overlong = b"\2\2\2\4\0", b"\4\x82\0\4\0"
    blocks = [(4, one_block + with_size + two_blocks + overlong)]
    tenon.write({"t.avro": container(schema, blocks)})
    tenon.program([JOBS, "sort", "t.avro", "out", "t.avro"])
    assert tenon.read("out") == ' 0 1 2 3\t{"items":[1,2]}\n'


def test_any_name_or_comment_makes_a_header_that_compiles(tenon):
    inner = record("b.struct", NULL="int")
    schema = record(
        "a.struct",
        int="int",
        int_="long",
        empty=record("Empty"),
        size=enum("SIZE", "MAX", "type"),
        inner=inner,
        linux=["string", "null"],
    )
    schema["doc"] = 'ends */ #error "escaped" /* ??/\n\\'
    schema["fields"][5]["default"] = 'why??/ "\\ é'
    value = {"int": 1, "int_": 2, "empty": {}, "size": "type", "inner": {"NULL": 3}, "linux": None}
    tenon.write({"t.avro": written(schema, [value]), "t.avsc": json.dumps(schema)})
    copy = copy_through_structs(tenon, "struct_")
    assert records_of(copy) == [value]
    assert schema_of(copy)["name"] == "a.struct"
    assert schema_of(copy)["fields"][5] == schema["fields"][5]
    assert records_of(copy_through_structs(tenon, "old_struct", "--prefix", "old_")) == [value]


@pytest.mark.parametrize(
    ("schema", "words"), [(record(again="R"), "holds itself"), ("long", "is only long")]
)
def test_a_schema_with_no_struct_prints_nothing(tenon, schema, words):
    tenon.write({"t.avsc": json.dumps(schema)})
    result = tenon("schema", "--c", "t.avsc", status=1)
    assert words in result.err
    assert result.out == ""


def test_the_example_joins_two_schemas_in_two_versions(tenon):
    line = record("Line", sku="string", quantity="int", price=decimal(6, 1))
    old_order = record("Order", customer_id="int", lines={"type": "array", "items": line})
    new_order = json.loads((ROOT / "examples/avro/order.avsc").read_text())
    lines = [{"sku": "a", "quantity": 3, "price": Decimal("1.5")}] * 2
    orders = [
        {"customer": 1, "status": "SHIPPED", "lines": lines[:1], "labels": {"gift": "yes"}},
        {"customer": 1, "status": "CANCELLED", "lines": lines, "coupon": "FREE"},
        {"customer": 7, "lines": lines},
    ]
    files = {
        "customers/old": written(
            record("Customer", name="string", id="int"), [{"name": "Bo", "id": 10}]
        ),
        "customers/new,1.avro": written(
            record("Customer", id="long", name="string", city=["string", "null"], age="int"),
            [{"id": n, "name": "Ann", "city": "Oslo", "age": 30} for n in (1, -2)],
        ),
        "orders/old.avro": written(
            old_order, [{"customer_id": n, "lines": lines} for n in (1, 10)]
        ),
        "orders/new.avro": written(new_order, orders, "snappy"),
    }
    tenon.write(files)
    tenon.program(["avro_inputs", "customers", "orders", "out"])
    assert records_of((tenon.folder / "out/part-r-00000.avro").read_bytes()) == [
        {"customer": {"id": -2, "name": "Ann", "city": "Oslo"}, "orders": 0, "spent": 0},
        {
            "customer": {"id": 1, "name": "Ann", "city": "Oslo"},
            "orders": 2,
            "spent": Decimal("13.5"),
        },
        {"customer": {"id": 10, "name": "Bo", "city": None}, "orders": 1, "spent": 9},
    ]

    tenon.write({"customers/older": written(record("Customer", id="int"), [{"id": 3}])})
    result = tenon.program(["avro_inputs", "customers", "orders", "again"], status=1)
    assert "customers/older" in result.err
    assert "field 'name' was not written, and has no default" in result.err
    assert not (tenon.folder / "again").exists()
