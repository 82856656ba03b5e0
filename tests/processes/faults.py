"""C drivers whose I/O calls fail on demand, through programs/faults.c."""

import contextlib
import ctypes
import mmap

from world import Driver

FOR_EVER = 1 << 62
KILL = 0


class Plan(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int64) for name in ["first", "last", "error", "seen"]),
        ("first_failed", ctypes.c_char * 64),
    ]


class Faults:
    """One plan for all of its drivers, so only one of them may be at work at a time."""

    def __init__(self, world, library):
        self.world = world
        file = world.home / "plan"
        file.write_bytes(bytes(Plan()))
        with file.open("r+b") as opened:
            self.plan = Plan.from_buffer(mmap.mmap(opened.fileno(), 0))
        self.settings = [
            f"LD_PRELOAD={library}",
            f"FAULTS_PLAN={file}",
            f"FAULTS_FOLDER={world.home}/",
        ]

    def driver(self):
        return self.world.start("env", *self.settings, *self.world.drivers["c"], kind=Driver)

    @contextlib.contextmanager
    def at(self, step, error, *, persistent=False):
        """Counts calls from 1, and makes the one at `step` fail, or all from there on."""
        plan = self.plan
        plan.first, plan.last = step, FOR_EVER if persistent else step
        plan.error, plan.seen, plan.first_failed = error, 0, b""
        yield plan
        plan.first = FOR_EVER

    def counting(self):
        return self.at(FOR_EVER, KILL)
