# Checks on the shape of the source tree. Without a file named, pytest would run every suite.
.PHONY: check-layout
check: check-layout

LAYOUT_TESTS := $(wildcard tests/layout/test_*.py)

check-layout: $(VENV)/ready
	$(if $(LAYOUT_TESTS),$(PYTEST) $(LAYOUT_TESTS),@echo "tests/layout has no tests")
