# The real harnesses against a mock model, and the replay of what they were recorded doing.
.PHONY: lint-agents check-agents test-agents record-agents
lint: lint-agents
check: check-agents

# Harnesses, scenarios or patterns of them, such as "codex claude-esc-*". By default, all.
AGENTS ?=
# Or "latest".
AGENTS_VERSIONS ?= pinned
AGENTS_JOBS ?= 3
# How many `presence watch` run beside each scenario. With any, every alert is printed.
AGENTS_WATCHERS ?= 0
# A program to test in place of the debug build.
AGENTS_PRESENCE ?=

CHOSEN_AGENTS = $(patsubst %,'%',$(AGENTS))
RUN_AGENTS = $(PYTHON) tests/agents/run.py --jobs $(AGENTS_JOBS) --watchers $(AGENTS_WATCHERS) \
	--presence "$(or $(AGENTS_PRESENCE),$(TARGET)/debug/presence)" $(CHOSEN_AGENTS)

lint-agents: python-dev
	$(VENV)/bin/mypy --strict tests/agents

check-agents: python-dev cli-dev
	CARGO_TARGET_DIR="$(TARGET)" $(PYTEST) tests/agents
	PRESENCE_BIN="$(TARGET)/debug/presence" node --test --test-reporter=spec tests/agents/*.test.mjs

test-agents: $(if $(AGENTS_PRESENCE),,cli-dev)
	$(PYTHON) tests/agents/install.py .tools/agents $(AGENTS_VERSIONS)
	$(RUN_AGENTS)

# Rewrites tests/agents/recorded. A low score is no reason to stop: the recordings hold the truth.
record-agents: $(if $(AGENTS_PRESENCE),,cli-dev)
	$(PYTHON) tests/agents/install.py .tools/agents pinned
	-$(RUN_AGENTS)
	$(PYTHON) tests/agents/boil.py build/agents $(CHOSEN_AGENTS)
