"""Patterns on which backtracking would not finish, and patterns that are large or many."""

import random
import re

import pytest

HOSTILE = "a" * 5000 + "!aab"


@pytest.mark.parametrize(
    ("call", "wanted"),
    [
        ("regexp_matches(s, '^(a|aa)+$')", "false"),
        ("regexp_matches(s, 'a.*a.*a.*a.*[xy]')", "false"),
        ("regexp_full_match(s, '(a*)*b|(.*)')", "true"),
        ("regexp_extract(s, '(a|aa)+(b)', 1)", "a"),
        ("regexp_extract(s, '^(a+)+c|!(.*)', 2)", "aab"),
        (r"right(regexp_replace(s, '(a+)+b', '<\1>', 'g'), 6)", "a!<aa>"),
        ("regexp_extract_all(s, '(a*)*b')[1]", "aab"),
        ("length(string_split_regex(s, '(a+)+b')[1])", "5001"),
    ],
)
def test_sql_needs_no_backtracking(tenon, call, wanted):
    tenon.write({"t.csv": "s\n" + f"{HOSTILE}\n" * 20})
    assert tenon("sql", f"SELECT DISTINCT {call} AS x FROM 't.csv'").out == f"x\n{wanted}\n"


def test_hive_needs_no_backtracking(tenon):
    tenon.write({"t/rows": f"{HOSTILE},(a+)+b\n"})
    script = r"""
        CREATE EXTERNAL TABLE t (s STRING, p STRING)
            ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:t}';
        SELECT s RLIKE '^([a-z&&[^b]]|aa)+$', regexp_extract(s, p, 1), length(split(s, p)[0]),
               substr(regexp_replace(s, '(a+)+b', '<$1>'), -6) FROM t;
        CREATE EXTERNAL TABLE r (x STRING, y STRING)
            ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
            WITH SERDEPROPERTIES ('input.regex' = '(a+)+c|.*!(\\w+),.*') LOCATION '${hivevar:t}';
        SELECT * FROM r"""
    done = tenon("hive", "-e", script, "--hivevar", f"t={tenon.folder / 't'}")
    assert done.out == "false\taa\t5001\ta!<aa>\nNULL\taab\n"


def test_pig_needs_no_backtracking(tenon):
    tenon.write({"t.txt": f"{HOSTILE}\n"})
    script = """t = LOAD 't.txt' AS (s:chararray);
        u = FILTER t BY NOT s MATCHES '(a|aa)+';
        v = FOREACH u GENERATE REGEX_EXTRACT(s, '(a+)+b', 1);
        DUMP v;"""
    assert tenon("pig", "-e", script).out == "(aa)\n"


@pytest.mark.parametrize(
    ("letters", "count"), [("abcdefgh", 2000), ("abcdefgh", 9000), ("aé語бвгд", 500)]
)
def test_a_pattern_of_many_words(tenon, letters, count):
    dice = random.Random(count)
    words = ["".join(dice.choices(letters, k=dice.randint(5, 7))) for _ in range(count)]
    texts = ["".join(dice.choices(letters + " ", k=30)).strip() for _ in range(200)]
    pattern = f"({'|'.join(words)})(.?)"
    tenon.write({"t.csv": "s\n" + "".join(f"{text}\n" for text in texts)})
    query = rf"SELECT regexp_replace(s, '{pattern}', '\2<\1>', 'g') AS x FROM 't.csv'"
    wanted = [re.sub(pattern, r"\2<\1>", text) for text in texts]
    assert wanted != texts
    assert tenon("sql", query, "--memory", "32M").out.splitlines()[1:] == wanted


def test_hundreds_of_patterns_fit_in_little_memory(tenon):
    dice = random.Random(1)
    texts = ["".join(dice.choices("ab", k=60)) for _ in range(100)]
    patterns = [f"a[ab]{{{10 + n % 20}}}b.*a{{{n // 20 + 1}}}$" for n in range(200)]
    tenon.write({"t.csv": "s\n" + "".join(f"{text}\n" for text in texts)})
    counts = ", ".join(f"count_if(regexp_matches(s, '{pattern}'))" for pattern in patterns)
    found = tenon("sql", f"SELECT {counts} FROM 't.csv'", "--memory", "32M").out.splitlines()[1]
    assert found == ",".join(str(sum(bool(re.search(p, t)) for t in texts)) for p in patterns)
