"""A scratch machine: a home, its store and the commands that run there."""

import json
import os
import subprocess

from engines import password
from support import BIN, PATIENCE, checked, until

LEASE = "3s"


def body(path, *needs, **fields):
    agent = dict.fromkeys(["ref", "slug", "name", "origin", "definition_revision"])
    return {
        "status": "waiting" if needs else "working",
        "harness": "other",
        "agent": {**agent, "aliases": []},
        "repository": {"root": path, "name": "orders", "remote": None},
        "checkout": {"path": path, "branch": "main", "linked_worktree": False},
        "needs_you": [{"action": action, "reason": None} for action in needs],
        **fields,
    }


class Machine:
    def __init__(self, folder, name):
        # What other machines call it.
        self.name = self.label = name
        self.home = folder.resolve() / name
        self.store = self.home / ".arcane/presence"
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        (self.bin / "presence").symlink_to(BIN)
        self.env = {"HOME": str(self.home), "PATH": f"{self.bin}:{os.environ['PATH']}"}
        self.printed, self.started = [], []

    def install(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def spawn(self, *command, **options):
        options = {"stdin": subprocess.DEVNULL, **options}
        process = subprocess.Popen(map(str, command), cwd=self.home, env=self.env, **options)
        self.started.append(process)
        return process

    def run(self, *command, stdin=""):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.spawn(*command, text=True, **pipes)
        out, err = process.communicate(stdin, timeout=PATIENCE)
        self.printed += [out, err]
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def attempt(self, *args, stdin=""):
        return self.run(BIN, *args, stdin=stdin)

    def presence(self, *args, stdin=""):
        done = self.attempt(*args, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def follow(self, *args, schema=None):
        return Follower(self, args, schema)

    def grant(self, engine, user, *flags):
        secret = self.home.parent / "secret"
        secret.write_text(password(user) + "\n")
        engine.allow(self.presence("fleet", "grant", user, "--password-file", secret, *flags))
        secret.unlink()

    def try_to_join(self, url, user, *flags, name=None):
        flags = ["--name", name or self.name, "--password-file", "-", "--lease", LEASE, *flags]
        return self.attempt("fleet", "join", url, *flags, stdin=password(user) + "\n")

    def join(self, port, user, *flags, scheme="redis", host="127.0.0.1"):
        done = self.try_to_join(f"{scheme}://{user}@{host}:{port}", user, *flags)
        assert done.returncode == 0, done.stderr
        self.label = self.name if user == self.name else f"{user}:{self.name}"
        self.node = f"{user}:{self.name}"

    def report(self, key, *flags, status="working"):
        self.presence("report", "--key", key, "--status", status, *flags)

    def ask(self, key, *flags):
        """Raises a need, and returns what tells its alert from all others."""
        self.report(key, "--needs-you", action := f"Approve {key}", *flags, status="waiting")
        return self.label, action

    def report_all(self, bodies):
        self.presence("report", "--file", "-", stdin="\n".join(map(json.dumps, bodies)))

    def hook(self, event, **fields):
        payload = {"session_id": "s", "cwd": str(self.home), "hook_event_name": event, **fields}
        done = self.attempt("hook", "claude-code", stdin=json.dumps(payload))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    def board(self, *flags):
        return checked("board", self.presence("ls", "--entries", *flags))

    def fleet(self):
        return checked("command-status", self.presence("status", "--json"))["fleet"]

    def mirror(self):
        """The pid of its mirror, once that has reached the engine."""
        return until(lambda: (it := self.fleet()["mirror"]) and it["up"] and it["pid"])


class Follower:
    """A command that goes on running. With a schema, each line that it prints is checked."""

    def __init__(self, machine, args, schema):
        self.out, self.err = (machine.home / f"{len(machine.started)}.{it}" for it in (1, 2))
        self.schema, self.parsed = schema, []
        with open(self.out, "w") as out, open(self.err, "w") as err:
            self.process = machine.spawn(BIN, *args, stdout=out, stderr=err)

    def lines(self):
        assert not self.process.poll(), self.err.read_text()
        for line in self.out.read_bytes().split(b"\n")[len(self.parsed) : -1]:
            self.parsed.append(checked(self.schema, line) if self.schema else line.decode())
        return self.parsed

    def exit_code(self):
        return self.process.wait(PATIENCE)
