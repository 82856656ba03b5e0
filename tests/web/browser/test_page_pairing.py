"""Pairing, and each screen that stands in for the board."""

import json

import pytest
from scenes import failure, row
from tab import PHONE, PLAIN_HOST, devices, expect, new_link

pytestmark = pytest.mark.full

STORED_KEY = """async () => {
    const { loadIdentity } = await import("./keystore.js");
    const { privateKey } = (await loadIdentity()).keys;
    return [privateKey.algorithm.name, privateKey.extractable];
}"""


def paste(tab, text):
    tab.page.get_by_label("paste it here").fill(text)
    tab.page.keyboard.press("Enter")


def offers_a_new_link(tab):
    expect(tab.page.get_by_label("paste it here")).to_be_visible()
    assert "presence devices pair" in tab.text()


def test_the_printed_link_pairs_the_browser_for_good(tab, machine, server):
    row(machine, "Builder")
    tab.watch(server.link).lists("Builder")
    assert tab.page.url == f"{server.url}/"
    entries = tab.page.context.new_cdp_session(tab.page).send("Page.getNavigationHistory")
    assert [it["url"] for it in entries["entries"]] == ["about:blank", f"{server.url}/"]
    [device] = devices(machine)
    assert device["name"].startswith("Chrome on ") and device["scopes"] == ["read", "seen"]
    assert tab.page.evaluate(STORED_KEY) == ["Ed25519", False]
    tab.page.reload()
    tab.is_live().lists("Builder")


def test_a_browser_that_is_not_paired_can_paste_a_link(tab, machine, server):
    row(machine, "Builder")
    tab.visit(server.url).says("Pair this browser")
    assert not [url for url in tab.requests if "/device/" in url]
    paste(tab, "what link?")
    expect(tab.page.get_by_role("alert")).to_contain_text("not a pairing link")
    paste(tab, f" {server.link} ")
    tab.is_live().lists("Builder")


def test_a_link_opened_in_an_open_tab_pairs_the_other_tabs_too(new_tab, server):
    first = new_tab().visit(server.url)
    second = new_tab(beside=first).visit(server.url)
    for tab in first, second:
        tab.says("Pair this browser")
    second.page.evaluate("window.isSameDocument = true")
    second.watch(server.link)
    assert second.page.evaluate("window.isSameDocument") and "pair=" not in second.page.url
    first.is_live()


def test_pairing_again_keeps_the_device_and_takes_the_new_scopes(paired, machine):
    failure(machine, "Broken")
    expect(paired.row("Broken").get_by_role("button")).to_be_visible()
    [before] = devices(machine)
    with paired.page.expect_response("**/events"):
        paired.visit(new_link(machine, "--scopes", "read"))
    paired.lists("Broken")
    expect(paired.row("Broken").get_by_role("button")).to_have_count(0)
    assert [(it["id"], it["scopes"]) for it in devices(machine)] == [(before["id"], ["read"])]


def test_a_used_link(paired, new_tab, server):
    other = new_tab().visit(server.link)
    other.says("This link has been used")
    offers_a_new_link(other)
    assert "pair=" not in other.page.url

    paired.visit(server.link)
    expect(paired.page.locator("#notice")).to_contain_text("This link has been used")
    paired.is_live().page.get_by_role("button", name="Dismiss").click()
    expect(paired.page.locator("#notice")).to_be_hidden()


def test_an_expired_link(tab, machine, server):
    file = machine.store / "devices.json"
    listed = json.loads(file.read_text())
    listed["codes"][0]["expires_at"] = "2020-01-01T00:00:00.000Z"
    file.write_text(json.dumps(listed))
    tab.visit(server.link).says("This link has expired")
    offers_a_new_link(tab)
    tab.watch(new_link(machine))


def test_unknown_links_and_too_many_of_them(tab, server):
    tab.visit(server.link[:-5]).says("This link is not known")
    offers_a_new_link(tab)
    for _ in range(20):
        with tab.page.expect_response("**/pair"):
            tab.visit(f"{server.url}/#pair={'A' * 43}")
    tab.says("Too many attempts to pair")


def test_pairing_with_a_server_that_has_gone(tab, server):
    tab.visit(server.url).says("Pair this browser")
    server.kill()
    paste(tab, server.link)
    tab.says("Pairing did not work")
    assert "the server does not answer" in tab.text()


def test_a_revoked_device_loses_its_rows_and_can_pair_again(paired, machine, server):
    failure(machine, "Secret failure")
    row(machine, "Secret plan", "waiting", "--needs-you", "Approve the secret")
    expect(paired.page.get_by_role("log")).to_contain_text("Approve the secret")
    paired.go("History")
    paired.lists("Secret failure")
    [before] = devices(machine)
    machine.presence("devices", "revoke", before["id"])
    paired.says("This device has been revoked")
    offers_a_new_link(paired)
    assert "secret" not in paired.page.content().lower()
    assert paired.page.title() == "This device has been revoked · Presence"

    paired.page.reload()
    paired.says("This device has been revoked")
    paired.visit(server.link).says("This link has been used")
    paired.watch(new_link(machine)).lists("Secret plan", "Secret failure")
    assert [it["public_key"] for it in devices(machine)] == [before["public_key"]]


def test_a_device_that_may_not_read(tab, machine, server):
    tab.visit(new_link(machine, "--scopes", "seen")).says("This device may not read the board")
    offers_a_new_link(tab)


def test_without_https_it_says_so_and_sends_no_code(tab, server):
    tab.page.set_viewport_size(PHONE)
    tab.visit(server.link.replace("127.0.0.1", PLAIN_HOST)).says("This page needs HTTPS")
    assert "presence devices pair --url https://" in tab.text() and "pair=" not in tab.page.url
    assert not [url for url in tab.requests if "/device/" in url]
    assert (tab.overflow(), tab.barriers()) == ([], [])


@pytest.mark.parametrize(
    "lack, heading",
    [
        (
            "crypto.subtle.generateKey = async () => { throw new DOMException('NotSupported') }",
            "This browser cannot sign",
        ),
        (
            "IDBObjectStore.prototype.put = () => { throw new DOMException('QuotaExceeded') }",
            "This browser cannot keep a key",
        ),
    ],
    ids=["Ed25519", "storage"],
)
def test_a_browser_that_lacks_something_leaves_the_link_unused(new_tab, server, lack, heading):
    tab = new_tab()
    tab.page.add_init_script(lack)
    tab.visit(server.link).says(heading)
    new_tab().watch(server.link)


@pytest.mark.parametrize("proxy", ["", "/agents"], indirect=True)
def test_through_an_https_proxy(new_tab, machine, server, proxy):
    tab = new_tab(ignore_https_errors=True)
    tab.visit(f"{proxy.url}/").says("Pair this browser")
    assert f"presence devices pair --url {proxy.url}\n" in tab.text()
    tab.watch(new_link(machine, "--url", proxy.url))
    server.stop()
    expect(tab.page.locator("#cut:visible")).to_contain_text("HTTP 502")
    server.start()
    tab.is_live()
    failure(machine, "Broken")
    tab.row("Broken").get_by_role("button").click()
    expect(tab.rows).to_have_count(0)
    assert all(url.startswith(f"{proxy.url}/") for url in tab.requests)
