"""The conformance data as calls for a driver (see driver.c)."""

import json
from datetime import datetime

from c_support import ROOT


def lines(name):
    # Not splitlines(): the data holds U+2028 and its kin.
    return (ROOT / "tests/conformance" / name).read_text("utf-8").rstrip("\n").split("\n")


def raw_input(line):
    """The input as it is written, in its key order."""
    start = line.index('"input":') + len('"input":')
    return line[start : json.JSONDecoder().raw_decode(line, start)[1]]


VALIDATIONS = [{**json.loads(line), "raw": raw_input(line)} for line in lines("validation.jsonl")]
TRANSCRIPTS = [json.loads(line) for line in lines("transcripts.jsonl")]


def millis(step):
    return round(datetime.fromisoformat(step["at"].replace("Z", "+00:00")).timestamp() * 1000)


def step_calls(step):
    """The step, then a poll for each of its events and one too many, then the count."""
    argument = json.dumps(step["input"]) if "input" in step else step.get("session", "")
    polls = [("next", 0)] * (len(step["expect"]["events"]) + 1)
    return [(step["op"], argument), *polls, ("health",)]


def step_outcome(step, answers):
    """The answers to `step_calls`, in the shape of the step's `expect`."""
    result, *changes, health = answers
    if step["op"] == "snapshot":
        result = result["sessions"]
    if step["op"] == "end" and "error" in result and result["error"]["code"] == "not_found":
        result = None
    events = [{"event": each["event"], "data": each["data"]} for each in changes if each]
    return {"result": result, "events": events, "count": health["sessions"]}


def script(calls):
    return "".join("\t".join(map(str, call)) + "\n" for call in calls)


def parse(output):
    """The answers whose line is whole."""
    return [json.loads(line) for line in output.split("\n")[:-1]]
