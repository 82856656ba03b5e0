"""Hooks that find the store locked."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from c_support import ROOT
from holders import HOLDERS, locked
from hooking import (
    ASKING,
    BEAT,
    SECRET,
    assert_applied_once,
    inbox,
    journal,
    journalled,
    prompt,
    request,
    result,
    states,
    turn,
    turns,
)
from presence import Presence, PresenceError

SESSIONS = range(4)
CAPACITY = 20_000


def files_with_the_secret(world):
    files = [file for file in world.store.rglob("*") if file.is_file()]
    return [file for file in files if SECRET.encode() in file.read_bytes() + os.fsencode(file)]


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("count", "fate"),
    [
        pytest.param(1, signal.SIGCONT, id="few-continued"),
        pytest.param(1, signal.SIGKILL, id="few-killed"),
        # More than one transaction applies.
        pytest.param(25, signal.SIGKILL, id="hundreds", marks=pytest.mark.full),
    ],
)
def test_hooks_behind_a_suspended_holder_land_in_order(world, hooks, holder, count, fate):
    steps = turns(count + 1)
    before, behind, after = steps[:2], steps[2:-2], steps[-2:]
    for session in SESSIONS:
        hooks.send_all(session, before)
    holder = HOLDERS[holder](world)
    with ThreadPoolExecutor(len(SESSIONS)) as pool:
        list(pool.map(lambda session: hooks.send_all(session, behind), SESSIONS))
    assert len(inbox(world)) == len(SESSIONS) * len(behind)
    assert files_with_the_secret(world) == []
    assert {file.stat().st_mode & 0o777 for file in inbox(world)} == {0o600}

    os.kill(holder.pid, fate)
    for session in SESSIONS:
        hooks.send_all(session, after)
    holder.kill()
    assert_applied_once(world, dict.fromkeys(SESSIONS, states(steps)))
    assert files_with_the_secret(world) == []


@pytest.mark.parametrize("deferred", ["request", "results", "both"])
def test_only_its_own_result_clears_a_need_across_the_inbox(world, hooks, deferred):
    def send(part, events):
        if deferred not in (part, "both"):
            return [hooks.send(*each) for each in events.items()]
        with locked(world):
            for each in events.items():
                hooks.send(*each)
            assert len(inbox(world)) >= len(events)

    world.table("c").finish()
    send("request", {"same": request(), "other": request()})
    send("results", {"same": result(), "other": result(command="another")})
    assert_applied_once(world, {"same": [ASKING, ("working",)], "other": [ASKING, BEAT]})


def test_a_deferred_end_keeps_its_place(world, hooks):
    hooks.send("ended", prompt())
    hooks.send("back", prompt())
    with locked(world):
        for session, last in {"ended": result(), "back": prompt()}.items():
            hooks.send(session, {"hook_event_name": "SessionEnd"})
            hooks.send(session, last)
        assert len(inbox(world)) == 4
    assert world.table("c").entries().keys() == {"claude-code:back"}
    assert not (world.store / "inbox").exists()


def test_a_watcher_alone_applies_the_inbox(world, hooks):
    watcher = world.watcher("command")
    with locked(world):
        hooks.send("a", request())
        assert len(inbox(world)) == 1
    assert [need["action"] for need in watcher.change()["new_needs"]] == ["Approve Bash"]


def test_the_librarys_hook_call_defers_too(world, hooks):
    steps = turn(0)
    with Presence.open(store=world.store) as table, locked(world):
        for event, _ in steps:
            table.hook("claude-code", hooks.payload("a", event), pid=os.getpid())
        assert len(inbox(world)) == len(steps)
        assert files_with_the_secret(world) == []
    assert_applied_once(world, {"a": states(steps)})
    assert world.table("c").entries()["claude-code:a"]["pid"] == os.getpid()


@pytest.mark.full
def test_a_full_inbox_refuses_a_step_and_keeps_the_others(world, hooks):
    asking = hooks.payload("a", request())
    with Presence.open(store=world.store, busy_timeout_ms=1) as table, locked(world):
        table.hook("claude-code", asking)
        # Each hook lists the inbox, so filling it with real ones would take minutes.
        [first] = inbox(world)
        for number in range(CAPACITY - 2):
            os.link(first, first.with_name(f"{number:020}-{number:016x}"))
        table.hook("claude-code", asking)
        with pytest.raises(PresenceError) as raised:
            table.hook("claude-code", asking)
        assert raised.value.code == "store_unavailable" and "inbox" in raised.value.message
        hooks.send("b", request())
        assert len(inbox(world)) == CAPACITY
    table = world.table("c")
    assert {key: it["revision"] for key, it in table.entries().items()} == {
        "claude-code:a": CAPACITY
    }
    assert table.warnings().keys() == {"hook_failed"}


def test_hooks_are_deferred_on_a_store_of_the_first_format(world, hooks):
    world.store.mkdir(mode=0o700)
    shutil.copy(ROOT / "presence-host/tests/stores/1.0/presence.db", world.database)
    world.database.chmod(0o600)
    (world.store / "lock").touch(mode=0o600)
    steps = turn(0)
    with locked(world):
        hooks.send_all("new", steps[:2])
        assert len(inbox(world)) == 2
    hooks.send_all("new", steps[2:])
    assert journal(world)["claude-code:new"] == journalled(states(steps))
