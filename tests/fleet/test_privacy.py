"""What leaves a machine."""

import json
import os

import pytest
from clients import Server
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from device import Device
from machines import body
from support import until
from teams import USERS

pytestmark = pytest.mark.full

TITLE = "Buy out the competitor"


def entitle(machine):
    transcript = machine.home / ".claude/projects/shop/s.jsonl"
    transcript.parent.mkdir(parents=True)
    title = {"type": "ai-title", "aiTitle": f"{TITLE} on {machine.name}", "sessionId": "s"}
    transcript.write_text(json.dumps(title) + "\n")
    machine.env["CLAUDE_PID"] = str(os.getpid())
    machine.hook("UserPromptSubmit", transcript_path=str(transcript), prompt="A private prompt")
    assert [entry["name"] for entry in machine.board()] == [title["aiTitle"]]


def test_only_redacted_entries_reach_the_engine(fleet, engine):
    build = fleet.build
    entitle(build)
    build.report_all([body("/private/shop", "Read /private/plans", task="Edit /private/shop/a.rs")])
    build.run("git", "init", "-q", "shop")
    build.run("git", "-C", "shop", "remote", "add", "origin", "https://private.test/org/shop.git")
    build.report("cloned", "--cwd", "shop")
    assert "private.test" in str(build.board())
    build.report("/private/key", "--name", "In /private/name", "--message", f"{build.home}/notes")
    build.report("ended", "--task", "Ended in /private/task")
    build.presence("end", "--key", "ended", "--message", "See /private/log")
    until(lambda: "See path:" in engine.contents())
    fleet.agrees()
    held = engine.contents()
    assert "/a.rs" in held and "~/notes" in held
    for secret in "private", str(fleet.folder), TITLE:
        assert secret not in held


def test_titles_travel_only_when_asked_and_never_into_a_redacted_view(fleet, engine):
    fleet.build.join(engine.port, USERS["build"], "--titles")
    assert [it.fleet()["titles"] for it in fleet.remotes] == [True, False]
    for machine in fleet.remotes:
        entitle(machine)
        machine.report("named", "--name", "Given")

    def names(*flags):
        return sorted(str(entry["name"]) for entry in fleet.merged(*flags))

    until(lambda: names() == [f"{TITLE} on build", "Given", "Given", "None"])
    assert names("--redact") == ["Given", "Given", "None", "None"]
    held = engine.contents()
    assert f"{TITLE} on runner" not in held and str(fleet.folder) not in held


@pytest.mark.parametrize("scopes", ["read", "read,titles"])
def test_a_device_gets_a_fleets_titles_only_with_that_scope(fleet, engine, scopes):
    fleet.build.join(engine.port, USERS["build"], "--titles")
    entitle(fleet.build)
    Server(fleet.laptop, "serve", "--web", "--fleet", "--port", "0")
    link = json.loads(fleet.laptop.presence("devices", "pair", "--scopes", scopes, "--json"))["url"]
    device = Device.pair(link, Ed25519PrivateKey.generate(), "Lamp")
    shown = [("build", f"{TITLE} on build" if "titles" in scopes else None)]
    assert [(it["machine"], it["name"]) for it in until(device.board)] == shown
    fleet.build.hook("SessionEnd")
    assert [(it["machine"], it["name"]) for it in until(device.history)] == shown


def test_no_redacted_view_has_a_remote_title_or_path(either, engine):
    if either.flags == ["--fleet"]:
        either.build.join(engine.port, USERS["build"], "--titles")
    entitle(either.build)
    either.build.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "true"})
    until(lambda: [it for it in either.merged() if it["attention"] and TITLE in str(it["name"])])
    views = [
        ["ls"],
        ["ls", "--json"],
        ["ls", "--entries"],
        ["watch", "--entries"],
        ["watch", "--json"],
        ["watch", "--needs-you", "--settle", "0"],
        ["watch", "--needs-you", "--settle", "0", "--json"],
    ]
    for view in [either.follow(*words, "--redact") for words in views]:
        text = until(lambda view=view: "Approve Bash" in (it := "".join(view.lines())) and it)
        assert TITLE not in text and str(either.folder) not in text
