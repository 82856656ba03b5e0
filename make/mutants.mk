.PHONY: mutants
MUTANTS := $(CURDIR)/.tools/mutants/bin/cargo-mutants
MUTANT_RUNNER := target."cfg(all())".runner="$(CURDIR)/scripts/run_mutant.sh"

$(MUTANTS):
	cargo install --locked --debug --root .tools/mutants cargo-mutants@27.1.0

# MUTANTS_ARGS narrows the run, as in `--file presence-core/src/rules/report.rs` or `--shard 0/4`.
mutants: $(MUTANTS)
	mkdir -p build
	$(MUTANTS) mutants --package presence-core --output build --timeout 1800 \
		--cargo-arg=--test=core --cargo-arg='--config=$(MUTANT_RUNNER)' $(MUTANTS_ARGS)
