#!/usr/bin/env bash
# Runs a test binary for `make mutants`. A mutant that loops or hoards is stopped by processor time
# and memory, so a busy machine gives the same verdicts as an idle one.
set -eu
ulimit -c 0 -t 25 -d 1000000
# The test harness offers --fail-fast only as an unstable option.
RUSTC_BOOTSTRAP=1 RUST_BACKTRACE=0 exec "$@" -Zunstable-options --fail-fast
