from harnesses import PI
from script import Reply
from stage import Stage
from terminal import STREAMING, Terminal

from scenarios import Scenarios, everyday
from scenarios.everyday import DIALOG, Ways

scenario = Scenarios(PI)
WAYS = Ways(shell="bash", after_refusal="working", leave="/quit")
everyday.add(scenario, WAYS, *everyday.ALL)


@scenario()
def between_turns(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.type("/confirm")
    agent.check("an extension's command asks", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("answered", "idle")
    agent.type("/reload")
    agent.check("extensions reloaded", "idle", "Reloaded", after=2)
    agent.prompt(Reply(stream=6))
    agent.check("prompted", "working", STREAMING)
    agent.finish()
    agent.prompt(Reply(error=500))
    agent.check("retrying", "working", "Retrying")
    agent.check("gave up", "blocked", "Retry failed")
