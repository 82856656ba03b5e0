"""The machine's own programs that the fleet's and the page's suites need."""

import os
import shutil
import subprocess
from contextlib import contextmanager


def program(name, package):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"this suite needs {name}: install {package}"
    return found


@contextmanager
def faketime_variables(*flags):
    """Those that preload libfaketime. Its wrapper removes their shared memory when it exits."""
    command = [program("faketime", "faketime"), *flags, "-f", "+0", "sh", "-c"]
    command += ['echo "$LD_PRELOAD"; echo "$FAKETIME_SHARED"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        yield {name: it.stdout.readline()[:-1] for name in ("LD_PRELOAD", "FAKETIME_SHARED")}
