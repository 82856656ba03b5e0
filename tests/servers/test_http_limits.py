"""Clients that misbehave get the specified answer while the others carry on."""

import fcntl
import json
import os
import select
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from rig import MIB, PATIENCE, Server, feed_on, read_to_end, report, until, without_descriptors

REPORT = "/v0/sessions/report"
LONG_PATH = "/" + "x" * 60_000


def test_the_token_comes_before_everything(server):
    token = server.token
    wrong = [None, "", "Bearer", "Bearer x", f"Bearer {token}x", f"Bearer {token[:-1]}", token]
    wrong += [f"bearer {token}", f"Bearer  {token}", f"Basic {token}", f"Bearer {token.swapcase()}"]
    for value in wrong:
        for method, path in ("GET", "/v0/events"), ("PUT", "/nowhere"), ("POST", REPORT):
            answer = server.call(method, path, report(), {"Authorization": value})
            assert (answer.status, answer.text) == (401, "")
            assert answer.headers["WWW-Authenticate"] == "Bearer"
    twice = read_to_end(server.send(b"GET /v0/health HTTP/1.1\r\nHost: x\r\n\r\n" * 2))
    assert twice.count(b"HTTP/1.1 401") == 1
    assert server.call("GET", "/v0/sessions").json["sessions"] == []
    server.carries_on()


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_may_be_64_kib_and_no_more(server, chunked):
    for size, outcome in (65_536, (201, None)), (65_537, (413, "too_large")):
        body = json.dumps(report()).encode().ljust(size)
        answer = server.open("POST", REPORT, iter([body[:9], body[9:]]) if chunked else body)
        assert server.finish(answer, "record").outcome == outcome


@pytest.mark.parametrize(
    "header, piece, count",
    [
        (f"Content-Length: {100 * MIB}", b" " * MIB, 100),
        ("Transfer-Encoding: chunked", b"400\r\n" + b" " * 1024 + b"\r\n", 1 << 60),
    ],
    ids=["100 MB", "endless"],
)
def test_a_huge_body_is_refused_while_it_is_sent(server, header, piece, count):
    sock = server.send(server.head("POST", REPORT, header))

    def pour():
        with suppress(ConnectionError):
            for _ in range(count):
                sock.sendall(piece)

    pouring = threading.Thread(target=pour, daemon=True)
    pouring.start()
    assert server.answer(sock).outcome == (413, "too_large")
    server.carries_on()
    pouring.join(PATIENCE)
    assert not pouring.is_alive()
    server.carries_on()


def test_deep_nesting(server):
    for depth, outcome in (100_000, (413, "too_large")), (30_000, (400, "invalid_field")):
        body = json.dumps(report(task="X")).replace('"X"', "[" * depth + "]" * depth)
        assert server.call("POST", REPORT, body.encode()).outcome == outcome
    server.carries_on()


def test_a_request_needs_one_well_formed_host(server):
    def answer(version, *hosts, token=server.token):
        lines = [f"GET /v0/sessions/none HTTP/{version}", f"Authorization: Bearer {token}"]
        lines += [f"Host: {host}" for host in hosts]
        return server.answer(server.send("\r\n".join([*lines, "", ""]).encode()))

    for hosts in [], ["a", "a"], ["a b"], ["a/b"], ["me@a"], ["a:port"], ["[::1"]:
        refused = answer("1.1", *hosts)
        assert (refused.status, refused.json["error"]["field"]) == (400, "Host"), hosts
    assert answer("1.1", token="wrong").status == answer("1.0", "a", "b").status == 400
    for host in "", "phone.example.test", "127.0.0.1:1", "[::1]:1", "a:":
        assert answer("1.1", host).status == 404, host
    assert answer("1.0").status == 404


def test_what_is_not_http_is_turned_away(server):
    assert read_to_end(server.send(b"\x16\x03\x01 hello\r\n\r\n")).startswith(b"HTTP/1.1 400")
    huge = server.head("GET", "/v0/health", "Padding: " + "x" * 20_000)
    assert read_to_end(server.send(huge)).startswith(b"HTTP/1.1 431")
    server.carries_on()


@pytest.mark.full
def test_stalled_clients_time_out_and_a_quiet_feed_is_kept_alive(server):
    """One test, so that the server's real timeouts run side by side."""
    for index in range(40):
        server.report(f"{LONG_PATH}{index}")
    not_reading = server.send(server.head("GET", "/v0/sessions") * 20, window=4096)
    feed = server.feed()
    feed.next()
    stalled = [
        server.send(),
        server.send(b"GET /v0/health HTTP/1.1\r\nHost:"),
        server.send(server.head("POST", REPORT, "Content-Length: 100") + b"{"),
    ]
    idle = server.send(server.head("GET", "/v0/health"))
    dripping = server.send(server.head("POST", REPORT, "Content-Length: 60000"))
    server.carries_on()
    while not select.select([dripping], [], [], 0.2)[0]:
        dripping.sendall(b" ")
    for sock in *stalled, dripping:
        assert server.answer(sock).outcome == (408, "timeout")
        assert read_to_end(sock) == b""
    assert read_to_end(idle).count(b"HTTP/1.1 ") == 1
    until(lambda: feed.raw() == ": keepalive\n\n")
    until(lambda: was_closed(not_reading))
    server.carries_on()


def was_closed(sock):
    """Without reading: a write to a closed peer fails."""
    try:
        sock.send(b"\r\n")
    except ConnectionError:
        return True


def test_a_subscriber_that_never_reads_is_dropped(server):
    deaf = server.send(server.head("GET", "/v0/events"), window=4096)
    attentive = server.feed()
    attentive.next()
    for index in range(250):
        server.report(LONG_PATH, task=str(index))
        assert attentive.next()["data"]["task"] == str(index)
    assert 0 < read_to_end(deaf).count(b"event: ") < 250
    server.carries_on()


def test_a_hello_or_replay_over_the_backlog_arrives_whole(server):
    start = server.feed("?cursor=").next()["id"]
    refs = [server.report(f"{LONG_PATH}{index}")["session"] for index in range(120)]
    fresh, resumed = server.feed(), server.feed(headers={"Last-Event-ID": start})
    last = server.report()["session"]
    assert [record["session"] for record in fresh.next()["data"]["sessions"]][:120] == refs
    assert [resumed.next()["data"]["session"] for _ in range(121)] == [*refs, last]


def test_a_slow_reader_gets_its_whole_replay_beside_a_busy_writer(machine, server):
    start = server.feed("?cursor=").next()["id"]
    # More than one read of the journal, and more than the socket and the backlog hold.
    path, count = "/" + "x" * 4_000, 1_500
    lines = "".join(json.dumps(report(path, task=str(index))) + "\n" for index in range(count))
    (machine.home / "all.jsonl").write_text(lines)
    machine.presence("report", "--file", machine.home / "all.jsonl")
    feed = feed_on(server.send(server.head("GET", f"/v0/events?cursor={start}"), window=4096))
    with ThreadPoolExecutor() as pool, machine.store_locked():
        first = pool.submit(lambda: [feed.next()["data"]["task"] for _ in range(400)])
        assert server.call("GET", "/v0/health").outcome == (503, "store_busy")
    tasks = first.result()
    for index in range(count, count + 30):
        server.report(LONG_PATH, task=str(index))
    tasks += [feed.next()["data"]["task"] for _ in range(count + 30 - len(tasks))]
    assert tasks == [str(index) for index in range(count + 30)]


def test_a_hello_that_is_still_being_read_is_not_cut_by_news(server):
    refs = [server.report(f"{LONG_PATH}{index}")["session"] for index in range(120)]
    feed = feed_on(server.send(server.head("GET", "/v0/events"), window=4096))
    assert feed.response.peek().startswith(b"event: server.hello")
    for index in range(30):
        server.report(LONG_PATH, task=str(index))
    assert [record["session"] for record in feed.next()["data"]["sessions"]] == refs
    assert [feed.next()["data"]["task"] for _ in range(30)] == [str(it) for it in range(30)]


def test_a_client_that_half_closes_gets_its_answer(server):
    def half_closed(request):
        sock = server.send(request)
        sock.shutdown(socket.SHUT_WR)
        return sock

    feed = feed_on(half_closed(server.head("GET", "/v0/events")))
    assert feed.next()["event"] == "server.hello"
    body = json.dumps(report()).encode()
    head = server.head("POST", REPORT, f"Content-Length: {len(body)}")
    assert server.answer(half_closed(head + body[:-1])).outcome == (400, "invalid_json")
    assert server.answer(half_closed(head + body)).status == 201
    assert read_to_end(half_closed(server.head("GET", "/v0/health"))).startswith(b"HTTP/1.1 200")
    assert feed.next()["event"] == "session.started"


@pytest.mark.parametrize("route", ["report", "end"])
def test_a_redacted_post_that_was_applied_is_answered(machine, server, route):
    """Another process takes the lock as soon as the write is done, and keeps it."""
    database = machine.store / "presence.db"
    body = report() if route == "report" else {"checkout": {"path": "/work/orders"}}
    body = json.dumps(body).encode()
    head = server.head("POST", f"/v0/sessions/{route}?redact=1", f"Content-Length: {len(body)}")
    for index in range(25):
        server.report(task=str(index))
        before = database.read_bytes()
        with open(machine.store / "lock") as lock:
            sock = server.send(head + body)
            while not select.select([sock], [], [], 0)[0] and database.read_bytes() == before:
                pass
            fcntl.flock(lock, fcntl.LOCK_EX)
            answer = server.answer(sock)
        assert answer.status == 200
        assert answer.json["checkout"]["path"].startswith("path:")


def test_a_feed_outlasts_a_lack_of_descriptors(machine, server):
    feed = server.feed()
    feed.next()
    with without_descriptors(server.process):
        machine.presence("report", "--status", "idle", "--task", "meanwhile")
        until(lambda: "store_unavailable" in server.log.read_text())
    assert feed.next()["data"]["task"] == "meanwhile"


def test_the_33rd_subscriber_waits_for_a_seat(server):
    feeds = [server.feed() for _ in range(32)]
    assert {feed.next()["event"] for feed in feeds} == {"server.hello"}
    refused = server.call("GET", "/v0/events")
    assert refused.outcome == (503, "too_many_subscribers")
    assert refused.headers["Retry-After"] == "5"
    server.carries_on()
    assert {feed.next()["event"] for feed in feeds} == {"session.started"}
    feeds.pop().response.close()
    until(lambda: server.open("GET", "/v0/events").status == 200)


def test_the_129th_connection_is_closed(server):
    # They queue while the server is stopped, so no timeout frees a slot however slow this test is.
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    *held, extra = [server.send(server.head("GET", "/nowhere")) for _ in range(129)]
    server.process.send_signal(signal.SIGCONT)
    assert read_to_end(extra) == b""
    assert [server.answer(sock).status for sock in held] == [404] * 128
    for sock in held:
        sock.close()

    def admitted():
        with suppress(ConnectionError):
            return server.call("GET", "/v0/health").status == 200

    until(admitted)
    server.carries_on()


def test_a_full_table_refuses_only_new_checkouts(machine, server):
    lines = "".join(json.dumps(report(f"/work/{index}")) + "\n" for index in range(10_000))
    (machine.home / "all.jsonl").write_text(lines)
    machine.presence("report", "--file", machine.home / "all.jsonl")
    refused = server.call("POST", REPORT, report("/work/one-more"))
    assert refused.outcome == (503, "too_many_sessions")
    assert refused.headers["Retry-After"] == "60"
    assert server.call("POST", REPORT, report("/work/7")).status == 200


def test_a_locked_store_stalls_only_those_who_need_it(machine, server):
    feed = server.feed()
    feed.next()
    body = json.dumps(report()).encode()
    request = server.head("POST", REPORT, f"Content-Length: {len(body)}") + body
    with machine.store_locked():
        waiting = [server.send(request) for _ in range(3)]
        assert server.call("GET", "/nowhere").status == 404
        assert len(select.select(waiting, [], [], 0)[0]) < 3
        for sock in waiting:
            busy = server.answer(sock)
            assert (busy.outcome, busy.headers["Retry-After"]) == ((503, "store_busy"), "1")
    server.carries_on()
    assert feed.next()["event"] == "session.started"


def test_a_log_that_nobody_reads_stalls_nobody(machine):
    server = Server(machine, stderr=subprocess.PIPE)
    for _ in range(800):
        assert server.open("POST", REPORT, json.dumps(report())).status in (200, 201)
    server.stop()
