"""The device list and the nonces are private, versioned, and fail closed."""

import base64
import json

import pytest
from contract import valid
from scenes import at_once
from signer import OK, add, listed, new_code, new_key, pairing, public

INTERNAL = (500, "internal")


def stored(machine):
    return json.loads((machine.store / "devices.json").read_text())


def test_only_the_owner_can_read_them(machine):
    done = machine.run(
        "sh", "-c", 'umask 0; exec presence devices pair --url "$0"', "https://a.test"
    )
    assert done.returncode == 0, done.stderr
    assert (machine.store / "devices.json").stat().st_mode & 0o777 == 0o600


def test_what_the_server_writes_is_private_too(machine, server, lamp):
    assert pairing(server, new_code(machine)).send().status == 201
    assert lamp.request().outcome() == OK
    paths = [machine.store / name for name in ("devices.json", "nonces", f"nonces/{lamp.id}")]
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o600, 0o700, 0o600]
    assert (machine.store / "devices.lock").stat().st_mode & 0o777 == 0o600
    assert len(valid("device-list", stored(machine))["devices"]) == 2
    machine.presence("devices", "revoke", lamp.id)
    assert not paths[-1].exists()


def test_no_file_or_log_holds_a_code_or_a_nonce(machine, server, lamp):
    codes = [server.link.partition("#pair=")[2], new_code(machine), new_code(machine)]
    statuses = [pairing(server, code).send().status for code in (codes[0], codes[1], codes[1])]
    assert statuses == [201, 201, 401]
    refusal = pairing(server, codes[2], name="").send()
    assert refusal.status == 400 and codes[2] not in refusal.text
    assert lamp.request(nonce="a-memorable-nonce").outcome() == OK
    server.stop()
    raw = [base64.urlsafe_b64decode(code + "=") for code in codes]
    secrets = [*(it.encode() for it in codes), *raw, *(it.hex().encode() for it in raw)]
    for file in server.log, *filter(lambda it: it.is_file(), machine.store.rglob("*")):
        held = file.read_bytes()
        assert not any(secret in held for secret in [*secrets, b"a-memorable-nonce"]), file


def test_writers_at_once_lose_nothing(machine, server):
    doomed = add(machine, public(new_key()))["id"]
    calls = [pairing(server, new_code(machine)).outcome for _ in range(4)]
    calls += [lambda: add(machine, public(new_key()))] * 8
    at_once([*calls, lambda: machine.presence("devices", "revoke", doomed)])
    ids = {device["id"] for device in listed(machine)}
    assert len(ids) == 12 and doomed not in ids


DAMAGE = {
    "empty": lambda it: "",
    "cut": lambda it: json.dumps(it)[:-9],
    "misshapen": lambda it: json.dumps({**it, "devices": 7}),
    "newer": lambda it: json.dumps({**it, "format": "2.0"}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_list_that_cannot_be_read_admits_nobody_and_is_kept(machine, server, lamp, damage):
    file, code, stream = machine.store / "devices.json", new_code(machine), lamp.stream()
    good, bad = file.read_text(), DAMAGE[damage](stored(machine))
    stream.next()
    file.write_text(bad)
    server.report(task="Afterwards")
    assert stream.ends() and "Afterwards" not in stream.text
    for request in lamp.request(), pairing(server, code):
        refusal = request.send()
        assert refusal.outcome == INTERNAL and "/" not in refusal.text
    adding = ["add", "--name=x", f"--public-key={public(new_key())}"]
    for words in ["ls"], ["pair"], ["revoke", lamp.id], adding:
        done = machine.run("presence", "devices", *words)
        assert (done.returncode, done.stdout) == (1, "") and "devices.json" in done.stderr
        assert damage != "newer" or "newer" in done.stderr
    assert file.read_text() == bad and server.call("GET", "/v0/health").status == 200
    file.write_text(good)
    assert lamp.request().outcome() == OK


def test_a_newer_minor_format_is_read(machine, lamp):
    newer = {**stored(machine), "format": "1.99", "novelty": True}
    (machine.store / "devices.json").write_text(json.dumps(newer))
    assert lamp.request().outcome() == OK and len(listed(machine)) == 1


def test_deleting_the_list_revokes_everyone(machine, lamp):
    stream = lamp.stream()
    (machine.store / "devices.json").unlink()
    assert lamp.request().outcome() == (401, "unknown_device")
    assert stream.ends() and listed(machine) == []


def test_a_request_whose_nonce_cannot_be_saved_is_refused(machine, lamp):
    (machine.store / "nonces" / lamp.id).mkdir(parents=True)
    refusal = lamp.request().send()
    assert refusal.outcome == INTERNAL and "/" not in refusal.text
