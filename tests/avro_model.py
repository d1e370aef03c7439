"""Random Avro schemas and values, with fastavro as the judge of what they mean."""

import base64
import datetime as dt
import io
import json
import math
import struct
import uuid
from decimal import Decimal

import cramjam
import fastavro

MARKER = b"sixteen bytes..."
PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
PROMOTIONS = {
    "int": ["long", "float", "double"],
    "long": ["float", "double"],
    "float": ["double"],
    "string": ["bytes"],
}
FAMILIES = {"long": "int", "float": "int", "double": "int", "bytes": "string"}
DEFAULTS = [
    ("long", -5),
    ("string", "é\n"),
    ("boolean", True),
    ("double", 0.25),
    (["null", "int"], None),
    ({"type": "array", "items": "int"}, [1, 2]),
    ({"type": "map", "values": "string"}, {"k": "v"}),
]
# Each with its base type, and the bounds of what Python's own types can hold.
TEMPORAL = {
    "date": ("int", -719_162, 2_932_896),
    "time-millis": ("int", 0, 86_399_999),
    "time-micros": ("long", 0, 86_399_999_999),
    "timestamp-millis": ("long", -(10**13), 10**14),
    "timestamp-micros": ("long", -(10**16), 10**17),
    "local-timestamp-millis": ("long", -(10**13), 10**14),
    "local-timestamp-micros": ("long", -(10**16), 10**17),
}
TEXTS = ["", "a", "a\0", "a\0b", "ab", " b ", 'é"\\\n', "日本語😀", "x" * 17, "long " * 30]
REALS = [0.0, -0.0, 1.5, -1.5, 0.1, 1e-40, -3e38, math.inf, -math.inf, math.nan]


def record(record_name="R", /, **fields):
    listed = [{"name": name, "type": kind} for name, kind in fields.items()]
    return {"type": "record", "name": record_name, "fields": listed}


def enum(name, *symbols, **more):
    return {"type": "enum", "name": name, "symbols": list(symbols), **more}


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def decimal(precision, scale):
    return logical("bytes", "decimal", precision=precision, scale=scale)


def kind_of(schema):
    if isinstance(schema, list):
        return "union"
    return schema if isinstance(schema, str) else schema["type"]


def label_of(branch):
    return branch.get("name", branch["type"]) if isinstance(branch, dict) else branch


class Model:
    """Makes one schema. A union's value is a pair, of its branch's label and the value itself."""

    def __init__(self, random, *, has_maps=True, will_evolve=False):
        self.random = random
        self.has_maps = has_maps
        # Among a reader's branches, fastavro takes the first promotion even before an exact match.
        self.families = FAMILIES if will_evolve else {}
        self.named = {}
        self.open_records = []

    def define(self, **definition):
        name = f"{self.random.choice(['a', 'b.c'])}.T{len(self.named)}"
        return self.named.setdefault(name, {"name": name, **definition})

    def record(self, depth=3):
        schema = self.define(type="record", fields=[])
        self.open_records.append(schema["name"])
        for n in range(self.random.randint(1, 2 + 2 * depth)):
            order = self.random.choice(["ascending"] * 5 + ["descending"] * 2 + ["ignore"])
            schema["fields"].append({"name": f"f{n}", "type": self.any(depth), "order": order})
        self.open_records.pop()
        return schema

    def scalar(self):
        pick = self.random.choice([*PRIMITIVES, "enum", "fixed", "decimal", "temporal", "uuid"])
        if pick == "enum":
            return self.define(type="enum", symbols=self.random.sample("ABCDEF", 4))
        if pick == "fixed":
            return self.define(type="fixed", size=self.random.choice([1, 3, 70]))
        if pick == "decimal":
            precision = self.random.choice([1, 9, 18, 19, 28])
            schema = decimal(precision, self.random.randint(0, precision))
            as_fixed = {**schema, "type": "fixed", "size": precision // 2 + 1}
            return schema if self.random.random() < 0.5 else self.define(**as_fixed)
        if pick == "temporal":
            name = self.random.choice(list(TEMPORAL))
            return logical(TEMPORAL[name][0], name)
        return logical("string", "uuid") if pick == "uuid" else pick

    def plain(self, depth):
        closed = [name for name in self.named if name not in self.open_records]
        roll = self.random.randrange(10) if depth else 9
        if roll == 0:
            return self.record(depth - 1)
        if roll == 1:
            return {"type": "array", "items": self.any(depth - 1)}
        if roll == 2 and self.has_maps:
            return {"type": "map", "values": self.any(depth - 1)}
        return self.random.choice(closed) if roll == 3 and closed else self.scalar()

    def any(self, depth):
        roll = self.random.randrange(20)
        if roll == 0:
            return ["null", self.random.choice(self.open_records)]
        if roll > 6:
            return self.plain(depth)
        branches = {"null": "null"} if roll > 2 else {}
        for _ in range(1 if roll > 3 else 3):
            known = dict(self.named)
            branch = self.plain(depth)
            label = label_of(branch)
            if branches.setdefault(self.families.get(label, label), branch) is not branch:
                self.named = known
        listed = list(branches.values())
        return [*listed[1:], listed[0]] if listed[0] == "null" and roll == 4 else listed

    def integer(self, bits):
        bits = self.random.choice([2, 2, self.random.randint(1, bits)])
        least, most = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
        return self.random.choice([least, most, self.random.randint(least, most)])

    def logical_value(self, schema):
        name = schema["logicalType"]
        if name == "uuid":
            return str(uuid.UUID(int=self.random.getrandbits(128)))
        if name in TEMPORAL:
            return self.random.choice([0, self.random.randint(*TEMPORAL[name][1:])])
        most = 10 ** self.random.randint(1, schema["precision"]) - 1
        units = self.random.choice([0, most, -most, self.random.randint(-most, most)])
        size = schema.get("size", (~units if units < 0 else units).bit_length() // 8 + 1)
        return units.to_bytes(size, "big", signed=True)

    def value(self, schema, depth=0):
        random = self.random
        schema = self.named.get(schema, schema) if isinstance(schema, str) else schema
        count = random.choice([0, 1, 3]) if depth < 5 else 0
        if "logicalType" in schema:
            return self.logical_value(schema)
        match kind_of(schema):
            case "union":
                branch = "null" if depth > 5 and "null" in schema else random.choice(schema)
                return label_of(branch), self.value(branch, depth + 1)
            case "record":
                return {f["name"]: self.value(f["type"], depth + 1) for f in schema["fields"]}
            case "array":
                return [self.value(schema["items"], depth + 1) for _ in range(count)]
            case "map":
                keys = random.sample(TEXTS, count)
                return {key: self.value(schema["values"], depth + 1) for key in keys}
            case "enum":
                return random.choice(schema["symbols"])
            case "fixed":
                return bytes(random.choices([0, 1, 255], k=schema["size"]))
            case "bytes":
                return random.choice([b"", b"\0", b"\xff", b"\0\xff", random.randbytes(9)])
            case "string":
                return random.choice(TEXTS)
            case "int" | "long":
                return self.integer(32 if schema == "int" else 64)
            case "float" | "double":
                return random.choice(REALS)
            case "boolean":
                return random.random() < 0.5
        return None

    def compare(self, schema, a, b):
        """The sort order of the specification. NaN comes last."""
        schema = self.named.get(schema, schema) if isinstance(schema, str) else schema
        match kind_of(schema):
            case "union":
                i, j = ([*map(label_of, schema)].index(value[0]) for value in (a, b))
                return i - j or self.compare(schema[i], a[1], b[1])
            case "record":
                signs = {"ascending": 1, "descending": -1, "ignore": 0}
                orders = (
                    signs[f["order"]] * self.compare(f["type"], a[f["name"]], b[f["name"]])
                    for f in schema["fields"]
                )
                return next(filter(None, orders), 0)
            case "array":
                orders = (self.compare(schema["items"], x, y) for x, y in zip(a, b, strict=False))
                return next(filter(None, orders), len(a) - len(b))
            case "enum":
                a, b = schema["symbols"].index(a), schema["symbols"].index(b)
            case "float" | "double":
                a, b = ((math.isnan(x), 0 if math.isnan(x) else x) for x in (a, b))
            case "null":
                return 0
        return (a > b) - (a < b)

    def evolve(self, schema):
        """A later version of a schema, which can read all that the earlier one wrote."""
        random = self.random
        if isinstance(schema, str):
            return random.choice([schema, *PROMOTIONS.get(schema, [])])
        if isinstance(schema, list):
            branches = [b if isinstance(b, str) else self.evolve(b) for b in schema]
            return branches if "null" in branches else ["null", *branches]
        match schema["type"]:
            case "record":
                return {**schema, "fields": self.evolve_fields(schema["fields"])}
            case "enum":
                symbols = random.sample([*schema["symbols"][1:], "NEW"], len(schema["symbols"]))
                return {**schema, "symbols": symbols, "default": "NEW"}
            case "array":
                return {**schema, "items": self.evolve(schema["items"])}
            case "map":
                return {**schema, "values": self.evolve(schema["values"])}
        return schema

    def evolve_fields(self, fields):
        """A field that defines a name keeps its place, since later ones may use that name."""
        random, kept, loose = self.random, [], []
        for old in fields:
            field = {**old, "type": self.evolve(old["type"])}
            if random.random() < 0.2:
                field |= {"name": f"was_{old['name']}", "aliases": [old["name"]]}
            if old["type"] not in PRIMITIVES:
                kept.append(field)
            elif random.random() < 0.8:
                can_be_null = field["type"] != "null" and random.random() < 0.3
                loose.append({**field, "type": ["null", field["type"]]} if can_be_null else field)
        for n, (kind, default) in enumerate(random.sample(DEFAULTS, random.randint(1, 2))):
            loose.append({"name": f"new{n}", "type": kind, "default": default})
        for field in loose:
            kept.insert(random.randint(0, len(kept)), field)
        return kept


def written(schema, records, codec="null", block_size=16000):
    """A container file by fastavro, whose own zstandard needs another package."""
    out = io.BytesIO()
    own = "null" if codec == "zstandard" else codec
    fastavro.writer(out, schema, records, codec=own, sync_interval=block_size, sync_marker=MARKER)
    if own == codec:
        return out.getvalue()
    blocks = fastavro.block_reader(io.BytesIO(out.getvalue()))
    packed = [(b.num_records, bytes(cramjam.zstd.compress(b.bytes_.getvalue()))) for b in blocks]
    return container(schema, packed, codec)


def records_of(data, reader_schema=None):
    return list(fastavro.reader(io.BytesIO(data), reader_schema))


def schema_of(data):
    return json.loads(fastavro.reader(io.BytesIO(data)).metadata["avro.schema"])


def long(number):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", number)
    return out.getvalue()


def sized(data):
    return long(len(data)) + data


def container(schema, blocks=(), codec="null"):
    """A container file of (count, stored bytes) blocks. The schema may be given as bytes."""
    text = schema if isinstance(schema, bytes) else json.dumps(schema).encode()
    metadata = b"".join(map(sized, [b"avro.schema", text, b"avro.codec", codec.encode()]))
    header = b"Obj\x01" + long(2) + metadata + long(0) + MARKER
    return header + b"".join(long(count) + sized(data) + MARKER for count, data in blocks)


def parse_jsonl(text):
    return [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]


def narrowed(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def agree(printed, value):
    """Whether tenon's JSON says what a value of fastavro's does."""
    match value:
        case dict():
            return printed.keys() == value.keys() and all(
                agree(printed[k], value[k]) for k in value
            )
        case list():
            return len(printed) == len(value) and all(map(agree, printed, value))
        case float() if not math.isfinite(value):
            return printed == str(value)
        case float():
            return float(printed) == value or narrowed(float(printed)) == narrowed(value)
        case bytes():
            return printed == base64.b64encode(value).decode()
        case dt.date() | dt.time():
            return type(value).fromisoformat(printed) == value
        case uuid.UUID():
            return printed == str(value)
    return printed == value and isinstance(printed, bool) == isinstance(value, bool)
