.PHONY: check-docs
check: check-docs

check-docs: python-dev node-dev c-stage-debug
	$(OUTSIDE) $(PYTEST) tests/docs
