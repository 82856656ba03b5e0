"""A fleet: how soon a remote reader hears, what many machines cost it, and what a hook pays."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from engine import Engine, Mirror, wait_until
from hooks import hook
from lab import COMMAND, Lab, Measure, body

SESSIONS = 10
NODES = "presence:{fleet}:n:"
BELL = "presence:{fleet}:bell"
LIST = ("ls", "--fleet", "--entries")
# A child's peak starts at its parent's, so a small parent stands between.
PEAK_KB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def fill(lab: Lab, store: Path) -> None:
    for number in range(SESSIONS):
        tied = ("--pid", str(lab.start("cat").pid))
        lab.command("report", "--file", "-", *tied, "--store", store, text=json.dumps(body(number)))


def heard(lab: Lab, store: Path, *watch: str | Path) -> Measure:
    """From the start of a report to `store` until that watcher's line has been read."""
    fill(lab, store)
    watcher = lab.start(COMMAND, "watch", "--json", *watch)
    assert watcher.stdout
    output = f"/proc/{os.getpid()}/fd/{watcher.stdout.fileno()}"
    return lab.worker("Rust", "printed", store, output, sessions=SESSIONS)


def local_watcher(lab: Lab) -> Measure:
    return heard(lab, lab.store)


def remote_reader(lab: Lab) -> Measure:
    engine = Engine(lab)
    origin = engine.join("origin")
    Mirror(lab, origin)
    return heard(lab, origin, "--fleet", "--store", engine.join("reader"))


class Crowd:
    """Many machines, each a copy of what one real mirror wrote, with refs of its own."""

    def __init__(self, lab: Lab, machines: int) -> None:
        self.engine = engine = Engine(lab)
        self.machines = machines
        model = engine.join("model", "--lease", "10m")
        mirror = Mirror(lab, model)
        fill(lab, model)
        head, rows, log = (f"{NODES}default:model:{it}" for it in ("head", "rows", "log"))
        wait_until("the rows are mirrored", lambda: engine.call("HLEN", rows) == SESSIONS)
        mirror.process.kill()
        mirror.process.wait()
        self.head, self.rows = engine.hash(head), engine.hash(rows)
        engine.call("DEL", head, rows, log)
        self.reader = engine.join("reader")
        self.publish(1)

    def publish(self, epoch: int) -> None:
        """Every machine replaces all its rows, whose tasks then name this epoch."""
        head = {**self.head, "epoch": str(epoch)}
        task = str(body(0)["task"])
        for number in range(self.machines):
            node, rows = f"default:m{number:04}", []
            for index, (ref, row) in enumerate(self.rows.items()):
                serial = number * SESSIONS + index
                own, named = f"{ref[:-12]}{serial:012x}", f"Run test {serial} in epoch {epoch}"
                rows += [own, row.replace(ref, own).replace(task, named)]
            self.engine.call("HSET", f"{NODES}{node}:rows", *rows)
            self.engine.call("HSET", f"{NODES}{node}:head", *sum(head.items(), ()))
            self.engine.call("PUBLISH", BELL, node)

    def check(self, listing: str) -> None:
        entries = json.loads(listing)
        live = {it["record"]["session"] for it in entries if it["display_status"] != "unknown"}
        if len(live) != self.machines * SESSIONS:
            sys.exit(f"{self.machines} machines gave {len(live)} live rows of {len(entries)}")


def load(machines: int, lab: Lab) -> Measure:
    crowd = Crowd(lab, machines)
    command = [str(COMMAND), *LIST, "--store", str(crowd.reader)]
    listing = lab.folder / "listing.json"

    def once() -> float:
        with listing.open("w") as file:
            start = time.perf_counter()
            subprocess.run(command, stdout=file, env=lab.environment, check=True)
            figure = (time.perf_counter() - start) * 1000
        crowd.check(listing.read_text())
        return figure

    return lambda count: sum(once() for _ in range(count)) / count


def memory(machines: int, lab: Lab) -> Measure:
    """The highest peak of a listing and of each kind of watch, in megabytes."""
    crowd = Crowd(lab, machines)

    def of_listing() -> int:
        parent = lab.start(sys.executable, "-c", PEAK_KB, COMMAND, *LIST, "--store", crowd.reader)
        listing, peak = parent.communicate()[0].rstrip().rsplit("\n", 1)
        crowd.check(listing)
        return int(peak)

    def of_watch(form: str) -> int:
        watcher = lab.start(COMMAND, "watch", "--fleet", form, "--store", crowd.reader)
        lines = watcher.stdout
        assert lines
        lines.readline()
        for epoch in (2, 3, 1):
            crowd.publish(epoch)
            seen: set[str] = set()
            while len(seen) < machines * SESSIONS:
                line = lines.readline() or sys.exit(f"watch {form} has ended")
                seen.update(re.findall(rf"Run test (\d+) in epoch {epoch}", line))
        status = Path(f"/proc/{watcher.pid}/status").read_text()
        watcher.kill()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    return lambda _: max(of_listing(), of_watch("--json"), of_watch("--entries")) * 1024 / 1e6


def mirrored_hook(cut: Callable[[Engine], None] | None, lab: Lab) -> Measure:
    engine = Engine(lab)
    store = engine.join("origin")
    mirror = Mirror(lab, store)
    measure = hook("claude-code", lab, store)
    if cut:
        cut(engine)
        measure(1)
    mirror.expect(up=not cut)

    def checked(count: int) -> float:
        figure = measure(count)
        if mirror.process.poll() is not None:
            sys.exit("the mirror has left")
        return figure

    return checked
