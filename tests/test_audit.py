"""--audit and --min-match."""

import json
import random
import re
import unicodedata
from collections import Counter

import pytest
from conftest import MB, TENON, measures_memory
from mock_cluster import SHUFFLED, Cluster
from terminal import Terminal

FILES = {
    "l.csv": "k,a\n004,1\n248,2\n,3\nZürich,4\nBERN,5\nGenva,6\nGenva,7\nÉCOLE,8\n249,9\n",
    "r.csv": "j,b\n4,1\n248,2\n248,3\nZurich,4\nBern,5\nGeneva,6\necole,7\n",
}
JOIN = ["join", "l.csv", "r.csv", "--on=k=j"]


def audit(tenon, *words, **options):
    tenon(*words, "--audit", "--stats=stats.json", **options)
    return tenon.stats()["joins"]


def counts(join):
    return [(join[side]["rows"], join[side]["matched"]) for side in ("left", "right")]


def near(side):
    return {name: found["rows"] for name, found in side["near_misses"].items() if found["rows"]}


def unaccented(text):
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def unpadded(text):
    return str(int(text)) if text.isdigit() else text


def is_one_edit(a, b):
    a, b = sorted([a, b], key=len)
    if not all(any(c.isalpha() for c in text) for text in (a, b)):
        return False
    if len(a) == len(b):
        return sum(x != y for x, y in zip(a, b, strict=True)) == 1
    return any(b[:i] + b[i + 1 :] == a for i in range(len(b)))


def difference(key, others):
    folds = {
        "leading_zeros": unpadded,
        "letter_case": str.casefold,
        "accents": unaccented,
        "several": lambda text: unaccented(unpadded(text).casefold()),
    }
    for name, fold in folds.items():
        if any(list(map(fold, key)) == list(map(fold, other)) for other in others):
            return name
    for other in others:
        unequal = [pair for pair in zip(key, other, strict=True) if pair[0] != pair[1]]
        if len(unequal) == 1 and is_one_edit(*unequal[0]):
            return "one_edit"
    return None


def random_keys(rng, parts):
    def part():
        if rng.random() < 0.3:
            return "0" * rng.randrange(2) + str(rng.randrange(40 // parts**2))
        return "".join(rng.choices("aAéÉe1ß", k=rng.randrange(7 - 2 * parts)))

    return [tuple(part() for _ in range(parts)) for _ in range(rng.randrange(150, 300))]


def write_keys(tenon, seed, parts):
    rng = random.Random(seed)
    sides = [random_keys(rng, parts) for _ in "lr"]
    names = ",".join("xy"[:parts])
    for name, keys in zip(["l.csv", "r.csv"], sides, strict=True):
        tenon.write({name: f"{names},n\n" + "".join(",".join(key) + ",1\n" for key in keys)})
    return sides, names


def check_against_model(join, sides):
    for found, own, other in zip([join["left"], join["right"]], sides, sides[::-1], strict=True):
        partners = Counter(key for key in other if all(key))
        misses = Counter(key for key in own if all(key) and key not in partners)
        assert found["rows"] == len(own)
        assert found["matched"] == sum(key in partners for key in own)
        assert found["null_keys"] == sum(not all(key) for key in own)
        assert found["unmatched"]["rows"] == misses.total()
        heaviest = min(own, key=lambda key: (-partners[key], key))
        assert found["largest_fan_out"] == {"partners": partners[heaviest], "key": list(heaviest)}
        wanted = Counter()
        for key, rows in misses.items():
            wanted[difference(key, partners)] += rows
        del wanted[None]
        assert near(found) == wanted


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_a_model(tenon, seed):
    sides, names = write_keys(tenon, seed, 1 + seed % 2)
    how = ["inner", "left", "full", "semi", "anti", "right"][seed]
    options = {"env": {"TENON_QUOTA": "16K" if seed % 3 else "1G"}}
    [join] = audit(tenon, "join", "l.csv", "r.csv", "--on", names, "--how", how, **options)
    check_against_model(join, sides)
    query = f"SELECT count(*) FROM 'l.csv' l {how} JOIN 'r.csv' r USING ({names}) WHERE l.n = 2"
    [join] = audit(tenon, "sql", query, f"--threads={1 + seed}", **options)
    check_against_model(join, sides)


def test_on_a_cluster(tenon):
    sides, _ = write_keys(tenon, 7, 1)
    cluster = Cluster(tenon)
    cluster.agrees(
        "join", "l.csv", "r.csv", "--on=x", "--audit", conf={**SHUFFLED, "tenon.reducers": 2}
    )
    check_against_model(cluster.stats["joins"][0], sides)
    gate = ["join", "l.csv", "r.csv", "--on=x", "--min-match=99%", *cluster.words({})]
    assert "would match but for" in tenon(*gate, env=cluster.env, status=1).err


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("FROM l JOIN r ON k = j LIMIT 0", [[(9, 1), (7, 2)]]),
        ("FROM l, r WHERE k = j AND a > 5", [[(9, 1), (7, 2)]]),
        ("FROM l LEFT JOIN r ON k = j AND b > 2", [[(9, 1), (7, 1)]]),
        ("FROM (FROM l WHERE a > 5) JOIN r ON a = b", [[(4, 2), (7, 2)]]),
        ("FROM l JOIN r ON k = j JOIN l m ON m.a = b", [[(9, 1), (7, 2)], [(2, 2), (9, 2)]]),
        ("WITH t AS (FROM l JOIN r ON k = j) FROM t UNION ALL FROM t", [[(9, 1), (7, 2)]]),
        ("FROM l JOIN r ON a::INT BETWEEN b + 5 AND b + 6", [[(9, 4), (7, 4)]]),
        ("FROM l JOIN r ON k = j OR a = b", [[(9, 7), (7, 7)]]),
        ("FROM l JOIN r ON levenshtein(k, j) <= 1", [[(9, 5), (7, 4)]]),
        ("FROM l JOIN l m ON l.k IS NOT DISTINCT FROM m.k", [[(9, 9), (9, 9)]]),
        ("FROM l JOIN (SELECT 4 AS n) ON k = n", [[(9, 1), (1, 1)]]),
        ("FROM l CROSS JOIN (FROM r WHERE b > 9)", [[(9, 0), (0, 0)]]),
        ("FROM l ASOF JOIN (SELECT b // 3 + 3 AS t FROM r) ON a >= t", [[(9, 7), (7, 3)]]),
        ("FROM l WHERE k IN (SELECT j FROM r)", []),
    ],
)
def test_joins_are_counted_as_written(tenon, query, wanted):
    tenon.write(FILES)
    assert list(map(counts, audit(tenon, "sql", "-tl=l.csv", "-tr=r.csv", query))) == wanted


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("FROM l JOIN r ON k = j AND a IN (SELECT b FROM r)", "subquery"),
        ("FROM l, LATERAL (FROM r WHERE j = k)", "lateral"),
        ("FROM l WHERE EXISTS (FROM r JOIN r s ON r.j = s.j AND s.j = k)", "query around it"),
        ("FROM l JOIN r ON k::INT = b WHERE a = 2", "Genva|Zürich|BERN|ÉCOLE"),
        ("FROM l, l m, r WHERE l.k = j AND m.k = j", "cross product"),
        (
            "WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT n + 1 FROM t JOIN r ON b = n) FROM t",
            "recursion",
        ),
    ],
)
def test_a_join_that_cannot_be_counted_says_why(tenon, query, reason):
    tenon.write(FILES)
    joins = audit(tenon, "sql", "-tl=l.csv", "-tr=r.csv", query)
    assert re.search(reason, joins[-1]["not_audited"])


def test_a_restart_counts_no_row_twice(tenon):
    tenon.write({"l.csv": "k\n" + '"1,500"\n' * 30_000 + '"2,5"\n', "r.csv": "j\n1.5\n2.5\n"})
    assert counts(audit(tenon, *JOIN, "-oo.csv")[0]) == [(30_001, 30_001), (2, 2)]


def test_a_hot_key_on_both_sides_is_counted_without_its_pairs(tenon):
    tenon.write({"l.csv": "k\n" + "a\n" * 200_000, "r.csv": "j\n" + "a\n" * 200_000})
    [join] = audit(tenon, *JOIN, "--how=anti")
    assert join["left"]["largest_fan_out"] == {"partners": 200_000, "key": ["a"]}


def test_a_join_with_no_key_shows_the_values_that_it_compares(tenon):
    tenon.write(FILES)
    [join] = audit(tenon, "sql", "FROM 'l.csv' JOIN 'r.csv' ON a < b AND k IS NOT NULL")
    assert [found["key"] for found in join["left"]["unmatched"]["examples"]] == [
        ["3"],
        ["7"],
        ["8"],
    ]


def test_pruned_partitions_are_counted(tenon):
    tenon.write({**FILES, "t/d=1/a.csv": "k\n248\n", "t/d=2/a.csv": "k\n4\n5\n"})
    [join] = audit(tenon, "sql", "FROM 't' JOIN 'r.csv' ON k = j WHERE d = 1")
    assert counts(join) == [(3, 2), (7, 3)]


def test_the_advice_mends_what_it_names(tenon):
    tenon.write(FILES)
    query = "SELECT k FROM 'l.csv' JOIN 'r.csv' ON "
    report = " ".join(tenon("sql", query + "k = j", "--audit").err.split())
    advice = re.findall(r"such as '(\w+)' and '\w+';.*? try (.*?)(?= \d would| r:)", report)
    assert [key for key, _ in advice] == ["004", "BERN", "Zürich", "ÉCOLE", "Genva"]
    for key, condition in advice:
        assert [key] in tenon("sql", query + condition).rows
    report = tenon(*JOIN, "--audit").err
    for option, name in [("--numeric", "leading_zeros"), ("--ignore-case", "letter_case")]:
        assert f"try {option}" in report
        [join] = audit(tenon, *JOIN, option)
        assert join["left"]["matched"] == 2
        assert name not in near(join["left"])
    assert "--fuzzy k=j --edits 1" in report
    assert "Genva" in tenon(*JOIN[:3], "--fuzzy", "k=j", "--edits", "1").out


@pytest.mark.parametrize(
    "options",
    [
        "--fuzzy=word --edits=2",
        "--fuzzy=word --edits=1 --on=k",
        "--any=word --any=t",
        "--between=t=t,stop --on=k",
        "--asof=t",
        "--asof=t --on=k --direction=forward",
        "--asof=t --on=k --direction=nearest --within=1",
        "--where=t>stop_2+150",
    ],
)
def test_other_kinds_agree_with_the_pairs_that_they_give(tenon, options):
    rng = random.Random(options)
    for name in ["l.csv", "r.csv"]:
        lines = ["n,k,word,t,stop"]
        for n in range(120):
            word, t = "".join(rng.choices("abcd", k=rng.randrange(7))), rng.randrange(200)
            lines.append(f"{n},{rng.randrange(3)},{word},{t if n % 20 else ''},{t + n % 4}")
        tenon.write({name: "\n".join(lines) + "\n"})
    words = [*JOIN[:3], *options.split(), "--select=n,n_2"]
    pairs = tenon(*words).rows
    [join] = audit(tenon, *words)
    for side, found in enumerate([join["left"], join["right"]]):
        partners = Counter(pair[side] for pair in pairs)
        assert (found["rows"], found["matched"]) == (120, len(partners))
        assert found["largest_fan_out"]["partners"] == max(partners.values())


def test_the_first_input_is_compared_with_each_other(tenon):
    tenon.write(FILES)
    joins = audit(tenon, "join", "-", "r.csv", "l.csv", "--on=k=j=k", stdin=FILES["l.csv"].encode())
    assert list(map(counts, joins)) == [[(9, 1), (7, 2)], [(9, 8), (9, 8)]]


def test_skipped_rows_are_recorded_once(tenon):
    tenon.write({**FILES, "l.csv": "k,a\n248,1\n1,2,3\n"})
    assert counts(audit(tenon, *JOIN, "--rejects=bad.csv", "--read=ignore_errors=true")[0]) == [
        (1, 1),
        (7, 2),
    ]
    assert tenon.read("bad.csv").count("1,2,3") == 1


def test_min_match(tenon):
    tenon.write({"l.csv": "k\n1\n2\n3\n04\n", "r.csv": "j\n1\n2\n3\n4\n", "o.csv": "old\n"})
    failed = tenon(*JOIN, "--min-match=75.0001%", "-o", "o.csv", status=1).err
    assert "only 75% of the rows of l.csv match in r.csv (3 of 4)" in failed
    assert "try --numeric" in failed
    assert tenon.read("o.csv") == "old\n"
    assert tenon(*JOIN, "--min-match=76%", status=1).out == ""
    assert len(tenon(*JOIN, "--min-match=75%").rows) == 3
    assert len(tenon(*JOIN, "--min-match=100%", "--numeric").rows) == 4
    assert len(tenon(*JOIN[:3], "--asof=k=j", "--min-match=100%").rows) == 4
    for typed in ["0.99", "101%", "-1%", "%"]:
        assert "such as 99%" in tenon(*JOIN, f"--min-match={typed}", status=2).err


@pytest.mark.parametrize("width", [50, 200])
def test_the_report_fits_a_terminal(tenon, width):
    tenon.write({**FILES, "r.csv": FILES["r.csv"] + "\x1b[2J,1\n" * 2})
    shown = Terminal(tenon, [TENON, *JOIN, "--audit", "--quiet", "-oo.csv"], width).finish()
    assert "\x1b[2J" not in shown
    assert max(map(len, shown[shown.index("Join 1") :].splitlines())) <= width


@measures_memory
def test_many_misses_keep_to_the_memory_cap(tenon):
    for name, word in [("l.csv", "shop"), ("r.csv", "ship")]:
        tenon.write({name: "k\n" + "".join(f"{word}{n * 7919}\n" for n in range(25_000))})
    result = tenon.measure("tenon join l.csv r.csv --on k --audit --memory 32M --stats stats.json")
    assert near(tenon.stats()["joins"][0]["left"]) == {"one_edit": 25_000}
    assert result.peak_rss < 32 * MB


def test_a_null_in_a_key_differs_from_the_text(tenon):
    query = """FROM (VALUES (NULL), ('NULL')) a(k) JOIN (VALUES ('other')) b(k)
               ON a.k IS NOT DISTINCT FROM b.k"""
    report = tenon("sql", query, "--audit", "--stats=stats.json").err
    assert re.search("such as (NULL, 'NULL'|'NULL', NULL)", report)
    left = json.loads((tenon.folder / "stats.json").read_text())["joins"][0]["left"]
    assert {example["key"][0] for example in left["unmatched"]["examples"]} == {None, "NULL"}
