"""What is particular to the route over ssh. The other files try both routes."""

import os
import signal

import family
import pytest
from sshd import Ssh
from support import checked, free_port, until
from teams import Board, Witness, by_key, settled

pytestmark = pytest.mark.full


def clients():
    """Each ssh, and each watch that one has started."""
    return {pid: words for pid, words in family.descendants().items() if "--beat" in str(words)}


def test_a_frozen_link_is_noticed_and_mended(team):
    needs = team.over_ssh().ask_everywhere("first")
    witness = Witness(team, settle="3s")
    witness.alerts.are(needs)
    build, board, link = team.build, witness.board, team.links[team.build]
    build.ask("just-before")
    until(lambda: board.get("just-before"))
    link.freeze()
    build.ask("held")
    build.report("just-before")
    build.report("held")
    lasting = build.ask("lasting")
    needs.append(team.runner.ask("elsewhere"))

    listing = team.follow("ls")
    until(lambda: "build" in str(board.missing()))
    entry = board.get("first-build")
    assert (entry["display_status"], entry["attention"]) == ("unknown", "needs_you")
    witness.alerts.are(needs)
    assert listing.exit_code() == 0
    assert "Approve first-runner" in (text := listing.out.read_text()) and "build" in text
    link.heal()
    witness.concludes([*needs, lasting])
    assert board.removed() == []


def test_a_reconnection_repeats_no_alert(team):
    witness, needs = settled(team.over_ssh())
    before = len(witness.changes.lines())
    old = [pid for pid, words in clients().items() if words[0].endswith("ssh")]
    assert len(old) == 6
    for pid in old:
        os.kill(pid, signal.SIGKILL)
    needs.append(team.build.ask("meanwhile"))
    witness.agrees()
    assert witness.events(before) == {("build", "session.started"): 1}
    witness.concludes(needs)
    assert witness.board.removed() == []


@pytest.mark.parametrize("flags", ["", " --redact"], ids=["plain", "redacted"])
def test_a_key_that_may_only_watch(team, flags):
    ssh, build = Ssh(team.folder, team.laptop), team.build
    ssh.add("build", ssh.serve(build, f'restrict,command="presence watch --entries --beat{flags}"'))
    team.flags, team.redaction, team.remotes = ["--ssh", "build"], flags.split(), [build]
    build.ask("asker")
    team.agrees()
    assert (str(build.home) in str(team.merged())) == (not flags)


def test_a_user_and_a_port_in_the_hosts_name(team):
    ssh, user = Ssh(team.folder, team.laptop), team.laptop.run("id", "-un").stdout.strip()
    port = ssh.serve(team.build)
    # The settings name a port where nothing listens, so the name's own must be used.
    ssh.add("build", free_port())
    team.build.report("job")
    for host in f"{user}@build:{port}", f"ssh://build:{port}":
        assert [entry["machine"] for entry in team.laptop.board("--ssh", host)] == [host]


def test_a_hosts_name_is_never_an_option_or_shell_text(team):
    ssh = Ssh(team.folder, team.laptop)
    hostile = ["-oProxyCommand=touch x", "-V", "ssh://-V", "me@-V", "-V@build", "a;touch x"]
    hostile += ["$(touch x)", "`touch x`", "a b", "a\nb", "a'b", "%h", "ssh://a/b", ""]
    for host in hostile:
        assert team.laptop.attempt("ls", f"--ssh={host}").returncode == 2, host
    assert not ssh.calls.exists()
    team.laptop.presence("ls", "--ssh", "build")
    call = ssh.calls.read_text().splitlines()[0]
    assert "BatchMode=yes" in call and call.endswith(" -- build presence watch --entries --beat")


def test_hosts_that_cannot_answer_are_named(team):
    team.over_ssh().laptop.ask("local")
    team.ssh.add("closed", free_port())
    team.runner.install("presence", "echo 'presence: not found' >&2; exit 127")
    team.build.report("job")
    done = team.laptop.attempt("ls", "--entries", *team.flags, "--ssh", "closed")
    assert done.returncode == 0 and set(by_key(checked("board", done.stdout))) == {"local", "job"}
    said = done.stderr.splitlines()
    assert [it for it in said if "closed" in it and "refused" in it], said
    assert [it for it in said if "runner" in it and "not found" in it], said


def test_no_ssh_is_left_behind(team):
    # A shell's background job ignores SIGINT, and its children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    team.over_ssh().build.ask("asker")
    team.laptop.presence("ls", *team.flags)
    team.laptop.presence("wait", "--until", "needs_you", *team.flags)
    until(lambda: not clients())
    boards = {it: Board(team) for it in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)}
    until(lambda: all(board.get("asker") for board in boards.values()))
    assert clients()
    for number, board in boards.items():
        board.follower.process.send_signal(number)
    until(lambda: not clients())
