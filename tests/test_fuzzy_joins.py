"""Any-of joins and fuzzy joins give what a nested loop gives."""

import json
import random
import re
from collections import Counter
from functools import cache
from itertools import pairwise

import duckdb
import pytest
from conftest import TENON
from mock_cluster import MANY, SHUFFLED, Cluster
from terminal import Terminal

KINDS = ["inner", "left", "right", "full", "semi", "anti"]


@cache
def edits(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a):
        above, row = row, [i + 1]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]


@cache
def trigrams(text):
    words = [f"  {word} " for word in re.findall(r"[^\W_]+", text.lower())]
    return {word[i : i + 3] for word in words for i in range(len(word) - 2)}


def similarity(a, b):
    shared = len(trigrams(a) & trigrams(b))
    return shared and shared / len(trigrams(a) | trigrams(b))


def mistype(dice, text, letters):
    for _ in range(dice.randrange(4)):
        at = dice.randint(0, len(text))
        text = text[:at] + dice.choice(["", *letters]) + text[at + dice.randrange(2) :]
    return text


def table(seed, count, letters="abBé語 -", lengths=(0, 1, 2, 3, 5, 8, 12)):
    """Rows of (n, k, p, q, t), some of them repeated. All tables draw on the same stems."""
    dice = random.Random(0)
    stems = ["".join(dice.choices(letters, k=length)) for length in lengths * 3]
    dice.seed(seed)

    def or_null(value):
        return None if dice.random() < 0.1 else value

    rows = [
        (
            n,
            or_null(dice.randrange(3)),
            or_null(dice.randrange(count)),
            or_null(f"q{dice.randrange(count)}"),
            or_null(mistype(dice, dice.choice(stems), letters)),
        )
        for n in range(count)
    ]
    return rows + dice.sample(rows, count // 10)


def as_json(rows, padding=0):
    """Unlike CSV, it keeps an empty text apart from NULL."""
    named = (dict(zip("nkpqt", row, strict=True), pad="x" * padding) for row in rows)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in named)


def equal(a, b, column):
    return a[column] is not None and a[column] == b[column]


def near(a, b, most):
    return None not in (a[4], b[4]) and edits(a[4], b[4]) <= most


def alike(a, b, least):
    return None not in (a[4], b[4]) and similarity(a[4], b[4]) >= least


CONDITIONS = {
    "a.p = b.p OR a.q = b.q": lambda a, b: equal(a, b, 2) or equal(a, b, 3),
    "a.p = b.p OR (b.q = a.q AND a.n < b.n + 0) OR a.n = b.n + 1": lambda a, b: (
        equal(a, b, 2) or (equal(a, b, 3) and a[0] < b[0]) or a[0] == b[0] + 1
    ),
    "a.k = b.k AND (a.p = b.p OR a.q = b.q)": lambda a, b: (
        equal(a, b, 1) and (equal(a, b, 2) or equal(a, b, 3))
    ),
    "a.p = b.p OR levenshtein(a.t, b.t) <= 1": lambda a, b: equal(a, b, 2) or near(a, b, 1),
    "levenshtein(a.t, b.t) <= 2": lambda a, b: near(a, b, 2),
    "1 > levenshtein(b.t, a.t)": lambda a, b: near(a, b, 0),
    "levenshtein(a.t, b.t) = 3": lambda a, b: near(a, b, 3) and not near(a, b, 2),
    "a.k = b.k AND levenshtein(a.t || '', b.t) < 2 AND a.n <> b.n": lambda a, b: (
        equal(a, b, 1) and near(a, b, 1) and a[0] != b[0]
    ),
    "similarity(a.t, b.t) >= 0.6": lambda a, b: alike(a, b, 0.6),
    "a.k = b.k AND similarity(a.t, b.t) > 0.25": lambda a, b: (
        equal(a, b, 1) and alike(a, b, 0.2500001)
    ),
}
ANY, EDITS, TRIGRAMS = (list(CONDITIONS)[i] for i in (0, 4, 8))


def matches(left, right, test):
    return [[j for j, b in enumerate(right) if test(a, b)] for a in left]


def closest(left, right, test):
    """As `--fuzzy` does, it ignores outer spaces."""
    left, right = ([(*row[:4], row[4] and row[4].strip()) for row in t] for t in (left, right))
    found = []
    for a, near_rows in zip(left, matches(left, right, test), strict=True):
        least = min((edits(a[4], right[j][4]) for j in near_rows), default=0)
        found.append([j for j in near_rows if edits(a[4], right[j][4]) == least])
    return found


def joined(left, right, found, kind):
    numbered = [(str(a[0]), own) for a, own in zip(left, found, strict=True)]
    if kind in ("semi", "anti"):
        return Counter((n,) for n, own in numbered if bool(own) == (kind == "semi"))
    rows = [(n, str(right[j][0])) for n, own in numbered for j in own]
    if kind in ("left", "full"):
        rows += [(n, "") for n, own in numbered if not own]
    if kind in ("right", "full"):
        matched = {j for own in found for j in own}
        rows += [("", str(b[0])) for j, b in enumerate(right) if j not in matched]
    return Counter(rows)


def query(kind, condition, padded=False):
    """With `padded`, the right side's rows stay wide through the join."""
    right = "b.n || left(b.pad, 0)" if padded else "b.n"
    columns = "a.n" if kind in ("semi", "anti") else f"a.n, {right}"
    return f"SELECT {columns} FROM 'a.jsonl' a {kind} JOIN 'b.jsonl' b ON {condition}"


def counted(result):
    return Counter(map(tuple, result.rows))


def write(tenon, left, right, padding=0):
    tenon.write({"a.jsonl": as_json(left), "b.jsonl": as_json(right, padding)})
    return left, right


@pytest.mark.parametrize("seed", range(len(CONDITIONS)))
def test_every_kind_agrees_with_a_nested_loop(tenon, seed):
    condition, test = list(CONDITIONS.items())[seed]
    left, right = write(tenon, table(seed, 60 + seed % 2 * 40), table(seed + 100, 80))
    found = matches(left, right, test)
    assert any(found)
    for number, kind in enumerate(KINDS):
        strategy = ["auto", "reduce-side"][(number + seed) % 2]
        flags = ["--threads", 1 + number % 3, "--strategy", strategy]
        result = tenon("sql", query(kind, condition), *flags)
        assert counted(result) == joined(left, right, found, kind), kind


@pytest.mark.parametrize("condition", [ANY, EDITS, TRIGRAMS])
def test_where_and_exists_are_planned_as_joins(tenon, condition):
    left, right = write(tenon, table(1, 50), table(2, 50))
    found = matches(left, right, CONDITIONS[condition])
    exists = f"EXISTS (FROM 'b.jsonl' b WHERE {condition})"
    for kind, text in [
        ("inner", f"SELECT a.n, b.n FROM 'a.jsonl' a, 'b.jsonl' b WHERE {condition}"),
        ("inner", f"SELECT a.n, b.n FROM 'a.jsonl' a, range(1) r, 'b.jsonl' b WHERE {condition}"),
        ("semi", f"SELECT n FROM 'a.jsonl' a WHERE {exists}"),
        ("anti", f"SELECT n FROM 'a.jsonl' a WHERE NOT {exists}"),
        ("semi", f"SELECT n FROM 'a.jsonl' a WHERE n = 'none' OR {exists}"),
    ]:
        assert counted(tenon("sql", text)) == joined(left, right, found, kind), text
        plan = tenon("sql", text, "--explain").out
        assert ("Encode key: q" if condition == ANY else "Fuzzy join") in plan.replace("a.q", "q")


@pytest.mark.parametrize(
    ("count", "lengths", "most"), [(900, (6, 9, 10), 2), (12, (63, 70), 3), (8, (30, 50), 34)]
)
def test_many_texts_long_texts_and_many_edits(tenon, count, lengths, most):
    left, right = table(1, 15, "abcdé", lengths), table(2, count, "abcdé", lengths)
    write(tenon, left, right)
    expected = joined(left, right, matches(left, right, lambda a, b: near(a, b, most)), "inner")
    text = query("inner", f"levenshtein(a.t, b.t) <= {most}")
    assert counted(tenon("sql", text.replace("SELECT", "SELECT /*+ BROADCAST(b) */"))) == expected


def test_long_texts_by_trigrams(tenon):
    letters, lengths = "abcdefghijklmnopqrstuvwxyz ", (100, 250, 270, 400)
    left, right = write(tenon, table(1, 40, letters, lengths), table(2, 40, letters, lengths))
    expected = joined(left, right, matches(left, right, lambda a, b: alike(a, b, 0.95)), "inner")
    assert counted(tenon("sql", query("inner", "similarity(a.t, b.t) >= 0.95"))) == expected


def test_a_right_side_larger_than_memory(tenon):
    left, right = write(tenon, table(1, 40), table(2, 700), padding=30_000)
    flags = ["--memory", "32M", "--stats", "stats.json"]
    for condition in (ANY, EDITS, TRIGRAMS):
        text = query("full", condition, padded=True).replace("SELECT", "SELECT /*+ BROADCAST(b) */")
        expected = joined(left, right, matches(left, right, CONDITIONS[condition]), "full")
        assert counted(tenon("sql", text, *flags)) == expected
        assert tenon.stats()["spilled_bytes"]
    command = ["join", "a.jsonl", "b.jsonl", "--fuzzy", "t", "--how", "full", "--select", "n,n_2"]
    result = tenon(*command, "--where", "pad_2 IS DISTINCT FROM 'y'", *flags)
    assert counted(result) == joined(left, right, closest(left, right, CONDITIONS[EDITS]), "full")
    assert tenon.stats()["spilled_bytes"]


def test_blocks_of_narrow_rows_among_wide_ones_fit(tenon):
    narrow = "".join(f"w{n:06},\n" for n in range(300_000))
    tenon.write(
        {"a.csv": "t\nw000007x\n", "b.csv": "u,pad\n" + narrow + f"z,{'x' * 50_000}\n" * 600}
    )
    result = tenon("join", "a.csv", "b.csv", "--fuzzy", "t=u", "--memory", "32M")
    assert sorted(row[1] for row in result.rows) == ["w000007"]


@pytest.mark.parametrize(
    ("condition", "kind", "conf"),
    [(ANY, "left", SHUFFLED), (EDITS, "left", MANY), (list(CONDITIONS)[9], "full", SHUFFLED)],
)
def test_on_a_cluster(tenon, condition, kind, conf):
    left, right = write(tenon, table(1, 250), table(2, 40))
    expected = joined(left, right, matches(left, right, CONDITIONS[condition]), kind)
    assert counted(Cluster(tenon)("sql", query(kind, condition), conf=conf)) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_the_command(tenon, kind):
    left, right = write(tenon, table(1, 60), table(2, 60))
    columns = "n" if kind in ("semi", "anti") else "n,n_2"
    for flags, found in [
        ("--any p --any q=q", matches(left, right, CONDITIONS[ANY])),
        ("--on k --any p --any q", matches(left, right, list(CONDITIONS.values())[2])),
        ("--any q", matches(left, right, lambda a, b: equal(a, b, 3))),
        ("--fuzzy t", closest(left, right, CONDITIONS[EDITS])),
        (
            "--on k --fuzzy t=t --edits 3",
            closest(left, right, lambda a, b: equal(a, b, 1) and near(a, b, 3)),
        ),
    ]:
        result = tenon(
            "join", "a.jsonl", "b.jsonl", *flags.split(), "--how", kind, "--select", columns
        )
        assert counted(result) == joined(left, right, found, kind), flags
        if kind == "left":
            expected = [str(a[0]) for a, own in zip(left, found, strict=True) for _ in own or [0]]
            assert [row[0] for row in result.rows] == expected, flags


@pytest.mark.parametrize("where", ["v = 'x'", "u = v", "u = v OR t = v", "length(v) = 1"])
def test_where_tests_the_closest_rows(tenon, where):
    tenon.write({"a.csv": "t,u\nLagos,x\nLima,x\n", "b.csv": "t,v\nLagos,yy\nLogos,x\nLimo,x\n"})
    result = tenon("join", "a.csv", "b.csv", "--fuzzy", "t", "--where", where)
    assert result.rows == [["Lima", "x", "Limo", "x"]]


def test_the_summary_shows_no_key_where_there_is_none(tenon):
    tenon.write({"a.csv": "t\nLagos\nOslo\n", "b.csv": "t\nLogos\n"})
    words = [TENON, "join", "a.csv", "b.csv", "--fuzzy", "t", "-o", "out.csv"]
    assert "2 rows, 1 unmatched\n" in Terminal(tenon, words).finish()


def test_the_command_can_ignore_case(tenon):
    tenon.write({"a.csv": "t,u\nOSLO,x\n", "b.csv": "t,u\noslo,y\n"})
    for flags in (["--fuzzy", "t"], ["--any", "t", "--any", "u"]):
        assert tenon("join", "a.csv", "b.csv", *flags).rows == []
        result = tenon("join", "a.csv", "b.csv", *flags, "--ignore-case")
        assert result.rows == [["OSLO", "x", "oslo", "y"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--on t --edits 1", "--edits needs --fuzzy"),
        ("--fuzzy t --edits -1", "from 0 to 254"),
        ("--fuzzy t=nope", "has no column 'nope'"),
        ("--fuzzy t --any t", "not with --any"),
        ("--any t --numeric", "does not go with --numeric"),
    ],
)
def test_bad_options(tenon, flags, message):
    tenon.write({"a.csv": "t\nx\n"})
    assert message in tenon("join", "a.csv", "a.csv", *flags.split(), status=2).err


def test_the_functions(tenon):
    dice = random.Random(1)
    texts = ["".join(dice.choices("abc", k=dice.choice([1, 2, 4, 7, 64, 66]))) for _ in range(600)]
    lines = (f"{a},{dice.choice([b, mistype(dice, a, 'abc') or b])}\n" for a, b in pairwise(texts))
    tenon.write({"t.csv": "x,y\n" + "".join(lines)})
    text = f"SELECT levenshtein(x, y), damerau_levenshtein(x, y) FROM '{tenon.folder}/t.csv'"
    assert tenon("sql", text).rows == [list(map(str, row)) for row in duckdb.sql(text).fetchall()]
    calls = "similarity('word', 'two words'), similarity('É-b', 'b é'), similarity('', '!')"
    (row,) = tenon("sql", f"SELECT {calls}, damerau_levenshtein('é語', '語é')").rows
    assert list(map(float, row)) == [4 / 11, 1, 0, 1]


def test_the_command_ignores_what_keys_ignore(tenon):
    tenon.write({"a.csv": "a\nJos\u00e9\n  Ann \n", "b.csv": "b\nJose\u0301\nJosh\nAnn\n"})
    rows = tenon("join", "a.csv", "b.csv", "--fuzzy=a=b", "--edits=1").rows
    assert rows == [["Jos\u00e9", "Jose\u0301"], ["  Ann ", "Ann"]]
