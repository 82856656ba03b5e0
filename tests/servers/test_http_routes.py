"""The six routes, the feed and redaction."""

import json
import re
from urllib.parse import quote

import pytest
from openapi_spec_validator import validate
from rig import NEEDS, ROOT, Server, report, until

REPORT = "/v0/sessions/report"
OPENAPI = ROOT / "schemas/openapi.json"


@pytest.mark.parametrize("dialect", NEEDS)
def test_conformance_validation_cases(machine, dialect):
    server = Server(machine, dialect=dialect)
    feed = server.feed()
    assert feed.next()["event"] == "server.hello"
    lines = (ROOT / "tests/conformance/validation.jsonl").read_bytes().splitlines()
    cases = [case for case in map(json.loads, lines) if case["dialect"] == dialect]
    assert cases and {json.loads(line)["dialect"] for line in lines} == set(NEEDS)
    for case in cases:
        expect = case["expect"]
        if expect["ok"] and case["op"] == "end":
            server.report(expect["value"]["checkout"]["path"])
            feed.next()
        answer = server.call(
            "POST", f"/v0/sessions/{case['op']}", json.dumps(case["input"]).encode()
        )
        if not expect["ok"]:
            assert answer.outcome == (400, expect["code"]), case["id"]
            assert answer.json["error"].get("field") == expect.get("field"), case["id"]
            continue
        assert feed.next()["data"] == answer.json, case["id"]
        if case["op"] == "end":
            assert (answer.status, answer.json["status"]) == (200, "done"), case["id"]
        else:
            assert answer.status in (200, 201), case["id"]
            assert {key: answer.json[key] for key in expect["value"]} == expect["value"], case["id"]


def test_without_a_dialect_a_report_is_answered_in_its_own(server):
    needs = [{"action": "Approve", "reason": None}]
    for dialect, key in NEEDS.items():
        server.dialect = dialect
        for path in REPORT, f"{REPORT}?redact=1":
            assert server.call("POST", path, report(**{key: needs})).json[key] == needs
        refused = server.call("POST", REPORT, report(**{key: [{}]}))
        assert refused.json["error"]["field"] == f"{key}.0.action"
    server.dialect = "v1.18"
    both = server.call("POST", REPORT, report(needs_you=[], required_actions=[]))
    assert both.outcome == (400, "unknown_field")
    assert "give only one" in both.json["error"]["message"]
    assert server.call("GET", "/v0/sessions").json["sessions"][0]["needs_you"] == needs
    assert server.report()["needs_you"] == []


@pytest.mark.parametrize("dialect, other", [("v1.18", "required_actions"), ("v1.23", "needs_you")])
def test_a_dialect_that_is_given_is_the_only_one(machine, dialect, other):
    refused = Server(machine, dialect=dialect).call("POST", REPORT, report(**{other: []}))
    assert (refused.outcome, refused.json["error"]["field"]) == ((400, "unknown_field"), other)


def test_a_session_from_start_to_end(server):
    first, second = (server.call("POST", REPORT, report(task=task)) for task in "ab")
    assert (first.status, second.status) == (201, 200)
    ref = first.json["session"]
    for spelled in ref, quote(ref):
        assert server.call("GET", f"/v0/sessions/{spelled}").json == second.json
    assert server.call("GET", "/v0/sessions").json["sessions"] == [second.json]
    assert server.call("GET", "/v0/health").json["sessions"] == 1
    assert server.end().json["status"] == "done"
    again = server.end()
    assert (again.outcome, again.json["error"]["field"]) == ((404, "not_found"), "checkout.path")
    assert server.call("GET", f"/v0/sessions/{ref}").outcome == (404, "not_found")


def test_unknown_paths_are_not_found(server):
    for path in "/", "/v1/health", "/v0/health/", "/v0/sessions/", "/v0/sessions/a/b":
        assert server.call("GET", path).outcome == (404, "not_found"), path
    for ref in "%", "%ff%00", "x" * 5000:
        assert server.call("GET", f"/v0/sessions/{ref}").outcome == (404, "not_found")


def test_bodies_are_read_as_the_library_reads_them(server):
    for text in b"", b"{", b"{}x", b"\xff":
        assert server.call("POST", REPORT, text).outcome == (400, "invalid_json")
    assert server.report(task="half \ud83d")["task"] == "half \ufffd"
    assert (
        server.call("POST", REPORT, b"\xef\xbb\xbf" + json.dumps(report()).encode()).status == 200
    )


def test_the_table_is_the_shared_one(machine, server):
    record = server.report(task="over HTTP")
    assert machine.sessions() == [record]
    feed = server.feed()
    assert feed.next()["data"]["sessions"] == [record]
    machine.presence("report", "--status", "waiting", "--task", "from the command")
    assert feed.next()["data"]["task"] == "from the command"
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(machine.repo)}
    machine.presence("hook", "claude-code", stdin=json.dumps(payload))
    assert feed.next()["data"]["harness"] == "claude-code"


@pytest.mark.parametrize(
    "dialect, event", [("v1.18", "session.needs_you"), ("v1.23", "session.action_required")]
)
def test_default_frames_are_exactly_the_contracts(machine, dialect, event):
    server = Server(machine, dialect=dialect)
    feed = server.feed()
    assert feed.response.headers["Content-Type"].startswith("text/event-stream")
    assert feed.response.headers["Cache-Control"] == "no-store"
    hello = '{"contract":"v0","capabilities":{"observe":true,"actions":[]},"sessions":[]}'
    assert feed.raw() == f"event: server.hello\ndata: {hello}\n\n"
    needy = report(**{NEEDS[dialect]: [{"action": "Approve", "reason": None}]})
    for name, body in ("session.started", report()), (event, needy), ("session.updated", needy):
        record = server.call("POST", REPORT, body).text
        assert feed.raw() == f"event: {name}\ndata: {record}\n"
    record = server.end().text
    assert feed.raw() == f"event: session.ended\ndata: {record}\n"


def test_a_cursor_adds_ids_and_resumes(server):
    feed = server.feed("?cursor=")
    hello = feed.next()
    for task in "abc":
        server.report(task=task)
    a, b, c = (feed.next() for _ in range(3))
    assert server.feed(f"?cursor={quote(hello['id'])}").next() == a
    assert server.feed(headers={"Last-Event-ID": a["id"]}).next() == b
    assert server.feed(f"?cursor={quote(a['id'])}", {"Last-Event-ID": b["id"]}).next() == c
    lost = server.feed("?cursor=nonsense%0Aid:%20x").next()
    assert (lost["event"], lost["id"]) == ("server.hello", c["id"])


@pytest.mark.parametrize(
    "query, headers",
    [
        ("?redact=1", {}),
        ("?redact=1&redact=0", {}),
        ("", {"Origin": "https://phone.example"}),
        ("?redact=0", {"Origin": "null"}),
    ],
)
def test_redaction_covers_every_route_with_records(server, query, headers):
    path = "/srv/hidden-place/orders"
    body = report(path, task=f"edit {path}/main.rs")
    remote = {"provider": "other", "url": "https://git.example/hidden-place.git"}
    body["repository"] = {"root": path, "name": "orders", "remote": remote}
    first = server.call("POST", REPORT + query, body, headers)
    feed = server.feed(query, headers)
    assert "hidden-place" in server.call("GET", "/v0/sessions").text
    seen = [
        first.json,
        feed.next()["data"]["sessions"][0],
        server.call("GET", f"/v0/sessions{query}", None, headers).json["sessions"][0],
        server.call("GET", f"/v0/sessions/{first.json['session']}{query}", None, headers).json,
        server.call("POST", f"/v0/sessions/end{query}", {"checkout": {"path": path}}, headers).json,
        feed.next()["data"],
    ]
    assert "hidden-place" not in json.dumps(seen)
    assert len({record["checkout"]["path"] for record in seen}) == 1
    assert "Access-Control-Allow-Origin" not in first.headers


def test_a_doubtful_redact_value_is_refused_and_changes_nothing(server):
    answer = server.call("POST", f"{REPORT}?redact=yes", report())
    assert (answer.outcome, answer.json["error"]["field"]) == ((400, "invalid_argument"), "redact")
    assert server.call("GET", "/v0/health").json["sessions"] == 0


def test_the_log_has_a_line_per_event_and_no_text_or_token(server):
    needs = [{"action": "private need", "reason": "private reason"}]
    ref = server.report("/private", task="private", message="private", needs_you=needs)["session"]
    server.call("POST", REPORT, {"private": 1})
    server.call("GET", f"/v0/{server.token}", None, {"Authorization": "Bearer private"})
    server.end("/private")
    until(lambda: "done\n" in server.log.read_text())
    assert re.sub(r"(?m)^[0-9T:.-]{23}Z presence ", "", server.log.read_text()).splitlines() == [
        f"listening on http://127.0.0.1:{server.port}",
        f"session.started {ref} working",
        f"session.ended {ref} done",
    ]


def test_openapi_is_valid():
    validate(json.loads(OPENAPI.read_bytes()), base_uri=OPENAPI.as_uri())


def test_openapi_lists_exactly_the_routes(server):
    paths = json.loads(OPENAPI.read_bytes())["paths"]
    source = "".join(file.read_text() for file in ROOT.glob("bindings/cli/src/http/**/*.rs"))
    routes = re.findall(r'\.route\("([^"]+)", only\("(\w+)"', source)
    assert sorted(routes) == sorted((p, method.upper()) for p in paths for method in paths[p])
    # tests/web tries these.
    paths = {path: it for path, it in paths.items() if not path.startswith("/device/")}
    # Only a merged view has this one, and tests/fleet tries that.
    assert paths.pop("/fleet/v1/board") and server.call("GET", "/fleet/v1/board").status == 404
    for path, operations in paths.items():
        [(method, operation)] = operations.items()
        path = path.replace("{ref}", server.report()["session"])
        for other in {"GET", "POST", "PUT", "DELETE", "OPTIONS"} - {method.upper()}:
            refused = server.call(other, path)
            assert refused.outcome == (405, "method_not_allowed")
            assert refused.headers["Allow"] == method.upper()
        assert server.open("HEAD", path).status == 405
        body = {REPORT: report(), "/v0/sessions/end": {"checkout": {"path": "/work/orders"}}}
        text = json.dumps(body[path]) if "requestBody" in operation else None
        answer = server.open(method.upper(), path, text)
        [(media, content)] = operation["responses"][str(answer.status)]["content"].items()
        assert answer.status == 200 and answer.headers.get_content_type() == media
        if media == "application/json":
            server.finish(answer, content["schema"]["$ref"].partition("#/$defs/")[2] or "record")


def test_a_report_and_its_end_reach_the_checkouts_hooked_session(machine, server):
    payload = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(machine.repo)}
    machine.presence("hook", "codex", stdin=json.dumps(payload))
    [hooked] = machine.sessions()
    body = {**report(str(machine.repo)), "harness": "codex", "task": "joined"}
    assert server.call("POST", REPORT, body).status == 200
    server.stop()
    server = Server(machine)
    assert [(it["session"], it["task"]) for it in machine.sessions()] == [
        (hooked["session"], "joined")
    ]
    end = {"checkout": {"path": str(machine.repo)}}
    assert server.call("POST", "/v0/sessions/end", end).status == 200
    assert machine.sessions() == []
