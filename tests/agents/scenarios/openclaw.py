"""Its gateway takes long to start, so each scenario covers much."""

from time import sleep

from harnesses import OPENCLAW
from places import HOME
from script import Call, Reply, script, use
from stage import Stage
from terminal import SHELL, STREAMING, Terminal

from scenarios import LONG, Scenarios
from scenarios.everyday import COLOUR, FORM, SLOW

scenario = Scenarios(OPENCLAW)
ENABLE = "openclaw plugins enable presence"
QUESTION = use(Call("ask_user", {"questions": [COLOUR | {"id": "colour"}]}), delay=1)


def start_gateway(stage: Stage) -> Terminal:
    stage.sh(ENABLE)
    gateway = Terminal(stage)
    gateway.run("openclaw gateway run")
    gateway.see(r"gateway\] ready", 240)
    return gateway


def connect(stage: Stage) -> Terminal:
    return Terminal(stage).start("openclaw tui")


@scenario()
def turns(stage: Stage) -> None:
    gateway, agent = start_gateway(stage), connect(stage)
    agent.prompt(Reply(stream=8))
    agent.see(STREAMING, 120)
    agent.check("prompted", "working")
    agent.check("turn over", "idle", agent.ending, after=3)
    agent.prompt(QUESTION, SLOW)
    agent.check("question", "waiting", FORM)
    agent.press("Enter")
    agent.check("question answered", "working", after=3)
    agent.check("that turn over", "idle", agent.ending, after=3)
    agent.prompt(Reply(delay=40))
    agent.check("before the first byte", "working", after=5)
    agent.press("Escape")
    agent.check("Esc before the first byte", "idle", after=4)
    agent.type("/new")
    sleep(5)
    agent.prompt(Reply(stream=40))
    agent.check("streaming in a new session", "working", STREAMING)
    agent.press("Escape")
    agent.check("Esc while streaming", "idle", after=4)
    agent.prompt(Reply(error=400))
    agent.check("API error", "blocked", "(?i)error", after=4)
    agent.prompt(Reply())
    agent.check("recovered", "idle", agent.ending, after=3)
    gateway.press("C-c")
    gateway.check("gateway stopped", "none", SHELL)


@scenario()
def subagents(stage: Stage) -> None:
    start_gateway(stage)
    agent = connect(stage)
    task = script(Reply(stream=LONG + 25)).prompt
    agent.prompt(use(Call("sessions_spawn", {"task": task})))
    agent.see(agent.ending, 120)
    agent.finish()
    agent.check("only the subagent works", "working", after=3)
    agent.check("silent for long", "working", after=LONG)
    agent.check("it is over", "idle", after=40)


@scenario()
def cron(stage: Stage) -> None:
    gateway = start_gateway(stage)
    job = (
        f"--name job --every 40s --session isolated --no-deliver --message '{script(SLOW).prompt}'"
    )
    stage.sh(f"openclaw cron add {job}")
    shell = Terminal(stage)
    stage.wait_for_model()
    shell.check("a job runs", "working", after=3)
    shell.check("it is over", "idle", after=12)
    stage.wait_for_model()
    shell.check("it runs again", "working", after=3)
    gateway.kill()
    shell.check("gateway killed", "none")


@scenario()
def headless(stage: Stage) -> None:
    stage.sh(ENABLE)
    agent = Terminal(stage)
    agent.run_headless("openclaw agent --local --agent main -m", Reply(stream=10))
    stage.wait_for_model()
    agent.check("at work", "working", after=3)
    agent.see(agent.ending)
    agent.check("over", "none", SHELL)
    stage.check_outcome("ok")


@scenario(replayable=False)
def deleted(stage: Stage) -> None:
    stage.point_hooks_at(HOME / "gone/presence")
    gateway, agent = start_gateway(stage), connect(stage)
    agent.prompt(Reply())
    agent.see(agent.ending, 120)
    stage.check_unseen(agent.screen())
    gateway.press("C-c")
    gateway.see(SHELL)
