"""Three machines, of which the laptop reads the other two, and what it should see."""

from collections import Counter

from machines import Machine
from proxy import Proxy
from sshd import Ssh
from support import eventually, until

USERS = {"laptop": "ann", "build": "build", "runner": "ci"}


def by_session(entries, *ignored):
    """Entries by machine and ref, without what changes by itself."""
    ignored = {"time_ms", *ignored}

    def kept(fields):
        return {name: value for name, value in fields.items() if name not in ignored}

    found = {
        (it["machine"], it["record"]["session"]): {**kept(it), "record": kept(it["record"])}
        for it in entries
    }
    assert len(found) == len(entries)
    return found


def by_key(entries):
    return {entry["key"]: entry for entry in entries}


class Team:
    def __init__(self, folder):
        self.folder = folder
        self.machines = [Machine(folder, name) for name in USERS]
        self.laptop, self.build, self.runner = self.machines
        self.remotes = self.machines[1:]
        self.links = {}

    def link(self, machine, port):
        self.links[machine] = Proxy(port)
        return self.links[machine].port

    def join(self, engine, port=None, proxied=False):
        self.flags, self.redaction = ["--fleet"], ["--redact"]
        port = port or engine.port
        for machine in self.machines:
            user = USERS[machine.name]
            machine.grant(engine, user, *["--reader"] * (machine is self.laptop))
            machine.join(self.link(machine, port) if proxied else port, user)
        return self

    def over_ssh(self):
        self.flags, self.redaction = [], []
        self.ssh = Ssh(self.folder, self.laptop)
        for machine in self.remotes:
            self.ssh.add(machine.name, self.link(machine, self.ssh.serve(machine)))
            self.flags += ["--ssh", machine.name]
        return self

    def close(self):
        for link in self.links.values():
            link.close()

    def ask_everywhere(self, key):
        return [machine.ask(f"{key}-{machine.name}") for machine in self.machines]

    def own_entries(self):
        """What each machine lists for itself, as the laptop should show it."""
        entries = self.laptop.board()
        for machine in self.remotes:
            own = machine.board(*self.redaction)
            entries += [{**it, "machine": machine.label, "terminal": None} for it in own]
        return entries

    def merged(self, *flags):
        return self.laptop.board(*self.flags, *flags)

    def agrees(self, *ignored):
        def check():
            assert by_session(self.merged(), *ignored) == by_session(self.own_entries(), *ignored)

        eventually(check)

    def follow(self, command, *args, schema=None):
        return self.laptop.follow(command, *self.flags, *args, schema=schema)


class Board:
    """The list that a program keeps from `watch --entries`."""

    def __init__(self, team):
        self.follower = team.follow("watch", "--entries", schema="board-change")
        until(self.follower.lines)

    def entries(self):
        entries = {}
        for line in self.follower.lines():
            gone = list(entries) if line["event"] == "board" else line["removed"]
            entries = {ref: entry for ref, entry in entries.items() if ref not in gone}
            entries |= {entry["record"]["session"]: entry for entry in line["entries"]}
        return list(entries.values())

    def get(self, key):
        return by_key(self.entries()).get(key, {})

    def missing(self):
        return {it["source"]: it["cause"] for it in self.follower.lines()[-1].get("missing", [])}

    def removed(self):
        return [ref for line in self.follower.lines() for ref in line["removed"]]


class Alerts:
    def __init__(self, team, settle="300ms"):
        self.laptop = team.laptop.label
        flags = ["--needs-you", "--json", "--settle", settle]
        self.follower = team.follow("watch", *flags, schema="alert")

    def heard(self):
        lines = self.follower.lines()
        return Counter((it["entry"]["machine"] or self.laptop, it["action"]) for it in lines)

    def are(self, needs):
        """Waits for these alerts. Each must have come once, and no other at all."""

        def check():
            assert set(needs) <= set(self.heard())

        eventually(check)
        assert self.heard() == Counter(needs)


class Witness:
    """The three forms of `watch`, which run on the laptop all through a fault."""

    def __init__(self, team, settle="300ms"):
        self.team, self.alerts = team, Alerts(team, settle)
        self.changes = team.follow("watch", "--json", schema="change")
        self.board = Board(team)
        until(self.changes.lines)

    def records(self):
        hello, *changes = self.changes.lines()
        records = {record["session"]: record for record in hello["data"]["sessions"]}
        for change in changes:
            records[change["data"]["session"]] = change["data"]
            if change["event"] in ("session.ended", "session.expired"):
                del records[change["data"]["session"]]
        return records

    def events(self, after=1):
        """Each change's machine and event, apart from going offline and coming back."""
        events = [(it["machine"], it["event"]) for it in self.changes.lines()[after:]]
        return Counter(it for it in events if it[1] not in ("session.stale", "session.resumed"))

    def agrees(self, *ignored):
        def state(record):
            return record["session"], record["status"], str(record["needs_you"]), record["stale"]

        def check():
            own = self.team.own_entries()
            assert by_session(self.board.entries(), *ignored) == by_session(own, *ignored)
            live = [entry["record"] for entry in own if not entry["outcome"]]
            assert sorted(map(state, self.records().values())) == sorted(map(state, live))
            assert self.board.missing() == {}

        eventually(check)

    def concludes(self, needs, *ignored):
        """Every list is right, and just these needs have alerted."""
        self.agrees(*ignored)
        # A wrong alert would come before those of needs that are raised only now.
        self.alerts.are([*needs, *self.team.ask_everywhere("last")])
        self.agrees(*ignored)
        self.team.agrees(*ignored)


def settled(team):
    """A witness that has seen a need on each machine, and those needs."""
    needs = team.ask_everywhere("first")
    witness = Witness(team)
    witness.alerts.are(needs)
    witness.agrees()
    return witness, needs
