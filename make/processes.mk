# Real processes in every language on one shared table.
.PHONY: lint-processes check-processes demo-shared
lint: lint-processes
check: check-processes

WHEEL_SITE := $(CURDIR)/build/wheel-site

lint-processes:
	$(CC) -std=c99 $(C_WARNINGS) -Iinclude -fsyntax-only examples/shared/list.c

check-processes: c-stage-$(C_PROFILE) dist-python node-dev cli-dev
	rm -rf "$(WHEEL_SITE)"
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-index --target "$(WHEEL_SITE)" dist/*.whl
	C_PROFILE=$(C_PROFILE) PYTHONPATH="$(WHEEL_SITE)" CARGO_TARGET_DIR="$(TARGET)" \
		$(VENV)/bin/pytest -q tests/processes

demo-shared: c-stage-debug python-dev node-dev
	$(CC) -std=c99 $(C_WARNINGS) examples/shared/list.c $(call c-flags,debug) -o build/c/list
	@examples/shared/demo.sh build/c/list $(VENV)/bin/python
