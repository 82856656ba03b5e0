"""What a test needs of its system. On Linux none of these marks skips anything."""

import ctypes
import shutil
import sys

import pytest

LINUX, WINDOWS = sys.platform == "linux", sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
# Wine has none.
LACKS_GIT = WINDOWS and not shutil.which("git")

needs_git = pytest.mark.skipif(LACKS_GIT, reason="needs git")
needs_getppid = pytest.mark.skipif(WINE, reason="needs os.getppid, which aborts under Wine")
needs_speed = pytest.mark.skipif(WINE, reason="measures speed, which Wine does not show")


def on_linux(what):
    return pytest.mark.skipif(not LINUX, reason=f"needs Linux's {what}")


def on_unix(what):
    return pytest.mark.skipif(WINDOWS, reason=f"needs Unix's {what}")
