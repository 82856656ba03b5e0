# `make bench ROWS="python hook"` runs the rows whose names contain one of those words.
.PHONY: bench bench-docs bench-parts bench-hook-parts bench-fleet-parts bench-starter lint-bench
lint: lint-bench

BENCH := $(CURDIR)/build/bench
BENCH_RUN := PYTHONPATH="$(BENCH)/python" $(VENV)/bin/python benches/run.py
# The worker of the last commit without history, beside which a report is measured.
BENCH_BEFORE := build/bench-before/target/release/presence-bench

# The rows whose names begin with "hook" or "fleet" need none of the bindings.
BENCH_PARTS := $(if $(filter-out hook% fleet%,$(or $(ROWS),all)),bench-parts) \
	$(if $(filter hook%,$(ROWS)),bench-hook-parts) $(if $(filter fleet%,$(ROWS)),bench-fleet-parts)

bench: $(BENCH_PARTS)
	@$(BENCH_RUN) $(ROWS)

# Also rewrites their figures and the chart in docs/performance.md.
bench-docs: $(BENCH_PARTS)
	@$(BENCH_RUN) --publish $(ROWS)

# These use no crate, and Cargo would first compile all that the package depends on.
BENCH_RUSTC := rustc --edition 2024 -O -C lto -C strip=symbols
bench-starter: static-command $(VENV)/ready
	mkdir -p build/bench-start
	$(BENCH_RUSTC) benches/src/start.rs -o build/bench-start/start

bench-hook-parts: bench-starter .tools/hcom/ready
	$(BENCH_RUSTC) benches/src/empty.rs -o build/bench-start/empty
	$(BENCH_RUSTC) benches/src/empty.rs -o build/bench-start/empty-static $(STATIC_FLAGS)

bench-fleet-parts: bench-starter $(if $(shell command -v redis-server),,.tools/redis/bin/redis-server)
	cargo build --locked --release -p presence-bench --bin presence-bench

# Release builds, kept apart from the debug ones that tests import.
bench-parts: bench-hook-parts bench-fleet-parts dist-python dist-node c-stage-release \
		benches/node_modules/ready $(BENCH_BEFORE)
	rm -rf "$(BENCH)"
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --target "$(BENCH)/python" dist/*.whl
	mkdir "$(BENCH)/node"
	tar -xf dist/arcane-presence-linux-*.tgz --strip-components=1 -C "$(BENCH)/node" package/native
	cp -R bindings/node/lib bindings/node/package.json "$(BENCH)/node"
	$(CC) -std=c99 -O2 $(C_WARNINGS) benches/workers/worker.c $(call c-flags,release) -o "$(BENCH)/worker"

$(BENCH_BEFORE):
	mkdir -p build/bench-before
	git archive e37eb19 | tar -x -C build/bench-before
	cd build/bench-before && cargo build --locked --release --target-dir target -p presence-bench

lint-bench: benches/node_modules/ready $(CURDIR)/scripts/node_modules/ready
	scripts/node_modules/.bin/tsc -p benches
	$(CC) -std=c99 $(C_WARNINGS) -fsyntax-only -Iinclude benches/workers/worker.c

benches/node_modules/ready: benches/package-lock.json
	cd benches && npm ci --silent --no-audit --no-fund
	touch $@

.tools/hcom/ready: benches/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --only-binary :all: -r $<
	touch $@

.tools/redis/bin/redis-server:
	@command -v micromamba >/dev/null || { echo "make bench needs redis-server or micromamba on PATH" >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/redis" -c conda-forge redis-server=8.8
