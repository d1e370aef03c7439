"""On real Hadoop and Spark clusters, results equal the local engine's.

A job costs ten seconds or so, most of them to start JVMs. So each test checks several things."""

import gzip
import io
import json
import os
import random
from pathlib import Path

import fastavro
import pytest
from cluster_support import (
    ENGINES,
    Cluster,
    assert_join_agrees,
    merged,
    orders_and_customers,
    table,
)
from conftest import BUILD, parse_csv

pytestmark = pytest.mark.cluster


@pytest.fixture(params=ENGINES)
def cluster(request, tmp_path):
    return Cluster(tmp_path, request.param)


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
def test_each_kind_of_join(cluster, how):
    cluster.put(orders_and_customers())
    assert_join_agrees(cluster, ["orders.csv", "customers.csv"], "--on", "id", "--how", how)


def test_three_inputs_of_three_formats(cluster):
    schema = {
        "type": "record",
        "name": "Visit",
        "fields": [{"name": "id", "type": "long"}, {"name": "page", "type": "string"}],
    }
    visits = io.BytesIO()
    records = ({"id": n * 7 % 3000, "page": f"/a/rather/long/path/{n}"} for n in range(4000))
    fastavro.writer(visits, schema, records, sync_interval=4000)
    scores = (json.dumps({"id": n, "score": n / 8, "tags": ["a", n]}) + "\n" for n in range(2200))
    files = {
        "customers.csv.gz": gzip.compress(orders_and_customers()["customers.csv"].encode()),
        "scores.jsonl": "".join(scores),
        "visits.avro": visits.getvalue(),
    }
    cluster.put(files)
    assert_join_agrees(cluster, list(files), "--on", "id", "--how", "full")
    assert cluster.stats()["cluster"]["jobs"][-1]["map_tasks"] > len(files)


def test_quoted_line_breaks_across_splits(cluster):
    """The lines within a note look like rows, and nearly all bytes are within a note."""
    notes = ((n, '"' + "".join(f'{k},""x""\n{k},y\n' for k in range(n)) + '"') for n in range(190))
    files = {"notes.csv": table("id,note", notes), "ids.csv": table("id", zip(range(150)))}
    assert len(files["notes.csv"]) > 3 * 65536
    cluster.put(files)
    assert_join_agrees(cluster, list(files), "--on", "id", "--how", "left")
    assert cluster.stats()["cluster"]["jobs"][-1]["map_tasks"] >= 4


def test_a_hot_key_that_outgrows_memory(cluster):
    pad = "x" * 400
    left = ((n if n % 10 == 0 else "hot", n, pad) for n in range(100_000))
    right = [("hot", "")] + [(n, pad) for n in range(170_000)]
    cluster.put({"left.csv": table("k,n,pad", left), "right.csv": table("k,pad", right)})
    cluster.settings["tenon.split.size"] = "48M"
    options = ["--on", "k", "--memory", "32M"]
    assert_join_agrees(cluster, ["left.csv", "right.csv"], *options)
    assert cluster.stats()["spilled_bytes"] > 0


def test_partitioned_output_replaces_a_folder(cluster):
    cities = ["Oslo", "São Paulo", "a/b:c", "50%", ""]
    homes = table("id,city", ((n, cities[n % 5]) for n in range(1500)))
    cluster.put({"orders.csv": orders_and_customers()["orders.csv"], "homes.csv": homes})
    cluster.hdfs.write({"out/city=Old/part-0.csv": "stale\n"})
    acl = "user::rwx,user:ann:r-x,group::---,mask::r-x,other::---"
    cluster.hdfs.ask("out", "SETOWNER&owner=bob&group=analysts", "PUT")
    cluster.hdfs.ask("out", f"SETACL&aclspec={acl}", "PUT")
    permissions = json.loads(cluster.hdfs.ask("out", "GETACLSTATUS"))
    options = ["--on", "id", "--partition-by", "city", "--overwrite", "-o"]
    cluster("join", "orders.csv", "homes.csv", *options, "out/")
    cluster.submit(
        "join", *cluster.uris("orders.csv", "homes.csv"), *options, *cluster.uris("out/")
    )
    cluster.assert_several_tasks_ran()

    expected = {
        folder.name: merged(part.read_bytes() for part in folder.iterdir())
        for folder in (cluster.folder / "out").glob("city=*")
    }
    assert len(expected) == len(cities)
    assert cluster.hdfs.entries("out").keys() == {"_SUCCESS", *expected}
    assert json.loads(cluster.hdfs.ask("out", "GETACLSTATUS")) == permissions
    assert b'"group":"analysts"' in cluster.hdfs.ask("out/_SUCCESS", "GETFILESTATUS")
    assert {
        name: merged(cluster.hdfs.tree(f"out/{name}").values()) for name in expected
    } == expected


def test_a_file_is_replaced_on_a_scheme_with_no_abstract_file_system(cluster):
    cluster.put({"a.csv": "k\n1\n"})
    cluster.write({"out.csv": "old\n"})
    (cluster.folder / "out.csv").chmod(0o640)
    prefix = "spark.hadoop." if cluster.engine == "spark" else ""
    view = "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme"
    cluster.settings[f"{prefix}fs.plain.impl"] = view
    cluster.settings[f"{prefix}fs.viewfs.mounttable.here.link./folder"] = cluster.folder.as_uri()
    cluster.settings["spark.executor.memoryOverheadFactor"] = 0.5
    query = f"FROM '{cluster.hdfs.uri('a.csv')}'"
    cluster.submit("sql", query, "-o", "plain://here/folder/out.csv")
    assert cluster.read("out.csv") == "k\n1\n"
    assert (cluster.folder / "out.csv").stat().st_mode & 0o777 == 0o640
    assert not [name for name in cluster.listing() if ".tenon" in name]
    if cluster.engine == "spark":  # half of 2g, then --memory and its 16 MB of grace
        application = cluster.stats()["cluster"]["jobs"][0]["id"].split()[0]
        [log] = Path(os.environ["TEST_SPARK_EVENTS"]).glob(f"{application}*")
        assert '"spark.executor.memoryOverhead":"1552m"' in log.read_text()


def tables(files, locate=str):
    return [f"--table={name.partition('.')[0]}={locate(name)}" for name in files]


def test_a_query_of_several_jobs_with_a_limit(cluster):
    """Local files go up, whatever the locale, and the rows come down."""
    files = {name.replace(".", ".é."): text for name, text in orders_and_customers().items()}
    cluster.write(files)
    query = """SELECT city, count(*) AS orders, count(DISTINCT name) AS names, sum(amount) AS total
        FROM orders JOIN customers USING (id) GROUP BY city ORDER BY total DESC, city LIMIT 7"""
    expected = cluster("sql", query, *tables(files))
    assert len(expected.rows) == 7
    assert cluster.submit("sql", query, *tables(files), env={"LC_ALL": "C"}).out == expected.out
    assert len(cluster.stats()["cluster"]["jobs"]) >= 2
    cluster.assert_several_tasks_ran()


def test_order_runs_through_the_part_files(cluster):
    files = {"orders.csv": orders_and_customers()["orders.csv"]}
    cluster.put(files)
    query = "SELECT * FROM orders ORDER BY amount DESC, order_id"
    cluster.submit("sql", query, *tables(files, cluster.hdfs.uri), "-o", cluster.hdfs.uri("out/"))
    parts = [text for name, text in sorted(cluster.hdfs.tree("out").items()) if name != "_SUCCESS"]
    rows = [row for part in parts for row in parse_csv(part.decode())[1:]]
    assert rows == cluster("sql", query, *tables(files)).rows
    assert len(rows) == 7000


def test_partitions_are_pruned_and_a_small_side_is_broadcast(cluster):
    files = orders_and_customers()
    cluster.put(
        {
            "orders/year=2023/a.csv": 'order_id,id,amount\n"never read',
            "orders/year=2024/a.csv": files["orders.csv"],
            "customers.csv": files["customers.csv"],
        }
    )
    del cluster.settings["tenon.broadcast.size"]
    names = ["orders", "customers.csv"]
    query = "SELECT * FROM orders LEFT JOIN customers USING (id) WHERE year = 2024"
    cluster.submit("sql", query, *tables(names, cluster.hdfs.uri), "-o", cluster.hdfs.uri("out/"))
    assert cluster.rows("out") == merged([cluster("sql", query, *tables(names)).stdout])
    stats = cluster.stats()
    assert stats["cluster"]["map_tasks"] > 1
    assert stats["cluster"]["shuffled_bytes"] < len(files["orders.csv"]) / 10
    assert [(i["files_read"], i["rows"]) for i in stats["inputs"]] == [(1, 7000), (1, 1501)]


def test_a_pipeline_runs_and_then_is_up_to_date(cluster):
    cluster.put(orders_and_customers())
    cluster.write(
        {
            "steps.sql": """
            COPY (SELECT * FROM '${at}totals/' WHERE total > 300) TO '${at}large.csv';
            COPY (SELECT id, sum(amount) AS total FROM '${at}orders.csv' GROUP BY id)
                TO '${at}totals/';"""
        }
    )
    cluster("run", "steps.sql", "--set", "at=./", "--state", "local.state")
    expected = merged([cluster.read("large.csv").encode()])
    assert expected[1]
    for outcome in ("ran", "skipped"):
        cluster.submit("run", "steps.sql", "--set", f"at={cluster.hdfs.uri('')}")
        assert [step["outcome"] for step in cluster.stats()["steps"]] == [outcome] * 2
        assert merged([cluster.hdfs.read("large.csv")]) == expected


def test_salaries_runs_with_its_callbacks_unchanged(cluster):
    dice = random.Random(1)
    files = {
        "the employés' names": "".join(f"{n},n{n},f{n},m{n},s{n}\n" for n in range(900)),
        "salaries": "".join(f"{dice.randrange(1000)},{n}\n" for n in range(12_000)),
    }
    cluster.put(files)
    cluster.program(["salaries", *files, "out"])
    settings = [f"{name}={value}" for name, value in cluster.settings.items()]
    command = ["salaries", *cluster.uris(*files, "out"), cluster.engine, *settings]
    cluster.program(command, env={"TENON_ADAPTER": BUILD / "tenon-cluster.jar"})
    parts = cluster.hdfs.tree("out")
    assert parts.pop("_SUCCESS") == b""
    assert [bool(part) for part in parts.values()] == [True, True]
    lines = b"".join(parts.values()).decode().splitlines()
    assert sorted(lines) == sorted(cluster.read("out/part-r-00000").splitlines())
    assert len(lines) == 900


def test_a_stream_replaces_its_output_or_shows_why_it_failed(cluster):
    cluster.put({"words": "".join(f"w{n % 97}\n" for n in range(5000))})
    cluster.hdfs.write({"out/earlier": ""})
    job = ["-reducer", "uniq -c", "-numReduceTasks", 2]
    cluster("stream", "-input", "words", "-output", "out", "-mapper", "cat", *job)
    source, target = cluster.uris("words", "out")
    stream = ["stream", *cluster.options(), "-input", source, "-output", target, "--overwrite"]
    cluster(*stream, "-mapper", "cat", *job)
    expected = {path.name: path.read_bytes() for path in (cluster.folder / "out").iterdir()}
    assert len(expected) == 3
    assert cluster.hdfs.tree("out") == expected

    once = ["-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.job.maps=1"]
    error = cluster(*stream, *once, "-mapper", "ls /no-such-file", status=1).err
    assert "ls: cannot access" in error.splitlines()[-1]
    assert cluster.hdfs.tree("out") == expected
    assert cluster.hdfs.entries().keys() - {"scratch"} == {"words", "out"}


@pytest.mark.xdist_group("hadoop")
def test_commands_and_databases_use_hdfs_with_no_job(tmp_path):
    cluster = Cluster(tmp_path, "hadoop")
    cluster.hdfs.write({"a.csv": "v\n1\n", "b.csv": "earlier"})
    a, b, out = cluster.uris("a.csv", "b.csv", "out/")
    script = f"""
        RUN 'hadoop fs -cp {a} {b}' (INPUTS ['{a}'], OUTPUTS ['{b}']);
        COPY (FROM '{b}') TO 'shop.db' (table 't');
        COPY (FROM read_db('shop.db', table='t')) TO '{out}';
    """
    cluster.write({"p.sql": script})
    cluster.submit("run", "p.sql")
    assert cluster.rows("out") == (("v",), [["1"]])
    assert cluster.hdfs.entries().keys() - {"scratch"} == {"a.csv", "b.csv", "out"}


def test_columnar_files_are_divided_among_tasks_and_written(cluster):
    files = orders_and_customers()
    cluster.write(files)
    small_groups = ["--write", "row_group_size=500", "--write", "compression=none"]
    nested = "SELECT *, [order_id::BIGINT, 7] AS pair FROM 'orders.csv'"
    cluster("sql", nested, "-o", "orders.parquet", *small_groups)
    cluster("sql", "FROM 'customers.csv'", "-o", "customers.orc", *small_groups)
    names = ["orders.parquet", "customers.orc"]
    cluster.put({name: (cluster.folder / name).read_bytes() for name in names})
    options = ["--on", "id", "--how", "full"]
    expected = merged([cluster("join", *names, *options).stdout])
    for kind in ("parquet", "orc"):
        output = ["--to", kind, "-o", cluster.hdfs.uri(f"{kind}/")]
        cluster.submit("join", *cluster.uris(*names), *options, *output)
        assert cluster.stats()["cluster"]["jobs"][0]["map_tasks"] > len(names)
        cluster.write({f"{kind}/{name}": data for name, data in cluster.hdfs.tree(kind).items()})
        assert merged([cluster("sql", f"FROM '{kind}'").stdout]) == expected


def test_a_hive_script_with_its_warehouse_in_hdfs(cluster):
    orders = "".join(f"{n},{n % 3}\n" for n in range(20_000))
    cluster.put({"orders.txt": orders})
    script = f"""
        CREATE TABLE o (n INT, k STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
        LOAD DATA INPATH '{cluster.hdfs.uri("orders.txt")}' INTO TABLE o;
        CREATE TABLE p (n BIGINT) PARTITIONED BY (k STRING);
        LOAD DATA LOCAL INPATH 'orders.txt' INTO TABLE p PARTITION (k='0');
        LOAD DATA LOCAL INPATH 'orders.txt' INTO TABLE p PARTITION (k='kept');
        FROM o INSERT OVERWRITE TABLE p PARTITION (k)
                   SELECT count(*), concat(k, if(k = 2, ' :%', '')) GROUP BY k
               INSERT INTO p PARTITION (k='kept') SELECT n WHERE n = 7;
        DROP TABLE o;
        SELECT k, count(*), max(n) FROM p GROUP BY k ORDER BY k"""
    result = cluster.submit("hive", "-e", script, "--warehouse", cluster.hdfs.uri("w"))
    assert result.out == "0\t1\t6667\n1\t1\t6667\n2 :%\t1\t6666\nkept\t20001\t7\n"
    assert list(cluster.hdfs.entries("w/p")) == ["k=0", "k=1", "k=2 %3A%25", "k=kept"]
    assert [name for name in cluster.hdfs.entries("w") if name[0] != "_"] == ["p"]
    assert "orders.txt" not in cluster.hdfs.entries()


def test_a_pig_script_with_two_stores(cluster):
    cluster.put({"numbers.txt": "".join(f"{n}\n" for n in range(20_000))})
    source, few, total = cluster.uris("numbers.txt", "few", "total")
    script = f"""a = LOAD '{source}' AS (n:long); f = FILTER a BY n == 7; STORE f INTO '{few}';
                 g = GROUP a ALL; t = FOREACH g GENERATE SUM(a.n); STORE t INTO '{total}';"""
    cluster.write({"s.pig": script})
    cluster.submit("pig", "s.pig")
    assert b"".join(cluster.hdfs.tree("few").values()) == b"7\n"
    assert b"".join(cluster.hdfs.tree("total").values()) == b"199990000\n"


def test_joins_beyond_equality_and_diff(cluster):
    """Three of the joins run in the map tasks of the as-of join. Its build side is too large to
    broadcast and has no key to shuffle by, so each of its reduce tasks reads all of that."""
    orders = orders_and_customers()["orders.csv"]
    bands = ((n * 40, n * 40 + 55, f"name {n * 37}") for n in range(40))
    files = {"orders.csv": orders, "bands.csv": table("low,high,name", bands)}
    files["times.csv"] = table("since,price", ((n * 3 // 2 * 2, n) for n in range(2000)))
    files["new.csv"] = orders.replace(".50\n", ".5\n").replace(".25\n", ".26\n") + "7000,1,2\n"
    cluster.put(files)
    cluster.settings["tenon.broadcast.size"] = "4K"
    query = """FROM (
        SELECT 'range' AS kind, order_id, low FROM '{0}' JOIN '{1}' ON id BETWEEN low AND high
        UNION ALL SELECT 'any', order_id, id FROM '{0}' ANTI JOIN '{1}'
            ON id = low OR order_id = high
        UNION ALL SELECT 'fuzzy', order_id, low FROM '{0}' JOIN '{1}'
            ON levenshtein('name ' || id, name) <= 1
    ) ASOF LEFT JOIN '{2}' ON order_id >= since"""
    expected = merged([cluster("sql", query.format(*files)).stdout])
    assert {row[0] for row in expected[1]} == {"range", "any", "fuzzy"}
    cluster.submit("sql", query.format(*cluster.uris(*files)), "-o", *cluster.uris("out/"))
    assert cluster.rows("out") == expected
    cluster.assert_several_tasks_ran()

    cluster.settings["tenon.broadcast.size"] = "1M"  # which saves a job in sorting the changes
    names, options = ["orders.csv", "new.csv"], ["--on", "order_id"]
    expected = merged([cluster("diff", *names, *options).stdout])
    assert {row[0] for row in expected[1]} == {"added", "changed"}
    cluster.submit("diff", *cluster.uris(*names), *options, "-o", *cluster.uris("changes/"))
    assert cluster.rows("changes") == expected
