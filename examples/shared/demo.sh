#!/usr/bin/env bash
# Three languages, three processes, one scratch table and no daemon: demo.sh C_PROGRAM PYTHON
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
export ARCANE_PRESENCE_STORE=$scratch/store
agent=""
trap 'kill $agent $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT

# Shows Node's lines up to the first that holds this text.
follow_until() {
  while read -r -t 60 line <&3; do
    echo "$line"
    [[ $line != *"$1"* ]] || return 0
  done
  return 1
}

mkfifo "$scratch/lines"
node "$here/watch.mjs" >"$scratch/lines" &
watcher=$!
exec 3<"$scratch/lines"
echo "Node joins the table and watches it."
follow_until session.started

echo "Python joins, and asks for something."
"$2" "$here/agent.py" &
agent=$!
disown # Spares the shell's own "Killed" line.
follow_until "needs you"

echo "C lists the table."
"$1"

echo "Python is killed, with no chance to say goodbye: kill -9 $agent"
kill -9 "$agent"
agent=""
follow_until process_exit
wait "$watcher"
