.PHONY: schemas lint-schemas
lint: lint-schemas

# Rewrites everything that is generated from the schemas.
schemas:
	$(PYTHON) scripts/derive_schemas.py

lint-schemas:
	$(PYTHON) scripts/derive_schemas.py --check
