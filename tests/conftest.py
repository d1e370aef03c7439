"""What the tests of the command share. Ask for the `tenon` fixture; import the rest."""

import csv
import io
import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from bench import databases

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("TENON_BUILD", "build")).resolve()
TENON = BUILD / "tenon"
PYTHON_PACKAGE = BUILD / "python"
MB = 1 << 20
TIME_LIMIT_S = 120

# Seeded tests multiply their number of seeds by this.
ROUNDS = int(os.environ.get("TENON_TEST_ROUNDS", "1"))

SANITIZED = "TENON_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
os.environ["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/leaks.txt:print_suppressions=0"
measures_memory = pytest.mark.skipif(SANITIZED, reason="sanitizers add memory of their own")

# By default a sanitizer exits with 1, which a test of an error would take for success.
SANITIZER_OPTIONS = {f"{name}SAN_OPTIONS": "exitcode=99" for name in ("A", "UB", "T")}

# No test may reach a real store or use its keys. This endpoint fails before any request.
for variable in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[variable]
os.environ["AWS_ENDPOINT_URL"] = "none"
os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull

# Saved jobs stay in each test's folder.
os.environ["TENON_SQOOP_JOBS"] = "sqoop-jobs"

csv.field_size_limit(1 << 30)

# A background job or nohup starts with these ignored, and tenon would inherit and respect that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def wait_until(condition, child=None):
    """Fails at the time limit, or as soon as `child` has ended."""
    deadline = time.monotonic() + TIME_LIMIT_S
    while not condition():
        assert child is None or child.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)


@dataclass
class Result:
    status: int
    stdout: bytes
    err: str
    peak_rss: int = 0  # bytes; set by Tenon.measure

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def header(self):
        return parse_csv(self.out)[0]

    @property
    def rows(self):
        """The CSV rows under the header, in the order written."""
        return parse_csv(self.out)[1:]


class Tenon:
    """Runs the command in a scratch folder. Each run asserts its exit status, 0 by default."""

    time_limit_s = TIME_LIMIT_S

    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        """Creates {name: text or bytes}, with any folders that they need."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def stats(self, name="stats.json"):
        return json.loads(self.read(name))

    def listing(self):
        """Everything under the folder, hidden entries too."""
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))

    def start(self, argv, env=None, **streams):
        """Starts any program here, with `tenon` and the examples on its PATH."""
        path = f"{BUILD}:{BUILD / 'examples'}:{os.environ['PATH']}"
        extra = {name: str(value) for name, value in (env or {}).items()}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [str(word) for word in argv],
            cwd=self.folder,
            env={**SANITIZER_OPTIONS, **os.environ, "PATH": path, **extra},
            start_new_session=True,
            **{**pipes, **streams},
        )

    def program(self, argv, *, status=0, stdin=b"", env=None):
        """Runs any program to its end. A `status` of None accepts any."""
        with self.start(argv, env) as child:
            try:
                data = stdin.encode() if isinstance(stdin, str) else stdin
                out, err = child.communicate(data, timeout=self.time_limit_s)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                raise
        result = Result(child.returncode, out, err.decode(errors="replace"))
        assert status in (None, result.status), f"exit {result.status}: {result.err}"
        return result

    def __call__(self, *arguments, **options):
        return self.program([TENON, *arguments], **options)

    def shell(self, script, **options):
        return self.program(["bash", "-e", "-o", "pipefail", "-c", script], **options)

    def measure(self, script, **options):
        """As `shell`, and sets `peak_rss` to that of the script's largest process."""
        argv = [BUILD / "tests" / "peak_rss", "bash", "-e", "-o", "pipefail", "-c", script]
        result = self.program(argv, **options)
        result.err, _, peak = result.err.rpartition("peak_rss=")
        result.peak_rss = int(peak)
        return result


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of test names: those of a gzip file, say, differ from worker to worker."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def tenon(tmp_path):
    return Tenon(tmp_path)


@pytest.fixture
def here(tenon, monkeypatch):
    """`tenon` for the tests of the Python package, which run in its folder."""
    monkeypatch.chdir(tenon.folder)
    monkeypatch.setenv("PYTHONPATH", str(PYTHON_PACKAGE))
    return tenon


@pytest.fixture(scope="session")
def postgres():
    with databases.postgres() as started:
        yield started


@pytest.fixture(scope="session")
def mariadb():
    with databases.mariadb() as started:
        yield started


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)
