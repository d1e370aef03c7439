"""calamine_peer.py WORKBOOK OUTPUT: copies a sheet to CSV, and prints its seconds. fastexcel is
calamine's faster binding, since python-calamine makes a Python object of each cell."""

import sys
import time

import fastexcel
import polars as pl


def main(workbook: str, output: str) -> None:
    start = time.perf_counter()
    table = pl.DataFrame(fastexcel.read_excel(workbook).load_sheet(0, eager=True))
    whole = pl.col("order_id", "customer_id").cast(pl.Int64)
    table.with_columns(whole, pl.col("ordered").cast(pl.Date)).write_csv(output)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
