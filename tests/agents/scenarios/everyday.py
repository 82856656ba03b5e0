"""Scenarios that need only a few words about a harness, and so are played on several."""

import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, update_wrapper
from time import sleep

from places import HOME
from script import Call, Reply, use
from stage import Stage
from terminal import SHELL, STREAMING, Terminal

from scenarios import LONG, Scenarios

# A model that takes its time, so that there is a phase to check.
SLOW = Reply(delay=8)
DIALOG = "llow once"
OPTIONS = [{"label": name, "description": name} for name in ("Red", "Blue")]
COLOUR = {"question": "Which colour?", "header": "Colour", "options": OPTIONS}
FORM = "Blue"


@dataclass(frozen=True)
class Ways:
    """How a person and a model work with one harness."""

    # The tool that runs a command, and the one that asks a question.
    shell: str
    question: str = ""
    # The keys that stop a turn.
    stop: str = "Escape"
    # What is true once a request has been dismissed.
    after_refusal: str = "idle"
    leave: str = "/exit"
    headless: str = "-p"

    def run(self, *commands: str) -> Reply:
        calls = (Call(self.shell, {"command": it, "description": "Run"}) for it in commands)
        return use(*calls, delay=1)

    def ask(self) -> Reply:
        return use(Call(self.question, {"questions": [COLOUR]}), delay=1)


def add(scenarios: Scenarios, ways: Ways, *plays: Callable[[Ways, Stage], None]) -> None:
    for play in plays:
        scenarios(replayable=play is not deleted)(update_wrapper(partial(play, ways), play))


def basic(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle")
    agent.prompt(Reply(stream=8))
    agent.check("prompted", "working", STREAMING, after=1)
    agent.check("turn over", "idle", agent.ending)
    agent.prompt(ways.run("./deploy.sh 10"))
    agent.check("permission dialog", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("long command approved", "working", after=3)
    agent.check("command over", "idle", agent.ending)
    agent.leave(ways.leave)
    agent.check("exited", "none")


def esc(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(ways.run("./deploy.sh 0"), SLOW)
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a dialog", ways.after_refusal, after=3)
    agent.check("a while after Esc", "idle", after=8)
    agent.prompt(ways.run("./deploy.sh 30"))
    agent.answer(DIALOG, "Enter")
    stage.wait_for_command()
    agent.press(ways.stop)
    agent.check("Esc during an approved command", "idle", after=3)
    agent.press("C-u")
    agent.prompt(Reply(stream=40))
    agent.check("streaming", "working", STREAMING, after=2)
    agent.press(ways.stop)
    agent.check("Esc while streaming", "idle", after=3)
    agent.press("C-u")
    agent.prompt(Reply(delay=40))
    agent.check("before the first byte", "working", after=3)
    agent.press(ways.stop)
    agent.check("Esc before the first byte", "idle", after=3)


def question(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(ways.ask(), SLOW)
    agent.check("question", "waiting", FORM)
    agent.press("Enter")
    agent.check("question answered", "working", after=2)
    agent.check("turn over", "idle", agent.ending)
    agent.prompt(ways.ask())
    sleep(3)
    agent.answer(FORM, "Escape")
    agent.check("Esc at a question", "idle", after=3)


def parallel(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(ways.run("touch one", "mkdir two"), SLOW)
    agent.answer(DIALOG, "Enter")
    agent.check("second of two dialogs", "waiting", DIALOG, after=3)
    agent.press("Enter")
    agent.check("both approved", "working", after=2.5)
    agent.check("turn over", "idle", agent.ending)


def errors(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(error=400))
    agent.check("API error", "blocked", "Mock error 400", after=3)
    agent.check("a while after the error", "blocked", after=5)
    agent.prompt(Reply(stream=6))
    agent.check("prompted again", "working", STREAMING, after=1)
    agent.check("recovered", "idle", agent.ending)
    agent.prompt(Reply(error=401))
    agent.check("key refused", "blocked", "Mock error 401", after=3)
    agent.type("/new")
    sleep(3)
    agent.prompt(Reply())
    agent.check("a new session after the error", "idle", agent.ending, after=3)


def long_turn(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(stream=LONG + 15))
    agent.check("silent for long", "working", STREAMING, after=LONG)
    agent.check("turn over", "idle", agent.ending)


def kill(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(ways.run("./deploy.sh 0"))
    agent.check("permission dialog", "waiting", DIALOG)
    agent.kill()
    agent.check("killed", "none")
    agent = Terminal(stage).start()
    agent.prompt(Reply(stream=40))
    agent.check("streaming", "working", STREAMING)
    agent.kill(by=signal.SIGHUP)
    agent.check("hung up", "none", after=6)


def headless(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run_headless(f"{stage.harness.program} {ways.headless}", Reply(stream=10))
    stage.wait_for_model()
    agent.check("at work", "working", after=3)
    agent.see(agent.ending)
    agent.check("over", "none", SHELL)
    stage.check_outcome("ok")


def deleted(ways: Ways, stage: Stage) -> None:
    """With the program gone, the harness works as ever and shows nothing of us."""
    stage.point_hooks_at(HOME / "gone/presence")
    agent = Terminal(stage).start()
    agent.prompt(ways.run("./deploy.sh 0"))
    agent.answer(DIALOG, "Enter")
    agent.finish()
    screen = agent.screen()
    agent.leave(ways.leave)
    stage.check_unseen(screen + agent.screen())


ALL = (basic, esc, parallel, errors, long_turn, kill, headless, deleted)
