"""Text functions against Python's, the examples of the reference, and calls that are refused."""

import json
import random
import re

import pytest
from conftest import ROOT, ROUNDS
from expressions import check, select

seeds = pytest.mark.parametrize("seed", range(ROUNDS))


def test_the_examples_in_the_reference(tenon):
    page = (ROOT / "docs" / "functions.md").read_text().partition("## Where DuckDB")[0]
    examples = re.findall(r"^\| `(.+?)` \| (?:`(.+?)`|NULL) \|", page, re.MULTILINE)
    assert len(examples) == page.count("\n| `") > 0
    models = {sql.replace(r"\|", "|"): lambda _, shown=shown: shown for sql, shown in examples}
    check(tenon, "unused", [("x",)], models)


def word(rng, letters, most):
    return "".join(rng.choices(letters, k=rng.randint(1, most)))


def substr(text, start, count):
    first = start - 1 if start >= 0 else len(text) + start
    first, end = sorted([first, first + count])
    return text[max(first, 0) : max(end, 0)]


def split_part(text, separator, number):
    parts = text.split(separator)
    return parts[number - (number > 0)] if 0 < abs(number) <= len(parts) else ""


def padding(text, filler, size):
    return (filler * size)[: max(size - len(text), 0)]


@seeds
def test_text(tenon, seed):
    rng = random.Random(seed)
    letters = "aaB é語😀Ж"
    rows = [
        (word(rng, letters, 9), word(rng, letters, 2), rng.randint(-9, 12), rng.randint(-4, 6))
        for _ in range(2000)
    ]
    models = {
        "length(a)": lambda a, b, n, m: len(a),
        "strlen(a)": lambda a, b, n, m: len(a.encode()),
        "upper(a)": lambda a, b, n, m: a.upper(),
        "lower(a)": lambda a, b, n, m: a.lower(),
        "initcap(a)": lambda a, b, n, m: " ".join(part.capitalize() for part in a.split(" ")),
        "trim(a)": lambda a, b, n, m: a.strip(" "),
        "ltrim(a, b)": lambda a, b, n, m: a.lstrip(b),
        "rtrim(a, b)": lambda a, b, n, m: a.rstrip(b),
        "substr(a, n)": lambda a, b, n, m: substr(a, n, 99),
        "substr(a, n, m)": lambda a, b, n, m: substr(a, n, m),
        "left(a, n)": lambda a, b, n, m: a[:n],
        "right(a, n)": lambda a, b, n, m: a[-n:] if n else "",
        "lpad(a, n, b)": lambda a, b, n, m: padding(a, b, n) + a[: max(n, 0)],
        "rpad(a, n, b)": lambda a, b, n, m: a[: max(n, 0)] + padding(a, b, n),
        "repeat(b, m)": lambda a, b, n, m: b * m,
        "reverse(a)": lambda a, b, n, m: a[::-1],
        "replace(a, b, n)": lambda a, b, n, m: a.replace(b, str(n)),
        "translate(a, 'é語a', b)": lambda a, b, n, m: a.translate(
            {ord(old): b[i : i + 1] for i, old in enumerate("é語a")}
        ),
        "split_part(a, b, m)": lambda a, b, n, m: split_part(a, b, m),
        "strpos(a, b)": lambda a, b, n, m: a.find(b) + 1,
        "locate(b, a)": lambda a, b, n, m: a.find(b) + 1,
        "contains(a, b)": lambda a, b, n, m: b in a,
        "starts_with(a, b)": lambda a, b, n, m: a.startswith(b),
        "ends_with(a, b)": lambda a, b, n, m: a.endswith(b),
        "chr(ascii(a))": lambda a, b, n, m: a[0],
        "a || n * 2": lambda a, b, n, m: f"{a}{n * 2}",
        "concat_ws(b, nullif(n, 1), a)": lambda a, b, n, m: a if n == 1 else f"{n}{b}{a}",
    }
    check(tenon, "a,b,n,m", rows, models)


def like(text, pattern, token=".", flags=0):
    wild = {"%": ".*", "_": "."}
    regex = "".join(wild.get(part, re.escape(part[-1])) for part in re.findall(token, pattern))
    return bool(re.fullmatch(regex, text, flags))


@seeds
def test_like(tenon, seed):
    rng = random.Random(seed)
    tokens = ["a", "a", "é", "É", "%", "%", "%", "_", "!%", "!!"]
    rows = [(word(rng, "aaaéè%!", 7), word(rng, tokens, 5)) for _ in range(4000)]
    models = {
        "a LIKE b": like,
        "a ILIKE b": lambda a, b: like(a, b, flags=re.IGNORECASE),
        "a LIKE b ESCAPE '!'": lambda a, b: like(a, b, "!?."),
    }
    for pattern in ("%", "%%", "", "aa", "aé%", "%éa", "%aé%", "a%é", "%a_"):
        models[f"a LIKE '{pattern}'"] = lambda a, b, pattern=pattern: like(a, pattern)
    check(tenon, "a,b", rows, models)


def test_like_does_not_try_every_way_to_share_out_the_text(tenon):
    assert select(tenon, "v", [("a" * 5000,)], [f"v LIKE '{'%a' * 50}%b'"]) == [["false"]]


def test_a_long_list_needs_little_memory(tenon):
    evens = ",".join(map(str, range(0, 20000, 2)))
    tenon.write({"t.csv": "v\n" + "".join(f"{n}\n" for n in range(3000))})
    query = f"SELECT count(*) FROM 't.csv' WHERE v IN ({evens})"
    assert tenon("sql", query, "--memory", "32M").rows == [["1500"]]


def test_a_long_text_that_a_join_repeats_is_not_copied_all_at_once(tenon):
    numbers = "".join(f"1,{n},{'-' * 300}\n" for n in range(1000))
    tenon.write({"many.csv": f"k,n,filler\n{numbers}", "one.csv": f"k,text\n1,{'x' * 100_000}\n"})
    query = """SELECT sum(n), sum(strlen(text || n)) FROM 'many.csv' JOIN 'one.csv' USING (k)
               WHERE text || n NOT LIKE '%7'"""
    kept = [n for n in range(1000) if n % 10 != 7]
    expected = [str(sum(kept)), str(sum(100_000 + len(str(n)) for n in kept))]
    assert tenon("sql", query, "--memory", "32M").rows == [expected]


def test_nested_fields_in_json_and_in_text(tenon):
    value = {"Name": 'é"', "tags": [1.5, {"x y": True}], "none": None}
    expressions = {
        "v['name']": 'é"',
        "v['tags'][1] * 2": "3.0",
        "v['tags'][-1]": '{"x y":true}',
        "v['tags'][3] IS NULL AND v['none'] IS NULL AND v['name']['x'] IS NULL": "true",
        "get_json_object(v, '$.tags[1].\"x y\"')": "true",
    }
    expected = [list(expressions.values())]
    tenon.write({"t.jsonl": json.dumps({"v": value}) + "\n"})
    assert tenon("sql", f"SELECT {', '.join(expressions)} FROM 't.jsonl'").rows == expected
    assert select(tenon, "v", [(json.dumps(value, indent=1),)], expressions) == expected


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("lower(v, v)", "lower takes 1 argument, not 2"),
        ("substr(v)", "substr takes 2 to 3 arguments, not 1"),
        ("coalesce()", "coalesce takes at least 1 argument, not 0"),
        ("sum(v, v)", "sum takes 1 argument, not 2"),
        ("lenght(v)", "length"),
        ("sum(v::DATE)", "needs a number, but CAST(v AS DATE) is of type DATE"),
        ("year(v + 1)", "needs a date"),
        ("v::DATE > 5", "DATE cannot be compared with BIGINT"),
        ("coalesce(v::DATE, 5)", "does not mix"),
        ("v::DATE::BIGINT", "DATE cannot be cast to BIGINT"),
        ("v::DATE = '31/01/2024'", "'31/01/2024' cannot be read as a date"),
        ("v + 'x'", "'x' cannot be read as a number"),
        ("date_trunc('fortnight', v)", "'fortnight' is not a unit"),
        ("date_trunc(v, v)", "needs a string literal"),
        ("strftime(v, 'yyyy-MM-dd')", "%d/%m/%Y"),
        ("date_format(v, 'YYYY')", "no pattern 'YYYY'"),
        ("strftime(v, '%Y%')", "each % must be followed"),
        ("get_json_object(v, '$.a[*]')", "is not a path"),
        ("json_extract(v, '/a/b')", "write a path like"),
        ("string_agg(v, v)", "needs a string literal"),
        ("repeat('ab', 9223372036854775807)", "limit"),
        ("DATE '2024-01-31' + 9223372036854775807", "outside the range of dates"),
    ],
)
def test_a_wrong_call_is_refused_before_any_row(tenon, expression, words):
    tenon.write({"t.csv": "v\n1\n"})
    result = tenon("sql", f"SELECT {expression} FROM 't.csv'", status=2)
    assert words in result.err
    assert not result.out


@seeds
def test_regular_expressions(tenon, seed):
    rng = random.Random(seed)
    rows = [(word(rng, "aB1é語$.", 12),) for _ in range(3000)]
    models = {
        r"a RLIKE '^a.\d'": lambda a: bool(re.search(r"^a.\d", a)),
        "a NOT REGEXP 'é$'": lambda a: not a.endswith("é"),
        "regexp_full_match(a, 'a|a.+b', 'i')": lambda a: bool(re.fullmatch("a|a.+b", a, re.I)),
        "regexp_extract(a, '(a)|(語.)', 2)": lambda a: (m := re.search("(a)|(語.)", a)) and m[2],
        "regexp_replace(a, '[^a]', '')": lambda a: re.sub("[^a]", "", a, count=1),
        r"regexp_replace(a, '(B)|é', '$\1\\\0!!!', 'g')": lambda a: re.sub(
            "(B)|é", r"$\1\\\g<0>!!!", a
        ),
    }
    check(tenon, "a", rows, models)


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("regexp_matches(a, '(')", 2, "is not a regular expression"),
        ("regexp_matches(a, a)", 2, "a string literal"),
        ("regexp_matches(a, 'a', 'x')", 2, "c, i, s and g"),
        ("regexp_extract(a, '(a)', 2)", 2, "no such group"),
        (r"regexp_replace(a, 'a', '\1')", 2, "no such group"),
        (r"regexp_matches(a, '^(a|aa)+\1$')", 1, "match limit"),
    ],
)
def test_a_pattern_that_cannot_be_used(tenon, call, status, words):
    tenon.write({"t.csv": "a\n" + f"{'a' * 60}!\n" * 5000})
    assert words in tenon("sql", f"SELECT {call} FROM 't.csv'", status=status).err


def test_names_that_only_hive_has_give_its_answers(tenon):
    calls = {
        "add_months(v, 1)": "2024-03-31",
        "add_months(v::DATE - 1, -12)": "2023-02-28",
        "date_sub(v, 1)": "2024-02-28",
        "v::TIMESTAMP + 1": "2024-03-01T13:45:00",
        "from_unixtime(unix_timestamp(v))": "2024-02-29 13:45:00",
        "from_unixtime(0, 'h ''o''''clock''')": "12 o'clock",
        "initcap('a' || chr(10) || 'B-C')": "A\nB-c",
        r"v RLIKE '^\\d{4}-\d'": "true",
    }
    assert select(tenon, "v", [("2024-02-29 13:45:00",)], calls) == [list(calls.values())]


def test_a_blob_as_text(tenon):
    calls = ["v::BLOB::VARCHAR", "v::BLOB || '!'", "octet_length(v::BLOB)"]
    assert select(tenon, "v", [("né",)], calls) == [["né", "né!", "3"]]


def test_text_beside_a_date_is_a_date_and_keeps_its_time(tenon):
    rows = [("2024-01-05",), (None,), ("2024-01-06 10:30",)]
    calls = ["coalesce(v, DATE '2024-02-29')", "if(v IS NULL, DATE '2024-02-29', v) + 1"]
    assert select(tenon, "v", rows, calls) == [
        ["2024-01-05", "2024-01-06"],
        ["2024-02-29", "2024-03-01"],
        ["2024-01-06T10:30:00", "2024-01-07T10:30:00"],
    ]


def test_characters_that_are_not_what_they_seem(tenon):
    rows = [("\u00a0e\u0301a\u3000",)]
    assert select(tenon, "v", rows, ["reverse(trim(v))", "unicode(left(v, 0))"]) == [
        ["ae\u0301", "-1"]
    ]
