"""Hooks, joining and pruning, as Python spells them."""

import json
import math
import os
from types import MappingProxyType
from uuid import uuid4

import presence
import pytest
from support import ROOT, Clock, idle_child, raises, report
from systems import needs_getppid

STOP = {"session_id": "a", "hook_event_name": "Stop"}


def test_a_recorded_session_gives_each_record_in_turn(table):
    lines = (ROOT / "tests/hooks/recorded/claude-code.jsonl").read_text("utf-8").splitlines()
    records = [table.hook("claude-code", json.loads(line)) for line in lines]
    wanted = ["idle", "working", "idle", "working", "working", "waiting", "working"]
    assert [it["status"] for it in records] == [*wanted, "working", "idle", "done"]
    assert records[5]["needs_you"] == [{"action": "Approve Bash", "reason": None}]
    assert table.hook("claude-code", {**STOP, "hook_event_name": "CwdChanged"}) is None


@pytest.mark.parametrize(
    "form",
    [dict, MappingProxyType, json.dumps, lambda it: bytearray(json.dumps(it), "utf-8-sig")],
)
def test_a_payload_of_any_form_and_size_applies(table, form):
    payload = {"result": "é\ud83d" * 500_000, **STOP}
    assert table.hook("claude-code", form(payload))["status"] == "idle"


def test_values_that_json_lacks_lose_no_event(table, repository):
    session = uuid4()
    odd = {"session_id": session, "cwd": repository, "tool_response": [object(), math.nan]}
    assert table.hook("codex", {**STOP, **odd})["checkout"]["path"] == str(repository.resolve())
    assert table.entries()[0]["key"] == f"codex:{session}"
    with raises("invalid_json", "payload", match="not list"):
        table.hook("codex", [STOP])


def test_event_and_pid_are_passed_on(table, repository):
    payload = {"sessionId": "a", "cwd": str(repository)}
    record = table.hook("copilot", payload, event="postToolUse", pid=os.getpid())
    assert (record["status"], record["checkout"]["branch"]) == ("working", "main")
    assert [(it["key"], it["pid"]) for it in table.entries()] == [("copilot:a", os.getpid())]


def test_a_bad_hook_names_its_field_and_changes_nothing(table):
    circular = {**STOP}
    circular["self"] = circular
    for code, field, harness, payload, options in [
        ("invalid_argument", "harness", "claude", STOP, {}),
        ("invalid_argument", "harness", None, STOP, {}),
        ("invalid_argument", "event", "codex", STOP, {"event": 1}),
        ("invalid_argument", "event", "codex", {"session_id": "a"}, {}),
        ("invalid_argument", "pid", "codex", STOP, {"pid": -1}),
        ("missing_field", "session_id", "codex", {"hook_event_name": "Stop"}, {}),
        ("invalid_json", "payload", "codex", None, {}),
        ("invalid_json", "payload", "codex", "{", {}),
        ("invalid_json", "payload", "codex", circular, {}),
    ]:
        with raises(code, field):
            table.hook(harness, payload, **options)
    assert table.entries() == []


@needs_getppid
def test_only_a_joined_report_and_end_reach_the_agent_above(table, repository):
    agent = table.hook("claude-code", STOP, pid=os.getppid())["session"]
    body = {**presence.discover(repository, harness="other"), "status": "blocked"}
    record = table.report(body, join=True)["record"]
    assert (record["session"], record["harness"]) == (agent, "claude-code")
    commit = (repository / ".git/refs/heads/main").read_text().strip()
    assert table.drift(agent)["reported"]["commit"] == commit

    apart = table.report(body)["record"]["session"]
    end = {"checkout": {"path": body["checkout"]["path"]}}
    assert table.end(end, join=True)["session"] == agent
    assert table.end(end, join=True)["session"] == apart
    with raises("invalid_argument", "join"):
        table.report(body, join=1)


def test_a_childs_first_hook_in_the_midst_of_session_makes_no_second_row(make_table):
    def mint():
        if payloads:
            table.hook("claude-code", payloads.pop(), pid=child.pid)
        return str(uuid4())

    table, payloads = make_table(mint=mint), [STOP]
    with idle_child() as child:
        row = table.session(pid=child.pid)
        assert payloads == []
        assert table.hook("claude-code", STOP, pid=child.pid)["session"] == row.ref
        assert len(table.entries()) == 1


def test_prune_only_lists_until_it_is_told_to_apply(make_table, tmp_path):
    clock = Clock()
    table = make_table(clock=clock)
    table.report(report(str(tmp_path)))
    clock.now += 100_000
    assert table.prune(stale_for_ms=100_000) == {"stale_for_ms": 100_000, "sessions": []}
    for options, outcome, left in [({}, "previewed", 1), ({"apply": True}, "ended", 0)]:
        [it] = table.prune(stale_for_ms=0, **options)["sessions"]
        assert (it["reasons"], it["silent_ms"], it["outcome"]) == (["silent"], 100_000, outcome)
        assert len(table.entries()) == left
    with raises("invalid_argument", "stale_for_ms"):
        table.prune(stale_for_ms=-1)
    with raises("invalid_argument", "apply"):
        table.prune(stale_for_ms=0, apply="no")
