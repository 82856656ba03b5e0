#!/bin/bash
# A second hook beside ours. It writes the event, its ancestors, the harness's variables and the
# payload to a file of its own, with a NUL after each. It forks nothing, so as not to slow the agent.
exec >"/tmp/hooks/$EPOCHREALTIME-$$"
printf '%s\0' "$1"
pid=$PPID
while ((pid > 1)) && read -r stat <"/proc/$pid/stat"; do
  printf '%s)\n' "${stat%)*}"
  read -r _ pid _ <<<"${stat##*)}"
done
printf '\0'
for name in "${!CLAUDE@}" "${!CODEX@}" "${!COPILOT@}" "${!GEMINI@}"; do
  [[ $name =~ KEY|TOKEN|SECRET ]] || printf '%s=%s\n' "$name" "${!name}"
done
printf '\0'
exec cat
