"""Waiting, ports and schemas."""

import functools
import json
import os
import random
import socket
import time
from contextlib import suppress
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("PRESENCE_BIN", ROOT / "target/debug/presence"))
PATIENCE = 40
# Below the ports that the system gives to clients, one of which could take a stopped server's.
PORTS = iter(random.sample(range(15000, 27000), 12000))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return value


def eventually(check):
    """Waits until a function's assertions hold, and else fails as its last try did."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(AssertionError):
            return check()
        time.sleep(0.05)
    return check()


def free_port():
    for port in PORTS:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


@functools.cache
def validator(schema):
    def retrieve(name):
        return Resource.from_contents(json.loads((ROOT / "schemas" / name).read_bytes()))

    name, _, part = schema.partition("#")
    reference = f"{name}.schema.json" + (f"#/$defs/{part}" if part else "")
    return Draft202012Validator(
        {"$ref": reference}, registry=Registry(retrieve=functools.cache(retrieve))
    )


def checked(schema, text):
    """Parses JSON that fits a file of schemas/, or with `FILE#NAME` one of its definitions."""
    document = json.loads(text)
    validator(schema).validate(document)
    return document
