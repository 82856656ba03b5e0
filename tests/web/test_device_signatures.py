"""Only a request that an enrolled key has signed, just as it arrives, is accepted."""

import base64
import hashlib

import pytest
from device import base64url
from rig import Server
from scenes import failure, names
from signer import (
    BOARD,
    DEVICE,
    EVENTS,
    HEADERS,
    HISTORY,
    NONCE,
    OK,
    PAIR,
    SEEN,
    SIGNATURE,
    TIMESTAMP,
    Request,
    Signer,
    add,
    enrol,
    new_key,
    public,
)

BAD = (401, "bad_signature")
ROUTES = [("GET", BOARD), ("GET", HISTORY), ("GET", EVENTS), ("POST", SEEN)]
GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


def test_each_part_altered_on_the_way(machine, server, lamp):
    first, second = failure(machine, "first"), failure(machine, "second")
    request = lamp.request("POST", SEEN, {"session": first})
    for altered in (
        request.but(method="PUT"),
        request.but(target=BOARD),
        request.but(target=f"{SEEN}?redact=1"),
        request.but(target=f"{SEEN}?"),
        request.but(body=request.body.replace(first.encode(), second.encode())),
        request.but(body=request.body + b" "),
        request.but(body=b""),
        request.but({DEVICE: enrol(server).id}),
        request.but({TIMESTAMP: str(int(request.headers[TIMESTAMP]) - 1)}),
        request.but({TIMESTAMP: "0" + request.headers[TIMESTAMP]}),
        request.but({NONCE: "another"}),
        request.but({SIGNATURE: lamp.request().headers[SIGNATURE]}),
    ):
        assert altered.outcome() == BAD, altered
    assert sorted(names(lamp.get())) == ["first", "second"]
    # None of those has used up the nonce.
    assert request.outcome() == (204, None)


def test_each_of_the_seven_lines_is_signed(lamp):
    for n in range(7):
        changed = lamp.request(alter=lambda it, n=n: [*it[:n], it[n] + "0", *it[n + 1 :]])
        left_out = lamp.request(alter=lambda it, n=n: it[:n] + it[n + 1 :])
        assert (changed.outcome(), left_out.outcome()) == (BAD, BAD), n
    assert lamp.request(alter=lambda it: [*it, ""]).outcome() == BAD
    assert lamp.request(alter=lambda it: [*it[:3], it[3].upper(), *it[4:]]).outcome() == BAD
    assert lamp.request().but(body=b"unsigned").outcome() == BAD
    assert lamp.request(alter=list).outcome() == OK


def test_the_target_is_signed_as_it_is_sent(lamp):
    request = lamp.request("GET", f"{BOARD}?redact=1&b=%7e&a=+")
    for query in "redact=1&b=~&a=+", "redact=1&b=%7E&a=+", "redact=1&a=+&b=%7e":
        assert request.but(target=f"{BOARD}?{query}").outcome() == BAD
    assert request.outcome() == OK


def test_a_header_that_is_missing_repeated_or_empty(lamp):
    request = lamp.request()
    for name in HEADERS:
        for value in [], [request.headers[name]] * 2, "":
            assert request.but({name: value}).outcome() == BAD, (name, value)
    lower = {name.lower(): value for name, value in request.headers.items()}
    assert Request(lamp.server, "GET", BOARD, headers=lower).outcome() == OK


def test_a_malformed_header_though_it_is_signed(lamp):
    now = int(lamp.clock())
    for timestamp in f"+{now}", f"-{now}", f"{now}.0", hex(now), "now":
        assert lamp.request(timestamp=timestamp).outcome() == BAD, timestamp
    for nonce in "", "n" * 129, "a b", "a\tb", "é":
        assert lamp.request(nonce=nonce).outcome() == BAD, nonce
    for nonce in "n", "N", "n" * 128, bytes(range(0x21, 0x7F)).decode(), "../../token":
        assert lamp.request(nonce=nonce).outcome() == OK, nonce


def test_the_signatures_encoding(lamp):
    request = lamp.request()
    text = request.headers[SIGNATURE]
    raw = base64.urlsafe_b64decode(text + "==")
    # Adding the group's order to S gives a second signature, which a lax verifier accepts.
    s = int.from_bytes(raw[32:], "little") + GROUP_ORDER
    wrong = [raw[:32] + s.to_bytes(32, "little"), raw[:-1], raw + b"\0", bytes(64)]
    for value in *map(base64url, wrong), raw.hex(), "!" * 86:
        assert request.but({SIGNATURE: value}).outcome() == BAD, value
    assert request.but({SIGNATURE: text + "=="}).outcome() == OK


def test_a_signature_whose_point_has_small_order(lamp):
    """With R as the identity, S = k * a satisfies the equation. Only a strict verifier objects."""

    class Degenerate:
        def sign(self, text):
            seed = hashlib.sha512(lamp.key.private_bytes_raw()).digest()
            a = int.from_bytes(seed[:32], "little") & (2**254 - 8) | 2**254
            r, key = (1).to_bytes(32, "little"), lamp.key.public_key().public_bytes_raw()
            k = int.from_bytes(hashlib.sha512(r + key + text).digest(), "little")
            return r + (k * a % GROUP_ORDER).to_bytes(32, "little")

    assert Signer(lamp.server, lamp.id, Degenerate()).request().outcome() == BAD


def test_another_key_or_an_unknown_device(server, lamp):
    assert Signer(server, lamp.id, new_key()).request().outcome() == BAD
    assert Signer(server, "0" * 16, lamp.key).request().outcome() == (401, "unknown_device")
    for id in "../token", lamp.id[:-1], lamp.id + "0":
        assert Signer(server, id, lamp.key).request().send().status == 401
    assert not list(server.store.glob("nonces/*"))


@pytest.mark.parametrize("scope", ["read", "seen", "titles"])
def test_a_scope_opens_only_its_routes(machine, server, scope):
    ref, device, missing = failure(machine, "job"), enrol(server, scope), (403, "missing_scope")
    for target in BOARD, HISTORY, EVENTS:
        assert device.request("GET", target).outcome() == (OK if scope == "read" else missing)
    assert device.see(ref) == ((204, None) if scope == "seen" else missing)
    assert ("job" in machine.presence("ls")) == (scope != "seen")


def test_the_bearer_token_opens_no_device_route(server):
    token = {"Authorization": f"Bearer {server.token}"}
    for method, target in ROUTES:
        for headers in {}, token:
            assert Request(server, method, target, headers=headers).outcome() == BAD
    assert server.call("GET", "/v0/sessions").status == 200


def test_a_signature_opens_no_other_route(machine, server):
    device = enrol(server, "read,seen,titles")
    server.report()
    for method, target in (
        ("GET", "/v0/health"),
        ("GET", "/v0/sessions"),
        ("GET", "/v0/events"),
        ("POST", "/v0/sessions/end"),
        ("GET", "/fleet/v1/board"),
    ):
        answer = device.request(method, target, {"checkout": {"path": "/work/orders"}}).raw()
        assert (answer.status, answer.text) == (401, "")
    for target in "/device/v1/../../v0/sessions", "/device/v1/%2e%2e/%2e%2e/v0/sessions":
        assert device.request("GET", target).outcome() == (404, "not_found")
    assert len(machine.sessions()) == 1


def test_without_the_flag_there_are_no_device_routes(machine):
    server, key = Server(machine), new_key()
    device = Signer(server, add(machine, public(key))["id"], key)
    for method, target in *ROUTES, ("POST", PAIR), ("GET", "/"), ("GET", "/device/v1/"):
        for request in device.request(method, target), Request(server, method, target):
            answer = request.raw()
            assert (answer.status, answer.text) == (401, "")
            assert answer.headers["WWW-Authenticate"] == "Bearer"
        assert server.call(method, target).outcome == (404, "not_found")
    assert server.out.read_text() == ""
