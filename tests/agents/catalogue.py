"""Every scenario, by name."""

import fnmatch
import sys

from scenarios import (
    Scenario,
    claude,
    codex,
    copilot,
    gemini,
    openclaw,
    opencode,
    pi,
    qwen,
    together,
)

MODULES = (claude, codex, copilot, gemini, qwen, pi, openclaw, together)
SCENARIOS: dict[str, Scenario] = {
    scenario.name: scenario
    for collected in (*(module.scenario for module in MODULES), opencode.first, opencode.second)
    for scenario in collected.all
}


def choose(names: list[str]) -> list[Scenario]:
    """The scenarios of these harnesses, names or patterns. With none, all."""
    chosen: dict[str, Scenario] = {}
    for name in names or ["*"]:
        found = {
            it.name: it
            for it in SCENARIOS.values()
            if name in (it.harness.name, it.harness.program) or fnmatch.fnmatch(it.name, name)
        }
        if not found:
            sys.exit(f"Nothing is called {name}. The scenarios are: {' '.join(SCENARIOS)}")
        chosen |= found
    return list(chosen.values())
