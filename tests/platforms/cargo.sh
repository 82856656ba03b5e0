#!/usr/bin/env bash
# cargo.sh windows|macos|arm64|musl SUBCOMMAND ARGUMENTS...: cargo for another platform.
# The standard library is built from its source. That is unstable, so no release is built this way.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
platform=$1 subcommand=$2
shift 2

SYSROOT=$(realpath "$root/.tools/rust") # For clippy.
export SYSROOT RUSTC=$SYSROOT/rustc RUSTC_BOOTSTRAP=1 PYO3_BUILD_EXTENSION_MODULE=1 PATH=$root/.tools/zig/bin:$PATH
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}/platforms
cargo=cargo-zigbuild
case $platform in
windows)
  cargo=cargo target=x86_64-pc-windows-gnu
  # `start` gives the tests a Windows process as their parent.
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER="$here/wine.sh start /b /wait /unix"
  export LIBNODE_PATH=$SYSROOT/stub
  ;;
macos)
  target=aarch64-apple-darwin
  # zig has none of Apple's frameworks, so stubs name what the command takes from them.
  [[ $subcommand == clippy ]] || export CARGO_TARGET_AARCH64_APPLE_DARWIN_RUSTFLAGS="-L framework=$here/frameworks"
  ;;
arm64)
  target=aarch64-unknown-linux-gnu.2.17
  export PRESENCE_TEST_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$PRESENCE_TEST_RUNNER
  ;;
musl)
  target=x86_64-unknown-linux-musl
  # zig brings the start files that Rust's own musl would.
  export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS='-C link-self-contained=no'
  ;;
*) echo "No such platform: $platform" >&2 && exit 2 ;;
esac
exec "$cargo" "$subcommand" --locked -Zbuild-std=std --target "$target" "$@"
