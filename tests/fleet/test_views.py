"""Each command on the merged view, by both routes."""

import json
import re
import signal

import pytest
from clients import Screen, Server, row
from support import BIN, checked, eventually, until
from teams import Board, by_key, by_session

pytestmark = pytest.mark.full


def frames(response):
    for line in response:
        if line.startswith(b"event: "):
            event = line[7:].decode().strip()
        elif line.startswith(b"data: "):
            yield event, checked("presence" + "#hello" * (event == "server.hello"), line[6:])


def test_ls(either):
    laptop, flags = either.laptop, either.flags
    laptop.report("local", "--name", "Local")
    either.build.report("idler", "--name", "Idler", "--harness", "codex", status="idle")
    either.runner.ask("asker", "--name", "Asker")
    either.agrees()

    text = laptop.presence("ls", *flags)
    assert "MACHINE" in text.splitlines()[0] and "MACHINE" not in laptop.presence("ls")
    assert "Asker" in text.splitlines()[1] and either.runner.label in row(text, "Asker")
    assert "build" in row(text, "Idler") and "Approve asker" in text
    assert laptop.presence("ls", "--summary", *flags) == "1 needs you, 1 working, 1 idle\n"
    snapshot = checked("presence#snapshot", laptop.presence("ls", "--json", *flags))
    own = [entry["record"] for entry in either.own_entries()]
    assert sorted(map(json.dumps, snapshot["sessions"])) == sorted(map(json.dumps, own))
    assert list(by_key(either.merged("--attention"))) == ["asker"]
    assert list(by_key(either.merged("--harness", "codex"))) == ["idler"]
    assert list(by_key(either.merged("--checkout", "."))) == ["local"]
    assert either.merged("--checkout", either.build.home) == []
    newer = laptop.presence("ls", "--entries", "--dialect", "v1.23", *flags)
    assert json.loads(newer)[0]["record"]["required_actions"][0]["action"] == "Approve asker"


def test_top(either):
    either.laptop.report("local", "--name", "Local")
    top = Screen(either.laptop, BIN, "top", *either.flags)
    top.shows("Local", "working")
    either.runner.ask("asker", "--name", "Asker")
    top.shows("Asker", "waiting", either.runner.label)
    top.shows("STATUS", "MACHINE")
    either.runner.report("asker")
    top.shows("Asker", "working")


def test_watch_as_text_and_with_a_program(either):
    changes = either.follow("watch")
    alerts = either.follow("watch", "--on", "needs_you,failed,blocked,finished", "--settle", "0")
    script = 'echo "$PRESENCE_MACHINE|$PRESENCE_KIND|$PRESENCE_TEXT" >>runs'
    (runs := either.laptop.home / "runs").touch()
    either.follow("watch", "--needs-you", "--settle", "0", "--exec", "sh", "-c", script)
    board = Board(either)
    for key in "blocks", "finishes", "fails":
        either.runner.report(key, "--task", f"It {key}")
    needs = either.ask_everywhere("first")
    until(lambda: len(board.entries()) == 6)
    either.runner.report("blocks", status="blocked")
    either.runner.report("finishes", status="idle")
    either.runner.presence("end", "--key", "fails", "--outcome", "failed", "--message", "It fails")

    until(lambda: len(alerts.lines()) >= 6 and len(runs.read_text().splitlines()) >= 3)
    for words in "It blocks", "It finishes", "It fails", "Approve first-runner":
        assert either.runner.label in row("\n".join(alerts.lines()), words)
    assert len(alerts.lines()) == 6
    expected = [f"{it.removeprefix(either.laptop.label)}|needs_you|{text}" for it, text in needs]
    assert sorted(runs.read_text().splitlines()) == sorted(expected)
    ended = eventually(lambda: row("\n".join(changes.lines()), "session.ended"))
    assert either.runner.label in ended


def test_wait(either):
    build, laptop = either.build, either.laptop

    def wait(state, *flags):
        return either.follow("wait", "--until", state, *flags)

    def at_once(state, *flags):
        return laptop.attempt("wait", *either.flags, "--until", state, *flags).returncode

    need = wait("needs_you", "--key", "job", "--json")
    success, failure, end = (wait(it, "--key", "job") for it in ("succeeded", "failed", "done"))
    build.report("job")
    assert at_once("working", "--key", "job") == 0
    assert at_once("working", "--key", "job", "--timeout", "0") == 0
    assert at_once("working", "--checkout", build.home, "--timeout", "0") == 124
    assert need.process.poll() is None
    build.ask("job")
    assert need.exit_code() == 0
    record = checked("presence", need.lines()[0])
    assert at_once("waiting", "--session", record["session"][-6:]) == 0

    build.presence("end", "--key", "job")
    assert [it.exit_code() for it in (success, failure, end)] == [0, 3, 0]
    assert "build" in success.lines()[0]
    # For a reader that comes after the end.
    assert [at_once(it, "--key", "job") for it in ("succeeded", "failed")] == [0, 3]
    cursor = json.loads(laptop.presence("status", "--json"))["cursor"]
    assert at_once("idle", "--after", cursor) == 2


def test_serve(either):
    either.laptop.report("local")
    either.build.ask("asker")
    server = Server(either.laptop, "serve", "--port", "0", *either.flags)
    until(lambda: server.get("/v0/health", "presence#health")["sessions"] == 2)
    own = either.own_entries()
    line = server.get("/fleet/v1/board", "board-change")
    assert (line["event"], by_session(line["entries"])) == ("board", by_session(own))
    assert server.open("/fleet/v1/board", token="wrong").status == 401
    for path, headers in ("?redact=1", {}), ("", {"Origin": "http://localhost"}):
        hidden = server.get(f"/fleet/v1/board{path}", "board-change", **headers)
        assert len(hidden["entries"]) == 2 and str(either.folder) not in str(hidden)

    remote = by_key(own)["asker"]["record"]
    assert remote in server.get("/v0/sessions", "presence#snapshot")["sessions"]
    assert server.get(f"/v0/sessions/{remote['session']}", "presence") == remote
    feed = frames(server.open("/v0/events"))
    event, hello = next(feed)
    assert event == "server.hello" and remote in hello["sessions"]
    either.build.presence("end", "--key", "asker")
    event, record = next(feed)
    assert (event, record["session"]) == ("session.ended", remote["session"])
    server.follower.process.terminate()
    assert server.follower.exit_code() == 0


def test_status(team, engine):
    assert team.laptop.fleet() is None
    team.join(engine).build.report("job")
    pid, url = team.build.mirror(), f"redis://build@127.0.0.1:{engine.port}"
    fleet = team.build.fleet()
    assert fleet == {
        "url": url,
        "machine": "build",
        "titles": False,
        "publishes": True,
        "reads": False,
        "link": {"up": True, "error": None},
        "mirror": {"pid": pid, "up": True, "since": fleet["mirror"]["since"], "error": None},
    }
    assert (team.laptop.fleet()["machine"], team.laptop.fleet()["reads"]) == ("ann:laptop", True)
    text = team.build.presence("status")
    assert re.search(rf"^fleet .*{url}", text, re.M) and re.search(rf"^mirror .*{pid}", text, re.M)

    engine.kill()
    fleet = until(lambda: not (it := team.build.fleet())["mirror"]["up"] and it)
    assert not fleet["link"]["up"] and fleet["link"]["error"] and fleet["mirror"]["error"]


@pytest.mark.parametrize("fault", ["down", "frozen"])
def test_local_rows_come_without_the_engine(fleet, engine, fault):
    laptop, warning = fleet.laptop, "fleet is unreachable"
    fleet.build.report("remote", "--name", "Remote")
    fleet.agrees()
    engine.kill() if fault == "down" else engine.process.send_signal(signal.SIGSTOP)
    laptop.hook("UserPromptSubmit")
    laptop.ask("local", "--name", "Local")

    top, board = Screen(laptop, BIN, "top", "--fleet"), Board(fleet)
    text, entries = fleet.follow("ls"), fleet.follow("ls", "--entries", schema="board")
    waiter = fleet.follow("wait", "--until", "needs_you")
    alerts = fleet.follow("watch", "--needs-you", "--settle", "0")
    assert [it.exit_code() for it in (text, entries, waiter)] == [0, 0, 0]
    assert "Approve local" in text.out.read_text() and warning in text.out.read_text()
    assert by_session(entries.lines()[0]) == by_session(laptop.board())
    assert warning in entries.err.read_text()
    until(lambda: alerts.lines() and warning in alerts.err.read_text())
    until(lambda: board.get("local") and "fleet" in board.missing())
    top.shows("Local", "waiting")
    top.shows("unreachable", "fleet")

    engine.start() if fault == "down" else engine.process.send_signal(signal.SIGCONT)
    top.shows("Remote", "working")
    until(lambda: board.get("remote") and not board.missing())
    until(lambda: "unreachable" not in top.text())


def test_fleet_without_joining_says_how_to_join(team):
    done = team.laptop.attempt("ls", "--fleet")
    assert done.returncode == 1 and "presence fleet join" in done.stderr
