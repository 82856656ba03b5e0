"""Forks children that report through the parent's handle, while a thread reports too."""

import json
import multiprocessing
import sys
import threading

from presence import Presence

body, children, reports = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
table = Presence.open(busy_timeout_ms=60_000)
stop = threading.Event()
sent = {f"child-{n}": reports for n in range(children)} | {"thread": 0}


def keep_reporting():
    while not stop.wait(0.0005):
        table.report(body, key="thread")
        sent["thread"] += 1


def child(key, session):
    for _ in range(reports):
        table.report(body, key=key)
    session.end()
    table.close()


with table.session(key="parent", heartbeat=False) as me, table.watch() as watcher:
    thread = threading.Thread(target=keep_reporting)
    thread.start()
    table.wait("working", key="thread")
    fork = multiprocessing.get_context("fork")
    forked = [fork.Process(target=child, args=(f"child-{n}", me)) for n in range(children)]
    for process in forked:
        process.start()
    stop.set()
    for process in forked:
        process.join()
    thread.join()
    assert [process.exitcode for process in forked] == [0] * children
    assert table.get(me.ref) is not None, "a child ended the parent's session"
    assert watcher.poll()["event"] == "server.hello"
print(json.dumps(sent))
