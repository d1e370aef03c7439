#!/usr/bin/env python3
"""The reducer: gives each order the name of its customer, whose line comes just before."""

import sys

customer, name = None, ""
for line in sys.stdin:
    key, tag, value = line.rstrip("\n").split("\t", 2)
    if tag == "0":
        customer, name = key, value
    elif key == customer:
        print(name, value, sep="\t")
    else:
        print("reporter:counter:Join,Orders without a customer,1", file=sys.stderr)
