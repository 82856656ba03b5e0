.PHONY: python-dev lint-python check-python dist-python demo-python api-python
lint: lint-python
check: check-python
dist: dist-python

MATURIN = cd bindings/python && VIRTUAL_ENV=$(VENV) $(VENV)/bin/maturin
# Every Python source that is neither a test nor part of the package, which mypy finds by name.
PYTHON_SCRIPTS = $(shell find . \( -name '.?*' -o -name target -o -name build -o -name tests \
	-o -name node_modules -o -path ./bindings/python \) -prune -o -name '*.py' -print)

# Leaves a debug build that $(VENV)/bin/python can import.
python-dev: $(VENV)/ready
	$(MATURIN) develop --quiet --locked

lint-python: python-dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy --strict --python-version 3.10 -p presence
	$(VENV)/bin/mypy --strict $(PYTHON_SCRIPTS)
	$(VENV)/bin/python -m mypy.stubtest presence._native

check-python: python-dev dist-python
	$(VENV)/bin/pytest -q bindings/python/tests

dist-python: $(VENV)/ready
	rm -f dist/*.whl
	$(MATURIN) build --quiet --release --locked --out $(CURDIR)/dist

demo-python: python-dev
	$(VENV)/bin/python examples/python/demo.py

# Rewrites the committed listing of signatures, after an intended change.
api-python: $(VENV)/ready
	$(VENV)/bin/python bindings/python/tests/listing.py > tests/api/python.txt
