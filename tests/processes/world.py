"""A scratch home and store, and the processes that a test starts on them."""

import contextlib
import json
import os
import queue
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

from c_conformance import script
from c_support import ROOT

LANGUAGES = ["c", "python", "node"]
PROGRAMS = Path(__file__).with_name("programs")
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/presence"
# Only a hang takes this long.
PATIENCE = 120
PATIENCE_MS = PATIENCE * 1000
SAMPLE = json.loads((ROOT / "tests/conformance/bench-report.json").read_text("utf-8"))
NEED = {"action": "Approve the plan", "reason": None}


def body(status="working", **fields):
    return json.dumps({**SAMPLE, "status": status, "needs_you": [], **fields})


def numbered(key, numbers):
    """Reports whose task says who sent them, and which in turn."""
    return (("report", body(task=f"{key} {n}"), key) for n in numbers)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def failed(answer):
    return isinstance(answer, dict) and "error" in answer


class Process:
    """A child that answers in lines of JSON."""

    def __init__(self, command, **options):
        pipe = subprocess.PIPE
        # Python ignores SIGXFSZ; its children do too, so that a size limit is an error for them.
        self.child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, restore_signals=False, **options
        )
        self.pid = self.child.pid
        self.lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.child.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self.lines.put(line)
        self.lines.put(None)

    def answer(self):
        line = self.lines.get(timeout=PATIENCE)
        assert line is not None, f"{self.child.args} exited with {self.child.wait()}"
        return json.loads(line)

    def remaining(self):
        """Every answer until it exits."""
        return [json.loads(line) for line in iter(lambda: self.lines.get(timeout=PATIENCE), None)]

    def change(self):
        return self.answer()

    def changes(self, count):
        return [self.change() for _ in range(count)]

    def finish(self, text=""):
        with self.child.stdin as stdin:
            stdin.write(text.encode())
        answers = self.remaining()
        assert self.child.wait() == 0
        return answers

    def stop_where(self, condition):
        """Stops it again and again, and leaves it stopped once the condition holds."""

        def caught():
            os.kill(self.pid, signal.SIGSTOP)
            eventually(lambda: state(self.pid) == "T")
            if condition():
                return True
            os.kill(self.pid, signal.SIGCONT)

        eventually(caught)

    def kill(self):
        self.child.kill()
        self.child.wait()


class Driver(Process):
    """Takes the calls of tests/c/driver.c."""

    def send(self, *call):
        self.child.stdin.write(script([call]).encode())
        self.child.stdin.flush()

    def flood(self, calls):
        """Sends from a thread, for as long as the process lives."""

        def feed():
            # On Windows a broken pipe may be any OSError.
            with contextlib.suppress(OSError, ValueError):
                for call in calls:
                    self.send(*call)

        threading.Thread(target=feed, daemon=True).start()

    def result(self):
        answer = self.answer()
        assert not failed(answer), answer
        return answer

    def call(self, *call):
        self.send(*call)
        return self.result()

    def error(self, *call):
        self.send(*call)
        return self.answer()["error"]

    def change(self):
        change = self.call("next", PATIENCE_MS)
        assert change is not None
        return change

    def drain(self):
        return list(iter(lambda: self.call("next", 0), None))

    def entries(self):
        return {entry["key"]: entry for entry in self.call("entries")}

    def warnings(self):
        return {each["code"]: each["message"] for each in self.call("status")["warnings"]}


class World:
    def __init__(self, home, c_driver):
        self.home = home
        self.store = home / "store"
        self.database = self.store / "presence.db"
        self.env = {name: os.environ[name] for name in ["PATH", "PYTHONPATH"] if name in os.environ}
        self.env |= {"HOME": str(home), "ARCANE_PRESENCE_STORE": str(self.store)}
        self.drivers = {
            "c": [c_driver],
            "python": [sys.executable, PROGRAMS / "driver.py"],
            "node": ["node", PROGRAMS / "driver.mjs"],
        }
        self.started = []

    def start(self, *command, kind=Process):
        # In a group of its own, so that what it forks can be ended with it.
        options = {"env": self.env, "cwd": self.home, "start_new_session": True}
        process = kind([str(word) for word in command], **options)
        self.started.append(process)
        return process

    def driver(self, language):
        return self.start(*self.drivers[language], kind=Driver)

    def opening(self, mode="", busy_ms=PATIENCE_MS, stale_ms=""):
        return ("open", self.store, "", mode, busy_ms, stale_ms)

    def table(self, language, *, now=None, **options):
        """A process with the table open, on the real clock or on one that stands at `now`."""
        driver = self.driver(language)
        driver.call("at", now or 0)
        driver.call(*self.opening("clock" if now else "", **options))
        return driver

    def watcher(self, language):
        """A process that is watching, and has had its hello."""
        if language == "command":
            watcher = self.start(COMMAND, "watch", "--json")
        else:
            watcher = self.table(language)
            watcher.call("watch")
        assert watcher.change()["event"] == "server.hello"
        return watcher

    def command(self, *arguments, program=COMMAND, **options):
        options = {"env": self.env, "cwd": self.home, "timeout": PATIENCE, "input": "", **options}
        return subprocess.run([program, *arguments], capture_output=True, text=True, **options)

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.database, timeout=PATIENCE)) as db, db:
            return db.execute(statement).fetchall()

    def is_inside_a_write(self):
        journal = self.store / "presence.db-journal"
        return journal.exists() and journal.stat().st_size > 0

    def stop_inside_a_write(self, writer):
        """Leaves the store's only writer stopped, with the lock and a transaction under way."""
        writer.stop_where(self.is_inside_a_write)

    def assert_kept(self, entries, acknowledged):
        """`acknowledged` has the number of reports that were answered for each key."""
        assert entries.keys() == acknowledged.keys()
        for key, entry in entries.items():
            # Reports may have been committed whose answers never got out.
            assert entry["revision"] >= acknowledged[key]
            assert entry["record"]["task"] == f"{key} {entry['revision']}"
        # No report was half applied: the journal has counted exactly what the rows have.
        changes = sum(entry["revision"] for entry in entries.values())
        assert self.sql("SELECT max(seq) FROM journal") == [(changes,)]

    def assert_intact(self):
        assert self.table("c").warnings() == {}
        assert self.sql("PRAGMA integrity_check") == [("ok",)]

    def close(self):
        for process in self.started:
            if process.child.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.child.wait()
            with contextlib.suppress(BrokenPipeError):
                process.child.stdin.close()
