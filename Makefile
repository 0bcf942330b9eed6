# The front door. Plain CMake and CTest work too: see docs/development.md.
SHELL := bash
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
export BUILD JOBS QUICK FULL PARTS MODELS PARSERS MINUTES

QKSPEC = $(BUILD)/bin/qkspec
compile = cmake --build "$(BUILD)" --parallel $(JOBS) --target
clang = CC=clang CXX=clang++
sanitize = -DQKSPEC_SANITIZE=address,undefined -DCMAKE_CXX_FLAGS_RELEASE=-O1

.PHONY: help reproduce test test-full reference replicate build bench fuzz lint install package clean configure
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

help:
	@echo 'make reproduce   measure, and judge every claim (QUICK=1 measures nothing)'
	@echo 'make test        run the tests (make test-full: also the browser, the package, Slurm, sanitizers)'
	@echo 'make bench       time the solvers, the trainer and the scan beside their peers'
	@echo 'make replicate   measure again all that data/record holds (PARTS=, MODELS=paper, FULL=1)'
	@echo 'make reference   rewrite results/reference, data/expected.csv and the docs that follow from them'
	@echo 'make fuzz        fuzz the parsers (MINUTES=10 each, PARSERS=)'
	@echo 'make build, make lint, make install PREFIX=..., make package, make clean'

configure:
	@scripts/setup build
	@scripts/configure $(CMAKE_FLAGS)

build: configure
	@$(compile) all

reproduce:
	@scripts/reproduce --plan
	@$(MAKE) configure
	@$(compile) qkspec
	@scripts/reproduce "$(QKSPEC)"

test: build
	@cd "$(BUILD)" && ctest --verbose --parallel $(JOBS) | sed -E '/^[0-9]+: (Test |Working |Environment | [A-Z_]+=|$$|===)|^test [0-9]+$$|^$$/d'; exit "$${PIPESTATUS[0]}"

test-full: test package
	@scripts/setup full
	@"$(BUILD)/bin/test-report" '[browser]'
	@tests/packaging/run "$(BUILD)"
	@tests/cluster/run "$(QKSPEC)"
	@scripts/setup clang
	@$(clang) $(MAKE) test BUILD="$(BUILD)/clang-sanitize" CMAKE_FLAGS='$(sanitize)'

fuzz:
	@scripts/setup clang
	@$(clang) $(MAKE) configure BUILD="$(BUILD)/fuzz" CMAKE_FLAGS='$(sanitize) -DQKSPEC_FUZZ=ON'
	@cmake --build "$(BUILD)/fuzz" --parallel $(JOBS) --target fuzzer
	@scripts/fuzz "$(BUILD)/fuzz"

reference: configure
	@$(compile) qkspec
	@"$(QKSPEC)" reproduce --evidence author --out "$(BUILD)/author-check" >/dev/null || test $$? = 1
	@"$(QKSPEC)" reproduce --write-expected data/expected.csv --out "$(BUILD)/author-check" >/dev/null
	@"$(QKSPEC)" reproduce --out results/reference
	@"$(QKSPEC)" report results/reference --fill README.md --fill docs/findings.md

replicate: configure
	@$(compile) qkspec
	@scripts/replicate "$(QKSPEC)"

bench: configure
	@$(compile) bench-eigen bench-train bench-scan
	@scripts/bench "$(BUILD)/bin" "$(or $(OUT),results/latest)"

lint: configure
	@scripts/setup lint
	@$(compile) qkspec_commit
	@scripts/lint

install: configure
	@$(compile) qkspec
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: configure
	@scripts/setup package
	@$(compile) qkspec
	@cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)"
