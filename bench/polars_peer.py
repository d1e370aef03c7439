"""polars_peer.py OUTPUT FORMAT QUERY ARGUMENTS: runs a query below, and prints its seconds."""

import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal

import polars as pl


def scan(path: str) -> pl.LazyFrame:
    if path.endswith(".avro"):  # Polars cannot scan Avro lazily
        return pl.read_avro(path, columns=["customer_id", "amount"]).lazy()
    return pl.scan_ndjson(path) if path.endswith(".jsonl") else pl.scan_csv(path)


def scan_for_join(path: str, keys: tuple[str, ...]) -> pl.LazyFrame:
    """Columns that only pass through are fastest as text, and a key as an integer if it is one."""
    if path.endswith(".parquet"):
        return pl.scan_parquet(path)
    types = pl.scan_csv(path).collect_schema()
    return pl.scan_csv(path, infer_schema=False, schema_overrides={k: types[k] for k in keys})


def join(left: str, right: str, how: str, *pairs: str) -> pl.LazyFrame:
    left_on, right_on = zip(*(pair.split("=") for pair in pairs), strict=True)
    return scan_for_join(left, left_on).join(
        scan_for_join(right, right_on),
        left_on=left_on,
        right_on=right_on,
        how="left" if how == "left" else "inner",
    )


def asof(trades: str, quotes: str) -> pl.LazyFrame:
    """Polars needs both sides sorted. The times also travel as text, which spares printing them."""

    def by_time(path: str, name: str) -> pl.LazyFrame:
        moment = pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.3f", time_unit="ms", cache=False)
        return pl.scan_csv(path, infer_schema=False).with_columns(moment=moment).sort("moment")

    joined = by_time(trades, "at").join_asof(
        by_time(quotes, "since"), on="moment", by="symbol", check_sortedness=False
    )
    return joined.drop("moment")


def between(visits: str, blocks: str) -> pl.LazyFrame:
    """An as-of join, which beats `join_where` but is right only as the ranges do not overlap."""
    left, right = pl.scan_csv(visits).sort("address"), pl.scan_csv(blocks).sort("low")
    joined = left.join_asof(right, left_on="address", right_on="low")
    return joined.filter(pl.col("address") <= pl.col("high"))


def total(orders: str, customers: str) -> pl.LazyFrame:
    joined = scan(customers).join(scan(orders), left_on="id", right_on="customer_id")
    return joined.group_by("id", "name").agg(total=pl.col("amount").sum())


def total_first(orders: str, customers: str) -> pl.LazyFrame:
    """Sums before the join, which Polars would not do by itself."""
    totals = scan(orders).group_by("customer_id").agg(total=pl.col("amount").sum())
    joined = scan(customers).join(totals, left_on="id", right_on="customer_id")
    return joined.select("id", "name", "total")


def mean(readings: str, cities: str) -> pl.LazyFrame:
    joined = scan(readings).join(scan(cities), on="city", how="full", coalesce=True)
    return joined.group_by("city", "country").agg(mean=pl.col("temperature").mean())


def mean_first(readings: str, cities: str) -> pl.LazyFrame:
    means = scan(readings).group_by("city").agg(mean=pl.col("temperature").mean())
    joined = means.join(scan(cities), on="city", how="full", coalesce=True)
    return joined.select("city", "country", "mean")


def diff(old: str, new: str, key: str) -> pl.LazyFrame:
    sides = [scan_for_join(path, (key,)) for path in (old, new)]
    names = [name for name in sides[0].collect_schema() if name != key]
    lacks_old, lacks_new = pl.col(key).is_null(), pl.col(f"{key}_right").is_null()
    differs = {name: pl.col(name) != pl.col(f"{name}_right") for name in names}
    joined = sides[0].join(sides[1], on=key, how="full")
    rows = joined.filter(pl.any_horizontal(lacks_old, lacks_new, *differs.values()))
    rows = rows.collect(engine="streaming").lazy()
    parts = [
        rows.filter(test).select(
            pl.lit("changed").alias("change"),
            key,
            column=pl.lit(name),
            old=name,
            new=f"{name}_right",
        )
        for name, test in differs.items()
    ]
    kind = pl.when(lacks_old).then(pl.lit("added")).otherwise(pl.lit("removed"))
    lone = rows.filter(lacks_old | lacks_new).select(
        kind.alias("change"), pl.coalesce(key, f"{key}_right")
    )
    return pl.concat([*parts, lone], how="diagonal")


def sort(customers: str) -> pl.LazyFrame:
    return scan_for_join(customers, ("id",)).sort("name", "id")


def running(orders: str, key: str) -> pl.LazyFrame:
    """One sort serves both windows."""
    amount = pl.col("amount")
    return (
        scan(orders)
        .sort(key, "order_id")
        .select(
            "order_id",
            total=amount.cum_sum().over(key),
            previous=amount.shift(fill_value=0).over(key),
        )
    )


def convert(path: str) -> pl.LazyFrame:
    return pl.scan_csv(path, try_parse_dates=True)


def tpch_1(lineitem: str) -> pl.LazyFrame:
    """In floating point, since Polars rounds a product of decimals to their own scale."""
    names = ("l_quantity", "l_extendedprice", "l_discount", "l_tax")
    quantity, price, discount, tax = (pl.col(name) for name in names)
    return (
        pl.scan_parquet(lineitem)
        .filter(pl.col("l_shipdate") <= date(1998, 12, 1) - timedelta(90))
        .with_columns(pl.col(names).cast(pl.Float64))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=quantity.sum(),
            sum_base_price=price.sum(),
            sum_disc_price=(price * (1 - discount)).sum(),
            sum_charge=(price * (1 - discount) * (1 + tax)).sum(),
            avg_qty=quantity.mean(),
            avg_price=price.mean(),
            avg_disc=discount.mean(),
            count_order=pl.len(),
        )
        .sort("l_returnflag", "l_linestatus")
    )


def tpch_6(lineitem: str) -> pl.LazyFrame:
    rows = pl.scan_parquet(lineitem).filter(
        pl.col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
        pl.col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        pl.col("l_quantity") < 24,
    )
    price, discount = (pl.col(name).cast(pl.Float64) for name in ("l_extendedprice", "l_discount"))
    return rows.select(revenue=(price * discount).sum())


QUERIES: dict[str, Callable[..., pl.LazyFrame]] = {
    query.__name__: query
    for query in (
        join,
        diff,
        asof,
        between,
        total,
        total_first,
        mean,
        mean_first,
        running,
        sort,
        convert,
        tpch_1,
        tpch_6,
    )
}


def main(output: str, kind: str, query: str, *arguments: str) -> None:
    start = time.perf_counter()
    rows = QUERIES[query](*arguments)
    if kind == "parquet":
        rows.sink_parquet(output, compression="snappy", maintain_order=False, engine="streaming")
    else:
        rows.sink_csv(output, maintain_order=query == "sort", engine="streaming")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
