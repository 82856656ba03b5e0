"""tests/c/driver.c in Python."""

import json
import os
import sys

from presence import Presence, PresenceError


class Driver:
    now = minted = 0

    def mint(self):
        self.minted += 1
        return f"arcane:session:00000000-0000-7000-8000-{self.minted:012x}"

    def open(self, store="", dialect="", mode="", busy="", stale=""):
        self.table = Presence.open(
            store=store or None,
            dialect=dialect or "v1.18",
            clock=(lambda: self.now) if mode else None,
            mint=self.mint if mode == "script" else None,
            auto_sweep=mode != "script",
            busy_timeout_ms=int(busy or 2000),
            stale_after_ms=int(stale or 90_000),
        )

    def at(self, now, minted=""):
        self.now, self.minted = int(now), int(minted or self.minted)

    def report(self, body, key="", pid=""):
        return self.table.report(body, key=key or None, pid=int(pid) if pid else None)

    def watch(self, cursor=""):
        self.watcher = self.table.watch(cursor or None)

    def next(self, timeout):
        return self.watcher.poll(int(timeout) / 1000)

    def wait_done(self, ref, timeout):
        return self.table.wait("done", session=ref, timeout=int(timeout) / 1000)

    def setuid(self, uid):
        os.setuid(int(uid))

    def end(self, body):
        return self.table.end(body)

    def end_key(self, key):
        return self.table.end_session(key=key)

    def get(self, ref):
        return self.table.get(ref)

    def __getattr__(self, name):
        return lambda *_: getattr(vars(self)["table"], name)()


driver = Driver()
for line in sys.stdin.buffer:
    name, *words = line.decode().rstrip("\n").split("\t")
    try:
        answer = getattr(driver, name)(*words)
    except PresenceError as error:
        answer = error.to_dict()
    print(json.dumps(answer), flush=True)
