"""The example in examples/orchestrator, run to its end and interrupted."""

import os
import signal
import subprocess
import sys
import time

import pytest
from presence import Presence
from support import PATIENCE, ROOT, drain, eventually, run
from systems import on_linux, on_unix

pytestmark = on_unix("signals")

ORCHESTRATE = [sys.executable, "-W", "error", ROOT / "examples/orchestrator/orchestrate.py"]
NAMES = ["accounts", "billing", "cart", "checkout", "orders", "search", "shipping", "stock"]


@pytest.fixture
def table():
    with Presence.open() as table:
        yield table


def outcomes(table):
    """The orchestrator's, and its children's by name."""
    parent, *children = table.history()
    assert parent["name"] == "orchestrator"
    assert sorted(it["name"] for it in children) == NAMES
    places = {(it["parent"], it["harness"]) for it in children}
    assert places == {(parent["record"]["session"], "claude-code")}
    return parent["outcome"], {it["name"]: it["outcome"] for it in children}


def test_each_child_has_one_row_and_its_own_outcome(table, repository):
    watcher = table.watch(table.cursor())
    done = run(ORCHESTRATE, cwd=repository)
    assert (done.stderr, done.stdout.count("asks: Approve Bash")) == ("", 8)
    assert outcomes(table) == (
        "ok",
        {**dict.fromkeys(NAMES, "ok"), "cart": "failed", "search": "lost"},
    )
    # A child whose first hook is quicker than its parent has an idle row, which is then replaced.
    at_work = {it["data"]["session"] for it in drain(watcher) if it["data"]["status"] == "working"}
    assert at_work == {it["record"]["session"] for it in table.history()}
    left = {(it["name"], it["attention"], it["record"]["message"]) for it in table.board()}
    assert left == {("cart", "failed", "exit status 1"), ("search", "failed", "killed by signal 9")}

    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    assert "".join(done.stdout.splitlines(keepends=True)[8:]) in page


@on_linux("/proc")
def test_ctrl_c_stops_every_child_at_once(table, repository):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*ORCHESTRATE, str(10 * PATIENCE)],
        cwd=repository,
        start_new_session=True,
        # A test that runs in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as orchestrator:
        try:
            assert all("asks" in orchestrator.stdout.readline() for _ in NAMES)
            eventually(lambda: [it["display_status"] for it in table.board()] == ["working"] * 9)
            pids = [it["pid"] for it in table.board()]
        finally:
            start = time.monotonic()
            os.killpg(orchestrator.pid, signal.SIGINT)
            _, errors = orchestrator.communicate(timeout=PATIENCE)
    assert time.monotonic() - start < 3
    assert (orchestrator.returncode, errors) == (130, "")
    assert [pid for pid in pids if os.path.exists(f"/proc/{pid}")] == []
    assert outcomes(table) == ("cancelled", dict.fromkeys(NAMES, "cancelled"))
    assert table.board() == []
