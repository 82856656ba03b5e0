"""The Python cases: `worker.py BODIES CASE ARGUMENTS…`, as `Lab.worker` describes."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from presence import Presence
from pydantic import BaseModel, ConfigDict, Field

Filled = Annotated[str, Field(min_length=1)]
AGENT_REF = r"^arcane:agent:[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Alias(Closed):
    value: Filled
    context: Literal["openclaw", "slug"]


class Agent(Closed):
    ref: Annotated[str, Field(pattern=AGENT_REF)] | None
    slug: str | None
    name: str | None
    origin: Literal["repo", "user"] | None
    definition_revision: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")] | None
    aliases: Annotated[list[Alias], Field(max_length=32)]


class Remote(Closed):
    provider: Literal["github", "ado", "other"]
    url: str


class Repository(Closed):
    root: Filled
    name: Filled
    remote: Remote | None


class Checkout(Closed):
    path: Filled
    branch: str | None
    linked_worktree: bool


class Need(Closed):
    action: Filled
    reason: str | None


class Report(Closed):
    status: Literal["working", "waiting", "blocked", "idle"]
    harness: Literal["claude-code", "copilot", "codex", "openclaw", "cron", "other"]
    agent: Agent
    repository: Repository
    checkout: Checkout
    spell: str | None = None
    task: str | None = None
    message: str | None = None
    needs_you: Annotated[list[Need], Field(max_length=20)] | None = None


def timed(path: str, call: Callable[[dict[str, object]], object]) -> Callable[[int], float]:
    bodies = itertools.cycle(map(json.loads, Path(path).read_text().splitlines()))

    def measure(count: int) -> float:
        start = time.perf_counter()
        for body in itertools.islice(bodies, count):
            call(body)
        return (time.perf_counter() - start) * 1e6 / count

    return measure


def idle(milliseconds: int) -> float:
    with Presence.open() as table, table.watch() as watcher:
        watcher.poll()
        start = time.process_time()
        assert watcher.poll(milliseconds / 1000) is None
        return (time.process_time() - start) * 1e5 / milliseconds


def main() -> None:
    match sys.argv[1:]:
        case [bodies, "report", "private"]:
            measure = timed(bodies, Presence().report)
        case [bodies, "report", "shared", store]:
            measure = timed(bodies, Presence.open(store=store).report)
        case [bodies, "pydantic"]:
            measure = timed(bodies, Report.model_validate)
        case [_, "idle"]:
            measure = idle
        case unknown:
            sys.exit(f"no such case: {unknown}")
    for line in sys.stdin:
        print(measure(int(line)), flush=True)


if __name__ == "__main__":
    main()
