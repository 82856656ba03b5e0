"""The page makes no claim that it cannot know to hold."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from rig import Server
from scenes import failure, row
from tab import expect
from web_rig import WebServer

pytestmark = pytest.mark.full

WAKE = """() => {
    document.dispatchEvent(new Event("visibilitychange"));
    return document.body.innerText;
}"""


@pytest.fixture
def busy(paired, machine):
    row(machine, "Builder")
    failure(machine, "Broken")
    row(machine, "Asker", "working", "--needs-you", "Approve the plan")
    paired.lists("Asker", "Broken", "Builder")
    return paired


def shows_only_the_last_known(tab):
    tab.is_cut_off()
    assert tab.outline() == {
        "Needs you, as last known": ["Asker"],
        "Failed, as last known": ["Broken"],
        "Unknown": ["Builder"],
    }
    assert re.search(r"Last known: needed you for \d+s\s+Approve the plan", tab.text())
    assert "This page is not live" in tab.text() and "working" not in tab.text().lower()
    assert tab.page.title() == "Cut off · Presence"
    expect(tab.rows.get_by_role("button")).to_have_count(0)


def test_a_restart_of_the_server(busy, machine, server):
    server.stop()
    shows_only_the_last_known(busy)
    expect(busy.page.get_by_role("log")).to_contain_text("Cut off")
    machine.presence("end", "--key", "Asker")
    row(machine, "Newcomer")
    server.start()
    busy.is_live()
    assert busy.outline() == {"Failed": ["Broken"], "Working": ["Builder", "Newcomer"]}
    assert "not live" not in busy.text() and "last known" not in busy.text().lower()
    expect(busy.row("Broken").get_by_role("button")).to_be_visible()


def test_a_frozen_server(busy, server):
    server.process.send_signal(signal.SIGSTOP)
    shows_only_the_last_known(busy)
    server.process.send_signal(signal.SIGCONT)
    busy.is_live()
    expect(busy.row("Builder")).to_contain_text("working")


def test_a_mark_that_arrives_late_is_never_said_to_have_failed(busy, machine):
    busy.page.route("**/seen", lambda route: route.abort())
    busy.row("Broken").get_by_role("button").click()
    expect(busy.page.locator("#notice")).to_contain_text("may not have been marked")
    machine.presence("seen", busy.row("Broken").locator(".id").inner_text())
    busy.lists("Asker", "Builder")
    expect(busy.page.locator("#notice")).to_be_hidden()


def test_it_says_why_it_is_cut_off(busy, machine, server):
    (machine.store / "devices.json").write_text("{,}")
    expect(busy.page.locator("#cut:visible")).to_contain_text("presence devices ls")
    server.stop()
    Server(machine, port=server.port)
    expect(busy.page.locator("#cut:visible")).to_contain_text("without --web")


def test_on_waking_it_doubts_before_any_timer_runs(busy, server):
    server.process.send_signal(signal.SIGSTOP)
    # As in sleep, the wall clock moves on while no timer fires.
    busy.page.evaluate("() => { const now = Date.now; Date.now = () => now() + 3600_000 }")
    assert "working" not in busy.page.evaluate(WAKE).lower()
    shows_only_the_last_known(busy)
    assert "Last heard 1h00m ago" in busy.text()
    server.process.send_signal(signal.SIGCONT)
    busy.is_live()


@pytest.mark.parametrize("event", [WAKE, "dispatchEvent(new Event('online'))"], ids=["seen", "on"])
def test_it_connects_at_once_when_there_is_new_hope(tab, server, event):
    tab.stop_clock()
    tab.watch(server.link)
    server.stop()
    tab.is_cut_off()
    assert "No sessions" not in tab.text() and "Nobody" not in tab.text()
    server.start()
    # Its timers stand still, so nothing but the event can make it try.
    tab.page.evaluate(event)
    tab.is_live()


@pytest.mark.parametrize("hours", [-5, 5])
def test_a_browser_whose_clock_is_wrong(tab, machine, server, hours):
    tab.page.clock.install(time=time.time() + hours * 3600)
    row(machine, "Asker", "waiting", "--needs-you", "Approve")
    failure(machine, "Broken")
    tab.watch(server.link)
    expect(tab.row("Asker").locator(".waited")).to_have_text(re.compile(r"Needs you for [1-9]\d?s"))
    tab.row("Broken").get_by_role("button").click()
    tab.lists("Asker")


def test_a_machine_that_goes_silent(tab, machine, remote):
    row(remote, "Builder")
    row(remote, "Asker", "waiting", "--needs-you", "Approve")
    server = WebServer(machine, "--ssh", "build")
    tab.watch(server.link).lists("Asker", "Builder")
    remote.down.touch()
    for ssh in children(server.process):
        os.kill(ssh, signal.SIGKILL)
    expect(tab.page.locator("#missing")).to_contain_text("build is unreachable")
    expect(tab.rows.locator(".word")).to_have_text(["offline", "offline"])
    expect(tab.row("Asker")).to_contain_text("Last known: needed you")
    assert "working" not in tab.text().lower()
    remote.down.unlink()
    expect(tab.rows.locator(".word")).to_have_text(["waiting", "working"])
    expect(tab.page.locator("#missing")).to_be_hidden()


def children(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for file in lists for pid in file.read_text().split()]
