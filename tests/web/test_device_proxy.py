"""Devices work through the docs' nginx recipe, over verified TLS, and nothing else does."""

import ssl
from http.client import HTTPSConnection
from urllib.parse import urlsplit

import pytest
from device import Device, Refused
from rig import PATIENCE
from scenes import failure, names, row
from signer import BOARD, HISTORY, Request, invitation, new_key
from web_rig import page_files

pytestmark = [
    pytest.mark.full,
    pytest.mark.parametrize("proxy", ["", "/agents"], ids=["root", "prefix"], indirect=True),
]


def trusting(proxy):
    return ssl.create_default_context(cafile=proxy.certificate)


def through(proxy, request):
    url = urlsplit(proxy.url)
    connection = HTTPSConnection(url.netloc, timeout=PATIENCE, context=trusting(proxy))
    return request.but(target=url.path + request.target).raw(connection)


def test_a_phone_from_pairing_to_revocation(machine, proxy):
    link = invitation(machine, "--url", proxy.url)["url"]
    with pytest.raises(ssl.SSLCertVerificationError):
        Device.pair(link, new_key(), "Phone")
    phone = Device.pair(link, new_key(), "Phone", trusting(proxy))
    ref = failure(machine, "broken")
    assert names(phone.board()) == names(phone.history()) == ["broken"]

    # Each frame is far smaller than a buffer, so a proxy that buffered would time this out.
    boards = (names(entry for _, entry in rows) for rows in phone.follow())
    assert next(boards) == ["broken"]
    phone.seen(ref)
    assert next(boards) == []
    row(machine, "asker", "waiting", "--needs-you", "Approve")
    assert next(boards) == ["asker"]

    machine.presence("devices", "revoke", phone.id)
    assert list(boards) == []
    with pytest.raises(Refused, match="401.*unknown_device"):
        phone.board()


def test_the_target_arrives_as_it_was_signed(lamp, proxy):
    request = lamp.request("GET", f"{BOARD}?redact=1&a=%7e+%2F")
    assert "bad_signature" in through(proxy, request.but(target=HISTORY)).text
    assert through(proxy, request).status == 200
    assert "used_nonce" in through(proxy, request).text


def test_the_page_arrives_whole(server, proxy):
    direct = page_files(lambda target: Request(server, "GET", target).raw())
    for target, answer in direct.items():
        forwarded = through(proxy, Request(server, "GET", target))
        assert (forwarded.status, forwarded.text) == (200, answer.text), target
        policy = "Content-Security-Policy"
        assert forwarded.headers[policy] == answer.headers[policy]


def test_not_even_the_token_reaches_another_route(server, proxy):
    token = {"Authorization": f"Bearer {server.token}"}
    assert Request(server, "GET", "/v0/sessions", headers=token).raw().status == 200
    disguises = ["//v0/sessions", "/v0%2fsessions", "/%760/sessions", "/./v0/sessions"]
    disguises += ["/device/v1/../../v0/sessions", "/device/v1/%2e%2e/%2e%2e/v0/sessions"]
    for target in "/v0/health", "/v0/sessions", "/v0/events", "/fleet/v1/board", *disguises:
        answer = through(proxy, Request(server, "GET", target, headers=token))
        assert (answer.status, answer.headers.get_content_type()) == (404, "text/html"), target
