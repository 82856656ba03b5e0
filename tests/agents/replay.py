"""Plays a fixture to the library on an injected clock, with real files and real processes."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import fixture
from harnesses import HARNESSES
from presence import Presence
from script import Json
from stand_ins import StandIns

# What a hook's matcher is compared with.
SUBJECTS = ("tool_name", "toolName", "notification_type", "source", "trigger", "reason")


def installed_hooks(presence: Path, home: Path, name: str) -> dict[str, list[Json]]:
    """What the real installer registers for the recorded version, by event."""
    harness = next(it for it in HARNESSES if it.name == name)
    (home / "bin").mkdir()
    (home / "bin" / harness.program).write_text(f"#!/bin/sh\necho {harness.version}\n")
    (home / "bin" / harness.program).chmod(0o755)
    answer = subprocess.check_output(
        [str(presence), "hooks", "install", name, "--json"],
        env={"HOME": str(home), "PATH": str(home / "bin")},
    )
    file = Path(json.loads(answer)["harnesses"][0]["file"])
    if harness.takes_plugin:
        # Its recording holds only what it passed on, but that list may have shrunk since.
        [wiring] = re.findall(r"const SETUP = (.*);", file.read_text())
        return {event: [{}] for event in json.loads(wiring)["events"]}
    hooks: dict[str, list[Json]] = json.loads(file.read_text())["hooks"]
    return hooks


def pid_domain() -> str:
    """How Claude Code says which processes a pid is among."""
    machine = Path("/etc/machine-id")
    name = machine.read_text().strip() if machine.exists() else ""
    return f"linux:{name}:{os.readlink('/proc/self/ns/pid')}"


class Replay:
    def __init__(self, path: Path, home: Path, presence: Path, stand_ins: StandIns) -> None:
        self.head, self.steps = fixture.load(path, home)
        self.now: int = self.head["start"]
        self.store = home / "store"
        self.stand_ins = stand_ins
        self.installed = installed_hooks(presence, home, self.head["harness"])
        self.contents: dict[str, Any] = {}
        self.variables: dict[str, str] = {}
        self.servers: set[int] = set()
        for checkout in ("shop", "other"):
            subprocess.run(["git", "init", "-q", "-b", "main", home / checkout], check=True)

    def open(self) -> "Presence[Any]":
        """A new handle for each step, since each hook and each `ls` is a new process."""
        return Presence.open(store=self.store, clock=lambda: self.now)

    def checks(self) -> Iterator[tuple[str, str, str]]:
        """Each check's label, its truth and what the table shows."""
        for step in self.steps:
            self.now = self.head["start"] + step["at"]
            match step["kind"]:
                case "start":
                    self.stand_ins.start(step)
                    if "app-server" in step["argv"]:
                        self.servers.add(step["pid"])
                case "exit":
                    self.stand_ins.by_recorded_pid[step["pid"]].end()
                case "lock":
                    self.stand_ins.lock(step["path"], step["pid"])
                case "write":
                    self.write(step)
                case "remove":
                    self.real_path(step["path"]).unlink(missing_ok=True)
                case "hook":
                    self.hook(step)
                case "check":
                    with self.open() as table:
                        shown = sorted(entry["display_status"] for entry in table.entries())
                    yield step["label"], step["truth"], "+".join(shown) or "none"

    def real_pids(self, text: str) -> str:
        known = self.stand_ins.by_recorded_pid
        return re.sub(r"\d+", lambda n: str(it.pid) if (it := known.get(int(n[0]))) else n[0], text)

    def real_path(self, recorded: str) -> Path:
        path = Path(recorded)
        has_pid = re.fullmatch(r"\d+\.json|inuse\.\d+\.lock", path.name)
        return path.with_name(self.real_pids(path.name)) if has_pid else path

    def write(self, step: Json) -> None:
        name = step["path"]
        if "lines" in step:
            lines = self.contents[name] = (
                self.contents.get(name, [])[: step["keep"]] + step["lines"]
            )
            text = "".join(fixture.compact(line) + "\n" for line in lines)
        elif "json" in step:
            old = self.contents[name] if step.get("keep") else {}
            kept = {member: it for member, it in old.items() if member not in step["drop"]}
            document = self.contents[name] = kept | step["json"]
            if it := self.stand_ins.by_recorded_pid.get(document.get("pid", 0)):
                document = document | {"pid": it.pid, "procStart": it.ticks}
                document["pidDomain"] = pid_domain()
            text = fixture.compact(document)
        else:
            text = self.real_pids(step["text"])
        path = self.real_path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        os.utime(path, ns=(self.now * 1_000_000,) * 2)

    def hook(self, step: Json) -> None:
        self.variables = step.get("env", self.variables)
        payload = step["payload"]
        subject = next((payload[name] for name in SUBJECTS if name in payload), "")
        matchers = [entry.get("matcher") for entry in self.installed.get(step["event"], [])]
        if not any(it in (None, "", "*") or re.fullmatch(it, subject) for it in matchers):
            return
        # A shared server is nobody's process, so the library is left to find its own tie.
        owner = None if step["pid"] in self.servers else self.stand_ins.running(step["pid"])
        variables = {
            name: self.real_pids(value) if name.endswith("_PID") else value
            for name, value in self.variables.items()
        }
        with mock.patch.dict(os.environ, variables), self.open() as table:
            pid = owner.pid if owner else None
            table.hook(self.head["harness"], payload, event=step["event"], pid=pid)
