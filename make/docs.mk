.PHONY: check-docs
check: check-docs

check-docs: python-dev node-dev c-stage-debug
	CARGO_TARGET_DIR=$(TARGET) $(VENV)/bin/pytest -q tests/docs
