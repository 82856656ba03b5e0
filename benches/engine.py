"""A fleet's engine on the loopback interface, and the machines that join it."""

import json
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lab import COMMAND, REDIS, Lab

PATIENCE_SECONDS = 20


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting until {what}")
        time.sleep(0.01)


class Engine:
    """Redis without persistence, TLS or a password."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.server = lab.start(
            REDIS, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""
        )
        assert self.server.stdout
        if not any("Ready to accept" in line for line in self.server.stdout):
            sys.exit("redis-server did not start")
        client = lab.enter_context(socket.create_connection(("127.0.0.1", self.port)))
        self.wire = lab.enter_context(client.makefile("rwb"))

    def call(self, *words: str) -> Any:
        parts = (b"$%d\r\n%b\r\n" % (len(it), it) for it in map(str.encode, words))
        self.wire.write(b"*%d\r\n%b" % (len(words), b"".join(parts)))
        self.wire.flush()
        return self.reply()

    def reply(self) -> Any:
        line = self.wire.readline().decode().rstrip()
        match line[:1]:
            case "*":
                return [self.reply() for _ in range(int(line[1:]))]
            case "$":
                return self.wire.read(int(line[1:]) + 2)[:-2].decode()
            case ":":
                return int(line[1:])
        sys.exit(f"Redis said {line!r}")

    def hash(self, key: str) -> dict[str, str]:
        words = self.call("HGETALL", key)
        return dict(zip(words[::2], words[1::2], strict=True))

    def freeze(self) -> None:
        """Connections stay open and new ones are accepted, but nothing is answered."""
        self.server.send_signal(signal.SIGSTOP)

    def stop(self) -> None:
        self.server.kill()
        self.server.wait()

    def join(self, name: str, *options: str) -> Path:
        """The new store of a machine in this fleet."""
        store = self.lab.folder / f"{name}-{self.port}"
        url = f"redis://127.0.0.1:{self.port}"
        self.lab.command("fleet", "join", url, "--name", name, *options, "--store", store)
        return store


class Mirror:
    """Started before the store has a session, so that no detached one outlives the row."""

    def __init__(self, lab: Lab, store: Path) -> None:
        self.lab, self.store = lab, store
        self.process = lab.start(COMMAND, "fleet", "mirror", "--store", store)
        self.expect(up=True)

    def expect(self, up: bool) -> None:
        def agrees() -> bool:
            status = json.loads(self.lab.command("status", "--json", "--store", self.store))
            mirror = status["fleet"]["mirror"]
            return bool(mirror) and (mirror["pid"], mirror["up"]) == (self.process.pid, up)

        wait_until(f"the mirror's link is {'up' if up else 'down'}", agrees)
