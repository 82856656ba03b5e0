"""Agents whose terminal, launcher or sandbox is a process of its own."""

import json
import os
import pty
import shutil
import signal
import time
import uuid
from pathlib import Path

import pytest
from presence import Presence
from world import COMMAND, eventually, state

NOBODY = 65534
STAY = "echo 1; read line"


def named(world, name):
    """A shell under another name."""
    program = world.home / name
    if not program.exists():
        program.symlink_to("/bin/sh")
    return program


def ticks():
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))


def later():
    """Waits for the next start time that a process can have, and one more for rounding."""
    now = ticks()
    eventually(lambda: ticks() > now + 1)


class Codex:
    """The shared server, and the terminal programs that talk to it."""

    def __init__(self, world):
        self.world, self.ptys = world, []
        server = [named(world, "codex"), "-c", STAY, "app-server", "--managed-daemon"]
        self.server = world.start(*server)
        self.server.answer()
        self.table = Presence.open(store=world.store)

    def terminal(self, folder="."):
        self.ptys += pty.openpty()
        (self.world.home / folder).mkdir(exist_ok=True)
        # The first terminal that a session's leader opens becomes its own.
        script = f"exec 3<>{os.ttyname(self.ptys[-1])}; cd {folder}; {STAY}"
        later()
        process = self.world.start(named(self.world, "codex"), "-c", script)
        process.answer()
        later()
        return process

    def thread(self, source="startup"):
        thread = str(uuid.UUID(f"{time.time_ns() // 1_000_000:012x}7{uuid.uuid4().hex[13:]}"))
        self.send(thread, "SessionStart", source=source, transcript_path=f"/rollout-{thread}")
        self.send(thread, "UserPromptSubmit", "Stop")
        return thread

    def send(self, thread, *events, **fields):
        for event in events:
            payload = {"session_id": thread, "cwd": str(self.world.home), **fields}
            self.table.hook("codex", payload, event=event, pid=self.server.pid)

    def threads(self):
        return {entry["key"].removeprefix("codex:") for entry in self.table.entries()}


@pytest.fixture
def codex(world):
    codex = Codex(world)
    yield codex
    codex.table.close()
    for descriptor in codex.ptys:
        os.close(descriptor)


def test_an_idle_thread_goes_with_its_terminal_and_a_busy_one_stays(codex):
    first = codex.terminal()
    codex.thread()
    second = codex.terminal()
    busy = codex.thread()
    codex.send(busy, "PermissionRequest")
    assert len(codex.threads()) == 2
    first.kill()
    assert codex.threads() == {busy}
    second.kill()
    assert codex.threads() == {busy}
    codex.send(busy, "Stop")
    assert codex.threads() == set()


def test_a_thread_stays_while_any_terminal_may_be_its_own(codex):
    first, second, elsewhere = codex.terminal(), codex.terminal(), codex.terminal("other")
    thread = codex.thread()
    second.kill()
    assert codex.threads() == {thread}
    first.kill()
    assert codex.threads() == set()
    assert state(elsewhere.pid) == "S"


def test_a_thread_that_is_resumed_belongs_to_its_new_terminal(codex):
    first = codex.terminal()
    thread = codex.thread()
    first.kill()
    second = codex.terminal()
    codex.send(thread, "UserPromptSubmit", "Stop")
    assert codex.threads() == {thread}
    second.kill()
    assert codex.threads() == set()


@pytest.mark.parametrize("source", ["clear", "startup"], ids=["/clear", "/new"])
def test_a_new_thread_replaces_another_only_if_it_is_surely_that_one(codex, source):
    codex.terminal()
    codex.thread()
    fresh = codex.thread(source)
    assert codex.threads() == {fresh}
    codex.terminal()
    others = {codex.thread(), codex.thread(source)}
    assert codex.threads() == {fresh, *others}


def launch(world):
    """An npm launcher, whose worker runs a hook when it is told to."""
    payload = json.dumps({"sessionId": "a", "cwd": str(world.home)})
    hook = f"echo '{payload}' | {COMMAND} hook copilot userPromptSubmitted"
    worker = [str(named(world, "copilot")), "-c", f"read go; {hook}; echo $$; read line"]
    script = world.home / "copilot.js"
    script.write_text(
        f"const [program, ...words] = {json.dumps(worker)};\n"
        'require("node:child_process").spawnSync(program, words, { stdio: "inherit" });\n'
    )
    return world.start("node", script)


def run_hook(launcher):
    launcher.child.stdin.write(b"\n")
    launcher.child.stdin.flush()
    return launcher.answer()


def test_a_session_ends_with_its_launcher_though_the_worker_lives(world):
    launcher = launch(world)
    worker = run_hook(launcher)
    with Presence.open(store=world.store) as table:
        assert [entry["pid"] for entry in table.entries()] == [worker]
        os.kill(launcher.pid, signal.SIGKILL)
        launcher.child.wait()
        assert table.entries() == []
    os.kill(worker, signal.SIGKILL)


@pytest.mark.parametrize("hook_first", [False, True])
def test_a_workers_hooks_drive_the_session_of_its_launcher(world, hook_first):
    launcher = launch(world)
    with Presence.open(store=world.store) as table:
        if hook_first:
            run_hook(launcher)
        session = table.session(cwd=world.home, pid=launcher.pid, status="idle", task="Migrate")
        if not hook_first:
            run_hook(launcher)
        [record] = table.snapshot()["sessions"]
        assert (record["session"], record["task"]) == (session.ref, "Migrate")
        assert (record["harness"], record["status"]) == ("copilot", "working")


@pytest.mark.parametrize("naming", [[], ["--key", "codex:a"]], ids=["joined", "keyed"])
def test_a_report_from_a_sandbox_arrives_with_the_next_hook(world, naming):
    # Root can write anywhere, so it hands the home to a plain user.
    user = os.getuid() or NOBODY
    os.chown(world.home, user, -1)
    as_user = {"program": shutil.copy(COMMAND, world.home), "user": user}

    def hook(event):
        payload = json.dumps({"session_id": "a", "cwd": str(world.home)})
        world.command("hook", "codex", event, input=payload, **as_user)
        [record] = json.loads(world.command("ls", "--json", **as_user).stdout)["sessions"]
        return record["status"], record["task"], [need["action"] for need in record["needs_you"]]

    def report(*words, thread="a"):
        world.store.chmod(0o500)
        env = {**world.env, "CODEX_THREAD_ID": thread}
        done = world.command("report", "--json", *words, env=env, **as_user)
        world.store.chmod(0o700)
        return done

    before = set(Path("/tmp").glob("presence-*"))
    assert hook("UserPromptSubmit") == ("working", None, [])
    report("--status", "working", "--task", "Paint", *naming)
    asked = report("--status", "waiting", "--needs-you", "Choose", *naming)
    assert json.loads(asked.stdout)["record"]["status"] == "waiting"
    assert hook("PostToolUse") == hook("Stop") == ("waiting", "Paint", ["Choose"])

    report("--status", "waiting", "--needs-you", "Too late", *naming)
    assert hook("UserPromptSubmit") == hook("PostToolUse") == ("working", "Paint", [])
    assert set(Path("/tmp").glob("presence-*")) <= before
    assert "writable_roots" in report("--status", "idle", thread="unhooked").stderr
