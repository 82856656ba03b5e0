import re
import sys

import pytest
from support import ROOT, run
from systems import needs_getppid

PAGE = (ROOT / "docs/python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```\n(?:```text\n(.*?)```)?", PAGE, re.DOTALL)


@pytest.mark.parametrize(
    ("source", "output"),
    [pytest.param(*it, marks=[needs_getppid] if "getppid" in it[0] else []) for it in EXAMPLES],
    ids=range(len(EXAMPLES)),
)
def test_an_example_prints_what_the_page_shows(source, output, repository):
    done = run([sys.executable, "-X", "dev", "-c", source], cwd=repository)
    # On a busy machine, asyncio's debug mode remarks on slow steps.
    errors = re.sub(r"Executing <.* took [\d.]+ seconds\n", "", done.stderr)
    assert (done.stdout, errors) == (output, "")


def test_the_demo_tells_a_whole_life(repository):
    done = run([sys.executable, ROOT / "examples/python/demo.py"], cwd=repository)
    assert f"{repository} on main" in done.stdout
    events = re.findall(r"^session\.(\w+)", done.stdout, re.MULTILINE)
    assert events == ["started", "needs_you", "stale", "resumed", "ended"]
