#!/usr/bin/env bash
# Runs a Windows program under Wine, with Windows' own Python and Node on its PATH.
set -euo pipefail
folder=$(cd -P "$(dirname "$0")/../../.tools/windows" && pwd)

export WINEPREFIX=$folder/wine WINEDEBUG=${WINEDEBUG:--all}
export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe=d'
export WINEPATH="Z:$folder;Z:$folder/Library/bin"
WINEPATH=${WINEPATH//\//\\}
# Without a server that stays, each start takes seconds. It fails if there is one already. The
# services that the first program starts would keep our output open, so a quiet one goes first.
mkdir -p "$WINEPREFIX"
if wineserver -p120 &>/dev/null; then wine cmd /c exit &>/dev/null </dev/null; fi
exec wine "$@"
