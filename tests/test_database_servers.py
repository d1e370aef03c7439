"""Real PostgreSQL and MariaDB servers as inputs and outputs."""

import datetime
import json
import signal
import socket
import threading
from contextlib import closing, contextmanager, suppress
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest
from conftest import MB, TENON, measures_memory, wait_until

from bench.databases import PASSWORD

pytestmark = [pytest.mark.connectors, pytest.mark.xdist_group("databases")]

ROWS = 300_000
PAY = """DROP TABLE IF EXISTS pay; CREATE TABLE pay (id INT PRIMARY KEY, who VARCHAR(5), v INT);
    INSERT INTO pay VALUES (1, 'a', 5), (2, 'B', 6), (3, 'b', NULL);"""
PAID = [["1", "a", "5"], ["2", "B", "6"], ["3", "b", "NULL"]]


def table(server, name, **url):
    return f"read_db('{server.url(**url)}', table='{name}')"


def write(tenon, url, query, *settings, **options):
    return tenon("sql", query, "-o", url, *(f"--write={s}" for s in settings), **options)


def staging_tables(server):
    return server.sql("SELECT 1 FROM information_schema.tables WHERE table_name LIKE '_tenon%';")


def make_large(server):
    numbers = (
        f"generate_series(1, {ROWS}) AS t(seq)"
        if server.scheme == "postgresql"
        else f"seq_1_to_{ROWS}"
    )
    select = f"SELECT CAST(seq AS INTEGER) AS n, repeat('x', 150) AS s FROM {numbers}"
    server.sql(f"CREATE TABLE IF NOT EXISTS large AS {select};")


@contextmanager
def relay(port, limit, at_limit=None):
    """A port that leads to the server. Once `limit` bytes have passed, it calls `at_limit`, or
    without that cuts all connections."""
    listener, sockets, passed = socket.create_server(("127.0.0.1", 0)), [], [0]
    lock = threading.Lock()

    def cut():
        for each in list(sockets):  # not those that tenon opens in answer to the cut
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                with lock:
                    if passed[0] <= limit < passed[0] + len(data):
                        (at_limit or cut)()
                    passed[0] += len(data)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                pair = (listener.accept()[0], socket.create_connection(("127.0.0.1", port)))
                sockets.extend(pair)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with closing(listener):
        yield listener.getsockname()[1], sockets
        listener.shutdown(socket.SHUT_RDWR)
    cut()
    for each in sockets:
        each.close()


def test_each_type_comes_back(tenon, server):
    moment = datetime.datetime(2024, 2, 29, 1, 2, 3, 456789)
    written = pa.table(
        {
            "b": [True, False, None],
            "i": [-(2**63), 2**63 - 1, None],
            "i32": pa.array([-1, 0, None], pa.int32()),
            "f": pa.array([1.1234567, -1e-30, None], pa.float32()),
            "d": [0.1 + 0.2, 1e308, None],
            "money": pa.array([Decimal("-1.50"), 10000, None], pa.decimal128(9, 2)),
            "wide": pa.array(
                [Decimal("9" * 33 + ".99999"), Decimal(".00001"), 0], pa.decimal128(38, 5)
            ),
            'odd "`name; --': ["007 ", "it's\t\\N\r\n'); DROP TABLE t; -- é😀" * 50, ""],
            "raw": [b"\x00\xff\\", b"", None],
            "day": [datetime.date(1, 1, 1), datetime.date(9999, 12, 31), None],
            "clock": [moment.time(), datetime.time(), None],
            "at": [moment, datetime.datetime(1900, 1, 1), None],
        }
    )
    pyarrow.parquet.write_table(written, tenon.folder / "t.parquet")
    write(tenon, server.url(), "FROM 't.parquet'", 'table=a "`b', "mode=replace")
    tenon("sql", "FROM " + table(server, 'a "`b'), "-o", "back.parquet")
    back = pyarrow.parquet.read_table(tenon.folder / "back.parquet")
    assert back.to_pylist() == written.to_pylist()
    assert back.schema.types == written.schema.types


def one_row(tenon, server, query):
    options = ["-t", f"t={server.url()}", "--read", f"query={query}", "--to=jsonl"]
    return json.loads(tenon("sql", "FROM t", *options).out, parse_float=str)


def test_the_types_of_postgresql(tenon, postgres):
    query = """SELECT 12345678901234567890.50 AS n, 1e10 AS round, 0.00001234 AS small,
        'ab'::char(5) AS padded, '2024-01-01 12:00+02'::timestamptz AS at, 'NaN'::float8 AS nan,
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS u, ARRAY[[1, NULL], [3, 4]] AS a,
        ARRAY['x "y"'] AS texts, '1 day'::interval AS i, '10.0.0.1/8'::inet AS ip -- a comment"""
    assert one_row(tenon, postgres, query) == {
        "n": "12345678901234567890.50",
        "round": 10000000000,
        "small": "0.00001234",
        "padded": "ab",
        "at": "2024-01-01T10:00:00Z",
        "nan": "nan",
        "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "a": [[1, None], [3, 4]],
        "texts": ['x "y"'],
        "i": "1 day",
        "ip": "10.0.0.1/8",
    }


def test_numerics_of_each_length_and_scale(tenon, postgres):
    query = """SELECT n, n::text AS printed FROM (SELECT round(sign * 1234567890123456789.0123456789
        * 10::numeric ^ shift, scale) AS n FROM generate_series(-24, 8) shift,
        generate_series(0, 9) scale, (VALUES (1), (-1)) v(sign)
        UNION ALL SELECT round(10::numeric ^ shift, 2) FROM generate_series(-3, 30) shift) t"""
    rows = tenon("sql", "FROM t", "-t", f"t={postgres.url()}", "--read", f"query={query}").rows
    assert len(rows) == 694
    assert [row[0] for row in rows] == [row[1] for row in rows]


def test_the_types_of_mysql(tenon, mariadb):
    mariadb.sql(
        """CREATE TABLE kinds (u BIGINT UNSIGNED, i INT UNSIGNED, y YEAR, b BIT(1),
            e ENUM('p', 'q'), zero DATE, at TIMESTAMP NULL, l VARCHAR(5) CHARACTER SET latin1);
        SET time_zone = '+02:00';
        INSERT INTO kinds VALUES (18446744073709551615, 4294967295, 2024, 1, 'q', '0000-00-00',
            '2024-01-01 12:00', 'é');"""
    )
    assert one_row(tenon, mariadb, "SELECT * FROM kinds") == {
        "u": 2**64 - 1,
        "i": 2**32 - 1,
        "y": 2024,
        "b": True,
        "e": "q",
        "zero": None,
        "at": "2024-01-01T10:00:00Z",
        "l": "é",
    }


def test_dates_of_mysql_at_their_limits(tenon, mariadb):
    mariadb.sql(
        """CREATE TABLE limits (d DATE, t DATETIME(6), odd DATE);
        INSERT INTO limits VALUES ('1000-01-01', '1969-12-31 23:59:59.000001', NULL),
            ('9999-12-31', '9999-12-31 23:59:59.999999', '2024-00-00');"""
    )
    assert tenon("sql", f"SELECT d, t FROM {table(mariadb, 'limits')}").rows == [
        ["1000-01-01", "1969-12-31T23:59:59.000001"],
        ["9999-12-31", "9999-12-31T23:59:59.999999"],
    ]
    assert "'2024-00-00'" in tenon("sql", f"FROM {table(mariadb, 'limits')}", status=1).err


def test_a_value_that_no_type_holds_can_be_read_as_text(tenon, server):
    value, text = {
        "postgresql": ("'infinity'::date", "infinity"),
        "mysql": ("CAST('100:00:00' AS TIME)", "100:00:00"),
    }[server.scheme]
    words = ["sql", "FROM t", "-t", f"t={server.url()}", "--read", f"query=SELECT {value} AS v"]
    advice = tenon(*words, status=1).err.split(", use ")[1].split()
    assert tenon(*words, *advice).rows == [[text]]


def test_filters_are_pushed_down_unless_a_collation_bears_on_them(tenon, server):
    server.sql(PAY)

    def rows(condition):
        query = f"SELECT id FROM {table(server, 'pay')} WHERE {condition} ORDER BY id"
        result = tenon("sql", query, "--stats=stats.json")
        return [row[0] for row in result.rows], tenon.stats()["inputs"][0]["rows"]

    assert rows("v > 5 OR v IS NULL") == (["2", "3"], 2)
    assert rows("who <> 'b'") == (["1", "2"], 3)
    assert rows("who < 'a' AND id <= 2") == (["2"], 2)


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        ("upsert", [PAID[0], ["2", "B", "60"], PAID[2], ["4", "NULL", "40"]]),
        ("update", [PAID[0], ["2", "B", "60"], PAID[2]]),
        ("replace", [["2", "60"], ["4", "40"]]),
    ],
)
def test_modes_on_the_table_that_is_read(tenon, server, mode, wanted):
    server.sql(PAY)
    query = (
        f"SELECT id * 2 AS id, 80 - id * 20 AS v FROM {table(server, 'pay')} WHERE id < 3 LIMIT 2"
    )
    write(tenon, server.url(), query, "table=Pay", f"mode={mode}", "key=id")
    assert server.sql("SELECT * FROM pay ORDER BY id;") == wanted
    assert not staging_tables(server)


@pytest.mark.parametrize(
    ("query", "settings"),
    [
        ("SELECT 9 AS id", []),
        ("FROM range(9000, 2, -1) t(id)", ["mode=append"]),
        ("SELECT 9 AS id, 'too long' AS who", ["mode=append"]),
        ("FROM (VALUES (9), (9)) t(id)", ["mode=upsert", "key=id"]),
        ("FROM (VALUES (9), (9)) t(id)", ["mode=replace", "key=id"]),
    ],
)
def test_a_failed_write_changes_nothing(tenon, server, query, settings):
    server.sql(PAY)
    write(tenon, server.url(), query, "table=pay", *settings, status=1)
    assert server.sql("SELECT * FROM pay ORDER BY id;") == PAID
    assert not staging_tables(server)


def test_a_table_that_cannot_roll_back_is_not_appended_to(tenon, mariadb):
    mariadb.sql("CREATE TABLE old (id INT) ENGINE = MyISAM;")
    result = write(tenon, mariadb.url(), "SELECT 1 AS id", "table=old", "mode=append", status=1)
    assert "rolled back" in result.err


MANY = f"SELECT n AS id, 'abc' AS who FROM range(4, {ROWS}) t(n)"


@pytest.mark.parametrize("mode", ["append", "replace", "upsert"])
def test_a_write_that_is_cut_changes_nothing(tenon, server, mode):
    server.sql(PAY)
    with relay(server.port, MB) as (port, _):
        write(tenon, server.url(port), MANY, "table=pay", f"mode={mode}", "key=id", status=1)
    assert server.sql("SELECT * FROM pay ORDER BY id;") == PAID
    assert not staging_tables(server)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_write_changes_nothing(tenon, server, ending):
    server.sql(PAY)
    children = []
    with relay(server.port, MB, lambda: children[0].send_signal(ending)) as (port, _):
        words = ["sql", MANY.replace(str(ROWS), "999999999"), "-o", server.url(port)]
        with tenon.start([TENON, *words, "--write=table=pay", "--write=mode=append"]) as child:
            children.append(child)
            assert child.wait() in (-ending, 128 + ending)
    assert server.sql("SELECT * FROM pay ORDER BY id;") == PAID


@pytest.mark.parametrize("threads", [1, 4])
def test_a_read_that_is_cut_writes_nothing(tenon, server, threads):
    make_large(server)
    with relay(server.port, 5 * MB) as (port, _):
        query = "FROM " + table(server, "large", port=port)
        tenon("sql", query, "-o", "out.csv", f"--threads={threads}", status=1)
    assert tenon.listing() == []


def test_ctrl_c_ends_a_slow_query(tenon, server):
    sleep, running = {
        "postgresql": ("pg_sleep", "pg_stat_activity WHERE wait_event = 'PgSleep'"),
        "mysql": ("sleep", "information_schema.processlist WHERE state = 'User sleep'"),
    }[server.scheme]
    query = f"FROM read_db('{server.url()}', query='SELECT {sleep}(1000) AS x')"
    with tenon.start([TENON, "sql", query]) as child:
        wait_until(lambda: server.sql(f"SELECT 1 FROM {running};"), child)
        child.send_signal(signal.SIGINT)
        assert child.wait() in (-signal.SIGINT, 128 + signal.SIGINT)


def test_connections_share_one_snapshot(tenon, postgres):
    make_large(postgres)
    postgres.sql("CREATE TABLE moving AS TABLE large ORDER BY n;")

    def change():
        postgres.sql("UPDATE moving SET n = 0 WHERE n % 100 = 1;")

    with relay(postgres.port, MB, change) as (port, sockets):
        query = "SELECT n, s FROM " + table(postgres, "moving", port=port)
        rows = tenon("sql", query, "--threads=12").rows
        assert len(sockets) // 2 > 3
    assert [int(row[0]) for row in rows] == list(range(1, ROWS + 1))


@measures_memory
def test_a_read_streams_within_the_cap(tenon, server):
    make_large(server)
    query = f"SELECT count(*), sum(length(s)), max(n) FROM {table(server, 'large')}"
    result = tenon.measure(f'tenon sql "{query}" --memory 32M')
    assert result.rows == [[str(ROWS), str(150 * ROWS), str(ROWS)]]
    assert result.peak_rss < 32 * MB
    assert tenon("sql", f"SELECT n FROM {table(server, 'large')} LIMIT 1").rows == [["1"]]


def test_passwords_come_from_the_usual_places(tenon, server):
    server.sql(PAY)
    query = "SELECT count(*) FROM " + table(server, "pay", password=None)
    tenon("sql", query, status=1, env={"HOME": tenon.folder})
    variable = {"postgresql": "PGPASSWORD", "mysql": "MYSQL_PWD"}[server.scheme]
    assert tenon("sql", query, env={variable: PASSWORD}).rows == [["3"]]
    tenon.write({".pgpass": f"*:*:*:*:{PASSWORD}\n", ".my.cnf": f"[client]\npassword={PASSWORD}\n"})
    (tenon.folder / ".pgpass").chmod(0o600)
    assert tenon("sql", query, env={"HOME": tenon.folder}).rows == [["3"]]


@pytest.mark.parametrize("password", [PASSWORD, "s3cr%zz@t"])
def test_no_message_has_the_password(tenon, server, password):
    server.sql(PAY)
    url = server.url(password=password)
    for words in (
        ["sql", f"SELECT nope FROM read_db('{url}', table='pay')"],
        ["sql", f"FROM '{url}'"],
        ["sql", f"EXPLAIN ANALYZE FROM read_db('{url}', table='pay')"],
        ["sql", f"FROM read_db('{url}', table='pay', filename=true)", "--stats=stats.json"],
        ["sql", "SELECT 1", "-o", url, "--write=table=pay", "--explain"],
        ["sql", "SELECT 1", "-o", url, "--write=table=one", "--overwrite", "--stats=stats.json"],
        ["join", url, url, "--read=table=pay", "--on=id", "--explain"],
        ["join", url, url, "--read=table=pay", "--on=id"],
        ["schema", url, "--read=table=pay"],
    ):
        tenon.write({"stats.json": ""})
        result = tenon(*words, status=None)
        said = result.out + result.err + tenon.read("stats.json")
        assert not any(part in said for part in ("s3cr", "p?ss")), words


def test_schema_gives_no_size_for_a_table(tenon, server):
    server.sql(PAY)
    assert "bytes" not in tenon("schema", server.url(), "--read=table=pay").out


def test_tls_options_pass_through(tenon, server):
    certificate = server.folder / "server.crt"
    checked, unchecked = {
        "postgresql": (f"sslmode=verify-full&sslrootcert={certificate}", "sslmode=verify-full"),
        "mysql": (f"ssl-ca={certificate}", "ssl-mode=verify_identity"),
    }[server.scheme]

    def query(options):
        return f"FROM read_db('{server.url()}?{options}', query='SELECT 1 AS x')"

    assert tenon("sql", query(checked)).rows == [["1"]]
    assert "certificate" in tenon("sql", query(unchecked), status=1).err


def test_lists_go_to_array_columns(tenon, postgres):
    row = {
        "n": [[1, None], [3, 4]],
        "t": ['a"\\', "{b}, é\n", None, "null"],
        "j": [{"k": "}"}],
        "e": [],
    }
    postgres.sql("CREATE TABLE listed (n int[], t text[], j jsonb[], e date[]);")
    tenon.write({"row.jsonl": json.dumps(row)})
    write(tenon, postgres.url(), "FROM 'row.jsonl'", "table=listed", "mode=append")
    assert json.loads(tenon("sql", f"FROM {table(postgres, 'listed')}", "--to=jsonl").out) == row


def test_a_user_with_one_connection_and_some_columns(tenon, postgres):
    postgres.sql(
        """CREATE TABLE guarded AS SELECT n, '10.0.0.1'::inet AS address, repeat('x', 900) AS secret
            FROM generate_series(1, 20000) n;
        CREATE USER whole PASSWORD 'p' CONNECTION LIMIT 1; GRANT SELECT ON guarded TO whole;
        CREATE USER part PASSWORD 'p'; GRANT SELECT (n, address) ON guarded TO part;"""
    )
    for user in ("whole", "part"):
        source = f"read_db('postgresql://{user}:p@127.0.0.1:{postgres.port}/shop', table='guarded')"
        result = tenon("sql", f"SELECT sum(n), max(address) FROM {source}", "--threads=4")
        assert result.rows == [["200010000", "10.0.0.1"]]


def test_the_end_of_a_day_is_not_read_as_its_start(tenon, postgres):
    source = ["-t", f"t={postgres.url()}", "--read", "query=SELECT time '24:00' AS t"]
    assert "t:VARCHAR" in tenon("sql", "FROM t", *source, status=1).err
    assert tenon("sql", "FROM t", *source, "--read", "types=t:VARCHAR").rows == [["24:00:00"]]


def test_a_pipeline_reads_a_server_each_time_and_appends_once_for_each_run(tenon, server):
    server.sql(f"{PAY} DROP TABLE IF EXISTS history;")
    script = f"""
        COPY (FROM {table(server, "history")}) TO 'out.csv';
        COPY (FROM {table(server, "pay")}) TO '{server.url()}' (table 'history', mode 'append');
        RUN 'test -e ready' (INPUTS ['out.csv']);
    """
    tenon.write({"p.sql": script})
    said = tenon("run", "p.sql", status=1).err
    tenon.write({"ready": ""})
    said += tenon("run", "p.sql", "--stats", "stats.json").err
    assert len(tenon.read("out.csv").splitlines()) == 1 + len(PAID)
    said += tenon("run", "p.sql").err
    assert len(tenon.read("out.csv").splitlines()) == 1 + 2 * len(PAID)
    assert PASSWORD not in said + tenon.read(".p.sql.state") + tenon.read("stats.json")


def test_an_input_connects_once(tenon, server):
    server.sql(PAY)
    with relay(server.port, 10 * MB) as (port, sockets):
        pay = table(server, "pay", port=port)
        assert tenon("sql", f"SELECT sum(v) FROM {pay}").rows == [["11"]]
        assert len(sockets) // 2 == 1
        query = f"SELECT count(*) FROM {pay} a JOIN {pay} b ON a.id = b.v - 4"
        assert tenon("sql", query).rows == [["2"]]
        assert len(sockets) // 2 <= 3
        before = len(sockets)
        url = f"jdbc:{server.scheme}://127.0.0.1:{port}/shop"
        login = ["--connect", url, "--username", "ann", "--password", PASSWORD]
        tenon("sqoop", "import", *login, "--table", "pay", "--target-dir", "pay")
        assert (len(sockets) - before) // 2 == 1


def test_a_connection_that_was_closed_while_idle_is_replaced(tenon, postgres):
    postgres.sql(PAY)
    url = postgres.url() + "?application_name=idler"
    others = "FROM pg_stat_activity WHERE application_name = ''idler''"
    ending = f"SELECT count(pg_terminate_backend(pid, 10000)) AS n {others}"
    query = f"""SELECT sum(v) FROM read_db('{url}', table='pay')
        WHERE id <= (SELECT n + 2 FROM read_db('{postgres.url()}', query='{ending}'))"""
    assert tenon("sql", query).rows == [["11"]]


def test_an_input_that_is_never_scanned_holds_no_lock(tenon, server):
    server.sql(PAY)
    write(tenon, server.url(), f"FROM {table(server, 'pay')} LIMIT 0", "table=pay", "mode=replace")
    assert server.sql("SELECT count(*) FROM pay;") == [["0"]]


def test_rows_of_each_length_arrive_whole(tenon, postgres):
    sizes = [*range(4050, 4110), *range(8170, 8200), 200_000, 3_000_000, 0, 3_000_000, 1]
    postgres.sql(
        f"""CREATE TABLE lengths AS SELECT n, repeat('x', n) AS s, -n AS m
            FROM unnest(ARRAY{sizes}) n;"""
    )
    result = tenon("sql", f"SELECT n, length(s), m FROM {table(postgres, 'lengths')}")
    assert result.rows == [[str(n), str(n), str(-n)] for n in sizes]


def test_an_error_within_a_result_is_reported(tenon, postgres):
    query = "SELECT 1 / (50000 - n) AS n FROM generate_series(1, 60000) n"
    result = tenon("sql", f"FROM read_db('{postgres.url()}', query='{query}')", status=1)
    assert "division by zero" in result.err


@pytest.mark.parametrize("scale", [0, 1, 2, 4, 5, 9])
def test_numerics_with_a_declared_scale(tenon, postgres, scale):
    postgres.sql(
        f"""DROP TABLE IF EXISTS scaled; CREATE TABLE scaled (v numeric(30, {scale}));
        INSERT INTO scaled SELECT (n % 3 - 1) * nullif(n % 97, 5) * 103
            * 10::numeric ^ (n / 700 - 9)
        FROM generate_series(0, 16000) n;"""
    )
    query = f"SELECT coalesce(v::VARCHAR, 'NULL'), 1 FROM {table(postgres, 'scaled')}"
    assert tenon("sql", query).rows == postgres.sql("SELECT v, 1 FROM scaled;")
