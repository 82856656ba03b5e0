# Other platforms, from an x86-64 Linux machine. docs/platforms.md says what each part proves.
.PHONY: test-platforms lint-platforms test-windows test-powershell test-arm64 test-musl link-macos
test-platforms: lint-platforms test-windows test-powershell test-arm64 test-musl link-macos
check-full: lint-platforms

CARGO_FOR := tests/platforms/cargo.sh
RUST_SOURCE := .tools/rust/ready
WINDOWS := .tools/windows/ready
PORTABLE := --workspace --exclude presence-bench

$(RUST_SOURCE) $(WINDOWS) .tools/powershell/ready: .tools/%/ready:
	tests/platforms/install.sh $*
	touch $@

# For mingw, clippy takes a `const` thread local for one that is not.
lint-platforms: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) windows clippy $(PORTABLE) --all-targets --keep-going -- -D warnings -A clippy::missing_const_for_thread_local
	$(CARGO_FOR) macos clippy $(PORTABLE) --all-targets --keep-going -- -D warnings

# Wine reads a whole folder to make a file in it, so it would take hours to fill the inbox.
test-windows: $(RUST_SOURCE) $(WINDOWS) test-windows-bindings
	$(CARGO_FOR) windows test $(PORTABLE) --tests --no-fail-fast -- --skip a_full_inbox_refuses

test-powershell: .tools/powershell/ready
	PATH="$(CURDIR)/.tools/powershell/bin:$$PATH" cargo test $(CRATES) --bin presence powershell -- --ignored

test-arm64: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) arm64 test -p presence-host --tests

test-musl: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) musl test -p presence-cli --tests

link-macos: $(RUST_SOURCE) $(ZIG)/ready
	$(CARGO_FOR) macos build $(PORTABLE)
