"""The sandbox's processes, from its own /proc."""

import contextlib
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

TICK_MS = 1000 // os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    session: int
    foreground: int
    ticks: int
    comm: str
    argv: tuple[str, ...]

    @property
    def started(self) -> int:
        """In milliseconds since the epoch."""
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - self.ticks * TICK_MS / 1000
        return round((time.time() - age) * 1000)

    def codex_variables(self) -> dict[str, str]:
        with contextlib.suppress(OSError):
            text = Path(f"/proc/{self.pid}/environ").read_text(errors="replace")
            pairs = re.findall(r"(?:^|\0)(CODEX_\w+)=([^\0]*)", text)
            return {name: value for name, value in pairs if not re.search("KEY|TOKEN", name)}
        return {}


def read(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat") as stat, open(f"/proc/{pid}/cmdline", "rb") as cmdline:
            head, _, tail = stat.read().rpartition(")")
            argv = tuple(cmdline.read().decode(errors="replace").rstrip("\0").split("\0"))
    except OSError:
        return None
    fields = tail.split()
    if not fields or fields[0] in "ZX":
        return None
    parent, session, foreground, ticks = (int(fields[index]) for index in (1, 3, 5, 19))
    return Process(pid, parent, session, foreground, ticks, head.partition("(")[2], argv)


def running() -> dict[int, Process]:
    pids = sorted(int(name) for name in os.listdir("/proc") if name.isdigit())
    return {pid: process for pid in pids if (process := read(pid))}


def descendants(root: int) -> list[int]:
    """Parents come before their children."""
    found = [root]
    for process in running().values():
        if process.parent in found:
            found.append(process.pid)
    return found[1:]


def lock_holders() -> dict[int, int]:
    """For each inode that is locked with flock, the pid."""
    held = re.findall(r"\d: FLOCK +\w+ +\w+ +(\d+) \w+:\w+:(\d+)", Path("/proc/locks").read_text())
    return {int(inode): int(pid) for pid, inode in held}
