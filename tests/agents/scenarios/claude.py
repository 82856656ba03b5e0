import json
from time import sleep

from harnesses import CLAUDE
from places import CHECKOUT
from script import Call, Reply, script, use
from stage import Stage
from terminal import SHELL, STREAMING, Terminal

from scenarios import LONG, Scenarios

scenario = Scenarios(CLAUDE)
DIALOG = "Do you want to"
OPTIONS = [{"label": name, "description": name} for name in ("Red", "Blue")]
COLOUR = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": OPTIONS}
QUESTION = use(Call("AskUserQuestion", {"questions": [COLOUR]}))


def bash(command: str, background: bool = False) -> Reply:
    more = {"run_in_background": True} if background else {}
    return use(Call("Bash", {"command": command, "description": "Run", "timeout": 300_000, **more}))


def subagent(*replies: Reply) -> Reply:
    task = {"description": "Help", "subagent_type": "general-purpose"}
    return use(Call("Agent", {**task, "prompt": script(*replies).prompt}))


def load(tool: str) -> Reply:
    return use(Call("ToolSearch", {"query": f"select:{tool}"}))


DEPLOY = bash("./deploy.sh 0")


@scenario()
def basic(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.check("started", "idle", after=0.5)
    agent.prompt(Reply(stream=5))
    agent.check("prompted", "working", STREAMING, after=0.3)
    agent.check("turn over", "idle", agent.ending, after=1)
    agent.prompt(DEPLOY)
    agent.check("permission dialog", "waiting", DIALOG, after=1)
    agent.press("Enter")
    agent.check("quick command approved", "idle", agent.ending, after=1)
    agent.leave()
    agent.check("exited", "none", after=0.5)


@scenario()
def approve_long(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(bash("./deploy.sh 10"))
    agent.answer(DIALOG, "Enter")
    stage.wait_for_command()
    agent.check("long command approved", "working", after=4)
    agent.check("command over", "idle", agent.ending)


@scenario()
def refuse(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Up Enter")
    agent.check("answered No", "idle", "Interrupted")
    agent.check("long after No", "idle", after=100)


@scenario()
def esc_dialog(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a dialog", "idle", "Interrupted")


@scenario()
def refuse_with_comment(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY, bash("./test.sh 8"))
    agent.answer(DIALOG, "Up Tab")
    agent.type("test it first")
    stage.wait_for_command()
    agent.check("goes on after No with a comment", "working", after=3)
    agent.check("turn over", "idle", agent.ending)


@scenario()
def esc_stream(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(stream=60))
    agent.answer(STREAMING, "Escape")
    agent.check("Esc while streaming", "idle", "Interrupted")
    agent.check("long after Esc", "idle", after=100)


@scenario()
def esc_tool(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(bash("./test.sh 60"))
    stage.wait_for_command()
    sleep(2)
    agent.press("Escape")
    agent.check("Esc during a tool", "idle", "Interrupted")
    agent.prompt(Reply(think=60))
    sleep(3)
    agent.press("Escape")
    agent.check("Esc while thinking", "idle")


@scenario()
def long_tool(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(bash(f"./test.sh {LONG + 6}"))
    stage.wait_for_command()
    agent.check("long silent tool", "working", after=LONG)
    agent.check("tool over", "idle", agent.ending)


@scenario()
def long_thought(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(think=LONG + 6))
    agent.check("long thought", "working", after=LONG)
    agent.check("thought over", "idle", agent.ending)
    agent.check("long idle", "idle", after=LONG)


@scenario()
def long_dialog(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.check("dialog long open", "waiting", DIALOG, after=LONG)


@scenario()
def question(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(QUESTION, Reply(stream=5))
    agent.check("question", "waiting", "Which colour")
    agent.press("Enter")
    agent.check("question answered", "working", STREAMING, after=0.5)
    agent.finish()
    agent.prompt(QUESTION)
    agent.answer("to select", "Escape")
    agent.check("Esc at a question", "idle", "(?i)declined")


@scenario()
def plan(stage: Stage) -> None:
    agent = Terminal(stage).start("claude --permission-mode plan")
    replies = load("ExitPlanMode"), use(Call("ExitPlanMode", {})), Reply(stream=5)
    review = "(?i)ready to code|exit plan mode|like to proceed"
    agent.prompt(*replies)
    agent.check("plan review", "waiting", review)
    agent.press("Escape")
    agent.check("Esc at a plan", "idle")
    agent.prompt(*replies)
    sleep(2)
    agent.answer(review, "Enter")
    agent.check("plan approved", "working", STREAMING, after=0.5)


@scenario()
def two_dialogs(stage: Stage) -> None:
    agent = Terminal(stage).start()
    write = Call("Write", {"file_path": f"{CHECKOUT}/notes.txt", "content": "notes"})
    agent.prompt(use(write, *DEPLOY.calls), Reply(stream=5))
    agent.answer(DIALOG, "Enter")
    agent.check("second of two dialogs", "waiting", "Bash command")
    agent.press("Enter")
    agent.check("both approved", "working", STREAMING, after=0.5)


@scenario()
def background_subagent(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(bash("./test.sh 8"), DEPLOY, Reply(stream=6)), Reply("Delegated"))
    stage.wait_for_command()
    agent.check("only the subagent works", "working", "Delegated", after=2)
    agent.check("subagent's dialog", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("subagent approved", "working")
    agent.check("subagent over", "idle", agent.ending, after=3)


@scenario()
def subagent_refused(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(DEPLOY, bash("./test.sh 60")), Reply("Delegated"))
    agent.answer(DIALOG, "Escape")
    agent.check("refused subagent goes on", "working", after=4)
    agent.press("C-x C-k C-x C-k")
    agent.check("subagent stopped", "idle", "(?i)stopped|killed", after=4)
    agent.prompt()
    agent.check("a turn later", "idle", agent.ending)


@scenario()
def foreground_subagent(stage: Stage) -> None:
    agent = Terminal(stage).start("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1 claude")
    agent.prompt(subagent(bash("./test.sh 5"), DEPLOY))
    stage.wait_for_command()
    agent.check("subagent works", "working")
    agent.check("subagent's dialog", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("subagent over", "idle", agent.ending)
    agent.prompt(subagent(DEPLOY))
    agent.answer(DIALOG, "Escape")
    sleep(3)
    agent.press("Escape")
    agent.check("Esc at a subagent's dialog", "idle")


@scenario()
def background_shell(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(bash("./test.sh 8", background=True), Reply("Under way"), Reply(stream=5))
    agent.check("only a shell runs", "idle", "Under way")
    agent.check("woken by the shell's end", "working", STREAMING, after=0.5)


@scenario()
def errors(stage: Stage) -> None:
    agent = Terminal(stage).start("CLAUDE_CODE_MAX_RETRIES=1 claude")
    for status in (500, 429, 401):
        agent.prompt(Reply(error=status))
        agent.check(f"error {status}", "blocked", f"API Error.*{status}")
    agent.check("long after the error", "blocked", "run /login", after=70)


@scenario()
def retries(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(error=500))
    agent.check("long retrying", "working", "(?i)retrying", after=LONG)


@scenario()
def commands(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt()
    agent.finish()
    agent.type("/rename tickets")
    sleep(1)
    agent.type("/compact")
    agent.check("compacting", "working", "Compacting", after=2)
    agent.check("compacted", "idle", "Compacted")
    agent.type("/model")
    agent.answer("Select model", "Escape")
    agent.type("!./test.sh 4")
    sleep(8)
    agent.type("/clear")
    agent.check("cleared", "idle", after=3)
    agent.prompt()
    agent.finish()
    agent.leave()
    agent.start("claude --continue")
    agent.check("resumed", "idle")
    agent.prompt(Reply(stream=5))
    agent.check("prompted after resuming", "working", STREAMING, after=0.5)


@scenario()
def kill(stage: Stage) -> None:
    first, second = Terminal(stage).start(), Terminal(stage).start()
    first.prompt(Reply(stream=60))
    second.prompt(DEPLOY)
    second.check("two in one checkout", "waiting+working", DIALOG)
    first.kill()
    second.check("one killed", "waiting")
    second.close()
    second.check("terminal closed", "none", after=3)


@scenario()
def headless(stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run_headless("claude -p", DEPLOY, bash("./test.sh 5"))
    stage.wait_for_command()
    agent.check("goes on after refusing by itself", "working")
    agent.check("run over", "none", agent.ending)
    agent.run_headless("claude -p", bash("./test.sh 30"))
    stage.wait_for_command()
    agent.check("run works", "working")
    agent.kill()
    agent.check("run killed", "none")


@scenario(replayable=False)
def report(stage: Stage) -> None:
    stage.sh("claude mcp add --scope user presence -- presence mcp")
    agent = Terminal(stage).start()
    agent.prompt(bash("presence report --status waiting --task Ticket --needs-you 'Choose a name'"))
    agent.check("reported by command", "waiting", agent.ending)
    tool = "mcp__presence__presence_report"
    call = Call(tool, {"status": "waiting", "task": "Paint", "needs_you": ["Choose a colour"]})
    agent.prompt(load(tool), use(call))
    agent.check("reported over MCP", "waiting", agent.ending)
    agent.type("/clear")
    sleep(3)
    agent.prompt(load(tool), use(call))
    agent.check("reported over MCP after clearing", "waiting", agent.ending)
    agent.leave()
    agent.check("exited", "none")


@scenario(replayable=False)
def report_then_wake(stage: Stage) -> None:
    agent = Terminal(stage).start()
    need = bash("presence report --status waiting --needs-you 'Choose a name'")
    agent.prompt(bash("./test.sh 6", background=True), need, Reply("Over to you"))
    agent.see("Over to you")
    agent.check("woken with its need unanswered", "waiting", agent.ending)


@scenario()
def background_session(stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run_headless("claude --bg", bash("./test.sh 8"), DEPLOY)
    stage.wait_for_command()
    agent.check("session works", "working")
    agent.check("session asks", "waiting", after=10)
    for session in json.loads(stage.sh("claude agents --json")):
        stage.sh(f"claude stop {session['id']}")
    agent.check("session stopped", "none", after=4)


@scenario(hooked=False)
def trust(stage: Stage) -> None:
    agent = Terminal(stage).start()
    stage.install_hooks()
    sleep(4)
    agent.prompt(Reply(stream=5))
    agent.check("hooks installed while it runs", "working", STREAMING, after=0.5)
    agent.finish()
    agent.leave()
    agent.run("git init -q ~/other && cd ~/other && claude")
    agent.check("folder trust dialog", "waiting", "(?i)trust")


@scenario()
def nested(stage: Stage) -> None:
    stage.sh("cp -r ~/.claude ~/.claude-moved && cp ~/.claude.json ~/.claude-moved")
    agent = Terminal(stage).start("CLAUDE_CONFIG_DIR=~/.claude-moved claude")
    agent.prompt(bash(f"claude -p '{script(Reply(stream=6)).prompt}'"))
    agent.answer(DIALOG, "Enter")
    agent.check("inner run over", "idle", agent.ending)


@scenario(replayable=False)
def alerts(stage: Stage) -> None:
    stage.watch()
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.see(DIALOG)
    sleep(0.3)
    agent.press("Escape")
    agent.see("Interrupted")
    stage.check_alerts("dialog dismissed at once", 0)
    # Without this, a watcher that never alerts would pass.
    agent.prompt(DEPLOY)
    agent.see(DIALOG)
    stage.check_alerts("dialog left open", 1)
    agent.press("Escape")
    agent.leave()
    agent.run_headless("claude -p", DEPLOY, bash("./test.sh 5"))
    agent.see(f"(?s){agent.ending}.*{SHELL}")
    stage.check_alerts("headless run refuses by itself", 0)


@scenario()
def second_thoughts(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(delay=40))
    sleep(2)
    agent.press("Escape")
    agent.check("Esc before the first turn's first byte", "idle")
    agent.press("C-u")
    agent.prompt(Reply(error=400))
    agent.check("error 400", "blocked", "API Error.*400")
    agent.prompt(Reply(stream=60))
    agent.check("prompted after an error", "working", STREAMING, after=0.5)
    agent.prompt(DEPLOY, Reply(stream=4))
    sleep(1)
    agent.press("Escape")
    agent.check("queued prompt asks after Esc", "waiting", DIALOG)
    agent.press("Down Enter")
    agent.check("always allowed", "working", after=1)
    agent.finish()
    agent.type("/compact")
    agent.answer("Compacting", "Escape")
    agent.check("Esc while compacting", "idle", after=2)


@scenario()
def suspend(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt()
    agent.finish()
    agent.prompt(Reply(error=400))
    agent.see("API Error.*400")
    agent.type("/compact")
    agent.check("compacting after an error", "working", "Compacting", after=2)
    agent.check("compacted after an error", "idle", "Compacted")
    agent.prompt(Reply(stream=30))
    agent.answer(STREAMING, "C-z")
    agent.check("suspended in a turn", "unknown", SHELL, after=3)
    agent.type("fg")
    agent.check("continued", "working", after=2)
    agent.press("C-c")
    agent.check("Ctrl-C in a turn", "idle", "Interrupted")


@scenario()
def subagent_beside_turn(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(bash("./test.sh 10"), bash("./deploy.sh 8")), Reply(stream=60))
    agent.answer(STREAMING, "Escape")
    agent.check("Esc beside a background subagent", "working", "Interrupted")
    agent.prompt(Reply(stream=12))
    agent.check("subagent's dialog during a later turn", "waiting", DIALOG)
    agent.check("that turn over, the dialog open", "waiting", DIALOG, after=12)
    agent.press("Enter")
    agent.ending = ""
    agent.check("subagent's long command approved", "working", after=3)
    agent.check("subagent over", "idle", after=9)


@scenario()
def menus(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(stream=14))
    agent.see(STREAMING)
    agent.type("/model")
    agent.check("menu open during a turn", "working", "Select model")
    agent.check("turn over behind a menu", "idle", after=13)
    agent.press("Escape")
    both = use(*subagent(bash("./deploy.sh 6")).calls, *subagent(bash("./deploy.sh 6")).calls)
    agent.prompt(both, Reply("Delegated"))
    agent.see(DIALOG)
    sleep(1)
    agent.answer(DIALOG, "Enter")
    agent.check("second of two subagents asks", "waiting", DIALOG, after=2)
    agent.press("Escape")
    agent.ending = ""
    agent.check("one subagent approved and one refused", "working", after=1)
    agent.check("both subagents over", "idle", after=7)
    agent.prompt(subagent(Reply(error=400, delay=3)), Reply("Delegated"))
    agent.check("subagent failed", "idle", agent.ending, after=2)
    agent.prompt(subagent(Reply(delay=3, calls=DEPLOY.calls)), Reply(error=400))
    agent.check("subagent asks after the main agent's error", "waiting", DIALOG)
