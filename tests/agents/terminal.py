"""A person at a terminal: starts the harness, types, reads the screen and checks the table."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import processes
from harnesses import Harness
from places import CHECKOUT, RESULTS
from script import TITLE, Reply, script
from stage import NotReached, Stage, wait_for

SHELL = r"shell\$\s*$"
STREAMING = r"Line \d+ of many"
HOOK_REVIEW = "Hooks need review"


def tmux(*words: str) -> str:
    command = ["tmux", "-u", "-f", "/dev/null", *words]
    return subprocess.run(command, capture_output=True, text=True).stdout


def all_screens() -> str:
    panes = tmux("list-panes", "-a", "-F", "#{pane_id}").split()
    return "\n".join(tmux("capture-pane", "-p", "-t", pane).rstrip() for pane in panes)


class Terminal:
    def __init__(self, stage: Stage, harness: Harness | None = None, cwd: Path = CHECKOUT) -> None:
        self.stage = stage
        self.harness = harness or stage.harness
        self.note = stage.recorder.note
        # The words with which the model will end the latest turn.
        self.ending = ""
        size = ["-x", "130", "-y", "50"]
        opened = tmux("new", "-dPF", "#{pane_id} #{pane_pid}", *size, "-c", str(cwd), "bash")
        self.pane, self.shell = opened.split()[0], int(opened.split()[1])
        tmux("set", "-s", "escape-time", "0", ";", "set", "-s", "exit-empty", "off")

    def run(self, command: str) -> None:
        """Starts a harness from the shell, on a clean screen."""
        self.see(SHELL)
        self.note("launch", pane=self.pane, command=command)
        tmux("send-keys", "-t", self.pane, "C-u", f"clear; {command}", "Enter")
        time.sleep(0.5)

    def run_headless(self, command: str, *replies: Reply) -> None:
        played = script(*replies)
        self.ending = played.ending
        self.run(f"{command} '{played.prompt}'")

    def start(self, command: str = "", trust_hooks: bool = True) -> "Terminal":
        """Starts an interactive harness, and waits until it takes a prompt."""
        harness = self.harness
        self.run(command or harness.program)
        self.see(f"{harness.ready}|{HOOK_REVIEW}", 180)
        time.sleep(harness.warm_up)
        if self.shows(HOOK_REVIEW):
            self.press("Down Enter" if trust_hooks else "Escape")
            self.see(harness.ready)
            time.sleep(harness.warm_up)
        return self

    def screen(self) -> str:
        lines = tmux("capture-pane", "-p", "-t", self.pane).splitlines()
        return "\n".join(line for line in lines if line.strip())

    def shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.screen()))

    def see(self, pattern: str, seconds: float = 60) -> None:
        wait_for(lambda: self.shows(pattern), repr(pattern), seconds)

    def press(self, keys: str) -> None:
        for key in keys.split():
            self.note("key", key=key)
            tmux("send-keys", "-t", self.pane, key)
            time.sleep(0.3)

    def answer(self, dialog: str, keys: str) -> None:
        self.see(dialog)
        # Dialogs ignore keys at first, in case those were meant for the prompt.
        time.sleep(1)
        self.press(keys)

    def type(self, text: str) -> None:
        tmux("send-keys", "-t", self.pane, "-l", "--", text)
        # An Enter that is read together with the text counts as part of a paste.
        self.see(re.escape(text[-8:]))
        time.sleep(0.6)
        self.note("key", key="Enter", after=text)
        tmux("send-keys", "-t", self.pane, "Enter")

    def prompt(self, *replies: Reply, title: str = TITLE) -> None:
        played = script(*replies, title=title)
        self.ending = played.ending
        self.type(played.prompt)

    def finish(self) -> None:
        """Waits for the turn's end."""
        self.see(self.ending)
        self.ending = ""
        time.sleep(1.5)

    def leave(self, command: str = "/exit") -> None:
        self.type(command)
        self.see(SHELL)

    def family(self) -> list[int]:
        """The harness's launcher, then its worker, then the rest."""
        return processes.descendants(self.shell)

    def kill(self, pids: list[int] | None = None, by: signal.Signals = signal.SIGKILL) -> None:
        """Signals these processes, or else the terminal's foreground job."""
        if pids is None:
            pids = [-processes.running()[self.shell].foreground]
        self.note("kill", signal=by.name, pids=pids)
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, by)

    def close(self) -> None:
        self.note("close", pane=self.pane)
        tmux("kill-pane", "-t", self.pane)

    def check(
        self, label: str, truth: str, screen: str = "", after: float = 1.5, no_signal: str = ""
    ) -> None:
        """Reads the table `after` seconds from when the screen shows the truth.

        The truth is the rows' statuses, sorted and joined by +, or "none". `no_signal` says why
        nothing outside the screen could tell.
        """
        self.see(screen)
        time.sleep(after)
        self.stage.recorder.poll()
        listing = self.stage.sh("presence ls")
        rows = [it["display_status"] for it in self.stage.board() if not it["outcome"]]
        shown, seen = "+".join(sorted(rows)) or "none", self.screen()
        if truth == "working" and self.ending and self.ending in seen:
            raise NotReached(f"the turn was over before the check {label!r}")
        self.note(
            "check",
            label=label,
            truth=truth,
            shown=shown,
            no_signal=no_signal,
            pane=self.pane,
            table=json.loads(self.stage.sh("presence ls --json")),
        )
        with open(RESULTS / "screens.txt", "a") as screens:
            print(f"==== {label}: truth {truth}\n{seen}\n---- presence ls\n{listing}", file=screens)
