"""Takes a store's lock, as a stopped writer would hold it."""

import os
import sys


def locked(store):
    """The lock's file. Closing it lets go."""
    file = open(os.path.join(store, "lock"))
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)
    return file
