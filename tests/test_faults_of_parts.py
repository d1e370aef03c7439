"""Fails the Nth call of each kind in a job for each kind of join, format and dialect."""

import io

import pyarrow.feather
import pytest
from fault_sweep import CAUSES, CUSTOMERS, OLD, ORDERS, TENON, Job, Trial, as_csv, stride, table
from workbooks import book_of, zipped

FILES = {"c.csv": as_csv("id,name,city", CUSTOMERS), "o.csv": as_csv("id,amount,note", ORDERS)}


def command(words, rows, inputs=FILES, header="id,amount", output="out.csv"):
    argv = [TENON, *words, "--temp-dir", ".", "-o", output]
    return Job(argv, inputs, {output: table(header, rows)}, {output: OLD})


def joined_on(kind, condition, is_pair):
    text = f"""SELECT c.id, amount FROM '../in/c.csv' c {kind} '../in/o.csv' o ON {condition}
               WHERE length(name) + length(note) > 9"""
    rows = [(c[0], o[1]) for c in CUSTOMERS for o in ORDERS if is_pair(c, o)]
    return command(["sql", text], rows)


def asof_join():
    return joined_on("ASOF JOIN", "c.id > amount", lambda c, o: c[0] - 1 == o[1])


def range_join():
    condition = "amount BETWEEN c.id - 1 AND c.id + 1"
    return joined_on("JOIN", condition, lambda c, o: abs(c[0] - o[1]) <= 1)


def any_of_join():
    return joined_on("JOIN", "c.id = o.id OR c.id = amount", lambda c, o: c[0] in o[:2])


def fuzzy_join():
    condition = "levenshtein('aaaa' || repeat('b', c.id), 'aaaa' || repeat('b', amount)) <= 1"
    return joined_on("JOIN", condition, lambda c, o: abs(c[0] - o[1]) <= 1)


def audited_join():
    words = ["join", "../in/c.csv", "../in/o.csv", "--on=id", "--select=id,amount", "--audit"]
    return command(words, [o[:2] for o in ORDERS if o[0] < len(CUSTOMERS)])


def diff():
    new = as_csv("id,name,city", [(0, CUSTOMERS[0][1], "moved"), *CUSTOMERS[2:]])
    rows = [("changed", 0, "city", "city0", "moved"), ("removed", 1, "", "", "")]
    words = ["diff", "../in/c.csv", "../in/new.csv", "--on=id"]
    return command(words, rows, {**FILES, "new.csv": new}, "change,id,column,old,new")


def regular_expression():
    """The text is long enough for the automata to take over."""
    text = r"""SELECT id, amount FROM '../in/o.csv' WHERE amount < 2
               AND regexp_extract(note || 'x1', '(-.*-.*-.*y|x)(\d)', 2) = '1'"""
    return command(["sql", text], [o[:2] for o in ORDERS[:2]])


def workbook_in_an_archive():
    rows = [o[:2] for o in ORDERS]
    archive = zipped(
        {"a.xlsx": book_of([("id", "amount"), *rows[:9]])}
        | {"b.csv": as_csv("id,amount", rows[9:])}
    )
    return command(["sql", "FROM '../in/a.zip'"], rows, {"a.zip": archive}, output="out.xlsx")


def arrow_file():
    rows, file = [(o[0], f"n{o[1] % 3}") for o in ORDERS], io.BytesIO()
    ids, names = zip(*rows, strict=True)
    columns = pyarrow.table({"id": ids, "amount": pyarrow.array(names).dictionary_encode()})
    pyarrow.feather.write_feather(columns, file, compression="zstd", chunksize=20)
    words = ["sql", "FROM '../in/t.arrow'", "--write=compression=lz4"]
    return command(words, rows, {"t.arrow": file.getvalue()}, output="out.arrow")


def as_tsv(lines):
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)


def pig_script():
    script = """o = LOAD '../in/o.tsv' AS (id:int, amount:int);
        g = GROUP o BY id % 2;
        s = FOREACH g { top = ORDER o BY amount DESC; one = LIMIT top 1; GENERATE FLATTEN(one); };
        r = ORDER s BY amount;
        STORE r INTO 'out';"""
    inputs = {"s.pig": script, "o.tsv": as_tsv(o[:2] for o in ORDERS)}
    best = as_tsv(o[:2] for o in ORDERS[-2:]).encode()
    argv = [TENON, "pig", "../in/s.pig", "--temp-dir", "."]
    return Job(argv, inputs, {"out": {"part-r-00000": best, "_SUCCESS": b""}})


JOBS = [
    asof_join,
    range_join,
    any_of_join,
    fuzzy_join,
    audited_join,
    diff,
    regular_expression,
    workbook_in_an_archive,
    arrow_file,
    pig_script,
]


@pytest.mark.parametrize("job", JOBS)
def test_each_allocation_fails(tenon, job):
    step = stride(11, 97) * (8 if job is audited_join else 1)  # an audit is many queries
    trial = Trial(tenon, job())
    if job is workbook_in_an_archive:  # libzip leaks when one of its own allocations fails
        trial.job.env["LSAN_OPTIONS"] = "detect_leaks=0"
    for result, story in trial.sweep("allocate", step=step):
        assert result.status == 0 or "memory" in result.err, story


@pytest.mark.parametrize("kind", ["read", "write"])
@pytest.mark.parametrize("job", JOBS)
def test_each_call_on_a_file_fails(tenon, job, kind):
    for result, story in Trial(tenon, job()).sweep(kind, step=stride(3, 23)):
        assert result.status == 0 or CAUSES[kind] in result.err, story
