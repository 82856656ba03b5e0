#!/usr/bin/env bash
# A recorded Claude Code session goes in through Python and comes out in Node: demo.sh PYTHON
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
export ARCANE_PRESENCE_STORE=$scratch/store
trap 'rm -rf "$scratch"' EXIT

echo "Python passes a recorded Claude Code session's hooks to the table, and exits."
"$1" "$here/feed.py" "$here/../../tests/hooks/recorded/claude-code.jsonl"

echo "Node lists the table."
listed=$(node "$here/list.mjs")
echo "$listed"
[[ $listed == *"claude-code in "*": waiting"*"needs you: Approve Bash" ]]
