.PHONY: check-servers check-servers-full
check: check-servers
check-full: check-servers-full

tests/servers/node_modules/.package-lock.json: tests/servers/package-lock.json
	npm ci --silent --no-audit --no-fund --prefix tests/servers
	touch $@

check-servers: cli-dev python-dev tests/servers/node_modules/.package-lock.json
	PRESENCE_BIN=$(TARGET)/debug/presence $(PYTEST) tests/servers

check-servers-full: cli-dev python-dev
	PRESENCE_BIN=$(TARGET)/debug/presence $(PYTEST_FULL) tests/servers
