"""Takes the docs' screenshot of the real page, and draws the PNG icons: `make web-pictures`."""

import base64
import tempfile
from contextlib import ExitStack
from pathlib import Path

from office import staff
from rig import ROOT, Machine
from scenes import Remote
from tab import Tab, chromium, expect, new_link
from web_rig import WebServer

PAGE = ROOT / "bindings/cli/src/web/page"
# A home screen cuts its own corners, so the icons have none.
SQUARE = "<style>body { margin: 0 } svg { display: block } rect { rx: 0 }</style>"
SIDE_BY_SIDE = """<style>
    body { margin: 0; display: flex; gap: 24px; align-items: center; width: max-content }
    img { border: 1px solid #8886; border-radius: 12px }
    img + img { border: 6px solid #39414a; border-radius: 30px }
</style>"""


def draw_icons(browser):
    for size in 192, 512:
        page = browser.new_page(viewport={"width": size, "height": size})
        page.set_content(SQUARE + (PAGE / "icon.svg").read_text())
        page.screenshot(path=PAGE / f"icon-{size}.png")


def photograph(browser, machine, width, height, theme):
    context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=theme)
    tab = Tab(context).watch(new_link(machine))
    expect(tab.rows).to_have_count(8)
    return f'<img src="data:image/png;base64,{base64.b64encode(tab.page.screenshot()).decode()}">'


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        machine = Machine(folder)
        stack.callback(machine.stop)
        staff(machine, Remote(folder / "build", machine), with_past=True)
        stack.callback(WebServer(machine, "--ssh", "build").stop)
        browser = stack.enter_context(chromium())
        draw_icons(browser)
        views = [(1040, 984, "light"), (360, 860, "dark")]
        images = [photograph(browser, machine, *view) for view in views]
        page = browser.new_page(viewport={"width": 1500, "height": 1100})
        page.set_content("<!doctype html>" + SIDE_BY_SIDE + "".join(images))
        page.locator("body").screenshot(path=ROOT / "docs/web.png", omit_background=True)


if __name__ == "__main__":
    main()
