"""Ways to keep a store locked."""

import contextlib
import fcntl
import itertools
import sys

from world import PROGRAMS, body


@contextlib.contextmanager
def locked(world, mode=fcntl.LOCK_EX):
    """Holds the store's own lock here, with no transaction under it."""
    with (world.store / "lock").open() as lock:
        fcntl.flock(lock, mode)
        yield


def can_lock(world, mode):
    with contextlib.suppress(BlockingIOError), locked(world, mode | fcntl.LOCK_NB):
        return True
    return False


@contextlib.contextmanager
def repeating(world, *call):
    """A process that is sent one call over and over, until the block ends."""
    process, go_on = world.table("c"), True
    process.flood(itertools.takewhile(lambda _: go_on, itertools.repeat(call)))
    process.result()
    yield process
    go_on = False


def stopped_writer(world):
    with repeating(world, "report", body(), "holder") as holder:
        world.stop_inside_a_write(holder)
    return holder


def stopped_reader(world):
    def shares_the_lock():
        return can_lock(world, fcntl.LOCK_SH) and not can_lock(world, fcntl.LOCK_EX)

    with repeating(world, "entries") as holder:
        holder.stop_where(shares_the_lock)
    return holder


def stopped_sqlite_client(world, kind="DEFERRED"):
    """It keeps out writers, and with the kind EXCLUSIVE readers too."""
    holder = world.start(sys.executable, PROGRAMS / "sqlite_client.py", world.database, kind)
    holder.answer()
    holder.stop_where(lambda: True)
    return holder


HOLDERS = {"exclusive": stopped_writer, "shared": stopped_reader, "sqlite3": stopped_sqlite_client}
