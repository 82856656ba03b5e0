# Other platforms, from an x86-64 Linux machine. docs/platforms.md says what each part proves.
.PHONY: test-platforms test-windows test-arm64 test-musl link-macos
test-platforms: test-windows test-arm64 test-musl link-macos

CARGO_FOR := tests/platforms/cargo.sh
RUST_SOURCE := .tools/rust/ready
WINDOWS := .tools/windows/ready

$(RUST_SOURCE) $(WINDOWS): .tools/%/ready:
	tests/platforms/install.sh $*
	touch $@
