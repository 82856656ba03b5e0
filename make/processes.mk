# Real processes in every language on one shared table.
.PHONY: lint-processes check-processes check-processes-full demo-shared
lint: lint-processes
check: check-processes
check-full: check-processes-full

lint-processes:
	$(CC) -std=c99 $(C_WARNINGS) -Iinclude -fsyntax-only examples/shared/list.c

check-processes: c-stage-debug python-dev node-dev cli-dev
	C_PROFILE=debug CARGO_TARGET_DIR="$(TARGET)" $(PYTEST) tests/processes

check-processes-full: c-stage-release wheel-site node-dev cli-dev
	C_PROFILE=release PYTHONPATH="$(CURDIR)/build/wheel-site" CARGO_TARGET_DIR="$(TARGET)" \
		$(PYTEST_FULL) tests/processes

demo-shared: c-stage-debug python-dev node-dev
	$(CC) -std=c99 $(C_WARNINGS) examples/shared/list.c $(call c-flags,debug) -o build/c/list
	@examples/shared/demo.sh build/c/list $(VENV)/bin/python
