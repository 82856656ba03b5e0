import signal
from time import sleep

from harnesses import CLAUDE, COPILOT
from places import CHECKOUT
from script import Call, Reply, script, use
from stage import Stage
from terminal import SHELL, STREAMING, Terminal

from scenarios import Scenarios

scenario = Scenarios(COPILOT)
DIALOG = "Do you want"
FORM = "enter accept"
# A model that takes its time, so that there is a phase to check.
SLOW = Reply(delay=6)
COLOURS = {"properties": {"colour": {"type": "string", "enum": ["Red", "Blue"]}}}
QUESTION = use(Call("ask_user", {"message": "Which colour?", "requestedSchema": COLOURS}))


def bash(command: str, **more: object) -> Call:
    return Call("bash", {"command": command, "description": "Run", **more})


def subagent(*replies: Reply, mode: str = "sync") -> Reply:
    task = {"name": "helper", "description": "Help", "agent_type": "general-purpose", "mode": mode}
    return use(Call("task", {**task, "prompt": script(*replies).prompt}), delay=1)


DEPLOY = use(bash("./deploy.sh 0"), delay=1)
LONG_DEPLOY = use(bash("./deploy.sh 10", initial_wait=60), delay=1)


def approve_a_long_command(agent: Terminal) -> None:
    agent.prompt(LONG_DEPLOY)
    agent.answer(DIALOG, "Enter")
    agent.check("long command approved", "working", after=4)
    agent.check("command over", "idle", agent.ending, after=1)


def dismiss_a_dialog(agent: Terminal) -> None:
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a dialog", "idle", after=3)


def interrupt_a_stream(agent: Terminal) -> None:
    agent.prompt(Reply(stream=40))
    agent.check("streaming", "working", STREAMING, after=2)
    agent.press("Escape Escape")
    agent.check("Esc while streaming", "idle", after=3)


def answer_parallel_requests(agent: Terminal) -> None:
    agent.prompt(use(bash("touch one"), bash("mkdir two"), delay=1), SLOW)
    agent.answer(DIALOG, "Enter")
    agent.check("second of two dialogs", "waiting", DIALOG, after=3)
    agent.press("Enter")
    agent.check("both approved", "working", after=2.5)
    agent.finish()
    agent.prompt(use(bash("touch three"), Call("glob", {"pattern": "*.md"}), delay=1))
    agent.check("dialog beside a tool that needs none", "waiting", DIALOG, after=3)
    agent.press("Enter")
    agent.check("turn over", "idle", agent.ending, after=1)


def approve_a_plan(stage: Stage) -> Terminal:
    agent = Terminal(stage).start("copilot --plan")
    agent.check("started", "idle")
    choices = {"actions": ["interactive", "exit_only"], "recommendedAction": "interactive"}
    agent.prompt(use(Call("exit_plan_mode", {"summary": "Paint it red", **choices}), delay=1), SLOW)
    agent.check("plan review", "waiting", "Paint it red", after=4)
    agent.press("Enter")
    agent.check("plan approved", "working", after=2)
    agent.finish()
    return agent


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
    approve_a_long_command(agent)


@scenario()
def esc(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY, SLOW)
    agent.answer(DIALOG, "2")
    agent.type("test it first")
    agent.check("goes on after No with a comment", "working", after=2)
    agent.check("turn over", "idle", agent.ending)
    dismiss_a_dialog(agent)
    agent.prompt(LONG_DEPLOY)
    agent.answer(DIALOG, "Enter")
    sleep(3)
    agent.press("Escape Escape")
    agent.check("Esc during an approved command", "idle", after=3)
    interrupt_a_stream(agent)
    agent.prompt(Reply(delay=40))
    sleep(3)
    agent.press("Escape Escape")
    agent.check("Esc before the first byte", "idle", after=3)


@scenario()
def question(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(QUESTION, SLOW)
    agent.check("question", "waiting", FORM, after=1)
    agent.press("Enter")
    agent.check("question answered", "working", after=2)
    agent.check("turn over", "idle", agent.ending, after=1)
    agent.prompt(QUESTION, SLOW)
    agent.answer(FORM, "Escape")
    agent.check("goes on after Esc at a question", "working", after=2)
    agent.check("that turn over", "idle", agent.ending)


@scenario()
def parallel(stage: Stage) -> None:
    agent = Terminal(stage).start()
    answer_parallel_requests(agent)
    agent.prompt(use(bash("./deploy.sh 10", mode="async")), Reply("Under way", delay=2))
    agent.answer(DIALOG, "Enter")
    agent.check("only a shell runs", "idle", "Under way", after=1)
    agent.check("told of the shell's end", "idle", agent.ending, after=3)


@scenario()
def subagents(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(SLOW), Reply(delay=2))
    agent.check("subagent works", "working", after=4)
    agent.check("subagent over", "idle", agent.ending, after=1)
    agent.prompt(subagent(DEPLOY, SLOW), Reply(delay=2))
    agent.check("subagent's dialog", "waiting", DIALOG, after=1)
    agent.press("Enter")
    agent.check("subagent approved", "working", after=2.5)
    agent.check("approved subagent over", "idle", agent.ending, after=1)
    agent.prompt(subagent(Reply(delay=12), mode="background"), Reply("Delegated", delay=2))
    agent.check("only the subagent works", "working", "Delegated", after=2)
    agent.check("background subagent over", "idle", agent.ending, after=3)
    agent.leave()
    agent.check("exited", "none")


@scenario()
def plan(stage: Stage) -> None:
    agent = approve_a_plan(stage)
    agent.prompt(subagent(Reply(delay=15), mode="background"), Reply("Delegated", delay=2))
    agent.check("only the subagent works", "working", "Delegated", after=1)
    agent.press("Escape Escape")
    agent.check("Esc during a subagent", "idle", after=4)
    agent.check("when it would have ended", "idle", after=15)


@scenario()
def after_plan(stage: Stage) -> None:
    """One long session, in which each turn meets what the earlier ones left behind."""
    agent = approve_a_plan(stage)
    approve_a_long_command(agent)
    dismiss_a_dialog(agent)
    interrupt_a_stream(agent)
    answer_parallel_requests(agent)
    agent.prompt(Reply(error=400))
    agent.check("error 400", "blocked", "Mock error 400", after=3)
    agent.prompt(subagent(DEPLOY))
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a subagent's dialog", "idle", after=4)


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
    agent.check("hung up", "none", after=5)


@scenario()
def errors(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle")
    agent.prompt(Reply(error=401))
    agent.check("error 401", "blocked", "✗", after=3)
    agent.prompt(Reply(error=400))
    agent.check("error 400", "blocked", "Mock error 400", after=3)
    agent.prompt(Reply(error=500))
    agent.check("retrying", "working", after=6)
    agent.check("error 500", "blocked", "retried 5 times", after=3)
    agent.type("/clear")
    agent.check("cleared", "idle", "Started a fresh", after=6)
    agent.prompt()
    agent.check("cleared and prompted", "idle", agent.ending, after=2)
    agent.leave()
    agent.check("exited", "none", after=2)


@scenario()
def resume(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt()
    agent.finish()
    agent.leave()
    agent.start("copilot --continue")
    agent.check("resumed", "idle")
    agent.prompt(Reply(delay=11))
    agent.check("prompted after resuming", "working", after=7)
    agent.check("turn over", "idle", agent.ending, after=2)
    agent.type("/new")
    sleep(5)
    agent.prompt()
    agent.check("a second open session", "idle+idle", agent.ending, after=2)
    agent.prompt(Reply(stream=40))
    agent.see(STREAMING)
    agent.kill(agent.family()[1:2])
    agent.check("worker killed", "none", after=3)


@scenario()
def headless(stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run_headless("copilot --allow-all-tools -p", LONG_DEPLOY)
    stage.wait_for_command()
    agent.check("run works", "working", after=0)
    agent.check("run over", "none", SHELL, after=1)
    agent.run_headless("copilot -p", Reply(error=400))
    agent.check("run failed", "none", SHELL, after=1)


@scenario()
def kill_launcher(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.see(DIALOG)
    agent.kill(agent.family()[:1])
    agent.check("launcher killed", "none", after=6)


@scenario()
def beside_claude_hooks(stage: Stage) -> None:
    """Copilot also runs the hooks that a checkout has for Claude Code."""
    stage.write("shop/.claude/settings.json", CLAUDE.recording_hooks())
    stage.sh("presence hooks install claude-code")
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.check("permission dialog", "waiting", DIALOG, after=1)
    agent.press("Enter")
    agent.check("turn over", "idle", agent.ending, after=2)
    agent.leave()
    agent.check("exited", "none", after=3)


@scenario()
def second_thoughts(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(delay=40))
    sleep(4)
    agent.press("Escape Escape")
    agent.check("Esc before the first turn's first byte", "idle", after=2)
    agent.press("C-u")
    create = Call("create", {"path": f"{CHECKOUT}/notes.txt", "file_text": "notes"})
    agent.prompt(use(create, delay=1), SLOW)
    agent.check("edit dialog", "waiting", DIALOG, after=1)
    agent.press("2")
    agent.check("edits always allowed", "working", after=2)
    agent.finish()
    agent.type("/compact")
    agent.check("compacting", "working", after=2.5)
    agent.check("compacted", "idle", after=8)
    agent.prompt(
        subagent(use(bash("./deploy.sh 7"), delay=7), mode="background"), Reply("Delegated")
    )
    agent.check("subagent's dialog after the turn", "waiting", DIALOG, after=2)
    agent.press("Enter")
    agent.check("subagent's long command approved", "working", after=3)
    agent.check("subagent over", "idle", after=9)


@scenario()
def plan_refused(stage: Stage) -> None:
    agent = Terminal(stage).start("copilot --plan")
    choices = {"actions": ["interactive", "exit_only"], "recommendedAction": "interactive"}
    review = use(Call("exit_plan_mode", {"summary": "Paint it red", **choices}), delay=1)
    agent.prompt(review, SLOW)
    agent.check("plan review", "waiting", "Paint it red", after=2)
    agent.press("Escape")
    agent.check("Esc at a plan", "idle", after=3)
    sleep(5)
    agent.prompt(Reply(stream=40))
    agent.see(STREAMING)
    agent.prompt(Reply(delay=12))
    sleep(1)
    agent.press("Escape Escape")
    agent.check("Esc with a prompt queued", "working", after=3)
    agent.check("queued prompt over", "idle", after=12)


@scenario()
def subagent_trouble(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(Reply(error=400)), SLOW)
    agent.check("goes on after a subagent's error", "working", after=5)
    agent.check("turn over", "idle", agent.ending)
    agent.prompt(subagent(Reply(error=400, delay=4), mode="background"), Reply("Delegated"))
    agent.check("background subagent failed", "idle", after=10)
    agent.prompt(subagent(use(*DEPLOY.calls, delay=4), mode="background"), Reply("Delegated"))
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a background subagent's dialog", "idle", after=4)
    agent.type("/compact")
    agent.answer("Compacting", "Escape Escape")
    agent.check("Esc while compacting", "idle", after=2)
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "C-c")
    agent.check("Ctrl-C at a dialog", "idle", after=3)
