"""The processes that a test started, even those that detached themselves."""

import ctypes
import os
import signal
from contextlib import suppress
from pathlib import Path

from support import until

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def descendants():
    """The arguments of each one that still runs, by its pid."""
    children = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
            children.setdefault(int(parent), []).append((int(pid), state))
    found, parents = {}, [os.getpid()]
    while parents:
        for pid, state in children.get(parents.pop(), []):
            parents.append(pid)
            with suppress(OSError):
                if state != "Z":
                    found[pid] = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    return found


def mirrors():
    return {pid for pid, words in descendants().items() if "mirror" in words}


def end_all():
    def none_left():
        for pid in descendants():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return True

    until(none_left)
