"""polars_peer.py QUERY OUTPUT LEFT RIGHT: runs a query of this file, and prints its seconds."""

import sys
import time

import polars as pl


def scan(path: str) -> pl.LazyFrame:
    if path.endswith(".avro"):  # Polars cannot scan Avro lazily
        return pl.read_avro(path, columns=["customer_id", "amount"]).lazy()
    return pl.scan_ndjson(path) if path.endswith(".jsonl") else pl.scan_csv(path)


def enrich(orders: pl.LazyFrame, customers: pl.LazyFrame) -> pl.LazyFrame:
    return orders.join(customers, left_on="customer_id", right_on="id")


def big(orders: pl.LazyFrame, shipments: pl.LazyFrame) -> pl.LazyFrame:
    return orders.join(shipments, on="order_id")


def total(orders: pl.LazyFrame, customers: pl.LazyFrame) -> pl.LazyFrame:
    """Sums before the join, which Polars would not do by itself."""
    totals = orders.group_by("customer_id").agg(total=pl.col("amount").sum())
    joined = customers.join(totals, left_on="id", right_on="customer_id")
    return joined.select("id", "name", "total")


def mean(readings: pl.LazyFrame, cities: pl.LazyFrame) -> pl.LazyFrame:
    means = readings.group_by("city").agg(mean=pl.col("temperature").mean())
    joined = means.join(cities, on="city", how="full", coalesce=True)
    return joined.select("city", "country", "mean")


QUERIES = {query.__name__: query for query in (enrich, big, total, mean)}


def main(query: str, output: str, left: str, right: str) -> None:
    start = time.perf_counter()
    rows = QUERIES[query](scan(left), scan(right))
    rows.sink_csv(output, maintain_order=False, engine="streaming")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
