# Several machines, on real servers. `make check-fleet FLEET_SERVER=redis-server` chooses the engine.
.PHONY: check-fleet
check-full: check-fleet

VALKEY := $(CURDIR)/.tools/valkey/bin/valkey-server
# The first server on PATH whose version is 7 or later.
SERVER_ON_PATH = $(shell for server in valkey-server redis-server; do \
	$$server --version 2>/dev/null | grep -Eq ' v=([7-9]|[1-9][0-9])\.' && echo $$server && break; done)
FLEET_SERVER ?= $(or $(SERVER_ON_PATH),$(VALKEY))

check-fleet: cli-dev $(VENV)/ready $(filter $(VALKEY),$(FLEET_SERVER))
	FLEET_SERVER="$(FLEET_SERVER)" PRESENCE_BIN=$(TARGET)/debug/presence $(PYTEST_FULL) tests/fleet

$(VALKEY):
	@command -v micromamba >/dev/null || { echo "make check-fleet needs valkey-server," \
		"redis-server 7 or later, or micromamba on PATH" >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/valkey" -c conda-forge valkey-server=9.1
