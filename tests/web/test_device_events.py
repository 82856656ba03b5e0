"""The stream keeps a device's copy of the board true, for as long as the device is enrolled."""

import json
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from rig import report, until
from scenes import failure, names, row, seconds
from signer import EVENTS, OK, Signer, add, enrol, public
from web_rig import WebServer

CROWDED = (503, "too_many_subscribers")


def outline(stream):
    return [(stream.entries[it["session"]]["name"], it["depth"]) for it in stream.order]


def test_the_board_and_then_its_differences(machine, lamp):
    bystander = row(machine, "bystander")
    stream = lamp.stream()
    first = stream.next()
    assert (first["event"], names(first["entries"])) == ("board", ["bystander"])
    assert "missing" not in first

    ref = row(machine, "job", "waiting", "--needs-you", "Approve")
    frame = stream.until(lambda it: it["entries"])
    assert (frame["event"], names(frame["entries"])) == ("difference", ["job"])
    assert frame["order"] == [{"session": it, "depth": 0} for it in (ref, bystander)]

    machine.presence("rename", ref, "renamed")
    frame = stream.until(lambda it: it["entries"])
    assert names(frame["entries"]) == ["renamed"] and "order" not in frame

    machine.presence("end", "--key", "job")
    frame = stream.until(lambda it: it["removed"])
    assert (frame["removed"], frame["entries"]) == ([ref], [])


def test_children_stand_under_their_parent(machine, lamp):
    row(machine, "stuck", "blocked")
    child = row(machine, "child", "working", "--parent", row(machine, "parent"))
    row(machine, "grandchild", "working", "--parent", child)
    family = [("parent", 0), ("child", 1), ("grandchild", 2)]
    stream = lamp.stream()
    stream.next()
    assert outline(stream) == [("stuck", 0), *family]
    row(machine, "grandchild", "waiting", "--needs-you", "Approve")
    stream.until(lambda it: "order" in it)
    assert outline(stream) == [*family, ("stuck", 0)]
    rows = next(lamp.example().follow())
    assert [(entry["name"], depth) for depth, entry in rows] == outline(stream)


def test_what_one_device_has_seen_leaves_anothers_board(machine, server, lamp):
    ref, stream = failure(machine, "broken"), enrol(server, "read").stream()
    assert names(stream.next()["entries"]) == ["broken"]
    lamp.example().seen(ref)
    assert stream.until(lambda it: it["removed"])["order"] == []


def test_now_is_the_servers_time(clock, server):
    clock.move(86_400)
    now = enrol(server, clock=clock).stream().next()["now"]
    assert seconds(now) == clock.now


def test_there_is_no_cursor(machine, lamp):
    row(machine, "job")
    answer = lamp.request("GET", EVENTS).but({"Last-Event-ID": "1"}).send()
    assert (answer.outcome, answer.readline()) == (OK, b"event: board\n")


@pytest.mark.full
def test_a_quiet_board_gives_empty_differences(machine, lamp):
    row(machine, "job")
    stream = lamp.stream()
    stream.next()
    frames = [stream.next() for _ in range(3)]
    for frame in frames:
        assert (frame["event"], frame["entries"], frame["removed"]) == ("difference", [], [])
    assert len({frame["now"] for frame in frames}) == 3


@pytest.mark.full
def test_no_frame_vouches_for_a_store_that_cannot_be_read(machine, server, lamp):
    row(machine, "job")
    stream = lamp.stream()
    stream.next()
    with machine.store_locked():
        locked = time.time()
        # Each takes two seconds, so two beats fall due.
        for _ in range(4):
            assert lamp.request().outcome() == (503, "store_busy")
        unlocked = time.time()
    frame = stream.until(lambda it: seconds(it["now"]) > locked + 1)
    assert seconds(frame["now"]) > unlocked - 0.001


def test_a_closed_stream_leaves_no_descriptor_in_a_merged_view(machine, remote):
    row(remote, "far")
    server = WebServer(machine, "--ssh", "build")
    device, descriptors = enrol(server), Path(f"/proc/{server.process.pid}/fd")
    until(device.get)
    before = len(list(descriptors.iterdir()))
    for stream in [device.stream() for _ in range(8)]:
        stream.next()
        stream.close()
    until(lambda: len(list(descriptors.iterdir())) < before + 8)


def test_a_revoked_device_hears_nothing_more(machine, server, lamp):
    streams, other = [lamp.stream(), lamp.stream()], enrol(server).stream()
    for stream in *streams, other:
        stream.next()
    machine.presence("devices", "revoke", lamp.id)
    server.report(task="Afterwards")
    other.until(lambda it: it["entries"])
    for stream in streams:
        assert stream.ends() and "Afterwards" not in stream.text
    assert lamp.request().outcome() == (401, "unknown_device")
    server.restart()
    assert lamp.request().outcome() == (401, "unknown_device")


def test_revocation_ends_a_quiet_stream(machine, lamp):
    stream = lamp.stream()
    stream.next()
    machine.presence("devices", "revoke", lamp.id)
    revoked = time.time()
    while frame := stream.next():
        assert seconds(frame["now"]) <= revoked


def test_a_key_that_is_added_again_has_only_its_new_scopes(machine, server, lamp):
    stream, old = lamp.stream(), lamp.request()
    assert old.outcome() == OK
    machine.presence("devices", "revoke", lamp.id)
    again = Signer(server, add(machine, public(lamp.key), "--scopes", "seen")["id"], lamp.key)
    assert stream.ends()
    assert again.request().outcome() == (403, "missing_scope")
    assert old.send().status == 401


def test_a_stream_does_not_keep_the_server_from_stopping(server, lamp):
    stream = lamp.stream()
    stream.next()
    server.stop()
    assert stream.ends()


def test_missing_names_a_machine_until_it_can_be_read(machine, remote):
    row(remote, "far")
    remote.down.touch()
    stream = enrol(WebServer(machine, "--ssh", "build")).stream()
    [missing] = stream.until(lambda it: it["missing"])["missing"]
    assert set(missing) == {"source", "since", "cause"} and "build" in missing["source"]
    remote.down.unlink()
    stream.until(lambda it: it["missing"] == [] and stream.entries)
    assert [(it["name"], it["machine"]) for it in stream.entries.values()] == [("far", "build")]


def test_8_streams_for_a_device_and_32_in_all(server):
    *devices, last = (enrol(server) for _ in range(5))
    streams = []
    for device in devices:
        streams += [device.stream() for _ in range(8)]
        refusal = device.request("GET", EVENTS).send()
        assert refusal.outcome == CROWDED and int(refusal.headers["Retry-After"]) > 0
    assert last.request("GET", EVENTS).outcome() == CROWDED
    assert last.get() == [] and server.feed().next()["event"] == "server.hello"

    def change_and_ask():
        # The server may learn that a reader has gone only when it writes.
        server.report(task=str(time.monotonic()))
        return devices[-1].request("GET", EVENTS).outcome() == OK

    streams.pop().close()
    until(change_and_ask)


@pytest.mark.full
def test_a_stream_that_takes_nothing_is_closed(machine, server, lamp):
    # The board must be larger than the system's socket buffers.
    long = "\N{GRINNING FACE}" * 256
    needs = [{"action": f"{n}{long}", "reason": long} for n in range(8)]
    bodies = [report(f"/work/{n}", "waiting", needs_you=needs) for n in range(500)]
    for body in bodies:
        assert server.open("POST", "/v0/sessions/report", json.dumps(body)).status == 201
    connection = HTTPConnection("127.0.0.1", server.port)
    sock = connection.sock = server.send(window=4096)
    ends = f":{server.port:04X} 0100007F:{sock.getsockname()[1]:04X} 01 "
    began, answer = time.monotonic(), lamp.request("GET", EVENTS).open(connection)

    def established():
        return ends in Path("/proc/net/tcp").read_text()

    assert answer.status == 200 and established()
    until(lambda: not established())
    assert time.monotonic() - began >= 10
    assert lamp.request("GET", EVENTS).outcome() == OK
