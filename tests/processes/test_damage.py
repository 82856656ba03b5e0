"""A store that is damaged, deleted, or of a newer format."""

import fcntl
import os
import random
import shutil

import pytest
from presence import Presence
from world import LANGUAGES, body, eventually, numbered

PAGE = 4096


def overwrite(world, start, length):
    with world.database.open("r+b") as file:
        file.seek(start)
        file.write(random.Random(start).randbytes(length))


DAMAGE = {
    "emptied": lambda world: os.truncate(world.database, 0),
    "cut to a page": lambda world: os.truncate(world.database, PAGE),
    "cut in half": lambda world: os.truncate(world.database, world.database.stat().st_size // 2),
    "header scribbled on": lambda world: overwrite(world, 0, 100),
    "pages scribbled on": lambda world: overwrite(world, PAGE, 8 * PAGE),
}
DELETIONS = {
    "database": lambda world: world.database.unlink(),
    "every file": lambda world: [file.unlink() for file in list(world.store.iterdir())],
    "folder": lambda world: shutil.rmtree(world.store.rename(world.home / "trash")),
}


def strike(world, blow):
    """Deals the blow to a table in use; everyone must then carry on with an empty one."""
    writers = [world.table(language) for language in LANGUAGES]
    for n in range(30):
        writers[n % 3].call("report", body(), n)
    watchers = [world.watcher(kind) for kind in [*LANGUAGES, "command"]]
    # Between transactions, so that the blow lands whole.
    with (world.store / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        blow(world)

    assert world.table("c").entries() == {}
    for watcher in watchers:
        hello = watcher.change()
        assert (hello["event"], hello["data"]["sessions"]) == ("server.hello", [])
    refs = [each.call("report", body(), each.pid)["record"]["session"] for each in writers]
    for watcher in watchers:
        assert [change["data"]["session"] for change in watcher.changes(3)] == refs
    return writers[0]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_set_aside_once_and_watchers_start_again(world, damage):
    table = strike(world, DAMAGE[damage])
    [kept] = world.store.glob("damaged-*presence.db")
    assert str(kept) in table.warnings()["store_replaced"]
    assert str(kept) in world.command("status").stdout


@pytest.mark.parametrize("record", ["'{'", "replace(record, 'codex', 'unheard-of')"])
def test_an_unreadable_row_costs_only_itself(world, language, record):
    table = world.table(language)
    for key in "abc":
        table.call("report", body(), key)
    world.sql(f"UPDATE sessions SET record = {record} WHERE address = 'key:b'")
    assert list(table.entries()) == ["a", "c"]
    assert table.warnings().keys() == {"row_set_aside"}
    assert table.call("report", body(), "b")["created"]
    assert table.call("health")["sessions"] == 3
    assert list(world.store.glob("damaged-*")) == []


@pytest.mark.parametrize("deletion", DELETIONS)
def test_a_deleted_store_is_made_again_and_watchers_start_again(world, deletion):
    strike(world, DELETIONS[deletion])
    world.assert_intact()


def test_deleting_the_store_under_busy_writers_fails_no_report(world):
    writers = [world.table(language) for language in LANGUAGES]
    for writer in writers:
        writer.flood(numbered(writer.pid, range(600)))
    for _ in range(30):
        for writer in writers * 20:
            writer.result()
        shutil.rmtree(world.store, ignore_errors=True)
    for writer in writers:
        writer.call("report", body(), writer.pid)
    assert writers[0].entries().keys() == {str(writer.pid) for writer in writers}


def test_a_heartbeat_refills_a_replaced_store(world):
    with Presence.open(store=world.store, stale_after_ms=300) as table:
        with table.session(world.home, task="Still here") as me:
            DELETIONS["folder"](world)
            reader = world.table("node")
            eventually(lambda: reader.call("get", me.ref))
            assert reader.call("get", me.ref)["task"] == "Still here"


def report_twice(table):
    """Into a session that is there and into a new one, then reads every row."""
    sent = {key: table.call("report", body(task="after"), key)["record"] for key in ["7", "new"]}
    assert [record["task"] for record in sent.values()] == ["after"] * 2
    table.entries()
    return sent


def heard(changes):
    records = (record for it in changes for record in it["data"].get("sessions", [it["data"]]))
    return {record["session"] for record in records}


def test_a_scribble_anywhere_leaves_a_table_that_works(world):
    writer = world.table("c")
    for n in range(30):
        writer.call("report", body(), n)
    writer.finish()
    healthy = world.database.read_bytes()
    fates = set()
    # Past the header, where a scribble could pass for a newer format.
    for start in random.Random(1).sample(range(100, len(healthy)), 150):
        for kept in world.store.glob("damaged-*"):
            kept.unlink()
        world.database.write_bytes(healthy)
        overwrite(world, start, 64)
        table = world.table("c")
        table.call("watch")
        sent = report_twice(table)
        warnings = table.warnings()
        replaced = "store_replaced" in warnings
        if replaced:
            # The damage may have been found only after the reports, which then went with it.
            sent = report_twice(table)
        assert {key: table.entries()[key]["record"] for key in sent} == sent, start
        # A scribble may straddle two rows.
        lost = 31 - len(table.entries())
        assert replaced or lost in ((0, 1, 2) if "row_set_aside" in warnings else (0,)), start
        assert heard(table.drain()) >= {record["session"] for record in sent.values()}, start
        fates.add(replaced)
        table.finish()
    assert fates == {True, False}


def test_a_newer_minor_format_is_used_and_what_it_added_survives(world, language):
    world.table("c").call("report", body(), "a")
    world.sql("ALTER TABLE sessions ADD COLUMN later TEXT")
    world.sql("UPDATE sessions SET later = 'kept'")
    world.sql("CREATE TABLE later AS SELECT 'kept' AS it")
    world.sql("PRAGMA user_version = 1999")
    table = world.table(language)
    assert not table.call("report", body("idle"), "a")["created"]
    assert "upgrade" in table.warnings()["newer_format"]
    assert world.sql("SELECT later, it FROM sessions, later") == [("kept", "kept")]
    assert world.sql("PRAGMA user_version") == [(1999,)]


def test_a_newer_major_format_is_refused_and_left_untouched(world, language):
    table = world.table(language)
    table.call("report", body(), "a")
    world.sql("PRAGMA user_version = 2000")
    before = {file: file.read_bytes() for file in world.store.iterdir()}
    for error in [table.error("report", body()), world.driver(language).error(*world.opening())]:
        assert error["code"] == "store_incompatible"
        assert str(world.store) in error["message"] and "upgrade" in error["message"]
    refused = world.command("ls")
    assert refused.returncode == 1 and error["message"] in refused.stderr
    assert {file: file.read_bytes() for file in world.store.iterdir()} == before
