"""What the tests share, besides fixtures."""

import asyncio
import contextlib
import json
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from presence import PresenceError

ROOT = Path(__file__).resolve().parents[3]
CONFORMANCE = ROOT / "tests/conformance"
PATIENCE = 120  # Seconds. Only a failing test waits this long.
START_MS = 1_800_000_000_000


def report(path="/srv/oak", **fields):
    body = json.loads((CONFORMANCE / "bench-report.json").read_text("utf-8"))
    body["checkout"]["path"] = path
    del body["needs_you"]
    return {**body, **fields}


class Clock:
    def __init__(self):
        self.now = START_MS

    def __call__(self):
        return self.now


@contextlib.contextmanager
def raises(code, field=..., match=None):
    with pytest.raises(PresenceError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert field is ... or caught.value.field == field, caught.value


def arun(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE))


def drain(watcher):
    return list(iter(watcher.poll, None))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def command(source, *arguments):
    """A command that runs `source` with `Presence` and the report `BODY` at hand."""
    prelude = f"import os, sys\nfrom presence import Presence, PresenceError\nBODY = {report()!r}\n"
    prelude += f"sys.path.append({str(Path(__file__).parent)!r})\n"
    return [sys.executable, "-c", prelude + textwrap.dedent(source), *map(str, arguments)]


def idle_child():
    """A process that lives until its input is closed, as leaving its `with` block does."""
    return subprocess.Popen([sys.executable, "-c", "open(0).read()"], stdin=subprocess.PIPE)


def run(arguments, timeout=PATIENCE, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return run(["git", *identity, *arguments], cwd=folder).stdout.strip()
