"""Runtime filters skip work, and change no result, error or warning."""

import json
import random

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from beside_duckdb import Pair
from mock_cluster import Cluster

OFF = {"TENON_NO_RUNTIME_FILTERS": "1"}
FACTS = 20_000


def same_without_filters(tenon, query, *options, status=0):
    """Runs the query with and without runtime filters, and gives the first result."""
    on = tenon("sql", query, "--threads=1", *options, status=status)
    off = tenon("sql", query, "--threads=1", *options, status=status, env=OFF)
    assert sorted(on.out.splitlines()) == sorted(off.out.splitlines())
    assert on.err == off.err
    return on


def write_star(tenon, late=""):
    """Facts that refer to a large and a small dimension. `late` is the facts' last line."""
    facts = "".join(f"{n % 1000},{n % 50},{n}.25,note {n}\n" for n in range(FACTS))
    tenon.write(
        {
            "f.csv": "k,j,amount,note\n" + facts + late,
            "d.csv": "k,name\n" + "".join(f"{n},n{n}\n" for n in range(1000)),
            "e.csv": "j,kind\n" + "".join(f"{n},e{n}\n" for n in range(50)),
        }
    )


TABLES = [f"--table={name}={name}.csv" for name in "fde"]


@pytest.mark.parametrize("ending", ["parquet", "orc"])
@pytest.mark.parametrize("key", [int, "{:06}k".format])
def test_zones_without_a_build_key_are_skipped(tenon, ending, key):
    facts = pa.table({"k": [key(n) for n in range(FACTS)], "v": list(range(FACTS))})
    if ending == "parquet":
        pyarrow.parquet.write_table(facts, tenon.folder / "f.parquet", row_group_size=1000)
    else:
        pyarrow.orc.write_table(facts, tenon.folder / "f.orc", stripe_size=1, batch_size=1000)
    keys = pa.table({"k": [key(n) for n in (5, 7500, 7600)], "wanted": [False, True, True]})
    pyarrow.parquet.write_table(keys, tenon.folder / "d.parquet")
    query = f"SELECT sum(v) FROM 'f.{ending}' f JOIN 'd.parquet' d ON f.k = d.k WHERE wanted"
    assert tenon("sql", query, "--stats=stats.json").rows == [["15100"]]
    facts_read = tenon.stats()["inputs"][0]
    assert facts_read["row_groups_read"] == 1
    assert facts_read["rows"] == 2


def test_a_bitmap_skips_the_zones_between_two_keys(tenon):
    pyarrow.parquet.write_table(
        pa.table({"k": range(FACTS)}), tenon.folder / "f.parquet", row_group_size=1000
    )
    query = "SELECT count(*) FROM 'f.parquet' WHERE k IN (SELECT 3 UNION ALL SELECT 19000)"
    assert tenon("sql", query, "--stats=stats.json").rows == [["2"]]
    assert tenon.stats()["inputs"][0]["row_groups_read"] == 2


def test_partitions_without_a_build_key_are_not_read(tenon):
    rows = "v\n" + "1\n" * 100
    tenon.write({f"f/day={day}/part.csv": rows for day in range(1, 9)})
    tenon.write({"d.csv": "day,kind\n2,a\n3,b\n7,a\n"})
    query = "SELECT sum(v) FROM 'f' f JOIN 'd.csv' d ON f.day = d.day WHERE kind = 'a'"
    assert tenon("sql", query, "--stats=stats.json").rows == [["200"]]
    assert tenon.stats()["inputs"][0]["files_read"] == 2


def test_copied_fields_are_cut_for_the_right_rows(tenon):
    write_star(tenon, '7,1,1,"a ""quoted"", note"\n')
    wanted = sorted([[f"note {n}"] for n in range(7, FACTS, 1000)] + [['a "quoted", note']])
    for query in (
        "SELECT note FROM f JOIN d ON f.k = d.k WHERE name = 'n7'",
        "SELECT note FROM f WHERE k = 7",
    ):
        assert sorted(tenon("sql", query, *TABLES).rows) == wanted
    spans = tenon("sql", "SELECT j, amount, note FROM f WHERE k + 1 = 8", *TABLES).rows
    assert spans[1] == ["7", "1007.25", "note 1007"]
    assert len(spans) == len(wanted)


def test_json_fields_are_decoded_for_the_right_rows(tenon):
    write_star(tenon)
    records = [{"k": n % 1000, "note": f'é "{n}"', "tags": [n, None]} for n in range(FACTS)]
    for record in records[::3]:
        del record["note"]
    tenon.write({"f.jsonl": "".join(json.dumps(record) + "\n" for record in records)})
    wanted = sorted([r.get("note", ""), f"[{r['tags'][0]},null]"] for r in records[7::1000])
    for query in (
        "SELECT note, tags FROM 'f.jsonl' f JOIN 'd.csv' d ON f.k = d.k WHERE name = 'n7'",
        "SELECT note, tags FROM 'f.jsonl' WHERE k = 7",
    ):
        assert sorted(tenon("sql", query).rows) == wanted
    failing = "SELECT note::INT FROM 'f.jsonl' WHERE k = 7"
    assert "line 8" in tenon("sql", failing, "--threads=1", status=1).err


def test_a_dropped_row_still_shows_its_notation(tenon):
    facts = "1,1.200\n" + "".join(f"{n % 50 + 2},{n}\n" for n in range(FACTS)) + '9,"1.299,99"\n'
    tenon.write({"f.csv": "k,amount\n" + facts, "d.csv": "k,name\n1,a\n9,b\n"})
    query = "SELECT sum(amount) FROM f JOIN d ON f.k = d.k WHERE name = 'a'"
    assert float(same_without_filters(tenon, query, *TABLES[:2]).rows[0][0]) == 1200


@pytest.mark.parametrize(
    ("late", "query", "message"),
    [
        ("999,1\n", "SELECT note FROM f JOIN d ON f.k = d.k WHERE name = 'n7'", "line 20002"),
        (
            "999,1,junk,x\n",
            "SELECT n FROM (SELECT k, count(*) AS n FROM f WHERE amount > 5 GROUP BY k) g "
            "WHERE k IN (SELECT k FROM d WHERE name = 'n7')",
            "junk",
        ),
        (
            "999,1,junk,x\n",
            "SELECT amount FROM read_csv('f.csv', types={'amount': 'DOUBLE'}) f "
            "JOIN d ON f.k = d.k WHERE name = 'n7'",
            "junk",
        ),
    ],
)
def test_a_dropped_row_still_raises_its_error(tenon, late, query, message):
    write_star(tenon, late)
    assert message in same_without_filters(tenon, query, *TABLES, status=1).err


@pytest.mark.parametrize(
    ("keys", "message"),
    [("007,a\n", "leading zeros"), ("abc,a\n", None), ("abc,b\n", None)],
)
def test_near_misses_are_still_found(tenon, keys, message):
    write_star(tenon)
    tenon.write({"d.csv": "k,name\n" + keys})
    query = "SELECT note FROM f JOIN d ON f.k = d.k WHERE name = 'a'"
    err = same_without_filters(tenon, query, *TABLES).err
    assert message in err if message else not err


def test_a_join_beneath_a_filter_warns_as_before(tenon):
    write_star(tenon)
    query = "SELECT note FROM f JOIN e ON f.j = e.j JOIN d ON f.k = d.k WHERE name = 'none'"
    assert not same_without_filters(tenon, query, *TABLES).err
    tenon.write({"e.csv": "j,kind\nx,y\n"})
    query = """SELECT /*+ STREAMTABLE(f) */ note
        FROM f LEFT JOIN e ON f.j = e.j JOIN d ON f.k = d.k WHERE name = 'n7'"""
    assert "nothing matches" in same_without_filters(tenon, query, *TABLES).err


def test_keys_in_other_notations_still_match(tenon):
    write_star(tenon, ' 7 ,1,1,spaced\n"1,000,000",1,1,grouped\n')
    tenon.write({"d.csv": "k,name\n7,a\n1000000,a\n3,b\n"})
    query = "SELECT note FROM f JOIN d ON f.k = d.k WHERE name = 'a'"
    rows = same_without_filters(tenon, query, *TABLES).rows
    assert ["spaced"] in rows
    assert ["grouped"] in rows


def random_query(rng):
    """Joins of every kind over tables, groups and unions, with a selective side somewhere."""

    def table():
        name = rng.choice("tu")
        return rng.choice(
            [
                name,
                f"(SELECT * FROM {name} WHERE id % 9 = {rng.randrange(9)})",
                f"(SELECT * FROM {name} WHERE a = 'k{rng.randrange(40)}')",
                f"(SELECT a, b, min(id) AS id, max(c) AS c FROM {name} GROUP BY a, b)",
                "(SELECT id, a, b, c FROM t UNION ALL SELECT id + 1, a, b, c FROM u WHERE x > 9)",
            ]
        )

    text, visible = f"{table()} s0", ["s0"]
    for number in range(1, rng.randint(2, 4)):
        kind = rng.choice(["", "", "", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
        columns = rng.choice([["id"], ["id"], ["a", "c"], ["a", "b"], ["b", "c"]])
        key = " AND ".join(f"{rng.choice(visible)}.{c} = s{number}.{c}" for c in columns)
        text += f" {kind} JOIN {table()} s{number} ON {key}"
        visible += [] if kind in ("SEMI", "ANTI") else [f"s{number}"]
    return f"SELECT {', '.join(f'{name}.id' for name in visible)} FROM {text}"


@pytest.mark.parametrize("seed", range(3))
def test_random_joins_agree_with_duckdb(tenon, seed):
    pair, rng = Pair(tenon, seed, rows=400, values=40), random.Random(seed)
    for _ in range(15):
        pair.agree(random_query(rng), env={"TENON_QUOTA": "32K"} if seed == 2 else None)


def test_a_broadcast_join_filters_each_task(tenon):
    query = "SELECT t.id, u.id FROM t JOIN u ON t.b = u.b WHERE u.id < 3"
    Pair(tenon, rows=400, values=40).agree(query, run=Cluster(tenon))


def test_each_round_of_a_recursion_has_a_filter_of_its_own(tenon):
    pair = Pair(tenon, rows=400, values=40)
    pair.agree("""WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT e.next FROM r JOIN
        (SELECT t.id, u.id + 7 AS next FROM t JOIN u ON t.id = u.id) e ON e.id = r.n)
        SELECT count(*), max(n) FROM r""")


def test_filters_of_a_parquet_scan_may_change_places(tenon):
    """Each key's filter is the more selective in one half of the file."""
    rows = range(120_000)
    k = [n % (100 if n < 60_000 else 2) if n % 37 else None for n in rows]
    j = [n // 2 % (2 if n < 60_000 else 100) for n in rows]
    facts = pa.table({"k": k, "j": j, "v": [n % 7 for n in rows], "n": list(rows)})
    pyarrow.parquet.write_table(facts, tenon.folder / "f.parquet", row_group_size=50_000)
    keys = pa.table({"id": list(range(100)), "name": [f"n{n}" for n in range(100)]})
    pyarrow.parquet.write_table(keys, tenon.folder / "d.parquet")
    query = """SELECT n FROM 'f.parquet' JOIN 'd.parquet' a ON k = a.id
        JOIN 'd.parquet' b ON j = b.id WHERE a.name = 'n1' AND b.name = 'n0' AND v < 4"""
    expected = [n for n in rows if k[n] == 1 and j[n] == 0 and n % 7 < 4]
    assert expected
    assert sorted(int(n) for (n,) in same_without_filters(tenon, query).rows) == expected
