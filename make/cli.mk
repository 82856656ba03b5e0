.PHONY: cli-dev install-cli
install: install-cli

# A debug build, as $(TARGET)/debug/presence.
cli-dev:
	cargo build --locked -p presence-cli

install-cli:
	cargo build --locked --release -p presence-cli
	install -d "$(DESTDIR)$(PREFIX)"/{bin,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
	install -m 755 "$(TARGET)/release/presence" "$(DESTDIR)$(PREFIX)/bin/presence"
	"$(TARGET)/release/presence" completions bash > "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/presence"
	"$(TARGET)/release/presence" completions zsh > "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_presence"
	"$(TARGET)/release/presence" completions fish > "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/presence.fish"
