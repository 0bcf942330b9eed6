# The front door. Plain CMake and CTest work too: see docs/install.md.
SHELL := bash
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
export BUILD JOBS PARSERS MINUTES
# The tools that scripts/setup takes from conda-forge, where the system's do not serve.
export PATH := $(shell realpath -m "$(BUILD)")/conda-forge/bin:$(PATH)

QKSPEC = $(BUILD)/bin/qkspec
compile = cmake --build "$(BUILD)" --parallel $(JOBS) --target
LIVE = results/work/live
comma = ,
# Whether a switch such as QUICK is on. A value that is neither on nor off is an error.
on = $(if $(filter-out 1 true yes on 0 false no off,$($1)),$(error $1=$($1) is neither on nor off; write $1=1 or $1=0),$(filter 1 true yes on,$($1)))
strict = $(if $(call on,STRICT),--strict)
# Its status 3 says that the hub did not give some model, which is then skipped.
measure = "$(QKSPEC)" measure --threads $(JOBS) --work results/work
replicate = $(measure) --out data/record --models $(or $(MODELS),small) \
	$(addprefix --part ,$(subst $(comma), ,$(PARTS))) $(if $(call on,FULL),--full) $(if $(call on,AGAIN),--again)
clang = CC=clang CXX=clang++
sanitize = -DQKSPEC_SANITIZE=address,undefined -DCMAKE_CXX_FLAGS_RELEASE=-O1

.PHONY: help reproduce test test-python test-full wheel reference replicate build bench race fuzz lint install package clean configure
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

help:
	@echo 'make reproduce   measure, and judge every claim (QUICK=1 measures nothing; STRICT=1 fails on missing evidence)'
	@echo 'make test        run the tests (make test-full: also a browser, the package, Slurm, transformers, a bare system, ARM, sanitizers)'
	@echo 'make test-python build the Python package, and run its tests'
	@echo 'make wheel       build a Python wheel that holds every library it needs'
	@echo 'make bench       time the solvers, the trainer and the scan beside their peers'
	@echo 'make race        time and grade the eigenvalue solvers alone (PEER=FILE enters yours)'
	@echo 'make replicate   measure what data/record lacks (AGAIN=1 measures all of it; PARTS=, MODELS=paper, FULL=1)'
	@echo 'make reference   rewrite results/reference, data/expected.csv and the rules in docs/claims.md'
	@echo 'make fuzz        fuzz the parsers (MINUTES=10 each, PARSERS=)'
	@echo 'make build, make lint, make install PREFIX=..., make package, make clean'

configure:
	@scripts/setup build $(CMAKE_FLAGS)
	@scripts/configure $(CMAKE_FLAGS)

build: configure
	@$(compile) all

reproduce:
	@echo 'make reproduce will build qkspec (about 4 minutes on two cores, once), fetch the author'"'"'s tables (7 MB),'
	@echo '$(if $(call on,QUICK),and judge the recorded measurements.,scan GPT-2 (548 MB) and train two models (about 7 minutes; QUICK=1 skips this), and judge.)'
	@$(MAKE) configure
	@$(compile) qkspec
ifneq ($(call on,QUICK),)
	@"$(QKSPEC)" reproduce $(strict)
else
	@"$(QKSPEC)" reproduce $(strict) >/dev/null $(if $(strict),,|| test $$? = 1)
	@echo 'The verdicts on the recorded measurements are ready, in results/latest/report.html.'
	@rm -rf $(LIVE) && $(measure) --part live --out $(LIVE) || test $$? = 3
	@"$(QKSPEC)" reproduce --live-tables $(LIVE)
endif

test: build
	@cd "$(BUILD)" && ctest --verbose --parallel $(JOBS) | sed -E '/^[0-9]+: (Test |Working |Environment | [A-Z_]+=|$$|===)|^test [0-9]+$$|^$$/d'; exit "$${PIPESTATUS[0]}"

test-python:
	@scripts/setup build
	@python/tests/run "$(BUILD)"
	@$(compile) test-speed
	@PATH="$$(realpath "$(BUILD)")/python/venv/bin:$$PATH" "$(BUILD)/bin/test-speed" '[numpy]'

wheel:
	@scripts/setup build
	@python/wheel "$(BUILD)"

test-full: test test-python wheel package
	@scripts/setup full
	@scripts/setup clang
	@$(clang) $(MAKE) test BUILD="$(BUILD)/clang-sanitize" CMAKE_FLAGS='$(sanitize)'
	@tests/real/run "$(BUILD)"
	@"$(BUILD)/bin/test-report" '[browser]'
	@"$(BUILD)/bin/test-limits" '[largest]'
	@tests/packaging/run "$(BUILD)"
	@python/tests/check-wheel "$(BUILD)"
	@tests/cluster/run "$(QKSPEC)"
	@tests/compare/run "$(BUILD)"
	@echo 'building each file apart, without optimisation'
	@$(MAKE) build BUILD="$(BUILD)/apart" CMAKE_FLAGS='-DQKSPEC_UNITY=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0'
	@scripts/setup arm
	@tests/arm/run "$(BUILD)/arm"
	@tests/conda/run "$(BUILD)/bare"

fuzz:
	@scripts/setup clang
	@$(clang) $(MAKE) configure BUILD="$(BUILD)/fuzz" CMAKE_FLAGS='$(sanitize) -DQKSPEC_FUZZ=ON'
	@cmake --build "$(BUILD)/fuzz" --parallel $(JOBS) --target fuzzer
	@scripts/fuzz "$(BUILD)/fuzz"

reference: configure
	@$(compile) qkspec
	@"$(QKSPEC)" reproduce --evidence author --strict --out "$(BUILD)/author-check" >/dev/null || test $$? = 1
	@"$(QKSPEC)" reproduce --write-expected data/expected.csv --out "$(BUILD)/author-check" >/dev/null
	@"$(QKSPEC)" reproduce --out results/reference
	@"$(QKSPEC)" report results/reference --fill docs/claims.md

replicate: configure
	@$(compile) qkspec
	@if [[ "$(MODELS)" == paper && -t 0 ]]; then $(replicate) --dry-run && read -rp 'Press Enter to go on, or Ctrl-C to stop. '; fi
	@$(replicate) || test $$? = 3
	@echo 'Next: make reference'

bench: configure
	@$(compile) bench-eigen bench-train bench-scan
	@scripts/bench "$(BUILD)/bin" "$(or $(OUT),results/latest)"

race: configure
	@$(compile) bench-eigen
	@scripts/race "$(BUILD)/bin" "$(or $(OUT),results/latest)" $(PEER)

lint: configure
	@scripts/setup lint
	@$(compile) qkspec_commit
	@scripts/lint

install: configure
	@$(compile) qkspec bench-eigen
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: configure
	@scripts/setup package
	@$(compile) qkspec bench-eigen
	@cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)"
