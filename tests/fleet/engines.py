"""Real Valkey or Redis servers, alone or as a cluster, and a plain client."""

import os
import socket
import subprocess
from contextlib import suppress

from programs import program
from support import PATIENCE, free_port, until

PREFIX = "presence:{fleet}:"
BELL = f"{PREFIX}bell"


def server():
    return program(os.environ.get("FLEET_SERVER", "valkey-server"), "it, or set FLEET_SERVER")


def password(user):
    return f"swordfish-of-{user}"


def key(node, part):
    return f"{PREFIX}n:{node}:{part}"


class Refused(Exception):
    """The server answered with an error."""


def encode(words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(it), it) for it in words)


def decode(file):
    line = file.readline().decode()
    if not line:
        raise ConnectionResetError
    kind, rest = line[0], line[1:-2]
    if kind == "-":
        raise Refused(rest)
    if kind in "+:":
        return int(rest) if kind == ":" else rest
    if rest == "-1":
        return None
    if kind == "*":
        return [decode(file) for _ in range(int(rest))]
    return file.read(int(rest) + 2)[:-2].decode(errors="replace")


class Engine:
    """A server with no default user. Its users outlive a restart, and its data only after SAVE."""

    def __init__(self, folder, *settings):
        self.folder, self.port = folder, free_port()
        self.snapshot = folder / "dump.rdb"
        folder.mkdir()
        (folder / "users.acl").write_text(
            f"user default off\nuser admin on >{password('admin')} ~* &* +@all\n"
        )
        basics = ["bind 127.0.0.1", f"port {self.port}", 'save ""', "aclfile users.acl"]
        (folder / "server.conf").write_text("\n".join([*basics, *settings, ""]))
        self.start()

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen([server(), "server.conf"], cwd=self.folder, stdout=log)
        until(self.answers)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError, Refused):
            return self.call("DBSIZE") >= 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, *words, user="admin"):
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as link:
            link.sendall(encode(["AUTH", user, password(user)]) + encode(words))
            with link.makefile("rb") as file:
                decode(file)
                return decode(file)

    def hash(self, name):
        flat = self.call("HGETALL", name)
        return dict(zip(flat[::2], flat[1::2], strict=True))

    def info(self, *command):
        lines = self.call(*command or ["INFO"]).splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def allow(self, line):
        assert self.call(*line.split()) == "OK"
        self.call("ACL", "SAVE")

    def contents(self):
        """Every name and value that its owner can read, as one text."""
        read = {"hash": ["HGETALL"], "stream": ["XRANGE", "-", "+"]}
        found = {}
        for name in self.call("KEYS", "*"):
            command, *rest = read[self.call("TYPE", name)]
            found[name] = self.call(command, name, *rest)
        return str(found)


class Cluster:
    """Primaries with a replica each, or with none. The first one holds the fleet's keys."""

    def __init__(self, folder, *settings, primaries=3, replicas=3):
        buses = [free_port() for _ in range(primaries + replicas)]
        settings = [
            *settings,
            "cluster-enabled yes",
            "cluster-node-timeout 2000",
            "cluster-replica-validity-factor 0",
            "repl-diskless-sync-delay 0",
            "masteruser admin",
            f"masterauth {password('admin')}",
        ]
        self.nodes = [
            Engine(folder / f"node-{bus}", f"cluster-port {bus}", *settings) for bus in buses
        ]
        self.holder = self.nodes[0]
        slot = self.holder.call("CLUSTER", "KEYSLOT", BELL)
        others = [it for it in range(16384) if it != slot]
        for index, node in enumerate(self.nodes[:primaries]):
            share = others[index * 16383 // primaries : (index + 1) * 16383 // primaries]
            node.call("CLUSTER", "ADDSLOTS", *share, *[slot] * (index == 0))
        # A replica that once had a higher epoch than its primary can be ignored as stale for good.
        for epoch, node in enumerate(reversed(self.nodes), 1):
            node.call("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        for index, node in enumerate(self.nodes):
            for other, bus in zip(self.nodes[:index], buses, strict=False):
                node.call("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        self.until_all(lambda nodes: nodes.count("master") == len(buses))
        for primary, replica in zip(self.nodes, self.nodes[primaries:], strict=False):
            replica.call("CLUSTER", "REPLICATE", primary.call("CLUSTER", "MYID"))
        self.until_all(lambda nodes: nodes.count("slave") == replicas)
        until(lambda: all(it.info()["master_link_status"] == "up" for it in self.nodes[primaries:]))
        until(lambda: all(it.info("CLUSTER", "INFO")["cluster_state"] == "ok" for it in self.nodes))

    def until_all(self, condition):
        until(lambda: all(condition(node.call("CLUSTER", "NODES")) for node in self.nodes))

    def allow(self, line):
        for node in self.nodes:
            node.allow(line)
