"""One hook from start to exit, ours and hcom's."""

import json
import subprocess
import sys
from pathlib import Path

from lab import COMMAND, ROOT, Lab, Measure, body

HCOM = ROOT / ".tools/hcom/bin/hcom"
SESSIONS = 50
# A prompt and a stop. Each changes the status, so every run writes to the store.
EVENTS = {"claude-code": ("UserPromptSubmit", "Stop"), "gemini": ("BeforeAgent", "AfterAgent")}


def payloads(lab: Lab, name: str, *events: str) -> Path:
    """A file with one payload on each line, all from a git repository."""
    repository = lab.folder / f"{name}/oak"
    repository.mkdir(parents=True)
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for step in ("init -q", "commit -q --allow-empty -m First", "remote add origin /srv/oak.git"):
        subprocess.run([*git, *step.split()], cwd=repository, env=lab.environment, check=True)
    common = {"session_id": "bench", "cwd": str(repository), "transcript_path": "/srv/t.jsonl"}
    own: list[dict[str, object]] = [{"prompt": "Run the unit tests"}, {"stop_hook_active": False}]
    lines = (
        json.dumps({**common, "hook_event_name": event, **fields}) + "\n"
        for event, fields in zip(events, own, strict=False)
    )
    file = lab.folder / f"{name}/payloads.jsonl"
    file.write_text("".join(lines))
    return file


def hook(harness: str, lab: Lab, store: Path | None = None) -> Measure:
    store = store or lab.store
    # Sessions as agents leave them: each tied to a live process of its own.
    for number in range(SESSIONS - 1):
        tied = ("--pid", str(lab.start("cat").pid))
        lab.command("report", "--file", "-", *tied, "--store", store, text=json.dumps(body(number)))
    inputs = payloads(lab, f"{store.name}-{harness}", *EVENTS[harness])
    within = ["env", f"ARCANE_PRESENCE_STORE={store}"]
    run = lab.starter(lab.installed(COMMAND), "hook", harness, inputs=inputs, within=within)
    runs = 0

    def measure(count: int) -> float:
        nonlocal runs
        figure = run(count)
        runs += count
        # A hook exits 0 whatever happens, so look at what it did.
        entries = json.loads(lab.command("ls", "--entries", "--store", store))
        written = [it["revision"] for it in entries if it["key"] == f"{harness}:bench"]
        if written != [runs] or len(entries) != SESSIONS:
            status = lab.command("status", "--store", store)
            sys.exit(f"{runs} hooks gave revision {written}: {status}")
        return figure

    return measure


def hcom(lab: Lab) -> Measure:
    """Another's program, so it gets an empty environment, a scratch home and no network."""
    inputs = payloads(lab, "hcom", EVENTS["gemini"][0])
    apart = ["unshare", "--map-root-user", "--net", "env", "-i", f"HOME={inputs.parent}"]
    run = lab.starter(lab.installed(HCOM), "gemini-beforeagent", inputs=inputs, within=apart)
    run(1)
    if not (inputs.parent / ".hcom/hcom.db").exists():
        sys.exit("hcom's hook did not open its database")
    return run
