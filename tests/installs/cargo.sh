#!/usr/bin/env bash
# From a git URL and an empty folder: the command installs, a program builds on presence-host,
# and the command lists the session that the program reports.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# One URL for every run, so that cargo keeps one clone and reuses its builds.
rm -rf "$root/build/installs"
url=$("$root/scripts/snapshot.sh" "$root/build/installs/presence")
# Without the commit's id, cargo would take its builds of an earlier snapshot for this one's.
source=(--git "$url" --rev "$(git -C "$root/build/installs/presence" rev-parse HEAD)")
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target/outside}
# As in the checkout's own debug profile, so that the other outside builds share dependencies.
export CARGO_PROFILE_DEV_DEBUG=false

# `cargo install` ignores that id when it looks for earlier builds, and never sees a checkout change.
cargo clean --quiet --manifest-path "$root/Cargo.toml" --workspace

cd "$work"
cargo install --quiet --debug --locked --root "$work/tools" "${source[@]}" presence-cli

cargo new --quiet --vcs git presence-user
cd presence-user
cargo add --quiet presence-host "${source[@]}"
cp "$root/tests/installs/main.rs" src
cargo build --quiet

# expect TEXT COMMAND...: runs it with a scratch home and looks for the text in its output.
expect() {
  local output
  output=$(env -i HOME="$work" "${@:2}")
  [[ $output == *"$1"* ]] || { printf '%s did not print "%s":\n%s\n' "$2" "$1" "$output" >&2; exit 1; }
}
expect session.started "$CARGO_TARGET_DIR/debug/presence-user"
expect "Approve the plan" "$work/tools/bin/presence" ls
echo "cargo installs the command and the library from git"
