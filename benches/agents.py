"""Hooked sessions in the middle of a turn, with the files that their harnesses keep."""

import json
import os
import shutil
import sys
import threading
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING

from lab import COMMAND, Lab, Measure, open_table

if TYPE_CHECKING:
    from presence.types import HookHarness

HARNESSES: "tuple[HookHarness, ...]" = ("claude-code", "codex", "copilot", "gemini")
TRANSCRIPT_BYTES = 100_000_000
WRITE_EVERY = 0.1
# A long turn, whose start lies further back than is ever read.
CALLS_SO_FAR = 2_500


def log_lines(harness: str) -> str:
    """One call of a tool with 2 KB of output, as that harness logs it."""
    output = "x" * 2_000
    logs: dict[str, list[dict[str, object]]] = {
        "codex": [
            {"type": "response_item", "payload": {"type": "function_call", "name": "exec"}},
            {"type": "response_item", "payload": {"type": "call_output", "output": output}},
        ],
        "copilot": [
            {"type": "assistant.turn_start", "data": {}},
            {"type": "assistant.message", "data": {"toolRequests": [{"name": "bash"}]}},
            {"type": "tool.execution_complete", "data": {"result": output}},
            {"type": "assistant.turn_end", "data": {}},
        ],
    }
    lines = logs.get(harness) or [
        {"type": "gemini", "content": "", "toolCalls": [{"name": "run_shell_command"}]},
        {"type": "user", "content": [{"functionResponse": {"output": output}}]},
    ]
    stamp = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
    return "".join(json.dumps({"timestamp": stamp, **line}) + "\n" for line in lines)


def fill(lab: Lab, store: Path, sessions: int, with_files: bool) -> list[tuple[str, Path]]:
    """Lists sessions of each harness in turn, and gives their transcripts."""
    transcripts: list[tuple[str, Path]] = []
    for harness in HARNESSES if with_files else ():
        lines = log_lines(harness)
        (lab.folder / harness).write_text(lines * (TRANSCRIPT_BYTES // len(lines) + 1))
    # So that the logs are older than the hooks, as they are in a long tool call.
    time.sleep(2)
    with open_table(store=store, stale_after_ms=3_600_000) as table:
        for number in range(sessions):
            harness, pid = HARNESSES[number % len(HARNESSES)], lab.start("cat").pid
            transcript = lab.folder / f"projects/s{number}/events.jsonl"
            event = "BeforeAgent" if harness == "gemini" else "UserPromptSubmit"
            payload = {"session_id": f"s{number}", "cwd": str(lab.folder)}
            if with_files:
                transcript.parent.mkdir(parents=True)
                os.link(lab.folder / harness, transcript)
                status = {"sessionId": f"s{number}", "status": "busy", "statusUpdatedAt": 1}
                (lab.folder / "sessions").mkdir(exist_ok=True)
                (lab.folder / f"sessions/{pid}.json").write_text(json.dumps(status))
                payload["transcript_path"] = str(transcript)
            table.hook(harness, payload, event=event, pid=pid)
            transcripts.append((harness, transcript))
    if with_files:
        check_files_are_read(store, sessions)
    return transcripts


def check_files_are_read(store: Path, sessions: int) -> None:
    """Only evidence keeps a session working through two silent hours."""
    copy = shutil.copytree(store, f"{store}-later")
    with open_table(store=copy, clock=lambda: int(time.time() + 7_200) * 1_000) as table:
        shown = [entry["display_status"] for entry in table.entries()]
    if shown != ["working"] * sessions:
        sys.exit(f"the evidence was not read: {shown}")


def listing(with_files: bool, lab: Lab) -> Measure:
    store = lab.folder / f"store-{with_files}"
    fill(lab, store, 50, with_files)
    return lab.starter(COMMAND, "ls", "--store", store)


def watching(lab: Lab) -> Measure:
    transcripts = fill(lab, lab.store, 10, with_files=True)
    done = threading.Event()
    for harness, transcript in transcripts[: len(HARNESSES)]:
        with transcript.open("a") as file:
            file.write(log_lines(harness) * CALLS_SO_FAR)

    def work() -> None:
        while not done.wait(WRITE_EVERY):
            for harness, transcript in transcripts[: len(HARNESSES)]:
                with transcript.open("a") as file:
                    file.write(log_lines(harness))

    writer = threading.Thread(target=work)
    writer.start()
    lab.callback(writer.join)
    lab.callback(done.set)
    return lab.worker("Rust", "idle")
