# The command as every Linux package holds it: static, so that it needs no C library and starts sooner.
.PHONY: static-command dist-command hook-layout
dist: dist-command

# A Rust target for this machine, such as x86_64-unknown-linux-musl. By default, the toolchain's own.
COMMAND_TARGET ?=
STATIC_COMMAND := build/dist/presence
# For the last crate alone, so that its dependencies are shared with the other release builds.
STATIC_FLAGS := -C target-feature=+crt-static -C relocation-model=static
HOOK_LAYOUT := bindings/cli/hook.ld
COMMAND_WITH_SYMBOLS := $(TARGET)/$(COMMAND_TARGET)/release/presence

# Cargo does not watch a linker script, so its checksum is among the flags.
static-command:
	cargo rustc --locked --release $(addprefix --target ,$(COMMAND_TARGET)) \
		-p presence-cli --bin presence -- $(STATIC_FLAGS) -C strip=debuginfo \
		-C "link-arg=-T$(CURDIR)/$(HOOK_LAYOUT)" -C "metadata=$$(cksum < $(HOOK_LAYOUT))"
	install -D --strip "$(COMMAND_WITH_SYMBOLS)" $(STATIC_COMMAND)

# Rewrites the list of the functions that a hook runs.
hook-layout: static-command
	layout=$$($(PYTHON) scripts/list_hook_code.py "$(COMMAND_WITH_SYMBOLS)") && \
		echo "$$layout" > $(HOOK_LAYOUT)

dist-command: static-command
	rm -f dist/presence-*-linux-*.tar.gz
	bindings/cli/archive.sh $(STATIC_COMMAND) linux-$$(uname -m) dist
