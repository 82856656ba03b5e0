"""A pairing code enrols one key, once, within two minutes."""

import re
import time
from collections import Counter

import pytest
from device import Device, Refused
from scenes import at_once, entitle, names, row
from signer import (
    OK,
    PAIR,
    WEAK_KEYS,
    Request,
    Signer,
    add,
    listed,
    new_code,
    new_key,
    pairing,
    public,
)

PAIRED, USED, UNKNOWN = (201, None), (401, "used_code"), (401, "unknown_code")
THROTTLED = (429, "too_many_attempts")


def test_the_servers_link_pairs_one_device(machine, server):
    assert re.fullmatch(rf"{server.url}/#pair=[\w-]{{43}}", server.link)
    row(machine, "job")
    key = new_key()
    device = Device.pair(server.link, key, "Phone")
    assert names(device.board()) == ["job"]
    with pytest.raises(Refused, match="401.*used_code"):
        Device.pair(server.link, new_key(), "Another")
    [it] = listed(machine)
    assert (it["id"], it["name"], it["public_key"]) == (device.id, "Phone", public(key))
    assert it["scopes"] == ["read", "seen"]


def test_the_command_chooses_the_scopes(machine, server):
    code = new_code(machine, "--scopes", "read")
    assert pairing(server, code, scopes=["read", "titles"]).send().status == 400
    answer = pairing(server, code).send()
    assert (answer.outcome, answer.json["scopes"]) == (PAIRED, ["read"])
    assert listed(machine) == [answer.json]


def test_one_code_from_many_threads(machine, server):
    code = new_code(machine)
    outcomes = at_once([pairing(server, code).outcome for _ in range(16)])
    assert Counter(outcomes) == {PAIRED: 1, USED: 15}
    assert len(listed(machine)) == 1


def test_codes_outlast_the_server(machine, server):
    used, unused = pairing(server, new_code(machine)), pairing(server, new_code(machine))
    assert used.outcome() == PAIRED
    server.kill()
    server.start()
    assert (used.outcome(), unused.outcome()) == (USED, PAIRED)


def test_a_revoked_device_cannot_come_back_by_its_code(machine, server):
    request = pairing(server, new_code(machine))
    machine.presence("devices", "revoke", request.send().json["id"])
    assert request.outcome() == USED and listed(machine) == []


def test_a_code_lasts_120_s(clock, machine, server):
    timely, late = new_code(machine), new_code(machine)
    clock.move(119)
    assert pairing(server, timely).outcome() == PAIRED
    clock.move(2)
    for code in late, server.link.partition("#pair=")[2]:
        assert pairing(server, code).outcome() == (401, "expired_code")
    assert pairing(server, timely).outcome() == USED


def test_the_latest_32_codes_are_remembered(clock, machine, server):
    codes = [new_code(machine) for _ in range(33)]
    assert len(set(codes)) == 33
    assert [pairing(server, code).outcome() for code in codes[:2]] == [UNKNOWN, PAIRED]


def test_a_key_that_pairs_again_keeps_its_id(machine, server):
    key = new_key()
    entitle(machine, "A title")
    first = pairing(server, new_code(machine, "--scopes", "read,titles"), key).send().json
    device = Signer(server, first["id"], key)
    stream, sent = device.stream(), device.request()
    assert names(stream.next()["entries"]) == ["A title"] and sent.outcome() == OK

    again = pairing(server, new_code(machine), name="Tablet", public_key=public(key) + "=").send()
    assert again.outcome == PAIRED and listed(machine) == [again.json]
    assert [again.json[it] for it in ("id", "name", "scopes")] == [
        first["id"],
        "Tablet",
        ["read", "seen"],
    ]
    assert names(device.get()) == [None] and sent.outcome() == (401, "used_nonce")

    # The stream that was opened with `titles` may end or go on, but has lost that scope too.
    entitle(machine, "A later title")
    row(machine, "marker")
    while stream.next() and "marker" not in stream.text:
        pass
    assert "A later title" not in stream.text


def test_a_bad_name_or_body_leaves_the_code_unused(machine, server):
    code = new_code(machine)
    for name in "", "n" * 65, "two\nlines", "\x1b[2J", "a\u2028b", None, 7:
        assert pairing(server, code, name=name).send().status == 400, name
    for body in b"", b"{", b"[]", b"{}", f'{{"code": "{code}"}}'.encode():
        assert Request(server, "POST", PAIR, body).send().status == 400, body
    assert listed(machine) == []
    name = "\N{MOBILE PHONE}" * 64
    assert pairing(server, code + "=", name=name).send().json["name"] == name


def test_a_bad_key_leaves_the_code_unused(machine, server):
    code, good = new_code(machine), public(new_key())
    for key in *WEAK_KEYS, "", good[:-3], good + "AAAA", "!" * 43, None:
        assert pairing(server, code, public_key=key).send().status == 400, key
    assert pairing(server, code, public_key=good).outcome() == PAIRED


def refuse_20(server):
    assert [pairing(server, public(new_key())).outcome() for _ in range(20)] == [UNKNOWN] * 20


def test_20_refusals_stop_pairing_and_nothing_else(machine, server, lamp):
    refuse_20(server)
    refusal = pairing(server, new_code(machine)).send()
    assert refusal.outcome == THROTTLED and 0 < int(refusal.headers["Retry-After"]) <= 61
    assert lamp.request().outcome() == OK and len(listed(machine)) == 1


def test_attempts_at_once_are_counted_too(server):
    outcomes = at_once([pairing(server, public(new_key())).outcome for _ in range(40)])
    assert Counter(outcomes) == {UNKNOWN: 20, THROTTLED: 20}


@pytest.mark.full
def test_pairing_works_again_after_retry_after(machine, server):
    refuse_20(server)
    refusal = pairing(server, new_code(machine)).send()
    assert refusal.outcome == THROTTLED
    time.sleep(int(refusal.headers["Retry-After"]))
    assert pairing(server, new_code(machine)).outcome() == PAIRED


@pytest.mark.full
def test_there_may_be_100_devices(machine, server):
    keys = [new_key() for _ in range(100)]
    ids = [add(machine, public(key))["id"] for key in keys[:-1]]
    assert pairing(server, new_code(machine), keys[-1]).outcome() == PAIRED
    request = pairing(server, new_code(machine))
    assert request.outcome() == (409, "too_many_devices")
    done = machine.run(
        "presence", "devices", "add", "--name=x", f"--public-key={public(new_key())}"
    )
    assert done.returncode == 1 and "devices revoke" in done.stderr
    assert pairing(server, new_code(machine), keys[0]).send().json["id"] == ids[0]
    machine.presence("devices", "revoke", ids[1])
    assert request.outcome() == PAIRED and len(listed(machine)) == 100
