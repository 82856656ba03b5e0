.PHONY: lint-workflows check-installs cross-check
lint: lint-workflows
check-full: check-installs

CROSS_TARGETS ?= aarch64-apple-darwin x86_64-pc-windows-msvc

# Its optional helpers are turned off, so that the result is the same on every machine.
lint-workflows: $(VENV)/ready
	$(VENV)/bin/actionlint -shellcheck= -pyflakes= .github/workflows/*.yml

check-installs:
	$(OUTSIDE) tests/installs/cargo.sh
	$(OUTSIDE) tests/installs/sqlite.sh

# Type-checks for other platforms; each needs `rustup target add`. Nothing is linked, so SQLite is
# said to be installed rather than compiled, and no C cross-compiler is needed.
cross-check:
	LIBSQLITE3_SYS_USE_PKG_CONFIG=1 SQLITE3_NO_PKG_CONFIG=1 SQLITE3_LIB_DIR=. PYO3_NO_PYTHON=1 \
		cargo check $(CRATES) --keep-going --config 'build.rustflags=["-Dwarnings"]' \
		$(addprefix --target ,$(CROSS_TARGETS))
