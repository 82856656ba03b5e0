import asyncio
import os
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from presence import Presence, WaitTimeoutError, Watcher
from support import PATIENCE, Clock, arun, command, drain, raises, report, run
from systems import on_linux

NEED = {"action": "Approve", "reason": None}


def test_poll_gives_a_hello_then_changes_then_none(table):
    with table.watch() as watcher:
        ref = table.report(report(needs_you=[NEED]))["record"]["session"]
        table.end_session(session=ref)
        hello, started, ended = drain(watcher)
        assert watcher.poll(0.01) is None
    assert (hello["event"], hello["data"]["sessions"]) == ("server.hello", [])
    assert (started["new_needs"], ended["cause"]) == ([{"session": ref, **NEED}], "end")
    assert drain(table.watch(started["cursor"])) == [ended]
    with raises("closed"):
        watcher.poll()


@pytest.mark.parametrize("closed", ["watcher", "table"])
def test_for_blocks_until_closed(table, closed):
    watcher, seen = table.watch(table.cursor()), queue.Queue()
    with ThreadPoolExecutor(1) as pool:
        loop = pool.submit(lambda: [seen.put(change["event"]) for change in watcher])
        table.report(report())
        assert seen.get(timeout=PATIENCE) == "session.started"
        (watcher if closed == "watcher" else table).close()
        assert len(loop.result(PATIENCE)) == 1


@pytest.mark.parametrize("timeout", [None, float("inf"), 1e18, PATIENCE])
def test_a_blocked_poll_sees_the_injected_clock_move(make_table, timeout):
    clock = Clock()
    table = make_table(clock=clock)
    table.report(report())
    watcher = table.watch(table.cursor())
    threading.Timer(0.02, setattr, [clock, "now", clock.now + 100_000]).start()
    assert watcher.poll(timeout)["event"] == "session.stale"


def test_wait(table, repository):
    with table.session(repository, key="k") as me:
        for target in ({}, {"session": me.ref}, {"key": "k"}, {"checkout": repository}):
            assert table.wait({"idle", "working"}, timeout=0, **target)["session"] == me.ref
        before = table.cursor()
        with raises("timeout") as caught:
            table.wait("working", after=before, timeout=0.01)
        assert isinstance(caught.value, WaitTimeoutError) and isinstance(caught.value, TimeoutError)
        threading.Timer(0.02, me.update, kwargs={"needs": [NEED]}).start()
        assert table.wait("needs_you", after=before, timeout=PATIENCE)["needs_you"] == [NEED]
    with raises("session_gone"):
        table.wait("idle", session="unknown")


def test_closing_wakes_a_wait(table):
    threading.Timer(0.02, table.close).start()
    with raises("closed"):
        table.wait("idle", timeout=PATIENCE)


@pytest.mark.parametrize("descriptor", [True, False])
def test_async_for_wakes_and_ends(table, descriptor, monkeypatch):
    if not descriptor:
        monkeypatch.setattr(Watcher, "_descriptor", lambda _: None)

    async def main():
        loop, events = asyncio.get_running_loop(), []
        steps = iter([lambda: table.report(report()), table.close])
        async for change in table.watch():
            events.append(change["event"])
            loop.call_later(0.02, next(steps))
        return events

    assert arun(main()) == ["server.hello", "session.started"]


def test_async_for_hears_another_process_and_its_exit():
    async def main(watcher):
        child = asyncio.to_thread(run, command("me = Presence.open().session()"))
        _, changes = await asyncio.gather(child, take_two(watcher))
        return [(change["event"], change["cause"]) for change in changes]

    async def take_two(watcher):
        return [await anext(watcher), await anext(watcher)]

    with Presence.open() as table:
        heard = arun(main(table.watch(table.cursor())))
    assert heard == [("session.started", None), ("session.ended", "process_exit")]


def cancel_at_each_step(table, watcher):
    async def turns(count):
        for _ in range(count):
            await asyncio.sleep(0)

    async def main():
        seen, cancelled = [], 0
        for n in range(36):
            task = asyncio.ensure_future(anext(watcher))
            await turns(n // 6)
            table.report(report(task=str(n)))
            await turns(n % 6)
            cancelled += task.cancel()
            await asyncio.wait([task])
            seen.append(await anext(watcher) if task.cancelled() else task.result())
        assert 0 < cancelled < 36
        return [change["data"]["task"] for change in seen]

    return arun(main())


def test_cancelling_at_any_step_loses_nothing(table):
    assert cancel_at_each_step(table, table.watch(table.cursor())) == [str(n) for n in range(36)]


@on_linux("/proc")
def test_cancelling_at_any_step_leaves_no_descriptor(table):
    watcher = table.watch(table.cursor())
    watcher._descriptor()
    descriptors = len(os.listdir("/proc/self/fd"))
    cancel_at_each_step(table, watcher)
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_tasks_may_share_a_watcher(table):
    async def main():
        watcher = table.watch(table.cursor())
        tasks = [asyncio.ensure_future(anext(watcher)) for _ in range(3)]
        for n in range(3):
            await asyncio.sleep(0.01)
            table.report(report(task=str(n)))
        return sorted(change["data"]["task"] for change in await asyncio.gather(*tasks))

    assert arun(main()) == ["0", "1", "2"]


def test_subscribe_outlasts_an_exception_and_stops(table, monkeypatch):
    seen, failures = queue.Queue(), []
    monkeypatch.setattr(threading, "excepthook", lambda hook: failures.append(hook.exc_type))

    def listener(change):
        seen.put(change["event"])
        if change["event"] == "server.hello":
            raise KeyError

    threads = set(threading.enumerate())
    stop = table.subscribe(listener)
    table.report(report())
    assert [seen.get(timeout=PATIENCE) for _ in range(2)] == ["server.hello", "session.started"]
    stop()
    stop()
    assert failures == [KeyError]
    assert set(threading.enumerate()) <= threads


def test_a_subscriber_may_use_the_table_and_stop_itself(table):
    ended = queue.Queue()

    def listener(change):
        stop()
        ended.put(table.end_session(session=change["data"]["session"])["status"])

    stop = table.subscribe(listener, cursor=table.cursor())
    table.report(report())
    assert ended.get(timeout=PATIENCE) == "done"
