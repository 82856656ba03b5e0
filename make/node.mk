.PHONY: node-dev lint-node check-node check-node-full demo-node api-node
lint: lint-node
check: check-node
check-full: check-node-full

NODE_TOOLS := $(CURDIR)/scripts/node_modules

$(NODE_TOOLS)/ready: scripts/package-lock.json
	cd scripts && npm ci --silent --no-audit --no-fund
	touch $@

# Afterwards, any script in the checkout can import "arcane-presence".
node-dev: dev
	install -D "$(TARGET)/debug/libpresence_node.so" \
		"bindings/node/native/$$(node -p 'require("./bindings/node/lib/addon-name.js").addonName')"
	install "$(TARGET)/debug/presence" bindings/node/native/presence

lint-node: $(NODE_TOOLS)/ready
	$(NODE_TOOLS)/.bin/biome check --error-on-warnings .
	$(NODE_TOOLS)/.bin/tsc -p bindings/node
	$(NODE_TOOLS)/.bin/tsc -p presence-harness/plugins

check-node: node-dev $(NODE_TOOLS)/ready
	node --test --test-reporter=spec bindings/node/test/*.test.mjs

check-node-full: node-dev $(NODE_TOOLS)/ready
	$(OUTSIDE) node --test --test-reporter=spec bindings/node/test/full/*.test.mjs

demo-node: node-dev
	node examples/node/demo.mjs

# Accepts an addition to the TypeScript API.
api-node:
	node bindings/node/scripts/signatures.js > tests/api/typescript.txt
