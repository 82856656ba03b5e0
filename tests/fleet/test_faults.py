"""Whatever fails, the lists end up equal, each need alerts once, and a closed one never does."""

import shutil
import time
from collections import Counter
from datetime import datetime

import pytest
from engines import Cluster, key
from machines import body
from programs import faketime_variables
from support import until
from teams import Alerts, Witness, by_key, settled

pytestmark = pytest.mark.full

TIMES = ["started_at", "reported_at", "needs_since", "status_since"]


def restart_unseen_by_the_mirrors(team, engine, witness, meanwhile):
    """The reader gets to the restarted engine first, so it sees whatever that has lost."""
    for machine in team.remotes:
        team.links[machine].freeze()
    engine.kill()
    until(witness.board.missing)
    meanwhile()
    engine.start()
    until(lambda: not witness.board.missing())


def heal(team):
    for link in team.links.values():
        link.heal()


def test_a_killed_agent_is_lost(either):
    agent = either.build.spawn("sleep", "600")
    either.build.report("doomed", "--pid", agent.pid)
    witness, needs = settled(either)
    assert witness.board.get("doomed")["process"] == "alive"
    agent.kill()
    agent.wait()
    # Nothing runs on that machine meanwhile, so its mirror or watch must notice by itself.
    [end] = until(lambda: [it for it in witness.changes.lines() if it["event"] == "session.ended"])
    assert (end["machine"], end["cause"]) == ("build", "process_exit")
    until(lambda: witness.board.get("doomed").get("outcome") == "lost")
    witness.concludes(needs)


def test_an_empty_restart_shows_only_the_real_changes(team, engine):
    team.join(engine, proxied=True).runner.report("short")
    witness, needs = settled(team)
    ended, before = witness.board.get("short")["record"]["session"], len(witness.changes.lines())

    def meanwhile():
        needs.append(team.build.ask("meanwhile"))
        team.runner.presence("end", "--key", "short")

    restart_unseen_by_the_mirrors(team, engine, witness, meanwhile)
    assert not engine.call("EXISTS", key(team.build.node, "head"))
    assert witness.board.get("first-build")["attention"] == "needs_you"
    heal(team)
    witness.agrees()
    real = [("build", "session.started"), ("ci:runner", "session.ended")]
    assert witness.events(before) == Counter(real)
    witness.concludes(needs)
    assert witness.board.removed() == [ended]


def test_a_rollback_removes_nothing_and_repeats_no_alert(team, engine):
    team.join(engine, proxied=True)
    witness, needs = settled(team)
    engine.call("SAVE")
    team.build.report("first-build")
    team.runner.report_all(body(f"/work/{it}", f"Approve {it}") for it in range(20))
    needs += [("ci:runner", f"Approve {it}") for it in range(20)]
    witness.alerts.are(needs)
    witness.agrees()
    before = len(witness.changes.lines())

    restart_unseen_by_the_mirrors(team, engine, witness, lambda: None)
    assert "Approve first-build" in engine.contents()
    # A reader that starts now has only the snapshot, with its need that has closed since.
    newcomer = Alerts(team)
    newcomer.are([needs[0]])
    assert witness.board.get("first-build")["record"]["needs_you"] == []
    heal(team)
    witness.agrees()
    assert not witness.events(before)
    witness.concludes(needs)
    assert witness.board.removed() == []
    newcomer.are([it for it in witness.alerts.heard() if it != ("build", "Approve first-build")])


@pytest.mark.parametrize("joined", [1, 0], ids=["joined-elsewhere", "joined-at-the-killed-node"])
def test_a_cluster_fails_over(team, tmp_path, joined):
    cluster = Cluster(tmp_path)
    team.join(cluster, cluster.nodes[joined].port)
    witness, needs = settled(team)
    assert cluster.holder.call("EXISTS", key(team.build.node, "head"))
    for turn in range(10):
        if turn == 5:
            cluster.holder.kill()
        for machine in team.remotes:
            actions = [f"Approve {turn}.{it}" for it in range(5)]
            machine.report_all(body(f"/work/{action[8:]}", action) for action in actions)
            needs += [(machine.label, action) for action in actions]
    until(lambda: cluster.nodes[3].info()["role"] == "master")
    witness.concludes(needs)
    assert witness.board.removed() == []


def test_a_partition_delivers_its_bytes_late(team, engine):
    team.join(engine, proxied=True)
    witness, needs = settled(team)
    build, runner, board = team.build, team.runner, witness.board

    # The reader sees one need open just before the cut. Another is held in the link.
    team.links[build].freeze_after("Approve just-before")
    build.ask("just-before")
    until(lambda: board.get("just-before"))
    team.links[runner].freeze()
    runner.ask("held")
    needs += [machine.ask(f"lasting-{machine.name}") for machine in team.remotes]
    build.report("just-before")
    runner.report("held")
    closed = time.monotonic()
    for machine in team.remotes:
        churn = ([f"Approve {it}"] * (it < 2490) for it in range(2500))
        machine.report_all(body(f"/work/{it % 10}", *asks) for it, asks in enumerate(churn))

    until(lambda: all("offline_since" in board.get(f"first-{it.name}") for it in team.remotes))
    for entry in board.get("just-before"), by_key(team.merged())["first-runner"]:
        assert (entry["display_status"], entry["record"]["stale"]) == ("unknown", True)
        assert entry["offline_since"] and len(entry["record"]["needs_you"]) == 1
    text = team.laptop.presence("ls", "--fleet")
    assert "offline" in text and "Approve first-build" in text
    witness.alerts.are(needs[:3])

    # The engine still takes a write that is less than two seconds late.
    until(lambda: time.monotonic() > closed + 2.5)
    heal(team)
    witness.concludes(needs)
    assert board.removed() == []
    assert "Approve held" not in witness.changes.out.read_text(), "a late write was taken"
    first = board.get("first-build")["record"]["session"]
    events = [it["event"] for it in witness.changes.lines() if it["data"].get("session") == first]
    assert events[-2:] == ["session.stale", "session.resumed"]


def test_the_readers_link_freezes(team, engine):
    team.join(engine, proxied=True)
    witness, needs = settled(team)
    team.links[team.laptop].freeze()
    team.build.ask("brief")
    until(lambda: "Approve brief" in engine.contents())
    until(witness.board.missing)
    entry = witness.board.get("first-build")
    assert entry["display_status"] == "unknown" and "offline_since" not in entry

    needs.append(team.laptop.ask("local"))
    witness.alerts.are(needs)
    team.build.report("brief")
    # More changes than a machine's log holds.
    team.runner.report_all(body(f"/work/{it}") for it in range(80))
    needs.append(team.runner.ask("lasting"))
    until(lambda: "Approve brief" not in (it := engine.contents()) and "Approve lasting" in it)
    heal(team)
    witness.concludes(needs)
    assert witness.board.removed() == []


def seconds(timestamp):
    return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()


@pytest.fixture
def faked():
    with faketime_variables() as variables:
        yield {**variables, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


@pytest.mark.parametrize("route", ["engine", "ssh"])
def test_clocks_that_are_an_hour_out(team, engine, faked, route):
    team.build.env |= {**faked, "FAKETIME": "+1h"}
    team.runner.env |= {**faked, "FAKETIME": "-1h"}
    team.join(engine) if route == "engine" else team.over_ssh()
    needs = team.ask_everywhere("first")
    witness = Witness(team)
    witness.agrees(*TIMES)

    def began(entries, name):
        entry = by_key(entries)[f"first-{name}"]
        return [seconds({**entry, **entry["record"]}[it]) for it in TIMES]

    own = team.own_entries()
    for name, offset in ("build", 3600), ("runner", -3600):
        assert began(own, name)[0] - began(own, "laptop")[0] == pytest.approx(offset, abs=60)
        true = [it - offset for it in began(own, name)]
        for entries in witness.board.entries(), team.merged():
            assert began(entries, name) == pytest.approx(true, abs=5)
    witness.concludes(needs, *TIMES)


def test_the_same_path_and_pid_on_every_machine(either):
    agent = either.laptop.spawn("sleep", "600")
    for machine in either.machines:
        flags = ["--cwd", either.folder, "--pid", agent.pid, "--needs-you", "Approve"]
        machine.presence("report", "--status", "waiting", *flags)
    witness = Witness(either)
    witness.agrees()
    assert [entry["pid"] for entry in witness.board.entries()] == [agent.pid] * 3
    witness.concludes([(machine.label, "Approve") for machine in either.machines])
    assert len(either.laptop.board()) == 2, "a remote row entered the local table"


def test_a_copied_store_gives_two_rows_with_two_refs(either):
    either.build.ask("copied")
    shutil.copy(either.build.store / "presence.db", either.folder / "image.db")
    either.runner.store.mkdir(parents=True, exist_ok=True)
    shutil.copy(either.folder / "image.db", either.runner.store / "presence.db")
    either.runner.ask("copied")
    assert len({entry["record"]["session"] for entry in either.own_entries()}) == 1

    alerts = Alerts(either)
    entries = until(lambda: len(it := either.merged()) == 2 and it)
    assert {entry["machine"] for entry in entries} == {it.label for it in either.remotes}
    assert len({entry["record"]["session"] for entry in entries}) == 2
    alerts.are([(machine.label, "Approve copied") for machine in either.remotes])
