"""Forks a child that closes every descriptor, as a daemon does, and opens logs in their place."""

import os
import sys

from presence import Presence

body, first_call, logs = sys.argv[1], sys.argv[2], sys.argv[3:]
table = Presence.open()
table.report(body, key="parent")
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
    table.report(body, key="parent")
    sys.exit()

inherited = max(map(int, os.listdir("/proc/self/fd")))
os.closerange(3, inherited + 1)
descriptors = [os.open(log, os.O_WRONLY | os.O_CREAT) for log in logs]
assert max(descriptors) >= inherited
if first_call == "close":
    table.close()
    table = Presence.open()
table.report(body, key="child")
for descriptor in descriptors:
    os.write(descriptor, b"a line\n")
table.close()
for descriptor in descriptors:
    os.write(descriptor, b"another\n")
