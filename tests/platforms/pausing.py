"""Stops a child where it is, and lets it go on."""

import ctypes
import os
import signal
import sys


def pause(child):
    if sys.platform == "win32":
        assert ctypes.windll.ntdll.NtSuspendProcess(ctypes.c_void_p(child._handle)) == 0
    else:
        child.send_signal(signal.SIGSTOP)
        os.waitpid(child.pid, os.WUNTRACED)


def resume(child):
    if sys.platform == "win32":
        assert ctypes.windll.ntdll.NtResumeProcess(ctypes.c_void_p(child._handle)) == 0
    else:
        child.send_signal(signal.SIGCONT)
