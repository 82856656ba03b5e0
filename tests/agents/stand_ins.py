"""Real processes in place of the recorded ones, with the same family tree, names and locks."""

import os
import select
import socket
import struct
import subprocess
import uuid
from pathlib import Path

from script import Json

HANG_SECONDS = 60


class StandIn:
    def __init__(self, line: socket.socket, pid: int) -> None:
        self.line, self.pid = line, pid
        self.line.settimeout(HANG_SECONDS)
        self.ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
        self.running = True

    def order(self, *words: str) -> int:
        self.line.send("".join(word + "\0" for word in words).encode())
        result: int = struct.unpack("i", self.line.recv(4))[0]
        assert result >= 0, words
        return result

    def end(self) -> None:
        if self.running:
            self.running = False
            exited = os.pidfd_open(self.pid)
            self.line.close()
            assert select.select([exited], [], [], HANG_SECONDS)[0]
            os.close(exited)


class StandIns:
    def __init__(self, program: Path, home: Path) -> None:
        self.environment = {"STAND_IN": str(uuid.uuid4()), "HOME": str(home)}
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.settimeout(HANG_SECONDS)
        self.listener.bind("\0" + self.environment["STAND_IN"])
        self.listener.listen()
        self.child = subprocess.Popen([program], env=self.environment, start_new_session=True)
        # The parent of those whose own parent was not recorded.
        self.root = StandIn(self.listener.accept()[0], self.child.pid)
        self.by_recorded_pid: dict[int, StandIn] = {}
        self.locks: dict[str, tuple[StandIn, int]] = {}

    def running(self, recorded_pid: int | None) -> StandIn | None:
        found = self.by_recorded_pid.get(recorded_pid or 0)
        return found if found and found.running else None

    def start(self, step: Json) -> None:
        variables = [f"{name}={it}" for name, it in (self.environment | step["env"]).items()]
        role = "leader" if step["leader"] else "member"
        parent = self.running(step["parent"]) or self.root
        pid = parent.order("spawn", role, str(len(step["argv"])), *step["argv"], *variables)
        started = self.by_recorded_pid[step["pid"]] = StandIn(self.listener.accept()[0], pid)
        started.order("name", step["comm"])

    def lock(self, path: str, recorded_pid: int | None) -> None:
        """Passes a file's lock to this process, or to none."""
        if path in self.locks:
            before, file = self.locks.pop(path)
            if before.running:
                before.order("close", str(file))
        if holder := self.running(recorded_pid):
            self.locks[path] = holder, holder.order("lock", path)

    def close(self) -> None:
        for it in [*reversed(self.by_recorded_pid.values()), self.root]:
            it.end()
        self.child.wait()
        self.listener.close()
