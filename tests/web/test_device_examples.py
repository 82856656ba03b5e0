"""The examples of docs/devices.md, and examples/python/device.py."""

import hashlib
import json
import queue
import subprocess
import sys
import threading

import pytest
from contract import valid
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from device import base64url
from rig import PATIENCE, ROOT, examples
from scenes import row
from signer import BOARD, OK, Signer, public

# This fails when the page gains an example, which must then be run too.
[ENROL], [PRINTED], [SIGNED] = (examples("devices.md", it) for it in ("sh", "json", "text"))


def run(machine, example):
    done = machine.run("bash", "-euo", "pipefail", "-c", example)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def enrolled(machine):
    device = valid("device", json.loads(run(machine, ENROL)))
    return device, load_pem_private_key((machine.repo / "device.pem").read_bytes(), None)


def test_enrolling_prints_what_the_page_shows(enrolled):
    (device, key), shown = enrolled, json.loads(PRINTED)
    assert list(device) == list(shown) and device["public_key"] == public(key)
    assert (device["name"], device["scopes"]) == (shown["name"], shown["scopes"])


def test_the_pages_text_is_what_is_signed(enrolled, clock, server):
    (device, key), lines = enrolled, SIGNED.splitlines()
    assert lines[1:4] == ["GET", BOARD, hashlib.sha256(b"").hexdigest()]
    clock.move(int(lines[5]) - clock.now)
    text = SIGNED.replace(json.loads(PRINTED)["id"], device["id"]).splitlines()
    signer = Signer(server, device["id"], key, clock)
    assert signer.request(nonce=lines[6], alter=lambda _: text).outcome() == OK


def test_the_pages_signature_is_that_of_its_text():
    signature = Ed25519PrivateKey.from_private_bytes(bytes(32)).sign(SIGNED.strip().encode())
    assert f"`{base64url(signature)}`" in (ROOT / "docs/devices.md").read_text("utf-8")


def test_the_example_follows_the_board_until_it_is_revoked(machine, server, enrolled):
    id, lines = enrolled[0]["id"], queue.SimpleQueue()
    parent = row(machine, "parent")
    command = [sys.executable, ROOT / "examples/python/device.py", server.url, id, "device.pem"]
    process = machine.start(*command, stdout=subprocess.PIPE, text=True)
    threading.Thread(target=lambda: [lines.put(it) for it in process.stdout], daemon=True).start()

    def screen():
        return "".join(iter(lambda: lines.get(timeout=PATIENCE), "\n"))

    assert screen() == "working    'parent'\n"
    row(machine, "child", "waiting", "--needs-you", "Approve", "--parent", parent)
    assert screen() == "working    'parent'\nneeds_you    'child'\n"
    machine.presence("devices", "revoke", id)
    assert process.wait(PATIENCE) == 0
    again = machine.run(*command)
    assert again.returncode == 1 and "unknown_device" in again.stderr
