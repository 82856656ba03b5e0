.PHONY: lint-workflows check-installs
lint: lint-workflows
check-full: check-installs

# Its optional helpers are turned off, so that the result is the same on every machine.
lint-workflows: $(VENV)/ready
	$(VENV)/bin/actionlint -shellcheck= -pyflakes= .github/workflows/*.yml

check-installs:
	$(OUTSIDE) tests/installs/cargo.sh
	$(OUTSIDE) tests/installs/sqlite.sh
