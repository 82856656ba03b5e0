from harnesses import OPENCODE, OPENCODE2
from places import HOME
from script import Call, Reply, script, use
from stage import Stage
from terminal import STREAMING, Terminal

from scenarios import Scenarios, everyday
from scenarios.everyday import DIALOG, SLOW, Ways

first, second = Scenarios(OPENCODE), Scenarios(OPENCODE2)


def subagent(ways: Ways, *replies: Reply) -> Reply:
    tool, kind = ("task", "subagent_type") if ways is ONE else ("subagent", "agent")
    task = {"description": "Help", "prompt": script(*replies).prompt, kind: "general"}
    return use(Call(tool, task), delay=1)


def subagents(ways: Ways, stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(ways, ways.run("./deploy.sh 0"), SLOW))
    agent.check("subagent asks", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("subagent works", "working", after=3)
    agent.check("subagent over", "idle", agent.ending)
    agent.prompt(subagent(ways, Reply(delay=40)))
    agent.check("another works", "working", after=5)
    agent.press(ways.stop)
    agent.check("Esc during a subagent", "idle", after=3)
    agent.prompt(Reply(error=500))
    agent.check("retrying", "working", "(?i)retry")


def two_folders(ways: Ways, stage: Stage) -> None:
    stage.sh("git clone -q . ../other")
    one, other = Terminal(stage).start(), Terminal(stage, cwd=HOME / "other").start()
    one.prompt(ways.run("./deploy.sh 0"))
    one.see(DIALOG)
    other.prompt(Reply(stream=8))
    other.check("one asks and one works", "waiting+working", STREAMING)
    other.check("that one is done", "idle+waiting", other.ending)
    other.leave()
    one.check("and has left", "waiting")


def kill(ways: Ways, stage: Stage) -> None:
    """Version 2's service holds the request for whoever comes back."""
    agent = Terminal(stage).start()
    agent.prompt(ways.run("./deploy.sh 0"))
    agent.check("permission dialog", "waiting", DIALOG)
    agent.kill()
    agent = Terminal(stage)
    agent.run("opencode2 --continue")
    agent.check("killed, and asked again", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("turn over", "idle", r"Job \d+ is finished")
    agent.kill()
    agent.check("killed while idle", "none")


ONE = Ways(shell="bash", question="question", stop="Escape Escape", headless="run")
TWO = Ways(shell="shell", question="question", stop="Escape Escape", headless="run")
BOTH = [it for it in everyday.ALL if it is not everyday.kill]
BOTH += [everyday.question, subagents, two_folders]
everyday.add(first, ONE, *BOTH, everyday.kill)
everyday.add(second, TWO, *BOTH, kill)
