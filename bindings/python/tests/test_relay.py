"""asyncio without a descriptor, as on Windows. Elsewhere these tests hide the descriptor."""

import asyncio
import gc
import threading
import weakref

import pytest
from presence import Presence, Watcher, _waits
from support import arun, command, eventually, report, run


@pytest.fixture(autouse=True, scope="module")
def no_descriptors():
    class Hidden:
        def __init__(self, waits):
            self.waits = waits

        def descriptor(self):
            return None

        def __getattr__(self, name):
            return getattr(self.waits, name)

    group = _waits._Group
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Watcher, "_descriptor", lambda _: None)
        patch.setattr(_waits, "_Group", lambda loop, waits: group(loop, Hidden(waits)))
        yield


def relays():
    return [thread for thread in threading.enumerate() if thread.name == "presence-wake"]


@pytest.fixture(autouse=True)
def no_thread_stays():
    eventually(lambda: not relays())
    yield
    eventually(lambda: not relays())


@pytest.fixture(params=["async for", "wait_async"])
def waiting(request):
    """Gives a coroutine that ends with a table's next report."""
    if request.param == "async for":
        return lambda table: anext(table.watch(table.cursor()))
    return lambda table: table.wait_async("working")


async def asleep(*coroutines):
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    while not relays():
        await asyncio.sleep(0.005)
    return tasks


def test_a_table_is_read_only_when_it_has_changed(waiting):
    async def main():
        [task] = await asleep(waiting(table))
        reads.clear()
        await asyncio.sleep(0.5)
        # One for the wake-up that a new signal begins with.
        assert len(reads) <= 1
        table.report(report())
        await task

    reads = []
    table = Presence(clock=lambda: reads.append(None) or 0)
    arun(main())


def test_cancelling_ends_the_thread(table, waiting):
    async def main():
        [task] = await asleep(waiting(table))
        task.cancel()
        await asyncio.wait([task])
        while relays():
            await asyncio.sleep(0.005)

    arun(main())


def test_hundreds_of_waits_share_one_thread():
    async def main():
        tasks = await asleep(*(table.wait_async("working") for _ in range(200)))
        while len(relays()) != 1:
            await asyncio.sleep(0.005)
        table.report(report())
        assert len(await asyncio.gather(*tasks)) == 200

    table = Presence()
    arun(main())


def test_a_loop_that_is_closed_under_a_wait_lets_go_of_its_table(waiting):
    table, loop = Presence(), asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    loop.run_until_complete(asleep(waiting(table)))
    loop.close()
    gone = weakref.ref(table)
    del table, loop

    def collected():
        gc.collect()
        return gone() is None

    eventually(collected)


def test_exit_is_clean_while_a_thread_waits():
    source = """
        import asyncio
        from presence import Watcher

        Watcher._descriptor = lambda _: None
        table, loop = Presence.open(), asyncio.new_event_loop()
        loop.set_exception_handler(lambda *_: None)
        task = loop.create_task(anext(table.watch(table.cursor())))
        loop.run_until_complete(asyncio.sleep(0.05))
    """
    assert run(command(source)).stderr == ""
