"""A case for each function and aggregate, with arguments that are found by trial."""

import re
import shelve
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import islice

import duckdb

from bench.sweep.cases import TENON, hive, sql
from bench.sweep.timing import Case, connect, run_tenon

# The first list of each line that both programs accept makes a case.
ARGUMENTS = [
    "x; i; x, x; x, 2; i, k; k; x, 0.5; i, 10, 2; x, 0, 1, 10; 2000 + k, k, k; b; b, i, k",
    "s; s, '(ab)'; s, w; s, 5; s, 'ab', 'c'; s, ' ', 2; s, 3, 5; s, 40, '*'; j; j, '$.a'; w, x",
    "ts; 'month', ts; 'day', d, ts; ts, '%Y-%m-%d %H'; d, k; ts, ts; INTERVAL 1 HOUR, ts",
    "l; l, 5; l, l; l, 2, 3; l, '-'; l, lambda v: v > 5; l, lambda u,v: u + v; p; p, 'a'",
]
SMALL = {"generate_series", "range", "space", "chr"}  # these take only small numbers
AGGREGATE = "SELECT g, {} FROM t GROUP BY g"
SCALAR = "SELECT max({}) FROM t"
ALONE = "SELECT {} FROM t"  # for a scalar function or an aggregate
HIVE_TABLE = """CREATE TEMPORARY EXTERNAL TABLE t (i BIGINT, k INT, g BIGINT, x DOUBLE, d DATE,
    ts TIMESTAMP, b BOOLEAN, w STRING, s STRING, j STRING, l ARRAY<BIGINT>, p MAP<STRING, BIGINT>)
    STORED AS PARQUET LOCATION '${system:user.dir}/table';"""


def sql_case(name: str, query: str) -> Case:
    return sql(name, query.replace(" FROM t", " FROM 't.parquet'"))


def hive_case(name: str, query: str) -> Case:
    return hive(name, HIVE_TABLE + query)


MAKERS = {"function": sql_case, "hive-function": hive_case}


def complaint(case: Case) -> str:
    try:
        run_tenon(case)
    except subprocess.CalledProcessError as error:
        return str(error.stderr.decode())
    return ""


class Finder:
    """Works in the folder of the tiny input."""

    def __init__(self) -> None:
        self.database = connect()
        self.database.execute("CREATE TABLE t AS FROM 't.parquet'")
        listed = self.database.execute("""
            SELECT function_name, bool_or(function_type = 'aggregate') FROM duckdb_functions()
            WHERE function_type IN ('scalar', 'aggregate', 'macro') AND function_name ~ '[a-z]\\w*'
            GROUP BY ALL ORDER BY ALL""")
        self.peers: dict[str, bool] = dict(listed.fetchall())

    def peer_query(self, name: str, call: str) -> str:
        """Empty if DuckDB refuses the call. Nested results are counted, as comparing them costs."""
        with suppress(duckdb.Error):
            query = (AGGREGATE if self.peers[name] else SCALAR).format(call)
            value = self.database.execute(query).fetchall()[0][0]
            is_nested = isinstance(value, list | dict | timedelta)
            return query.replace("max", "count", 1) if is_nested else query
        return ""

    def cases(self, language: str, name: str) -> list[Case]:
        """Without a peer only if DuckDB has no such function, or takes other arguments."""
        reason = complaint(MAKERS[language]("", f"SELECT {name}()"))
        if "is not supported" in reason:
            return []
        counts = re.search(r"takes (\d)(?: (?:or|to) (\d))? argument", reason)
        least, most = (int(counts[1]), int(counts[2] or counts[1])) if counts else (0, 9)
        lines = [
            [each for each in line.split("; ") if least <= each.count(", ") + 1 <= most]
            for line in (["k"] if name in SMALL else ARGUMENTS)
        ]
        both = (self.first(language, name, line, has_peer=True) for line in lines)
        alone = (self.first(language, name, line, has_peer=False) for line in lines)
        return [*filter(None, both if name in self.peers else ())] or [
            *islice(filter(None, alone), 1)
        ]

    def first(self, language: str, name: str, line: list[str], has_peer: bool) -> Case | None:
        for arguments in line:
            call = f"{name}({arguments})"
            query = self.peer_query(name, call) if has_peer else ALONE.format(call)
            if not query:
                continue
            case = MAKERS[language](f"{language}/{call}", query)
            if not complaint(case):
                return replace(case, peer=sql_case("", query).peer if has_peer else "")
        return None


def find(wanted: re.Pattern[str]) -> Iterator[Case]:
    """Hive's names are those of SHOW FUNCTIONS. SQL's are among those and DuckDB's."""
    finder = Finder()
    listed = subprocess.check_output(hive("", "SHOW FUNCTIONS").command, text=True).split()
    with shelve.open("functions") as known:  # trials are slow, so what they found is kept
        for language, names in (("function", {*listed, *finder.peers}), ("hive-function", listed)):
            for name in sorted(names):
                if wanted.match(key := f"{language}/{name}"):
                    known[key] = known.get(key) or finder.cases(language, name)
                    yield from (replace(c, command=[TENON, *c.command[1:]]) for c in known[key])
