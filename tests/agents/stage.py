"""What a scenario has at hand: a home, a checkout, the harness's settings and the table."""

import json
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

import model
import processes
from harnesses import Harness
from places import CHECKOUT, HOME, PROGRAMS, RIG
from recorder import Recorder
from script import Json


class NotReached(Exception):
    """The harness did not get to where the scenario expects it."""


def wait_for(condition: Callable[[], object], what: str, seconds: float = 40) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise NotReached(f"never saw {what}")
        time.sleep(0.15)


class Stage:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.recorder = Recorder(harness)
        self.alerts: list[str] = []
        self.watching = False
        self.hooks_run = PROGRAMS / "presence"
        self.write(".bashrc", "PS1='shell$ '\n")
        # Every harness is set up, or told by the model, to ask about deploy.sh and not test.sh.
        for name in ("test.sh", "deploy.sh"):
            self.write(f"shop/{name}", '#!/bin/sh\nsleep "$1"\necho ok\n')
            (CHECKOUT / name).chmod(0o755)
        self.write("shop/README.md", "# Shop\n")
        self.sh("git init -q -b main && git add .")
        self.sh("git -c user.name=Dev -c user.email=dev@example.com commit -q -m Start")
        self.set_up(harness)

    def set_up(self, harness: Harness) -> None:
        """It must come before the first terminal, whose tmux server keeps the environment."""
        os.environ.update(harness.environment)
        for path, content in harness.settings.items():
            self.write(path, content)

    def write(self, name: str, content: Json | str) -> None:
        """Writes a file under the home. An object is added to the one that is there."""
        path = HOME / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str):
            before = json.loads(path.read_text()) if path.exists() else {}
            content = json.dumps(before | content, indent=2)
        path.write_text(content)

    def sh(self, command: str) -> str:
        return subprocess.check_output(
            command, shell=True, cwd=CHECKOUT, stdin=subprocess.DEVNULL, text=True
        )

    def board(self) -> list[Json]:
        entries: list[Json] = json.loads(self.sh("presence ls --entries"))
        return entries

    def install_hooks(self) -> None:
        """Ours and the recording one go in together, so that both run or neither does."""
        if not self.harness.takes_plugin:
            self.write(self.harness.hooks_file, self.harness.recording_hooks())
        self.sh(f"presence hooks install {self.harness.name}")
        if self.harness.takes_plugin:
            self.point_hooks_at(RIG / "record-plugin.sh")

    def point_hooks_at(self, program: Path) -> None:
        file = HOME / self.harness.hooks_file
        text = file.read_text()
        if str(self.hooks_run) not in text:
            raise NotReached(f"{file} does not name {self.hooks_run}")
        file.write_text(text.replace(str(self.hooks_run), str(program)))
        self.hooks_run = program

    def check_unseen(self, screen: str) -> None:
        """That hooks whose program is gone left no trace on the screen, nor any row."""
        # Pi lists its extensions' files.
        if re.search(r"(?im)presence(?!\.js$)|hook|ENOENT", screen) or self.board():
            raise NotReached(f"the missing program showed:\n{screen}")

    def check_outcome(self, expected: str) -> None:
        """Of the session that ended last. A plugin's last events race its host's exit."""
        if (outcome := json.loads(self.sh("presence history --json"))[0]["outcome"]) != expected:
            raise NotReached(f"the session ended as {outcome}, not {expected}")

    def wait_for_model(self) -> None:
        """Until a run that shows nothing has begun its next turn."""
        wait_for(model.ASKED.is_set, "a request to the model", 120)
        model.ASKED.clear()

    def wait_for_command(self) -> None:
        """Until test.sh or deploy.sh is running."""
        wait_for(
            lambda: {"test.sh", "deploy.sh"} & {it.comm for it in processes.running().values()},
            "the command run",
        )

    def watch(self, plain: int = 0) -> None:
        """Starts `watch --needs-you`, once, and that many plain watchers."""
        for _ in range(plain):
            subprocess.Popen(["presence", "watch"], stdout=subprocess.DEVNULL)
        if not self.watching:
            self.watching = True
            threading.Thread(target=self.collect_alerts, daemon=True).start()

    def collect_alerts(self) -> None:
        command = ["presence", "watch", "--needs-you"]
        for line in subprocess.Popen(command, stdout=subprocess.PIPE, text=True).stdout or ():
            self.alerts.append(line)
            self.recorder.note("alert", text=line.strip())

    def check_alerts(self, label: str, expected: int) -> None:
        """Counts the alerts since the last count, once any need has had time to settle."""
        time.sleep(4)
        self.recorder.note("alerts", label=label, expected=expected, raised=len(self.alerts))
        self.alerts.clear()
