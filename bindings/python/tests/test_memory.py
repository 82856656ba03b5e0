import gc
import os
import weakref

import pytest
from presence import Presence
from support import START_MS, command, report, run

ROUNDS = int(os.environ.get("PRESENCE_LEAK_ROUNDS", "3000"))


class Host:
    """Owns a table whose callbacks lead back to it."""

    def __init__(self, keep):
        self.kept = keep(Presence(clock=self.clock, mint=self.mint))

    def clock(self):
        return START_MS

    def mint(self):
        return "ref"


@pytest.mark.parametrize("keep", [lambda table: table, Presence.watch, Presence.session])
def test_a_cycle_through_the_callbacks_is_collected(keep):
    host = weakref.ref(Host(keep))
    gc.collect()
    assert host() is None


def test_a_session_and_a_watcher_keep_their_table_whole():
    me, watcher = Host(Presence.session).kept, Host(Presence.watch).kept
    gc.collect()
    assert me.update(task="still here")["session"] == "ref"
    assert watcher.poll()["event"] == "server.hello"


def test_collecting_a_session_does_not_end_it(table):
    ref = table.session().ref
    gc.collect()
    assert table.get(ref)["status"] == "working"


def test_dropped_handles_close_their_descriptors():
    def use():
        table = Presence.open()
        table.report(report())
        table.watch().poll(0.001)

    use()
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        use()
    assert len(os.listdir("/proc/self/fd")) <= before


def test_calls_leak_nothing():
    """Ten calls a round: PRESENCE_LEAK_ROUNDS=100000 makes a million."""
    source = """
        import gc, json, resource

        table = Presence(clock=lambda: 1_000, mint=lambda: "ref")
        watcher, text = table.watch(), json.dumps(BODY)
        bad = {**BODY, "task": "\\ud83d", "spell": 7}

        def measure(rounds):
            for _ in range(rounds):
                table.report(BODY, key="k"), table.report(text, key="k")
                table.get("ref"), table.entries(), table.end_session(key="k")
                watcher.poll(), watcher.poll(), watcher.poll(), table.watch()
                try:
                    table.report(bad)
                except PresenceError:
                    pass
            gc.collect()
            held = sum(map(sys.getrefcount, [BODY, BODY["task"], text, table, "status", None]))
            with open("/proc/self/statm") as statm:
                resident = int(statm.read().split()[1]) * resource.getpagesize()
            return sys.getallocatedblocks(), held, resident // 1024

        before = measure(3000)  # Enough to fill the journal.
        print(*(late - early for early, late in zip(before, measure(int(sys.argv[1])))))
    """
    blocks, references, kilobytes = map(int, run(command(source, ROUNDS), 900).stdout.split())
    assert abs(blocks) < 200 and abs(references) < 200 and kilobytes < 256
