#!/usr/bin/env bash
# install.sh rust|windows|powershell: fetches what building or running for other platforms needs into .tools.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tools=$(cd "$here/../.." && pwd)/.tools
cc=x86_64-w64-mingw32-gcc

need() {
  command -v "$1" >/dev/null || { echo "This needs $1 on PATH: see docs/platforms.md" >&2; exit 1; }
}

fetch() {
  need micromamba
  rm -rf "$1"
  micromamba create --quiet --yes -c conda-forge --prefix "$@"
}

# The standard library's source, in a sysroot of our own, so that the installed Rust is not changed.
rust() {
  local installed folder=$tools/rust
  need $cc
  installed=$(rustc --print sysroot)
  fetch "$folder" --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
  cp -rsn "$installed/lib" "$folder"
  printf '#!/bin/sh\nexec "%s/bin/rustc" --sysroot "%s" "$@"\n' "$installed" "$folder" >"$folder/rustc"
  chmod +x "$folder/rustc"
  # napi's build scripts look for this library, though the addon imports nothing from it.
  mkdir "$folder/stub"
  echo 'int stub;' | $cc -shared -xc - -o "$folder/stub/libnode.dll"
}

windows() {
  local folder=$tools/windows
  need wine
  need $cc
  fetch "$folder" --platform win-64 python=3.12 nodejs=20
  # Node refuses Wine's default version. Wine's services inherit the output, so it is no pipe.
  "$here/wine.sh" winecfg -v win10 &>"$folder/wine.log" </dev/null
  $cc -shared -O2 -Wall -Wextra -Werror "$here/prng.c" -ladvapi32 \
    -o "$folder/wine/drive_c/windows/system32/bcryptprimitives.dll"
}

# Windows' own does not run under Wine, so its hook lines are tried in the one for Linux.
powershell() {
  fetch "$tools/powershell" powershell
}

"$1"
