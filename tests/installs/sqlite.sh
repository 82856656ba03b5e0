#!/usr/bin/env bash
# A program links one SQLite, so presence-host must build and report beside whichever it has.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target/outside} CARGO_PROFILE_DEV_DEBUG=false
oldest=$(sed -n 's/^rusqlite = ">=\([0-9.]*\),.*/\1/p' "$root/presence-host/Cargo.toml")

# build NAME HOST_OPTIONS DEPENDENCY USE: a crate whose `main` also has the statement USE.
build() {
  cd "$work"
  cargo new --quiet --vcs none "$1"
  cd "$1"
  printf 'presence-host = { path = "%s"%s }\n%s\n' "$root/presence-host" "$2" "$3" >> Cargo.toml
  sed "s/^fn main.*/&\n$4/" "$root/tests/installs/main.rs" > src/main.rs
  cargo build --quiet
  program=$CARGO_TARGET_DIR/debug/$1
}

# expect TEXT [VARIABLE=VALUE]: runs it on the one scratch store, and looks for the text.
expect() {
  local output
  output=$(env -i HOME="$work" "${@:2}" "$program" 2>&1) || true
  [[ $output == *"$1"* ]] || { printf '%s did not print "%s":\n%s\n' "$program" "$1" "$output" >&2; exit 1; }
}

reports() {
  expect session.started
  expect session.updated
}

# Features are shared too, and this one makes rusqlite stricter with our statements.
build beside-rusqlite "" "rusqlite = { version = \"$oldest\", features = [\"extra_check\"] }" \
  'rusqlite::Connection::open_in_memory().unwrap();'
reports

build beside-sqlx "" 'sqlx = { version = "0.9", default-features = false, features = ["sqlite"] }' \
  'let _ = sqlx::sqlite::SqliteConnectOptions::new();'
reports

build on-system-sqlite ", default-features = false" "" ""
[[ $(ldd "$program") == *libsqlite3.so* ]]
reports
echo 'int sqlite3_libversion_number(void) { return 3030001; }' | cc -shared -fPIC -x c -o "$work/older.so" -
expect "needs a thread-safe SQLite 3.31.0 or later" LD_PRELOAD="$work/older.so"
expect session.updated
[[ -z $(find "$work/.arcane" -name 'damaged-*') ]]
echo "presence-host reports beside rusqlite $oldest and sqlx, and on the system's SQLite"
