#!/bin/bash
# What a plugin runs in place of presence, since a second plugin would not get the same payloads.
IFS= read -r payload
[[ $payload =~ \"hook_event_name\":\"([^\"]+) ]]
"${0%/*}/record-hook.sh" "${BASH_REMATCH[1]}" <<<"$payload"
exec presence "$@" <<<"$payload"
