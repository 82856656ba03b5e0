"""Several agents at once, as the person who runs them sees them."""

import signal
from collections.abc import Callable

from harnesses import CLAUDE, CODEX, COPILOT, GEMINI, Harness
from places import CHECKOUT, HOME, RESULTS
from script import Json, Reply
from stage import Stage, wait_for
from terminal import STREAMING, Terminal, tmux

from scenarios import Scenarios, claude, codex

scenario = Scenarios(CLAUDE)
TITLES = ("Deploy the orders migration", "Fix the flaky basket test", "Index the product search")


def add(stage: Stage, harness: Harness) -> None:
    stage.set_up(harness)
    stage.sh(f"presence hooks install {harness.name}")


def entry_in(stage: Stage, agent: Terminal) -> Json:
    return next(
        (it for it in stage.board() if (it["terminal"] or {}).get("pane") == agent.pane), {}
    )


def expect(stage: Stage, agent: Terminal, **wanted: object) -> None:
    def holds() -> bool:
        return wanted.items() <= entry_in(stage, agent).items()

    wait_for(holds, f"{wanted} in {agent.pane}", 20)


def attach(stage: Stage, to: Terminal) -> Callable[[], str]:
    """Sits down at that terminal, and gives a means to ask which pane is in front."""
    Terminal(stage).run(f"TMUX= tmux attach -t {to.pane}")

    def in_front() -> str:
        return tmux("list-clients", "-F", "#{pane_id}").strip()

    wait_for(lambda: in_front() == to.pane, "the client")
    return in_front


@scenario(replayable=False)
def three_agents(stage: Stage) -> None:
    add(stage, CODEX)
    stage.sh("git worktree add -q -b search ../shop-search")
    stage.write(".codex/config.toml", trusting(HOME / "shop-search"))
    asks, finishes = Terminal(stage).start(), Terminal(stage).start()
    killed = Terminal(stage, CODEX, HOME / "shop-search").start(codex.ALONE)
    killed.prompt(codex.shell("./test.sh 600"), title=TITLES[2])
    finishes.prompt(Reply(stream=12), title=TITLES[1])
    asks.prompt(claude.DEPLOY, title=TITLES[0])
    asks.see(claude.DIALOG)
    for agent, title in zip((asks, finishes, killed), TITLES, strict=True):
        expect(stage, agent, name=title)

    desk = Terminal(stage)
    in_front = attach(stage, desk)
    desk.run("presence jump")
    wait_for(lambda: in_front() == asks.pane, "the pane that asks")

    finishes.finish()
    killed.kill()
    tmux("switch-client", "-t", desk.pane)
    tmux("resize-window", "-t", desk.pane, "-x", "100", "-y", "18")
    desk.run("presence top")
    desk.see(rf"(?s)waiting.*{TITLES[0]}.*(failed|lost).*{TITLES[2]}.*finished.*{TITLES[1]}")
    (RESULTS / "top.txt").write_text(tmux("capture-pane", "-e", "-N", "-p", "-t", desk.pane))
    for agent in (killed, finishes):
        stage.sh(f"presence seen {entry_in(stage, agent)['record']['session']}")
    wait_for(lambda: not desk.shows(f"finished|{TITLES[2]}"), "both go")
    desk.press("Enter")
    wait_for(lambda: in_front() == asks.pane, "the pane that top jumps to")

    stored = b"".join(it.read_bytes() for it in HOME.glob(".arcane/presence/**/*") if it.is_file())
    assert b"claude-code" in stored and not any(title.encode() in stored for title in TITLES)


@scenario(replayable=False)
def served_codex_panes(stage: Stage) -> None:
    """Codex's shared server gives every hook the first terminal's pane."""
    add(stage, CODEX)
    agents = [Terminal(stage, CODEX, CHECKOUT).start() for _ in TITLES[:2]]
    for agent, title in reversed(list(zip(agents, TITLES, strict=False))):
        agent.prompt(Reply(), title=title)
        agent.finish()
    for agent, title in zip(agents, TITLES, strict=False):
        expect(stage, agent, name=title, attention="finished")


@scenario(replayable=False)
def endings(stage: Stage) -> None:
    """Each harness finishes a turn, has one stopped, and is killed in a third."""
    for harness in (CODEX, COPILOT, GEMINI):
        add(stage, harness)
    for harness in (CLAUDE, CODEX, COPILOT, GEMINI):
        agent = Terminal(stage, harness).start(codex.ALONE if harness is CODEX else "")
        agent.prompt(Reply(stream=2))
        expect(stage, agent, harness=harness.name, attention="finished")
        agent.finish()
        assert entry_in(stage, agent)["name"] or harness is GEMINI, f"{harness.name} has no title"
        agent.prompt(Reply(stream=60))
        expect(stage, agent, display_status="working", attention=None)
        agent.see(r"Line 4 of many")
        agent.press("Escape Escape" if harness is COPILOT else "Escape")
        expect(stage, agent, display_status="idle", attention=None)
        agent.prompt(Reply(stream=60))
        expect(stage, agent, display_status="working")
        agent.see(STREAMING)
        agent.kill(by=signal.SIGKILL)
        expect(stage, agent, outcome="lost", attention="failed")
    (RESULTS / "history.txt").write_text(stage.sh("presence history"))


def trusting(folder: object) -> str:
    settings = (HOME / ".codex/config.toml").read_text()
    return f'{settings}\n[projects."{folder}"]\ntrust_level = "trusted"\n'
