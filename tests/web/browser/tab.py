"""Chromium, and a tab of it that shows the page.

Playwright is imported only when it is used, since `make test` collects these tests without it.
"""

import json
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from programs import program
from rig import PATIENCE

AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
PHONE, DESK = {"width": 360, "height": 740}, {"width": 1440, "height": 900}
# A name for loopback that the browser does not take for a secure origin.
PLAIN_HOST = "desk.test"
RESOLVER = f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
WATCH_POLICY = """addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`${event.violatedDirective} refused ${event.blockedURI}`)))"""
OVERFLOW = """() => [...document.querySelectorAll("html, .name, .notes, .where, .asks")]
    .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className || it.tagName)"""
OUTLINE = """() => Object.fromEntries([...document.querySelectorAll("#board section:not([hidden])")]
    .map((section) => [
        section.querySelector("h2").innerText,
        [...section.querySelectorAll(".row")].map((row) =>
            "  ".repeat(row.ariaLevel - 1) + row.querySelector("h3").textContent),
    ]))"""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[RESOLVER, "--disable-gpu"])
        yield browser
        browser.close()


def expect(subject):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 1000)
    return expect(subject)


def new_link(machine, *flags):
    return json.loads(machine.presence("devices", "pair", "--json", *flags))["url"]


def devices(machine):
    return json.loads(machine.presence("devices", "ls", "--json"))


class Tab:
    """It notes each script error, breach of the policy and request."""

    def __init__(self, context):
        self.page, self.errors, self.requests = context.new_page(), [], []
        self.origins = set()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.add_init_script(WATCH_POLICY)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.heading = self.page.get_by_role("heading", level=1)
        self.rows = self.page.locator(".row:visible")

    def visit(self, url):
        self.origins.add(urlsplit(url).netloc)
        self.page.goto(url)
        return self

    def watch(self, url):
        return self.visit(url).is_live()

    def stop_clock(self):
        """From now on, the page's timers fire only when the test moves its clock."""
        self.page.clock.install(time=0)
        self.page.clock.pause_at(time.time())

    def is_live(self):
        expect(self.page.locator("#link:visible")).to_have_text("Live")
        return self

    def is_cut_off(self):
        expect(self.page.locator("#link:visible")).to_have_text("Cut off")

    def says(self, heading):
        expect(self.heading).to_have_text(heading)

    def row(self, name):
        return self.rows.filter(has=self.page.get_by_role("heading", name=name, exact=True))

    def lists(self, *names):
        expect(self.rows.get_by_role("heading")).to_have_text(list(names))

    def outline(self):
        """Each section's names, indented by their depth."""
        return self.page.evaluate(OUTLINE)

    def go(self, view):
        link = self.page.get_by_role("link", name=view)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def text(self):
        return self.page.locator("body").inner_text()

    def overflow(self):
        """What scrolls or is cut off sideways."""
        return self.page.evaluate(OVERFLOW)

    def barriers(self):
        """All that axe finds, however minor."""
        assert AXE.exists(), "this test needs axe-core: run `make check-web-full`"
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        found = self.page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        assert found["passes"]
        return [(it["id"], node["html"]) for it in found["violations"] for node in it["nodes"]]

    def kept_to_itself(self):
        assert self.errors == []
        assert {urlsplit(url).netloc for url in self.requests} <= self.origins
