"""Sending hooks, and seeing what became of them."""

import json
import os
import subprocess
from collections import defaultdict

from world import COMMAND, PATIENCE

# Part of every prompt and command, so that a copy of one can be found.
SECRET = "swordfish"
# Says that it is ready, and becomes the hook when its input closes.
GATED = 'echo; read _; exec "$0" hook claude-code <"$1"'
# In a history, a step that changes nothing: it counts as a revision, and stays out of the journal.
BEAT = None
ASKING = ("waiting", "Approve Bash")


def key(session):
    return f"claude-code:{session}"


def is_hooks(name):
    return name.startswith(key(""))


def prompt():
    return {"hook_event_name": "UserPromptSubmit", "prompt": f"Log in with {SECRET}"}


def request(tool="Bash", command="deploy"):
    call = {"tool_name": tool, "tool_input": {"command": f"{command} --password {SECRET}"}}
    return {"hook_event_name": "PermissionRequest", **call}


def result(tool="Bash", command="deploy"):
    return {**request(tool, command), "hook_event_name": "PostToolUse", "tool_response": SECRET}


def turn(number):
    """Six events, each with the state that it leaves.

    No two turns ask for the same, so a step that is lost, doubled or moved alters the journal.
    """
    first, second = f"First{number}", f"Second{number}"
    return [
        (prompt(), ("working",)),
        (request(first), ("waiting", f"Approve {first}")),
        (result(first, "another"), BEAT),
        (request(second), ("waiting", f"Approve {first}", f"Approve {second}")),
        (result(first), ("waiting", f"Approve {second}")),
        ({"hook_event_name": "Stop"}, ("idle",)),
    ]


def turns(count):
    return [step for number in range(count) for step in turn(number)]


def states(steps):
    return [state for _, state in steps]


def journalled(history):
    return [state for state in history if state != BEAT]


def state_of(record):
    return (record["status"], *(need["action"] for need in record["needs_you"]))


class Hooks:
    """Claude Code's hooks, run by one build of the command."""

    def __init__(self, world, program=COMMAND):
        self.world, self.program = world, program

    def payload(self, session, event):
        return json.dumps({"session_id": str(session), "cwd": str(self.world.home), **event})

    def send(self, session, event):
        text = self.payload(session, event)
        done = self.world.command("hook", "claude-code", program=self.program, input=text)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    def send_all(self, session, steps):
        for event, _ in steps:
            self.send(session, event)

    def send_at_once(self, sessions, event):
        gate, opener = os.pipe()
        options = {"env": self.world.env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        hooks = []
        try:
            for session in sessions:
                file = self.world.home / f"{session}.json"
                file.write_text(self.payload(session, event))
                command = ["sh", "-c", GATED, self.program, file]
                hooks.append(subprocess.Popen(command, stdin=gate, **options))
            for hook in hooks:
                assert hook.stdout.readline() == b"\n"
        finally:
            os.close(gate)
            os.close(opener)
        for hook in hooks:
            assert (hook.communicate(timeout=PATIENCE)[0], hook.returncode) == (b"", 0)


def inbox(world):
    """The finished steps that wait to be applied."""
    return sorted(world.store.glob("inbox/[!.]*"))


def journal(world):
    """The states that each key has been through, apart from ageing."""
    history = defaultdict(list)
    query = "SELECT key, record FROM journal WHERE event != 'session.stale' ORDER BY seq"
    for name, record in world.sql(query):
        history[name].append(state_of(json.loads(record)))
    return history


def assert_applied_once(world, histories):
    """The table, its journal and its revisions tell of exactly these steps for each session."""
    table = world.table("c")
    entries = {name: entry for name, entry in table.entries().items() if is_hooks(name)}
    assert table.warnings() == {}, table.warnings()
    table.finish()
    assert inbox(world) == []
    written = journal(world)
    assert entries.keys() == set(map(key, histories)) == set(filter(is_hooks, written))
    for session, history in histories.items():
        entry, changes = entries[key(session)], journalled(history)
        assert written[key(session)] == changes, session
        assert (state_of(entry["record"]), entry["revision"]) == (changes[-1], len(history))
    assert world.sql("PRAGMA integrity_check") == [("ok",)]
