"""Killing whoever applies the inbox. A kill comes at one of its I/O calls, chosen at random."""

import itertools
import os
import random
import shutil
import signal
from collections import Counter, defaultdict

import pytest
from c_conformance import script
from faults import KILL
from holders import locked
from hooking import assert_applied_once, inbox, states, turn
from presence import Presence
from world import PATIENCE_MS, failed

# More than one transaction applies.
BACKLOG_TURNS = 50


def read_and_exit(faults, store):
    reader = faults.driver()
    # In one write, which cannot meet a reader that is already dead.
    with reader.child.stdin as calls:
        calls.write(script([("open", store, "", "", PATIENCE_MS), ("entries",)]).encode())
    assert not any(map(failed, reader.remaining()))
    return reader.child.wait()


def calls_to_apply(world, faults):
    copy = shutil.copytree(world.store, world.home / "copy")
    with faults.counting() as plan:
        assert read_and_exit(faults, copy) == 0
    shutil.rmtree(copy)
    return plan.seen


def contents(world):
    files = sorted(world.store.glob("presence.db*"))
    return inbox(world), [file.read_bytes() for file in files]


def kill_a_reader(world, faults, chance):
    """Says how far it had come, or nothing if it had not begun or had finished."""
    before = contents(world)
    step = chance.randint(1, calls_to_apply(world, faults))
    with faults.at(step, KILL):
        code = read_and_exit(faults, world.store)
    # The count was taken on a copy, so it may be a little high.
    assert code in (0, -signal.SIGKILL)
    if code == 0 or not inbox(world) or contents(world) == before:
        return None
    return "uncommitted" if world.is_inside_a_write() else "committed"


@pytest.mark.parametrize("kills", [25, pytest.param(200, marks=pytest.mark.full)])
def test_kills_in_the_middle_lose_and_double_nothing(world, hooks, faults, kills):
    expected, numbers = defaultdict(list), itertools.count()
    chance, phases = random.Random(kills), Counter()

    def defer(table, count):
        with locked(world):
            for number in itertools.islice(numbers, count):
                session, steps = number % 5, turn(number)
                for event, _ in steps:
                    table.hook("claude-code", hooks.payload(session, event), pid=os.getpid())
                expected[session] += states(steps)

    with Presence.open(store=world.store, busy_timeout_ms=1, stale_after_ms=3_600_000) as table:
        defer(table, BACKLOG_TURNS)
        while phases["uncommitted"] + phases["committed"] < kills:
            assert phases.total() < 10 * kills, phases
            phase = kill_a_reader(world, faults, chance)
            phases[phase] += 1
            # New steps join whatever the victim left behind.
            if phase or not inbox(world):
                defer(table, 1)
    assert min(phases["uncommitted"], phases["committed"]) >= kills // 25, phases
    assert_applied_once(world, expected)
