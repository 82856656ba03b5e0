#!/usr/bin/env bash
# Installs the C library that cargo left in BUILT: [DESTDIR=…] install.sh BUILT PREFIX
set -euo pipefail
here=$(dirname "$0")
built=$1
prefix=$(realpath --canonicalize-missing --no-symlinks "${2/#\~\//$HOME/}")
root=${DESTDIR:-}$prefix
header=$here/../include/presence.h
# What the static library needs from the system.
private_libs="-lpthread -ldl -lm"

part() { sed -n "s/^#define PRESENCE_VERSION_$1 //p" "$header"; }
major=$(part MAJOR)
version=$major.$(part MINOR).$(part PATCH)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Cargo's archive also exports SQLite and Rust's runtime, which would clash with a host's own.
# One object, with all but our API made local, cannot.
"${NM:-nm}" --dynamic --defined-only "$built/libpresence.so" | cut -d' ' -f3 >"$scratch/api"
mapfile -t roots < <(sed 's/^/--undefined=/' "$scratch/api")
"${OBJCOPY:-objcopy}" --remove-section=.llvmbc --remove-section=.llvmcmd --strip-debug \
  "$built/libpresence.a" "$scratch/all.a"
"${LD:-ld}" --relocatable --gc-sections --force-group-allocation "${roots[@]}" \
  "$scratch/all.a" -o "$scratch/presence.o"
"${OBJCOPY:-objcopy}" --keep-global-symbols="$scratch/api" --strip-unneeded "$scratch/presence.o"
"${AR:-ar}" rcsD "$scratch/libpresence.a" "$scratch/presence.o"

for template in "$here"/packaging/*.in; do
  text=$(<"$template")
  text=${text//@VERSION@/$version}
  text=${text//@MAJOR@/$major}
  text=${text//@PRIVATE_LIBS@/$private_libs}
  escaped=${prefix// /\\ }
  printf '%s\n' "${text//@PREFIX@/"$escaped"}" >"$scratch/$(basename "$template" .in)"
done

install -D -m 644 -t "$root/include" "$header"
install -D -m 644 -t "$root/lib" "$scratch/libpresence.a"
install -D -m 644 -t "$root/lib/pkgconfig" "$scratch/presence.pc"
install -D -m 644 -t "$root/lib/cmake/presence" "$scratch"/*.cmake
install -D -m 644 -t "$root/share/licenses/presence" "$here/../LICENSE"
install -m 755 "$built/libpresence.so" "$root/lib/libpresence.so.$version"
ln -sf "libpresence.so.$version" "$root/lib/libpresence.so.$major"
ln -sf "libpresence.so.$major" "$root/lib/libpresence.so"
