"""Ctrl-C, fork and exit, each in a process of its own."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from locking import locked
from presence import Presence
from support import PATIENCE, command, drain, raises, report, run
from systems import LINUX, WINDOWS, on_linux, on_unix


def let_it_block(child):
    if LINUX:
        while Path(f"/proc/{child.pid}/stat").read_text().rpartition(") ")[2][0] in "RD":
            time.sleep(0.01)
    else:
        time.sleep(0.3)


def interrupt(statement, before=lambda: None):
    """Sends SIGINT to a process that is blocked in `statement`, and returns what it then says."""
    source = f"""
        import asyncio, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        table = Presence.open(busy_timeout_ms=600_000)
        watcher = table.watch(table.cursor())

        async def follow():
            await anext(watcher)

        print("open", flush=True)
        input()
        if {WINDOWS}:
            # As the console does for Ctrl-C, this runs the handler on a thread of its own.
            threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            print("blocking", flush=True)
            {statement}
        except KeyboardInterrupt:
            print("interrupted")
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(source), **pipes) as child:
        try:
            assert child.stdout.readline() == "open\n"
            before()
            print(file=child.stdin, flush=True)
            assert child.stdout.readline() == "blocking\n"
            if not WINDOWS:
                let_it_block(child)
                child.send_signal(signal.SIGINT)
            return child.communicate(timeout=PATIENCE)[0]
        finally:
            child.kill()


@pytest.mark.parametrize(
    "statement",
    [
        "list(watcher)",
        "watcher.poll(None)",
        "table.wait('idle')",
        "asyncio.run(follow())",
        "list(table.alerts())",
        "asyncio.run(table.wait_async('idle'))",
    ],
)
def test_ctrl_c_interrupts_a_wait(statement):
    assert interrupt(statement) == "interrupted\n"


def test_an_interrupt_that_is_no_signal_ends_a_wait_too():
    source = """
        import _thread, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.2, _thread.interrupt_main).start()
            Presence().wait("idle")
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run(command(source)).stdout == "interrupted\n"


@pytest.fixture
def lock(tmp_path):
    """A function that takes the store's lock, until the test ends or calls its `release`."""
    Presence.open().close()
    with contextlib.ExitStack() as held:

        def lock():
            held.enter_context(locked(tmp_path / "store"))

        lock.release = held.close
        yield lock


@pytest.mark.parametrize(
    "statement",
    ["table.report(BODY)", "table.session()", "Presence.open(busy_timeout_ms=600_000).entries()"],
)
def test_ctrl_c_interrupts_a_wait_for_the_lock(lock, statement):
    assert interrupt(statement, before=lock) == "interrupted\n"
    lock.release()
    assert Presence.open().health()["sessions"] == 0


def test_a_signal_handler_may_use_the_table_that_it_interrupted(lock):
    source = """
        import locking, signal, threading
        table = Presence.open(busy_timeout_ms=600_000)
        me = table.session()
        held = locking.locked(os.environ["ARCANE_PRESENCE_STORE"])

        def leave(*_):
            held.close()
            print(me.end()["status"])
            sys.exit()

        signal.signal(signal.SIGTERM, leave)
        threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
        me.update(status="idle")
    """
    assert run(command(source)).stdout == "done\n"


def test_a_busy_store_fails_on_time(lock):
    with Presence.open(busy_timeout_ms=150) as table:
        lock()
        with raises("store_busy"):
            table.report(report())


@on_unix("fork")
@pytest.mark.parametrize("table", ["Presence()", "Presence.open()"])
def test_a_forked_child_leaves_the_parents_things_alone(table):
    source = f"""
        import queue
        table, heard = {table}, queue.Queue()
        watcher = table.watch(table.cursor())
        stop = table.subscribe(heard.put, cursor=table.cursor())
        with table.session() as me:
            if os.fork() == 0:
                try:
                    watcher.poll()
                except PresenceError as error:
                    print(error.code)
                stop()
                own = table.watch(table.cursor())
                table.report(BODY)
                print(own.poll(60)["event"])
                sys.exit()
            assert os.wait()[1] == 0
            print(me.update(status="idle")["status"], watcher.poll(60)["event"])
            while heard.get()["data"]["status"] != "idle":
                pass
    """
    assert run(command(source)).stdout == "closed\nsession.started\nidle session.started\n"


@on_unix("fork")
@pytest.mark.parametrize("waiting", ["watcher.poll(0.001)", "loop.run_until_complete(begin())"])
def test_a_daemon_keeps_the_files_that_took_an_inherited_watchers_numbers(waiting):
    source = f"""
        import asyncio, gc
        table, loop = Presence(), asyncio.new_event_loop()
        watcher = table.watch(table.cursor())
        step = anext(watcher)

        async def begin():
            step.send(None), step.send(None)

        {waiting}
        if os.fork() == 0:
            os.closerange(3, 64)
            logs = [os.open("log", os.O_WRONLY | os.O_CREAT) for _ in range(3, 64)]
            step.close(), watcher.close(), table.close()
            del step, watcher, table
            gc.collect()
            print(sum(os.fstat(log).st_size for log in logs), flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
        step.close()
    """
    assert run(command(source)).stdout == "0\n"


@on_unix("fork")
def test_multiprocessing_while_another_thread_reports():
    source = """
        import multiprocessing, threading
        shared, private = Presence.open(busy_timeout_ms=100_000), Presence()
        done = threading.Event()

        def keep_reporting():
            while not done.is_set():
                shared.report(BODY, key="parent"), private.report(BODY)

        def work(n):
            private.report(BODY)
            return shared.report(BODY, key=str(n))["created"]

        thread = threading.Thread(target=keep_reporting)
        thread.start()
        with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
            assert all(pool.map(work, range(30), chunksize=1))
        done.set()
        thread.join()
    """
    run(command(source))
    keys = {entry["key"] for entry in Presence.open().entries()}
    assert keys == {"parent", *map(str, range(30))}


def test_exit_is_clean_with_everything_still_live():
    source = """
        import threading, time
        table = Presence.open(stale_after_ms=30)
        ticking = Presence(clock=lambda: time.sleep(0.001) or 0)
        me, watcher = table.session(), table.watch()
        table.subscribe(lambda change: print(change["event"]))
        ticking.subscribe(print)

        def forever(call):
            while True:
                call()

        for call in (lambda: list(watcher), lambda: table.wait("blocked"), me.beat, ticking.health):
            threading.Thread(target=forever, args=[call], daemon=True).start()

        class SlowExit:
            # Gives each thread time to wake while the interpreter is shutting down.
            # By then `time.sleep` has stopped working on Windows.
            def __del__(self, lock=threading.Lock()):
                lock.acquire(), lock.acquire(timeout=0.3)

        sys.modules["slow_exit"] = SlowExit()
        time.sleep(0.05)
    """
    with Presence.open() as table:
        watcher = table.watch()
        assert run(command(source)).stderr == ""
        assert table.entries() == []
        assert drain(watcher)[-1]["cause"] == "process_exit"


@on_linux("/proc")
def test_the_thread_that_reads_git_blocks_signals(tmp_path, repository, monkeypatch):
    git = tmp_path / "bin/git"
    git.parent.mkdir()
    git.write_text(f"""#!/bin/sh
        until reader=$(grep -l presence-read /proc/$PPID/task/*/status); do :; done
        grep SigBlk "$reader" > '{tmp_path}/mask'
    """)
    git.chmod(0o700)
    monkeypatch.setenv("PATH", str(git.parent), prepend=os.pathsep)
    with Presence() as table, table.session(repository) as me:
        table.drift(me.ref)
    mask = int((tmp_path / "mask").read_text().split()[1], 16)
    unblocked = {number for number in signal.valid_signals() if not mask >> (number - 1) & 1}
    assert unblocked == {signal.SIGKILL, signal.SIGSTOP}


@on_linux("/proc")
def test_importing_is_light():
    source = "print(len(os.listdir('/proc/self/task')), 'asyncio' in sys.modules, os.listdir())"
    assert run(command(source)).stdout == "1 False []\n"
