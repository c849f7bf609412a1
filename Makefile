# The usual entry points. CMakeLists.txt describes the build itself.
#
#   make                  build build/stacktop
#   make demo             install what is missing, build, and show an example
#   make test             the unit tests and the command-line tests
#   make test-sanitized   the same under AddressSanitizer and UndefinedBehaviorSanitizer
#   make test-threads     the tests of what runs on several threads, under ThreadSanitizer
#   make test-cluster     the tests that start a ClickHouse cluster on loopback
#   make test-runtimes    the tests of Python, Java, Node and Go, on all versions from conda-forge
#   make lint             formatting, static analysis, types and layers
#   make fuzz             fuzz every parser for EACH seconds; ONLY=name picks one
#   make bench            all benchmarks; ONLY=engine picks one, BINARY=path is for symbols
#   make install          takes PREFIX and DESTDIR
#   make deb              a Debian package, in build/
#
# `make` and `make install` install no packages. The others install the Debian packages they lack.

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
EACH ?= 30
# Debian's pytest belongs to this interpreter, whichever python3 comes first on PATH.
PYTHON ?= /usr/bin/python3

export STACKTOP = $(abspath $(BUILD))/stacktop

# Every list in packaging/packages is for the tests, unless a target has it to itself.
lists = $(basename $(notdir $(wildcard packaging/packages/*.txt)))
test_lists = $(filter-out bench cluster deb fuzz lint,$(lists))

build_target = { test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS); } \
	&& cmake --build $(BUILD) --target $(1) || { scripts/packages missing build; exit 1; }

.PHONY: all demo test test-sanitized test-threads test-cluster test-runtimes lint fuzz bench install deb clean
.NOTPARALLEL:

all:
	@$(call build_target,all)

demo:
	@scripts/packages install build
	@$(call build_target,all)
	@scripts/demo

test:
	@scripts/packages install $(test_lists)
	@command -v npm >/dev/null || scripts/packages install unless-present/node
	@$(call build_target,all unit_tests)
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)
	$(PYTHON) -m pytest --numprocesses=auto --dist=loadfile --ignore=tests/cluster

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)-asan \
		CMAKE_FLAGS="$(CMAKE_FLAGS) -DSTACKTOP_SANITIZE=address,undefined"

test-threads:
	@scripts/packages install $(test_lists)
	@$(MAKE) --no-print-directory all BUILD=$(BUILD)-tsan \
		CMAKE_FLAGS="$(CMAKE_FLAGS) -DSTACKTOP_SANITIZE=thread"
	STACKTOP=$(abspath $(BUILD))-tsan/stacktop $(PYTHON) -m pytest \
		tests/collect tests/ingest tests/sampler tests/source tests/web \
		tests/report/test_fast_paths.py

test-cluster:
	@scripts/packages install build test web cluster
	@$(call build_target,all)
	$(PYTHON) -m pytest tests/cluster

test-runtimes:
	@scripts/packages install $(test_lists)
	@$(call build_target,all)
	@scripts/install-runtimes $(BUILD)/runtimes
	STACKTOP_RUNTIMES=$(abspath $(BUILD))/runtimes $(PYTHON) -m pytest --numprocesses=auto tests/runtime

lint:
	@scripts/packages install build lint
	@$(call build_target,all)
	@PYTHON=$(PYTHON) scripts/lint $(BUILD)

fuzz:
	@scripts/packages install $(test_lists) fuzz
	@scripts/fuzz $(EACH) $(ONLY)

bench:
	@scripts/packages install $(test_lists) bench
	@scripts/packages install cluster || echo "The stores' benchmark needs ClickHouse."
	@$(call build_target,all)
	@PYTHON=$(PYTHON) BINARY="$(BINARY)" scripts/bench $(ONLY)

install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

deb:
	@scripts/packages install build deb
	@$(call build_target,all package)

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-tsan build-clang build-fuzz
