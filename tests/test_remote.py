"""S3, HTTP and WebHDFS, against a mock that fails on demand."""

import gzip
import io
import itertools
import json
import random
import signal
import ssl
import threading
import zlib
from functools import partial

import pyarrow as pa
import pytest
from conftest import MB, TENON, measures_memory, wait_until
from mock_store import KEY, SECRET, Reply, Store, error
from pyarrow import orc, parquet
from remote_cases import CHECKS, ROWS, check_hive_table, totals

SMALL = b"k\n1\n2\n"
NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
LARGE_ROWS = "SELECT i AS k, repeat('x', 1000) AS v FROM range(18000) t(i)"  # three parts


def table(rows):
    text = b"k,v\n" + b"".join(b"%d,%s\n" % (k, b"x" * 200) for k in range(rows))
    return text, [str(rows), str(sum(range(rows)))]


@pytest.fixture
def store():
    with Store() as started:
        started.objects["a.csv"] = SMALL
        yield started


@pytest.fixture
def run(tenon, store):
    def call(*arguments, env=None, **options):
        return tenon(*arguments, env={**store.environment(), **(env or {})}, **options)

    return call


@pytest.fixture(params=["s3", "http", "webhdfs"])
def root(request, store):
    roots = {"s3": "s3://b", "http": f"{store.url}/web", "webhdfs": f"webhdfs://{store.address}"}
    return roots[request.param]


writable = pytest.mark.parametrize("root", ["s3", "webhdfs"], indirect=True)


def changed(store, request, **fields):
    """The usual reply, with other fields."""
    reply = store.answer(request)
    vars(reply).update(fields)
    return reply


def is_read(request):
    return "range" in request.headers or (request.method == "GET" and "node" in request.query)


def is_completion(request):
    return request.method == "POST" and "uploadId" in request.query


@writable
@pytest.mark.parametrize("check", CHECKS)
def test_a_store_holds(run, store, root, check):
    check(run, f"{root}/data")
    assert not store.uploads
    assert not [key for key in store.objects if ".tenon" in key or "_temporary" in key]


def test_other_commands(tenon, run, store, root):
    tenon.write({"b.csv": "k,w\n2,x\n"})
    assert run("join", f"{root}/a.csv", "b.csv", "--on", "k").rows == [["2", "x"]]
    assert "6 bytes" in run("schema", f"{root}/a.csv").out
    assert run("pig", "-e", f"a = LOAD '{root}/a.csv'; DUMP a;").out == "(k)\n(1)\n(2)\n"
    run(
        "stream",
        "-input",
        f"{root}/a.csv",
        "-output",
        "s3a://b/o",
        "-mapper",
        "cat",
        "-reducer",
        "NONE",
    )
    assert store.objects["o/part-00000"].split() == SMALL.split()


def test_the_library(tenon, store, root):
    tenon.program(["wordcount", f"{root}/a.csv", "s3://b/words"], env=store.environment())
    parts = b"".join(data for key, data in store.objects.items() if key.startswith("words/part"))
    assert sorted(parts.splitlines()) == [b"1\t1", b"2\t1", b"k\t1"]


def test_a_mapper_is_shipped_from_a_store(run, store):
    store.objects["m"] = b"#!/bin/sh\necho $mapreduce_map_input_file\n"
    job = ["-input", "s3://b/a.csv", "-output", "s3://b/o", "-mapper", "m", "-reducer", "NONE"]
    run("stream", "-files", "s3://b/m", *job)
    assert store.objects["o/part-00000"].split() == [b"s3://b/a.csv"]


def test_a_step_runs_again_only_if_its_object_changed(tenon, run, store):
    tenon.write({"s.sql": "COPY (SELECT sum(k) AS k FROM 's3://b/a.csv') TO 's3://b/sum.csv';"})
    run("run", "s.sql")
    run("run", "s.sql")
    assert sum(request.method == "PUT" for request in store.requests) == 1
    store.objects["a.csv"] = b"k\n1\n3\n"
    run("run", "s.sql")
    assert store.objects["sum.csv"] == b"k\n4\n"


def test_a_command_replaces_an_object_or_leaves_it(tenon, run, store):
    command = f"{TENON} sql \"FROM ''s3://b/a.csv''\" -o s3://b/copy.csv; test ! -e fail"
    step = f"RUN '{command}' (INPUTS ['s3://b/a.csv'], OUTPUTS ['s3://b/copy.csv']);"
    tenon.write({"s.sql": step})
    run("run", "s.sql")
    assert "skip" in run("run", "s.sql", "--dry-run").out
    first = store.objects["copy.csv"]
    store.objects["a.csv"] = b"k\n7\n"
    tenon.write({"fail": ""})
    run("run", "s.sql", status=1)
    assert store.objects["copy.csv"] == first
    (tenon.folder / "fail").unlink()
    run("run", "s.sql")
    assert store.objects["copy.csv"] == b"k\n7\n"
    assert not any(".tenon" in key for key in store.objects)


def test_listings_are_paged_and_skip_markers(run, store):
    store.objects.update({f"t/{n} +/x.csv": SMALL for n in range(10)})
    store.objects.update({"t/": b"", "t/e/": b"", "t/e_$folder$": b"", "t/z.csv": b"", "t2": SMALL})
    store.objects["t/../x.csv"] = SMALL
    assert totals(run, "s3://b/t") == totals(run, "s3://b/t/*/x.csv") == ["20", "30"]


@pytest.mark.parametrize("write", [parquet.write_table, orc.write_table], ids=["parquet", "orc"])
def test_a_columnar_query_fetches_only_its_columns(run, store, root, write):
    noise = random.Random(1)
    wide = [noise.randbytes(100) for _ in range(40000)]
    write(pa.table({"a": wide, "k": range(40000), "b": wide}), file := io.BytesIO())
    store.objects["t"] = file.getvalue()
    assert totals(run, f"{root}/t") == ["40000", "799980000"]
    assert sum(request.sent for request in store.requests) < len(store.objects["t"]) / 10


def test_a_large_text_takes_few_requests(run, store, root):
    store.objects["t.csv"], expected = table(80000)
    assert totals(run, f"{root}/t.csv") == expected
    reads = list(filter(is_read, store.requests))
    assert len(reads) < 20
    assert sum(request.sent for request in reads) < 1.5 * len(store.objects["t.csv"])


def test_ranges_are_fetched_side_by_side(run, store):
    store.objects["t.csv"], expected = table(40000)
    second, count = threading.Event(), itertools.count()

    def hold_first(request):
        start = int(request.headers.get("range", "bytes=0-")[6:].partition("-")[0])
        if start > MB and next(count):
            second.set()
        elif start > MB and not second.wait(60):
            return error(403, "Serial")
        return None

    store.fault = hold_first
    assert totals(run, "s3://b/t.csv") == expected


def test_faults_are_retried_and_bodies_resumed(run, store, root):
    store.objects["t.csv"], expected = table(2000)
    faults = [error(503, "SlowDown"), error(429, "Busy"), Reply(cut_at=-1)]

    def fault(request):
        if faults:
            return faults.pop()
        return changed(store, request, cut_at=150000) if is_read(request) else None

    store.fault = fault
    assert totals(run, f"{root}/t.csv") == expected
    assert sum(request.sent for request in store.requests) < 1.5 * len(store.objects["t.csv"])


def test_retries_end(run, store, root):
    store.fault = lambda _: error(500, "InternalError")
    result = run("sql", f"FROM '{root}/a.csv'", env={"TENON_REMOTE_ATTEMPTS": 2}, status=1)
    assert "HTTP 500" in result.err
    assert len(store.requests) == 2


def test_silence_times_out_and_ctrl_c_ends_it(tenon, run, store):
    over = threading.Event()
    store.fault = lambda _: over.wait() and None
    argv = ["sql", "FROM 's3://b/a.csv'"]
    with tenon.start([TENON, *argv], store.environment()) as child:
        wait_until(lambda: store.requests, child)
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
    limits = {"TENON_REMOTE_TIMEOUT": 0.05, "TENON_REMOTE_ATTEMPTS": 1}
    assert "silent for 0.05 s" in run(*argv, env=limits, status=1).err
    over.set()


def test_a_change_during_the_run_is_an_error(run, store, root):
    store.objects["t.csv"] = text = table(5000)[0]

    def replace_later(_):
        if sum(request.sent for request in store.requests) > 60000:
            store.objects["t.csv"] = text.replace(b"x", b"y")

    store.fault = replace_later
    assert "changed while" in run("sql", f"FROM '{root}/t.csv'", status=1).err


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_server_without_ranges_is_a_stream(run, store, is_chunked):
    text, expected = table(2000)
    parquet.write_table(pa.table({"k": range(2000)}), file := io.BytesIO())
    store.objects.update({"t.csv": text, "t.csv.gz": gzip.compress(text), "t": file.getvalue()})
    cuts, has_tags = [], True

    def whole(request):
        is_download = request.headers.pop("range", "-").endswith("-")
        cut_at = cuts.pop() if cuts and is_download else None
        reply = changed(store, request, is_chunked=is_chunked, cut_at=cut_at)
        reply.headers = reply.headers if has_tags else {}
        return reply

    store.fault, url = whole, f"{store.url}/web/t.csv"
    assert totals(run, f"{url}.gz") == totals(run, url[:-4]) == expected
    assert len(run("join", url, url, "--on", "k").rows) == 2000
    cuts += [300000, 100000]
    assert totals(run, url) == expected
    cuts, has_tags = [100000], False
    assert "resume safely" in run("sql", f"FROM '{url}'", status=1).err


def test_a_signed_url_keeps_its_suffix_and_its_secret(tenon, run, store):
    store.objects["a.deflate"] = zlib.compress(SMALL)
    url = f"{store.url}/web/a.deflate?X-Amz-Signature=f00dfeed&X-Amz-Security-Token=f00dfeed"
    url += "&key=f00dfeed&sig=f00dfeed"
    assert run("sql", f"FROM '{url}'").stdout == SMALL
    assert store.requests[-1].query["X-Amz-Signature"] == "f00dfeed"
    results = [
        run("sql", f"FROM '{url}'", "--explain"),
        run("sql", f"EXPLAIN ANALYZE FROM '{url}'", "--stats", "stats.json"),
        run("schema", url),
        run("join", url, url, "--on", "k", "--explain"),
        run("sql", f"SELECT nope FROM '{url}'", status=2),
        run("sql", f"FROM '{url.replace('a.deflate', 'b.tsv')}'", status=1),
        run("sql", "SELECT 1", "-o", url, status=2),
    ]
    assert "f00dfeed" not in "".join(r.out + r.err for r in results) + tenon.read("stats.json")


def test_credentials_do_not_follow_a_redirect(run, store):
    with Store() as other:
        other.objects["a.csv"] = SMALL
        store.fault = lambda _: Reply(307, headers={"Location": f"{other.url}/web/a.csv"})
        for path in ("s3://b/a.csv", f"http://ann:pw@{store.address}/a.csv"):
            assert totals(partial(run, env={"AWS_SESSION_TOKEN": "t"}), path) == ["2", "3"]
        assert all("authorization" in request.headers for request in store.requests)
        for request in other.requests:
            assert not {"authorization", "x-amz-security-token"} & set(request.headers)


@pytest.mark.parametrize(("target", "cause"), [("/a.csv", "too many"), ("file:///x", "not HTTP")])
def test_bad_redirects(run, store, target, cause):
    store.fault = lambda _: Reply(302, headers={"Location": target})
    assert cause in run("sql", f"FROM '{store.url}/a.csv'", status=1).err


def test_tls_is_verified(tenon, run, store):
    tenon.shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca "
        "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tenon.folder / "ca", tenon.folder / "key")
    with Store(tls) as secure:
        secure.objects["a.csv"] = SMALL
        url = f"{secure.url}/web/a.csv"
        assert "set SSL_CERT_FILE" in run("sql", f"FROM '{url}'", status=1).err
        trusting = partial(run, env={"SSL_CERT_FILE": "ca", "CURL_CA_BUNDLE": ""})
        assert totals(trusting, url) == ["2", "3"]
        assert totals(trusting, f"swebhdfs://{secure.address}/a.csv") == ["2", "3"]
        settings = {"AWS_ENDPOINT_URL_S3": secure.url, "AWS_CA_BUNDLE": "ca"}
        assert totals(partial(run, env=settings), "s3://b/a.csv") == ["2", "3"]
        secure.fault = lambda _: Reply(302, headers={"Location": f"{store.url}/web/a.csv"})
        assert "plain HTTP" in trusting("sql", f"FROM '{url}'", status=1).err
        assert not store.requests


def test_keys_regions_and_anonymous_access(run, store):
    read = partial(run, "sql", "FROM 's3://b/a.csv'")
    assert "set AWS_ACCESS_KEY_ID" in read(env=NO_KEYS, status=1).err
    assert "SignatureDoesNotMatch" in read(env={"AWS_SECRET_ACCESS_KEY": "x"}, status=1).err
    assert "only one is set" in read(env={"AWS_SECRET_ACCESS_KEY": ""}, status=2).err
    assert "is not an AWS region" in read(env={"AWS_REGION": "a/b"}, status=2).err
    assert "NoSuchBucket" in run("sql", "FROM 's3://c/a.csv'", status=1).err
    assert "hunter2" not in run("sql", "FROM 's3a://key:hunter2@b/a.csv'", status=2).err
    store.region, store.is_public = "eu-west-1", True
    assert read().stdout == read(env=NO_KEYS).stdout == SMALL


def test_profiles(tenon, run, store):
    answer = {"Version": 1, "AccessKeyId": KEY, "SecretAccessKey": SECRET, "SessionToken": "tok"}
    tenon.write(
        {
            ".aws/credentials": f"[default]\naws_access_key_id={KEY}\r\n"
            f"# a comment\naws_secret_access_key = {SECRET}\n",
            ".aws/config": "[profile p]\ns3 =\n  region = no\nregion = eu-west-1\n"
            'credential_process = cat "$ANSWER"\n[profile sso]\nsso_session = x\n',
            "good": json.dumps({**answer, "Expiration": "2099-01-01T00:00:00.5+02:00"}),
            "old": json.dumps({**answer, "Expiration": "2001-01-01T00:00:00Z"}),
            "cut": json.dumps(answer)[:-1],
        }
    )
    home = {
        **NO_KEYS,
        "HOME": tenon.folder,
        "AWS_CONFIG_FILE": "",
        "AWS_SHARED_CREDENTIALS_FILE": "",
    }

    def read(status=0, **env):
        return run("sql", "FROM 's3://b/a.csv'", env={**home, **env}, status=status)

    assert read().stdout == SMALL
    store.region, store.requests[:] = "eu-west-1", []
    assert read(AWS_PROFILE="p", ANSWER="good").stdout == SMALL
    assert "/eu-west-1/" in store.requests[0].headers["authorization"]
    assert store.requests[0].headers["x-amz-security-token"] == "tok"
    for name, cause in {"old": "expired", "cut": "must print JSON", "none": "status 1"}.items():
        message = read(1, AWS_PROFILE="p", ANSWER=name).err
        assert cause in message
        assert SECRET not in message
    assert "credential_process" in read(2, AWS_PROFILE="sso").err
    assert "in neither" in read(2, AWS_PROFILE="q").err


def test_credentials_are_renewed(tenon, run, store):
    expiry = "$(date -u -d +5sec +%FT%TZ)"
    answer = {"Version": 1, "AccessKeyId": KEY, "SecretAccessKey": SECRET, "Expiration": expiry}
    script = f"echo >>calls; cat <<END\n{json.dumps(answer)}\nEND\n"
    tenon.write({"config": "[default]\ncredential_process = sh get\n", "get": script})
    faults = [error(503, "SlowDown", **{"Retry-After": 2})]
    store.fault = lambda _: faults.pop() if faults else None
    run("sql", "FROM 's3://b/a.csv'", env={**NO_KEYS, "AWS_CONFIG_FILE": "config"})
    assert len(tenon.read("calls")) >= 2


def test_an_upload_survives_faults_and_a_lost_reply(run, store):
    part_faults, completions = [Reply(cut_at=-1), error(503, "SlowDown")], itertools.count()

    def fault(request):
        if "partNumber" in request.query and part_faults:
            return part_faults.pop()
        attempt = next(completions) if is_completion(request) else None
        if attempt == 1:
            return changed(store, request, status=502)
        return error(200, "InternalError") if attempt == 0 else None

    store.fault = fault
    run("sql", LARGE_ROWS, "-o", "s3://b/t.csv")
    assert sorted(store.objects["t.csv"].split()) == sorted(run("sql", LARGE_ROWS).stdout.split())
    assert not store.uploads


def test_a_failed_or_cancelled_upload_is_aborted(tenon, run, store):
    argv = ["sql", LARGE_ROWS, "-o", "s3://b/a.csv"]
    store.fault = lambda r: error(403, "AccessDenied") if r.query.get("partNumber") == "2" else None
    assert "AccessDenied" in run(*argv, status=1).err
    held, over = threading.Event(), threading.Event()
    store.fault = lambda r: "partNumber" in r.query and (held.set() or over.wait()) and Reply()
    with tenon.start([TENON, *argv], store.environment()) as child:
        wait_until(held.is_set, child)
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
    over.set()
    assert (store.objects, store.uploads) == ({"a.csv": SMALL}, {})


@writable
@pytest.mark.parametrize("replaces", [False, True])
def test_a_folder_is_old_new_or_refused_at_every_moment(run, store, root, replaces):
    old = {"o/p=1/part-00000.csv": SMALL, "o/x.csv": SMALL, "o/_SUCCESS": b""} if replaces else {}
    store.objects, states = dict(old), []

    def note(_):
        with store.lock:
            states.append({k: v for k, v in store.objects.items() if k.startswith("o/")})

    store.fault = note
    run("sql", ROWS, "-o", f"{root}/o/", "--partition-by", "p", "--overwrite")
    store.fault, new = lambda _: None, dict(store.objects)
    assert len([key for key in new if not key.endswith("/")]) == 4
    for state in states:
        files = {key: data for key, data in state.items() if "_temporary" not in key}
        assert files in (old, new, {}) or ("o/_SUCCESS" not in state and files != state)
    store.objects = {"o/_temporary": b"", "o/x.csv": SMALL}
    assert "no _SUCCESS" in run("sql", f"FROM '{root}/o'", status=1).err
    run("sql", ROWS, "-o", f"{root}/o/", "--overwrite")
    assert totals(run, f"{root}/o") == ["100", "4950"]


@writable
@pytest.mark.parametrize("old", [{}, {"o/x.csv": SMALL, "o/_SUCCESS": b""}], ids=["new", "old"])
def test_a_folder_that_fails_leaves_what_was_there(tenon, run, store, root, old):
    store.objects = dict(old)
    store.fault = lambda r: error(403, "No") if r.method == "PUT" and "p=2" in r.path else None
    options = ["--partition-by", "p", "--overwrite", "--temp-dir", "."]
    run("sql", ROWS, "-o", f"{root}/o/", *options, status=1)
    assert (store.objects, store.uploads, tenon.listing()) == (old, {}, [])


def test_an_output_is_checked_before_the_work(run, store):
    store.objects["o/x.csv"] = SMALL
    query = "SELECT error('too late') FROM range(2)"
    assert "NoSuchBucket" in run("sql", query, "-o", "s3://c/a.csv", status=1).err
    assert "it is a folder" in run("sql", query, "-o", "s3://b/o", status=1).err
    assert "a file of that name" in run("sql", query, "-o", "s3://b/a.csv/", status=1).err
    assert "inside it" in run("sql", query, "-o", "s3://b/", "--overwrite", status=2).err
    store.fault = lambda request: error(403, "AccessDenied") if request.method != "PUT" else None
    run("sql", "SELECT 1 AS k", "-o", "s3://b/a.csv")
    assert store.objects["a.csv"] == b"k\n1\n"


def test_a_folder_that_appears_during_the_run_is_kept(run, store):
    def intrude(request):
        if request.method == "PUT":
            store.objects["o/part-00000.csv"] = SMALL

    store.fault = intrude
    assert "in the meantime" in run("sql", ROWS, "-o", "s3://b/o/", status=1).err
    assert store.objects == {"a.csv": SMALL, "o/part-00000.csv": SMALL}


def test_a_store_without_conditional_writes_or_copies(run, store):
    def refuse(request):
        if "x-amz-copy-source" in request.headers:
            return error(400, "InvalidRequest")
        return error(501, "NotImplemented") if "if-none-match" in request.headers else None

    store.fault = refuse
    check_hive_table(run, "s3://b")


def test_the_bucket_in_the_host_name_through_a_proxy(tenon, run, store):
    tenon.write({"config": "[default]\ns3 =\n  addressing_style = virtual\n"})
    store.fault = lambda request: store.get(request, request.path[1:])
    env = {"AWS_CONFIG_FILE": "config", "AWS_ENDPOINT_URL": "http://store.invalid"}
    env |= {"http_proxy": store.url, "no_proxy": "", "NO_PROXY": ""}
    assert run("sql", "FROM 's3://b/a.csv'", env=env).stdout == SMALL
    assert {request.headers["host"] for request in store.requests} == {"b.store.invalid"}


@measures_memory
def test_transfers_keep_to_the_cap(tenon, store):
    store.objects["t.csv"] = table(250000)[0]
    script = """tenon sql "FROM 's3://b/t.csv' ORDER BY k" -o s3://b/u.csv --memory 32M"""
    assert tenon.measure(script, env=store.environment()).peak_rss < 48 * MB
    assert store.objects["u.csv"] == store.objects["t.csv"]


def test_an_empty_200_does_not_complete_an_upload(run, store):
    store.objects["out/old.csv"] = SMALL
    store.fault = lambda request: Reply(200, b"  ") if is_completion(request) else None
    env = {"TENON_REMOTE_ATTEMPTS": "1"}
    run("sql", ROWS, "-o", "s3://b/out/", "--overwrite", env=env, status=1)
    assert store.objects["out/old.csv"] == SMALL
    assert "out/_SUCCESS" not in store.objects


@writable
def test_an_input_is_not_replaced_under_another_name(run, store, root):
    before = {"d/e/a.csv": SMALL, "f/a.csv": SMALL}
    store.objects = dict(before)
    for source in ("{d,f}/e", "{f,d/e}/a.csv", "**/a.csv", "/d/e", "f/../d/./e"):
        query = f"FROM '{root}/{source}'"
        assert "overlaps" in run("sql", query, "-o", f"{root}/d/e/", "--overwrite", status=2).err
    for output in ("./", "f/../", "f/../a.csv"):
        result = run("sql", ROWS, "-o", f"{root}/{output}", "--overwrite", status=2)
        assert "without them" in result.err
    assert "the whole" in run("pig", "-e", f"rmf {root}/f/..", status=2).err
    assert store.objects == before
    run("sql", f"FROM '{root}/{{d/e,f}}'", "-o", f"{root}/d/e2/")
    assert totals(run, f"{root}/d/e2") == ["4", "6"]


def test_a_denied_object_is_not_taken_for_missing(run, store):
    store.objects["c.csv"] = SMALL
    denied = ("/b/c.csv", "/b/c")
    store.fault = lambda request: error(403, "AccessDenied") if request.path in denied else None
    assert "c.csv: access denied" in run("sql", "FROM 's3://b/{a,c}.csv'", status=1).err
    assert totals(run, "s3://b/{a.csv,c}") == ["2", "3"]


def test_a_folder_that_goes_during_its_listing_is_an_error(run, store):
    store.objects.update({"d/a.csv": SMALL, "d/e/a.csv": SMALL})
    store.fault = lambda request: Reply(404) if request.path.endswith("/d/e") else None
    assert "changed" in run("sql", f"FROM 'webhdfs://{store.address}/d'", status=1).err


def test_no_value_has_the_secrets_of_a_url(run, store):
    url = f"http://ann:f00d@{store.address}/web/a.csv?page=2&X-Amz-Signature={'f00d' * 80}"
    shown = f"http://ann:***@{store.address}/web/a.csv?page=2&X-Amz-Signature=***"
    query = f"SELECT DISTINCT filename FROM read_csv('{url}', filename=true)"
    assert run("sql", query).rows == [[shown]]
    assert "f00d" not in run("sql", f"SELECT k::DATE FROM '{url}'", status=1).err
    mapper = "printenv mapreduce_map_input_file"
    run("stream", "-input", url, "-output", "s3://b/o", "-mapper", mapper, "-reducer", "NONE")
    assert store.objects["o/part-00000"].split() == [shown.encode()]


def test_a_password_follows_a_redirect_to_the_same_origin(run, store):
    moved = Reply(302, headers={"Location": f"{store.url}/web/a.csv"})
    store.fault = lambda request: moved if request.path == "/old.csv" else None
    assert totals(run, f"http://ann:pw@{store.address}/old.csv") == ["2", "3"]
    assert all("authorization" in request.headers for request in store.requests)


def test_content_encodings(run, store):
    store.objects.update(
        {"gzip": gzip.compress(SMALL), "deflate": zlib.compress(SMALL), "br": SMALL}
    )

    def encode(request):
        reply = store.answer(request)
        reply.headers["Content-Encoding"] = request.path.removeprefix("/web/")
        return reply

    store.fault, url = encode, f"{store.url}/web"
    assert totals(run, f"{url}/gzip") == totals(run, f"{url}/deflate") == ["2", "3"]
    assert "Content-Encoding br" in run("sql", f"FROM '{url}/br'", status=1).err


def test_stream_refuses_a_database(run):
    job = ["-input", "postgresql://127.0.0.1:1/db", "-output", "o", "-mapper", "cat"]
    assert "is a database" in run("stream", *job, status=2).err
