"""What the tests put around the server: sessions, a clock, and a second machine."""

import json
import os
import shlex
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from rig import PATIENCE, Machine


def row(machine, key, status="working", *flags):
    """Reports a session that is named as its key, and gives its ref."""
    words = ["report", "--key", key, "--name", key, "--status", status, *flags, "--json"]
    reported = json.loads(machine.presence(*words))
    return reported.get("record", reported)["session"]


def failure(machine, key):
    ref = row(machine, key)
    machine.presence("end", "--key", key, "--outcome", "failed")
    return ref


def names(entries):
    return [entry["name"] for entry in entries]


def seconds(timestamp):
    return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()


def entitle(machine, title):
    """A hooked session in a tmux pane, to which its harness has given a title."""
    transcript = machine.home / ".claude/projects/orders/s.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with open(transcript, "a") as file:
        print(json.dumps({"type": "ai-title", "aiTitle": title, "sessionId": "s"}), file=file)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Go"}
    payload |= {"cwd": str(machine.repo), "transcript_path": str(transcript)}
    env = {"TMUX": "/run/secret-socket,1,0", "TMUX_PANE": "%77", "CLAUDE_PID": str(os.getpid())}
    done = machine.run("presence", "hook", "claude-code", stdin=json.dumps(payload), env=env)
    assert (done.returncode, done.stderr) == (0, "")


def at_once(calls):
    barrier = threading.Barrier(len(calls), timeout=PATIENCE)

    def run(call):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


class Clock:
    """The wall clock of all that a machine starts from now on. It moves only when told to."""

    def __init__(self, machine, libfaketime):
        self.file, self.now = machine.home / "clock", int(time.time())
        self.move(0)
        machine.env |= {**libfaketime, "FAKETIME_TIMESTAMP_FILE": str(self.file), "TZ": "UTC"}
        switches = ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"]
        machine.env |= dict.fromkeys(switches, "1")

    def __call__(self):
        return self.now

    def move(self, seconds):
        self.now += seconds
        draft = self.file.with_suffix(".new")
        draft.write_text(time.strftime("%Y-%m-%d %H:%M:%S\n", time.gmtime(self.now)))
        os.replace(draft, self.file)


class Remote(Machine):
    """The machine `build`, which another reaches by a stand-in for ssh unless `down` exists."""

    def __init__(self, folder, local):
        super().__init__(folder)
        self.down, ssh = self.home / "down", local.home / "bin/ssh"
        ssh.parent.mkdir()
        ssh.write_text(
            f"#!/bin/sh\nexport HOME={shlex.quote(str(self.home))}\n"
            'if [ -e "$HOME/down" ]; then\n'
            '  echo "Bad owner or permissions on /etc/secret-ssh/config" >&2; exit 255\nfi\n'
            'while [ "$1" != build ]; do shift; done\nshift\nexec "$@"\n'
        )
        ssh.chmod(0o755)
        local.env["PATH"] = f"{ssh.parent}:{local.env['PATH']}"
