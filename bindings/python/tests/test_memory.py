import gc
import os
import weakref

import pytest
from presence import Presence
from support import PATIENCE, START_MS, command, eventually, report, run
from systems import on_linux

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


def held():
    """This process's threads and descriptors."""
    return {(kind, name) for kind in ("task", "fd") for name in os.listdir(f"/proc/self/{kind}")}


@on_linux("/proc")
def test_a_shared_session_beats_on_unreferenced_and_lets_go_when_it_ends():
    with Presence.open(busy_timeout_ms=PATIENCE * 1000) as table:
        gc.collect()
        before = held()
        ref = Presence.open(stale_after_ms=30).session().ref
        gc.collect()
        first = table.entries()[0]["revision"]
        eventually(lambda: table.entries()[0]["revision"] > first + 2)
        table.end_session(session=ref)
        eventually(lambda: held() <= before)


@on_linux("/proc")
def test_a_private_table_that_nobody_can_read_stops_its_heartbeats():
    before = held()
    Presence().session()
    eventually(lambda: held() <= before)


@on_linux("/proc")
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


# This asks the allocators what is in use, because resident memory also grows as code is paged in.
MEASURE = """
    import ctypes, gc, json

    class Heap(ctypes.Structure):
        names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
        _fields_ = [(name, ctypes.c_int) for name in names.split()]

    libc = ctypes.CDLL(None)
    libc.mallinfo.restype = Heap
    table = Presence(clock=lambda: 1_000, mint=lambda: "ref")
    watcher, text = table.watch(), json.dumps(BODY)
    bad = {**BODY, "task": "\\ud83d", "spell": 7}
    keep = ctypes.pythonapi.Py_IncRef
    leak = eval(f"lambda: {sys.argv[2]}")

    def measure(rounds):
        for _ in range(rounds):
            table.report(BODY, key="k"), table.report(text, key="k")
            table.get("ref"), table.entries(), table.end_session(key="k")
            watcher.poll(), watcher.poll(), watcher.poll(), table.watch()
            try:
                table.report(bad)
            except PresenceError:
                pass
            leak()
        gc.collect()
        sys._clear_type_cache()  # It keeps up to 4,096 attribute names, chosen by their addresses.
        held = sum(map(sys.getrefcount, [BODY, BODY["task"], text, table, "status", None]))
        heap = libc.mallinfo()
        return sys.getallocatedblocks(), held, heap.uordblks + heap.hblkhd

    before = measure(3000)  # Enough to fill the journal.
    print(*(late - early for early, late in zip(before, measure(int(sys.argv[1])))))
"""
ALLOWED = {"objects": 50, "references": 50, "bytes": 32_000}


def excess(rounds, leak="None"):
    """The measures that moved by more than is allowed, with `leak` evaluated in each round."""
    moved = map(int, run(command(MEASURE, rounds, leak), 900).stdout.split())
    return {name: by for name, by in zip(ALLOWED, moved, strict=True) if abs(by) >= ALLOWED[name]}


@on_linux("mallinfo")
def test_calls_leak_nothing():
    """Ten calls a round: PRESENCE_LEAK_ROUNDS=100000 makes a million."""
    assert excess(ROUNDS) == {}


@on_linux("mallinfo")
@pytest.mark.parametrize(
    ("measure", "leak"),
    [
        ("objects", "keep(ctypes.py_object(object()))"),
        ("references", "keep(ctypes.py_object(BODY))"),
        ("bytes", "libc.malloc(1)"),
    ],
)
def test_the_smallest_leak_in_each_round_is_noticed(measure, leak):
    assert measure in excess(3000, leak)
