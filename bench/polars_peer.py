"""polars_peer.py QUERY OUTPUT LEFT RIGHT: runs a query of this file, and prints its seconds."""

import sys
import time

import polars as pl


def scan(path: str) -> pl.LazyFrame:
    if path.endswith(".avro"):  # Polars cannot scan Avro lazily
        return pl.read_avro(path, columns=["customer_id", "amount"]).lazy()
    return pl.scan_ndjson(path) if path.endswith(".jsonl") else pl.scan_csv(path)


def scan_for_join(path: str, key: str) -> pl.LazyFrame:
    """Columns that only pass through are fastest as text, and a key as an integer if it is one."""
    key_type = pl.scan_csv(path).collect_schema()[key]
    return pl.scan_csv(path, infer_schema=False, schema_overrides={key: key_type})


def enrich(orders: str, customers: str) -> pl.LazyFrame:
    left, right = scan_for_join(orders, "customer_id"), scan_for_join(customers, "id")
    return left.join(right, left_on="customer_id", right_on="id")


def big(orders: str, shipments: str) -> pl.LazyFrame:
    left, right = scan_for_join(orders, "order_id"), scan_for_join(shipments, "order_id")
    return left.join(right, on="order_id")


def total(orders: str, customers: str) -> pl.LazyFrame:
    """Sums before the join, which Polars would not do by itself."""
    totals = scan(orders).group_by("customer_id").agg(total=pl.col("amount").sum())
    joined = scan(customers).join(totals, left_on="id", right_on="customer_id")
    return joined.select("id", "name", "total")


def mean(readings: str, cities: str) -> pl.LazyFrame:
    means = scan(readings).group_by("city").agg(mean=pl.col("temperature").mean())
    joined = means.join(scan(cities), on="city", how="full", coalesce=True)
    return joined.select("city", "country", "mean")


QUERIES = {query.__name__: query for query in (enrich, big, total, mean)}


def main(query: str, output: str, left: str, right: str) -> None:
    start = time.perf_counter()
    rows = QUERIES[query](left, right)
    rows.sink_csv(output, maintain_order=False, engine="streaming")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
