"""A device: it reads the board of `presence serve --web` with signed requests.

It needs only `cryptography`. Enrol a key as docs/devices.md shows, and then follow the board:

    python device.py http://127.0.0.1:27226 ID device.pem
"""

import base64
import hashlib
import json
import secrets
import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

Json = dict[str, Any]


class Refused(Exception):
    """An answer that is not a success: its status and its body."""


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


@dataclass
class Device:
    url: str  # Where the page is. A path in it is a prefix that a proxy strips.
    id: str
    key: Ed25519PrivateKey
    tls: ssl.SSLContext | None = None  # None trusts the system's authorities.
    timeout: float = 15  # A stream is never silent for more than 5 s.

    @classmethod
    def pair(
        cls, link: str, key: Ed25519PrivateKey, name: str, tls: ssl.SSLContext | None = None
    ) -> "Device":
        """Enrols the key with a link from `presence devices pair`."""
        url, _, code = link.partition("#pair=")
        device = cls(url, "", key, tls)
        public_key = base64url(key.public_key().public_bytes_raw())
        body = json.dumps({"code": code, "public_key": public_key, "name": name}).encode()
        with device.send("POST", "/device/v1/pair", body, {}) as answer:
            device.id = json.load(answer)["id"]
        return device

    def board(self) -> list[Json]:
        with self.signed("GET", "/device/v1/board") as answer:
            return list(json.load(answer))

    def history(self) -> list[Json]:
        with self.signed("GET", "/device/v1/history") as answer:
            return list(json.load(answer))

    def seen(self, session: str) -> None:
        with self.signed("POST", "/device/v1/seen", json.dumps({"session": session}).encode()):
            pass

    def follow(self) -> Iterator[list[tuple[int, Json]]]:
        """Each row's depth and entry, after every change, until the stream ends."""
        entries: dict[str, Json] = {}
        order: list[Json] = []
        with self.signed("GET", "/device/v1/events") as answer:
            for line in answer:
                if not line.startswith(b"data:"):
                    continue
                frame = json.loads(line.removeprefix(b"data:"))
                if frame["event"] == "board":
                    entries.clear()
                for ref in frame["removed"]:
                    del entries[ref]
                entries |= {entry["record"]["session"]: entry for entry in frame["entries"]}
                order = frame.get("order", order)
                if frame["entries"] or "order" in frame:
                    yield [(row["depth"], entries[row["session"]]) for row in order]

    @contextmanager
    def signed(self, method: str, target: str, body: bytes = b"") -> Iterator[HTTPResponse]:
        timestamp, nonce = str(int(time.time())), secrets.token_urlsafe(16)
        digest = hashlib.sha256(body).hexdigest()
        text = "\n".join(["PRESENCE-SIG-1", method, target, digest, self.id, timestamp, nonce])
        headers = {
            "X-Presence-Device": self.id,
            "X-Presence-Timestamp": timestamp,
            "X-Presence-Nonce": nonce,
            "X-Presence-Signature": base64url(self.key.sign(text.encode())),
        }
        with self.send(method, target, body, headers) as answer:
            yield answer

    @contextmanager
    def send(
        self, method: str, target: str, body: bytes, headers: dict[str, str]
    ) -> Iterator[HTTPResponse]:
        url = urlsplit(self.url)
        connection = (
            HTTPSConnection(url.netloc, timeout=self.timeout, context=self.tls)
            if url.scheme == "https"
            else HTTPConnection(url.netloc, timeout=self.timeout)
        )
        with closing(connection):
            connection.request(method, url.path.rstrip("/") + target, body or None, headers)
            with connection.getresponse() as answer:
                if answer.status >= 300:
                    raise Refused(answer.status, answer.read().decode().strip())
                yield answer


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    url, device_id, key_file = sys.argv[1:]
    key = load_pem_private_key(Path(key_file).read_bytes(), password=None)
    if not isinstance(key, Ed25519PrivateKey):
        sys.exit(f"{key_file} is not an Ed25519 key")
    for rows in Device(url, device_id, key).follow():
        for depth, entry in rows:
            name = entry["name"] or entry["record"]["task"] or entry["harness"]
            # An agent wrote the name, so `repr` keeps it from steering the terminal.
            print(f"{entry['attention'] or entry['display_status']:<10} {'  ' * depth}{name!r}")
        print(flush=True)


if __name__ == "__main__":
    main()
