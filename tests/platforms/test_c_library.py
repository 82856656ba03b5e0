"""The C library, through the programs that `bindings.py compile` leaves."""

import re
import shutil
import sys

import pytest
from c_support import ROOT, run

BUILT = ROOT / "build/bindings/c"
SOURCE = "".join((ROOT / f"tests/c/cases/{it}.c").read_text("utf-8") for it in ("calls", "typed"))
CASES = re.findall(r"^TEST\((\w+)\)", SOURCE, re.MULTILINE)
WITH_GIT = "discovery_and_drift_read_a_real_checkout"


def run_in(world, *command):
    env = {name: value for name, value in world.env.items() if name != "ARCANE_PRESENCE_STORE"}
    return run(*command, cwd=world.home, env=env, input="")


@pytest.mark.parametrize("table", ["private", "shared"])
@pytest.mark.parametrize("name", CASES)
def test_case(world, name, table):
    if name == WITH_GIT and sys.platform == "win32" and not shutil.which("git"):
        pytest.skip("needs git")
    assert run_in(world, BUILT / "cases.exe", name, table) == ""


def test_the_demo_tells_a_whole_life(world):
    events = re.findall(r"^session\.(\w+)", run_in(world, BUILT / "demo.exe"), re.MULTILINE)
    assert events == ["started", "needs_you", "stale", "resumed", "ended"]


UNLOAD = """
import _ctypes, ctypes, sys, time

library = ctypes.CDLL(sys.argv[1])
table, session = ctypes.c_void_p(), ctypes.c_void_p()
assert library.presence_new(None, ctypes.byref(table), None) == 0
assert library.presence_session(table, None, None, ctypes.byref(session), None) == 0
version = ctypes.cast(library.presence_version, ctypes.c_void_p).value
library.presence_session_free(session), library.presence_free(table)
(_ctypes.FreeLibrary if sys.platform == "win32" else _ctypes.dlclose)(library._handle)
time.sleep(0.2)
print(ctypes.CFUNCTYPE(ctypes.c_char_p)(version)().decode())
"""


def test_it_stays_loaded_once_it_has_started_a_thread(world):
    """A heartbeat's thread outlives its session for a moment, and must still find its code."""
    [library] = (it for it in BUILT.iterdir() if it.suffix in (".dll", ".dylib", ".so"))
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", run_in(world, sys.executable, "-c", UNLOAD, library))
