"""A scratch machine, and plain clients for the two servers."""

import fcntl
import functools
import http.client
import json
import os
import queue
import re
import resource
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("PRESENCE_BIN", ROOT / "target/debug/presence"))
PATIENCE = 60
MIB = 1 << 20
NEEDS = {"v1.18": "needs_you", "v1.23": "required_actions"}
SESSIONS = "arcane://presence/sessions"
CAPABILITIES = "arcane://presence/capabilities"


@functools.cache
def validator(kind, dialect):
    folder = ROOT / "schemas" / ("v1.23" if dialect == "v1.23" else "")
    whole = Draft202012Validator(json.loads((folder / "presence.schema.json").read_bytes()))
    return whole if kind == "record" else whole.evolve(schema=whole.schema["$defs"][kind])


def checked(kind, document, dialect="v1.18"):
    validator(kind, dialect).validate(document)
    return document


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def report(path="/work/orders", status="working", **fields):
    agent = dict.fromkeys(["ref", "slug", "name", "origin", "definition_revision"])
    return {
        "status": status,
        "harness": "other",
        "agent": {**agent, "aliases": []},
        "repository": {"root": "/work/orders", "name": "orders", "remote": None},
        "checkout": {"path": path, "branch": "main", "linked_worktree": False},
        **fields,
    }


def peak_memory(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


@contextmanager
def without_descriptors(process):
    usual = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, usual)


def read_to_end(sock):
    data = bytearray()
    with suppress(ConnectionResetError):
        while chunk := sock.recv(MIB):
            data += chunk
    return bytes(data)


def examples(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


class Machine:
    """A home with the default store and one git checkout."""

    def __init__(self, folder):
        self.home = folder.resolve() / "home"
        self.store = self.home / ".arcane/presence"
        self.repo = self.home / "orders"
        self.repo.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "PATH": f"{BIN.parent}:{os.environ['PATH']}"}
        self.started = []
        self.git("init", "-q", "-b", "trunk")
        self.commit()

    def git(self, *args):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test", *args]
        return subprocess.check_output(command, cwd=self.repo, env=self.env, text=True).strip()

    def commit(self):
        self.git("commit", "-q", "--allow-empty", "-m", "Change nothing")
        return self.git("rev-parse", "HEAD")

    def start(self, *command, env=None, **options):
        env = {**self.env, **(env or {})}
        self.started.append(subprocess.Popen(command, cwd=self.repo, env=env, **options))
        return self.started[-1]

    def run(self, *command, stdin="", env=None):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.start(*command, env=env, text=True, **pipes)
        out, err = process.communicate(stdin, timeout=PATIENCE)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def presence(self, *args, stdin=""):
        done = self.run(BIN, *args, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def sessions(self, *args):
        return json.loads(self.presence("ls", "--json", *args))["sessions"]

    @contextmanager
    def store_locked(self):
        with open(self.store / "lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def stop(self):
        for process in self.started:
            process.kill()
            process.wait()


@pytest.fixture(name="machine")
def scratch_machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.stop()


class Server:
    """`presence serve`. Every answer that it gives through `call` is checked against the schema."""

    def __init__(self, machine, *args, port=0, dialect=None, store=None, env=None, stderr=None):
        self.dialect, self.store = dialect or "v1.18", store or machine.store
        self.log = machine.home / f"serve-{len(machine.started)}.log"
        args = [*args, *(["--dialect", dialect] if dialect else [])]
        args += ["--store", store] if store else []
        args += [] if port is None else ["--port", str(port)]
        self.out = self.log.with_suffix(".out")
        with open(self.log, "w") as log, open(self.out, "w") as out:
            streams = {"stdout": out, "stderr": stderr or log}
            self.process = machine.start(BIN, "serve", *args, env=env, **streams)
        self.info = until(self.announced)
        self.port = self.info["port"]
        self.token = (self.store / "token").read_text().strip()

    def announced(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(FileNotFoundError):
            info = json.loads((self.store / "server.json").read_text())
            return info["pid"] == self.process.pid and info

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0

    def send(self, data=b"", window=None):
        sock = socket.socket()
        if window:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window)
        sock.settimeout(PATIENCE)
        sock.connect(("127.0.0.1", self.port))
        sock.sendall(data)
        return sock

    def head(self, method, path, *lines):
        lines = [f"{method} {path} HTTP/1.1", f"Authorization: Bearer {self.token}", *lines]
        return "\r\n".join([*lines, "Host: 127.0.0.1", "", ""]).encode()

    def open(self, method, path, body=None, headers=None):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        return connection.getresponse()

    def call(self, method, path, body=None, headers=None):
        text = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        kind = {"/v0/health": "health", "/v0/sessions": "snapshot"}.get(path.split("?")[0])
        return self.finish(self.open(method, path, text, headers), kind or "record")

    def answer(self, sock):
        response = http.client.HTTPResponse(sock)
        response.begin()
        return self.finish(response, "record")

    def finish(self, response, kind):
        response.text = response.read().decode()
        if response.status == 401:
            return response
        response.json = json.loads(response.text)
        checked(kind if response.status < 400 else "error", response.json, self.dialect)
        compact = json.dumps(response.json, separators=(",", ":"), ensure_ascii=False)
        assert response.text == compact + "\n"
        assert response.headers["Content-Type"] == "application/json; charset=utf-8"
        assert response.headers["Cache-Control"] == "no-store"
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        response.outcome = (response.status, response.json.get("error", {}).get("code"))
        return response

    def report(self, *args, **fields):
        response = self.call("POST", "/v0/sessions/report", report(*args, **fields))
        assert response.status in (200, 201), response.text
        return response.json

    def end(self, path="/work/orders"):
        return self.call("POST", "/v0/sessions/end", {"checkout": {"path": path}})

    def feed(self, query="", headers=None):
        return Feed(self.open("GET", f"/v0/events{query}", headers=headers), self.dialect)

    def carries_on(self):
        self.report("/work/bystander")
        assert self.end("/work/bystander").status == 200
        assert peak_memory(self.process) < 80 * MIB


def feed_on(sock):
    response = http.client.HTTPResponse(sock)
    response.begin()
    return Feed(response, "v1.18")


class Feed:
    """A subscriber. Every frame is checked against the schema."""

    def __init__(self, response, dialect):
        assert response.status == 200
        self.response, self.dialect = response, dialect

    def raw(self):
        lines = []
        while (line := self.response.readline()) != b"\n":
            assert line, "the feed ended"
            lines.append(line.decode())
        return "".join(lines) + "\n"

    def next(self):
        while (text := self.raw()).startswith(":"):
            pass
        frame = dict(line.split(": ", 1) for line in text[:-2].split("\n"))
        frame["data"] = json.loads(frame["data"])
        if frame["event"] == "server.hello":
            checked("hello", frame["data"], self.dialect)
        else:
            checked("event", {"event": frame["event"], "data": frame["data"]}, self.dialect)
        return frame


class Lines:
    """The JSON lines of a pipe, with a timeout on each."""

    def __init__(self, pipe):
        self.queue = queue.Queue()
        threading.Thread(target=lambda: [self.queue.put(it) for it in pipe], daemon=True).start()

    def next(self):
        return json.loads(self.queue.get(timeout=PATIENCE))


class Mcp:
    """`presence mcp` over raw JSON-RPC."""

    def __init__(self, machine, *args, version="2025-11-25", env=None, stderr=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        self.process = machine.start(BIN, "mcp", *args, env=env, **pipes)
        self.lines = Lines(self.process.stdout)
        self.meta, self.last_id = {}, 0
        if version == "2026-07-28":
            self.meta = {"_meta": {"io.modelcontextprotocol/protocolVersion": version}}
        elif version:
            client = {"name": "test", "version": "0"}
            self.hello = self.result(
                "initialize", protocolVersion=version, capabilities={}, clientInfo=client
            )
            self.notify("notifications/initialized")

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def notify(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": {**self.meta, **params}}
        self.write(json.dumps({**message, **({"id": id} if id else {})}).encode() + b"\n")

    def send(self, method, **params):
        self.last_id += 1
        self.notify(method, self.last_id, **params)
        return self.last_id

    def ask(self, method, **params):
        sent, answer = self.send(method, **params), self.lines.next()
        assert answer.get("id") == sent, answer
        return answer

    def result(self, method, **params):
        answer = self.ask(method, **params)
        assert "result" in answer, answer
        return answer["result"]

    def tool(self, name, **arguments):
        return self.result("tools/call", name=name, arguments=arguments)

    def report(self, status="working", **arguments):
        result = self.tool("presence_report", status=status, **arguments)
        assert result["isError"] is False, result
        return result["structuredContent"]
