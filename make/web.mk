# The device routes, and the page in a real browser.
.PHONY: lint-web check-web check-web-full web-pictures
lint: lint-web
check: check-web
check-full: check-web-full

WEB_PAGE := bindings/cli/src/web/page
BROWSER_TOOLS := $(VENV)/browser-ready tests/web/browser/node_modules/.package-lock.json

# Playwright drives the `chromium` on PATH, and fetches no browser.
$(VENV)/browser-ready: scripts/requirements-browser.txt $(VENV)/ready
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

tests/web/browser/node_modules/.package-lock.json: tests/web/browser/package-lock.json
	npm ci --silent --no-audit --no-fund --prefix tests/web/browser
	touch $@

lint-web: $(NODE_TOOLS)/ready
	$(NODE_TOOLS)/.bin/tsc -p $(WEB_PAGE)
	$(NODE_TOOLS)/.bin/tsc -p $(WEB_PAGE)/tsconfig.worker.json

check-web: cli-dev $(VENV)/ready
	PRESENCE_BIN=$(TARGET)/debug/presence $(PYTEST) tests/web

check-web-full: cli-dev $(BROWSER_TOOLS)
	PRESENCE_BIN=$(TARGET)/debug/presence $(PYTEST_FULL) tests/web

# Retakes docs/web.png, and draws the page's PNG icons from its SVG.
web-pictures: cli-dev $(VENV)/browser-ready
	PRESENCE_BIN=$(TARGET)/debug/presence PYTHONPATH=tests/servers:tests/web \
		$(VENV)/bin/python tests/web/browser/pictures.py
