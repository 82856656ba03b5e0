.PHONY: schemas lint-schemas check-manifest
lint: lint-schemas
check: check-manifest

SCHEMA_SCRIPTS := scripts/derive_schemas.py scripts/list_schema_fields.py scripts/api_table.py

# Rewrites everything that is generated from the schemas and the manifest.
schemas:
	for script in $(SCHEMA_SCRIPTS); do $(PYTHON) $$script; done

lint-schemas:
	for script in $(SCHEMA_SCRIPTS); do $(PYTHON) $$script --check; done

check-manifest: python-dev node-dev cli-dev
	PRESENCE_BIN=$(TARGET)/debug/presence $(PYTEST) tests/manifest
