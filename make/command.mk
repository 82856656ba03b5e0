# The command as every Linux package holds it: static, so that it needs no C library and starts sooner.
.PHONY: static-command dist-command
dist: dist-command

# A Rust target for this machine, such as x86_64-unknown-linux-musl. By default, the toolchain's own.
COMMAND_TARGET ?=
STATIC_COMMAND := build/dist/presence
# For the last crate alone, so that its dependencies are shared with the other release builds.
STATIC_FLAGS := -C target-feature=+crt-static -C relocation-model=static

static-command:
	cargo rustc --locked --release $(addprefix --target ,$(COMMAND_TARGET)) \
		-p presence-cli --bin presence -- $(STATIC_FLAGS)
	install -D "$(TARGET)/$(COMMAND_TARGET)/release/presence" $(STATIC_COMMAND)

dist-command: static-command
	rm -f dist/presence-*-linux-*.tar.gz
	bindings/cli/archive.sh $(STATIC_COMMAND) linux-$$(uname -m) dist
