.PHONY: dev lint-rust check-rust lint-rust-docs lint-rust-api api-rust
quick: lint-rust check-rust
lint: lint-rust lint-rust-docs lint-rust-api
check: check-rust

# Cargo picks features for the packages that it is asked for, and compiles a dependency again for
# each new choice. So every debug build asks for the same ones.
CRATES := --locked --workspace --exclude presence-bench
# As maturin does, so that the Python module is not linked to libpython.
export PYO3_BUILD_EXTENSION_MODULE := 1

# Debug builds of the command, the C library, the Python module and the addon, in $(TARGET)/debug.
dev:
	cargo build $(CRATES)

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

check-rust:
	cargo test $(CRATES)

lint-rust-docs:
	RUSTDOCFLAGS='-D warnings' cargo doc --no-deps $(CRATES) \
		$(addprefix --exclude presence-,cli ffi node python)

LIST_RUST_API := $(PYTHON) scripts/list_rust_api.py --target-dir "$(TARGET)/rustdoc"

lint-rust-api:
	$(LIST_RUST_API) . | diff -u tests/api/rust.txt - || \
		{ echo "If the change is intended, run make api-rust" >&2; exit 1; }

# Rewrites the committed listing of the Rust API, after an intended change.
api-rust:
	listing=$$($(LIST_RUST_API) .) && echo "$$listing" > tests/api/rust.txt
