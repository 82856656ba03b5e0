# Each file in make/ adds its part to the targets below.
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.NOTPARALLEL:
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

PREFIX ?= /usr/local
PYTHON ?= python3
TARGET := $(or $(CARGO_TARGET_DIR),$(CURDIR)/target)
VENV := $(CURDIR)/.tools/venv
# zig compiles and links for other systems, and for an older glibc than this machine's.
ZIG := $(CURDIR)/.tools/zig
# A test marked `full` belongs to `make test-full`, and every other to `make test`.
PYTEST := $(VENV)/bin/pytest -q -m 'not full'
PYTEST_FULL := $(VENV)/bin/pytest -q -m full
# For builds as a user makes them. They have a folder of their own and none of .cargo/config.toml's
# SQLite flags, so that they and the checkout's builds never make each other compile again.
OUTSIDE := CARGO_TARGET_DIR="$(TARGET)/outside" LIBSQLITE3_FLAGS=

.PHONY: help demo quick test test-full lint check check-full dist install clean

help:
	@echo "make demo        build the examples and run them on a scratch table"
	@echo "make quick       format, lint and test the Rust crates"
	@echo "make test        also every other linter, the bindings and the demo, on debug builds"
	@echo "make test-full   also release builds, installs, endurance and each release's own tests"
	@echo "make test-agents score the table against the real harnesses"
	@echo "make dist        leave this machine's wheel, npm packages and command, and the sdist, in dist/"
	@echo "make install     install the command and the C library under PREFIX ($(PREFIX))"
	@echo "make bench       measure each target beside its baseline"

test: quick lint check demo

test-full: test check-full

clean:
	rm -rf target build dist .tools

$(VENV)/ready: scripts/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(ZIG)/ready: scripts/requirements-zig.txt
	$(PYTHON) -m venv $(ZIG)
	$(ZIG)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

include $(sort $(wildcard make/*.mk))
