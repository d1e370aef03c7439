"""Python's values as the texts of the library's options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import TypeAlias

Scalar: TypeAlias = str | bool | int | float | Decimal | os.PathLike[str]
Setting: TypeAlias = Scalar | Sequence[Scalar] | Mapping[str, str] | None
"""The value of a read or write option."""
Name: TypeAlias = str | int
"""Of a column. pandas numbers those that have no names."""
Keys: TypeAlias = Name | Sequence[Name] | Mapping[str, str] | Mapping[int, int]


def text(value: Scalar | timedelta | None) -> bytes | None:
    return None if value is None else encode(value)


def encode(value: Scalar | timedelta) -> bytes:
    match value:
        case bool():
            return b"true" if value else b"false"
        case timedelta():
            return b"%dus" % (value // timedelta(microseconds=1))
        case int() | float() | Decimal():
            return format(Decimal(str(value)), "f").encode()
    return os.fsencode(value)


def texts(value: Name | Iterable[Name] | None) -> list[bytes]:
    items = () if value is None else [value] if isinstance(value, str | int) else value
    return [encode(item if isinstance(item, str) else str(item)) for item in items]


def selection(value: str | Sequence[str] | None) -> bytes | None:
    """Each item of a list is one column, even if it has a comma."""
    if value is not None and not isinstance(value, str):
        value = [quoted(n) if "," in n and '"' not in n else n for n in map(str, value)]
    return b",".join(texts(value)) or None


def quoted(name: Name) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def keys(value: Keys | None) -> list[bytes]:
    """A mapping pairs the names of the first input with those of the second."""
    if isinstance(value, Mapping):
        return [encode(f"{quoted(left)}={quoted(right)}") for left, right in value.items()]
    return texts(value)


def pairs(options: Mapping[str, Setting]) -> list[bytes]:
    """KEY=VALUE for each option."""
    found = []
    for key, value in options.items():
        if isinstance(value, Mapping):
            value = [f"{name}:{item}" for name, item in value.items()]
        if isinstance(value, Sequence) and not isinstance(value, str):
            items = [encode(item) for item in value]
            values = items if key.endswith("nullstr") else [b",".join(items)]
        else:
            values = [] if value is None else [encode(value)]
        found += [encode(f"{key}=") + item for item in values]
    return found
