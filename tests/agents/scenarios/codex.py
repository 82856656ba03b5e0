"""Codex runs its turns in a shared server, unless a scenario's name ends in "alone"."""

import json
from time import sleep

import processes
from harnesses import CODEX
from places import PROGRAMS
from script import Call, Json, Reply, script, use
from stage import Stage
from terminal import SHELL, STREAMING, Terminal

from scenarios import LONG, Scenarios

scenario = Scenarios(CODEX)
ALONE = "codex --no-daemon"
DIALOG = "Would you like to"
ESCALATE = {"sandbox_permissions": "require_escalated", "justification": "It needs the network."}


def javascript(code: str) -> Call:
    """Its models reach most tools through a script."""
    return Call("exec", f'// @exec: {{"yield_time_ms": 300000}}\n{code}')


def tool(name: str, input: Json | str) -> Reply:
    return use(javascript(f"text(await tools.{name}({json.dumps(input)}))"))


def shell(command: str, ask: bool = False) -> Reply:
    """Runs a command to its end."""
    start = json.dumps({"cmd": command, **(ESCALATE if ask else {})})
    wait = "{session_id: run.session_id, chars: '', yield_time_ms: 30000}"
    lines = (
        f"let run = await tools.exec_command({start});",
        f"while (run.session_id) run = await tools.write_stdin({wait});",
        "text(run.output);",
    )
    return use(javascript("\n".join(lines)))


def subagent(*replies: Reply) -> Reply:
    played = script(*replies)
    task = {"task_name": f"help{played.number}", "message": played.prompt, "fork_turns": "none"}
    return use(Call("collaboration.spawn_agent", task))


DEPLOY = shell("./deploy.sh 0", ask=True)


@scenario()
def basic(stage: Stage, command: str = "codex") -> None:
    agent = Terminal(stage).start(command)
    agent.check("started", "idle", after=0.5)
    agent.prompt(Reply(stream=5))
    agent.check("prompted", "working", STREAMING, after=0.3)
    agent.check("turn over", "idle", "Worked for", after=1)
    agent.prompt(DEPLOY)
    agent.check("permission dialog", "waiting", DIALOG, after=1)
    agent.press("Enter")
    agent.check("quick command approved", "idle", agent.ending, after=1)
    agent.leave()
    agent.check("exited", "none")


@scenario()
def basic_alone(stage: Stage) -> None:
    basic(stage, ALONE)


@scenario()
def long_after_exit(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt()
    agent.finish()
    agent.leave()
    agent.check("long after exiting", "none", after=100)


@scenario()
def approve_long(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(shell("./deploy.sh 12", ask=True))
    agent.answer(DIALOG, "Enter")
    stage.wait_for_command()
    agent.check("long command approved", "working", after=4)
    agent.check("command over", "idle", agent.ending)
    server = tool("exec_command", {"cmd": "./deploy.sh 90", "yield_time_ms": 1000, **ESCALATE})
    agent.prompt(server, shell("./test.sh 1"), Reply(stream=7))
    agent.answer(DIALOG, "Enter")
    agent.check("goes on beside an approved server", "working", STREAMING)


@scenario()
def esc(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(DEPLOY)
    agent.answer(DIALOG, "Escape")
    agent.check("Esc at a dialog", "idle", "(?i)interrupted|canceled")
    agent.prompt(Reply(stream=60))
    agent.answer(STREAMING, "Escape")
    agent.check("Esc while streaming", "idle")
    agent.prompt(shell("./test.sh 8"))
    stage.wait_for_command()
    sleep(2)
    agent.press("Escape")
    agent.check("Esc during a tool", "idle")
    agent.check("that tool ends by itself", "idle", after=9)


@scenario()
def long_tool(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(shell(f"./test.sh {LONG + 6}"))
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
def long_dialog(stage: Stage, command: str = "codex") -> None:
    agent = Terminal(stage).start(command)
    agent.prompt(DEPLOY)
    agent.check("dialog long open", "waiting", DIALOG, after=LONG)


@scenario()
def long_dialog_alone(stage: Stage) -> None:
    long_dialog(stage, ALONE)


@scenario()
def question(stage: Stage) -> None:
    agent = Terminal(stage).start()
    questions = [{"title": "Which colour?", "options": ["Red", "Blue"]}]
    ask = Call("request_user_input_async", {"questions": questions})
    agent.prompt(use(ask), use(Call("clock.sleep", {"duration_ms": 8000})))
    agent.check("question that does not stop it", "waiting", "(?i)which colour|question", after=3)
    agent.finish()


@scenario()
def plan(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.type("/plan")
    sleep(1)
    options = [{"label": name, "description": name} for name in ("Red", "Blue")]
    colour = {"id": "colour", "header": "Colour", "question": "Which colour?", "options": options}
    proposal = Reply("<proposed_plan>\n# Paint\n- Use red\n</proposed_plan>", think=5)
    agent.prompt(use(Call("request_user_input", {"questions": [colour]})), proposal)
    agent.check("question", "waiting", "Which colour")
    agent.press("Enter")
    agent.check("question answered", "working")
    agent.check("plan review", "waiting", "Implement this plan")


@scenario()
def patch(stage: Stage) -> None:
    agent = Terminal(stage).start("codex -s read-only")
    edit = tool("apply_patch", "*** Begin Patch\n*** Add File: notes.txt\n+notes\n*** End Patch")
    agent.prompt(edit, Reply(stream=5))
    agent.check("edit dialog", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("edit approved", "working", STREAMING, after=0.5)


@scenario()
def subagents(stage: Stage) -> None:
    agent = Terminal(stage).start()
    wait = use(Call("collaboration.wait_agent", {"timeout_ms": 60_000}))
    agent.prompt(subagent(shell("./test.sh 5")), wait)
    stage.wait_for_command()
    agent.check("awaited subagent works", "working")
    agent.check("awaited subagent over", "idle", agent.ending)
    agent.prompt(
        subagent(shell("./test.sh 8"), DEPLOY, Reply(stream=5)), Reply("Delegated", think=3)
    )
    agent.check("only the subagent works", "working", "Delegated")
    agent.check("subagent's dialog", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("subagent approved", "working")
    agent.check("background subagent over", "idle", after=9)


@scenario()
def subagent_refused(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(subagent(use(*DEPLOY.calls, think=3)), Reply("Delegated"))
    agent.answer(DIALOG, "Escape")
    agent.check("subagent refused", "idle", after=4)
    agent.prompt()
    agent.check("a turn later", "idle", agent.ending)


@scenario()
def errors(stage: Stage) -> None:
    agent = Terminal(stage).start()
    for status, words in {401: "401", 429: "429", 500: "(500|high demand)"}.items():
        agent.prompt(Reply(error=status))
        agent.check(f"error {status}", "blocked", f"■.*{words}")


@scenario()
def commands(stage: Stage, command: str = "codex") -> None:
    agent = Terminal(stage).start(command)
    agent.prompt()
    agent.finish()
    agent.type("/compact")
    agent.check("compacting", "working", after=3)
    agent.check("compacted", "idle", "(?i)compacted")
    agent.type("/clear")
    sleep(3)
    agent.prompt()
    agent.check("cleared and prompted", "idle", agent.ending)
    agent.check("long after clearing", "idle", after=70)
    agent.leave()
    agent.start(f"{command} resume --last")
    agent.prompt(Reply(stream=5))
    agent.check("prompted after resuming", "working", STREAMING, after=0.5)


@scenario()
def commands_alone(stage: Stage) -> None:
    commands(stage, ALONE)


def kill_one_and_close_the_other(stage: Stage, command: str) -> Terminal:
    first, second = Terminal(stage).start(command), Terminal(stage).start(command)
    first.prompt()
    first.finish()
    second.prompt(DEPLOY)
    second.check("two in one checkout", "idle+waiting", DIALOG)
    first.kill()
    second.check("the idle one killed", "waiting")
    second.close()
    return second


@scenario()
def kill(stage: Stage) -> None:
    agent = kill_one_and_close_the_other(stage, "codex")
    agent.check("the server keeps a closed terminal's dialog", "waiting", after=100)


@scenario()
def kill_alone(stage: Stage) -> None:
    agent = kill_one_and_close_the_other(stage, ALONE)
    agent.check("terminal closed at a dialog", "none", after=3)


@scenario()
def kill_server(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(stream=60))
    agent.see(STREAMING)
    agent.kill()
    agent.check("the server works on without its terminal", "working", after=3)
    agent.kill([pid for pid, it in processes.running().items() if ".codex/packages/" in it.argv[0]])
    agent.check("server killed", "none", after=3)


@scenario()
def headless(stage: Stage) -> None:
    agent = Terminal(stage)
    agent.run_headless("codex exec", shell("./test.sh 5"))
    stage.wait_for_command()
    agent.check("run before the hooks are trusted", "working")
    agent.see(SHELL)
    agent.start(ALONE).leave()
    agent.run_headless("codex exec", shell("./test.sh 5"))
    stage.wait_for_command()
    agent.check("run works", "working")
    agent.check("run over", "none", SHELL)
    agent.run_headless("codex exec", shell("./test.sh 30"))
    stage.wait_for_command()
    agent.kill()
    agent.check("run killed", "none")


@scenario(replayable=False)
def report(stage: Stage, command: str = "codex") -> None:
    stage.sh("codex mcp add presence -- presence mcp")
    agent = Terminal(stage).start(command)
    # Its commands run in a login shell, which sets PATH anew.
    line = f"{PROGRAMS}/presence report --status waiting --task Ticket --needs-you 'Choose a name'"
    agent.prompt(shell(line))
    agent.check("reported from its sandbox", "waiting", agent.ending)
    need = {"status": "waiting", "task": "Paint", "needs_you": ["Choose a colour"]}
    agent.prompt(tool("mcp__presence__presence_report", need))
    agent.check("reported over MCP", "waiting", agent.ending)
    agent.prompt(shell(line, ask=True))
    agent.answer(DIALOG, "Enter")
    agent.check("reported from outside its sandbox", "waiting", agent.ending)


@scenario(replayable=False)
def report_alone(stage: Stage) -> None:
    report(stage, ALONE)


@scenario(hooked=False)
def trust(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt()
    agent.finish()
    agent.leave()
    stage.install_hooks()
    for label, trusted in ("hook review skipped", False), ("trusted while the server runs", True):
        agent.start(trust_hooks=trusted)
        agent.prompt(Reply(stream=5))
        agent.check(label, "working", STREAMING, after=0.5)
        agent.finish()
        agent.leave()


@scenario(replayable=False)
def other_store(stage: Stage) -> None:
    Terminal(stage).start()
    agent = Terminal(stage).start("ARCANE_PRESENCE_STORE=~/second codex")
    agent.prompt(Reply(stream=5))
    agent.check("a second terminal names another store", "none", STREAMING, after=0.5)


PROPOSAL = Reply("<proposed_plan>\n# Paint\n- Use red\n</proposed_plan>")
COLOURS = [{"title": "Which colour?", "options": ["Red", "Blue"]}]
QUESTION = use(Call("request_user_input_async", {"questions": COLOURS}))


def in_parallel(*commands: str) -> Reply:
    inputs = (json.dumps({"cmd": command, **ESCALATE}) for command in commands)
    calls = ", ".join(f"tools.exec_command({it})" for it in inputs)
    return use(javascript(f"await Promise.all([{calls}])"))


@scenario()
def second_thoughts(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(Reply(delay=40))
    sleep(3)
    agent.press("Escape")
    agent.check("Esc before the first turn's first byte", "idle")
    agent.press("C-u")
    agent.prompt(in_parallel("./deploy.sh 6", "./deploy.sh 5"))
    agent.answer(DIALOG, "Enter")
    agent.check("second of two dialogs", "waiting", DIALOG, after=2)
    agent.press("Enter")
    agent.check("both approved", "working", after=2)
    agent.finish()
    agent.prompt(shell("./deploy.sh 6", ask=True))
    agent.answer(DIALOG, "p")
    agent.check("always allowed", "working", after=2)
    agent.finish()
    agent.type("/new")
    agent.answer("Where should", "1")
    sleep(3)
    agent.prompt()
    agent.check("new and prompted", "idle", agent.ending)
    agent.check("long after /new", "idle", after=65)


@scenario()
def answers(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.type("/plan")
    sleep(1)
    agent.prompt(PROPOSAL, Reply(stream=5))
    agent.answer("Implement this plan", "Enter")
    agent.check("plan approved", "working", STREAMING, after=0.5)
    agent.check("plan carried out", "idle", after=7)
    agent.prompt(QUESTION, use(Call("clock.sleep", {"duration_ms": 20_000})), Reply(stream=20))
    agent.check("question", "waiting", "(?i)which colour|question", after=2)
    agent.press("S-Left")
    agent.check("question opened", "waiting", after=1)
    agent.press("Enter")
    agent.check("question answered", "working", after=3)
    agent.press("Escape")
    agent.check("Esc after an answer", "idle", after=2)
    agent.type("/plan")
    sleep(1)
    agent.prompt(PROPOSAL)
    agent.see("Implement this plan")
    agent.press("Escape")
    agent.leave()
    agent.check("exited after a plan", "none", after=3)


@scenario()
def subagent_beside_turn(stage: Stage) -> None:
    agent = Terminal(stage).start()
    helper = subagent(shell("./test.sh 8"), shell("./deploy.sh 8", ask=True))
    agent.prompt(helper, Reply(stream=60))
    agent.answer(STREAMING, "Escape")
    agent.check("Esc beside a background subagent", "working")
    agent.check("subagent's dialog after Esc", "waiting", DIALOG)
    agent.press("Enter")
    agent.check("subagent's long command approved", "working", after=3)
    agent.check("subagent over", "idle", after=8)
    agent.prompt(Reply(error=401))
    agent.see("■.*401")
    agent.leave()
    agent.check("exited after an error", "none", after=3)


@scenario()
def unanswered(stage: Stage) -> None:
    agent = Terminal(stage).start()
    agent.prompt(QUESTION, Reply(stream=60))
    agent.answer("to answer", "S-Left")
    agent.answer("enter submit", "C-]")
    silent = "no hook fires, and the rollout gets no line"
    agent.check("question skipped", "working", after=2, no_signal=silent)
    agent.press("Escape")
    agent.check("Esc after skipping", "idle", after=2)
    agent.prompt(QUESTION, Reply(stream=2))
    agent.check("the question lapses with its turn", "idle", agent.ending)
    agent.prompt(in_parallel("./deploy.sh 9", "./deploy.sh 9"))
    agent.answer(DIALOG, "Enter")
    agent.check("the same command asks twice", "waiting", DIALOG, after=2)
    agent.press("Escape")
    agent.check("the second refused", "idle", after=2)
    agent.type("/compact")
    sleep(2)
    agent.press("Escape")
    agent.check("Esc while compacting", "idle", after=2)
    agent.prompt(QUESTION, Reply(stream=2))
    agent.finish()
    agent.leave()
    agent.check("exited after a lapsed question", "none", after=3)
