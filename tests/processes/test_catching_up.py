"""Thousands of sessions that fall due at once, as when a laptop wakes."""

import time

import pytest
from hooking import key, request
from presence import Presence
from world import body

HOUR = 3_600_000
NEEDS = [{"action": f"{n} {'n' * 250}", "reason": None} for n in range(20)]


def commits(world):
    """SQLite's file change counter."""
    with world.database.open("rb") as file:
        return int.from_bytes(file.read(28)[24:], "big")


@pytest.fixture(params=[(1_500, []), pytest.param((9_990, NEEDS), marks=pytest.mark.full)])
def overdue(world, request):
    count, needs = request.param
    report, then = body(needs_you=needs), time.time() * 1000 - HOUR
    with Presence.open(store=world.store, clock=lambda: then) as table:
        for number in range(count):
            table.report(report, key=str(number))
    return count


def test_hooks_land(world, hooks, overdue):
    sessions = [f"hook-{number}" for number in range(5)]
    for session in sessions:
        hooks.send(session, request())
    assert not (world.store / "hook-failure").exists()

    table = world.table("c")
    entries = table.entries()
    for session in sessions:
        assert entries.pop(key(session))["display_status"] == "waiting"
    assert [entry["record"]["stale"] for entry in entries.values()] == [True] * overdue
    assert table.warnings() == {}


def test_ageing_is_committed_in_steps(world, overdue):
    before = commits(world)
    world.table("c").call("sweep")
    assert commits(world) - before >= overdue / 1_000 + 1
    assert world.sql(f"SELECT count(*) FROM sessions WHERE due < {time.time() * 1000}") == [(0,)]
