"""sql, join and diff. Each keyword is the command's option of that name."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Literal, TypeAlias

from tenon import _parameters
from tenon._inputs import Input, Path, Table, is_pipe, is_table, paths_of
from tenon._options import Keys, Setting, encode, keys, pairs, selection, text, texts
from tenon._parameters import Parameter
from tenon._reports import UsageError
from tenon._result import Result
from tenon._run import ProgressOption

if TYPE_CHECKING:
    from tenon._native import Call

Read: TypeAlias = Mapping[str, Setting]
Strategy: TypeAlias = Literal["auto", "map-side", "reduce-side"]


def _add_table(tables: list[Table], path: str, source: object) -> str:
    """A stream that is given twice is one input, which the library then keeps a copy of."""
    for table in tables:
        if table.source is source and not table.is_repeatable:
            return table.path
    tables.append(Table(path, source))
    return path


def _result(
    call: "Call",
    inputs: Mapping[str, Input],
    options: dict[str, object],
    *,
    read: Read | None,
    memory: int | str | None,
    threads: int | None,
    temp_dir: Path | None,
    strategy: Strategy | None,
    rejects: Path | None,
    progress: ProgressOption,
) -> Result:
    if threads is not None and not 1 <= threads <= 4096:
        raise UsageError(f"threads must be from 1 to 4096, not {threads}")
    first_paths, more_paths = [], []
    tables: list[Table] = []
    has_pipe = False
    for name, source in inputs.items():
        label = f"the table {name}" if call == "query" else f"input {name}"
        if is_table(source):
            source = _add_table(tables, f"<{name}>" if call == "query" else f"<{label}>", source)
        first, *more = paths_of(label, source)
        has_pipe |= any(map(is_pipe, (first, *more)))
        lead = encode(f"{name}=")
        first_paths.append(lead + first if call == "query" else first)
        more_paths += [lead + path for path in more]
    shared = {
        "tables" if call == "query" else "inputs": first_paths,
        "more_paths": more_paths,
        "read": pairs(read or {}),
        "memory_size": text(memory),
        "threads": threads,
        "temp_dir": text(temp_dir),
        "strategy": text(strategy),
        "rejects": text(rejects),
    }
    return Result(call, {**options, **shared}, tables, progress, has_pipe)


def _numbered(*inputs: Input) -> dict[str, Input]:
    return {str(number): source for number, source in enumerate(inputs, 1)}


def sql(
    query: str,
    /,
    tables: Mapping[str, Input] | None = None,
    *,
    params: Mapping[str, Parameter] | None = None,
    audit: bool = False,
    read: Read | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    temp_dir: Path | None = None,
    strategy: Strategy | None = None,
    rejects: Path | None = None,
    progress: ProgressOption = None,
    **named_tables: Input,
) -> Result:
    """A query in DuckDB's syntax. Its syntax is checked at once, and a COPY runs at once.

    >>> tenon.sql("SELECT * FROM o WHERE day >= ${day}", o=frame, params={"day": date.today()})

    Args:
        tables: Tables by name. Any other keyword names one too.
        params: The value of each `${name}`. None is ever read as SQL.
        audit: Count how well each join matches, for `Result.audit`.
        read: Read options, as in `{"header": False}`, or `{"o:header": False}` for one table.
        memory: The cap, in bytes or as `"2G"`. Default: half of the machine's.
        progress: False for no bar, True for one even off a terminal, or a function to call.
    """
    given = (tables, params, audit, read, memory, threads, temp_dir, strategy, rejects, progress)
    if any(is_table(value) for value in given):
        raise TypeError('a table with the name of an option goes in tables={"name": table}')
    named = {**(tables or {}), **named_tables}
    for name, source in named_tables.items():
        if name in (tables or {}):
            raise UsageError(f"the table {name} is named twice")
        if not is_table(source) and "${" + name + "}" in query:
            raise TypeError(f'a parameter goes in params={{"{name}": value}}')
        if not is_table(source) and name.lower() not in query.lower():
            raise TypeError(f"{name} is neither an option of sql nor a table of the query")
    values = [_parameters.encode(name, value) for name, value in (params or {}).items()]
    result = _result(
        "query",
        named,
        {"sql": query.encode(), "values": values, "value_count": len(values), "audit": audit},
        read=read,
        memory=memory,
        threads=threads,
        temp_dir=temp_dir,
        strategy=strategy,
        rejects=rejects,
        progress=progress,
    )
    result._run_if_copy()
    return result


def join(
    first: Input,
    second: Input,
    /,
    *others: Input,
    on: Keys | None = None,
    how: Literal["inner", "left", "right", "full", "outer", "semi", "anti"] = "inner",
    asof: str | None = None,
    direction: Literal["backward", "forward", "nearest"] | None = None,
    within: str | int | float | Decimal | timedelta | None = None,
    between: str | Sequence[str] | None = None,
    any: Keys | None = None,
    fuzzy: str | None = None,
    edits: int | None = None,
    where: str | None = None,
    select: str | Sequence[str] | None = None,
    suffix: str | None = None,
    indicator: str | bool | None = None,
    numeric: bool = False,
    ignore_case: bool = False,
    validate: Literal["1:1", "m:1", "1:m", "m:m"] | None = None,
    audit: bool = False,
    min_match: str | float | None = None,
    count_unmatched: bool = False,
    read: Read | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    temp_dir: Path | None = None,
    strategy: Strategy | None = None,
    rejects: Path | None = None,
    progress: ProgressOption = None,
) -> Result:
    """Joins two inputs or more, as `tenon join` does.

    >>> tenon.join("customers.csv", orders, on="id=customer_id", how="left")

    Args:
        on: `"id"`; `"id=customer_id"` or `{"id": "customer_id"}`; a list for a composite key.
        how: `"outer"`, as in pandas, is `"full"`.
        asof: `"at=since"` pairs each row with the latest at or before it; see `direction`.
        between: `"address=low,high"` pairs each row with each range that holds it.
        any: Keys, of which one must agree.
        fuzzy: `"name=title"` pairs each row with the closest rows within `edits`.
        where: An SQL condition on the joined rows.
        min_match: Fail if fewer of the first input's rows match: `"99%"`, or `0.99`.
        count_unmatched: Give each input of `Result.stats` a count of its unmatched rows.
        read: Read options, as in `{"header": False}`, or `{"2:header": False}` for one input.

    The other keywords are as in `sql`, or as in `tenon join --help`.
    """
    if isinstance(min_match, int | float):
        if not 0 <= min_match <= 1:
            raise UsageError(f'min_match is a share from 0 to 1, or a text such as "{min_match}%"')
        min_match = f"{min_match * 100:.7f}".rstrip("0").rstrip(".") + "%"
    options: dict[str, object] = {
        "keys": keys(on),
        "how": text("full" if how == "outer" else how),
        "asof": text(asof),
        "direction": text(direction),
        "within": text(within),
        "between": texts(between),
        "any": keys(any),
        "fuzzy": text(fuzzy),
        "edits": text(edits),
        "where": text(where),
        "select": selection(select),
        "suffix": text(suffix),
        "indicator": text("_merge" if indicator is True else indicator or None),
        "numeric": numeric,
        "ignore_case": ignore_case,
        "validate": text(validate),
        "audit": audit,
        "min_match": text(min_match),
        "count_unmatched": count_unmatched,
    }
    return _result(
        "join",
        _numbered(first, second, *others),
        options,
        read=read,
        memory=memory,
        threads=threads,
        temp_dir=temp_dir,
        strategy=strategy,
        rejects=rejects,
        progress=progress,
    )


def diff(
    old: Input,
    new: Input,
    on: Keys,
    *,
    ignore: str | Sequence[str] | None = None,
    tolerance: int | float | Decimal | None = None,
    summary: bool = False,
    read: Read | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    temp_dir: Path | None = None,
    strategy: Strategy | None = None,
    rejects: Path | None = None,
    progress: ProgressOption = None,
) -> Result:
    """Compares two tables by key: a row for each added or removed row, and each changed cell.

    Args:
        ignore: Columns to leave out.
        tolerance: Numbers that are at most this far apart are equal.
        summary: Give only the counts, by column.

    The other keywords are as in `join`.
    """
    return _result(
        "diff",
        _numbered(old, new),
        {
            "keys": keys(on),
            "ignore": texts(ignore),
            "tolerance": text(tolerance),
            "summary": summary,
        },
        read=read,
        memory=memory,
        threads=threads,
        temp_dir=temp_dir,
        strategy=strategy,
        rejects=rejects,
        progress=progress,
    )
