"""Today's listings keep all that a release's had. Other suites hold the code to today's."""

import sys

import pytest
from c_support import ROOT, run
from listings import COMPARISONS, exact

pytestmark = pytest.mark.full


def today(file):
    return (ROOT / "tests/api" / file).read_text("utf-8")


@pytest.mark.parametrize("file", COMPARISONS)
def test_a_listing_has_only_grown(source, file):
    released = (source / "tests/api" / file).read_text("utf-8")
    assert COMPARISONS[file](released, today(file)) == []


def test_the_rust_api_has_only_grown(source, target):
    # Not today's folder: cargo would take today's crates there for fresh builds of these.
    folder = f"--target-dir={target}/rustdoc-{source.name}"
    released = run(sys.executable, ROOT / "scripts/list_rust_api.py", source, folder)
    assert "Presence: exported by presence_host" in released
    assert exact(released, today("rust.txt")) == []


@pytest.mark.parametrize(
    ("file", "old", "new", "compatible"),
    [
        ("c-constants.txt", "PRESENCE_OK 0", "PRESENCE_NEW 77\nPRESENCE_OK 0", True),
        ("c-constants.txt", "PRESENCE_OK 0", "PRESENCE_OK 77", False),
        ("c-functions.txt", "presence_version(void)", "presence_version(int new)", False),
        ("c-layouts.txt", "presence_options: 88", "presence_options: 96", True),
        ("c-layouts.txt", "presence_need: 32", "presence_need: 40", False),
        ("c-layouts.txt", "24 uint32_t pid", "28 uint32_t pid", False),
        ("command.txt", "bash|elvish", "bash|dash|elvish", True),
        ("command.txt", "bash|elvish", "bash", False),
        ("command.txt", "presence end --json\n", "", False),
        ("command.txt", "end --key VALUE", "end --key VALUE required", False),
        ("python.txt", "pid: int | None=None)", "pid: int | None=None, new: bool=False)", True),
        ("python.txt", "pid: int | None=None)", "pid: int | None=None, new: bool)", False),
        ("python.txt", ", pid: int | None=None)", ")", False),
        ("python.txt", "watch(self, cursor", "watch(self, new: int=0, cursor", False),
        ("python.txt", "heartbeat: bool=True", "heartbeat: bool=False", False),
        ("python.txt", "'closed', ", "'closed', 'new', ", True),
        ("python.txt", "'closed', ", "", False),
        ("python.txt", "Presence.health(", "Presence.health_now(", False),
        ("typescript.txt", "  health(): Health;", "  new(): void;\n  health(): Health;", True),
        ("typescript.txt", "  health(): Health;", "  health(\n    a?: B,\n  ): Health;", True),
        ("typescript.txt", "  health(): Health;\n", "", False),
        ("typescript.txt", '  | "closed"', '  | "new"\n  | "closed"', True),
        ("typescript.txt", '  | "closed"\n', "", False),
        ("typescript.txt", "  heartbeat?: boolean", "  heartbeat: boolean", False),
        ("typescript.txt", "  revision: number", "  revision?: number", False),
    ],
)
def test_a_comparison_tells_an_addition_from_a_break(source, file, old, new, compatible):
    released = (source / "tests/api" / file).read_text("utf-8")
    assert old in released
    assert (COMPARISONS[file](released, released.replace(old, new)) == []) == compatible
