"""polars_peer.py OUTPUT QUERY ARGUMENTS: runs a query of this file, and prints its seconds."""

import sys
import time
from collections.abc import Callable

import polars as pl


def scan(path: str) -> pl.LazyFrame:
    if path.endswith(".avro"):  # Polars cannot scan Avro lazily
        return pl.read_avro(path, columns=["customer_id", "amount"]).lazy()
    return pl.scan_ndjson(path) if path.endswith(".jsonl") else pl.scan_csv(path)


def scan_for_join(path: str, keys: tuple[str, ...]) -> pl.LazyFrame:
    """Columns that only pass through are fastest as text, and a key as an integer if it is one."""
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


QUERIES: dict[str, Callable[..., pl.LazyFrame]] = {
    query.__name__: query for query in (join, total, total_first, mean, mean_first)
}


def main(output: str, query: str, *arguments: str) -> None:
    start = time.perf_counter()
    QUERIES[query](*arguments).sink_csv(output, maintain_order=False, engine="streaming")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
