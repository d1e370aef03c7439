# The front door. CMake does the building; docs/development.md describes each target.
TENON_BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
export TENON_BUILD

JOBS := $(shell nproc)
PYTEST := .venv/bin/pytest --numprocesses $(JOBS)
MAVEN := mvn --quiet --batch-mode -Djansi.noreset=true --file cluster/pom.xml \
    -Dtenon.build=$(abspath $(TENON_BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all quickstart adapter test test-hadoop test-cluster clusters test-arm test-package lint fuzz bench package install clean
.NOTPARALLEL:

all:
	@scripts/packages check build
	cmake -S . -B $(TENON_BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build $(TENON_BUILD) --parallel $(JOBS)

quickstart:
	@scripts/quickstart

adapter: need-hadoop
	$(MAVEN) compiler:compile jar:jar

test: need-build need-test all venv-tests
	ctest --test-dir $(TENON_BUILD) --parallel $(JOBS) --output-on-failure
	$(PYTEST) $(PYTEST_FLAGS)

test-hadoop: need-build need-test need-hadoop all venv-tests
	$(PYTEST) -m hadoop $(PYTEST_FLAGS)

test-arm: need-build need-arm
	scripts/test-arm

test-package: package need-test venv-tests
	$(PYTEST) -m package $(PYTEST_FLAGS)

lint: need-build need-test need-lint all venv-scripts venv-tests venv-bench
	scripts/lint

fuzz: need-build need-fuzz
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ)

bench: need-build need-test need-bench all venv-bench
	.venv/bin/python -m bench $(BENCH_FLAGS) $(WORK)

package: need-build need-package all
	cmake --build $(TENON_BUILD) --parallel $(JOBS) --target tenon_standalone
	scripts/package

install: all
	cmake --install $(TENON_BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(TENON_BUILD) build-* .venv

need-%:
	@scripts/packages install $*

# Installs a folder's requirements.txt, unless it is the one installed last time.
venv-%:
	@test -x .venv/bin/pip || python3 -m venv .venv
	@cmp -s $*/requirements.txt .venv/$*.txt || { \
	    .venv/bin/pip install --quiet --disable-pip-version-check -r $*/requirements.txt && \
	    cp $*/requirements.txt .venv/$*.txt; }
