"""Python and Node on one table, with nothing that only one system has. bindings.py runs it."""

import itertools
import sys
import time
from pathlib import Path

import pytest
from pausing import pause, resume
from world import NEED, PATIENCE, Driver, body, eventually, failed, numbered

LANGUAGES = ["python", "node"]
HERE = Path(__file__).parent
FOLLOWERS = {
    "python for": [sys.executable, HERE / "follow.py", "for"],
    "python async for": [sys.executable, HERE / "follow.py", "async for"],
    "python wait_async": [sys.executable, HERE / "follow.py", "wait_async"],
    "node for await": ["node", HERE / "follow.mjs"],
}
# The seconds between the reads that a watcher makes by itself, to find deaths.
TIMER = 0.8
# Going stale would be a change of its own.
FRESH_MS = 1_500_000


def test_python_and_node_share_one_table(world):
    python, node = map(world.table, LANGUAGES)
    python.call("report", body("waiting", needs_you=[NEED]), "from Python")
    node.call("report", body(task="Café ☕"), "from Node")
    for reader in (python, node):
        entries = reader.entries()
        assert entries["from Python"]["record"]["needs_you"] == [NEED]
        assert entries["from Node"]["record"]["task"] == "Café ☕"
        assert {it["binding"] for it in reader.call("status")["reporters"]} == set(LANGUAGES)
    node.call("end_key", "from Python")
    assert python.entries().keys() == {"from Node"}


@pytest.mark.parametrize("follower", FOLLOWERS)
def test_a_watcher_sleeps_until_another_process_writes(world, follower):
    """It seldom reads, yet hears sooner than its timer allows."""
    writer = world.table("node" if follower.startswith("python") else "python", stale_ms=FRESH_MS)
    watcher = world.start(*FOLLOWERS[follower], "counting", kind=Driver)
    assert watcher.answer() == "ready"
    start = time.monotonic()
    before = watcher.call("reads")
    time.sleep(3)
    reads = watcher.call("reads") - before
    # A new watcher reads a few times as it begins to listen.
    assert reads <= (time.monotonic() - start) / TIMER + 8
    watcher.kill()

    # On the real clock, since a table with rows and an injected clock is read on a timer.
    watcher = world.start(*FOLLOWERS[follower], "real")
    assert watcher.answer() == "ready"
    quick, give_up = 0, time.monotonic() + PATIENCE
    for n in itertools.count():
        last_heard = time.monotonic()
        time.sleep(0.05)  # It goes back to sleep.
        writer.call("report", body(task=str(n)), n)
        assert watcher.answer() == str(n)
        quick += time.monotonic() - last_heard < 0.75 * TIMER
        if quick == 5:
            break
        assert time.monotonic() < give_up, "it heard no sooner than its timer would have it"


@pytest.mark.parametrize(("victim", "watcher"), [LANGUAGES, LANGUAGES[::-1]])
def test_the_session_of_a_killed_process_ends(world, victim, watcher):
    victim, watcher = world.table(victim), world.watcher(watcher)
    ref = victim.call("report", body(), "victim", victim.pid)["record"]["session"]
    assert watcher.change()["event"] == "session.started"
    assert watcher.entries()["victim"]["process"] == "alive"
    # We keep its handle, so on Windows the dead process can still be opened.
    victim.kill()
    ended = watcher.change()
    assert (ended["event"], ended["cause"]) == ("session.ended", "process_exit")
    assert ended["data"]["session"] == ref
    assert [it["outcome"] for it in watcher.call("history")] == ["lost"]


def kill_in_a_write(world, writer, key):
    """Gives how many reports it was told were committed, and whether it left one half done."""
    writer.call(*world.opening(stale_ms=FRESH_MS))
    writer.flood(numbered(key, itertools.count(1)))
    writer.result()

    def caught():
        pause(writer.child)
        if world.is_inside_a_write():
            return True
        resume(writer.child)

    eventually(caught)
    writer.kill()
    answers = writer.remaining()
    assert not any(map(failed, answers))
    return 1 + len(answers), world.is_inside_a_write()


def test_fifty_writers_killed_in_a_write_lose_nothing(world):
    acknowledged, torn = {}, 0
    languages = itertools.cycle(LANGUAGES)
    # Each starts up while the one before it writes.
    following = world.driver(next(languages))
    # On Windows a process may take a step or two after it was told to stop.
    while torn < 50:
        assert len(acknowledged) < 200, f"only {torn} kills fell inside a write"
        writer, following = following, world.driver(next(languages))
        key = f"victim-{len(acknowledged)}"
        acknowledged[key], is_torn = kill_in_a_write(world, writer, key)
        torn += is_torn
    print(f"{torn} of {len(acknowledged)} kills left a rollback journal")

    following.call(*world.opening(stale_ms=FRESH_MS))
    world.assert_kept(following.entries(), acknowledged)
    assert following.warnings() == {}
    assert world.sql("PRAGMA integrity_check") == [("ok",)]
