import asyncio
import contextlib
import gc
import os
import subprocess
import time
import weakref

import pytest
from presence import Presence, PresenceError, WaitTimeoutError
from support import PATIENCE, Clock, arun, command, idle_child, raises, report, run
from systems import WINE, needs_speed, on_linux, on_unix


async def begun(*waits):
    """Tasks whose waits have begun, and have had time to fall asleep."""
    tasks = [asyncio.create_task(wait) for wait in waits]
    await asyncio.sleep(0.02)
    return tasks


def held(kind):
    return set(os.listdir(f"/proc/self/{kind}"))


def test_it_takes_the_arguments_of_wait(table, repository):
    async def main(me):
        for target in ({}, {"session": me.ref}, {"key": "k"}, {"checkout": repository}):
            assert (await table.wait_async("working", timeout=0, **target))["session"] == me.ref
        before = table.cursor()
        for timeout in (0, 0.05):
            with pytest.raises(WaitTimeoutError):
                await table.wait_async("working", after=before, timeout=timeout)
        me.update("blocked"), me.update("idle")
        assert (await table.wait_async("blocked", after=before))["status"] == "blocked"
        with raises("session_gone"):
            await table.wait_async("idle", session="unknown")

    with table.session(repository, key="k") as me:
        arun(main(me))


def test_each_wait_counts_only_what_follows_its_own_start(table):
    async def main(me):
        [early] = await begun(table.wait_async("blocked"))
        late = asyncio.create_task(table.wait_async("blocked"))
        me.update("blocked", task="first"), me.update("idle")
        assert (await early)["task"] == "first"
        me.update("blocked", task="second"), me.update("idle")
        assert (await late)["task"] == "second"

    arun(main(table.session()))


def test_waits_end_each_in_its_own_way(table):
    async def main(good, bad):
        tasks = await begun(
            table.wait_async("succeeded", session=good.ref),
            table.wait_async("failed", key=bad.key),
            table.wait_async("succeeded", session=bad.ref),
            table.wait_async("idle", key="never", timeout=0.05),
            table.wait_async("idle", key="never"),
        )
        good.end(), bad.end("failed")
        await asyncio.wait(tasks[:4])
        assert (await table.wait_async("failed", session=bad.ref))["session"] == bad.ref
        table.close()
        ends = await asyncio.gather(*tasks, return_exceptions=True)
        return [it.code if isinstance(it, PresenceError) else it["session"] for it in ends]

    good, bad = table.session(), table.session()
    assert arun(main(good, bad)) == [good.ref, bad.ref, "session_gone", "timeout", "closed"]


@pytest.mark.parametrize("owner_speaks", [True, False])
def test_a_childs_death_is_a_failure_unless_its_owner_says_otherwise(table, owner_speaks):
    async def main():
        with idle_child() as child:
            row = table.session(pid=child.pid)
            failed, succeeded = await begun(
                *(table.wait_async(state, session=row.ref) for state in ("failed", "succeeded"))
            )
        if owner_speaks:
            assert table.entries() == []
            await asyncio.sleep(0.05)
            row.end()
        right, wrong = (succeeded, failed) if owner_speaks else (failed, succeeded)
        assert (await right)["session"] == row.ref
        with raises("session_gone"):
            await wrong

    arun(main())


def test_it_sees_the_injected_clock_move_and_fail(make_table):
    async def main():
        [stale] = await begun(table.wait_async("stale"))
        clock.now += 100_000
        assert (await stale)["stale"]
        [never] = await begun(table.wait_async("idle"))
        clock.now = None
        with raises("invalid_argument", "clock"):
            await never

    clock = Clock()
    table = make_table(clock=clock)
    table.report(report())
    arun(main())


def test_hundreds_hear_another_process():
    count = 100 if WINE else 500

    async def main():
        tasks = await begun(*(table.wait_async("working", key=str(n)) for n in range(count)))
        source = """
            table = Presence.open()
            for n in map(str, range(int(sys.argv[1]))):
                table.report({**BODY, "task": n}, key=n)
        """
        with subprocess.Popen(command(source, count)):
            records = await asyncio.gather(*tasks)
        assert [record["task"] for record in records] == [str(n) for n in range(count)]

    with Presence.open() as table:
        arun(main())


@on_linux("/proc")
def test_hundreds_share_one_descriptor_and_no_thread():
    async def main():
        threads, descriptors = held("task"), held("fd")
        tasks = await begun(*(table.wait_async("working") for _ in range(500)))
        assert held("task") <= threads and len(held("fd")) <= len(descriptors) + 4
        table.report(report())
        await asyncio.gather(*tasks)
        assert len(held("fd")) <= len(descriptors)

    with Presence.open() as table:
        table.entries()
        arun(main())


def test_a_long_wait_keeps_up_with_a_journal_that_moves_on():
    async def main(table):
        me = table.session()
        [done] = await begun(table.wait_async("done", session=me.ref))
        for n in range(5000):
            table.report(body)
            if n % 500 == 0:
                await asyncio.sleep(0.001)
        me.end()
        assert (await done)["session"] == me.ref

    body = report()
    arun(main(Presence()))


@pytest.mark.parametrize("counted", [False, pytest.param(True, marks=on_linux("/proc"))])
def test_cancelling_at_any_step_ends_it_at_once_and_leaves_nothing(table, counted):
    async def main():
        descriptors, kept = counted and held("fd"), []
        for turns in range(8):
            task = asyncio.create_task(table.wait_async("idle"))
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.sleep(0)
            assert task.cancelled()
            if counted:
                assert len(held("fd")) <= len(descriptors)
            kept.append(task)
        cancelled, other = await begun(table.wait_async("idle"), table.wait_async("idle"))
        cancelled.cancel()
        table.report(report(status="idle"))
        assert (await other)["status"] == "idle"

    table.entries()
    arun(main())


@contextlib.contextmanager
def stopped_writer(store, in_a_commit):
    """Holds the store's lock, and in a commit SQLite's too, so that nothing can be read."""
    source = """
        import locking, sqlite3
        lock, database = locking.locked(sys.argv[1]), sqlite3.connect(sys.argv[1] + "/presence.db")
        database.execute(sys.argv[2])
        print(flush=True)
        sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    statement = "BEGIN EXCLUSIVE" if in_a_commit else "BEGIN"
    with subprocess.Popen(command(source, store, statement), **pipes) as writer:
        assert writer.stdout.readline()
        yield


def test_history_is_read_behind_a_stopped_writer(tmp_path):
    with Presence.open(busy_timeout_ms=10_000) as table:
        ref = table.session().end("failed")["session"]
        with stopped_writer(tmp_path / "store", in_a_commit=False):
            assert arun(table.wait_async("failed", session=ref, timeout=1))["session"] == ref


@needs_speed
def test_a_locked_store_does_not_hold_up_the_loop(tmp_path):
    async def main():
        with stopped_writer(tmp_path / "store", in_a_commit=True):
            start = time.monotonic()
            tasks = await begun(*(table.wait_async("working") for _ in range(200)))
            for _ in range(10):
                await asyncio.sleep(0.02)
            # If each stayed even 20 ms for the lock, this would be 4 s.
            assert time.monotonic() - start < 2.5
            with raises("store_busy"):
                await table.wait_async("working", timeout=0)
            assert not any(task.done() for task in tasks)
        assert {it["status"] for it in await asyncio.gather(*tasks)} == {"working"}

    with Presence.open(busy_timeout_ms=PATIENCE * 1000) as table:
        table.report(report())
        arun(main())


@on_unix("descriptors")
def test_an_abandoned_loop_lets_go_of_its_table():
    table, loop = Presence(), asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    loop.run_until_complete(begun(table.wait_async("idle")))
    loop.close()
    gone = weakref.ref(table)
    del table, loop
    gc.collect()
    assert gone() is None


@on_unix("fork")
def test_a_forked_child_leaves_the_parents_wait_alone():
    source = """
        import asyncio

        async def main():
            table = Presence.open()
            wait = asyncio.create_task(table.wait_async("working"))
            await asyncio.sleep(0.02)
            if os.fork() == 0:
                wait.get_coro().close()
                os._exit(0)
            assert os.wait()[1] == 0
            table.report(BODY)
            print((await wait)["status"])

        asyncio.run(main())
    """
    assert run(command(source)).stdout == "working\n"
