.PHONY: lint-rust check-rust
lint: lint-rust
check: check-rust

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --no-deps --locked -p presence-core -p presence-host

check-rust:
	cargo test --locked -p presence-core -p presence-host -p presence-cli
