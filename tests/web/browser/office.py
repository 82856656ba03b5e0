"""Half an hour in the life of a dozen agents on two machines, told to the real command."""

import json
from dataclasses import dataclass

from programs import program
from rig import report


@dataclass
class Agent:
    """`steps` gives, by how many minutes ago, a status or an outcome and its further flags."""

    name: str
    harness: str
    place: str
    steps: dict
    parent: str | None = None
    is_remote: bool = False


def asks(need):
    return ["waiting", "--needs-you", need]


WORKS, RESTS = ["working"], ["idle"]
OUTCOMES = ("ok", "failed", "cancelled")
AGENTS = [
    Agent(
        "Migrate the orders table",
        "claude-code",
        "shop/orders-v2",
        {26: WORKS, 12: asks("Approve the plan — it drops the column legacy_total")},
    ),
    Agent(
        "Upgrade the payment SDK",
        "codex",
        "billing/sdk-14",
        {9: WORKS, 3: asks("Allow npm install — it needs the network")},
        is_remote=True,
    ),
    Agent(
        "Nightly link check",
        "cron",
        "docs/main",
        {11: WORKS, 7: ["failed", "--message", "Two links are broken"]},
    ),
    Agent("Write the release notes", "copilot", "docs/release-2.4", {15: WORKS, 5: RESTS}),
    Agent("Speed up search", "claude-code", "shop/fast-search", {18: WORKS}),
    Agent("Profile the indexer", "claude-code", "shop/fast-search", {6: WORKS}, "Speed up search"),
    Agent("Benchmark the queries", "codex", "shop/fast-search", {2: WORKS}, "Speed up search"),
    Agent("Review open pull requests", "copilot", "billing/main", {21: RESTS}, is_remote=True),
    Agent(
        "Fix the flaky checkout test",
        "codex",
        "shop/main",
        {30: WORKS, 22: asks("Allow the test run"), 14: WORKS, 10: ["ok"]},
    ),
    Agent(
        "Translate the invoices",
        "copilot",
        "billing/main",
        {29: WORKS, 25: asks("Choose a locale"), 23: ["cancelled"]},
    ),
    Agent("Tidy the imports", "copilot", "shop/main", {28: WORKS, 19: ["ok"]}),
]


def staff(local, remote, with_past=False):
    """With a past, each report is made at its time and repeated each minute. That takes longer."""
    refs, current = {}, {}
    for minutes in range(30, -1, -1):
        for agent in AGENTS:
            step = agent.steps.get(minutes) or (with_past and current.get(agent.name))
            if not step:
                continue
            machine = remote if agent.is_remote else local
            has_ended = step[0] in OUTCOMES
            current[agent.name] = None if has_ended else step
            if has_ended:
                words = ["end", "--outcome", *step]
            else:
                words = ["report", "--json", "--name", agent.name, "--harness", agent.harness]
                words += ["--cwd", checkout(machine, agent.place), "--status", *step]
                words += ["--parent", refs[agent.parent]] if agent.parent else []
            clock = [program("faketime", "faketime"), "-f", f"-{minutes}m"] if with_past else []
            done = machine.run(*clock, "presence", *words, "--key", agent.name)
            assert done.returncode == 0, done.stderr
            if not has_ended:
                reported = json.loads(done.stdout)
                refs[agent.name] = reported.get("record", reported)["session"]


def checkout(machine, place):
    repository, branch = place.split("/")
    folder = machine.home / "work" / branch / repository
    if not folder.exists():
        machine.git("init", "-q", "-b", branch, folder)
    return folder


def crowd(machine, size):
    """Many sessions at once. One in ten needs you."""

    def body(number):
        needs = [{"action": f"Approve step {number}", "reason": None}] * (number % 10 == 0)
        status = "waiting" if needs else "working"
        return report(f"/work/{number}", status, task=f"Task {number}", needs_you=needs)

    lines = "\n".join(json.dumps(body(number)) for number in range(size))
    machine.presence("report", "--file", "-", stdin=lines)
