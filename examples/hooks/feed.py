"""A host that gets Claude Code's hooks in its own process, and passes each to `hook`.

    feed.py PAYLOADS

PAYLOADS has one on each line. It stops at the first that makes the agent wait for a person.
"""

import json
import os
import sys

from presence import Presence

with Presence.open() as table, open(sys.argv[1], encoding="utf-8") as lines:
    for line in lines:
        # The session was recorded in another folder.
        payload = {**json.loads(line), "cwd": os.getcwd()}
        record = table.hook("claude-code", payload)
        print(
            f"[python] {payload['hook_event_name']:18} {record['status'] if record else 'ignored'}"
        )
        if record and record["needs_you"]:
            break
