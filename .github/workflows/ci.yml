name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The tests build earlier releases from the history.
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      CRATES: --locked --workspace --exclude presence-bench
      PYO3_BUILD_EXTENSION_MODULE: "1"
    steps:
      - run: git config --global core.autocrlf false # Test data is compared byte for byte.
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal -c clippy && rustup default 1.95
      - run: python -m pip install --constraint scripts/requirements.txt pytest
      - run: cargo clippy $CRATES --all-targets -- -D warnings
      - if: runner.os == 'macOS'
        run: brew install tmux
      # Those that are ignored by default need git, Git Bash or PowerShell, which every runner has.
      # One of them stands in for the command with a script that only a Unix can run.
      - run: >-
          cargo test $CRATES --no-fail-fast -- --include-ignored
          ${{ runner.os == 'Windows' && '--skip powershell_passes_on' || '' }}
      - run: cargo build $CRATES && python tests/platforms/bindings.py target/debug
