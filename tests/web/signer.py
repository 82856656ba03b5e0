"""A device that can also get every part of a request wrong. Each answer is checked."""

import hashlib
import json
import secrets
import time
from dataclasses import dataclass, field
from http.client import HTTPConnection

from contract import check_answer, valid
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from device import Device, base64url
from rig import PATIENCE

BOARD, HISTORY, EVENTS, SEEN, PAIR = (
    f"/device/v1/{name}" for name in ("board", "history", "events", "seen", "pair")
)
DEVICE, TIMESTAMP, NONCE, SIGNATURE = HEADERS = [
    f"X-Presence-{name}" for name in ("Device", "Timestamp", "Nonce", "Signature")
]
OK = (200, None)
new_key = Ed25519PrivateKey.generate
# The y of points of order 1, 2, 4 and 8, of the first and third spelled as y + p, and of no point.
P, Y8 = 2**255 - 19, 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826
WEAK_KEYS = [base64url(y.to_bytes(32, "little")) for y in (1, P - 1, 0, Y8, P - Y8, P + 1, P, 2)]


def public(key):
    return base64url(key.public_key().public_bytes_raw())


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


@dataclass
class Request:
    """A header whose value is a list is repeated."""

    server: object
    method: str
    target: str
    body: bytes = b""
    headers: dict = field(default_factory=dict)

    def but(self, headers=None, **parts):
        return Request(**{**vars(self), **parts, "headers": {**self.headers, **(headers or {})}})

    def open(self, connection=None):
        connection = connection or HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE)
        connection.putrequest(self.method, self.target)
        for name, values in self.headers.items():
            for value in values if isinstance(values, list) else [values]:
                connection.putheader(name, value)
        if self.body or self.method == "POST":
            connection.putheader("Content-Length", len(self.body))
        connection.endheaders(self.body)
        answer = connection.getresponse()
        answer.connection = connection
        return answer

    def raw(self, connection=None):
        """The whole answer, unchecked."""
        answer = self.open(connection)
        answer.text = answer.read().decode(errors="replace")
        answer.connection.close()
        return answer

    def send(self):
        answer = self.open()
        answer.text, answer.json = "", None
        if answer.headers.get_content_type() != "text/event-stream":
            answer.text = answer.read().decode()
            answer.json = json.loads(answer.text) if answer.text else None
            answer.connection.close()
        check_answer(self.method, self.target, answer)
        assert "no-store" in answer.headers["Cache-Control"]
        assert "Access-Control-Allow-Origin" not in answer.headers
        code = answer.json["error"]["code"] if answer.status >= 400 else None
        answer.outcome = (answer.status, code)
        return answer

    def outcome(self):
        answer = self.send()
        answer.close()
        answer.connection.close()
        return answer.outcome


class Signer:
    def __init__(self, server, id, key, clock=time.time):
        self.server, self.id, self.key, self.clock = server, id, key, clock

    def request(self, method="GET", target=BOARD, body=b"", alter=None, **values):
        """`alter` changes the seven lines before they are signed."""
        body = encoded(body)
        timestamp = str(values.get("timestamp", int(self.clock())))
        ours = [self.id, timestamp, values.get("nonce", secrets.token_urlsafe(16))]
        lines = ["PRESENCE-SIG-1", method, target, hashlib.sha256(body).hexdigest(), *ours]
        text = "\n".join(alter(lines) if alter else lines).encode("latin-1")
        headers = dict(zip(HEADERS, [*ours, base64url(self.key.sign(text))], strict=True))
        return Request(self.server, method, target, body, headers)

    def get(self, target=BOARD):
        answer = self.request("GET", target).send()
        assert answer.outcome == OK
        return answer.json

    def see(self, ref):
        return self.request("POST", SEEN, {"session": ref}).outcome()

    def stream(self):
        return Stream(self.request("GET", EVENTS).send())

    def example(self):
        return Device(self.server.url, self.id, self.key, timeout=PATIENCE)


def add(machine, key, *flags, name="Lamp"):
    words = ["devices", "add", "--name", name, "--public-key", key, *flags, "--json"]
    return valid("device", json.loads(machine.presence(*words)))


def enrol(server, scopes="read,seen", clock=time.time):
    key = new_key()
    return Signer(server, add(server.machine, public(key), "--scopes", scopes)["id"], key, clock)


def listed(machine):
    return valid("devices", json.loads(machine.presence("devices", "ls", "--json")))


def invitation(machine, *flags):
    return valid(
        "device-pairing", json.loads(machine.presence("devices", "pair", "--json", *flags))
    )


def new_code(machine, *flags):
    return invitation(machine, *flags)["url"].partition("#pair=")[2]


def pairing(server, code, key=None, **fields):
    body = {"code": code, "public_key": public(key or new_key()), "name": "Phone", **fields}
    return Request(server, "POST", PAIR, encoded(body))


class Stream:
    """The events, and the copy of the board that they give. `text` is all that has come."""

    def __init__(self, answer):
        assert answer.status == 200
        self.answer, self.text, self.entries, self.order = answer, "", {}, None

    def next(self):
        """The next frame, or None at the end."""
        lines = []
        while line := self.answer.readline().decode():
            self.text += line
            if line == "\n" and lines:
                return self.apply(lines)
            if line != "\n" and not line.startswith(":"):
                lines.append(line[:-1].split(": ", 1))
        assert not lines, "the stream ended within a frame"

    def apply(self, lines):
        assert [name for name, _ in lines] == ["event", "data"]
        frame = valid("device-event", json.loads(lines[1][1]))
        assert frame["event"] == lines[0][1]
        if frame["event"] == "board":
            self.entries = {}
        else:
            assert self.order is not None, "the board comes first"
            assert frame.get("order") != self.order
        for ref in frame["removed"]:
            del self.entries[ref]
        self.entries |= {entry["record"]["session"]: entry for entry in frame["entries"]}
        self.order = frame.get("order", self.order)
        assert sorted(row["session"] for row in self.order) == sorted(self.entries)
        return frame

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while frame := self.next():
            if condition(frame):
                return frame
            assert time.monotonic() < deadline, "no such frame came"
        raise AssertionError("the stream ended")

    def ends(self):
        deadline = time.monotonic() + PATIENCE
        while self.next():
            assert time.monotonic() < deadline, "the stream goes on"
        return True

    def close(self):
        self.answer.close()
        self.answer.connection.close()
