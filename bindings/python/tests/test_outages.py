"""A moment without descriptors, each in a process of its own."""

import textwrap

from support import PATIENCE, command, run
from systems import on_linux

pytestmark = on_linux("limit on descriptors")

PRELUDE = f"""
import contextlib, queue, resource, threading
PATIENCE = {PATIENCE // 2}

@contextlib.contextmanager
def no_descriptors():
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    # `poll` refuses to watch more descriptors than the limit, and number 0 is taken.
    resource.setrlimit(resource.RLIMIT_NOFILE, (1, usual[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)
"""


def output(source):
    return run(command(PRELUDE + textwrap.dedent(source))).stdout


def test_subscribe_reports_each_outage_once_and_misses_nothing():
    source = """
        heard, failures, reads, go = queue.Queue(), queue.Queue(), queue.Queue(), queue.Queue()
        threading.excepthook = lambda hook: failures.put(hook.exc_value.code)
        store = os.environ["ARCANE_PRESENCE_STORE"]
        table = Presence.open(store=store, clock=lambda: reads.put(None) or 0)

        def listener(change):
            heard.put(change["data"].get("task"))
            go.get()

        stop = table.subscribe(listener)
        heard.get(timeout=PATIENCE)
        for task in "ab":
            table.report({**BODY, "task": task})
            with no_descriptors():
                go.put(None)
                print(failures.get(timeout=PATIENCE))
                for _ in range(reads.qsize() + 3):
                    reads.get(timeout=PATIENCE)
            print(heard.get(timeout=PATIENCE), failures.qsize())
        go.put(None)
        stop()
    """
    assert output(source) == "store_unavailable\na 0\nstore_unavailable\nb 0\n"


def test_async_for_needs_no_spare_descriptor():
    source = """
        import asyncio

        async def main():
            table = Presence()
            watcher = table.watch()
            await anext(watcher)
            assert watcher._descriptor() is not None
            asyncio.get_running_loop().call_later(0.05, table.report, BODY)
            with no_descriptors():
                print((await anext(watcher))["event"])

        asyncio.run(main())
    """
    assert output(source) == "session.started\n"


def test_wait_async_needs_no_spare_descriptor():
    source = """
        import asyncio

        async def main():
            table = Presence()
            await table.wait_async("working", key=table.session(heartbeat=False).key)
            asyncio.get_running_loop().call_later(0.1, table.report, {**BODY, "status": "idle"})
            with no_descriptors():
                print((await table.wait_async("idle"))["status"])

        asyncio.run(main())
    """
    assert output(source) == "idle\n"
