"""Plays one scenario. It runs inside the sandbox, as `play.py NAME WATCHERS`."""

import sys
import traceback

import model
import timeline
from catalogue import SCENARIOS
from places import HOOK_NOTES, RESULTS
from stage import NotReached, Stage
from terminal import all_screens


def play(name: str, watchers: str) -> None:
    scenario = SCENARIOS[name]
    model.serve()
    stage = Stage(scenario.harness)
    try:
        if scenario.hooked:
            stage.install_hooks()
        if int(watchers):
            stage.watch(plain=int(watchers))
        scenario.play(stage)
        # Checks before the first hook are left out, so a plugin that never loads would score well.
        if scenario.harness.takes_plugin and scenario.replayable and not any(HOOK_NOTES.iterdir()):
            raise NotReached("the plugin sent nothing")
    except Exception as error:
        traceback.print_exc()
        stage.recorder.note(
            "failure", text=str(error) if type(error) is NotReached else repr(error)
        )
        with open(RESULTS / "screens.txt", "a") as screens:
            print(f"==== {error}\n{all_screens()}", file=screens)
    timeline.save(RESULTS, stage.recorder.timeline())


if __name__ == "__main__":
    play(*sys.argv[1:])
