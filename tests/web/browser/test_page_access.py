"""Keyboards, screen readers, fingers and small screens."""

import pytest
from office import staff
from scenes import failure, row
from tab import DESK, PHONE, expect
from web_rig import WebServer

pytestmark = pytest.mark.full

SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, input")]
    .filter((it) => it.checkVisibility() && Math.min(it.offsetWidth, it.offsetHeight) < 44)
    .map((it) => it.outerHTML)"""


def is_usable(tab):
    for size in PHONE, DESK:
        tab.page.set_viewport_size(size)
        assert (tab.overflow(), tab.page.evaluate(SMALL_TARGETS), tab.barriers()) == ([], [], [])


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_view_at_both_sizes(new_tab, machine, remote, theme):
    server = WebServer(machine, "--ssh", "build")
    tab = new_tab(color_scheme=theme, reduced_motion="reduce").visit(server.url)
    tab.says("Pair this browser")
    is_usable(tab)
    is_usable(tab.watch(server.link))
    staff(machine, remote)
    row(machine, "Stuck", "blocked", "--message", "The registry is down")
    expect(tab.rows).to_have_count(9)
    is_usable(tab)
    tab.go("History")
    expect(tab.rows).to_have_count(4)
    is_usable(tab)
    tab.go("Board")
    server.stop()
    tab.is_cut_off()
    is_usable(tab)


def test_by_keyboard_alone(paired, machine):
    for name in "First", "Second":
        failure(machine, name)
    paired.page.reload()
    paired.lists("First", "Second")
    page, press = paired.page, paired.page.keyboard.press
    stops = [("link", "Board"), ("link", "History"), ("button", "Notifications")]
    for role, name in [*stops, ("searchbox", "Filter"), ("button", "Mark as seen: First")]:
        press("Tab")
        expect(page.get_by_role(role, name=name)).to_be_focused()
        expect(page.locator(":focus")).to_have_css("outline-style", "solid")

    # The focus stays with a row that moves, and goes to the next when its own has gone.
    first = page.locator(".row").first.locator(".id").inner_text()
    row(machine, "Asker", "waiting", "--parent", first)
    paired.says("1 agent needs you")
    assert paired.outline() == {"Needs you": ["First", "  Asker"], "Failed": ["Second"]}
    expect(page.get_by_role("button", name="Mark as seen: First")).to_be_focused()
    press("Enter")
    expect(paired.row("Asker")).to_be_focused()
    press("Tab")
    press("Space")
    paired.lists("Asker")

    press("/")
    page.keyboard.type("second")
    expect(page.get_by_role("searchbox")).to_have_value("second")
    press("Shift+Tab")
    press("Shift+Tab")
    press("Enter")
    paired.says("History")
    paired.lists("Second")
