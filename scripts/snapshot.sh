#!/usr/bin/env bash
# snapshot.sh FOLDER: commits the working tree to a new repository there and prints its URL,
# so that install tests see uncommitted changes too.
set -euo pipefail
mkdir -p "$1"
copy=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

git init -q -b main "$copy"
snapshot() { git --git-dir="$copy/.git" --work-tree=. "$@"; }
snapshot add --all
# A fixed date gives the same tree the same commit, so cargo can reuse what it built.
export GIT_AUTHOR_DATE=2001-01-01T00:00:00Z GIT_COMMITTER_DATE=2001-01-01T00:00:00Z
snapshot -c user.name=test -c user.email=test@example.test -c commit.gpgsign=false \
  commit -q --no-verify -m Snapshot
echo "file://$copy"
