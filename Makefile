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

.PHONY: help demo test lint check dist install clean

help:
	@echo "make demo      build the examples and run them on a scratch table"
	@echo "make test      run every linter, type checker and test"
	@echo "make dist      leave the wheel and the npm tarball in dist/"
	@echo "make install   install the command and the C library under PREFIX ($(PREFIX))"
	@echo "make bench     measure each target beside its baseline"

test: lint check

clean:
	rm -rf target build dist .tools

$(VENV)/ready: scripts/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

include $(sort $(wildcard make/*.mk))
