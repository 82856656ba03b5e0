from harnesses import QWEN
from script import Call, Reply, script, use
from stage import Stage
from terminal import Terminal

from scenarios import Scenarios, everyday
from scenarios.everyday import DIALOG, SLOW, Ways

scenario = Scenarios(QWEN)
WAYS = Ways(shell="run_shell_command", question="ask_user_question", leave="/quit")
everyday.add(scenario, WAYS, *everyday.ALL, everyday.question)


def subagent(*replies: Reply, background: bool = False) -> Reply:
    task = {"description": "Help", "prompt": script(*replies).prompt}
    kind = {"subagent_type": "general-purpose", "run_in_background": background}
    return use(Call("agent", task | kind), delay=1)


@scenario()
def subagents(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(WAYS.run("./deploy.sh 0"), SLOW))
    agent.answer(DIALOG, "Enter")
    agent.check("subagent asks", "waiting", "deploy.sh[^$]*" + DIALOG)
    agent.press("Enter")
    agent.check("subagent works", "working", after=3)
    agent.check("subagent over", "idle", agent.ending)
    agent.prompt(subagent(Reply(delay=40)))
    agent.answer(DIALOG, "Enter")
    agent.check("another works", "working", after=3)
    agent.press("Escape")
    agent.check("Esc during a subagent", "idle", after=3)


@scenario()
def background(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(Reply(delay=15), background=True))
    agent.answer(DIALOG, "Enter")
    agent.finish()
    agent.check("only the subagent works", "working", after=2)
    agent.check("it is over", "idle", after=20)
