"""Runs eight hooked agents at once, approves what they ask, and says how each ended.

    orchestrate.py [SECONDS]

Each works for SECONDS. Give it 60, watch `presence top` in another terminal, and try Ctrl-C.
"""

import asyncio
import sys
from pathlib import Path

from presence import Presence

# The flag is Claude Code's, and says that its permission requests go to the program that runs it.
AGENT = [sys.executable, Path(__file__).with_name("child.py"), "--permission-prompt-tool=stdio"]
JOBS = {
    "accounts": "succeed",
    "billing": "succeed",
    "cart": "fail",
    "checkout": "succeed",
    "orders": "succeed",
    "search": "die",
    "shipping": "succeed",
    "stock": "succeed",
}


async def supervise(table: Presence, parent: str, name: str, prompt: str) -> None:
    # A session of its own keeps the terminal's Ctrl-C from the child, so we decide how it ends.
    child = await asyncio.create_subprocess_exec(
        *map(str, AGENT), stdin=asyncio.subprocess.PIPE, start_new_session=True
    )
    assert child.stdin
    try:
        with table.session(pid=child.pid, name=name, parent=parent, harness="claude-code") as row:
            child.stdin.write(f"{prompt}\n".encode())
            record = await table.wait_async(["needs_you", "succeeded", "failed"], session=row.ref)
            if record["status"] == "waiting":
                print(f"{name} asks: {record['needs_you'][0]['action']}", flush=True)
                child.stdin.write(b"allow\n")

            status = await child.wait()
            if status > 0:
                row.end("failed", f"exit status {status}")
            elif status < 0:
                row.end("lost", f"killed by signal {-status}")
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()


async def supervise_all(table: Presence, parent: str, seconds: float) -> None:
    jobs = [supervise(table, parent, name, f"{ending} {seconds}") for name, ending in JOBS.items()]
    # This way every job gets to stop its child, whatever happens to another.
    for error in await asyncio.gather(*jobs, return_exceptions=True):
        if error:
            raise error


def print_outcomes(table: Presence, parent: str) -> None:
    children = [entry for entry in table.history() if entry["parent"] == parent]
    for entry in sorted(children, key=lambda entry: entry["name"] or ""):
        message = entry["record"]["message"] or ""
        print(f"{entry['name']:<9} {entry['outcome']:<10} {message}".rstrip())


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 0.2
    with Presence.open() as table, table.session(name="orchestrator", task="Fix the tests") as me:
        try:
            asyncio.run(supervise_all(table, me.ref, seconds))
        finally:
            print_outcomes(table, me.ref)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
