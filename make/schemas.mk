.PHONY: schemas lint-schemas
lint: lint-schemas

# Rewrites everything that is generated from the schemas.
schemas:
	$(PYTHON) scripts/derive_schemas.py
	$(PYTHON) scripts/list_schema_fields.py

lint-schemas:
	$(PYTHON) scripts/derive_schemas.py --check
	$(PYTHON) scripts/list_schema_fields.py --check
