"""What readers, waits and watchers say while the lock is held."""

import fcntl
import re

import pytest
from holders import HOLDERS, locked, stopped_reader, stopped_sqlite_client
from hooking import ASKING, inbox, key, prompt, request, state_of
from presence import Presence, PresenceError
from world import LANGUAGES, body


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_busy_error_names_the_holder(world, holder):
    tables = [world.table(language, busy_ms=50) for language in LANGUAGES]
    holder = HOLDERS[holder](world)
    for table in tables:
        error = table.error("report", body(), "refused")
        assert error["code"] == "store_busy"
        assert re.search(rf"\b{holder.pid}\b", error["message"]), error


def test_behind_a_suspended_reader_others_read_and_see_the_inbox(world, hooks, language):
    hooks.send("a", prompt())
    holder = stopped_reader(world)
    for session in "ab":
        hooks.send(session, request())

    table = world.table(language)
    shown = {name: state_of(entry["record"]) for name, entry in table.entries().items()}
    assert shown == {key(session): ASKING for session in "ab"}
    listed = world.command("ls")
    assert listed.returncode == 0 and listed.stdout.count("Approve Bash") == 2
    assert table.warnings().keys() == {"inbox_waiting"}
    assert len(inbox(world)) == 2

    holder.kill()
    assert {name: state_of(it["record"]) for name, it in table.entries().items()} == shown
    assert table.warnings() == {}


def test_a_wait_that_could_not_look_does_not_claim_a_timeout(world, hooks):
    hooks.send("a", request())
    with Presence.open(store=world.store, busy_timeout_ms=50) as table:
        holder = stopped_sqlite_client(world, "EXCLUSIVE")
        with pytest.raises(PresenceError) as raised:
            table.wait("needs_you", timeout=0.2)
        assert raised.value.code == "store_busy"
        waited = world.command("wait", "--until", "needs_you", "--timeout", "200ms")
        assert waited.returncode == 1 and str(holder.pid) in waited.stderr

        holder.kill()
        assert table.wait("needs_you", timeout=0)["status"] == "waiting"


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("deferred", [False, True], ids=["committed", "in the inbox"])
def test_a_wait_for_an_open_need_finds_it_or_blames_the_lock(world, hooks, holder, deferred):
    hooks.send("a", prompt() if deferred else request())
    with Presence.open(store=world.store, busy_timeout_ms=50) as table:
        HOLDERS[holder](world)
        if deferred:
            hooks.send("a", request())
        try:
            assert state_of(table.wait("needs_you", timeout=0.2)) == ASKING
        except PresenceError as error:
            assert error.code == "store_busy"


@pytest.mark.parametrize("mode", [fcntl.LOCK_SH, fcntl.LOCK_EX], ids=["shared", "exclusive"])
def test_a_poll_delivers_what_was_committed_while_the_lock_is_held(world, language, mode):
    watcher = world.watcher(language)
    world.table("c").call("report", body(task="committed"), "a")
    with locked(world, mode):
        assert [change["data"]["task"] for change in watcher.drain()] == ["committed"]


@pytest.mark.parametrize("others", [1, 3])
def test_a_poll_beside_other_watchers_never_misses_ones_own_report(world, others):
    rivals = [world.watcher("command") for _ in range(others)]
    with Presence.open(store=world.store) as table, table.watch(table.cursor()) as watcher:
        for number in range(200):
            record = table.report(body(task=str(number)))["record"]
            change = watcher.poll()
            assert change and change["data"] == record, number
            # Each is then asleep again, and the next report wakes it to compete.
            for rival in rivals:
                rival.change()
