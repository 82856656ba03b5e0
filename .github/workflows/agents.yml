name: Agents

# The harnesses change weekly, and most of the files that we read are undocumented.
on:
  schedule:
    - cron: "17 5 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  latest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        harness: [claude-code, codex, copilot, gemini, openclaw, opencode, pi, qwen]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false # The packages' install scripts run here.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux
      # Ubuntu keeps user namespaces from ordinary programs, and each scenario runs in one.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-agents AGENTS=${{ matrix.harness }} AGENTS_VERSIONS=latest
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.harness }}
          path: |
            build/agents/*/*.txt
            build/agents/*/raw.jsonl
            build/agents/*/rig.log
