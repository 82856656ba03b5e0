.PHONY: node-dev lint-node check-node dist-node demo-node api-node
lint: lint-node
check: check-node
dist: dist-node

NODE_TOOLS := $(CURDIR)/scripts/node_modules

$(NODE_TOOLS)/ready: scripts/package-lock.json
	cd scripts && npm ci --silent --no-audit --no-fund
	touch $@

# Afterwards, any script in the checkout can import "arcane-presence".
node-dev:
	PRESENCE_PROFILE=dev node bindings/node/scripts/build.js

lint-node: $(NODE_TOOLS)/ready
	$(NODE_TOOLS)/.bin/biome check --error-on-warnings .
	$(NODE_TOOLS)/.bin/tsc -p bindings/node

check-node: node-dev $(NODE_TOOLS)/ready
	CARGO_TARGET_DIR=$(TARGET) node --test --test-reporter=spec bindings/node/test/*.test.mjs

dist-node:
	node bindings/node/scripts/build.js build/addons
	bindings/node/scripts/pack.sh build/addons dist

demo-node: node-dev
	node examples/node/demo.mjs

# Accepts an addition to the TypeScript API.
api-node:
	node bindings/node/scripts/signatures.js > tests/api/typescript.txt
