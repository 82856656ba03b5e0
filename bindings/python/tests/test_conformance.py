import itertools
import json
from datetime import datetime

import pytest
from presence import PresenceError, diagnose, validate_end, validate_report
from support import CONFORMANCE, Clock, drain


def cases(name):
    lines = (CONFORMANCE / name).read_bytes().splitlines()
    return [pytest.param(case, id=case["id"]) for case in map(json.loads, lines)]


def as_object(value):
    # A str given as a body is JSON text, so that is the only way to send a bare string.
    return json.dumps(value) if isinstance(value, str) else value


def as_bytes(value):
    return json.dumps(value, ensure_ascii=False).encode()


def assert_same(found, expected):
    """Compared as text, so that key order and bool against int count."""
    assert json.dumps(found, indent=1) == json.dumps(expected, indent=1)


@pytest.mark.parametrize("case", cases("validation.jsonl"))
def test_validation(case):
    def verdict(body):
        try:
            if case["op"] == "end":
                return {"ok": True, "value": validate_end(body)}
            return {"ok": True, "value": validate_report(body, dialect=case["dialect"])}
        except PresenceError as error:
            refusal = {"ok": False, **error.to_dict()["error"]}
            assert refusal.pop("message")
            return refusal

    expect = case["expect"]
    for form in (as_object, json.dumps, as_bytes):
        assert verdict(form(case["input"])) == expect, form.__name__
    faults = diagnose(json.dumps(case["input"]), kind=case["op"], dialect=case["dialect"])
    first = [(fault["code"], fault["field"]) for fault in faults[:1]]
    assert first == ([] if expect["ok"] else [(expect["code"], expect.get("field"))])


def apply(table, step, form):
    match step["op"]:
        case "report":
            return table.report(form(step["input"]))
        case "sweep":
            return table.sweep()
        case "snapshot":
            return table.snapshot()["sessions"]
        case "get":
            return table.get(step["session"])
    try:
        return table.end(form(step["input"]))
    except PresenceError as error:
        assert error.code == "not_found"
        return None


@pytest.mark.parametrize("form", [as_object, json.dumps])
@pytest.mark.parametrize("case", cases("transcripts.jsonl"))
def test_transcript(make_table, case, form):
    clock = Clock()
    refs = (f"arcane:session:00000000-0000-7000-8000-{n:012x}" for n in itertools.count(1))
    table = make_table(dialect=case["dialect"], clock=clock, mint=refs.__next__, auto_sweep=False)
    watcher = table.watch(table.cursor())
    for step in case["steps"]:
        at = datetime.fromisoformat(step["at"].replace("Z", "+00:00"))
        clock.now = round(at.timestamp() * 1000)
        result = apply(table, step, form)
        events = [{"event": change["event"], "data": change["data"]} for change in drain(watcher)]
        count = table.health()["sessions"]
        assert_same({"result": result, "events": events, "count": count}, step["expect"])
