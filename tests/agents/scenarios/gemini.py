import signal
from time import sleep

from harnesses import GEMINI
from places import CHECKOUT
from script import Call, Reply, script, use
from stage import Stage
from terminal import SHELL, STREAMING, Terminal

from scenarios import Scenarios

scenario = Scenarios(GEMINI)
DIALOG = "Allow once"
FORM = "Enter to select"
REFUSE = "3"
# A model that takes its time, so that there is a phase to check.
SLOW = Reply(delay=6)
OPTIONS = [{"label": name, "description": name} for name in ("Red", "Blue")]
COLOUR = {"question": "Which colour?", "header": "Colour", "type": "choice", "options": OPTIONS}
QUESTION = use(Call("ask_user", {"questions": [COLOUR]}), delay=1)
DAILY = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "RequestsPerDay"}],
}
OUT_OF_QUOTA = Reply(error=429, details={"status": "RESOURCE_EXHAUSTED", "details": [DAILY]})


def shell(command: str, **more: object) -> Call:
    return Call("run_shell_command", {"command": command, "description": "Run", **more})


def subagent(*replies: Reply) -> Reply:
    last = use(Call("complete_task", {"result": {"response": "Helped"}}), delay=SLOW.delay)
    task = {"agent_name": "generalist", "prompt": script(*replies, last).prompt}
    return use(Call("invoke_agent", task), delay=1)


DEPLOY = use(shell("./deploy.sh 0"), delay=1)
LONG_DEPLOY = use(shell("./deploy.sh 10"), delay=1)
TWO_COMMANDS = use(shell("touch one"), shell("mkdir -p two"), delay=1)


@scenario()
def basic(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle")
    agent.prompt(SLOW)
    agent.check("prompted", "working", after=2)
    agent.check("turn over", "idle", agent.ending, after=1)
    agent.prompt(DEPLOY, SLOW)
    agent.check("permission dialog", "waiting", DIALOG, after=1)
    agent.press("Enter")
    agent.check("quick command approved", "working", after=2.5)
    agent.check("that turn over", "idle", agent.ending, after=1)
    agent.prompt(LONG_DEPLOY)
    agent.answer(DIALOG, "Enter")
    agent.check("long command approved", "working", after=4)
    agent.check("command over", "idle", agent.ending, after=1)


@scenario()
def esc(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, REFUSE)
    agent.check("answered No", "idle", after=2)
    agent.check("a while after No", "idle", after=5)
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a dialog", "idle", after=3)
    agent.prompt(LONG_DEPLOY)
    agent.answer(DIALOG, "Enter")
    sleep(3)
    agent.press("Escape")
    agent.check("Esc during an approved command", "idle", after=3)
    agent.prompt(Reply(stream=40))
    agent.check("streaming", "working", STREAMING, after=2)
    agent.press("Escape")
    agent.check("Esc while streaming", "idle", after=3)
    agent.prompt(Reply(delay=40))
    sleep(3)
    agent.press("Escape")
    agent.check("Esc before the first byte", "idle", after=3)


@scenario()
def question(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(QUESTION, SLOW)
    agent.check("question", "waiting", FORM, after=1)
    agent.press("Enter")
    agent.check("question answered", "working", after=2)
    agent.check("turn over", "idle", agent.ending, after=1)
    agent.prompt(QUESTION)
    agent.answer(FORM, "Escape")
    agent.check("Esc at a question", "idle", after=2)
    agent.check("a while after Esc", "idle", after=5)


@scenario()
def parallel(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(TWO_COMMANDS, SLOW)
    agent.answer(DIALOG, "Enter")
    agent.check("second of two dialogs", "waiting", DIALOG, after=3)
    agent.press("Enter")
    agent.check("both approved", "working", after=2.5)
    agent.finish()
    agent.prompt(use(shell("touch three"), Call("glob", {"pattern": "*.md"}), delay=1))
    agent.check("dialog beside a tool that needs none", "waiting", DIALOG, after=3)
    agent.press("Enter")
    agent.check("turn over", "idle", agent.ending, after=1)
    agent.prompt(TWO_COMMANDS, SLOW)
    agent.answer(DIALOG, "Enter")
    sleep(1)
    agent.answer(DIALOG, REFUSE)
    agent.check("one approved and one refused", "working", after=3)
    agent.check("that turn over", "idle", agent.ending)


@scenario()
def subagents(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle")
    agent.prompt(subagent(), Reply(delay=2))
    agent.check("subagent works", "working", after=4)
    agent.check("subagent over", "idle", agent.ending, after=1)
    agent.prompt(subagent(DEPLOY), Reply(delay=2))
    agent.answer(DIALOG, REFUSE)
    agent.check("refused subagent goes on", "working", after=2.5)
    agent.check("refused subagent over", "idle", agent.ending)
    agent.prompt(use(shell("./deploy.sh 10", is_background=True)), Reply(delay=2))
    agent.answer(DIALOG, "Enter")
    agent.check("only a shell runs", "idle", agent.ending, after=1)
    agent.check("that shell over", "idle", after=12)
    agent.prompt(subagent())
    sleep(4)
    agent.press("Escape")
    agent.check("Esc during a subagent", "idle", after=3)


@scenario()
def quota(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle")
    agent.prompt(OUT_OF_QUOTA)
    silent = "no hook fires, nothing is written, and even the title says Working"
    agent.check("usage limit dialog", "waiting", "Usage limit reached", after=4, no_signal=silent)
    agent.press("2")
    agent.check("stopped at the limit", "blocked", after=4)
    agent.prompt(subagent(DEPLOY), Reply(delay=2))
    agent.check("subagent's dialog", "waiting", DIALOG, after=1)
    agent.press("Enter")
    agent.check("subagent approved", "working", after=4)
    agent.check("subagent over", "idle", agent.ending, after=2)
    agent.prompt(DEPLOY, Reply(error=400))
    agent.answer(DIALOG, "Enter")
    agent.check("error after a tool", "blocked", "Mock error 400", after=2)


@scenario()
def errors(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle")
    for status in (400, 401):
        agent.prompt(Reply(error=status))
        agent.check(f"error {status}", "blocked", f"Mock error {status}", after=2)
    agent.prompt(Reply(error=429))
    agent.check("retrying", "working", "Retrying in", after=3)
    agent.press("Escape")
    sleep(3)
    agent.press("C-u")
    agent.type("/clear")
    agent.check("cleared", "idle", after=3)
    agent.prompt(Reply(delay=2))
    agent.check("cleared and prompted", "idle", agent.ending, after=1)
    agent.leave("/quit")
    agent.check("exited", "none")
    agent.start("gemini --resume latest")
    agent.check("resumed", "idle")
    agent.prompt(SLOW)
    agent.check("prompted after resuming", "working", after=2)
    agent.check("turn over", "idle", agent.ending, after=1)
    agent.prompt(Reply(stream=40))
    agent.see(STREAMING)
    agent.kill(agent.family()[1:2])
    agent.check("worker killed", "none", after=2)


@scenario()
def long_after_esc(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Escape")
    agent.check("long after Esc", "idle", after=95)
    agent.press("C-u")
    agent.prompt(Reply(stream=40))
    agent.see(STREAMING)
    agent.kill(agent.family(), signal.SIGHUP)
    agent.check("hung up", "none", after=4)


@scenario()
def headless(stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run_headless("gemini -p", Reply(stream=8))
    agent.check("run works", "working", STREAMING, after=2)
    agent.check("run over", "none", SHELL, after=1)
    agent.run_headless("gemini -p", Reply(error=400))
    agent.check("run failed", "none", SHELL, after=1)


@scenario()
def kill_launcher(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.see(DIALOG)
    agent.kill(agent.family()[:1])
    agent.check("launcher killed", "none", after=6)


@scenario()
def untrusted_folder(stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run("mkdir ~/other && cd ~/other && gemini")
    agent.check("folder trust dialog", "waiting", "Do you trust", after=4)
    agent.press(REFUSE)
    # It may start itself again.
    sleep(12)
    agent.see(GEMINI.ready)
    agent.prompt(Reply(stream=40))
    agent.check("works in an untrusted folder", "working", STREAMING)


@scenario()
def second_thoughts(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(delay=40))
    sleep(3)
    agent.press("Escape")
    agent.check("Esc before the first turn's first byte", "idle", after=2)
    agent.press("C-u")
    write = Call("write_file", {"file_path": f"{CHECKOUT}/notes.txt", "content": "notes"})
    agent.prompt(use(write, delay=1))
    agent.check("edit dialog", "waiting", DIALOG, after=1)
    agent.press("Escape")
    agent.check("edit refused", "idle", after=2)
    agent.prompt(use(shell("./deploy.sh 6"), delay=1))
    agent.answer(DIALOG, "2")
    agent.check("allowed for the session", "working", after=3)
    agent.finish()
    agent.type("/compress")
    agent.check("compressed", "idle", after=4)
    asking = subagent(use(shell("sleep 7; touch one")))
    searching = subagent(use(Call("glob", {"pattern": "*"}), delay=4))
    agent.prompt(use(*asking.calls, *searching.calls))
    agent.check("one of two subagents asks", "waiting", DIALOG, after=6)
    agent.press("Enter")
    agent.check("one of two subagents approved", "working", after=3)
    agent.check("both subagents over", "idle", agent.ending)


@scenario()
def plan(stage: Stage) -> None:
    agent = Terminal(stage).start("gemini --approval-mode plan")
    stage.write(".gemini/tmp/shop/plans/paint.md", "# Paint it red\n")
    write = Call("write_file", {"file_path": "paint.md", "content": "# Paint it red\n"})
    review = use(Call("exit_plan_mode", {"plan_filename": "paint.md"}), delay=1)
    ready = "(?i)ready to start"
    agent.prompt(use(write), review)
    agent.check("plan review", "waiting", ready)
    agent.press("Escape")
    agent.check("Esc at a plan", "idle", after=3)
    agent.prompt(review, SLOW)
    sleep(3)
    agent.answer(ready, "Enter")
    agent.check("plan approved", "working", after=2)
    agent.check("turn over", "idle", agent.ending)
    agent.prompt(Reply(stream=5))
    agent.see(STREAMING)
    agent.prompt(Reply(delay=12))
    agent.check("queued prompt runs", "working", after=7)
    agent.press("C-c")
    agent.check("Ctrl-C in a turn", "idle", after=2)


@scenario()
def subagent_trouble(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(Reply(error=400)), SLOW)
    agent.check("goes on after a subagent's error", "working", after=5)
    agent.check("turn over", "idle", agent.ending)
    agent.prompt(use(shell("./deploy.sh 6"), shell("./deploy.sh 6"), delay=1))
    agent.answer(DIALOG, "Enter")
    agent.check("the same command asks twice", "waiting", DIALOG, after=2)
    agent.press("Enter")
    agent.check("both approved", "working", after=2)
    agent.finish()
    agent.prompt(subagent(DEPLOY))
    agent.answer(DIALOG, "C-c")
    agent.check("Ctrl-C at a subagent's dialog", "idle", after=3)
    agent.prompt(Reply(error=400))
    agent.see("Mock error 400")
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Escape")
    agent.prompt(SLOW)
    agent.check("prompted at once after a refusal", "working", after=2)
