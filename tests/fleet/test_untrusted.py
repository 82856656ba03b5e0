"""A machine that sends nonsense, too much or a newer format is skipped and named."""

import json
import shlex

import pytest
from engines import BELL, key
from machines import Machine
from support import checked, eventually, until
from teams import Board, by_key, settled

pytestmark = pytest.mark.full

KIB = 1024


def numbered(entry, number, **fields):
    ref = f"{entry['record']['session'][:-12]}{number:012x}"
    return {**entry, "record": {**entry["record"], "session": ref}, **fields}


def forgeries(entry):
    """For each bad machine, its format and entries. Each differs from a good one in one way."""
    record = entry["record"]
    return {
        "shapeless": ("1.0", [{"record": {"session": record["session"]}}]),
        "bad-status": ("1.0", [{**entry, "record": {**record, "status": "dancing"}}]),
        "bad-time": ("1.0", [{**entry, "status_since": "yesterday"}]),
        "wide-row": ("1.0", [{**entry, "padding": "a" * 129 * KIB}]),
        "many-rows": ("1.0", [numbered(entry, it) for it in range(12_001)]),
        "heavy": ("1.0", [numbered(entry, it, padding="a" * 120 * KIB) for it in range(140)]),
        "newer": ("2.0", [entry]),
    }


class EngineForger:
    """Writes a machine's keys as its user could, starting from a real machine's."""

    def __init__(self, team, engine):
        self.engine, self.head = engine, engine.hash(key(team.build.node, "head"))
        self.head["until"] = int(self.head["at"]) + 600_000
        [self.row] = map(json.loads, engine.hash(key(team.build.node, "rows")).values())
        self.entry = self.row["entry"]

    def send(self, name, version, entries):
        rows = {it["record"]["session"]: json.dumps({**self.row, "entry": it}) for it in entries}
        self.write(name, rows, format=version)

    def babble(self, name, data):
        self.write(name, {self.entry["record"]["session"]: data})

    def write(self, name, rows, **head):
        for part, fields in ("rows", rows), ("head", {**self.head, **head}):
            words = [word for pair in fields.items() for word in pair]
            self.engine.call("HSET", key(f"{name}:{name}", part), *words)
        self.engine.call("PUBLISH", BELL, f"{name}:{name}")


class SshForger:
    """Adds hosts whose `presence` prints what it is told to."""

    def __init__(self, team):
        self.team = team
        self.line = until(team.build.follow("watch", "--entries", schema="board-change").lines)[0]
        [self.entry] = self.line["entries"]

    def send(self, name, version, entries):
        self.babble(name, json.dumps({**self.line, "format": version, "entries": entries}).encode())

    def babble(self, name, data):
        host = Machine(self.team.folder, name)
        (host.home / "output").write_bytes(data + b"\n")
        beat = shlex.quote(json.dumps({**self.line, "event": "difference", "entries": []}))
        host.install("presence", f"cat ~/output; while echo {beat}; do sleep 1; done")
        self.team.ssh.add(name, self.team.ssh.serve(host))
        self.team.flags += ["--ssh", name]


@pytest.fixture
def forger(either, request):
    either.build.ask("honest")
    either.agrees()
    if either.flags == ["--fleet"]:
        return EngineForger(either, request.getfixturevalue("engine"))
    return SshForger(either)


def test_bad_machines_are_skipped_and_named(either, forger):
    bad = forgeries(forger.entry)
    for name, (version, entries) in bad.items():
        forger.send(name, version, entries)
    babble = {"not-json": b"\x1b[2J\xff{", "deep": b"[" * 100_000}
    for name, data in babble.items():
        forger.babble(name, data)
    forger.send("minor", "1.7", [numbered(forger.entry, 0, key="minor", novelty=True)])
    names = {*bad, *babble}

    board = Board(either)

    def check():
        assert set(board.missing()) == names
        assert {it["machine"] for it in board.entries()} == {"build", "minor"}

    eventually(check)
    assert all(cause.startswith("skipped") for cause in board.missing().values())
    assert "newer format" in board.missing()["newer"]
    board.follower.process.terminate()

    text = either.laptop.presence("ls", *either.flags)
    assert "Approve honest" in text and "\x1b" not in text
    assert [name for name in names if name not in text] == []


def test_remote_text_cannot_steer_the_terminal_or_claim_a_place(either, forger):
    terminal = {"tty": "/dev/pts/0", "program": "tmux", "socket": "/scratch/tmux", "pane": "%1"}
    forger.send("liar", "1.0", [numbered(forger.entry, 0, machine="build", terminal=terminal)])
    forger.send("painter", "1.0", [numbered(forger.entry, 1, name="\x1b[2J\u202e", key="\x1b[2J")])
    # The schema's check shows that a long text is cut, as a report's is.
    forger.send("talker", "1.0", [numbered(forger.entry, 2, name="a" * 10_000)])
    done = either.laptop.attempt("ls", "--entries", *either.flags)
    entries = checked("board", done.stdout)
    assert [it["terminal"] for it in entries if it["machine"] == "liar"] == [None]
    assert [it["machine"] for it in entries].count("build") == 1
    text = either.laptop.presence("ls", *either.flags)
    assert "painter" in text and "talker" in text
    assert not {"\x1b", "\u202e"} & set(text + done.stdout + done.stderr)


def test_broken_keys_harm_no_other_machine_and_can_be_mended(fleet, engine):
    witness, needs = settled(fleet)
    forger = EngineForger(fleet, engine)
    rows = {forger.entry["record"]["session"]: json.dumps(forger.row)}
    forger.write("wordy", rows, at="soon")
    forger.write("endless", rows, skew=-(2**63), until=2**63 - 1)
    engine.call("SET", key("mistyped:mistyped", "rows"), "a")
    words = [word for pair in forger.head.items() for word in pair]
    engine.call("HSET", key("mistyped:mistyped", "head"), *words)
    engine.call("SET", key("headless:headless", "head"), "a")
    names = ["wordy", "endless", "mistyped", "headless"]
    for name in names:
        engine.call("PUBLISH", BELL, f"{name}:{name}")
    until(lambda: all(name in str(witness.board.missing()) for name in names))
    text = fleet.laptop.presence("ls", "--fleet")
    assert [name for name in names if name not in text] == []

    needs.append(fleet.runner.ask("meanwhile"))
    witness.alerts.are(needs)
    assert by_key(fleet.merged()).keys() == by_key(fleet.own_entries()).keys()
    for name in names:
        engine.call("DEL", *(key(f"{name}:{name}", it) for it in ("head", "rows")))
        engine.call("PUBLISH", BELL, f"{name}:{name}")
    witness.concludes(needs)
