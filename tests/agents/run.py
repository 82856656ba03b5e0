"""Runs real harnesses against a mock model, and scores the table against their screens."""

import argparse
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import sandbox
import timeline
from catalogue import choose
from install import find_node, installed_version
from scenarios import Scenario
from score import Score
from script import Json

ROOT = Path(__file__).resolve().parents[2]
HANG_SECONDS = 600


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="harnesses, scenarios or patterns of them; by default all")
    add("--presence", type=Path, default=ROOT / "target/debug/presence", help="the program to test")
    add("--packages", type=Path, default=ROOT / ".tools/agents", help="where the harnesses are")
    add("--results", type=Path, default=ROOT / "build/agents", help="gets a folder per scenario")
    add("--jobs", type=int, default=3, help="scenarios at once")
    add("--watchers", type=int, default=0, help="run that many watchers too, and print alerts")
    add("--rescore", action="store_true", help="run nothing, and score the results that are there")
    return parser.parse_args()


def play(scenario: Scenario, tools: sandbox.Tools, folder: Path, watchers: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    command = sandbox.command(tools, folder, [scenario.name, str(watchers)])
    with open(folder / "rig.log", "w") as log:
        try:
            subprocess.run(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=HANG_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            print(error, file=log)
    shutil.rmtree(folder / "mounts", ignore_errors=True)


def outcome(folder: Path) -> list[Json]:
    if (folder / "raw.jsonl").exists():
        return timeline.load(folder / "raw.jsonl")
    return [{"kind": "failure", "text": f"nothing was recorded; see {folder / 'rig.log'}"}]


def main() -> int:
    options = parse()
    scenarios = choose(options.names)
    if missing := [it for it in ("tmux", "unshare", "git") if not shutil.which(it)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    if options.results.resolve().is_relative_to("/tmp"):
        sys.exit("Codex's sandbox cannot start with its home under /tmp; choose other --results.")
    results, began = options.results.resolve(), time.monotonic()
    tools = sandbox.Tools(options.packages.resolve(), options.presence.resolve(True), find_node())

    def run(scenario: Scenario) -> Scenario:
        if not options.rescore:
            play(scenario, tools, results / scenario.name, options.watchers)
        return scenario

    scores = {it.harness.label: (it.harness, Score()) for it in scenarios}
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for future in as_completed([pool.submit(run, it) for it in scenarios]):
            scenario = future.result()
            lines = scores[scenario.harness.label][1].add(outcome(results / scenario.name))
            print(scenario.name, *lines, sep="\n  ", flush=True)
    finally:
        # After Ctrl-C, the scenarios that have not begun must not.
        pool.shutdown(cancel_futures=True)
    print(f"\n{len(scenarios)} scenarios in {time.monotonic() - began:.0f} s, kept in {results}")
    for harness, score in scores.values():
        print(f"{harness.label} {installed_version(tools.packages, harness)}: {score}")
    return 0 if all(score.passed for _, score in scores.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
