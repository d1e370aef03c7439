#!/usr/bin/env python3
"""The mapper: keys each row by its customer, and by a tag that sorts customers before orders."""

# ruff: noqa: SIM112 (the variables have Hadoop's names)
import csv
import os
import sys

is_customers = os.environ["mapreduce_map_input_file"].endswith("customers.csv")
rows = csv.reader(sys.stdin)
if os.environ["mapreduce_map_input_start"] == "0":  # only a file's first split has the header
    next(rows, None)
for row in rows:
    if is_customers:
        print(row[0], 0, row[1], sep="\t")
    else:
        print(row[1], 1, row[2], row[3], sep="\t")
