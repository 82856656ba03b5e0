"""The wheel and libpresence.so in one process: each has its own SQLite, and they report at once."""

import ctypes
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

from presence import Presence

body, library, reports = sys.argv[1], ctypes.CDLL(sys.argv[2]), int(sys.argv[3])


class Str(ctypes.Structure):
    _fields_ = [("ptr", c_char_p), ("len", c_size_t)]


class Options(ctypes.Structure):
    """The front of presence_options, as an older header would have it."""

    _fields_ = [
        ("struct_size", c_size_t),
        ("store", Str),
        ("dialect_and_flags", c_uint32 * 2),
        ("ages", c_uint64 * 2),
        ("busy_timeout_ms", c_uint64),
    ]


class ReportOptions(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("key", Str)]


def text(string):
    return Str(string.encode(), len(string.encode()))


def through_c(key, times):
    table, options = c_void_p(), Options(ctypes.sizeof(Options), busy_timeout_ms=60_000)
    assert library.presence_open(byref(options), byref(table), None) == 0
    keyed = ReportOptions(ctypes.sizeof(ReportOptions), text(key))
    for _ in range(times):
        assert library.presence_report(table, text(body), byref(keyed), None, None) == 0
    library.presence_free(table)


def through_the_wheel(key, times):
    with Presence.open(busy_timeout_ms=60_000) as table:
        for _ in range(times):
            table.report(body, key=key)


def reopening(copy, key):
    """Closing any descriptor of a file drops all the process's POSIX locks on it."""
    for _ in range(reports):
        copy(key, 1)
        for name in ["presence.db", "lock"]:
            (Path(os.environ["ARCANE_PRESENCE_STORE"]) / name).open("rb").close()


with ThreadPoolExecutor(4) as pool:
    jobs = {
        "c": pool.submit(through_c, "c", reports),
        "wheel": pool.submit(through_the_wheel, "wheel", reports),
        "c-again": pool.submit(reopening, through_c, "c-again"),
        "wheel-again": pool.submit(reopening, through_the_wheel, "wheel-again"),
    }
    for job in jobs.values():
        job.result()
print(json.dumps(dict.fromkeys(jobs, reports)))
