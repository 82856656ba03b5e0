"""Stands in for a hooked Claude Code: it sends the same payloads, and needs no model.

It reads a prompt from its input, asks to run a command, and reads the answer. The prompt is
`ENDING SECONDS`: after that long at work, the agent will `succeed`, `fail` or `die`.
"""

import os
import signal
import sys
import time
import uuid

from presence import Presence

table = Presence.open()
common = {"session_id": str(uuid.uuid4()), "cwd": os.getcwd(), "permission_mode": "default"}


def hook(event: str, **more: object) -> None:
    table.hook("claude-code", {**common, "hook_event_name": event, **more}, pid=os.getpid())


hook("SessionStart", source="startup")
prompt = input()
ending, seconds = prompt.split()
hook("UserPromptSubmit", prompt=prompt)

command = {"command": "make test"}
hook("PreToolUse", tool_name="Bash", tool_input=command, tool_use_id="toolu_1")
hook("PermissionRequest", tool_name="Bash", tool_input=command)
input()
hook("PostToolUse", tool_name="Bash", tool_input=command, tool_use_id="toolu_1")
time.sleep(float(seconds))

if ending == "die":
    os.kill(os.getpid(), signal.SIGKILL)  # As when the system runs out of memory.
elif ending == "fail":
    hook("StopFailure", error="server_error")
else:
    hook("Stop", stop_hook_active=False, background_tasks=[])
hook("SessionEnd", reason="other")
sys.exit(1 if ending == "fail" else 0)
