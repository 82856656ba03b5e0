#!/usr/bin/env bash
# pack.sh ADDONS OUT: packs the npm tarball, with every addon in the folder ADDONS, into OUT.
set -euo pipefail
home=$(cd "$(dirname "$0")/.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/native" "$2"
cp "$1"/presence.*.node "$stage/native"
cp -R "$home/package.json" "$home/lib" "$home/../../LICENSE" "$stage"
cp "$home/../../docs/node.md" "$stage/README.md"
npm pack --silent --pack-destination "$2" "$stage"
