.PHONY: fuzz lint-fuzz
lint: lint-fuzz

SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
CARGO_FUZZ := $(CURDIR)/.tools/cargo-fuzz/bin/cargo-fuzz

$(CARGO_FUZZ):
	cargo install cargo-fuzz --version 0.13.2 --locked --debug --root .tools/cargo-fuzz

# The targets get the versions that the product is built with.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@

fuzz: $(CARGO_FUZZ) fuzz/Cargo.lock
	$(PYTHON) fuzz/seed.py
	for target in $(FUZZ_TARGETS); do fuzz/run $(CARGO_FUZZ) $$target $(SECONDS); done

# The targets use the crates' inner parts, so this keeps them building.
lint-fuzz: fuzz/Cargo.lock
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir $(TARGET) --no-default-features -- -D warnings
