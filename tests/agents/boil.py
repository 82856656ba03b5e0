"""Boils the runs in a folder down to fixtures: `boil.py RESULTS [NAME...]`."""

import json
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import fixture
import timeline
from catalogue import choose
from harnesses import Harness
from processes import TICK_MS
from recorder import POLL_SECONDS
from score import unhooked
from script import Json
from trim import matters, trim

SHELLS = ("sh", "bash", "dash", "record-plugin.s")
HOOK_VARIABLES = r"CLAUDE_(PID|CONFIG_DIR|CODE_(ENTRYPOINT|SESSION_ATTENDED))|COPILOT_LOADER_PID"
COMMAND_VARIABLES = r"CODEX_\w+_ID"


def chosen(variables: dict[str, str], pattern: str) -> dict[str, str]:
    return {name: value for name, value in variables.items() if re.fullmatch(pattern, name)}


def hooks(items: list[Json], harness: Harness) -> Iterator[Json]:
    """A hook has `env` only where that differs from the last one's."""
    last: dict[str, str] = {}
    # Qwen runs some hooks under a short-lived script, above which we do not look.
    go_betweens = {pid for pid, life in lives(items).items() if "--eval" in life["argv"]}
    for item in items:
        if item["kind"] == "hook" and (
            harness.takes_plugin or item["event"] in harness.events.split()
        ):
            pid = next((pid for pid, name in item["ancestors"] if name not in SHELLS), None)
            pid = None if pid in go_betweens else pid
            step = {"at": item["at"], "kind": "hook", "event": item["event"], "pid": pid}
            if (variables := chosen(item["env"], HOOK_VARIABLES)) != last:
                step["env"] = last = variables
            yield {**step, "payload": trim(item["payload"])}


def checks(items: list[Json]) -> Iterator[Json]:
    for index, item in enumerate(items):
        if item["kind"] == "check" and not unhooked(item, items[:index]):
            yield {name: item[name] for name in ("at", "kind", "label", "truth")}


def files(items: list[Json]) -> Iterator[Json]:
    """Each change to a file, with all that it then holds."""
    texts: dict[str, str] = {}
    for item in items:
        if item["kind"] == "remove":
            yield item
        elif item["kind"] in ("append", "rewrite"):
            path = item["path"]
            text = texts[path] = texts.get(path, "") * (item["kind"] == "append") + item["text"]
            step = {"at": item["mtime"], "kind": "write", "path": path}
            if path.endswith(".jsonl"):
                lines = [json.loads(line) for line in text.split("\n")[:-1] if line]
                yield {**step, "lines": [trim(line) for line in lines if matters(line)]}
            elif path.endswith(".json") and text:
                # Claude Code names the machine, which is nobody's business.
                text = re.sub(r"linux:\w+:pid:\[\d+\]", "here", text)
                yield {**step, "json": trim(json.loads(text))}
            else:
                yield {**step, "text": text}


def locks(items: list[Json]) -> Iterator[Json]:
    """A lock counts from a little before a poll saw it, since a hook may have come between."""
    written: dict[str, int] = {}
    for item in items:
        if item["kind"] == "rewrite":
            written[item["path"]] = item["mtime"]
        elif item["kind"] == "lock" and not item["path"].endswith("coordination.lock"):
            earliest = max(written[item["path"]], item["at"] - round(4000 * POLL_SECONDS))
            yield {**item, "at": earliest if item["pid"] else item["at"]}


def lives(items: list[Json]) -> dict[int, Json]:
    """Each process with its first parent, its last program and the time of its end."""
    found: dict[int, Json] = {}
    for item in items:
        if item["kind"] == "start":
            # The kernel rounds a start down, which could put an approved command before the
            # check that saw its dialog.
            started = min(item["started"] + TICK_MS, item["at"])
            found[item["pid"]] = {**item, "started": started, "ended": math.inf}
        elif item["kind"] == "change" and item["argv"] != [""]:
            found[item["pid"]] |= {name: item[name] for name in ("comm", "argv", "env", "session")}
        elif item["kind"] == "exit":
            found[item["pid"]]["ended"] = item["at"]
    return found


def processes(items: list[Json], others: list[Json]) -> Iterator[Json]:
    """Those that a step names or a check could see, and their ancestors up to the terminal."""
    found = {
        pid: life
        for pid, life in lives(items).items()
        if not life["comm"].startswith("tmux") and life["session"]
    }
    moments = [step["at"] for step in others if step["kind"] == "check"]
    kept = {step.get("pid") for step in others}
    for pid, life in reversed(found.items()):
        if pid in kept or any(life["started"] < at < life["ended"] for at in moments):
            kept |= {pid, life["parent"]}
    for pid, life in found.items():
        if pid in kept:
            # Only the name of the interpreter, whose folder is this machine's.
            argv = [re.sub(r"^/\S+/node$", "node", word)[:240] for word in life["argv"][:12]]
            yield {
                "at": life["started"],
                "kind": "start",
                "pid": pid,
                "parent": life["parent"],
                "leader": life["session"] == pid,
                "comm": life["comm"],
                "argv": argv,
                "env": chosen(life["env"], COMMAND_VARIABLES),
            }
            if life["ended"] < math.inf:
                yield {"at": life["ended"], "kind": "exit", "pid": pid}


def without_unseen_writes(steps: list[Json]) -> list[Json]:
    """Of a file's writes with no other step between them, a reader can see only the last."""
    kept: list[Json] = []
    written: set[str] = set()
    for step in reversed(steps):
        if step["kind"] != "write":
            written.clear()
        elif step["path"] in written:
            continue
        else:
            written.add(step["path"])
        kept.append(step)
    return kept[::-1]


def as_differences(steps: list[Json]) -> Iterator[Json]:
    """A write keeps the first `keep` of a file's lines, or the members that it does not name."""
    before: dict[str, Json] = {}
    for step in steps:
        if step["kind"] == "remove":
            before.pop(step["path"], None)
        if step["kind"] != "write":
            yield step
            continue
        old, before[step["path"]] = before.get(step["path"], {}), step
        if "lines" in step:
            pairs = list(zip(old.get("lines", []), step["lines"], strict=False))
            keep = next((n for n, (was, now) in enumerate(pairs) if was != now), len(pairs))
            yield {**step, "keep": keep, "lines": step["lines"][keep:]}
        elif "json" in step and "json" in old:
            was, now = old["json"], step["json"]
            changed = {name: it for name, it in now.items() if (name, it) not in was.items()}
            yield {**step, "json": changed, "keep": True, "drop": sorted(was.keys() - now.keys())}
        else:
            yield step


def boil(items: list[Json], harness: Harness) -> tuple[Json, list[Json]]:
    steps = [*files(items), *locks(items), *hooks(items, harness), *checks(items)]
    steps = sorted([*processes(items, steps), *steps], key=lambda step: step["at"])
    while steps and steps[-1]["kind"] != "check":
        steps.pop()
    start = steps[0]["at"] if steps else 0
    steps = [{**it, "at": it["at"] - start} for it in as_differences(without_unseen_writes(steps))]
    return {"harness": harness.name, "start": start}, steps


def main(results: Path, names: list[str]) -> None:
    for scenario in choose(names):
        name = scenario.name
        raw = results / name / "raw.jsonl"
        if not scenario.replayable or not raw.exists():
            continue
        items = timeline.load(raw)
        if any(item["kind"] == "failure" for item in items):
            print(f"{name} did not finish, so its fixture stays as it was")
            continue
        head, steps = boil(items, scenario.harness)
        if steps:
            file = f"{name.partition('-')[2]}.jsonl"
            fixture.save(fixture.FOLDER / scenario.harness.label / file, head, steps)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
