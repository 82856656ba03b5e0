.PHONY: python-dev wheel-site lint-python check-python check-python-full demo-python api-python
.PHONY: demo-orchestrator
lint: lint-python
check: check-python
check-full: check-python-full

# Every Python source that is neither a test nor part of the package, which mypy finds by name.
PYTHON_SCRIPTS = $(shell find . \( -name '.?*' -o -name target -o -name build -o -name tests \
	-o -name node_modules -o -path ./bindings/python \) -prune -o -name '*.py' -print)

# Leaves a debug build that $(VENV)/bin/python can import.
python-dev: dev $(VENV)/ready
	install "$(TARGET)/debug/libpresence_python.so" bindings/python/python/presence/_native.abi3.so
	echo "$(CURDIR)/bindings/python/python" > \
		"$$($(VENV)/bin/python -c 'import site; print(site.getsitepackages()[0])')/presence.pth"

# Unpacks the release wheel into build/wheel-site, for PYTHONPATH.
wheel-site: dist-python
	rm -rf build/wheel-site
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-index --target build/wheel-site dist/*.whl

lint-python: python-dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy --strict --python-version 3.10 -p presence
	$(VENV)/bin/mypy --strict $(PYTHON_SCRIPTS) bindings/python/backend
	$(VENV)/bin/python -m mypy.stubtest presence._native

check-python: python-dev
	$(PYTEST) bindings/python/tests

check-python-full: wheel-site dist-source
	$(OUTSIDE) PYTHONPATH="$(CURDIR)/build/wheel-site" $(PYTEST_FULL) bindings/python/tests

demo-python: python-dev
	$(VENV)/bin/python examples/python/demo.py

demo-orchestrator: python-dev
	@echo "An asyncio orchestrator runs eight hooked agents; one fails and one is killed."
	@scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
		ARCANE_PRESENCE_STORE=$$scratch/store $(VENV)/bin/python examples/orchestrator/orchestrate.py

# Rewrites the committed listing of signatures, after an intended change.
api-python: $(VENV)/ready
	$(VENV)/bin/python bindings/python/tests/listing.py > tests/api/python.txt
