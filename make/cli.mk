.PHONY: cli-dev cli-listing install-cli
install: install-cli

# A debug build, as $(TARGET)/debug/presence.
cli-dev: dev

# Rewrites the committed listing of subcommands and flags, after an intended change.
cli-listing:
	UPDATE_LISTING=1 cargo test $(CRATES) --bin presence listing

install-cli:
	cargo build --locked --release -p presence-cli
	install -d "$(DESTDIR)$(PREFIX)"/{bin,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
	install -m 755 "$(TARGET)/release/presence" "$(DESTDIR)$(PREFIX)/bin/presence"
	"$(TARGET)/release/presence" completions bash > "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/presence"
	"$(TARGET)/release/presence" completions zsh > "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_presence"
	"$(TARGET)/release/presence" completions fish > "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/presence.fish"
