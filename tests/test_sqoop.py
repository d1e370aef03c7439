"""tenon sqoop: its flags, its files, and the results that the real Sqoop recorded."""

import itertools
import json
import shlex
import sqlite3
from contextlib import closing

import pyarrow.parquet
import pytest
from conftest import BUILD, TENON
from mock_cluster import Cluster
from recorded_sqoop import ANSWERS, CASES, play

from bench.databases import PASSWORD, USER
from bench.reference.sqoop import connection

SHOP = """
CREATE TABLE pay (id INTEGER PRIMARY KEY, who TEXT, v INT, at TIMESTAMP);
CREATE TABLE back (id INTEGER PRIMARY KEY, who TEXT, v INT, at TIMESTAMP);
CREATE VIEW seen AS SELECT * FROM pay;
INSERT INTO pay VALUES (1, 'a', 5, '2020-01-01 00:00:00'), (2, 'a', 6, '2021-01-01 00:00:00'),
    (3, NULL, NULL, NULL);
"""
LINES = "1,a,5,2020-01-01 00:00:00\n2,a,6,2021-01-01 00:00:00\n3,null,null,null\n"
PAY = "import --table pay -m 1"
SERVED = [pytest.mark.connectors, pytest.mark.xdist_group("databases")]


class Shop:
    """An SQLite file whose name has no suffix."""

    def __init__(self, tenon):
        self.tenon = tenon
        with closing(sqlite3.connect(tenon.folder / "shop")) as file:
            file.executescript(SHOP)

    def __call__(self, command, **options):
        return self.tenon("sqoop", *shlex.split(command), "--connect=jdbc:sqlite:shop", **options)

    def sql(self, statement):
        with closing(sqlite3.connect(self.tenon.folder / "shop")) as file, file:
            return file.execute(statement).fetchall()

    def files(self, folder):
        return {path.name: path.read_text() for path in (self.tenon.folder / folder).iterdir()}


@pytest.fixture
def shop(tenon):
    return Shop(tenon)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if case[0] == "sqlite" else SERVED)
        for name, case in CASES.items()
    ],
)
def test_results_equal_the_real_sqoops(tenon, request, name):
    database = CASES[name][0]
    server = None if database == "sqlite" else request.getfixturevalue(database)
    result = play(name, tenon.folder, server, lambda words: tenon("sqoop", *words))
    assert result == json.loads((ANSWERS / f"{name}.json").read_text())


def test_an_existing_folder_needs_a_flag(shop):
    shop(PAY)
    assert "--append or --delete-target-dir" in shop(PAY, status=1).err
    shop(f"{PAY} --append --columns id")
    assert shop.files("pay") == {"_SUCCESS": "", "part-m-00000": LINES, "part-m-00001": "1\n2\n3\n"}
    shop(f"{PAY} --delete-target-dir")
    assert shop.files("pay") == {"_SUCCESS": "", "part-m-00000": LINES}


def test_a_failed_import_keeps_the_folder_and_its_advice_works(shop):
    shop(PAY)
    shop.sql("UPDATE pay SET v = 'many' WHERE id = 3")
    assert "--map-column-java v=String" in shop(f"{PAY} --delete-target-dir", status=1).err
    assert shop.files("pay")["part-m-00000"] == LINES
    assert sorted(path.name for path in shop.tenon.folder.iterdir()) == ["pay", "shop"]
    shop(f"{PAY} --delete-target-dir --map-column-java v=String --columns v")
    assert shop.files("pay")["part-m-00000"] == "5\n6\nmany\n"


def test_a_failed_append_adds_no_file(shop):
    shop(PAY)
    before = shop.files("pay")
    argv = [BUILD / "tests/faults/faulty_tenon", "sqoop", "import", "--table", "pay", "--append"]
    argv += ["-m", "2", "--connect", "jdbc:sqlite:shop"]
    for n in itertools.count(1):
        if shop.tenon.program(argv, status=None, env={"FAULT": f"rename {n}"}).status == 0:
            break
        assert shop.files("pay") == before
    assert sorted("".join(shop.files("pay").values())) == sorted(LINES * 2)


def test_appends_side_by_side_lose_nothing(shop):
    shop(PAY)
    argv = [TENON, "sqoop", *PAY.split(), "--append", "--connect", "jdbc:sqlite:shop"]
    children = [shop.tenon.start(argv) for _ in range(6)]
    assert [(child.communicate(), child.returncode)[1] for child in children] == [0] * 6
    assert "".join(shop.files("pay").values()) == LINES * 7


def test_the_working_folder_is_never_replaced(shop):
    shop(f"{PAY} --target-dir . --delete-target-dir", status=None)
    assert len(shop.sql("SELECT * FROM pay")) == 3


def test_a_null_in_the_split_column_keeps_its_row(shop):
    shop("import --table pay --split-by v --columns id -m 2")
    assert shop.files("pay") == {"_SUCCESS": "", "part-m-00000": "1\n", "part-m-00001": "2\n3\n"}


def test_a_boundary_query_limits_the_rows(shop):
    shop("import --table pay --columns id -m 2 --boundary-query 'SELECT 2, 3'")
    assert shop.files("pay") == {"_SUCCESS": "", "part-m-00000": "2\n", "part-m-00001": "3\n"}


def test_incremental_imports_say_where_to_go_on(shop):
    command = f"{PAY} --columns id --incremental append --check-column id"
    assert "--last-value 3\n" in shop(command).err
    assert "no new rows" in shop(f"{command} --last-value 3").err
    shop.sql("INSERT INTO pay (id) VALUES (9)")
    assert "--last-value 9\n" in shop(f"{command} --last-value 3").err
    assert shop.files("pay") == {"_SUCCESS": "", "part-m-00000": "1\n2\n3\n", "part-m-00001": "9\n"}
    assert "cannot be a last value" in shop(f"{command} --last-value '0 OR 1=1'", status=2).err


@pytest.mark.parametrize("form", ["", "--as-avrodatafile", "--as-parquetfile", "-z"])
def test_a_merge_keeps_the_newer_rows(shop, form):
    shop(f"{PAY} {form}")
    shop.sql("UPDATE pay SET v = 0")
    again = f"{PAY} {form} --incremental lastmodified --check-column at --last-value 2021-01-01"
    assert "--merge-key" in shop(again, status=1).err
    shop(f"{again} --merge-key id")
    shop("export --table back --export-dir pay")
    assert shop.sql("SELECT id, v FROM back") == [(1, 5), (2, 0), (3, None)]


@pytest.mark.parametrize(
    "flags",
    [
        "--mysql-delimiters",
        r"--escaped-by \\ --fields-terminated-by '\0x7c'",
        r"""--enclosed-by '"' --escaped-by '"' """,
        r"--fields-terminated-by '\001' --null-string '\\N' --null-non-string '\\N'",
    ],
)
def test_awkward_text_comes_back(shop, flags):
    shop.sql(r"""INSERT INTO pay (id, who) VALUES (4, 'a,"b''|\'), (5, ''), (6, '"')""")
    shop(f"import --table pay {flags}")
    shop(f"export --table back --export-dir pay {flags}")
    assert shop.sql("SELECT * FROM back") == shop.sql("SELECT * FROM pay")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("8,b", "none for the column 'v'"),
        ("8,b,1.5,", "'1.5' is not a valid BIGINT"),
        ("", "1 field"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_exported(shop, line, problem):
    shop.tenon.write({"in/a": LINES, "in/b": f"7,b,1,\n{line}\n9,c,2,\n"})
    error = shop("export --table back --export-dir in", status=1).err
    assert "in/b, line 2" in error
    assert problem in error
    assert shop.sql("SELECT * FROM back") == []


def test_update_modes(shop):
    shop.tenon.write({"in": "x,2\ny,4\n"})
    export = "export --table pay --export-dir in --columns who,id --update-key ID"
    shop(export)
    assert shop.sql("SELECT id, who, v FROM pay WHERE id % 2 = 0") == [(2, "x", 6)]
    shop(f"{export} --update-mode allowinsert")
    assert shop.sql("SELECT id, who, v FROM pay WHERE id % 2 = 0") == [(2, "x", 6), (4, "y", None)]


def test_hive_import_adds_overwrites_and_partitions(shop):
    def hive(query):
        return shop.tenon("hive", "-e", query).out

    shop(f"{PAY} --hive-import --columns id,who,v")
    assert hive("SELECT * FROM pay") == "1\ta\t5\n2\ta\t6\n3\tnull\tNULL\n"
    assert shop.files("warehouse/pay")["part-m-00000"].startswith("1\1a\0015\n")
    shop("import --table pay --hive-import --columns id,who,v")
    assert hive("SELECT count(*) FROM pay") == "6\n"
    assert "already exists" in shop(f"{PAY} --hive-import --create-hive-table", status=1).err
    shop(rf"{PAY} --hive-import --columns id,who,v --hive-overwrite --null-string '\\N'")
    assert hive("SELECT count(*), count(who) FROM pay") == "3\t2\n"
    daily = f"{PAY} --hive-import --hive-table default.daily --hive-partition-key day"
    daily += " --hive-overwrite --map-column-hive 'v=DECIMAL(5,1)'"
    for day in ("mon", "tue", "tue"):
        shop(f"{daily} --hive-partition-value {day}")
    assert (
        hive("SELECT day, sum(v) FROM daily GROUP BY day ORDER BY day") == "mon\t11.0\ntue\t11.0\n"
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--hive-import --hive-table t --as-parquetfile",
        "--hcatalog-table t --create-hcatalog-table --hcatalog-storage-stanza 'stored as orcfile'",
    ],
)
def test_typed_hive_tables_come_back(shop, flags):
    shop(f"{PAY} {flags}")
    shop("export --table back --hcatalog-table t")
    assert shop.sql("SELECT * FROM back") == shop.sql("SELECT * FROM pay")


def test_folders_and_the_warehouse_may_be_in_hdfs(shop):
    cluster = Cluster(shop.tenon)
    cluster.env["TENON_WAREHOUSE"] = cluster.uri("house")
    folder = cluster.uri("out")
    for command in (
        f"{PAY} --target-dir {folder}",
        f"import --table pay --target-dir {folder} --delete-target-dir --where 'id < 3'",
        f"{PAY} --target-dir {folder} --incremental append --check-column id --last-value 2",
        f"export --table back --export-dir {folder}",
        "import --table back --hive-import",
    ):
        cluster("sqoop", *shlex.split(command), "--connect=jdbc:sqlite:shop")
    assert sorted(shop.files("out")) == ["_SUCCESS", *(f"part-m-0000{n}" for n in range(3))]
    assert shop.sql("SELECT * FROM back") == shop.sql("SELECT * FROM pay")
    assert shop.files("house/back")["part-m-00002"] == "3\1null\1null\1null\n"


def test_create_hive_table(shop):
    shop("create-hive-table --table pay --hive-table empty")
    described = shop.tenon("hive", "-e", "DESCRIBE empty; SELECT count(*) FROM empty").out
    assert " ".join(described.split()) == "id bigint who string v bigint at string 0"


def test_eval_and_lists(shop):
    assert shop("list-tables").out == "back\npay\n"
    assert shop("list-databases").out == "main\n"
    assert "2 row(s) updated" in shop("eval -e 'DELETE FROM pay WHERE id < 3;'").err
    lines = shop("eval --query 'SELECT id, who FROM pay'").out.splitlines()
    assert [line.split() for line in lines[1::2]] == [
        ["|", "id", "|", "who", "|"],
        ["|", "3", "|", "(null)", "|"],
    ]


def test_options_files_and_generic_options(shop):
    shop.tenon.write(
        {"o": '# a job\nimport\n\n--query\n"SELECT id FROM pay \\\nWHERE $CONDITIONS"\n'}
    )
    shop("--options-file o -Dmapreduce.job.name=x -D a=b --target-dir=out -m1 --direct --quiet")
    assert shop.files("out")["part-m-00000"] == "1\n2\n3\n"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("metastore", "'metastore' is not supported"),
        (f"{PAY} --as-sequencefile", "--as-sequencefile is not supported"),
        (f"{PAY} --hbase-table t", "--hbase-table is not supported"),
        (f"{PAY} --compression-codec com.hadoop.compression.lzo.LzopCodec", "LzopCodec"),
        (f"{PAY} --tabel x", "--tabel"),
        (f"{PAY} --export-dir x", "import takes no --export-dir"),
        ("import --query 'SELECT 1' --target-dir x", "$CONDITIONS"),
        (f"{PAY} --incremental append", "--check-column"),
    ],
)
@pytest.mark.parametrize("check", ["", "--check"])
def test_refusals(shop, command, named, check):
    assert named in shop(f"{command} {check}", status=2).err
    assert [path.name for path in shop.tenon.folder.iterdir()] == ["shop"]


def test_check_needs_no_values_and_no_database(tenon):
    tenon("sqoop", *shlex.split("import --connect ${db} --table ${t} -m ${n} --check"))
    tenon("sqoop", "--options-file", "${file}", "--check")
    url = "jdbc:oracle:thin:ann/hidden@host"
    error = tenon("sqoop", "list-tables", "--connect", url, "--check", status=2).err
    assert "'oracle' is not supported" in error
    assert "hidden" not in error


@pytest.mark.connectors
@pytest.mark.xdist_group("databases")
def test_password_files_and_tls(tenon, server):
    tenon.write({"secret": f"{PASSWORD}\n"})
    tls = "sslmode=require" if server.scheme == "postgresql" else "useSSL=true&autoReconnect=true"
    url = f"jdbc:{server.scheme}://127.0.0.1:{server.port}/shop?{tls}"
    words = ["sqoop", "list-databases", "--connect", url, "--username", USER]
    assert "shop" in tenon(*words, "--password-file", "secret").out.split()
    assert "hidden" not in tenon(*words, "--password", "hidden", status=1).err


@pytest.mark.connectors
@pytest.mark.xdist_group("databases")
def test_times_and_decimals_come_back_from_parquet(tenon, server):
    columns = "(id int, d date, t time, m timestamp(3) NULL, x decimal(9,2))"
    server.sql(
        f"""DROP TABLE IF EXISTS sent, returned; CREATE TABLE sent {columns};
        CREATE TABLE returned {columns};
        INSERT INTO sent VALUES (1, '1969-01-02', '03:04:05', '2024-05-06 07:08:09.25', -1.50);"""
    )
    tenon("sqoop", "import", *connection(server), "--table", "sent", "--as-parquetfile")
    assert pyarrow.parquet.read_table(tenon.folder / "sent")["x"].to_pylist() == ["-1.50"]
    tenon("sqoop", "export", *connection(server), "--table", "returned", "--export-dir", "sent")
    to_hive = ["--table", "sent", "--hive-import", "--as-parquetfile"]
    tenon("sqoop", "import", *connection(server), *to_hive)
    tenon("sqoop", "export", *connection(server), "--table", "returned", "--hcatalog-table", "sent")
    assert server.sql("SELECT * FROM returned;") == 2 * server.sql("SELECT * FROM sent;")


@pytest.mark.connectors
@pytest.mark.xdist_group("databases")
def test_eval_takes_any_statements_of_postgresql(tenon, postgres):
    statements = "CREATE TEMP TABLE t (n int); INSERT INTO t VALUES (7) RETURNING n; SHOW port"
    words = tenon("sqoop", "eval", *connection(postgres), "-e", statements).out.split()
    assert [word for word in words if word.isalnum()] == ["n", "7", "port", str(postgres.port)]


@pytest.mark.connectors
@pytest.mark.xdist_group("databases")
def test_last_modified_follows_the_servers_clock(tenon, mariadb):
    """West of Greenwich, a last value in UTC would pass over the rows of the next hours."""
    mariadb.sql("CREATE TABLE changed (id int, at datetime); SET GLOBAL time_zone = '-05:00'")
    try:
        mariadb.sql("INSERT INTO changed VALUES (1, now() - INTERVAL 1 HOUR)")
        mariadb.sql("INSERT INTO changed VALUES (2, now() + INTERVAL 1 HOUR)")
        words = "--table changed --columns id -m 1 --incremental lastmodified --check-column at"
        tenon("sqoop", "import", *connection(mariadb), *words.split())
    finally:
        mariadb.sql("SET GLOBAL time_zone = DEFAULT")
    assert tenon.read("changed/part-m-00000") == "1\n"


@pytest.mark.connectors
@pytest.mark.xdist_group("databases")
def test_a_last_value_of_an_instant_names_its_zone(tenon, postgres):
    postgres.sql("CREATE TABLE changed AS SELECT 1 AS id, now() AS at")
    words = "--table changed --columns id -m 1 --incremental lastmodified --check-column at"
    tenon("sqoop", "job", "--create", "j", "--", "import", *connection(postgres), *words.split())
    again = ["sqoop", "job", "--exec", "j", "--", *connection(postgres), "--append"]
    assert tenon(*again, env={"PGTZ": "<-05>5"}).err.endswith("-05\n")
    postgres.sql("INSERT INTO changed VALUES (2, now())")
    tenon(*again, env={"PGTZ": "<+09>-9"})
    assert [tenon.read(f"changed/part-m-0000{n}") for n in (0, 1)] == ["1\n", "2\n"]
