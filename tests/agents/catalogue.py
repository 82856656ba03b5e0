"""Every scenario, by name."""

from scenarios import Scenario, claude, codex, copilot, gemini

SCENARIOS: dict[str, Scenario] = {
    scenario.name: scenario
    for module in (claude, codex, copilot, gemini)
    for scenario in module.scenario.all
}
