"""All the conformance data, through C under the sanitizers."""

import json

import pytest
from c_conformance import TRANSCRIPTS, VALIDATIONS, millis, parse, script, step_calls, step_outcome
from c_support import ROOT, SANITIZERS, compile_c, run_in


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    program = tmp_path_factory.mktemp("driver") / "driver"
    return compile_c(program, "-std=c99", *SANITIZERS, ROOT / "tests/c/driver.c")


def test_validation(driver, tmp_path):
    calls = [(f"validate_{case['op']}", case["raw"], case["dialect"]) for case in VALIDATIONS]
    answers = parse(run_in(tmp_path, driver, input=script(calls)))
    for case, answer in zip(VALIDATIONS, answers, strict=True):
        verdict = {"ok": True, "value": answer}
        if "error" in answer:
            assert answer["error"].pop("message")
            verdict = {"ok": False, **answer["error"]}
        assert verdict == case["expect"], case["id"]


@pytest.mark.parametrize("table", [("new", ""), ("open", "store")], ids=["private", "shared"])
@pytest.mark.parametrize("scenario", TRANSCRIPTS, ids=lambda scenario: scenario["id"])
def test_transcript(driver, tmp_path, table, scenario):
    steps = scenario["steps"]
    start = [("at", millis(steps[0])), (*table, scenario["dialect"], "script"), ("watch",)]
    calls = [call for step in steps for call in [("at", millis(step)), *step_calls(step)]]
    output = run_in(tmp_path, driver, input=script([*start, ("next", 0), *calls]))
    answers = iter(parse(output)[len(start) :])
    assert next(answers)["event"] == "server.hello"
    for step in steps:
        assert next(answers) is None
        outcome = step_outcome(step, [next(answers) for _ in step_calls(step)])
        # As text, so that the order of keys counts.
        assert json.dumps(outcome, indent=1) == json.dumps(step["expect"], indent=1)
