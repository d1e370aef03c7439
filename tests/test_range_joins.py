"""As-of joins and range joins, against a nested loop on seeded random inputs."""

import operator
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from conftest import ROUNDS
from mock_cluster import SHUFFLED, Cluster

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
KINDS = ["inner", "left", "right", "full", "semi", "anti"]
ASOF_KINDS = ["inner", "left", "inner", "left", "semi", "anti"]
SPILLING = {"TENON_QUOTA": "1", "TENON_SPLIT_SIZE": "256"}
RUNS = [
    (["--threads", "1"], {}),
    (["--threads", "3"], {"TENON_SPLIT_SIZE": "256"}),
    (["--threads", "2", "--strategy", "reduce-side"], {}),
    (["--threads", "1"], SPILLING),
    (["--threads", "4"], SPILLING),
]
START = datetime(2024, 2, 27)


def spell_moment(moment, rng):
    hours = rng.choice([0, 0, 0, 2])
    zone = "+02:00" if hours else rng.choice(["", "Z"])
    return (moment + timedelta(hours=hours)).isoformat(rng.choice("T ")) + zone


# Each spells the nth of its values, in order. The long ones tie in their abbreviated keys.
DOMAINS = {
    "integers": lambda n, rng: str(n * 7 - 100),
    "decimals": lambda n, rng: f"{Decimal(n - 20) / 8:.{rng.choice([3, 4])}f}",
    "long numbers": lambda n, rng: str(10**30 + n),
    "dates": lambda n, rng: str((START + timedelta(days=n)).date()),
    "moments": lambda n, rng: spell_moment(START + timedelta(hours=6 * n), rng),
    "nanoseconds": lambda n, rng: f"2024-01-01 10:00:00.{n * 250:09}",
    "words": lambda n, rng: f"w{n:05}",
    "long words": lambda n, rng: f"one long prefix {n:05}",
    "mixed": lambda n, rng: str(n) if n < 30 else f"w{n:05}",
}
UNITS = {"integers": (7, ""), "long numbers": (1, ""), "dates": (1, "d"), "moments": (6, "h")}
UNITS |= {"decimals": (0.125, ""), "nanoseconds": (250, "ns")}


class Trial:
    """Rows are (id, key, x, y). The filler makes the second input outgrow a small reservation."""

    def __init__(self, tenon, seed, domains=DOMAINS, sizes=(0, 5, 60, 200, 200), filler=2000):
        self.random = rng = random.Random(seed)
        self.domain = rng.choice(list(domains))
        self.is_keyed = rng.random() < 0.5
        self.span = rng.choice([8, 60, 400])
        self.left, self.right = self.rows(rng.choice(sizes[1:])), self.rows(rng.choice(sizes))
        filler = "z" * rng.choice([0, filler, filler])
        tenon.write(
            {
                "l.csv": self.text("a,k,p,q,f", self.left, filler),
                "r.csv": self.text("b,k,x,y,g", self.right, filler),
            }
        )

    def rows(self, count):
        rng = self.random

        def row(number):
            low = rng.randrange(self.span)
            high = low + rng.choice([-1, 0, 1, 2, 5, 5, rng.randrange(self.span)])
            cells = [rng.choice([1] * 12 + [2, 3, 4]), low, max(high, 0)]
            return (str(number), *(None if rng.random() < 0.05 else cell for cell in cells))

        return [row(number) for number in range(count)]

    def text(self, header, rows, filler):
        def spell(n):
            return "" if n is None else DOMAINS[self.domain](n, self.random)

        lines = (f"{a},{k or ''},{spell(x)},{spell(y)},{filler}" for a, k, x, y in rows)
        return "\n".join([header, *lines, ""])

    def candidates(self, row):
        return [r for r in self.right if not self.is_keyed or (row[1] and row[1] == r[1])]

    def join(self, kind, passes):
        pairs = [(a[0], b[0]) for a in self.left for b in self.candidates(a) if passes(a, b)]
        matched = [{pair[side] for pair in pairs} for side in (0, 1)]
        lone = [(a[0], "") for a in self.left if a[0] not in matched[0]]
        if kind in ("semi", "anti"):
            return sorted((a,) for a in (matched[0] if kind == "semi" else dict(lone)))
        pairs += lone * (kind in ("left", "full"))
        if kind in ("right", "full"):
            pairs += [("", b[0]) for b in self.right if b[0] not in matched[1]]
        return sorted(pairs)

    def asof(self, kind, comparison, within=None):
        """`comparison` is None for the nearest row."""

        def rank(a, b):
            order = int(b[0]) if comparison in ("<", "<=") else -int(b[0])
            return abs(a[2] - b[2]), b[2] > a[2], order

        pairs = []
        for a in self.left:
            rows = [
                b
                for b in self.candidates(a)
                if None not in (a[2], b[2])
                and (not comparison or COMPARE[comparison](a[2], b[2]))
                and (within is None or abs(a[2] - b[2]) <= within)
            ]
            if kind in ("semi", "anti"):
                pairs += [a[:1]] * (bool(rows) == (kind == "semi"))
            elif rows or kind == "left":
                pairs.append((a[0], min(rows, key=lambda b, a=a: rank(a, b))[0] if rows else ""))
        return sorted(pairs)

    def range_query(self, kind):
        rng = self.random
        columns = {"p": 2, "q": 3, "x": 2, "y": 3}
        shapes = [[("p", ">", "x"), ("p", "<", "y")], [("p", "<", "y"), ("q", ">", "x")]]
        shapes += [[("p", "<", "x"), ("q", ">", "x")]]
        anything = [(rng.choice("pq"), rng.choice("<>"), rng.choice("xy")) for _ in range(3)]
        shape = rng.choice([*shapes, anything[:1], anything[:2], anything])
        tests = [(a, sign + rng.choice(["", "="]), b) for a, sign, b in shape]
        has_residual = rng.random() < 0.3

        def passes(a, b):
            values = [(a[columns[x]], sign, b[columns[y]]) for x, sign, y in tests]
            return all(None not in (x, y) and COMPARE[sign](x, y) for x, sign, y in values) and (
                not has_residual or (int(a[0]) + int(b[0])) % 5 == 0
            )

        on = [" ".join(test) for test in tests] + ["l.k = r.k"] * self.is_keyed
        on = " AND ".join(on + ["(a + b) % 5 = 0"] * has_residual)
        select = "a, f" if kind in ("semi", "anti") else "a, b, f, g"
        query = f"SELECT {select} FROM 'l.csv' l {kind} JOIN 'r.csv' r ON {on}"
        if rng.random() < 0.5 and kind in ("semi", "anti"):
            exists = "NOT " * (kind == "anti") + f"EXISTS (FROM 'r.csv' r WHERE {on})"
            query = f"SELECT a, f FROM 'l.csv' l WHERE {exists}"
        elif rng.random() < 0.5 and kind == "inner":
            query = f"SELECT {select} FROM 'l.csv' l, 'r.csv' r WHERE {on}"
        return query, self.join(kind, passes)

    def asof_query(self):
        kind, sign = self.random.choice(ASOF_KINDS), self.random.choice(list(COMPARE))
        on = f"p {sign} x" + " AND l.k = r.k" * self.is_keyed
        select = "a, f" if kind in ("semi", "anti") else "a, b, f, g"
        query = f"SELECT {select} FROM 'l.csv' l ASOF {kind} JOIN 'r.csv' r ON {on}"
        return query, self.asof(kind, sign)

    def command(self, kind, *words):
        select = "a,f" if kind in ("semi", "anti") else "a,b,f,g"
        on = ["--on", "k"] * self.is_keyed
        return ["join", "l.csv", "r.csv", "--how", kind, "--select", select, *on, *words]


def ids(result):
    return sorted(tuple(row[: len(row) // 2]) for row in result.rows)


def check(tenon, words, expected):
    for options, env in RUNS:
        assert ids(tenon(*words, *options, env=env)) == expected, (words, options, env)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_inequalities(tenon, kind, seed):
    query, expected = Trial(tenon, f"{kind} {seed}", sizes=(0, 5, 60, 120)).range_query(kind)
    check(tenon, ["sql", query], expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_between(tenon, kind, seed):
    trial = Trial(tenon, f"between {kind} {seed}")
    expected = trial.join(kind, lambda a, b: None not in (a[2], *b[2:]) and b[2] <= a[2] <= b[3])
    check(tenon, trial.command(kind, "--between", "p=x,y"), expected)


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_asof_in_sql(tenon, seed):
    query, expected = Trial(tenon, f"asof {seed}").asof_query()
    check(tenon, ["sql", query], expected)


@pytest.mark.parametrize("direction", ["backward", "forward", "nearest"])
@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_asof_in_the_command(tenon, direction, seed):
    trial = Trial(tenon, f"{direction} {seed}", UNITS)
    kind, within = trial.random.choice(ASOF_KINDS), trial.random.choice([None, 0, 2])
    words = trial.command(kind, "--asof", "p=x", "--direction", direction)
    if within is not None:
        step, unit = UNITS[trial.domain]
        words += ["--within", f"{within * step}{unit}"]
    sign = {"backward": ">=", "forward": "<="}.get(direction)
    check(tenon, words, trial.asof(kind, sign, within))


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("kind", ["inner", "full", "anti", "asof"])
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_on_a_cluster(tenon, kind, is_shuffled, seed):
    cluster = Cluster(tenon)
    trial = Trial(tenon, f"cluster {kind} {seed}", sizes=(60, 60), filler=0)
    query, expected = trial.asof_query() if kind == "asof" else trial.range_query(kind)
    assert ids(cluster("sql", query, **({"conf": SHUFFLED} if is_shuffled else {}))) == expected


TIMES = {"l.csv": "k,t\na,5\na,19\nb,1\n", "r.csv": "k,t,v\na,2,x\na,10,y\na,20,z\nb,3,w\n"}
ASOF = "'l.csv' l ASOF LEFT JOIN {} r ON l.k = r.k AND l.t >= r.t"
BY_TIME = "FROM " + ASOF.format("'r.csv'")
FILTERED = "(FROM 'r.csv' WHERE {})"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"SELECT l.t, v {BY_TIME} WHERE v = 'x'", "5,x"),
        (f"SELECT l.t, v {BY_TIME} WHERE r.t < 5", "5,x"),
        (f"SELECT l.t, v {BY_TIME} AND v <> 'y'", "1, 19,x 5,x"),
        (f"SELECT l.t, v {BY_TIME} AND l.t - r.t <= 3", "1, 19, 5,x"),
        (f"SELECT l.t, v FROM {ASOF.format(FILTERED.format('t + 1 <> 11'))}", "1, 19,x 5,x"),
        (f"SELECT v, count(*), sum(l.t) {BY_TIME} GROUP BY v", ",1,1 x,1,5 y,1,19"),
        (f"SELECT l.t, s.t {BY_TIME} JOIN 'r.csv' s ON s.v = r.v AND s.t < 5", "5,2"),
        (f"SELECT l.t, s.v {BY_TIME} ASOF JOIN 'r.csv' s ON s.k = l.k AND r.t < s.t", "19,z 5,y"),
        ("FROM 'l.csv' ASOF JOIN 'r.csv' USING (k, t)", "a,19,y a,5,x"),
        (
            "SELECT l.t, v FROM 'l.csv' l ASOF JOIN 'r.csv' r ON coalesce(r.t, 0) + 1 < l.t",
            "19,y 5,w",
        ),
        (
            "WITH q AS (SELECT t, max(v) v FROM 'r.csv' GROUP BY t) "
            "SELECT a.v, b.v FROM q a ASOF JOIN q b ON a.t > b.t",
            "w,x y,w z,y",
        ),
        (
            f"SELECT o.v, (SELECT max(r.t) FROM {ASOF.format(FILTERED.format('v <> o.v'))}) "
            "FROM 'r.csv' o",
            "w,10 x,10 y,2 z,10",
        ),
    ],
)
def test_no_rewrite_changes_which_row_is_closest(tenon, query, expected):
    tenon.write(TIMES)
    assert sorted(",".join(row) for row in tenon("sql", query).rows) == expected.split()


def test_asof_refuses_a_condition_that_a_farther_row_might_pass(tenon):
    tenon.write(TIMES)
    assert "in WHERE" in tenon("sql", f"SELECT v {BY_TIME} AND l.t - r.t > 5", status=2).err
    assert tenon("sql", f"SELECT v {BY_TIME} WHERE l.t - r.t > 5").out == "v\ny\n"


@pytest.mark.parametrize("time", ["{}", "{}::TIMESTAMP"])
def test_a_tolerance_for_times_in_sql(tenon, time):
    tenon.write({"l.csv": "a\n2024-01-01 10:03:00\n2024-01-01 10:09:00\n"})
    tenon.write({"r.csv": "b,v\n2024-01-01 10:00:00,x\n"})
    a, b = time.format("a"), time.format("b")
    query = f"SELECT count(*), count(v) FROM 'l.csv' ASOF LEFT JOIN 'r.csv' ON {a} >= {b} AND "
    assert tenon("sql", f"{query} {a} - {b} <= INTERVAL 5 MINUTE").rows == [["2", "1"]]
    tenon("sql", f"{query} {b} - {a} <= INTERVAL '-5' MINUTE", status=2)


def test_only_counts_that_are_known_are_reported(tenon):
    tenon.write(TIMES)

    def counts(words):
        tenon("join", "l.csv", "r.csv", *words.split(), "--stats", "stats.json")
        return [side.get("unmatched") for side in tenon.stats()["inputs"]]

    assert counts("--on k --asof t") == [1, None]
    assert counts("--on t --between k=k,v --validate m:1") == [None, None]


def lines(header, rows):
    return "\n".join([header, *map(str, rows), ""])


def ranges_of(values):
    return lines("x,y", (f"{x},{y}" for x, y in zip(values, values[2:], strict=False)))


REALS = ["-inf", "-1e300", "-0.5", "-1e-300", "0", "1e-300", "0.1", "0.30000000000000004"]
REALS += ["0.3000000000000001", "1", "1e17", "1e300", "inf", "nan"]
NUMBERS = [str(n) for n in range(20)]
EUROPEAN = [f'"{n}.000,5"' for n in range(1, 20)]
DAYS = [f"{n:02}/01/2024" for n in range(1, 20)]
IN_RANGE = "p >= x AND p < y"


@pytest.mark.parametrize(
    ("points", "bounds", "on", "fails"),
    [
        (REALS, REALS, "p::DOUBLE >= x::DOUBLE AND p::DOUBLE < y::DOUBLE", False),
        (REALS[:-1], REALS[:-1], IN_RANGE, False),
        (REALS[2:3] + REALS[4:5] + REALS[6:10], REALS, "p::DECIMAL(38, 20) >= x::DOUBLE", False),
        (NUMBERS, NUMBERS, "p::VARCHAR >= x::VARCHAR AND p::VARCHAR < y::VARCHAR", False),
        (NUMBERS, NUMBERS, "p BETWEEN x - 2 AND x + 0.5", False),
        (["1500", "2000.5", "7000"], EUROPEAN, IN_RANGE, False),
        (["2024-01-05", "2024-01-09 10:00:00"], DAYS, IN_RANGE, False),
        (["2024-01-05", "2024-01-09 10:00:00"], DAYS, "p::TIMESTAMP >= x AND p < y::DATE", False),
        ([*NUMBERS, "unknown"], NUMBERS, IN_RANGE, False),
        ([*NUMBERS, "NA"], NUMBERS, IN_RANGE, True),
        (NUMBERS, [*NUMBERS, "NA"], IN_RANGE, True),
        (NUMBERS[:5], [*NUMBERS, "junk"], "p >= x AND p < y + 0", False),
        (NUMBERS, [*NUMBERS, "junk"], "p >= x AND p < y + 0", True),
        (["02134-1234"], NUMBERS, "p <= x", True),
    ],
)
def test_values_mean_what_they_do_in_a_nested_loop(tenon, points, bounds, on, fails):
    tenon.write({"l.csv": lines("p", points), "r.csv": ranges_of(bounds)})
    query = f"FROM 'l.csv' LEFT JOIN 'r.csv' ON {on}"
    assert "Range join" in tenon("sql", query, "--explain").out
    searched = tenon("sql", query, status=int(fails))
    tried = tenon("sql", query, status=int(fails), env={"TENON_OPTIMIZER": "off"})
    assert fails or (sorted(searched.rows) == sorted(tried.rows) and any(r[1] for r in tried.rows))


N = 200_000
POINTS = f"(SELECT range AS p, 1 AS k FROM range({N})) l"
FEWER = f"(SELECT range AS p, 1 AS k FROM range({N // 2})) l"
WIDE = f"(SELECT range AS x, if(range = 0, {N}, range) AS y, 1 AS k FROM range({N})) r"
NESTED = f"(SELECT range - {N} AS x, if(range = 0, {N}, -range) AS y, 1 AS k FROM range({N})) r"


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (f"{POINTS} JOIN {WIDE} ON p BETWEEN x AND y", 2 * N - 1),
        (f"{POINTS} FULL JOIN {WIDE} ON l.k = r.k AND p BETWEEN x AND y", 2 * N - 1),
        (f"{POINTS} JOIN {NESTED} ON p BETWEEN x AND y", N),
        (f"{POINTS} SEMI JOIN {WIDE} ON p > x", N - 1),
        (f"/*+ STREAMTABLE(r) */ {POINTS} ANTI JOIN {WIDE} ON l.k = r.k AND p > x", 1),
        (f"{FEWER} SEMI JOIN {WIDE} ON l.k = r.k AND p > x AND p - {N} < y", N // 2 - 1),
        (f"{POINTS} ASOF JOIN {WIDE} ON p > x", N - 1),
        (f"{POINTS}, {WIDE}, range({N}) t(q) WHERE p BETWEEN x AND x + 1 AND q = x", 2 * N - 1),
    ],
)
def test_a_wide_range_or_a_hot_key_does_not_try_every_pair(tenon, rows, count):
    """Each has 20 billion pairs or more, which would outlast the limit on a run."""
    hint, _, rows = rows.rpartition("*/")
    query = f"SELECT {hint and hint + '*/'} count(*) FROM {rows}"
    assert tenon("sql", query).rows == [[str(count)]]
    spilled = tenon("sql", query, "--stats", "stats.json", env={"TENON_QUOTA": "4000000"})
    assert spilled.rows == [[str(count)]]
    assert tenon.stats()["spilled_bytes"] > 0


@pytest.mark.parametrize(
    "rows",
    [
        "'l.csv' JOIN 'r.csv' ON p BETWEEN x AND y",
        "'l.csv', 'r.csv' WHERE p BETWEEN x AND y",
        "'l.csv', 'r.csv', 'l.csv' m(q) WHERE p BETWEEN x AND y AND q = p",
        "'l.csv', 'r.csv' r, 'r.csv' s(u, v) WHERE p BETWEEN x AND y AND p >= u AND p < u + 1",
        "(FROM 'l.csv', 'r.csv') WHERE p BETWEEN x AND y",
        "(SELECT p, x, y, p + 1 AS q FROM 'l.csv', 'r.csv') WHERE p BETWEEN x AND y",
        "'l.csv' CROSS JOIN 'r.csv' WHERE p BETWEEN x AND y AND p IN (SELECT x FROM 'r.csv')",
        "'l.csv' WHERE EXISTS (FROM 'r.csv' WHERE p BETWEEN x AND y)",
        "'l.csv' WHERE p = 0 OR EXISTS (FROM 'r.csv' WHERE p BETWEEN x AND y)",
        "'l.csv' WHERE (SELECT count(*) FROM 'r.csv' WHERE p BETWEEN x AND y) = 1",
    ],
)
def test_the_planner_finds_ranges_of_untyped_text(tenon, rows):
    ranges = (f"{n},{n}.5" for n in range(1, 3000))
    tenon.write({"l.csv": lines("p", range(1, 3000)), "r.csv": lines("x,y", ranges)})
    plan = tenon("sql", f"SELECT count(*) FROM {rows}", "--explain").out
    assert "Range join" in plan
    assert "every pair" not in plan
    assert tenon("sql", f"SELECT count(*) FROM {rows}").rows == [["2999"]]


def test_a_later_join_can_drop_a_pair_that_would_fault(tenon):
    ranges = [*(f"{n},{n},{n}" for n in range(100)), "0,junk,-1"]
    tenon.write({"l.csv": lines("p", range(100)), "r.csv": lines("x,y,k", ranges)})
    query = "SELECT count(*) FROM 'l.csv', 'r.csv', range(5000) t(n) WHERE p >= x AND p <= y + 0"
    assert tenon("sql", query + " AND k = n // 50").rows == [["5000"]]
    assert "junk" in tenon("sql", query + " AND k = n // 50 - 1", status=1).err


def test_where_alone_makes_a_range_join(tenon):
    tenon.write(TIMES)
    assert "Range join" in tenon("join", "l.csv", "r.csv", "--where", "t < t_2", "--explain").out


def test_explain_counts_the_pairs_that_must_be_tried(tenon):
    query = "FROM range(3000) a(x), range(2000) b(y) WHERE x * y = 7"
    assert "tries every pair: about 6,000,000" in tenon("sql", query, "--explain").out
    assert "every pair" not in tenon("sql", query + " AND x < y", "--explain").out


def test_a_small_outer_join_keeps_its_order_and_counts_misses(tenon):
    tenon.write({"l.csv": "p\n7\n1\n9\n3\n", "r.csv": "x,y\n1,3\n20,30\n"})
    words = ["--between", "p=x,y", "--how", "full", "--stats", "stats.json"]
    out = tenon("join", "l.csv", "r.csv", *words).out
    assert out == "p,x,y\n7,,\n1,1,3\n9,,\n3,1,3\n,20,30\n"
    assert [side["unmatched"] for side in tenon.stats()["inputs"]] == [2, 1]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--on k --where t_2>10 --how left", "k,t,t_2,v a,5,20,z a,19,20,z"),
        ("--on k --suffix _r --where t+1=t_r --select t,t_r", "t,t_r 19,20"),
        ("--where t>t_2+10 --select t,v", "t,v 19,x 19,w"),
        ("--on k --how semi --where t>5", "k,t a,19"),
        ("--on k --asof t --indicator in --how left --select t", "t,in 5,1+2 19,1+2 1,1"),
        ("--on k --asof t --where v='x' --select t", "t 5"),
    ],
)
def test_where_and_suffix(tenon, words, expected):
    tenon.write(TIMES)
    assert tenon("join", "l.csv", "r.csv", *words.split()).out.split() == expected.split()


def test_nested_fields_as_keys(tenon):
    events = '{"n":1,"user":{"id":7,"at":3}}\n{"n":2,"user":{"id":8,"at":9}}\n'
    tenon.write({"e.jsonl": events, "u.csv": "id,low,high\n7,1,5\n8,1,5\n"})
    words = ["join", "e.jsonl", "u.csv", "--select", "n,low", "--on"]
    assert tenon(*words, "user.id=id").out == "n,low\n1,1\n2,1\n"
    assert tenon(*words, "user.id=id", "--between", "user.at=low,high").out == "n,low\n1,1\n"
    assert "idd" in tenon(*words, "user.idd=id", status=None).err


@pytest.mark.parametrize(
    ("wrong", "message", "right"),
    [
        ("--asof t --within 5", "needs a unit", "--asof t --within 5m"),
        ("--asof n --within 5m", "no unit", "--asof n --within 5"),
        ("--asof t --within soon", "such as", "--asof t --within 2h"),
        ("--on n --within 5m", "needs --asof", "--asof t --within 5m"),
        ("--asof t --how full", "--how left", "--asof t --how left"),
        ("--between n=n", "address=low,high", "--between n=n,n"),
        ("--asof t --validate m:1", "--on", "--asof t --validate m:1 --on n"),
        ("--where n=n_2 --how left", "needs a key", "--on n --how left"),
    ],
)
def test_the_advice_of_an_error_works(tenon, wrong, message, right):
    tenon.write({"l.csv": "t,n\n2024-01-01 10:03,4\n", "r.csv": "t,n,v\n2024-01-01 10:00,4,x\n"})
    words = ["join", "l.csv", "r.csv", "--select", "v"]
    refused = tenon(*words, *wrong.split(), status=None)
    assert refused.status
    assert message in refused.err
    assert tenon(*words, *right.split()).out == "v\nx\n"


@pytest.mark.parametrize(
    "join",
    [
        "LEFT JOIN 'p.csv' p ON o.id BETWEEN p.id AND p.id + 1",
        "ASOF JOIN 'p.csv' p ON o.id >= p.id",
        "ANTI JOIN 'p.csv' p ON levenshtein('person ' || o.id, name) <= 0",
    ],
)
def test_a_cluster_divides_a_join_that_has_no_key(tenon, join):
    cluster = Cluster(tenon)
    query = f"FROM 'o.csv' o {join}"
    cluster.agrees("sql", query, conf=SHUFFLED)
    assert cluster.shapes == [(True, 3)]
    cluster.counts_agree("rows")
    assert "read by every task" in cluster("sql", query, "--explain", conf=SHUFFLED).out


def test_a_split_by_value_marks_each_range_once(tenon):
    """Some ranges hold nothing, some span the pieces, and some have no end or another key."""
    rng = random.Random(3)
    points = [(rng.choice([1] * 30 + [2]), rng.randrange(60000)) for _ in range(20000)]
    ranges = [
        (rng.choice([1] * 30 + [2, 3]), n * 3, n * 3 + rng.randrange(5)) for n in range(20000)
    ]
    ranges += [(1, 100, 30000), (1, 70000, 80000), (1, 5, "")]
    files = {"l.csv": ("k,p", points), "r.csv": ("k,x,y", ranges)}
    tenon.write(
        {
            name: lines(head, (",".join(map(str, r)) for r in rows))
            for name, (head, rows) in files.items()
        }
    )
    words = [
        "join",
        "l.csv",
        "r.csv",
        "--on=k",
        "--between=p=x,y",
        "--how=full",
        "--stats=stats.json",
    ]
    results = []
    for env in ({}, {"TENON_QUOTA": "1000000"}):
        rows = sorted(tenon(*words, "--threads=1", env=env).rows)
        results.append((rows, [side["unmatched"] for side in tenon.stats()["inputs"]]))
    assert results[0] == results[1]
    assert all(results[0][1])
    assert tenon.stats()["spilled_bytes"]
