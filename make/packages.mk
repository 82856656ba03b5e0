# The packages in dist/. scripts/pack makes them, here and in the release workflow.
.PHONY: dist-python dist-source dist-node check-packages
dist: dist-python dist-source dist-node
check-full: check-packages

PACK = PATH="$(ZIG)/bin:$(VENV)/bin:$$PATH" python3 -B scripts/pack --out dist

dist-python: static-command $(VENV)/ready $(ZIG)/ready
	rm -f dist/*.whl
	$(PACK) --command $(STATIC_COMMAND) wheel

dist-source: $(VENV)/ready
	rm -f dist/arcane_presence-*.tar.gz
	$(PACK) sdist

dist-node: static-command $(ZIG)/ready
	rm -f dist/*.tgz
	$(PACK) --command $(STATIC_COMMAND) npm-platform npm

check-packages: dist
	$(PYTEST_FULL) tests/packages
