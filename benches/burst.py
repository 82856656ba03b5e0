"""Many hooks that start at one moment."""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from lab import COMMAND, Lab, Measure

HOOKS = 200
# Says that it is ready, and becomes the hook when its input closes.
GATED = 'echo; read _; exec "$0" hook claude-code --store "$1" <"$2"'
# Each changes the status that the other left.
EVENTS = [("PermissionRequest", "waiting"), ("PostToolUse", "working")]


def burst(store_count: int, lab: Lab) -> Measure:
    """The milliseconds until every hook, each for a session of its own, is in its table."""
    folder = lab.folder / f"burst-{store_count}"
    stores = [folder / f"store-{number}" for number in range(store_count)]
    events = itertools.cycle(EVENTS)

    def statuses(store: Path) -> list[str]:
        entries = json.loads(lab.command("ls", "--entries", "--store", store))
        return [entry["record"]["status"] for entry in entries]

    # Listing a store creates it, which is not the work to measure.
    for store in stores:
        statuses(store)

    def payload(number: int, event: str) -> Path:
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
        session = {"session_id": f"s{number}", "cwd": str(lab.folder)}
        file = folder / f"{number}.json"
        file.write_text(json.dumps({**session, "hook_event_name": event, **call}))
        return file

    def measure(count: int) -> float:
        event, status = next(events)
        gate, opener = os.pipe()
        hooks = [
            subprocess.Popen(
                ["sh", "-c", GATED, COMMAND, store, payload(number, event)],
                stdin=gate,
                stdout=subprocess.PIPE,
                env=lab.environment,
            )
            for number, store in zip(range(count), itertools.cycle(stores))
        ]
        os.close(gate)
        for hook in hooks:
            assert hook.stdout
            hook.stdout.readline()

        start = time.perf_counter()
        os.close(opener)
        for hook in hooks:
            hook.communicate()
        for store in stores:
            while any(store.glob("inbox/[!.]*")):
                statuses(store)
        figure = (time.perf_counter() - start) * 1000

        # A hook exits 0 whatever happens, so look at what it did.
        landed = sum(statuses(store).count(status) for store in stores)
        if landed != count:
            sys.exit(f"{count - landed} of {count} hooks were lost on {store_count} store(s)")
        return figure

    return measure
