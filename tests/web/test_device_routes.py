"""What the routes answer to a device that may use them."""

import json
import re

from contract import OPENAPI
from rig import read_to_end, until
from scenes import failure, names, row
from signer import BOARD, EVENTS, HISTORY, OK, PAIR, SEEN, Request, enrol
from web_rig import WebServer

METHODS = {BOARD: "GET", HISTORY: "GET", EVENTS: "GET", SEEN: "POST", PAIR: "POST"}


def timeless(entries):
    return [{**entry, "time_ms": None} for entry in entries]


def test_the_board_is_the_commands_redacted_one(machine, lamp):
    device = lamp.example()
    assert device.board() == lamp.get() == []
    row(machine, "busy")
    failure(machine, "broken")
    row(machine, "asker", "waiting", "--needs-you", "Approve the plan — it drops a column")
    assert names(device.board()) == ["asker", "broken", "busy"]
    own = json.loads(machine.presence("ls", "--entries", "--redact"))
    assert timeless(lamp.get()) == timeless(own)


def test_the_servers_dialect_holds_for_devices_too(machine):
    row(machine, "asker", "waiting", "--needs-you", "Approve")
    [entry] = enrol(WebServer(machine, dialect="v1.23")).example().board()
    assert entry["record"]["required_actions"] == [{"action": "Approve", "reason": None}]


def test_history_is_newest_first(machine, lamp):
    assert lamp.get(HISTORY) == []
    for key in "live", "late", "early":
        row(machine, key)
    machine.presence("end", "--key", "early", "--outcome", "failed")
    machine.presence("end", "--key", "late")
    history = lamp.example().history()
    assert [(it["name"], it["outcome"]) for it in history] == [("late", "ok"), ("early", "failed")]
    assert lamp.get(HISTORY) == json.loads(machine.presence("history", "--json", "--redact"))


def test_of_another_machine_history_has_only_the_latest_hour(machine, remote, libfaketime):
    for key, ago in ("old", "-70m"), ("recent", "-50m"):
        for it in machine, remote:
            env = {**libfaketime, "FAKETIME": ago, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
            script = 'presence report --key "$0" --name "$0" --status idle; presence end --key "$0"'
            assert it.run("sh", "-ec", script, key, env=env).returncode == 0
    device = enrol(WebServer(machine, "--ssh", "build"))
    row(remote, "live")
    until(device.get)
    history = [(it["machine"], it["name"]) for it in device.get(HISTORY)]
    assert history == [("build", "recent"), (None, "recent"), (None, "old")]


def test_seen_takes_the_mark_off_and_changes_nothing_else(machine, lamp):
    row(machine, "done")
    refs = [row(machine, "done", "idle"), failure(machine, "broken")]
    refs += [row(machine, "asker", "waiting", "--needs-you", "Approve")]
    assert [it["attention"] for it in lamp.get()] == ["needs_you", "failed", "finished"]
    records = machine.sessions()
    for ref in refs * 2:
        lamp.example().seen(ref)
    own = json.loads(machine.presence("ls", "--entries"))
    assert [(it["name"], it["attention"]) for it in own] == [("asker", "needs_you"), ("done", None)]
    assert machine.sessions() == records


def test_the_body_of_seen(machine, lamp):
    ref = failure(machine, "broken")
    wrong = [b"", b"{", b"\xff", b"[" * 30_000, None, [ref], ref, {}, {"session": 1}]
    for body in *wrong, {"session": None}, {"session": ref, "status": "idle"}:
        assert lamp.request("POST", SEEN, body).send().status == 400, str(body)[:80]
    assert lamp.see("arcane:session:none") == (404, "not_found")
    body = json.dumps({"session": ref}).encode()
    assert lamp.request("POST", SEEN, body.ljust(65_537)).outcome() == (413, "too_large")
    assert names(lamp.get()) == ["broken"]
    request = lamp.request("POST", SEEN, body.ljust(65_536))
    assert request.but({"Content-Type": "image/png"}).outcome() == (204, None)
    assert lamp.get() == []


def test_redaction_cannot_be_turned_off(lamp):
    for target in BOARD, HISTORY, EVENTS:
        for query in "redact=0", "redact=no", "redact=%30", "redact=1&redact=0":
            refusal = lamp.request("GET", f"{target}?{query}").outcome()
            assert refusal == (400, "invalid_argument"), query
        assert lamp.request("GET", f"{target}?redact=1").outcome() == OK


def test_the_signature_is_checked_before_the_route_and_the_method(server, lamp):
    for target in "/device/v1/", "/device/v1/report", f"{BOARD}/", "/device/v1/devices":
        assert Request(server, "GET", target).outcome() == (401, "bad_signature")
        assert lamp.request("GET", target).outcome() == (404, "not_found")
    for target, method in METHODS.items():
        for other in {"GET", "POST", "PUT", "DELETE", "OPTIONS"} - {method}:
            refusal = lamp.request(other, target).send()
            assert refusal.outcome == (405, "method_not_allowed")
            assert refusal.headers["Allow"] == method
            if target != PAIR:
                assert Request(server, other, target).outcome() == (401, "bad_signature")


def test_the_servers_own_limits_hold(server, lamp):
    assert lamp.request().but({"X-Filler": "x" * 17_000}).raw().status == 431
    assert Request(server, "POST", PAIR, b" " * 65_537).outcome() == (413, "too_large")
    without_host = read_to_end(server.send(f"GET {BOARD} HTTP/1.1\r\n\r\n".encode()))
    assert re.match(rb"HTTP/1.1 400 .*invalid_argument", without_host, re.S)


def test_a_connection_carries_many_requests_and_each_is_checked(server, lamp):
    connection, statuses = None, []
    for request in lamp.request(), lamp.request("GET", HISTORY), Request(server, "GET", BOARD):
        answer = request.open(connection)
        answer.read()
        connection = answer.connection
        statuses.append(answer.status)
        assert connection.sock or answer.status == 401
    assert statuses == [200, 200, 401]


def test_openapi_has_these_routes_and_never_asks_for_the_token():
    paths = {path: it for path, it in OPENAPI["paths"].items() if path.startswith("/device/")}
    assert {path: list(it) for path, it in paths.items()} == {
        path: [method.lower()] for path, method in METHODS.items()
    }
    for path, method in METHODS.items():
        security = paths[path][method.lower()]["security"]
        assert bool(security) == (path != PAIR) and not any("token" in it for it in security)
