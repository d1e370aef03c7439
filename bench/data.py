"""The input files, made from a seed. Keys are shuffled, except in the files named `sorted`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pyarrow.orc
import pyarrow.parquet

from bench import names as people
from bench.tpc.suite import generate

ORDERS, CUSTOMERS, SHIPMENTS = 10_000_000, 1_000_000, 9_000_000
READINGS, CITIES = 20_000_000, 10_000
EMPLOYEES, SALARIES = 1_000_000, 10_000_000
CLAIMS, POLICIES, STATES = 10_000_000, 1_000_000, 50
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
TRADES, QUOTES, MONTH_MS = 5_000_000, 2_500_000, 30 * 86_400_000
SYMBOLS = [(a + b).upper() for a in SYLLABLES[:40] for b in SYLLABLES[:25]]
VISITS, BLOCKS, ADDRESSES = 5_000_000, 400_000, 2**32
SHEET_ROWS = 1_000_000
AVRO_BLOCK_ROWS = 2000  # about the 64 KB at which Avro's own writers end a block
ROW_GROUP_ROWS = 1 << 17
LINEITEM = "lineitem.parquet"  # of TPC-H

# Blocks and dictionaries are as Java's writer makes them. Stripes are smaller, so that the peers
# that read one on each thread have several.
ORC_OPTIONS = {
    "compression": "snappy",
    "compression_block_size": 256 << 10,
    "dictionary_key_size_threshold": 0.8,
    "stripe_size": 16 << 20,
}


@dataclass
class Dice:
    """Draws whole columns. Each file starts afresh from the seed and the name of its table."""

    scale: float
    seed: int

    def start(self, table: str, full_size: int) -> None:
        self.random = np.random.default_rng([self.seed, *table.encode()])
        self.rows = self.scaled(full_size)

    def scaled(self, full_size: int) -> int:
        return max(1, round(full_size * self.scale))

    def integers(self, least: int, most: int) -> pl.Series:
        return pl.Series(self.random.integers(least, most, self.rows, endpoint=True))

    def ids(self, among: int) -> pl.Series:
        """Distinct, from 1 to `among`."""
        return pl.Series(self.random.permutation(among)[: self.rows] + 1)

    def decimals(self, least: int, most: int, digits: int) -> pl.Series:
        unit = 10**digits
        amounts: pl.Series = self.integers(least * unit, most * unit) / unit
        return amounts.cast(pl.Decimal(12, digits))

    def choice(self, words: Sequence[str]) -> pl.Series:
        return pl.Series(words).gather(self.integers(0, len(words) - 1))

    def words(self, syllables: int) -> pl.Series:
        parts = [self.choice(SYLLABLES) for _ in range(syllables)]
        return pl.select(pl.concat_str(parts).str.to_titlecase()).to_series()

    def dates(self) -> pl.Series:
        days = pl.date_range(date(2020, 1, 1), date(2024, 12, 31), eager=True)
        return days.gather(self.integers(0, len(days) - 1))


def orders(dice: Dice) -> pl.DataFrame:
    dice.start("orders", ORDERS)
    return pl.select(
        order_id=dice.ids(dice.rows),
        customer_id=dice.integers(1, dice.scaled(CUSTOMERS)),
        amount=dice.decimals(1, 999, 2),
        ordered=dice.dates(),
        status=dice.choice(["delivered", "shipped", "pending", "returned", "cancelled", "placed"]),
    )


def customers(dice: Dice) -> pl.DataFrame:
    dice.start("customers", CUSTOMERS)
    return pl.select(
        id=dice.ids(dice.rows),
        name=dice.words(3) + " " + dice.words(4),
        city=dice.words(4),
        segment=dice.choice(["consumer", "corporate", "education", "public"]),
        joined=dice.dates(),
    )


def shipments(dice: Dice, count: int = SHIPMENTS) -> pl.DataFrame:
    dice.start("shipments", count)
    return pl.select(
        order_id=dice.ids(dice.scaled(ORDERS)),
        carrier=dice.choice(["parcelnet", "airfreight", "postal", "courier", "overland"]),
        tracking="TN" + dice.integers(10**14, 10**15 - 1).cast(pl.String),
        shipped=dice.dates(),
        weight=dice.decimals(0, 60, 2),
    )


def halved(dice: Dice) -> Dice:
    return Dice(dice.scale / 2, dice.seed)


def new_orders(dice: Dice) -> pl.DataFrame:
    """Half of the orders in another order: 1% amounts, 1% statuses and 0.2% of the keys changed."""
    dice = halved(dice)
    old = orders(dice)
    draw = dice.random.integers(0, 1000, old.height)
    old = old.with_columns(draw=draw, place=dice.random.permutation(old.height))
    changed = old.with_columns(
        order_id=pl.when(pl.col("draw") < 2)
        .then(pl.col("order_id") + old.height)
        .otherwise("order_id"),
        amount=pl.when(pl.col("draw") % 100 == 3)
        .then(pl.col("amount").shift(fill_value=old["amount"][0]))
        .otherwise("amount"),
        status=pl.when(pl.col("draw") % 100 == 4)
        .then(pl.lit("lost"))
        .otherwise(pl.col("status").cast(pl.String)),
    )
    return changed.sort("place").drop("draw", "place")


def skewed_orders(dice: Dice) -> pl.DataFrame:
    """Half of the orders have one key, and that key has a shipment."""
    hot_key = shipments(dice)["order_id"][0]
    table = orders(dice)
    is_hot = pl.lit(dice.integers(0, 1) == 1)
    return table.with_columns(order_id=pl.when(is_hot).then(hot_key).otherwise("order_id"))


def as_text_key(column: str) -> pl.Expr:
    """20 bytes, distinct for distinct ids."""
    scattered = pl.col(column) * 2_654_435_761 % 10**15
    return ("cust-" + scattered.cast(pl.String).str.zfill(15)).alias(column)


def quoted_orders(dice: Dice) -> pl.DataFrame:
    table = orders(dice)
    notes = ["none", "gift wrap", "leave at door, ring twice", "call first\nthen deliver", "urgent"]
    return table.with_columns(as_text_key("customer_id"), note=dice.choice(notes))


def quoted_customers(dice: Dice) -> pl.DataFrame:
    return customers(dice).with_columns(as_text_key("id"), pl.col("name").str.replace(" ", ", "))


def plain_orders(dice: Dice) -> pl.DataFrame:
    """For formats in which an amount is usually a double."""
    return orders(dice).cast({"amount": pl.Float64})


def all_cities(dice: Dice) -> pl.DataFrame:
    dice.start("cities", CITIES)
    dice.rows = CITIES + 100
    names = dice.words(3) + "-" + dice.ids(dice.rows).cast(pl.String)
    return pl.select(city=names, country=dice.words(2))


def readings(dice: Dice) -> pl.DataFrame:
    """A hundred cities have no reading, and a hundred that have are not in `cities`."""
    names = all_cities(dice)["city"].tail(CITIES).to_list()
    dice.start("readings", READINGS)
    return pl.select(city=dice.choice(names), temperature=dice.decimals(-30, 45, 1))


def employees(dice: Dice) -> pl.DataFrame:
    dice.start("employees", EMPLOYEES)
    names = {column: dice.words(4) for column in ("name", "father", "mother", "spouse")}
    return pl.DataFrame({"id": dice.ids(dice.rows), **names})


def salaries(dice: Dice) -> pl.DataFrame:
    dice.start("salaries", SALARIES)
    return pl.select(id=dice.integers(1, dice.scaled(EMPLOYEES)), amount=dice.integers(500, 20_000))


def policies(dice: Dice) -> pl.DataFrame:
    dice.start("policies", POLICIES)
    return pl.select(
        id=dice.ids(dice.rows),
        holder=dice.words(3) + " " + dice.words(4),
        state=dice.choice([syllable.upper() for syllable in SYLLABLES[:STATES]]),
        started=dice.dates(),
    )


def claims(dice: Dice) -> pl.DataFrame:
    dice.start("claims", CLAIMS)
    return pl.select(
        claim=dice.ids(dice.rows),
        policy=dice.integers(1, dice.scaled(POLICIES)),
        amount=dice.decimals(1, 99_999, 2),
        filed=dice.dates(),
        status=dice.choice(["open", "paid", "denied", "appealed"]),
    )


def moments(offsets: pl.Series) -> pl.Series:
    """From milliseconds within a month."""
    moment = (offsets + 1_714_521_600_000).cast(pl.Datetime("ms"))
    return moment.dt.strftime("%Y-%m-%dT%H:%M:%S%.3f")


def trades(dice: Dice) -> pl.DataFrame:
    dice.start("trades", TRADES)
    return pl.DataFrame(
        {
            "symbol": dice.choice(SYMBOLS),
            "at": moments(dice.integers(0, MONTH_MS)),
            "shares": dice.integers(1, 1000),
        }
    )


def quotes(dice: Dice) -> pl.DataFrame:
    """No two have the same time, since programs settle ties in their own ways."""
    dice.start("quotes", QUOTES)
    gap = MONTH_MS // dice.rows
    return pl.DataFrame(
        {
            "symbol": dice.choice(SYMBOLS),
            "since": moments(dice.ids(dice.rows) * gap - dice.integers(1, gap)),
            "price": dice.decimals(1, 500, 2),
        }
    )


def visits(dice: Dice) -> pl.DataFrame:
    dice.start("visits", VISITS)
    return pl.DataFrame({"visit": dice.ids(dice.rows), "address": dice.integers(0, ADDRESSES)})


def blocks(dice: Dice) -> pl.DataFrame:
    """Ranges that do not overlap, and hold three quarters of the addresses."""
    dice.start("blocks", BLOCKS)
    gap = ADDRESSES // dice.rows
    low = (dice.ids(dice.rows) - 1) * gap
    high = low + dice.integers(gap // 2, gap - 1)
    return pl.DataFrame({"low": low, "high": high, "network": dice.words(3)})


def as_uuid(column: str) -> pl.Expr:
    """36 bytes, distinct for distinct ids."""
    digits = pl.concat_str(pl.col(column).hash(n).cast(pl.String).str.zfill(20) for n in (1, 2))
    cuts = [(2, 8), (10, 4), (14, 4), (22, 4), (26, 12)]
    return pl.concat_str((digits.str.slice(*cut) for cut in cuts), separator="-").alias(column)


def dated(table: pl.DataFrame) -> pl.DataFrame:
    """Spreads the key over two columns, neither of which is enough alone."""
    key = pl.col("order_id")
    return table.with_columns(order_id=key // 1000, day=(key % 1000 + 19_000).cast(pl.Date))


def key_last(table: pl.DataFrame, key: str) -> pl.DataFrame:
    return table.select(pl.exclude(key), key)


def wide_orders(dice: Dice) -> pl.DataFrame:
    table = orders(dice).head(dice.scaled(ORDERS // 10))
    dice.start("wide_orders", ORDERS // 10)
    kinds = [lambda: dice.integers(0, 9999), lambda: dice.words(3), dice.dates]
    return table.with_columns(kinds[n % 3]().alias(f"field{n}") for n in range(60))


def h2o(dice: Dice, keys: int, is_left: bool = False) -> pl.DataFrame:
    """A table of the db-benchmark's joins. The left one has three keys, and the right ones one, two
    or three. The last is distinct, and a tenth of each key's values are on one side only."""
    sizes = [10, dice.scaled(10_000), dice.scaled(10_000_000)][:keys]
    pools = [np.random.default_rng([dice.seed, n]).permutation(n + n // 10) + 1 for n in sizes]
    dice.start(f"h2o {keys} {is_left}", 0)
    dice.rows = sizes[-1]
    ids = {}
    for number, (size, pool) in enumerate(zip(sizes, pools, strict=True), 1):
        values = pool[:size] if is_left else pool[-size:]
        ids[f"id{number}"] = dice.random.permutation(np.resize(values, dice.rows))
    texts = {f"id{n + 3}": "id" + pl.col(f"id{n}").cast(pl.String) for n in range(1, keys + 1)}
    value = dice.decimals(0, 100, 6).alias("v1" if is_left else "v2")
    return pl.DataFrame(ids).with_columns(**texts).with_columns(value)


def sheet_orders(dice: Dice) -> pl.DataFrame:
    """With a text that is nearly unique, so that the table of shared strings is large."""
    table = orders(Dice(dice.scale * SHEET_ROWS / ORDERS, dice.seed))
    dice.start("sheet", SHEET_ROWS)
    return table.with_columns(contact=dice.words(4))


def signups(dice: Dice, step: int = 1) -> pl.DataFrame:
    return people.signups(dice.seed, dice.scaled(people.PEOPLE)).gather_every(step)


TABLES: dict[str, Callable[[Dice], pl.DataFrame]] = {
    "orders.csv": orders,
    "customers.csv": customers,
    "shipments.csv": shipments,
    "old_orders.csv": lambda dice: orders(halved(dice)),
    "new_orders.csv": new_orders,
    "skewed_orders.csv": skewed_orders,
    "quoted_orders.csv": quoted_orders,
    "quoted_customers.csv": quoted_customers,
    "cities.csv": lambda dice: all_cities(dice).head(CITIES),
    "readings.csv": readings,
    "x.csv": lambda dice: h2o(dice, 3, is_left=True),
    "small.csv": lambda dice: h2o(dice, 1),
    "medium.csv": lambda dice: h2o(dice, 2),
    "large.csv": lambda dice: h2o(dice, 3),
    "uuid_orders.csv": lambda dice: orders(dice).with_columns(as_uuid("customer_id")),
    "uuid_customers.csv": lambda dice: customers(dice).with_columns(as_uuid("id")),
    "dated_orders.csv": lambda dice: dated(orders(dice)),
    "dated_shipments.csv": lambda dice: dated(shipments(dice)),
    "reversed_orders.csv": lambda dice: key_last(orders(dice), "customer_id"),
    "reversed_customers.csv": lambda dice: key_last(customers(dice), "id"),
    "few_customers.csv": lambda dice: customers(dice).gather_every(20),
    "sorted_orders.csv": lambda dice: orders(dice).sort("order_id"),
    "sorted_shipments.csv": lambda dice: shipments(dice).sort("order_id"),
    "wide_orders.csv": wide_orders,
    "tiny_orders.csv": lambda dice: orders(Dice(10 / ORDERS, dice.seed)),
    "tiny_customers.csv": lambda dice: customers(Dice(10 / CUSTOMERS, dice.seed)),
    "register.csv": lambda dice: people.register(dice.seed, dice.scaled(people.PEOPLE)),
    "signups.csv": signups,
    "signups_10.csv": lambda dice: signups(dice, 10),
    "signups_2000.csv": lambda dice: signups(dice, 2000),
    "trades.csv": trades,
    "quotes.csv": quotes,
    "visits.csv": visits,
    "blocks.csv": blocks,
    "employees.dat": employees,
    "salaries.dat": salaries,
    "policies/part-0.txt": policies,
    "claims/part-0.txt": claims,
    "orders.avro": plain_orders,
    "orders.jsonl": plain_orders,
    "orders.xlsx": sheet_orders,
    "orders.parquet": lambda dice: orders(halved(dice)),
    "shipments.parquet": lambda dice: shipments(halved(dice), ORDERS),
    "orders.orc": lambda dice: orders(halved(dice)),
    "shipments.orc": lambda dice: shipments(halved(dice), ORDERS),
    "orders.txt": lambda dice: orders(dice).select("customer_id", pl.exclude("customer_id")),
}


def write(table: pl.DataFrame, path: Path) -> None:
    """A `.txt` file is for Hadoop: it has tabs, and no header. A `.dat` file has commas."""
    if path.suffix == ".avro":
        blocks = pl.concat(table.rechunk().iter_slices(AVRO_BLOCK_ROWS), rechunk=False)
        blocks.write_avro(path, compression="snappy", name="Row")
    elif path.suffix == ".jsonl":
        table.write_ndjson(path)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(
            table.to_arrow(), path, ROW_GROUP_ROWS, compression="snappy", store_schema=False
        )
    elif path.suffix == ".orc":
        pyarrow.orc.write_table(table.to_arrow(), path, **ORC_OPTIONS)
    elif path.suffix == ".xlsx":
        table.write_excel(path)
    elif path.suffix == ".txt":
        table.write_csv(path, separator="\t", include_header=False)
    else:
        table.write_csv(path, include_header=path.suffix != ".dat")


def write_lineitem(path: Path, scale: float) -> None:
    with TemporaryDirectory(dir=path.parent) as folder:
        generate("tpch", "parquet", scale, Path(folder), "--tables=lineitem")
        Path(folder, LINEITEM).rename(path)


def provide(folder: Path, names: Sequence[str], dice: Dice) -> None:
    """Makes those of the files that are not in the folder yet."""
    for name in names:
        path = folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f".{path.name}")
            if name == LINEITEM:
                write_lineitem(unfinished, dice.scale)
            else:
                write(TABLES[name](dice), unfinished)
            unfinished.rename(path)
