# Other platforms, from an x86-64 Linux machine. docs/platforms.md says what each part proves.
.PHONY: test-platforms lint-platforms test-windows test-arm64 test-musl link-macos
test-platforms: lint-platforms test-windows test-arm64 test-musl link-macos
check-full: lint-platforms

CARGO_FOR := tests/platforms/cargo.sh
RUST_SOURCE := .tools/rust/ready
WINDOWS := .tools/windows/ready
PORTABLE := --workspace --exclude presence-bench

$(RUST_SOURCE) $(WINDOWS): .tools/%/ready:
	tests/platforms/install.sh $*
	touch $@

lint-platforms: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) windows clippy $(PORTABLE) --all-targets -- -D warnings
	$(CARGO_FOR) macos clippy $(PORTABLE) --all-targets -- -D warnings

test-windows: $(RUST_SOURCE) $(WINDOWS) test-windows-bindings
	$(CARGO_FOR) windows test $(PORTABLE) --tests

test-arm64: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) arm64 test -p presence-host --tests

test-musl: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) musl test -p presence-cli --tests

link-macos: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) macos build $(PORTABLE)
