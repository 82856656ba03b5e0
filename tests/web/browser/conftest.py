import pytest

pytest.register_assert_rewrite("tab")

from tab import DESK, Tab, chromium  # noqa: E402


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_tab(browser):
    """Opens a tab in a new profile, or `beside` another. Every tab must keep to itself."""
    tabs = []

    def new_tab(beside=None, **options):
        context = beside.page.context if beside else browser.new_context(viewport=DESK, **options)
        tabs.append(Tab(context))
        return tabs[-1]

    yield new_tab
    for context in browser.contexts:
        context.close()
    for tab in tabs:
        tab.kept_to_itself()


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture
def paired(tab, server):
    return tab.watch(server.link)
