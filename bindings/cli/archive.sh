#!/usr/bin/env bash
# archive.sh PROGRAM PLATFORM OUT: packs the command, which must run here, with its licences and
# completions as OUT/presence-VERSION-PLATFORM.tar.gz.
set -euo pipefail
home=$(cd "$(dirname "$0")" && pwd)
program=$1 platform=$2 out=$3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

version=$("$program" --version)
name=presence-${version##* }-$platform
mkdir -p "$stage/$name/completions" "$out"
cp "$program" "$home/../../LICENSE" "$home/NOTICE" "$stage/$name"
"$program" completions bash > "$stage/$name/completions/presence.bash"
"$program" completions zsh > "$stage/$name/completions/_presence"
"$program" completions fish > "$stage/$name/completions/presence.fish"
tar -cz -f - -C "$stage" "$name" > "$out/$name.tar.gz"
