"""What is measured, beside what, and the target."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agents import listing, watching
from burst import HOOKS, burst
from engine import Engine
from fleet import load, local_watcher, memory, mirrored_hook, remote_reader
from hooks import hcom, hook
from lab import START, Lab, Measure, body, open_table


@dataclass(frozen=True)
class Side:
    label: str
    start: Callable[[Lab], Measure]


@dataclass(frozen=True)
class Row:
    name: str
    work: Side
    # The most that the ratio to the first baseline may be; with no baseline, the figure itself.
    # A row without one is only for comparison.
    target: float | None
    baselines: tuple[Side, ...] = ()
    unit: str = "µs"
    # The calls in a batch, for work whose figure depends on their number.
    batch: int | None = None


def worker(label: str, language: str, *arguments: str, sessions: int = 100) -> Side:
    return Side(label, lambda lab: lab.worker(language, *arguments, sessions=sessions))


def start_up(label: str, *command: str | Path) -> Side:
    return Side(label, lambda lab: lab.starter(*command))


def empty(label: str, name: str) -> Side:
    return Side(label, lambda lab: lab.starter(lab.installed(START / name)))


def idle(language: str, lab: Lab) -> Measure:
    with open_table(store=lab.store, stale_after_ms=3_600_000) as table:
        for number in range(10):
            table.report(body(number), pid=lab.start("cat").pid)
    return lab.worker(language, "idle")


def scaling(case: str, what: str, store: str, few: int, target: float) -> Row:
    def at(label: str, sessions: int) -> Side:
        return worker(label, "Rust", case, store, f"store-{sessions}", sessions=sessions)

    many = at(f"{what} at 10,000 sessions, {store} table", 10_000)
    return Row(f"{case}-10000-{store}", many, target, (at(f"the same at {few:,}", few),))


def beside_a_reader(name: str, writer: str, pause_ms: int, batch: int, target: float | None) -> Row:
    def side(label: str, company: str) -> Side:
        return worker(label, "Rust", "p90", company, str(pause_ms), company, sessions=1_000)

    work = side(f"{writer}'s p90 beside a reader of 1,000 sessions", "reader")
    return Row(name, work, target, (side("the writer alone", "alone"),), batch=batch)


def with_history(store: str) -> list[Row]:
    def side(label: str, case: str, language: str = "Rust") -> Side:
        return worker(label, language, case, store, f"store-{case}")

    board = side(f"The board of 100 mixed sessions and 10 failures, {store} table", "board")
    report = side(f"Report with history full, {store} table", "report-full")
    before = side("the last build without history", "report", "Rust before history")
    return [
        Row(f"history-board-{store}", board, 1.5, (side("entries", "entries"),)),
        Row(f"history-report-{store}", report, 1.1, (before,)),
    ]


def each_change(label: str, view: str) -> Side:
    return worker(label, "Rust", "change", view, sessions=1_000)


SQLITE = worker("a bare SQLite transaction", "Rust", "sqlite")

ROWS = [
    Row(
        "private-c",
        worker("Private report from C, text in and out", "C", "report", "private"),
        1.5,
        (worker("serde_json parse and serialize", "Rust", "serde"),),
    ),
    Row(
        "private-python",
        worker("Private report from Python, dict in and out", "Python", "report", "private"),
        0.8,
        (worker("pydantic model_validate alone", "Python", "pydantic"),),
    ),
    Row(
        "private-node",
        worker("Private report from Node, object in and out", "Node", "report", "private"),
        0.5,
        (
            worker("Ajv, Map and structuredClone", "Node", "ajv", "body"),
            worker("the same, making a whole record", "Node", "ajv", "record"),
        ),
    ),
    *(
        Row(
            f"shared-{language.lower()}",
            worker(f"Shared report from {language}", language, "report", "shared", "store"),
            1.3,
            (SQLITE,),
        )
        for language in ("Rust", "C", "Python", "Node")
    ),
    Row(
        "daemon-node",
        worker("Shared report from Node, beside servers", "Node", "report", "shared", "store"),
        0.7,
        (
            Side(
                "a POST to a node:http daemon", lambda lab: lab.worker("Node", "post", lab.daemon())
            ),
            Side("Redis SET and XADD", lambda lab: lab.worker("Node", "redis", lab.redis())),
        ),
    ),
    Row(
        "hook",
        Side("presence hook, start to exit", partial(hook, "claude-code")),
        1.8,
        (
            empty("an empty Rust binary", "empty"),
            empty("the same, linked statically", "empty-static"),
            start_up("bare node", "node", "-e", "0"),
            start_up("bare python", Path(sys.executable).resolve(), "-c", "0"),
        ),
    ),
    Row(
        "hook-hcom",
        Side("presence hook for Gemini, beside a peer", partial(hook, "gemini")),
        0.5,
        (Side("hcom's hook, writing nothing", hcom),),
    ),
    Row(
        "hook-burst",
        Side(f"{HOOKS} hooks at once on one store, wall time", partial(burst, 1)),
        1.5,
        (Side(f"the same on {HOOKS} stores", partial(burst, HOOKS)),),
        unit="ms",
        batch=HOOKS,
    ),
    Row(
        "evidence-ls",
        Side("presence ls of 50 hooked sessions with 100 MB transcripts", partial(listing, True)),
        2,
        (Side("the same without evidence", partial(listing, False)),),
    ),
    Row("evidence-watch", Side("A watcher's CPU over ten working agents", watching), 0.5, unit="%"),
    beside_a_reader("reader-paced", "Writer", 2, 200, 2),
    beside_a_reader("reader-flat-out", "Flat-out writer", 0, 1_000, None),
    Row(
        "redact",
        each_change("A change to a redacting watcher, at 1,000 sessions", "redacted"),
        2,
        (each_change("a plain watcher", "plain"),),
    ),
    Row(
        "latency",
        worker("Report to a watcher in another process", "Rust", "latency"),
        2.5,
        (Side("Redis XREAD BLOCK", lambda lab: lab.worker("Rust", "latency", lab.redis())),),
    ),
    *(scaling("report", "Report", store, 100, 1.5) for store in ("private", "shared")),
    *(
        scaling("snapshot", "Snapshot, per session,", store, 1_000, 1.3)
        for store in ("private", "shared")
    ),
    *with_history("private"),
    *with_history("shared"),
    Row("memory", worker("Memory per session", "Rust", "memory", sessions=10_000), 2, unit="KB"),
    *(
        Row(
            f"idle-{language.lower()}",
            Side(f"An idle watcher's CPU in {language}", partial(idle, language)),
            0.1,
            unit="%",
        )
        for language in ("Rust", "Python", "Node")
    ),
    Row(
        "fleet-latency",
        Side("Report to a reader through a fleet", remote_reader),
        3,
        (Side("a local presence watch", local_watcher),),
        batch=21,
    ),
    Row(
        "fleet-load",
        Side("presence ls of 1,000 machines with 10 sessions each", partial(load, 1_000)),
        12,
        (Side("the same of 100", partial(load, 100)),),
        unit="ms",
        batch=3,
    ),
    Row(
        "fleet-memory",
        Side("A reader's peak memory over those 1,000 machines", partial(memory, 1_000)),
        150,
        unit="MB",
    ),
    *(
        Row(
            f"fleet-link-{state}",
            Side(f"presence hook in a fleet, link {state}", partial(mirrored_hook, cut)),
            1.1,
            (Side("the same with no fleet", partial(hook, "claude-code")),),
        )
        for state, cut in (("up", None), ("frozen", Engine.freeze), ("refused", Engine.stop))
    ),
]
