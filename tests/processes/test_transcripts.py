"""The conformance transcripts on the shared store, with each step in a new process."""

import pytest
from c_conformance import TRANSCRIPTS, millis, script, step_calls, step_outcome
from world import LANGUAGES

pytestmark = pytest.mark.full


@pytest.mark.parametrize("scenario", TRANSCRIPTS, ids=lambda scenario: scenario["id"])
def test_each_step_in_another_process_and_language(world, scenario):
    opening = ("open", world.store, scenario["dialect"], "script")
    steps = scenario["steps"]
    start = [("at", millis(steps[0])), opening, ("cursor",)]
    *_, cursor = world.driver("c").finish(script(start))
    minted = 0
    for turn, step in enumerate(steps, TRANSCRIPTS.index(scenario)):
        # Each process resumes from the cursor that the one before it left.
        setup = [("at", millis(step), minted), opening, ("watch", cursor)]
        calls = [*setup, *step_calls(step), ("cursor",)]
        *answers, cursor = world.driver(LANGUAGES[turn % 3]).finish(script(calls))
        assert answers[: len(setup)] == [None] * len(setup)
        assert step_outcome(step, answers[len(setup) :]) == step["expect"]
        minted += step["op"] == "report" and step["expect"]["result"]["created"]
