# Checks on the shape of the source tree.
.PHONY: check-layout
check: check-layout

check-layout: $(VENV)/ready
	$(PYTEST) tests/layout
