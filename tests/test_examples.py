"""The library's examples, against the same jobs in Python."""

import gzip
import json
import random
from collections import Counter, defaultdict

import pytest
from conftest import BUILD, ROOT, SANITIZED


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def test_salaries(tenon):
    dice = random.Random(1)
    employees = {str(n): [f"{role}{n}" for role in "nfms"] for n in dice.sample(range(6000), 5000)}
    salaries = [(str(dice.randrange(6000)), dice.randint(-100, 9999)) for _ in range(60000)]
    totals = Counter()
    for key, amount in salaries:
        totals[key] += amount
    tenon.write({"e": table([k, *v] for k, v in employees.items()), "s": table(salaries)})
    tenon.program(["salaries", "e", "s", "out"])
    assert tenon.listing() == ["e", "out", "out/_SUCCESS", "out/part-r-00000", "s"]
    wanted = lines([*employees[key], totals[key]] for key in sorted(employees))
    assert tenon.read("out/part-r-00000") == wanted


def test_salaries_as_a_spreadsheet_saves_them_or_from_a_pipe(tenon):
    tenon.write({"e": '\ufeff7;"Rao, A";B;C;\r\n\r\n'})
    tenon.program(["salaries", "e", "-", "out"], stdin=gzip.compress(b"7 , 10\n7, 5"))
    assert tenon.read("out/part-r-00000") == "Rao, A\tB\tC\t\t15\n"


def test_salaries_says_what_is_wrong(tenon):
    tenon.write(
        {"e": "1,a,b,c,d\n", "bad": "1,5\n1,lots\n", "huge": f"1,{2**62}\n" * 2, "old/x": ""}
    )
    for arguments, words in [
        (["e", "bad", "out"], "bad, line 2: 'lots' is not a number"),
        (["e", "huge", "out"], "key '1': the total is too large"),
        (["e", "absent", "out"], "absent"),
        (["e", "bad", "old"], "old already exists"),
    ]:
        assert words in tenon.program(["salaries", *arguments], status=1).err
    assert tenon.listing() == ["bad", "e", "huge", "old", "old/x"]


def test_temperatures(tenon):
    readings = [(1, -100), (" 1", " -103"), (2, 21), (2, 24), (9, 5)]
    tenon.write(
        {
            "c": "Id,City\n3,Las Vegas\n1,Ulm\n2,New York\n",
            "r": "Date,Id,Temperature\n" + table(("2018-01-01", *row) for row in readings),
        }
    )
    tenon.program(["temperatures", "c", "r", "out"])
    assert tenon.read("out/part-r-00000") == "Ulm\t-101\nNew York\t22\nLas Vegas\t0\ncity-9\t5\n"


def test_wordcount(tenon):
    dice = random.Random(2)
    words = [f"wörd,{int(dice.paretovariate(0.5))}" for _ in range(60000)]
    text = "".join(word + dice.choice([" ", "  ", "\t", "\n", "\r\n\r\n"]) for word in words)
    tenon.write({"a.txt": text, "more/b.gz": gzip.compress(b'"last" "last"')})
    tenon.program(["wordcount", "a.txt", "more", "out"])
    wanted = Counter([*words, '"last"', '"last"'])
    assert tenon.read("out/part-r-00000") == lines(sorted(wanted.items()))


def test_top_claims(tenon):
    dice = random.Random(3)
    states = {f"P{n}": dice.choice(["N", "NY", "Ohio", "Utah"]) for n in range(500)}
    cents = dice.sample(range(10**7), 40000)
    claims = [(f"C{c}", f"P{dice.randrange(500)}", f"{c / 100:.2f}") for c in cents]
    by_state = defaultdict(list)
    for claim, policy, amount in sorted(claims, key=lambda claim: -float(claim[2])):
        by_state[states[policy]].append((states[policy], claim, amount))
    tenon.write(
        {
            "c": "claim,policy,amount\nX,P1,\nY,P1,\nZ,unknown,9e9\n" + table(claims),
            "p": "holder,state,policy\n" + table(("x", s, p) for p, s in states.items()),
        }
    )
    result = tenon.program(["top_claims", "c", "p", "out"])
    wanted = lines(row for state in sorted(by_state) for row in by_state[state][:3])
    assert tenon.read("out/part-r-00000") == wanted
    assert result.err == "claims with no amount: 2\nclaims with no policy: 1\n"


def test_reconcile(tenon):
    new = [{"id": 1, "price": 5}, {"id": 2, "price": 7}, {"id": 4, "price": 1}]
    tenon.write({"old.csv": "id,price\n1,5\n2,6\n3,9\n", "new.json": json.dumps(new)})
    assert tenon.program(["reconcile", "old.csv", "new.json", "out"]).out == "1 unchanged\n"
    parts = [tenon.read(f"out/{name}-r-00000") for name in ("part", "added", "removed")]
    assert parts == ["2\t7\n", "4\t1\n", "3\t9\n"]


@pytest.mark.skipif(SANITIZED, reason="it is built without the sanitizer")
def test_the_guides_first_job(tenon):
    program = (ROOT / "docs/library.md").read_text().split("```c\n")[1].split("```")[0]
    tenon.write(
        {
            "totals.c": program,
            "customers.csv": "id,name\n2,Bo\n1,Ann\n",
            "orders.csv": "customer_id,amount\n1,2.50\n1,4\n",
        }
    )
    library = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltenon"]
    tenon.program(["cc", "-Wall", "-Werror", f"-I{ROOT}/include", "totals.c", *library])
    assert tenon.program(["./a.out"]).out == "1\tAnn\t650\n2\tBo\t0\n"
