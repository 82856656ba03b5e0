"""Many writers and watchers at once."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from world import COMMAND, LANGUAGES, body, numbered

EVERY_KIND = [*LANGUAGES, "command"]


def write_together(world, count_of):
    """Sixteen writers, four of each kind, open the store at one moment and report."""
    kinds = {f"{kind}-{n}": kind for kind in EVERY_KIND for n in range(4)}
    barrier = Barrier(len(kinds))

    def with_the_command(key, reports):
        for turn, (_, text, _) in enumerate(reports):
            # It reads its input before it opens the store.
            process = world.start(COMMAND, "report", "--file", "-", "--key", key)
            if turn == 0:
                barrier.wait()
            process.finish(text)

    def write(key):
        reports = list(numbered(key, range(count_of[kinds[key]])))
        if kinds[key] == "command":
            return with_the_command(key, reports)
        driver = world.driver(kinds[key])
        driver.call("at", 0)
        barrier.wait()
        driver.flood([world.opening(), *reports])
        for _ in range(1 + len(reports)):
            driver.result()

    with ThreadPoolExecutor(len(kinds)) as pool:
        list(pool.map(write, kinds))
    return {key: count_of[kind] for key, kind in kinds.items()}


def test_sixteen_writers_and_every_watcher_sees_one_order(world):
    watchers = [world.watcher(kind) for kind in EVERY_KIND]
    count_of = {"c": 200, "python": 200, "node": 200, "command": 25}
    total = 4 * sum(count_of.values())
    with ThreadPoolExecutor(len(watchers)) as pool:
        reading = pool.map(lambda watcher: watcher.changes(total), watchers)
        sent = write_together(world, count_of)
        first, *others = reading
    assert all(other == first for other in others)

    tasks = [change["data"]["task"].split() for change in first]
    for key, count in sent.items():
        assert [int(n) for sender, n in tasks if sender == key] == list(range(count))
    events = Counter(change["event"] for change in first)
    assert events == {"session.started": 16, "session.updated": total - 16}
    assert watchers[0].call("cursor") == first[-1]["cursor"]
    world.assert_intact()


@pytest.mark.parametrize("attempt", range(5))
def test_sixteen_race_to_create_the_store(world, attempt):
    sent = write_together(world, dict.fromkeys(EVERY_KIND, 2))
    table = world.table("c")
    assert {key: entry["revision"] for key, entry in table.entries().items()} == sent
    assert world.sql("SELECT count(*), max(seq) FROM journal") == [(32, 32)]
    assert {each["binding"] for each in table.call("status")["reporters"]} == {*LANGUAGES, "cli"}
    assert world.store.stat().st_mode & 0o777 == 0o700
    assert {file.stat().st_mode & 0o777 for file in world.store.iterdir()} == {0o600}
    world.assert_intact()


def test_eight_watchers_put_each_stale_in_the_journal_once(world):
    watchers = [world.watcher(kind) for kind in EVERY_KIND * 2]
    writer = world.table("c", stale_ms=500)
    with ThreadPoolExecutor(len(watchers)) as pool:
        reading = pool.map(lambda watcher: watcher.changes(40), watchers)
        refs = [writer.call("report", body(), n)["record"]["session"] for n in range(20)]
        # Only the watchers are left to notice the deadlines.
        writer.finish()
        first, *others = reading
    assert all(other == first for other in others)
    stale = [change["data"]["session"] for change in first if change["event"] == "session.stale"]
    assert sorted(stale) == sorted(refs)
    assert world.sql("SELECT count(*) FROM journal WHERE event = 'session.stale'") == [(20,)]
