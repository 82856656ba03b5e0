"""A request works once, and only near its time."""

from collections import Counter
from email.utils import parsedate_to_datetime

import pytest
from scenes import at_once
from signer import EVENTS, HISTORY, OK, Signer, enrol

USED, UNTIMELY = (401, "used_nonce"), (401, "bad_timestamp")


def test_a_nonce_works_once_for_each_device(server, lamp):
    request = lamp.request(nonce="once")
    assert [request.outcome() for _ in range(3)] == [OK, USED, USED]
    assert lamp.request("GET", HISTORY, nonce="once").outcome() == USED
    assert lamp.request(nonce="once", timestamp=int(lamp.clock()) + 2).outcome() == USED
    assert enrol(server).request(nonce="once").outcome() == OK
    stream = lamp.request("GET", EVENTS)
    assert [stream.outcome(), stream.outcome()] == [OK, USED]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_replay_after_a_restart(clock, server, end):
    lamp = enrol(server, clock=clock)
    unsent, sent = lamp.request(), []
    for _ in range(2):
        sent += [lamp.request(timestamp=clock.now + ahead) for ahead in (-60, 0, 5)]
        assert [request.outcome() for request in sent[-3:]] == [OK] * 3
        getattr(server, end)()
        server.start()
        assert {request.outcome() for request in sent} == {USED}
    assert unsent.outcome() == OK


def test_one_request_from_many_threads(lamp):
    for _ in range(3):
        assert Counter(at_once([lamp.request().outcome] * 16)) == {OK: 1, USED: 15}


def test_many_requests_at_once_are_all_remembered(clock, server):
    lamp = enrol(server, clock=clock)
    requests = [lamp.request().outcome for _ in range(24)]
    assert set(at_once(requests)) == {OK}
    server.kill()
    server.start()
    assert set(at_once(requests)) == {USED}


def test_a_request_may_be_60_s_old_or_5_s_early(clock, server, lamp):
    for ahead, outcome in (-61, UNTIMELY), (-60, OK), (0, OK), (5, OK), (6, UNTIMELY):
        assert lamp.request(timestamp=clock.now + ahead).outcome() == outcome, ahead
    for timestamp in 0, clock.now * 1000, clock.now + 2**32:
        assert lamp.request(timestamp=timestamp).outcome() == UNTIMELY, timestamp
    for timestamp in 2**63 - 1, 2**63, 2**64 - 1, 2**64 + clock.now, 10**40:
        assert lamp.request(timestamp=timestamp).send().status == 401, timestamp


def test_a_nonce_is_remembered_for_as_long_as_its_request_is_valid(clock, server):
    lamp = enrol(server, clock=clock)
    early = lamp.request(timestamp=clock.now + 5)
    assert early.outcome() == OK
    for seconds, outcome in (65, USED), (1, UNTIMELY), (-66, USED):
        clock.move(seconds)
        assert lamp.request().outcome() == OK
        assert early.outcome() == outcome


def test_a_device_can_take_its_time_from_a_refusal(clock, server, lamp):
    clock.move(3600)
    refusal = lamp.request().send()
    assert refusal.outcome == UNTIMELY
    now = parsedate_to_datetime(refusal.headers["Date"]).timestamp()
    assert Signer(server, lamp.id, lamp.key, lambda: now).request().outcome() == OK


@pytest.mark.full
def test_a_device_may_have_1024_valid_requests(clock, server):
    lamp, other = enrol(server, clock=clock), enrol(server, clock=clock)
    first = [lamp.request() for _ in range(1024)]
    assert {request.outcome() for request in first} == {OK}
    size = (server.store / "nonces" / lamp.id).stat().st_size
    for _ in range(2):
        refusal = lamp.request().send()
        assert refusal.outcome == (429, "too_many_requests")
        assert (first[0].outcome(), first[-1].outcome(), other.request().outcome()) == (
            USED,
            USED,
            OK,
        )
        server.restart()

    clock.move(int(refusal.headers["Retry-After"]))
    second = [lamp.request() for _ in range(100)]
    assert {request.outcome() for request in second} == {OK}
    assert first[0].outcome() == UNTIMELY
    server.restart()
    assert {request.outcome() for request in second} == {USED}
    assert (server.store / "nonces" / lamp.id).stat().st_size == size
