"""Agents that fall silent, die, share a checkout or sleep through a weekend."""

import json
import sys
import time
from pathlib import Path

import pytest
from world import COMMAND, LANGUAGES, NEED, PATIENCE_MS, body, eventually, state

HOUR = 3_600_000


def now():
    return int(time.time() * 1000)


@pytest.fixture
def agent(world):
    """A process that keeps any signal pending, where it can be seen."""
    source = """if True:
        import signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        print(0, flush=True)
        sys.stdin.read()"""
    process = world.start(sys.executable, "-c", source)
    process.answer()
    return process


def test_an_interrupted_agent_is_alive_but_not_working(world, language, agent):
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "a", "cwd": str(world.home)}

    def send_prompt():
        assert world.command("hook", "claude-code", input=json.dumps(prompt)).returncode == 0

    send_prompt()
    table = world.table(language, now=now())
    [key] = table.entries()
    table.call("report", body(), key, agent.pid)
    table.call("watch", table.call("cursor"))

    table.call("at", now() + 91_000)
    entry = table.entries()[key]
    assert entry["record"]["stale"] and entry["record"]["status"] == "working"
    assert (entry["process"], entry["display_status"]) == ("alive", "unknown")
    assert "unknown" in world.command("ls").stdout

    table.call("at", now())
    send_prompt()
    assert [change["event"] for change in table.drain()] == ["session.stale", "session.resumed"]
    assert table.entries()[key]["display_status"] == "working"


@pytest.mark.parametrize("reaped", [True, False], ids=["reaped", "zombie"])
def test_a_killed_agent_is_gone_at_the_next_read(world, language, agent, reaped):
    world.table("c").call("report", body(), "a", agent.pid)
    reader = world.table(language)
    assert reader.entries()["a"]["process"] == "alive"
    agent.child.kill()
    eventually(lambda: state(agent.pid) == "Z")
    if reaped:
        agent.child.wait()
    assert reader.entries() == {}
    assert reader.error("report", body(), "a", agent.pid)["code"] == "session_gone"


@pytest.mark.parametrize("kind", [*LANGUAGES, "command"])
def test_a_watcher_alone_notices_a_death(world, agent, kind):
    ref = world.table("c").call("report", body(), "a", agent.pid)["record"]["session"]
    watcher = world.watcher(kind)
    agent.kill()
    change = watcher.change()
    assert (change["event"], change["cause"]) == ("session.ended", "process_exit")
    assert change["data"]["session"] == ref


def test_a_death_is_a_distinct_result_for_every_waiter(world, agent):
    ref = world.table("c").call("report", body(), "a", agent.pid)["record"]["session"]
    command = world.start(COMMAND, "wait", "--until", "done", "--session", ref)
    waiters = [world.table(language) for language in LANGUAGES]
    for waiter in waiters:
        assert waiter.error("wait_done", ref, 50)["code"] == "timeout"
        waiter.send("wait_done", ref, PATIENCE_MS)
    agent.kill()
    assert [waiter.answer()["error"]["code"] for waiter in waiters] == ["session_gone"] * 3
    assert command.remaining() == [] and command.child.wait() == 3


@pytest.mark.parametrize("column", ["pid_start", "pid_boot"])
def test_a_reused_pid_counts_as_dead_and_is_never_signalled(world, language, agent, column):
    table = world.table(language)
    table.call("report", body(), "a", agent.pid)
    table.call("watch", table.call("cursor"))
    world.sql(f"UPDATE sessions SET {column} = {column} - 1")
    assert table.entries() == {}
    assert [change["cause"] for change in table.drain()] == ["process_exit"]
    status = Path(f"/proc/{agent.pid}/status").read_text()
    assert f"ShdPnd:\t{0:016}" in status and state(agent.pid) in "RS"


def test_agents_in_one_checkout_keep_their_own_rows(world):
    a, b, reader = (world.table(language) for language in LANGUAGES)
    asking = a.call("report", body("waiting", needs_you=[NEED]), "a", a.pid)["record"]
    assert b.call("report", body(), "b", b.pid)["created"]
    assert world.command("report", "--file", "-", "--key", "c", input=body()).returncode == 0
    assert len(reader.entries()) == 3
    b.call("report", body("idle"), "b")
    b.call("end_key", "b")
    assert world.command("end", "--key", "c").returncode == 0
    assert reader.call("snapshot")["sessions"] == [asking]


def test_a_long_sleep_and_a_clock_that_steps_back_lose_no_need(world, language, agent):
    start = now()
    table = world.table(language, now=start)
    for key in "ab":
        table.call("report", body("waiting", needs_you=[NEED]), key, agent.pid)
    watcher = world.table("c", now=start)
    watcher.call("watch", table.call("cursor"))
    before = table.entries()

    for hours in [30, 29]:
        for process in [table, watcher]:
            process.call("at", start + hours * HOUR)
        entries = table.entries()
        assert list(entries) == ["a", "b"]
        for key, entry in entries.items():
            assert entry["record"] == {**before[key]["record"], "stale": True}
            assert entry["needs_since"] == before[key]["needs_since"]
            assert entry["display_status"] == "waiting"
        assert table.call("status")["store"]["age_ms"] == hours * HOUR
    changes = [(change["event"], change["new_needs"]) for change in watcher.drain()]
    assert changes == [("session.stale", [])] * 2
