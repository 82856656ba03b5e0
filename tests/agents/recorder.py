"""Notes everything that a reader of the agent's state could have seen, and when."""

import contextlib
import json
import os
import re
import threading
import time
from pathlib import Path

import processes
from harnesses import CODEX, Harness
from places import HOME, HOOK_NOTES
from script import Json

POLL_SECONDS = 0.08


def now() -> int:
    return round(time.time() * 1000)


class Recorder:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.items: list[Json] = []
        self.files: dict[Path, tuple[tuple[int, int, int], bytes]] = {}
        self.holders: dict[Path, int | None] = {}
        self.processes: dict[int, processes.Process] = {}
        self.polling = threading.Lock()
        HOOK_NOTES.mkdir()
        threading.Thread(target=self.keep_polling, daemon=True).start()

    def note(self, kind: str, **members: object) -> None:
        self.items.append({"at": now(), "kind": kind, **members})

    def keep_polling(self) -> None:
        while True:
            self.poll()
            time.sleep(POLL_SECONDS)

    def poll(self) -> None:
        # A file may go while it is read. The next round sees that.
        with self.polling, contextlib.suppress(FileNotFoundError):
            self.poll_processes()
            self.poll_files()
            if self.harness is CODEX:
                self.poll_locks()

    def poll_processes(self) -> None:
        before, rig = self.processes, os.getpid()
        found = processes.running().values()
        self.processes = {it.pid: it for it in found if it.pid > rig and it.parent != rig}
        for pid in before.keys() - self.processes.keys():
            self.note("exit", pid=pid)
        for pid, it in self.processes.items():
            old = before.get(pid)
            if not old or (old.comm, old.argv, old.parent) != (it.comm, it.argv, it.parent):
                self.note(
                    "change" if old else "start",
                    pid=pid,
                    parent=it.parent,
                    session=it.session,
                    started=it.started,
                    ticks=it.ticks,
                    comm=it.comm,
                    argv=it.argv,
                    env=it.codex_variables(),
                )

    def poll_files(self) -> None:
        paths = {path for pattern in self.harness.evidence for path in HOME.glob(pattern)}
        for path in self.files.keys() - paths:
            del self.files[path]
            self.note("remove", path=str(path))
        for path in sorted(paths):
            stat = path.stat()
            version = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
            known, old = self.files.get(path, (None, b""))
            if version == known:
                continue
            # What was added since the stat belongs to a later mtime.
            data = path.read_bytes()[: stat.st_size]
            self.files[path] = version, data
            grew = known is not None and data.startswith(old)
            self.note(
                "append" if grew else "rewrite",
                path=str(path),
                mtime=stat.st_mtime_ns // 1_000_000,
                text=data[len(old) if grew else 0 :].decode(errors="replace"),
            )

    def poll_locks(self) -> None:
        holders = processes.lock_holders()
        for path, ((inode, _, _), _) in self.files.items():
            if path.suffix == ".lock" and holders.get(inode) != self.holders.get(path):
                self.holders[path] = holders.get(inode)
                self.note("lock", path=str(path), pid=holders.get(inode))

    def timeline(self) -> list[Json]:
        hooks = [hook for path in sorted(HOOK_NOTES.iterdir()) if (hook := read_hook(path))]
        return sorted([*self.items, *hooks], key=lambda item: item["at"])


def read_hook(path: Path) -> Json | None:
    """What record-hook.sh wrote, unless it was killed on the way."""
    try:
        event, ancestors, variables, payload = path.read_text().split("\0")
        return {
            "at": round(float(path.name.partition("-")[0]) * 1000),
            "kind": "hook",
            "event": event,
            "ancestors": [
                (int(pid), name) for pid, name in re.findall(r"(\d+) \((.*)\)", ancestors)
            ],
            "env": dict(re.findall(r"(?m)^(\w+)=(.*)", variables)),
            "payload": json.loads(payload),
        }
    except ValueError:
        return None
