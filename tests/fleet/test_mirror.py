"""Who starts the mirror, and when it leaves."""

import os
import shutil
import signal
import subprocess

import family
import pytest
from engines import key
from support import BIN, PATIENCE, until
from teams import Witness, by_key, settled

pytestmark = pytest.mark.full


@pytest.mark.parametrize("starter", ["hook", "report", "run"])
def test_a_writer_starts_a_detached_mirror(fleet, starter):
    build = fleet.build
    assert not family.mirrors() and build.fleet()["mirror"] is None
    # Each of these returns only when nothing holds its pipes any more.
    if starter == "hook":
        build.hook("UserPromptSubmit")
    elif starter == "report":
        build.report("job")
    else:
        assert build.attempt("run", "--", "false").returncode == 1
    pid = build.mirror()
    assert family.mirrors() == {pid}
    assert os.getsid(pid) != os.getsid(0)
    assert os.readlink(f"/proc/{pid}/cwd") != str(build.home)
    fleet.agrees()
    assert [entry["machine"] for entry in fleet.merged()] == ["build"]


def test_the_mirror_holds_no_other_descriptor_of_its_caller(fleet):
    reading, writing = os.pipe()
    fleet.build.spawn(BIN, "report", "--status", "idle", pass_fds=[writing]).wait(PATIENCE)
    os.close(writing)
    fleet.build.mirror()
    os.set_blocking(reading, False)
    with open(reading, "rb", 0) as pipe:
        assert pipe.read() == b""


def test_joining_with_rows_starts_it(team, engine):
    team.build.ask("early")
    team.join(engine).agrees()
    assert family.mirrors() == {team.build.mirror()}


def test_it_leaves_an_empty_board_and_a_deleted_store(fleet):
    for machine in fleet.machines:
        machine.report("job")
    staying, _, _ = (machine.mirror() for machine in fleet.machines)
    fleet.build.presence("end", "--key", "job")
    # In one step: a mirror that looks at a half-emptied folder puts its files back.
    shutil.rmtree(fleet.runner.store.rename(fleet.runner.store.with_name("trash")))
    until(lambda: family.mirrors() == {staying})
    assert fleet.build.fleet()["mirror"] is None and not fleet.runner.store.exists()

    # A single report is enough to bring it back.
    fleet.build.report("again")
    until(lambda: by_key(fleet.merged()).get("again", {}).get("display_status") == "working")


def test_leave_takes_the_rows_away_and_ends_no_session(fleet, engine):
    witness, _ = settled(fleet)
    pid, before = fleet.build.mirror(), len(witness.changes.lines())
    fleet.build.presence("fleet", "leave")
    until(lambda: pid not in family.mirrors())
    assert fleet.build.fleet() is None and not (fleet.build.store / "fleet.json").exists()
    assert "first-build" not in engine.contents()

    fleet.build.report("afterwards")
    assert len(family.mirrors()) == 2 and len(fleet.build.board()) == 2
    fleet.remotes.remove(fleet.build)
    witness.agrees()
    fleet.agrees()
    assert witness.events(before) == {("build", "session.expired"): 1}


def test_of_twenty_mirrors_one_stays(fleet):
    build = fleet.build
    gate, opener = os.pipe()
    command = ["sh", "-c", 'read _; exec "$0" fleet mirror', BIN]
    crowd = [build.spawn(*command, stdin=gate, stderr=subprocess.DEVNULL) for _ in range(20)]
    os.close(gate)
    os.close(opener)
    until(lambda: [it.poll() for it in crowd].count(None) <= 1)
    [stayer] = [it for it in crowd if it.returncode != 0]
    assert build.mirror() == stayer.pid
    witness, needs = settled(fleet)
    witness.concludes(needs)
    assert len(family.mirrors()) == 3
    late = build.attempt("fleet", "mirror")
    assert late.returncode == 0 and "already" in late.stdout + late.stderr


def test_a_signal_takes_the_machine_offline_at_once(fleet, engine):
    mirror = fleet.build.follow("fleet", "mirror")
    assert fleet.build.mirror() == mirror.process.pid
    fleet.build.report("job")
    fleet.agrees()
    mirror.process.terminate()
    assert mirror.exit_code() == 0
    head = engine.hash(key(fleet.build.node, "head"))
    assert int(head["until"]) <= int(head["at"])
    [entry] = fleet.merged()
    assert entry["offline_since"] and entry["display_status"] == "unknown"


def test_a_killed_mirror_is_replaced(fleet):
    witness, needs = settled(fleet)
    os.kill(fleet.build.mirror(), signal.SIGKILL)
    until(lambda: "offline_since" in witness.board.get("first-build"))
    assert fleet.build.fleet()["mirror"] is None
    # Writers start one at most once in ten seconds.
    until(lambda: fleet.build.report("busy") or fleet.build.fleet()["mirror"])
    witness.concludes(needs)


@pytest.mark.parametrize("beside", [False, True], ids=["alone", "beside-a-detached-mirror"])
def test_a_wrapped_job_that_fails_is_seen_and_alerts(fleet, beside):
    runner, witness = fleet.runner, Witness(fleet)
    alerts = fleet.follow("watch", "--on", "failed", "--json", "--settle", "1s", schema="alert")
    if beside:
        runner.report("other")
        runner.mirror()
    job = ["presence", "run", "--key", "tests", "--", "sh", "-c", "cat; exit 3"]
    done = runner.attempt("fleet", "mirror", "--", *job, stdin="passed on")
    assert (done.returncode, done.stdout) == (3, "passed on")
    # As in CI, where the machine is gone as soon as the command returns.
    left = family.mirrors()
    assert len(left) == beside
    for pid in left:
        os.kill(pid, signal.SIGKILL)

    entry = by_key(fleet.merged())["tests"]
    assert (entry["outcome"], entry["record"]["message"]) == ("failed", "exit status 3")
    fleet.laptop.presence("wait", "--fleet", "--until", "failed", "--key", "tests")
    [alert] = until(alerts.lines)
    assert (alert["kind"], alert["entry"]["machine"]) == ("failed", "ci:runner")
    until(lambda: witness.events()["ci:runner", "session.ended"] == 1)


def test_a_wrapped_job_runs_while_the_engine_is_down(fleet, engine):
    engine.kill()
    done = fleet.runner.attempt("fleet", "mirror", "--", "sh", "-c", "echo ran; exit 7")
    assert (done.returncode, done.stdout) == (7, "ran\n")
    assert fleet.runner.attempt("fleet", "mirror", "--", "no-such-program").returncode == 127
