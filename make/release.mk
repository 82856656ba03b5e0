# Each release's own examples and tests, run against today's release builds.
.PHONY: check-release
check-full: check-release

check-release: c-stage-release wheel-site dist-node cli-dev $(NODE_TOOLS)/ready
	$(OUTSIDE) C_PROFILE=release PYTHONPATH="$(CURDIR)/build/wheel-site" $(PYTEST_FULL) tests/release
