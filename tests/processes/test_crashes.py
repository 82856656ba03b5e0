"""Writers that are killed or stopped."""

import itertools
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from world import LANGUAGES, body, eventually, failed, numbered


@pytest.mark.full
def test_two_hundred_kills_lose_no_acknowledged_report(world):
    def victim(n):
        key, writer = f"victim-{n}", world.table(LANGUAGES[n % 3])
        writer.flood(numbered(key, itertools.count(1)))
        writer.result()
        time.sleep(random.Random(n).uniform(0, 0.02))
        writer.kill()
        answers = writer.remaining()
        assert not any(map(failed, answers))
        return key, 1 + len(answers)

    with ThreadPoolExecutor(4) as pool:
        acknowledged = dict(pool.map(victim, range(200)))

    world.assert_kept(world.table("c").entries(), acknowledged)
    world.assert_intact()


def test_a_creator_killed_at_any_moment_leaves_nothing_damaged(world):
    for n in range(60):
        shutil.rmtree(world.store, ignore_errors=True)
        creator = world.driver("c")
        creator.flood([world.opening(), *numbered("a", range(3))])
        eventually(world.store.exists)
        time.sleep(random.Random(n).uniform(0, 0.002))
        creator.kill()
        world.assert_intact()


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGCONT], ids=["killed", "continued"])
def test_a_stopped_lock_holder_makes_others_busy_until_it_is_gone(world, language, fate):
    others = [world.table(each, busy_ms=1000) for each in LANGUAGES]
    patient = world.table("c")
    watcher, holder = world.watcher("c"), world.table(language)
    go_on = True
    holder.flood(numbered("holder", itertools.takewhile(lambda _: go_on, itertools.count())))
    holder.result()
    world.stop_inside_a_write(holder)
    go_on = False

    # It asks first and outwaits the others, so each has waited by its own timeout.
    patient.send("report", body(), "patient")
    for other in others:
        start = time.monotonic()
        error = other.error("report", body(), "refused")
        assert time.monotonic() - start >= 1
        assert error["code"] == "store_busy" and str(world.store) in error["message"]
    refused = world.command("report", "--status", "idle", "--key", "refused")
    assert refused.returncode == 1 and "stayed locked" in refused.stderr
    # A poll does not fail, and gives only what was committed.
    assert all("holder" in change["data"]["task"] for change in watcher.drain())
    assert patient.lines.empty()

    os.kill(holder.pid, fate)
    assert patient.result()["created"]
    last = world.table("c")
    for n, other in enumerate(others):
        other.call("report", body(), n)
    ref = last.call("report", body(), "last")["record"]["session"]
    eventually(lambda: ref in str(watcher.change()["data"]))
    assert last.entries().keys() == {"holder", "0", "1", "2", "last", "patient"}
    world.assert_intact()
