.PHONY: check-servers
check: check-servers

tests/servers/node_modules/.package-lock.json: tests/servers/package-lock.json
	npm ci --silent --no-audit --no-fund --prefix tests/servers
	touch $@

check-servers: $(VENV)/ready tests/servers/node_modules/.package-lock.json
	cargo build --locked -p presence-cli
	PRESENCE_BIN=$(TARGET)/debug/presence $(VENV)/bin/pytest -q tests/servers
