"""Starting and stopping, and the two files by which clients find the server."""

import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest
from rig import BIN, PATIENCE, Server, until


def refusal(machine, *args):
    done = machine.run(BIN, "serve", *(args or ["--port", "0"]))
    assert done.returncode == 1, done.stderr
    return done.stderr


def test_the_files_are_what_arcane_cli_reads(server):
    assert re.fullmatch(r"[\w-]{43}\n", (server.store / "token").read_text())
    health = server.call("GET", "/v0/health").json
    expected = {
        "url": f"http://127.0.0.1:{server.port}",
        "pid": server.process.pid,
        "port": server.port,
        "started_at": health["started_at"],
        "generator": health["generator"],
    }
    assert (server.store / "server.json").read_text() == json.dumps(expected, indent=2) + "\n"
    modes = [(server.store / name).stat().st_mode & 0o777 for name in (".", "token", "server.json")]
    assert modes == [0o700, 0o600, 0o600]
    assert not list(server.store.glob("*.tmp"))


def test_it_listens_on_loopback_only(server):
    tables = [path.read_text() for path in Path("/proc/net").glob("tcp*")]
    listening = re.findall(rf"(\w+):{server.port:04X} \w+:0000 0A", "".join(tables))
    assert listening == ["0100007F"]


def test_the_token_is_kept_until_rotated(machine, server):
    server.stop()
    (machine.store / "token").chmod(0o644)
    again = Server(machine, env={"ARCANE_PRESENCE_TOKEN": "for clients only"})
    assert again.token == server.token
    assert again.info["started_at"] > server.info["started_at"]
    assert (machine.store / "token").stat().st_mode & 0o777 == 0o600
    again.carries_on()
    again.stop()
    rotated = Server(machine, "--rotate")
    old = {"Authorization": f"Bearer {server.token}"}
    assert rotated.call("GET", "/v0/health", None, old).status == 401
    rotated.carries_on()


@pytest.mark.parametrize("saved, token", [(" mine \r\n", "mine"), (" \n", r"[\w-]{43}")])
def test_a_saved_token_is_trimmed_and_never_empty(machine, saved, token):
    machine.store.mkdir(0o700, parents=True)
    (machine.store / "token").write_text(saved)
    server = Server(machine)
    assert re.fullmatch(token, server.token)
    server.carries_on()


def test_links_and_pipes_are_refused(machine):
    elsewhere, token = machine.home / "elsewhere", machine.store / "token"
    elsewhere.mkdir(0o700)
    machine.store.parent.mkdir()
    machine.store.symlink_to(elsewhere)
    assert "symbolic link" in refusal(machine)
    machine.store.unlink()
    machine.store.mkdir(0o700)
    token.symlink_to(elsewhere / "token")
    assert "symbolic link" in refusal(machine)
    assert not (elsewhere / "token").exists()
    token.unlink()
    os.mkfifo(token)
    assert "not a regular file" in refusal(machine)


def test_a_taken_port_is_named_and_nothing_is_written(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port} is taken" in refusal(machine, "--port", port)
        by_variable = machine.run(BIN, "serve", env={"ARCANE_PRESENCE_PORT": port})
        assert f"port {port} is taken" in by_variable.stderr
        assert not {"token", "server.json"} & set(os.listdir(machine.store))
        Server(machine, env={"ARCANE_PRESENCE_PORT": port}).carries_on()


@pytest.mark.parametrize("port", ["65536", "-1", "http"])
def test_a_bad_port_is_a_usage_error(machine, port):
    done = machine.run(BIN, "serve", "--port", port)
    assert done.returncode == 2 and "0 to 65535" in done.stderr


def test_a_second_server_quits_and_touches_nothing(machine, server):
    assert server.info["url"] in refusal(machine, "--port", "0", "--rotate")
    assert server.announced() == server.info
    assert (machine.store / "token").read_text().strip() == server.token


def test_of_servers_started_together_one_stays(machine):
    rivals = [machine.start(BIN, "serve", "--port", "0") for _ in range(4)]
    until(lambda: [rival.poll() for rival in rivals].count(1) == 3)
    [left] = [rival.pid for rival in rivals if rival.poll() is None]
    assert json.loads((machine.store / "server.json").read_text())["pid"] == left


def test_a_killed_server_does_not_block_the_next(machine, server):
    assert server.info["url"] in machine.presence("status")
    server.process.kill()
    server.process.wait()
    assert server.info["url"] not in machine.presence("status")
    Server(machine).carries_on()


def test_store_moves_the_files_and_the_table(machine):
    server = Server(machine, store=machine.home / "other")
    assert [server.report()] == machine.sessions("--store", server.store)
    assert not machine.store.exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly(machine, server, stop):
    record = server.report()
    feed = server.feed()
    feed.next()
    with server.send(), server.send(server.head("POST", "/v0/sessions/end", "Content-Length: 9")):
        server.process.send_signal(stop)
        assert server.process.wait(PATIENCE) == 0
    assert feed.response.read() == b""
    assert not (machine.store / "server.json").exists()
    assert machine.sessions() == [record]
