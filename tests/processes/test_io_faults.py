"""Each I/O call of a shared report fails in turn."""

import errno
import itertools
import os
import shutil
import time

import pytest
from holders import locked
from hooking import inbox, journal, journalled, key, states, turn
from presence import Presence
from world import body, failed

FULL = pytest.mark.full
# No two processes are at work at once, so this is spent only on a fault or on a lock left behind.
BUSY_MS = 50


class Trial:
    """A new store, so that the report makes the same calls each time, and what it must hold."""

    def __init__(self, world, victim):
        self.world, self.now = world, int(time.time() * 1000)
        self.tasks, self.hooked = {}, []
        shutil.rmtree(world.store, ignore_errors=True)
        victim.call("at", self.now)
        victim.call(*world.opening("clock", BUSY_MS))
        assert not failed(self.report(victim, "old", "before"))

    def report(self, table, name, task):
        table.send("report", body(task=task), name)
        answer = table.answer()
        if not failed(answer):
            self.tasks.setdefault(name, []).append(task)
        return answer

    def defer_hooks(self, hooks):
        world, steps = self.world, turn(0)
        table = Presence.open(store=world.store, busy_timeout_ms=1, clock=lambda: self.now)
        with table, locked(world):
            for event, _ in steps:
                table.hook("claude-code", hooks.payload("a", event), pid=os.getpid())
        assert len(inbox(world)) == len(steps)
        # The names decide the order of a listing, and so the number of calls.
        for number, file in enumerate(inbox(world), 1):
            file.rename(file.with_name(f"{number:020}-{number:016x}"))
        self.hooked = states(steps)

    def check(self, context):
        """From a new process, which must be able to write too."""
        world = self.world
        witness = world.table("c", now=self.now, busy_ms=BUSY_MS)
        entries = witness.entries()
        assert entries.pop(key("a"), {"revision": 0})["revision"] == len(self.hooked), context
        found = {name: (it["record"]["task"], it["revision"]) for name, it in entries.items()}
        assert found == {name: (it[-1], len(it)) for name, it in self.tasks.items()}, context
        answer = self.report(witness, "witness", "seen")
        assert not failed(answer), f"{context}, and then {answer}"
        assert witness.warnings().keys() <= {"doorbell_failed"}, context
        witness.finish()

        written = journal(world)
        assert written.pop(key("a"), []) == journalled(self.hooked), context
        assert written == {name: [("working",)] * len(it) for name, it in self.tasks.items()}
        assert list(world.store.glob("damaged-*")) == [] == inbox(world), context
        assert world.sql("PRAGMA integrity_check") == [("ok",)], context


@pytest.mark.parametrize("work", ["new session", "update", "inbox first"])
@pytest.mark.parametrize(
    ("error", "persistent"),
    [
        pytest.param(errno.EIO, False, id="EIO once"),
        pytest.param(errno.EIO, True, id="EIO from then on", marks=FULL),
        pytest.param(errno.ENOSPC, False, id="ENOSPC once", marks=FULL),
        pytest.param(errno.ENOSPC, True, id="ENOSPC from then on", marks=FULL),
    ],
)
def test_a_report_happens_once_or_not_at_all(world, hooks, faults, work, error, persistent):
    victim, calls, refusals = faults.driver(), [], 0
    for step in itertools.count(1):
        trial = Trial(world, victim)
        if work == "inbox first":
            trial.defer_hooks(hooks)
        with faults.at(step, error, persistent=persistent) as plan:
            answer = trial.report(victim, "new" if work == "new session" else "old", "during")
        call, is_past_the_last = plan.first_failed.decode(), plan.seen < step
        context = f"call {step} ({call}) gave {answer.get('error', 'a record')}"
        trial.check(context)
        assert not failed(trial.report(victim, "old", "after")), context
        trial.check(context)
        if failed(answer):
            refusals += 1
            assert answer["error"]["code"] in ("store_unavailable", "store_busy"), context
        if is_past_the_last:
            assert not failed(answer), context
            break
        calls.append(call)

    assert len(calls) >= 30 and calls[-1].endswith("doorbell"), calls
    names = {call.split()[0] for call in calls}
    assert names >= {"open64", "statx", "flock", "fcntl64", "pread64", "pwrite64", "ftruncate64"}
    assert work != "inbox first" or names >= {"readdir64", "read", "unlink", "rmdir"}
    assert refusals >= 20 or not persistent
