"""No path, remote or terminal reaches a device, nor a title without that scope."""

import json
import re

import pytest
from rig import until
from scenes import entitle, failure, names, row
from signer import BOARD, HISTORY, SEEN, enrol
from web_rig import WebServer

TITLE = "Buy out the competitor"
FAILED = ["failed", "failed"]


def confide(machine):
    """Puts a secret into every field that can hold one. Gives the refs of the two sessions."""
    machine.git("remote", "add", "origin", "https://secret.test/org/orders.git")
    entitle(machine, f"{TITLE} in /srv/secret-title")
    [titled] = json.loads(machine.presence("ls", "--entries"))
    assert TITLE in titled["name"] and "secret.test" in str(titled["record"]["repository"])
    assert titled["terminal"]["pane"] == "%77"
    texts = ["--task", f"Edit {machine.repo}/a.rs", "--message", "See /var/secret-log"]
    texts += ["--needs-you", "Read /etc/secret-plan — it is in /opt/secret-reason"]
    return titled["record"]["session"], row(machine, "In /srv/secret-key", "waiting", *texts)


@pytest.fixture(params=["local", "remote"])
def scene(request, machine):
    """A server, and the machine whose rows it shows."""
    if request.param == "local":
        return WebServer(machine), machine
    source = request.getfixturevalue("remote")
    return WebServer(machine, "--ssh", "build"), source


@pytest.mark.parametrize("scopes", ["read", "read,titles"])
def test_every_route_is_redacted(tmp_path, scene, scopes):
    server, source = scene
    device = enrol(server, scopes)
    early = device.stream()
    early.next()
    refs = confide(source)
    early.until(lambda _: len(early.entries) == 2)
    late = device.stream()
    views = [late.next()["entries"], list(early.entries.values()), device.get(BOARD)]
    for ref in refs:
        source.presence("end", "--session", ref, "--outcome", "failed")
    for stream in early, late:
        stream.until(lambda _, it=stream: [e["outcome"] for e in it.entries.values()] == FAILED)
    ended = until(lambda: len(history := device.get(HISTORY)) == 2 and history)

    for text in early.text, late.text, json.dumps([*views, ended, device.get(BOARD)]):
        assert "secret" not in text and str(tmp_path.resolve()) not in text
        assert (TITLE in text) == ("titles" in scopes) and "/a.rs" in text
    for entries in *views, ended:
        assert len(entries) == 2 and any(str(it).startswith("In path:") for it in names(entries))
        for entry in entries:
            repository, checkout = entry["record"]["repository"], entry["record"]["checkout"]
            assert (entry["terminal"], repository["remote"]) == (None, None)
            assert re.fullmatch(r"(path:[0-9a-f]+){2}", repository["root"] + checkout["path"])
    for entries in views:
        assert (TITLE in str(names(entries))) == ("titles" in scopes)


def test_devices_with_and_without_titles_share_no_answer(scene):
    server, source = scene
    devices = [enrol(server, scopes) for scopes in ("read,titles", "read")]
    trusted, plain = streams = [device.stream() for device in devices]
    entitle(source, TITLE)
    trusted.until(lambda it: names(it["entries"]) == [TITLE])
    row(source, "marker")
    for stream in streams:
        stream.until(lambda it: "marker" in names(it["entries"]))
    assert TITLE not in plain.text
    assert [TITLE in names(device.get()) for device in devices * 2] == [True, False] * 2


def test_another_machines_row_cannot_be_marked(machine, remote):
    ref, device = failure(remote, "broken"), enrol(WebServer(machine, "--ssh", "build"))
    [entry] = until(device.get)
    assert (entry["record"]["session"], entry["machine"]) == (ref, "build")
    assert device.see(ref) == (404, "not_found")
    assert "broken" in remote.presence("ls") and names(device.get()) == ["broken"]


def test_why_a_machine_is_missing_names_no_path(machine, remote):
    remote.down.touch()
    assert "/etc/secret-ssh" in machine.presence("ls", "--ssh", "build")
    stream = enrol(WebServer(machine, "--ssh", "build")).stream()
    stream.until(lambda it: "unreachable" in str(it["missing"]))
    assert "secret" not in stream.text


def test_a_busy_store_names_no_path(machine, lamp):
    ref = failure(machine, "broken")
    with machine.store_locked():
        refusal = lamp.request("POST", SEEN, {"session": ref}).send()
    assert refusal.outcome == (503, "store_busy") and refusal.headers["Retry-After"] == "1"
    assert "/" not in refusal.text and names(lamp.get()) == ["broken"]
