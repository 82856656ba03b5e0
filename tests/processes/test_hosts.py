"""Hosts that fork, have workers, or load the library twice."""

import sys
import time

import pytest
from c_support import PREFIX, ROOT, compile_c
from world import PATIENCE, PROGRAMS, body

HOSTS = {
    "fork": [sys.executable, PROGRAMS / "forking.py", body(), 30, 10],
    "workers": ["node", PROGRAMS / "workers.mjs", body(), 6, 100],
    "two-copies": [
        *[sys.executable, PROGRAMS / "two_copies.py"],
        *[body(), PREFIX / "lib/libpresence.so", 300],
    ],
}


@pytest.mark.parametrize("host", HOSTS)
def test_nothing_is_lost_and_nothing_hangs(world, host):
    outsider = world.table("c")
    process = world.start(*HOSTS[host])
    reports, deadline = 0, time.monotonic() + PATIENCE
    while process.lines.empty():
        assert time.monotonic() < deadline
        outsider.call("report", body(), "outsider")
        reports += 1
    [sent] = process.finish()
    revisions = {key: entry["revision"] for key, entry in outsider.entries().items()}
    assert revisions == {**sent, "outsider": reports}
    world.assert_intact()


@pytest.mark.parametrize("first_call", ["report", "close"])
def test_a_daemons_own_descriptors_are_left_alone(world, first_call):
    logs = [world.home / f"{number}.log" for number in range(16)]
    world.start(sys.executable, PROGRAMS / "daemonizing.py", body(), first_call, *logs).finish()
    assert {log.read_text() for log in logs} == {"a line\nanother\n"}
    revisions = {key: entry["revision"] for key, entry in world.table("c").entries().items()}
    assert revisions == {"parent": 2, "child": 1}
    world.assert_intact()


def test_the_demo_notices_the_kill(world):
    lister = compile_c(world.home / "list", ROOT / "examples/shared/list.c")
    demo = world.command(lister, sys.executable, program=ROOT / "examples/shared/demo.sh")
    assert (demo.returncode, demo.stderr) == (0, "")
    assert "needs you: Approve the plan" in demo.stdout and demo.stdout.count("[c] ") == 2
    assert demo.stdout.endswith("Migrate the orders table (process_exit)\n")
    assert not world.store.exists()
