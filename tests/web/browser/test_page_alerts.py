"""Notifications. A last need that does notify shows that those before it never will."""

import re

import pytest
from rig import until
from scenes import failure, row
from tab import expect
from web_rig import WebServer

pytestmark = pytest.mark.full

# One notification replaces another with its tag, so a repeat shows only in the calls.
NOTE_CALLS = """{
    const { prototype } = ServiceWorkerRegistration, { showNotification } = prototype;
    window.notified = [];
    prototype.showNotification = function (title, options) {
        notified.push(options.body);
        return showNotification.call(this, title, options);
    };
}"""
ON_SCREEN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
    .map(({ title, body }) => [title, body])"""


@pytest.fixture
def tab(new_tab):
    tab = new_tab(permissions=["notifications"])
    tab.page.add_init_script(NOTE_CALLS)
    return tab


def switch(tab, to):
    button = tab.page.get_by_role("button", name="Notifications")
    button.click()
    expect(button).to_have_attribute("aria-pressed", to)


def ask(machine, key, *needs):
    row(machine, key, "waiting", *(word for need in needs for word in ("--needs-you", need)))


def announced(tab, text):
    expect(tab.page.get_by_role("log")).to_contain_text(text)
    return tab.page.evaluate("notified")


def test_only_while_they_are_turned_on(paired, machine):
    ask(machine, "Early", "Before")
    assert announced(paired, "Early in orders (trunk) needs you: Before") == []
    switch(paired, "true")
    paired.page.reload()
    expect(paired.is_live().page.locator("#notify")).to_have_attribute("aria-pressed", "true")
    ask(machine, "Asker", "Approve — it is risky")
    shown = until(lambda: paired.page.evaluate(ON_SCREEN))
    assert shown == [["Asker in orders (trunk) needs you", "Approve — it is risky"]]
    row(machine, "Asker")
    until(lambda: paired.page.evaluate(ON_SCREEN) == [])
    switch(paired, "false")
    ask(machine, "Late", "After")
    assert announced(paired, "After") == ["Approve — it is risky"]


def test_once_for_each_new_need_or_failure(tab, machine, remote):
    ask(machine, "Old", "At load")
    failure(machine, "Old failure")
    server = WebServer(machine, "--ssh", "build")
    switch(tab.watch(server.link), "true")
    ask(machine, "Old", "At load", "Second")
    ask(remote, "Far", "Remote")
    failure(machine, "Broken")
    expected = ["Second", "Remote", "It gave no reason"]
    for text in expected:
        announced(tab, text)

    server.stop()
    tab.is_cut_off()
    ask(machine, "Meanwhile", "While cut off")
    remote.down.touch()
    server.start()
    expect(tab.is_live().row("Far")).to_have_count(0)
    remote.down.unlink()
    expect(tab.row("Far")).to_be_visible()
    ask(machine, "Old", "Second")
    ask(machine, "Last", "The end")
    assert sorted(announced(tab, "The end")) == sorted([*expected, "While cut off", "The end"])


def test_again_for_the_same_words_asked_anew_while_cut_off(paired, machine, server):
    switch(paired, "true")
    ask(machine, "Asker", "Approve")
    assert announced(paired, "Approve") == ["Approve"]
    server.stop()
    row(machine, "Asker")
    expect(paired.page.locator("#cut")).to_contain_text(re.compile(r"heard ([3-9]|\d\d)s ago"))
    ask(machine, "Asker", "Approve")
    server.start()
    until(lambda: paired.page.evaluate("notified") == ["Approve", "Approve"])


def test_not_for_a_need_that_closes_within_two_seconds(tab, machine, server):
    tab.stop_clock()
    switch(tab.watch(server.link), "true")
    ask(machine, "Quick", "Approved by a rule")
    ask(machine, "Slow", "Lasting")
    tab.says("2 agents need you")
    tab.page.clock.run_for(1_900)
    row(machine, "Quick")
    tab.says("1 agent needs you")
    tab.page.clock.run_for(200)
    assert announced(tab, "Lasting") == ["Lasting"]


def test_it_says_when_the_browser_blocks_them(new_tab, server):
    tab = new_tab(permissions=[]).watch(server.link)
    switch(tab, "false")
    expect(tab.page.locator("#notice")).to_contain_text("Notifications are blocked")
