"""`presence mcp` over raw JSON-RPC: the protocol, the tools and whose session it reports."""

import json
import os
import signal

import pytest
from jsonschema import Draft202012Validator
from presence import Presence
from rig import BIN, CAPABILITIES, NEEDS, PATIENCE, SESSIONS, Mcp, checked, until

HANDSHAKES = ["2025-11-25", "2025-06-18", "2024-11-05"]
MODERN = "2026-07-28"
UPDATED = "notifications/resources/updated"


@pytest.mark.parametrize("version", [*HANDSHAKES, MODERN])
def test_each_version_reports_reads_and_ends(machine, version):
    mcp = Mcp(machine, version=version)
    if version == MODERN:
        hello = mcp.result("server/discover")
        assert hello["supportedVersions"] == [MODERN, *HANDSHAKES]
    else:
        hello = mcp.hello
        assert (hello["protocolVersion"], hello["serverInfo"]["name"]) == (
            version,
            "arcane-presence",
        )
    assert hello["capabilities"] == {"tools": {}, "resources": {"subscribe": True}}
    results = [
        mcp.result("ping"),
        mcp.result("tools/list"),
        mcp.result("resources/list"),
        reported := mcp.tool("presence_report", status="working"),
        sessions := mcp.result("resources/read", uri=SESSIONS),
        capabilities := mcp.result("resources/read", uri=CAPABILITIES),
        ended := mcp.tool("presence_end"),
    ]
    assert {it.get("resultType") for it in results} == {"complete" if version == MODERN else None}
    assert [part["type"] for part in reported["content"]] == ["text"]
    [contents] = sessions["contents"]
    assert (contents["uri"], contents["mimeType"]) == (SESSIONS, "application/json")
    snapshot = checked("snapshot", json.loads(contents["text"]))
    assert snapshot["sessions"] == [reported["structuredContent"]]
    assert json.loads(capabilities["contents"][0]["text"]) == {"observe": True, "actions": []}
    assert checked("record", ended["structuredContent"])["status"] == "done"
    assert mcp.ask("tools/call", name="other")["error"]["code"] == -32602
    assert mcp.ask("resources/read", uri="arcane://other")["error"]["code"] == -32602
    assert mcp.ask("other")["error"]["code"] == -32601


def test_other_versions(machine):
    for asked in "1999-01-01", "2025-03-26", MODERN:
        mcp = Mcp(machine, version=None)
        client = {"name": "test", "version": "0"}
        hello = mcp.result("initialize", protocolVersion=asked, capabilities={}, clientInfo=client)
        assert hello["protocolVersion"] == HANDSHAKES[0]
        assert "resultType" not in mcp.result("tools/list")
    meta = {"io.modelcontextprotocol/protocolVersion": "2030-01-01"}
    error = mcp.ask("tools/list", _meta=meta)["error"]
    assert error["code"] == -32022
    assert error["data"] == {"supported": [MODERN, *HANDSHAKES], "requested": "2030-01-01"}
    assert MODERN in mcp.result("server/discover")["supportedVersions"]


@pytest.mark.parametrize("version", HANDSHAKES)
def test_subscribe_notifies_once_per_event(machine, version):
    mcp = Mcp(machine, version=version)
    assert mcp.ask("resources/subscribe", uri="arcane://other")["error"]["code"] == -32602
    for uri in SESSIONS, SESSIONS, CAPABILITIES:
        assert mcp.result("resources/subscribe", uri=uri) == {}
    for command in ["report", "--status", "idle"], ["end"]:
        machine.presence(*command)
        assert mcp.lines.next() == {
            "jsonrpc": "2.0",
            "method": UPDATED,
            "params": {"uri": SESSIONS},
        }
    assert mcp.result("resources/unsubscribe", uri=SESSIONS) == {}
    mcp.report()
    assert mcp.result("ping") == {}


def test_listen_notifies_until_it_is_cancelled(machine):
    mcp = Mcp(machine, version=MODERN)
    wanted = {"resourceSubscriptions": [SESSIONS]}
    first = mcp.send("subscriptions/listen", notifications=wanted)
    assert mcp.lines.next()["params"]["notifications"] == wanted
    machine.presence("report", "--status", "idle")
    update = mcp.lines.next()
    assert (update["method"], update["params"]["uri"]) == (UPDATED, SESSIONS)
    assert update["params"]["_meta"] == {"io.modelcontextprotocol/subscriptionId": first}
    mcp.notify("notifications/cancelled", requestId=first)
    mcp.result("ping")
    mcp.report()
    for _ in range(16):
        mcp.send("subscriptions/listen", notifications=wanted)
        assert mcp.lines.next()["method"] == "notifications/subscriptions/acknowledged"
    assert (
        "already open" in mcp.ask("subscriptions/listen", notifications=wanted)["error"]["message"]
    )
    mcp.process.stdin.close()
    last = [mcp.lines.next() for _ in range(32)]
    answered = {it["id"] for it in last if it.get("result", {}).get("resultType") == "complete"}
    assert {it["params"]["requestId"] for it in last if "method" in it} == answered
    assert (len(answered), mcp.process.wait(PATIENCE)) == (16, 0)


@pytest.mark.parametrize("stop", [lambda it: it.stdin.close(), lambda it: it.terminate()])
def test_a_listen_that_the_server_ends_gets_a_notice_and_then_its_answer(machine, stop):
    mcp = Mcp(machine, version=MODERN)
    sent = mcp.send("subscriptions/listen", notifications={"resourceSubscriptions": [SESSIONS]})
    mcp.lines.next()
    stop(mcp.process)
    meta = {"io.modelcontextprotocol/subscriptionId": sent}
    assert mcp.lines.next() == {
        "jsonrpc": "2.0",
        "method": "notifications/cancelled",
        "params": {"requestId": sent, "_meta": meta},
    }
    answer = mcp.lines.next()
    assert (answer["id"], answer["result"]["resultType"]) == (sent, "complete")
    assert mcp.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("version", [HANDSHAKES[0], MODERN])
def test_bad_parameters_are_not_an_unknown_method(machine, version):
    mcp = Mcp(machine, version=version)
    for method, params, cause in [
        ("tools/call", {}, "name"),
        ("tools/call", {"name": 5}, "string"),
        ("tools/call", {"name": "presence_end", "arguments": []}, "map"),
        ("tools/list", {"cursor": 5}, "string"),
        ("resources/list", {"cursor": 5}, "string"),
        ("resources/read", {}, "uri"),
        ("resources/subscribe", {"uri": None}, "string"),
        ("resources/unsubscribe", {}, "uri"),
        ("subscriptions/listen", {}, "notifications"),
        ("initialize", {}, "protocolVersion"),
        ("ping", {"_meta": 5}, "map"),
    ]:
        error = mcp.ask(method, **params)["error"]
        assert (error["code"], cause in error["message"]) == (-32602, True), (method, error)
    for params in b"", b',"params":[]', b',"params":null':
        mcp.write(b'{"jsonrpc":"2.0","id":"a","method":"tools/call"' + params + b"}\n")
        assert mcp.lines.next()["error"]["code"] == -32602
    mcp.notify("tools/call")
    assert mcp.result("tools/list")["tools"]


def test_without_a_dialect_a_report_is_answered_in_its_own(machine, mcp):
    schema = mcp.result("tools/list")["tools"][0]["inputSchema"]
    for dialect, key in NEEDS.items():
        arguments = {"status": "waiting", key: [key]}
        Draft202012Validator(schema).validate(arguments)
        record = checked("record", mcp.report(**arguments), dialect)
        assert record[key] == [{"action": key, "reason": None}]
    both = mcp.tool("presence_report", status="idle", needs_you=[], required_actions=[])
    assert both["isError"] and "only one" in both["content"][0]["text"]
    assert machine.sessions("--dialect", "v1.23") == [record]


@pytest.mark.parametrize("dialect, needs", NEEDS.items())
def test_the_arguments_of_a_report(machine, dialect, needs):
    mcp = Mcp(machine, "--dialect", dialect, env={"CODEX_CI": "1"})
    schema, end_schema = (tool["inputSchema"] for tool in mcp.result("tools/list")["tools"])
    names = {"status", "task", "spell", "message", needs, "agent", "cwd", "harness"}
    assert (set(schema["properties"]), set(end_schema["properties"])) == (names, {"cwd"})
    assert schema["additionalProperties"] is end_schema["additionalProperties"] is False
    lines = ["Approve — it drops — a column", "Log in"]
    arguments = {
        "status": "waiting",
        "task": "a\n\ud83d",
        "spell": "s",
        "message": "m",
        needs: lines,
    }
    Draft202012Validator(schema).validate(arguments)
    record = checked("record", mcp.report(**arguments), dialect)
    assert [record[key] for key in ("task", "spell", "message")] == ["a \ufffd", "s", "m"]
    assert (record["harness"], record["checkout"]["branch"]) == ("codex", "trunk")
    assert record[needs] == [
        {"action": "Approve", "reason": "it drops — a column"},
        {"action": "Log in", "reason": None},
    ]
    [other] = set(NEEDS.values()) - {needs}
    result = mcp.tool(
        "presence_report", status="idle", message="", harness="cron", **{other: lines}
    )
    assert other in result["content"][0]["text"]
    kept = [result["structuredContent"][key] for key in ("task", "message", "harness", needs)]
    assert kept == ["a \ufffd", None, "cron", []]


def test_bad_arguments_are_named_and_change_nothing(machine, mcp):
    bad = [("status", value) for value in ("done", "Working", 1, None)]
    bad += [(name, 5) for name in ("task", "spell", "message", "agent", "cwd", "harness")]
    bad += [("needs_you", value) for value in ("x", [1], [{"action": "x"}], [" "], ["x"] * 21)]
    bad += [("harness", "vim"), ("cwd", str(machine.home / "absent"))]
    for name, value in bad:
        arguments = {"status": "idle", name: value}
        result = mcp.result("tools/call", name="presence_report", arguments=arguments)
        assert result["isError"] and name in result["content"][0]["text"], result
        assert "structuredContent" not in result
    assert mcp.result("tools/call", name="presence_report")["isError"]
    assert mcp.tool("presence_end", cwd=5)["isError"]
    assert machine.sessions() == []


def test_it_records_the_commit(machine, mcp):
    commit = machine.git("rev-parse", "HEAD")
    ref = mcp.report()["session"]
    machine.commit()
    assert commit in machine.run(BIN, "drift", "--json", ref).stdout


@pytest.mark.full
def test_it_never_beats(machine, mcp):
    """The command has no clock to inject, so a later session that does beat tells the time."""
    record = mcp.report()
    # A tenth slower than the default, so that a beat of the server's would come well before.
    with Presence.open(store=machine.store, stale_after_ms=99_000) as table:
        with table.session(machine.repo) as control:
            first = table.get(control.ref)["reported_at"]
            until(lambda: table.get(control.ref)["reported_at"] != first)
    assert machine.sessions() == [record]


def test_it_ends_no_session_but_its_own(machine, mcp):
    machine.presence("report", "--status", "idle")
    Mcp(machine).report()
    others = machine.sessions()
    ref = mcp.report(cwd=str(machine.home))["session"]
    assert mcp.report()["session"] == ref
    assert "structuredContent" not in mcp.tool("presence_end", cwd=str(machine.home))
    assert mcp.tool("presence_end", cwd=str(machine.repo))["structuredContent"]["session"] == ref
    again = mcp.tool("presence_end")
    assert again["isError"] is False and "no session" in again["content"][0]["text"]
    assert machine.sessions() == others and len(others) == 2


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_its_session_ends_with_it(machine, mcp, stop):
    mcp.report()
    if stop:
        mcp.process.send_signal(stop)
    else:
        mcp.process.stdin.close()
    assert mcp.process.wait(PATIENCE) == (-stop if stop == signal.SIGKILL else 0)
    assert machine.sessions() == []


def test_it_joins_the_hooks_session_and_leaves_it_to_them(machine, mcp):
    """This test stands in for the harness: it is the parent of the hook and of the server."""
    mcp.report()
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(machine.repo)}
    env = {"CLAUDE_PID": str(os.getpid())}
    machine.run(BIN, "hook", "claude-code", stdin=json.dumps(payload), env=env)
    hooked = machine.sessions()[-1]["session"]
    record = mcp.report("blocked", task="joined")
    assert (record["session"], record["harness"]) == (hooked, "claude-code")
    mcp.process.stdin.close()
    mcp.process.wait(PATIENCE)
    assert machine.sessions() == [record]
    assert Mcp(machine).tool("presence_end")["structuredContent"]["session"] == hooked


def test_each_call_joins_the_session_that_its_meta_names(machine, mcp):
    """This test stands in for Codex's shared server."""
    with Presence.open(store=machine.store) as table:
        stop = {"hook_event_name": "Stop", "cwd": str(machine.repo)}
        refs = {
            id: table.hook("codex", {**stop, "session_id": id}, pid=os.getpid())["session"]
            for id in "ab"
        }

    def call(name, meta, **arguments):
        result = mcp.result("tools/call", name=name, arguments=arguments, _meta=meta)
        return result.get("structuredContent", {}).get("session")

    subagent = {"sessionId": "b", "threadId": "helper"}
    assert call("presence_report", {"threadId": "a"}, status="working") == refs["a"]
    assert call("presence_report", subagent, status="working") == refs["b"]
    assert call("presence_end", subagent) == refs["b"]
    assert call("presence_end", subagent) is None
    assert [record["session"] for record in machine.sessions()] == [refs["a"]]


def test_a_bad_store_is_explained_and_may_be_mended(machine):
    store = machine.home / "store"
    store.write_text("in the way")
    mcp = Mcp(machine, "--store", store)
    result = mcp.tool("presence_report", status="idle")
    assert result["isError"] is False and "store_unavailable" in result["content"][0]["text"]
    assert mcp.result("resources/read", uri=SESSIONS)["contents"][0]["mimeType"] == "text/plain"
    store.unlink()
    assert [mcp.report()] == machine.sessions("--store", store)
