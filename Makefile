# The front door. CMake does the building; docs/development.md describes each target.
TENON_BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
export TENON_BUILD

JOBS := $(shell nproc)
PYTEST := .venv/bin/pytest --numprocesses $(JOBS)
CLUSTERS := .venv/bin/python -m bench.clusters
MAVEN := mvn --quiet --batch-mode -Djansi.noreset=true --file cluster/pom.xml \
    -Dtenon.build=$(abspath $(TENON_BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all quickstart adapter test test-hadoop test-cluster test-connectors test-tpc test-arm test-package lint fuzz bench bench-cluster \
    sweep record-scripts record-sqoop package install clean
.NOTPARALLEL:

all:
	@scripts/packages check build
	cmake -S . -B $(TENON_BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build $(TENON_BUILD) --parallel $(JOBS) --target all \
	    $(notdir $(wildcard $(TENON_BUILD)/tenon_standalone))

quickstart:
	@scripts/quickstart

adapter: need-build need-package need-hadoop all
	cmake --build $(TENON_BUILD) --parallel $(JOBS) --target tenon_standalone
	$(MAVEN) compiler:compile jar:jar

test: need-build need-test all venv-tests
	ctest --test-dir $(TENON_BUILD) --parallel $(JOBS) --output-on-failure
	$(PYTEST) $(PYTEST_FLAGS)

test-hadoop: need-build need-test need-hadoop all venv-tests
	$(PYTEST) -m hadoop $(PYTEST_FLAGS)

test-cluster: need-test need-servers adapter venv-tests venv-clusters
	$(CLUSTERS) $(PYTEST) --dist loadgroup -m cluster $(PYTEST_FLAGS)

test-connectors: need-build need-test need-servers all venv-tests .venv/seaweedfs/bin/weed
	$(PYTEST) --dist loadgroup -m connectors $(PYTEST_FLAGS)

test-tpc: need-build need-test need-hadoop all venv-tests
	$(PYTEST) -m tpc $(PYTEST_FLAGS)

test-arm: need-build need-arm
	scripts/test-arm

test-package: package need-test venv-tests
	$(PYTEST) -m package $(PYTEST_FLAGS)

lint: need-build need-test need-lint adapter venv-scripts venv-tests venv-bench venv-clusters
	scripts/lint
	$(MAVEN) checkstyle:check

fuzz: need-build need-fuzz
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ)

bench: need-build need-test need-bench need-servers all venv-bench
	.venv/bin/python -m bench $(BENCH_FLAGS) $(WORK)

sweep: need-build need-test all venv-bench
	.venv/bin/python -m bench.sweep $(BENCH_FLAGS) $(WORK)

bench-cluster: need-test adapter venv-bench venv-clusters
	$(CLUSTERS) --full-speed .venv/bin/python -m bench.clusters.race $(BENCH_FLAGS) $(WORK)

record-scripts: need-build need-test need-hadoop all venv-tests
	PYTHONPATH=. .venv/bin/python tests/recorded.py $(SCRIPTS)
	$(PYTEST) --dist loadgroup -m reference $(PYTEST_FLAGS)

record-sqoop: need-test need-hadoop need-servers venv-tests
	PYTHONPATH=. .venv/bin/python tests/recorded_sqoop.py $(COMMANDS)

package: adapter venv-scripts
	scripts/package

install: all
	cmake --install $(TENON_BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(TENON_BUILD) build-* .venv

# The S3 server of the tests. Debian has none.
.venv/seaweedfs/bin/weed:
	@command -v micromamba >/dev/null || { echo "Install micromamba, to get SeaweedFS." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath .venv/seaweedfs) --channel conda-forge seaweedfs=4.18

need-%:
	@scripts/packages install $*

venv-clusters: FOLDER = bench/clusters
FOLDER = $*

# Installs a folder's requirements.txt, unless it is the one installed last time.
venv-%:
	@test -x .venv/bin/pip || python3 -m venv .venv
	@cmp -s $(FOLDER)/requirements.txt .venv/$*.txt || { \
	    .venv/bin/pip install --quiet --disable-pip-version-check -r $(FOLDER)/requirements.txt && \
	    cp $(FOLDER)/requirements.txt .venv/$*.txt; }
