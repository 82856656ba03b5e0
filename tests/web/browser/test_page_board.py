"""What the board and the history show."""

import json
import re
import time

import pytest
from office import crowd, staff
from rig import ROOT, report, until
from scenes import entitle, failure, row
from tab import PHONE, expect, new_link
from web_rig import WebServer

pytestmark = pytest.mark.full

# The browser notes the time itself, so that the test's own polling is not measured.
NOTE_ARRIVAL = """(text) => { window.arrival = new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector("#board").textContent.includes(text)) resolve(Date.now());
}).observe(document.body, { subtree: true, childList: true })) }"""
MARKUP = '<img src=x onerror="window.hit=1"><b>{}</b>&amp;<script>window.hit=1</script>'


def delay_of_a_need(tab, machine, need):
    tab.page.evaluate(NOTE_ARRIVAL, need)
    row(machine, "Asker", "waiting", "--needs-you", need)
    reported = time.time()
    expect(tab.row("Asker")).to_contain_text(need)
    return tab.page.evaluate("window.arrival") / 1000 - reported


def test_a_need_appears_within_a_second(paired, machine):
    paired.says("Nobody needs you")
    assert "No sessions" in paired.text() and paired.page.title() == "Presence"
    assert delay_of_a_need(paired, machine, "Approve the plan") < 1
    paired.says("1 agent needs you")
    expect(paired.row("Asker")).to_contain_text(re.compile(r"Needs you for [1-9]\d*s"))
    assert "No sessions" not in paired.text()


def test_a_server_in_the_other_dialect(tab, machine):
    row(machine, "Asker", "waiting", "--needs-you", "Approve the plan")
    tab.watch(WebServer(machine, dialect="v1.23").link)
    expect(tab.row("Asker")).to_contain_text("Approve the plan")


def test_the_title_counts_needs_and_failures(paired, machine):
    row(machine, "First", "waiting", "--needs-you", "Approve")
    expect(paired.page).to_have_title("1 needs you · Presence")
    row(machine, "Second", "waiting")
    failure(machine, "Third")
    expect(paired.page).to_have_title("2 need you, 1 failed · Presence")
    for key in "First", "Second":
        row(machine, key)
    expect(paired.page).to_have_title("1 failed · Presence")


def test_a_family_stands_where_its_most_urgent_member_does(paired, machine):
    row(machine, "Resting", "idle")
    lead = row(machine, "Lead")
    row(machine, "Sibling", "working", "--parent", lead)
    child = row(machine, "Child", "working", "--parent", lead)
    row(machine, "Done")
    row(machine, "Done", "idle")
    row(machine, "Stuck", "blocked")
    failure(machine, "Broken")
    row(machine, "Grandchild", "waiting", "--parent", child, "--needs-you", "Approve — it is risky")
    paired.says("1 agent needs you")
    others = {"Failed": ["Broken"], "Blocked": ["Stuck"], "Finished": ["Done"], "Idle": ["Resting"]}
    family = ["Lead", "  Child", "    Grandchild", "  Sibling"]
    assert paired.outline() == {"Needs you": family, **others}
    expect(paired.row("Grandchild")).to_contain_text("Started by Child")
    listed = re.findall(r"^([a-z]+) [ !✗✓└]+(\w+)", machine.presence("ls"), re.M)
    paired.lists(*(name for _, name in listed))
    expect(paired.rows.locator(".word")).to_have_text([word for word, _ in listed])
    summary = "1 failed · 1 blocked · 1 finished · 3 working · 1 idle"
    expect(paired.page.locator("#summary")).to_have_text(summary)

    machine.presence("end", "--key", "Grandchild")
    paired.says("Nobody needs you")
    assert paired.outline() == {"Working": ["Lead", "  Sibling", "  Child"], **others}


def test_marking_as_seen(paired, machine):
    row(machine, "Busy")
    row(machine, "Done")
    row(machine, "Done", "idle")
    failure(machine, "Broken")
    paired.lists("Broken", "Done", "Busy")
    expect(paired.rows.get_by_role("button")).to_have_count(2)
    for name in "Done", "Broken":
        paired.page.get_by_role("button", name=f"Mark as seen: {name}").click()
        expect(paired.row(name).get_by_role("button")).to_have_count(0)
    assert paired.outline() == {"Working": ["Busy"], "Idle": ["Done"]}
    assert machine.presence("ls", "--summary") == "1 working, 1 idle\n"


def test_the_filter_takes_every_word_in_any_case(paired, machine):
    lead = row(machine, "Lead", "working", "--harness", "codex")
    row(machine, "Helper", "waiting", "--parent", lead, "--needs-you", "Approve — drops a column")
    field = paired.page.get_by_role("searchbox", name="Filter")
    field.fill("COLUMN trunk needs you")
    paired.lists("Helper")
    assert paired.outline() == {"Needs you": ["Helper"]}
    expect(paired.page.get_by_role("status")).to_have_text("1 of 2 sessions shown")
    field.fill("codex")
    row(machine, "Later", "idle", "--harness", "codex")
    paired.lists("Lead", "Later")
    paired.says("1 agent needs you")
    field.fill("codex column")
    expect(paired.page.get_by_role("status")).to_have_text("0 of 3 sessions shown")
    field.press("Escape")
    paired.lists("Lead", "Helper", "Later")


def test_markup_in_every_text_field_stays_text(tab, machine, server):
    fields = "name agent repository branch task message action reason title".split()
    text = {field: MARKUP.format(field) for field in fields}
    body = report("/work/a", "waiting", task=text["task"], message=text["message"])
    body["spell"], body["agent"]["name"] = MARKUP.format("spell"), text["agent"]
    body["repository"]["name"], body["checkout"]["branch"] = text["repository"], text["branch"]
    body["needs_you"] = [{"action": text["action"], "reason": text["reason"]}]
    tab.watch(new_link(machine, "--scopes", "read,seen,titles"))
    ref = server.call("POST", "/v0/sessions/report", body).json["session"]
    machine.presence("rename", ref, text["name"])
    row(machine, "Child", "working", "--parent", ref)
    entitle(machine, text["title"])
    for field in fields:
        expect(tab.page.locator("#board")).to_contain_text(text[field])
    expect(tab.page.get_by_role("log")).to_contain_text(text["action"])

    machine.presence("end", "--session", ref, "--outcome", "failed", "--message", text["message"])
    tab.go("History")
    for field in "name", "agent", "repository", "branch", "task", "message":
        expect(tab.page.locator("#history")).to_contain_text(text[field])
    assert tab.page.locator("main img, main b:not(.spent b)").count() == 0
    assert tab.page.evaluate("window.hit") is None


def test_markup_from_another_machine_stays_text(tab, machine, remote):
    """Only another machine can choose a harness's name."""
    row(remote, "Far", "working", "--harness", "codex")
    ssh, markup = machine.home / "bin/ssh", "<img src=x>"
    forge = f"""| sed -u 's/"harness":"codex","parent"/"harness":"{markup}","parent"/'\n"""
    ssh.write_text(ssh.read_text().rstrip() + forge)
    tab.watch(WebServer(machine, "--ssh", "build").link)
    expect(tab.row("Far")).to_contain_text(markup)
    assert tab.page.locator("main img").count() == 0


def test_long_and_right_to_left_text_keeps_to_its_row(paired, machine, server):
    paired.page.set_viewport_size(PHONE)
    parent = []
    for number, text in enumerate(["W" * 256, "مرحبا بالعالم " * 18, "a\u202eb\u2069c"] * 3):
        body = report(f"/work/{number}", "waiting", task=text, message=text)
        body["repository"]["name"] = body["checkout"]["branch"] = text
        body["needs_you"] = [{"action": text, "reason": text}]
        assert server.call("POST", "/v0/sessions/report", body).status == 201
        parent = ["--parent", row(machine, f"{number} {text}"[:200], "working", *parent)]
    expect(paired.rows).to_have_count(18)
    assert paired.overflow() == []
    assert "a\ufffdb\ufffdc" in paired.text() and "\u202e" not in paired.text()


def test_an_unnamed_session_is_called_by_its_repository(paired, machine):
    machine.presence("report", "--status", "working", "--harness", "codex")
    paired.lists("codex in orders")
    assert "trunk" in paired.text()
    assert "path:" not in paired.page.content() and str(machine.home) not in paired.page.content()


def test_another_machines_rows(tab, machine, remote):
    staff(machine, remote)
    failure(remote, "Remote failure")
    tab.watch(WebServer(machine, "--ssh", "build").link)
    expect(tab.row("Upgrade the payment SDK")).to_contain_text("on build")
    expect(tab.row("Remote failure")).to_contain_text("on build")
    expect(tab.row("Remote failure").get_by_role("button")).to_have_count(0)
    expect(tab.row("Nightly link check").get_by_role("button")).to_have_count(1)
    assert "on build" not in tab.row("Nightly link check").inner_text()


def test_history_has_bars_on_one_scale(paired, machine, remote):
    paired.go("History")
    expect(paired.page.get_by_role("heading", name="Nothing has ended yet")).to_be_visible()
    staff(machine, remote, with_past=True)
    names = ["Nightly link check", "Fix the flaky checkout test"]
    names += ["Tidy the imports", "Translate the invoices"]
    paired.lists(*names)
    expect(paired.rows.locator(".word")).to_have_text(["failed", "ok", "ok", "cancelled"])
    expect(paired.row(names[0])).to_contain_text("Two links are broken")
    expect(paired.row(names[1])).to_contain_text("worked 12m · waited 8m")
    times = {it["name"]: it["time_ms"] for it in json.loads(machine.presence("history", "--json"))}
    longest = max(it["working"] + it["waiting"] for it in times.values())
    for name, spent in times.items():
        bar = paired.row(name).locator(".bar")
        for status in "working", "waiting":
            box = bar.locator(f".{status}").bounding_box() or {"width": 0}
            share = box["width"] / bar.bounding_box()["width"]
            assert share == pytest.approx(spent[status] / longest, abs=0.01)
    paired.page.get_by_role("searchbox").fill("billing")
    paired.lists("Translate the invoices")


def test_500_rows_change_in_place(paired, machine, server):
    crowd(machine, 500)
    expect(paired.rows).to_have_count(500)
    watched = paired.page.locator(".row").nth(300).element_handle()
    watched.focus()
    before = watched.bounding_box()["y"]
    row(machine, "Asker", "waiting", "--needs-you", "Approve one more")
    paired.says("51 agents need you")
    assert watched.evaluate("row => row === document.activeElement")
    assert watched.bounding_box()["y"] == pytest.approx(before, abs=1)


def test_it_can_be_added_to_a_home_screen(paired):
    tools = paired.page.context.new_cdp_session(paired.page)
    assert tools.send("Page.getAppManifest")["errors"] == []
    errors = tools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    # Playwright's profiles are private ones, in which Chromium installs nothing.
    assert {it["errorId"] for it in errors} <= {"in-incognito"}


def test_every_file_of_the_page_is_compiled_in(server):
    folder = ROOT / "bindings/cli/src/web/page"
    files = [it for it in folder.iterdir() if it.suffix not in (".html", ".json", ".ts")]
    assert len(files) > 20
    for file in files:
        assert server.open("GET", f"/{file.name}").read() == file.read_bytes(), file.name


def test_the_policy_holds_and_a_breach_would_be_noticed(paired):
    paired.page.evaluate("try { document.body.innerHTML = '<b>' } catch {}")
    paired.page.evaluate("document.body.setAttribute('style', 'color: red')")
    until(lambda: paired.page.title() and len(paired.errors) == 2)
    assert [it.split()[0] for it in paired.errors] == [
        "require-trusted-types-for",
        "style-src-attr",
    ]
    paired.errors.clear()
